/* The binary encoding of the counts, text, numbers and values in partial results, state files and
 * rollups. Users keep those, so the encoding, which etide-state(5) describes, may be added to but
 * never changed. Temporary files use these functions too, among bytes that are no part of that
 * format, such as pointers. */
#ifndef ETIDE_STORE_CODEC_H
#define ETIDE_STORE_CODEC_H

#include "base/bytes.h"
#include "value/cell.h"
#include "value/exact.h"

/* A value starts with a count that has its type in the lowest bits, and its flags above them. */
enum {
    CODEC_TYPE_BITS = 3,
    CODEC_TYPE_MASK = (1 << CODEC_TYPE_BITS) - 1
};

void codec_put_count(struct buffer *out, uint64_t count);
void codec_put_integer(struct buffer *out, int64_t integer);
void codec_put_bytes(struct buffer *out, struct slice bytes);
void codec_put_exact(struct buffer *out, const struct exact *exact);
void codec_put_value(struct buffer *out, const struct value *value);

void codec_put_cell(struct buffer *out, const struct cell *cell);
void codec_put_texts(struct buffer *out, struct text_list texts);

/* Appends four bytes of a checksum of all that is in `out`. */
void codec_seal(struct buffer *out);

/* Whether that is their hash_checksum. A fuzzer's always is, so that it gets to what they mean. */
bool codec_has_checksum(struct slice bytes, uint64_t checksum);

/* The functions that take check their input, except for those named own. The first fault sets
 * `damaged`, and every later take gives an empty result, so one check at the end is enough. Bytes,
 * text, values and cells borrow from the input; the caller releases an exact number. */

/* A reader of what was sealed; damaged from the start if the checksum is wrong. */
struct byte_reader codec_unseal(struct slice bytes);

uint64_t codec_take_count(struct byte_reader *reader);
int64_t codec_take_integer(struct byte_reader *reader);
struct slice codec_take_bytes(struct byte_reader *reader);
struct exact codec_take_exact(struct byte_reader *reader);
struct value codec_take_value(struct byte_reader *reader);
struct cell codec_take_cell(struct byte_reader *reader);

/* The check that codec_take_value makes, for a value that was stored in another way. */
bool codec_is_well_spelled(const struct value *value);

/* For a value that this process has put itself. Its spelling is not checked. */
static inline struct value codec_take_own_value(struct byte_reader *reader)
{
    uint64_t tag = codec_take_count(reader);
    struct slice spelling = codec_take_bytes(reader);
    struct value value = value_of((enum value_type)(tag & CODEC_TYPE_MASK), spelling);
    value.flags = (uint8_t)(tag >> CODEC_TYPE_BITS);
    return value;
}

/* For these two, text that is not UTF-8 is damage. The list and its texts are copied to `arena`. */
struct slice codec_take_text(struct byte_reader *reader);
struct text_list codec_take_texts(struct byte_reader *reader, struct arena *arena);

/* The count of a list that follows: never more than the bytes that are left. */
size_t codec_take_length(struct byte_reader *reader);

#endif
