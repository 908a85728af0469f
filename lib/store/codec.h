/* The binary encoding of partial results, state and rollups. Temporary files use it too, but may
 * also hold bytes that mean something only to their own process.
 * It is a released format, described in etide-state(5): add to it, never change it. */
#ifndef ETIDE_STORE_CODEC_H
#define ETIDE_STORE_CODEC_H

#include "base/bytes.h"
#include "value/cell.h"
#include "value/exact.h"

void codec_put_count(struct buffer *out, uint64_t count);
void codec_put_integer(struct buffer *out, int64_t integer);
void codec_put_bytes(struct buffer *out, struct slice bytes);
void codec_put_exact(struct buffer *out, const struct exact *exact);
void codec_put_value(struct buffer *out, const struct value *value);

void codec_put_cell(struct buffer *out, const struct cell *cell);
void codec_put_texts(struct buffer *out, struct text_list texts);

/* Appends a checksum of all that is in `out`. */
void codec_seal(struct buffer *out);

/* Reading trusts nothing. After the first fault `damaged` stays set and every take gives an empty
 * result, so one check at the end is enough. What is taken borrows from the input. */

/* A reader of what was sealed; damaged from the start if the checksum is wrong. */
struct byte_reader codec_unseal(struct slice bytes);

uint64_t codec_take_count(struct byte_reader *reader);
int64_t codec_take_integer(struct byte_reader *reader);
struct slice codec_take_bytes(struct byte_reader *reader);
struct exact codec_take_exact(struct byte_reader *reader);
struct value codec_take_value(struct byte_reader *reader);
struct cell codec_take_cell(struct byte_reader *reader);

/* For what this process has put itself, which needs no check. */
static inline struct value codec_take_own_value(struct byte_reader *reader)
{
    uint64_t tag = codec_take_count(reader);
    struct value value = value_of((enum value_type)(tag & 7), codec_take_bytes(reader));
    value.flags = (uint8_t)(tag >> 3);
    return value;
}

/* These two must be UTF-8. The list is in `arena`. */
struct slice codec_take_text(struct byte_reader *reader);
struct text_list codec_take_texts(struct byte_reader *reader, struct arena *arena);

/* The count of a list that follows: never more than the bytes that are left. */
size_t codec_take_length(struct byte_reader *reader);

#endif
