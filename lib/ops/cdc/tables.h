/* The tables that are being kept: the one of --table, or with --split all of them. */
#ifndef ETIDE_OPS_CDC_TABLES_H
#define ETIDE_OPS_CDC_TABLES_H

#include "operator/split_folder.h"
#include "ops/cdc/replica.h"

/* Zero it to begin. */
struct tables {
    struct context *context;
    const struct cdc_config *config;
    struct journal journal; /* The pattern for each table's. */
    struct parts *parts;
    struct replica **items;
    size_t count, capacity, recent;
    struct nearest passed_over; /* The names that --table did not pick. */
    struct buffer name;
    struct doubts doubts; /* Of all the tables. */
};

/* Call tables_release even if this fails. */
bool tables_init(struct tables *tables, struct context *context, const struct cdc_config *config,
                 struct error *error);

/* This comes after any tables_load. */
bool tables_open_outputs(struct tables *tables, struct error *error);
void tables_release(struct tables *tables);

/* In place of tables_open_outputs: there is one table, and `store` has its rows. */
struct replica *tables_keep_in(struct tables *tables, struct replica_store *store);

bool tables_picks(struct tables *tables, const struct change *change);

/* The table of a change that was picked. NULL on failure. */
struct replica *tables_find(struct tables *tables, const struct change *change,
                            struct error *error);

/* The table that a change with no row is about, if that is being kept; else NULL. */
struct replica *tables_find_kept(struct tables *tables, const struct change *change);

/* A table needs its output before a change is applied to it. tables_find sees to that itself. */
bool tables_open_sink(struct tables *tables, struct replica *replica, struct error *error);

/* Warns of the doubts that have been raised since the last call, naming `record`. */
void tables_warn_of_doubts(struct tables *tables, const struct record *record);

/* At the end of input: settles every table; and, once they have been saved, writes them. */
bool tables_settle(struct tables *tables, struct error *error);
bool tables_write(struct tables *tables, struct error *error);

/* `by_time` says that the log that the state was made from is ordered by times. */
bool tables_save(struct tables *tables, struct state *state, struct error *error);
void tables_load(struct tables *tables, struct state *state, bool by_time);

#endif
