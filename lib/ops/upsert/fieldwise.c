/* --merge partial and aggregate. The row is JSON, and its notes are the version of the newest
 * delete and then a stamp for each field, so a late record finds its place field by field. */
#include "ops/upsert/upsert.h"

#include "format/json/write.h"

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
    keyed_table_set(&upsert->table, row,
                    &(struct row_contents){.version = version,
                                           .notes = buffer_slice(&upsert->notes),
                                           .record = record_of_json(buffer_slice(&upsert->text))});
}

bool upsert_merge_fields(struct upsert *upsert, struct keyed_row *row,
                         const struct upsert_change *change)
{
    struct row_contents held = keyed_row_contents(row);
    struct slice version = change->contents.version;
    struct byte_reader notes = {held.notes, false};
    struct slice floor = codec_take_bytes(&notes);
    if (slice_compare(version, floor) < 0)
        return false;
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
    if (upsert->aggregates && !row->live)
        accumulator_clear(upsert->aggregates, keyed_row_payload(row));
    if (upsert->aggregates && !change->deletes)
        accumulator_add_ranked(upsert->aggregates, keyed_row_payload(row), change->entry,
                               (struct moment){change->time, ++upsert->accumulators.arrivals},
                               version);
    return true;
}
