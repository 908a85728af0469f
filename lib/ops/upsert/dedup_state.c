#include "ops/upsert/dedup_state.h"

#include "ops/upsert/upgrade.h"
#include "store/kinds.h"
#include "value/order.h"

/* The first byte of a version that starts with such a value. */
static char tag_of(struct cell cell)
{
    struct buffer version = {0};
    struct arena arena = {0};
    order_add_cell(&version, &cell, &arena);
    char tag = version.data[0];
    buffer_release(&version);
    arena_release(&arena);
    return tag;
}

/* Version 1 saved no kinds. That of the first field of --order shows in each row's version, even a
 * deleted row's, whose first byte sorts null before numbers, numbers before times, and text last.
 */
static void infer_first_kind(const struct dedup_memory *memory)
{
    struct intake *intake = memory->intake;
    char null_tag = tag_of((struct cell){.value = value_null()});
    char time_tag = tag_of((struct cell){.value = {"", 0, VALUE_TEXT, VALUE_IS_TIME}});
    bool has_numbers = false, has_times = false, has_text = false;
    struct keyed_cursor cursor = {.table = &memory->upsert->table};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        struct slice version = keyed_row_contents(row).version;
        if (!version.size || version.data[0] == null_tag)
            continue;
        has_numbers |= version.data[0] < time_tag;
        has_times |= version.data[0] == time_tag;
        has_text |= version.data[0] > time_tag;
    }
    if (!has_numbers && !has_times && !has_text)
        return;
    *intake->kinds = (struct cell_kinds){.decided = true, .first = {"in an earlier batch"}};
    if (has_numbers || has_times)
        intake->kinds->kind = has_numbers ? VALUE_IS_NUMBER : VALUE_IS_TIME;
    if (has_numbers + has_times + has_text > 1)
        context_warn(
            intake->context,
            "%.*s: earlier batches mixed numbers, times or text in this field, so some keys "
            "may hold a record that is not their newest; build the state anew",
            SLICE_ARGS(intake->ordered.items[0]));
}

/* The other fields' kinds show in the first record that has a value for them. */
static void infer_kind(const struct dedup_memory *memory, size_t index)
{
    struct intake *intake = memory->intake;
    struct slice name = intake->ordered.items[index];
    struct keyed_cursor cursor = {.table = &memory->upsert->table};
    struct error ignored;
    for (const struct keyed_row *row;
         !intake->kinds[index].decided && (row = keyed_next(&cursor));) {
        if (!row->live)
            continue;
        struct record record = keyed_row_contents(row).record;
        fields_clear(&intake->fields);
        fields_add_record(&intake->fields, &record);
        struct cell cell = {.value = fields_at_path(&intake->fields, name)};
        if (!value_is_null(&cell.value) &&
            cell_parse_ordered(&cell, &intake->context->inputs[0].time_format, NULL, &ignored))
            cell_kinds_check(&intake->kinds[index], &cell, name, &ignored);
    }
}

static void upgrade_version_1(const struct dedup_memory *memory)
{
    if (memory->intake->order_count)
        infer_first_kind(memory);
    for (size_t i = 0; i < memory->intake->ordered.count; i++)
        infer_kind(memory, i);
    if (memory->upsert->engine == MERGE_FIRST)
        upsert_upgrade_firsts(memory->upsert);
}

static bool save_rows(void *owner, struct state *state, struct error *error)
{
    const struct dedup_memory *memory = owner;
    return keyed_table_save(&memory->upsert->table, state, error);
}

static bool load_rows(void *owner, struct state *state, struct error *error)
{
    const struct dedup_memory *memory = owner;
    (void)error;
    upgrade_load_rows(memory->upsert, memory->intake, state);
    return true;
}

static bool save_kinds(void *owner, struct state *state, struct error *error)
{
    const struct dedup_memory *memory = owner;
    (void)error;
    for (size_t i = 0; i < memory->intake->ordered.count; i++)
        kinds_save(&memory->intake->kinds[i], state_body(state));
    aggregates_save_kinds(memory->aggregates, state_body(state));
    return true;
}

static bool load_kinds(void *owner, struct state *state, struct error *error)
{
    const struct dedup_memory *memory = owner;
    (void)error;
    if (state_version(state) < STATE_VERSION_WITH_KINDS) {
        upgrade_version_1(memory);
        return true;
    }
    for (size_t i = 0; i < memory->intake->ordered.count; i++)
        kinds_load(&memory->intake->kinds[i], state_reader(state));
    aggregates_load_kinds(memory->aggregates, state_reader(state));
    return true;
}

void dedup_keep(struct dedup_memory *memory)
{
    struct context *context = memory->intake->context;
    context_keep(context, (struct state_part){save_rows, load_rows, memory});
    context_keep_table(context, &memory->journal->versions);
    context_keep(context, (struct state_part){save_kinds, load_kinds, memory});
}
