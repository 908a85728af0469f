/* --merge partial and aggregate. The row is JSON, and its notes are the version of the newest
 * delete and then a stamp for each field, so a late record finds its place field by field.
 *
 * merge_fields does that for any change. replace_fields and splice_fields are short cuts to the
 * same row for the usual ones. */
#include "ops/upsert/upsert.h"

#include "base/text/search.h"
#include "format/json/write.h"
#include "format/rebuild.h"

struct stamp {
    struct slice version, sequence;
};

/* The sequence of a field that is in no group, if its version is only that of its merged row. */
#define VERSION_IS_A_BOUND SLICE("?")

/* The row's fields on the left, and the change's on the right. */
struct merge {
    struct upsert *upsert;
    const struct upsert_change *change;
    struct field *held, *offered;
    struct stamp *stamps;
    size_t count;
};

static int group_of(const struct merge *merge, size_t field)
{
    for (size_t i = 0; i < merge->upsert->groups.count; i++)
        if (record_pair_names(&merge->upsert->pair, field, merge->upsert->groups.items[i]))
            return (int)i;
    return -1;
}

/* The held value has been kept because its version is the newer. If that version is only an upper
 * bound, the offered value may really be newer, so a difference between them raises a doubt. */
static void doubt_field_order(const struct merge *merge, size_t field)
{
    struct upsert *upsert = merge->upsert;
    const struct value *held = &merge->held[field].value, *offered = &merge->offered[field].value;
    if (value_is_null(offered) || !slice_equal(merge->stamps[field].sequence, VERSION_IS_A_BOUND) ||
        record_pair_names(&upsert->pair, field, upsert->order))
        return;
    if (!slice_equal(value_text(held, &upsert->arena), value_text(offered, &upsert->arena)))
        upsert->doubt = DOUBT_FIELD_ORDER;
}

/* A field in no group takes the offered value if that is not null and its version is no older. The
 * fields of a group are replaced together, by nulls too, if the change's sequence for the group is
 * no older than the newest in their stamps. */
static void take_fields(struct merge *merge)
{
    struct slice version = merge->change->contents.version;
    size_t group_count = merge->upsert->groups.count;
    struct slice *newest = arena_zeroed(&merge->upsert->arena, group_count * sizeof *newest);
    for (size_t i = 0; i < merge->count; i++) {
        int group = group_of(merge, i);
        if (group >= 0 && slice_compare(merge->stamps[i].sequence, newest[group]) > 0)
            newest[group] = merge->stamps[i].sequence;
    }
    for (size_t i = 0; i < merge->count; i++) {
        int group = group_of(merge, i);
        struct slice sequence = group < 0 ? (struct slice){0} : merge->change->sequences[group];
        bool wins;
        if (group < 0)
            wins = !value_is_null(&merge->offered[i].value) &&
                   slice_compare(version, merge->stamps[i].version) >= 0;
        else
            wins = sequence.size && slice_compare(sequence, newest[group]) >= 0;
        if (!wins) {
            doubt_field_order(merge, i);
            continue;
        }
        if (group < 0 && merge->change->is_merged)
            sequence = VERSION_IS_A_BOUND;
        merge->held[i].value = merge->offered[i].value;
        merge->stamps[i] = (struct stamp){version, sequence};
    }
}

static void forget_fields(struct merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        if (slice_compare(merge->stamps[i].version, merge->change->contents.version) > 0)
            continue;
        merge->held[i].value = value_null();
        merge->stamps[i] = (struct stamp){0};
    }
}

/* Rows of about one size all get the room of the largest, so that few outgrow theirs. */
static inline void note_size(struct upsert *upsert, size_t size)
{
    if (size > upsert->merged_size || size + size / 4 < upsert->merged_size)
        upsert->merged_size = size;
}

static void store(struct merge *merge, struct keyed_row *row, struct slice version,
                  struct slice floor)
{
    struct upsert *upsert = merge->upsert;
    upsert->text.size = upsert->notes.size = 0;
    json_write_object(&upsert->text, merge->held, merge->count);
    codec_put_bytes(&upsert->notes, floor);
    for (size_t i = 0; i < merge->count; i++) {
        codec_put_bytes(&upsert->notes, merge->stamps[i].version);
        codec_put_bytes(&upsert->notes, merge->stamps[i].sequence);
    }
    note_size(upsert, version.size + upsert->notes.size + upsert->text.size);
    upsert_set(upsert, row,
               &(struct row_contents){.version = version,
                                      .notes = buffer_slice(&upsert->notes),
                                      .record = record_of_json(buffer_slice(&upsert->text))});
    /* A row that is spelled just as the change is has its shape, which replace_fields goes by. */
    const struct record *offered = &merge->change->contents.record;
    if (!merge->change->deletes && !offered->shape->delimiter &&
        slice_equal(record_text(offered), buffer_slice(&upsert->text)))
        row->shape = upsert->plain_shape = offered->shape;
}

