/* Manifests, which add files to a table and remove them; the lists that name those; and index
 * manifests, which say where deletion vectors are. */
#ifndef ETIDE_LAKE_PAIMON_MANIFEST_H
#define ETIDE_LAKE_PAIMON_MANIFEST_H

#include "lake/paimon/commit.h"

/* The least and the greatest values of some columns, as BinaryRows. */
struct entry_bounds {
    struct slice least, most;
    bool *has_no_nulls;
    size_t count;
};

/* A file's deletion vector. */
struct paimon_vector {
    struct map_key key;     /* The `place` of its file's entry. */
    struct slice file;      /* The name of the index file that has it. */
    struct slice external;  /* That file's own path, or empty. */
    int64_t offset, length; /* Within it. */
    int64_t rows;           /* How many it deletes; -1 if the manifest does not say. */
};

/* One file on disk. All of it is in the table's arena. */
struct paimon_entry {
    struct slice identity; /* The entry that removes it has the same. */
    struct slice place;    /* Its bucket, partition and name. */
    bool is_removal;
    struct slice partition; /* A BinaryRow, as are the next two. */
    struct slice first_key, last_key;
    int64_t bucket, level;
    struct slice name;
    struct slice external; /* Its own path, or empty. */
    int64_t size, rows;
    int64_t first_sequence;
    bool may_retract; /* Some of its records may be deletes. */
    bool lacks_columns;
    int64_t schema_id;
    struct entry_bounds key_bounds, value_bounds;
    bool bounds_some_columns; /* Just those in the next, and not all of its schema's. */
    struct text_list bounded_columns;
};

/* A zeroed list is empty, and its owner frees `items`. */
struct entry_list {
    const struct paimon_entry **items;
    size_t count, capacity;
    bool is_in_doubt; /* A manifest list had not the size that its commit gives, or that gave none.
                       */
};

/* Appends the entries of all the manifests in a list, in order. */
bool paimon_manifests_read(struct paimon_table *table, const struct listed_manifests *list,
                           struct entry_list *entries, struct error *error);

/* The rows that the entries add, less those that they remove. */
int64_t paimon_entries_net_rows(const struct entry_list *entries);

/* Fills an empty map with the `struct paimon_vector`s of an index manifest. *may_be_cut is as in
 * records.h. */
bool paimon_index_manifest_read(struct paimon_table *table, struct slice name, struct map *vectors,
                                bool *may_be_cut, struct error *error);

#endif
