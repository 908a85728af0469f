/* The two snapshots. Private to this folder. */
#ifndef ETIDE_OPS_DIFF_SIDES_H
#define ETIDE_OPS_DIFF_SIDES_H

#include "format/finder.h"
#include "format/pair.h"
#include "ops/diff/diff.h"
#include "store/keyed_table.h"

enum side {
    OLD,
    NEW
};

/* With --check, each row's payload counts the records that had its key; the row is the last of
 * them. */
struct sides {
    struct stream_operator base;
    struct context *context;
    const struct diff_config *config;
    struct input_settings inputs[2];
    struct keyed_table tables[2];
    struct sink *sink;
    struct record_pair pair;
    struct text_list ignored;      /* The names in --ignore, and that of --filename. */
    struct text_list unmet;        /* The names in --ignore that no record has had yet. */
    const struct shape *met_shape; /* The last shape that they were sought in. */
    struct arena arena;
    struct exact tolerance;
    struct field_list total_names; /* For --check: the columns, in the order met. */
    struct total *totals;          /* One for each of those. */
    struct field_finder total_finder;
    size_t total_capacity;
    uint64_t *unchanged, records[2], rejected_before_new;
    bool is_header_open; /* The sink wants to hear of more columns. */
    bool has_warned_of_spelling;
};

static inline uint64_t *row_copies(struct keyed_row *row)
{
    return keyed_row_payload(row);
}

static inline struct keyed_row *other_row(struct sides *sides, enum side side,
                                          const struct keyed_row *row)
{
    return keyed_table_find_like(&sides->tables[!side], row);
}

/* In reconcile.c */
extern const struct row_edits report_edits;
void reconcile_add_totals(struct sides *sides, enum side side, const struct record *record);
bool reconcile_finish(struct sides *sides, struct error *error);
void reconcile_release(struct sides *sides);

/* In spellings.c, once record_pair_same has found the pair to differ. It warns once if a field
 * differs only since one side has a type, which spells 1.5 as 1.50. */
void warn_of_spellings(struct sides *sides);

/* In causes.c: appends the likely causes of a difference, one to a line. */
void find_causes(struct sides *sides, struct buffer *out);

#endif