/* That of a field in no group. It lasts until the next call. */
static inline struct slice encode_stamp(struct upsert *upsert, struct slice version)
{
    upsert->stamp.size = 0;
    bytes_put_varint(&upsert->stamp, version.size);
    buffer_add(&upsert->stamp, version);
    buffer_add_byte(&upsert->stamp, 0); /* The size of its sequence. */
    return buffer_slice(&upsert->stamp);
}

/* Sixteen bytes, which the compiler tests at once on any processor. */
typedef unsigned char byte_block __attribute__((vector_size(16)));

static inline bool has_any(byte_block marks)
{
    return (load_word(&marks) | load_word((const char *)&marks + 8)) != 0;
}

/* Whether an object surely has no null, and is spelled as we would write it. Most have nothing that
 * looks like either, which one quick pass shows. */
static bool is_whole_and_compact(struct slice text)
{
    byte_block nulls = {0}, blanks = {0};
    bool is_short = text.size <= sizeof nulls;
    for (size_t at = 0; !is_short && at + 1 < text.size; at += sizeof nulls) {
        const char *start = text.data + MIN(at, text.size - sizeof nulls - 1);
        byte_block these, next;
        memcpy(&these, start, sizeof these);
        memcpy(&next, start + 1, sizeof next);
        nulls |= (byte_block)((these == ':') & (next == 'n'));
        blanks |= (byte_block)((these <= ' ') | (these == '\\'));
    }
    if ((is_short || has_any(nulls)) && text_contains(text, SLICE(":null")))
        return false;
    return !(is_short || has_any(blanks)) || is_compact_json(text);
}

/* The newest change, with a value for each of the row's fields, becomes the row as it stands.
 * False, with nothing done, for any other. `floor` is the start of the notes. */
static bool replace_fields(struct upsert *upsert, struct keyed_row *row,
                           const struct upsert_change *change, struct slice floor)
{
    struct row_contents contents = change->contents;
    struct slice text = record_text(&contents.record);
    const struct shape *shape = row->live ? row->shape : upsert->plain_shape;
    if (contents.record.shape != shape || shape == &shape_unlisted ||
        slice_compare(contents.version, keyed_row_contents(row).version) < 0)
        return false;
    if (!is_whole_and_compact(text))
        return false;
    struct slice stamp = encode_stamp(upsert, contents.version);
    upsert->notes.size = 0;
    size_t count = shape->names.count;
    char *start = buffer_reserve(&upsert->notes, floor.size + count * stamp.size);
    char *to = slice_copy(start, floor);
    for (size_t i = 0; i < count; i++)
        to = slice_copy(to, stamp);
    contents.notes = slice_between(start, to);
    upsert_set(upsert, row, &contents);
    note_size(upsert, size_of_contents(&contents));
    row->live = true;
    return true;
}

/* These versions and sequences mostly have a size of one byte. */
static inline struct slice take_stamp_part(struct byte_reader *notes)
{
    if (UNLIKELY(!notes->rest.size || *notes->rest.data & 0x80))
        return codec_take_bytes(notes);
    size_t size = (size_t)*notes->rest.data;
    notes->rest = slice_from(notes->rest, 1);
    return bytes_take(notes, size);
}

/* A copy of `rest` in which some stretches are replaced, in order. */
struct splice {
    struct slice rest;
    struct buffer *out;
};

/* Copies up to the stretch, and passes over it. The caller appends what replaces it. */
static inline void splice_out(struct splice *splice, struct slice stretch)
{
    buffer_add(splice->out, slice_between(splice->rest.data, stretch.data));
    splice->rest = slice_between(slice_end(stretch), slice_end(splice->rest));
}

static inline struct slice with_quotes(const struct value *value)
{
    size_t quote = value->type == VALUE_STRING;
    return (struct slice){value->data - quote, value->size + 2 * quote};
}

/* The usual change has no field that its row lacks, and has them in the row's order. Its values and
 * stamps are then spliced into the row's. False, with the row as it was, for any other change.
 * `stamps` is the notes after the floor. */
