/* A rollup's file: what it was built from, and its cells. Users keep these, so every version must
 * stay readable. The format is in etide-state(5). */
#ifndef ETIDE_OPS_METRIC_STORED_H
#define ETIDE_OPS_METRIC_STORED_H

#include "ops/metric/cube.h"
#include "ops/metric/reading.h"
#include "store/state_file.h"

/* It must not move. */
struct stored {
    const struct rollup *rollup;
    const char *path;
    struct measures measures;
    struct grain grain;
    bool takes_rejects;
    json_t *definition; /* All that the cells depend on but the source's rows, as it is now. */
    uint64_t joined;    /* A bit for each source that they depend on through a join. */
    struct state_file file;
    const char *other_option; /* An option whose value differs from the refresh's, or NULL. */
};

/* The folder of a model's rollups. */
const char *stored_folder(struct model *model);

void stored_init(struct stored *stored, const struct rollup *rollup, const struct reading *reading);
void stored_release(struct stored *stored);

enum stored_status {
    STORED_USABLE,
    STORED_UNUSABLE, /* Not there, damaged, or for another definition: it may be built anew. */
    STORED_NEWER     /* From a later release. */
};

enum stored_status stored_open(struct stored *stored, struct error *reason);

/* From an open file's header: the origin's mark; for each of its files, the first and last time in
 * it, or nothing; and the same for all. */
static inline json_t *stored_part(const struct stored *stored, const char *name)
{
    return json_object_get(stored->file.header, name);
}

/* How its sources stand to those that an open file was built from. Any change of a joined source is
 * untraceable, since it may move records of any period. */
enum origin_change stored_compare(const struct stored *stored, struct reading *reading,
                                  struct error *reason);

/* A new object with the mark of each joined source; NULL if one cannot be opened. */
json_t *stored_joined_marks(const struct stored *stored, struct reading *reading,
                            struct error *error);

/* `choose` gets each cell's start and values. It returns false on failure, and sets *into to the
 * accumulator that the cell is to be merged into, or leaves it NULL. */
typedef bool stored_chooser(void *context, int64_t start, const struct value *values,
                            struct accumulator **into, struct error *error);
bool stored_read(struct stored *stored, stored_chooser *choose, void *context,
                 struct workspace *workspace, struct error *error);

/* Whether records were set aside while it was built. */
static inline bool stored_lacks_records(const struct stored *stored)
{
    return json_is_true(stored_part(stored, "rejects"));
}

/* What a header keeps of the records for which a join found no row: one's key, in quotes, and the
 * first and last of their times. The member "unmatched" has one for each such route, by its path.
 */
struct stored_unmatched {
    struct slice key;
    int64_t first_time, last_time;
};

/* False if the object, which may be NULL, has none for that path. */
bool stored_unmatched_get(const json_t *object, struct slice path, struct stored_unmatched *found);
void stored_unmatched_set(json_t *object, struct slice path, struct stored_unmatched unmatched);

/* Tells the context how the fields that it matches are spelled in the cells. */
void stored_load_matching(const struct stored *stored, const struct origin_state *origin,
                          struct context *context);

struct stored_source {
    json_t *mark, *joined_marks, *file_times, *unmatched;
    const struct matching *matching;
    bool lacks_records;
};

/* Without an output it only counts the bytes. */
bool stored_write(const struct stored *stored, struct cube *cube, struct stored_source source,
                  struct output *output, uint64_t *bytes, struct error *error);

#endif
