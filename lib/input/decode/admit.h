/* Makes scanned records the entries of a batch: what decoding blocks and parts have in common. The
 * usual case is here, so that both can have it inline. This is private to the decoder. */
#ifndef ETIDE_INPUT_DECODE_ADMIT_H
#define ETIDE_INPUT_DECODE_ADMIT_H

#include "input/decoder.h"
#include "value/key.h"
#include "value/time/usual.h"

/* A share of a batch ends once its pieces take this much, and twice the size of the block. */
enum {
    SHARE_BYTES = 4 << 20
};

/* In block.c and part.c. Each decodes one share of the batch. */
void decode_block(struct decoder *decoder, struct batch *batch);
void decode_part(struct decoder *decoder, struct batch *batch);

/* In transform.c. The second applies a file's constants, --null, --set and --where. */
bool transform_is_needed(const struct plan *plan, const struct batch *batch);
bool transform_record(struct decoder *decoder, struct batch *batch, struct entry *entry, bool *kept,
                      struct error *error);

/* Bits for the records of a run. One that has neither must go through transform_record. */
struct run_verdict {
    uint64_t dropped, passed;
    uint64_t finished; /* Those that have passed, and need no transform_passed. */
};

/* Does at once, for a whole run, what of --set and --where can neither fail nor raise a doubt. Then
 * transform_passed finishes record number `index`, if that has passed; it may have been moved. */
struct run_verdict transform_run(struct decoder *decoder, const struct batch *batch,
                                 const struct run *run);
bool transform_passed(struct decoder *decoder, struct entry *entry, size_t index,
                      struct error *error);

/* In run.c. The run starts at the batch's next entry. False if decoding must stop. */
bool admit_run(struct decoder *decoder, struct batch *batch, const struct run *run,
               bool transforms);

/* The first forgets the last share. The second points the scanner and the expressions at this. */
void share_clear(struct batch *batch, size_t cell_count);
void share_begin(struct decoder *decoder, struct batch *batch, struct slice block);

/* Parses any cell that is not a plain number or a usual time. */
bool admit_other_cell(struct decoder *decoder, struct entry *entry, size_t index,
                      struct error *error);

struct slice admit_respelled_key(struct decoder *decoder, const struct entry *entry,
                                 struct arena *arena);
void admit_fault(struct batch *batch, struct slice raw, uint32_t line, const struct error *error);

/* A record that --where drops still says how far event time has come. */
void admit_watermark(struct decoder *decoder, struct entry *entry, struct batch *batch);

/* Admits each piece of the record in `entry`, from `place` on. False if decoding must stop. */
bool admit_pieces(struct decoder *decoder, struct batch *batch, struct entry *entry,
                  struct spread_place place, struct error *error);

ALWAYS_INLINE bool parse_usual_cell(struct decoder *decoder, struct parsed_column column,
                                    struct cell *cell)
{
    if (UNLIKELY(cell->value.type < VALUE_NUMBER))
        return false;
    if (column.is_usual_time) {
        bool is_read =
            !(cell->value.flags & VALUE_IS_TIME) &&
            time_parse_usual(&decoder->context.time_format, &decoder->time_caches[column.index],
                             &cell->value, &cell->time);
        if (LIKELY(is_read))
            cell->value.flags |= VALUE_IS_TIME;
        return is_read;
    }
    if (!column.takes_numbers || !number_parse_short(&cell->value, &cell->number))
        return false;
    cell->value.flags |= VALUE_IS_NUMBER;
    return true;
}

/* Many cells of a typed file come parsed, and so do those of a run. */
ALWAYS_INLINE bool parse_cells(struct decoder *decoder, struct entry *entry, bool is_typed,
                               struct error *error)
{
    const struct parsed_column *column = decoder->plan->parsed;
    for (const struct parsed_column *end = column + decoder->plan->parsed_count; column < end;
         column++) {
        struct cell *cell = &entry->cells[column->index];
        if (is_typed && cell_kind(cell))
            continue;
        if (UNLIKELY(!parse_usual_cell(decoder, *column, cell)) &&
            !admit_other_cell(decoder, entry, column->index, error))
            return false;
    }
    return true;
}

ALWAYS_INLINE struct slice key_of_sole_field(const struct value *value, struct batch *batch)
{
    struct slice bytes = key_of_value(value, &batch->arena);
    if (UNLIKELY(key_may_have_point(bytes)))
        batch->may_have_pointed_key = true;
    return bytes;
}

ALWAYS_INLINE void set_key(struct decoder *decoder, struct entry *entry, struct batch *batch)
{
    const struct request *request = &decoder->plan->request;
    struct arena *arena = &batch->arena;
    struct slice bytes;
    if (!request->key_count) {
        entry->key = decoder->no_key;
        return;
    }
    if (UNLIKELY(decoder->plan->key_forms)) {
        bytes = admit_respelled_key(decoder, entry, arena);
    } else if (LIKELY(request->key_count == 1)) {
        bytes = key_of_sole_field(&entry->cells[request->keys[0]].value, batch);
    } else {
        decoder->scratch.size = 0;
        for (size_t i = 0; i < request->key_count; i++) {
            const struct value *value = &entry->cells[request->keys[i]].value;
            key_add_part(&decoder->scratch, value, arena);
            if (!value_is_null(value) && UNLIKELY(key_may_have_point(value_spelling(value))))
                batch->may_have_pointed_key = true;
        }
        bytes = arena_copy(arena, buffer_slice(&decoder->scratch));
    }
    entry->key.bytes = bytes;
    entry->key.hash = hash_bytes(bytes);
}

ALWAYS_INLINE void digest_entry(struct decoder *decoder, struct batch *batch, struct entry *entry)
{
    const struct digester *digester = decoder->plan->request.digester;
    entry->cells->digest = digester->digest(decoder->digester, entry, &batch->arena);
}

/* The scanner's extra cells overlap the next entry, which has not been written yet. */
ALWAYS_INLINE struct entry *next_entry(struct batch *batch, size_t stride, size_t room)
{
    ARRAY_RESERVE(batch->entries, batch->capacity, batch->count * stride + room);
    struct entry *entry = (struct entry *)(batch->entries + batch->count * stride);
    run_prefetch(entry, stride);
    entry->record.origin = &batch->origin;
    return entry;
}

/* Makes a scanned record an entry of the batch, unless --where drops it. False if it is bad. */
ALWAYS_INLINE bool admit(struct decoder *decoder, struct batch *batch, struct entry *entry,
                         bool transforms, bool is_typed, struct error *error)
{
    const struct plan *plan = decoder->plan;
    bool kept = true;
    if (transforms && !transform_record(decoder, batch, entry, &kept, error))
        return false;
    if (UNLIKELY(!batch->first.data))
        batch->first = entry->record;
    if (!kept) {
        batch->filtered++;
        if (plan->request.follows_watermark)
            admit_watermark(decoder, entry, batch);
        return true;
    }
    if (UNLIKELY(!parse_cells(decoder, entry, is_typed, error)))
        return false;
    set_key(decoder, entry, batch);
    if (UNLIKELY(decoder->digester))
        digest_entry(decoder, batch, entry);
    batch->count++;
    return true;
}

#endif
