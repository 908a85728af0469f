/* One table, as the changes so far have left it. Each key remembers the position of its last
 * change, deleted keys too, so a change that comes again does nothing. */
#ifndef ETIDE_CDC_REPLICA_H
#define ETIDE_CDC_REPLICA_H

#include "cdc/apply.h"
#include "cdc/change.h"
#include "cdc/matcher.h"

struct replica {
    struct job *job;
    const struct cdc_config *config;
    struct slice schema, table;
    bool is_named, has_chosen_key;
    struct text_list key; /* With none, rows are numbered and found by the old row. */
    uint64_t last_number;
    struct keyed_table base; /* The rows of --base, until the key is chosen. */
    struct upsert upsert;
    struct journal journal;
    struct matcher matcher;
    struct buffer truncated_at;
    struct buffer deleted, deleted_at; /* The last deleted row, which a change of key may need. */
    struct field_list fields;
    struct record_pair pair;
    struct buffer keys[2], text, notes;
    struct arena arena, scratch;
};

/* `journal` is an initialised one to copy. */
struct replica *replica_open(struct job *job, const struct cdc_config *config,
                             const struct journal *journal);
void replica_close(struct replica *replica);

void replica_name(struct replica *replica, struct slice schema, struct slice table);
void replica_add_base(struct replica *replica, const struct record *record);

enum replica_result {
    REPLICA_APPLIED,
    REPLICA_REPLAYED,
    REPLICA_BAD,
    REPLICA_FAILED
};

/* `version` sorts as the change's position does, and is empty if it has none. `transaction` is a
 * number for the one being applied, or 0. */
enum replica_result replica_apply(struct replica *replica, const struct change *change,
                                  struct slice version, uint64_t transaction, struct error *error);

/* Writes the table, unless its changes have been written as they came. */
bool replica_finish(struct replica *replica, struct error *error);

bool replica_save(struct replica *replica, struct state *state, struct error *error);
void replica_load(struct replica *replica, struct state *state);

/* Shared by replica.c and edit.c. The first key borrows from the replica. */
struct map_key replica_next_number(struct replica *replica);
bool replica_choose_key(struct replica *replica, struct text_list named, struct error *error);

#endif