static bool splice_fields(struct upsert *upsert, struct keyed_row *row,
                          const struct upsert_change *change, struct byte_reader stamps)
{
    struct row_contents held = keyed_row_contents(row);
    struct slice version = change->contents.version;
    struct field_list *kept = &upsert->pair.left, *offered = &upsert->pair.unsorted;
    fields_clear(kept);
    fields_clear(offered);
    fields_add_record(kept, &held.record);
    fields_add_record(offered, &change->contents.record);
    struct slice stamp = encode_stamp(upsert, version);
    upsert->text.size = upsert->notes.size = 0;
    struct splice text = {record_text(&held.record), &upsert->text};
    struct splice notes = {held.notes, &upsert->notes};
    bool is_newest = slice_compare(version, held.version) >= 0;

    const struct field *next = offered->items, *end = next + offered->count;
    for (size_t i = 0; i < kept->count && next < end; i++) {
        const char *stamp_start = stamps.rest.data;
        struct slice held_version = take_stamp_part(&stamps);
        bool has_sequence = take_stamp_part(&stamps).size > 0;
        if (UNLIKELY(has_sequence || stamps.damaged))
            return false;
        if (!map_same_bytes(kept->items[i].name, next->name))
            continue;
        const struct value *value = &next++->value;
        if (value_is_null(value) || slice_compare(version, held_version) < 0)
            continue;
        splice_out(&text, with_quotes(&kept->items[i].value));
        json_write_value(text.out, value);
        splice_out(&notes, slice_between(stamp_start, stamps.rest.data));
        buffer_add(notes.out, stamp);
    }
    if (next < end)
        return false;
    buffer_add(text.out, text.rest);
    buffer_add(notes.out, notes.rest);
    struct record record = record_of_json(buffer_slice(text.out));
    record.shape = held.record.shape;
    upsert_set(upsert, row,
               &(struct row_contents){.version = is_newest ? version : held.version,
                                      .notes = buffer_slice(notes.out),
                                      .record = record});
    return true;
}

/* The general way. `notes` has been read up to the stamps. */
static void merge_fields(struct upsert *upsert, struct keyed_row *row,
                         const struct upsert_change *change, struct slice floor,
                         struct byte_reader notes)
{
    struct row_contents held = keyed_row_contents(row);
    struct slice version = change->contents.version;
    bool newest = slice_compare(version, held.version) >= 0;
    struct record nothing = record_of_json(SLICE("{}"));
    if (change->deletes && newest)
        row->live = false;
    record_pair_load(&upsert->pair, row->live ? &held.record : &nothing,
                     change->deletes ? &nothing : &change->contents.record);
    arena_reset(&upsert->arena);
    struct merge merge = {.upsert = upsert,
                          .change = change,
                          .held = upsert->pair.left.items,
                          .offered = upsert->pair.right.items,
                          .count = upsert->pair.left.count};
    merge.stamps = arena_zeroed(&upsert->arena, merge.count * sizeof *merge.stamps);
    for (size_t i = 0; i < merge.count && row->live && notes.rest.size; i++) {
        merge.stamps[i].version = codec_take_bytes(&notes);
        merge.stamps[i].sequence = codec_take_bytes(&notes);
    }
    if (change->deletes)
        forget_fields(&merge);
    else
        take_fields(&merge);
    store(&merge, row, newest ? version : held.version, change->deletes ? version : floor);
    row->live |= !change->deletes;
}

bool upsert_merge_fields(struct upsert *upsert, struct keyed_row *row,
                         const struct upsert_change *change)
{
    struct slice version = change->contents.version;
    struct byte_reader notes = {keyed_row_contents(row).notes, false};
    struct slice floor = take_stamp_part(&notes);
    if (slice_compare(version, floor) < 0)
        return false;
    bool is_usual = !change->deletes && !change->is_merged && !upsert->groups.count;
    struct slice before_stamps = slice_between(keyed_row_contents(row).notes.data, notes.rest.data);
    if (!before_stamps.size) /* A new row has no notes yet. Its floor is empty. */
        before_stamps = SLICE("\0");
    bool is_done = is_usual && (replace_fields(upsert, row, change, before_stamps) ||
                                (row->live && splice_fields(upsert, row, change, notes)));
    if (!is_done)
        merge_fields(upsert, row, change, floor, notes);
    if (upsert->aggregates && !row->live)
        accumulator_clear(upsert->aggregates, keyed_row_payload(row));
    if (upsert->aggregates && !change->deletes)
        accumulator_add_ranked(upsert->aggregates, keyed_row_payload(row), change->entry,
                               (struct moment){change->time, ++upsert->accumulators.arrivals},
                               version);
    return true;
}
