/* The `_partial` field: one window's accumulator, with all that is needed to merge it. Users keep
 * these, so every version must stay readable. The format is in ewindow(1). */
#ifndef ETIDE_OPS_WINDOW_PARTIAL_H
#define ETIDE_OPS_WINDOW_PARTIAL_H

#include "aggregate/formulas.h"
#include "operator/matching.h"
#include "ops/window/window.h"

#define PARTIAL_FIELD "_partial"

/* These numbers are stored. */
enum window_kind {
    WINDOW_WHOLE,
    WINDOW_TUMBLING,
    WINDOW_SLIDING,
    WINDOW_SESSION
};

struct partial_header {
    enum window_kind kind;
    struct slice windows; /* The options that made them, in one spelling. */
    struct slice time_field;
    struct text_list keys;
    /* These are set only by partial_decode_header. */
    struct text_list specs; /* Of the aggregates. */
    struct slice matched;   /* What matching_save gave, as text; or empty if nothing had a type. */
};

enum window_kind window_kind_of(const struct window_config *config);

/* The header of rows made with these options. */
struct partial_header partial_header_of(const struct window_config *config, const char *zone,
                                        struct arena *arena);

void partial_encode_header(const struct partial_header *header, const struct formulas *formulas,
                           const struct matching *matching, struct buffer *out);

/* The header borrows from `encoded` and `arena`. False if it is damaged. */
bool partial_decode_header(struct slice encoded, struct partial_header *header,
                           struct arena *arena);

/* Replaces the contents of `text` with the field's value. `has_types` is whether the header's
 * matching had any. */
void partial_write(struct slice header, bool has_types, int64_t start, int64_t end,
                   const struct aggregates *aggregates, struct accumulator *accumulator,
                   struct buffer *text);

struct partial {
    struct slice header;
    int64_t start, end;
    struct byte_reader accumulator;
};

/* The result borrows from `scratch`. */
bool partial_read(const struct value *value, struct buffer *scratch, struct partial *partial,
                  struct error *error);

/* Fails as partial_read does for a value that makes no sense. */
bool partial_damaged(const struct value *value, struct error *error);

#endif
