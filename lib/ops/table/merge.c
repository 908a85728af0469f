#include "ops/table/merge.h"

#include "base/text/utf8.h"
#include "input/op_field.h"
#include "operator/key_spellings.h"
#include "store/codec.h"
#include "value/key.h"
#include "value/order.h"

struct merge_field {
    int column, stored; /* In the rows' schema, and in the table's, where it may be -1. */
    struct cell_kinds kinds;
};

/* The payload of a key's newest change. */
struct change_notes {
    uint32_t beaten_in;      /* The number of the last plan in which the table had a newer row. */
    uint32_t is_partial : 1; /* It is an update that has no field for some column. */
    /* The number, from 1, of such a column in which an earlier change had a value; or 0. */
    uint32_t emptied : 31;
};

static struct change_notes *notes_of(struct keyed_row *row)
{
    return keyed_row_payload(row);
}

static const struct data_type *column_of(const struct table_merge *merge, size_t field)
{
    return &merge->schema->root.children[merge->fields[field].column];
}

static struct map_key key_of(struct table_merge *merge)
{
    return map_key_of(key_of_values(merge->values, merge->key_count, &merge->key,
                                    &merge->respeller.caster.arena));
}

static bool make_version(struct table_merge *merge, struct error *error)
{
    merge->version.size = 0;
    for (size_t i = merge->key_count; i < merge->count; i++) {
        struct cell cell = {.value = merge->values[i]};
        /* Only text is as the input spelled it. */
        bool is_text =
            column_of(merge, i)->kind == TYPE_STRING || column_of(merge, i)->kind == TYPE_JSON;
        if (!value_is_null(&cell.value) &&
            !cell_parse_ordered(
                &cell, is_text ? &merge->respeller.caster.time_format : &(struct time_format){0},
                NULL, error))
            return error_prefix(error, "%.*s: ", SLICE_ARGS(column_of(merge, i)->name));
        if (!cell_kinds_check(&merge->fields[i].kinds, &cell, column_of(merge, i)->name, error))
            return false;
        order_add_cell(&merge->version, &cell, &merge->respeller.caster.arena);
    }
    return true;
}

static bool read_key_part(struct table_merge *merge, size_t index, struct error *error)
{
    const struct data_type *column = column_of(merge, index);
    const struct value *value = &merge->binder->row[merge->fields[index].column];
    struct datum datum;
    if (value_is_null(value))
        return error_data(error, "has no value, which a key needs; give it one with --set");
    if (!datum_cast(&merge->respeller.caster, column, value, &datum, error))
        return false;
    key_ranges_add(&merge->ranges, index, datum_bytes(&datum));
    return respell_datum(&merge->respeller, column, datum_bytes(&datum), &merge->values[index],
                         error);
}

bool table_merge_check(struct table_merge *merge, bool deletes, struct error *error)
{
    respeller_clear(&merge->respeller);
    for (size_t i = 0; i < merge->key_count; i++)
        if (!read_key_part(merge, i, error))
            return error_prefix(error, "%.*s: ", SLICE_ARGS(column_of(merge, i)->name));
    for (size_t i = merge->key_count; i < merge->count; i++)
        if (!respell(&merge->respeller, column_of(merge, i),
                     &merge->binder->row[merge->fields[i].column], &merge->values[i], error))
            return false;
    if (deletes && merge->count > merge->key_count &&
        value_is_null(&merge->values[merge->key_count]))
        return error_data(error,
                          "%.*s: has no value, so this delete would lose to any row that has; give "
                          "it one with --set, or leave out --order",
                          SLICE_ARGS(column_of(merge, merge->key_count)->name));
    return make_version(merge, error);
}

static bool lacks(const struct column_binder *binder, size_t column)
{
    return !binder->sources[column] || binder->row[column].type == VALUE_MISSING;
}

bool table_merge_check_part(struct table_merge *merge, struct data_file_writer *writer,
                            struct error *error)
{
    for (size_t i = 0; i < merge->schema->root.count; i++)
        merge->is_known[i] = !lacks(merge->binder, i);
    return data_file_writer_check_part(writer, merge->binder->row, merge->is_known, error);
}

/* Lists the columns for which the binder's record has no field at all, not even a null. */
static void list_lacking(struct table_merge *merge)
{
    merge->lacking_count = 0;
    for (size_t i = 0; i < merge->schema->root.count; i++)
        if (lacks(merge->binder, i))
            merge->lacking[merge->lacking_count++] = i;
}

/* Its fields have been checked before, so this cannot fail. */
static void bind_change(struct table_merge *merge, struct keyed_row *row)
{
    struct record record = keyed_row_contents(row).record;
    struct error unused;
    column_binder_load(merge->binder, &record);
    column_binder_bind(merge->binder, true, &unused);
}

/* The first of the lacking columns in which this run has had a value for the key, from 1; or 0. */
static uint32_t find_emptied_in_input(struct table_merge *merge, const struct map_key *key)
{
    struct keyed_row *earlier = keyed_table_find(&merge->upsert.table, key);
    if (!earlier || !earlier->live)
        return 0;
    bind_change(merge, earlier);
    for (size_t i = 0; i < merge->lacking_count; i++) {
        size_t column = merge->lacking[i];
        if (!value_is_null(&merge->binder->row[column]) || notes_of(earlier)->emptied == column + 1)
            return (uint32_t)column + 1;
    }
    return 0;
}

/* The upsert core still says whether the key is there in the end, and with which version. */
static void put_partial(struct table_merge *merge, const struct upsert_change *change)
{
    bool has_effect = upsert_apply(&merge->upsert, change) != EFFECT_STALE;
    if (change->deletes)
        partial_rows_delete(&merge->partial, &change->key, change->contents.version);
    else
        has_effect |= partial_rows_set(&merge->partial, &change->key, change->contents.version,
                                       merge->binder->row, merge->is_known);
    *merge->stale += !has_effect;
}

void table_merge_put(struct table_merge *merge, const struct record *record, const struct value *op)
{
    struct upsert_change change = {
        .key = key_of(merge),
        .contents = {.version = buffer_slice(&merge->version), .record = *record},
        .deletes = op_is(op, 'd')};
    if (merge->has_text_key)
        key_spellings_see_key(merge->context, change.key.bytes, merge->key_count, record);
    if (merge->config->is_partial) {
        put_partial(merge, &change);
        return;
    }
    struct change_notes notes = {0};
    if (op_is(op, 'u')) {
        list_lacking(merge);
        notes.is_partial = merge->lacking_count > 0;
    }
    if (notes.is_partial)
        notes.emptied = find_emptied_in_input(merge, &change.key);
    if (upsert_apply(&merge->upsert, &change) == EFFECT_STALE)
        ++*merge->stale;
    else
        *notes_of(merge->upsert.row) = notes;
}

static bool concerns(struct table_planner *planner, const struct data_file *file)
{
    struct table_merge *merge = (struct table_merge *)planner;
    if (merge->removes_all)
        return true;
    if (merge->unconcerned && file_set_find(merge->unconcerned, file->name))
        return false;
    for (size_t i = 0; i < merge->key_count; i++)
        if (merge->fields[i].stored < 0)
            return false;
    return key_ranges_meet(&merge->ranges, file);
}

static bool load_values(struct table_merge *merge, struct file_scan *scan, size_t first, size_t end,
                        struct error *error)
{
    for (size_t i = first; i < end; i++) {
        const struct value *value =
            merge->fields[i].stored < 0
                ? &(struct value){0}
                : file_scan_value(scan, (size_t)merge->fields[i].stored, error);
        if (!value)
            return false;
        merge->values[i] = *value;
    }
    return true;
}

static void note_emptied(struct table_merge *merge, size_t column)
{
    if (!merge->emptied_rows++)
        merge->first_emptied = column;
}

/* A partial change replaces the scan's row. Notes it if a value in that row will be lost. */
static bool find_emptied_in_table(struct table_merge *merge, struct keyed_row *row,
                                  struct file_scan *scan, struct error *error)
{
    bind_change(merge, row);
    list_lacking(merge);
    for (size_t i = 0; i < merge->lacking_count; i++) {
        const struct data_type *stored =
            type_child(scan->columns, merge->schema->root.children[merge->lacking[i]].name);
        if (!stored)
            continue;
        const struct value *value =
            file_scan_value(scan, (size_t)(stored - scan->columns->children), error);
        if (!value)
            return false;
        if (!value_is_null(value)) {
            note_emptied(merge, merge->lacking[i]);
            break;
        }
    }
    return true;
}

/* Keeps the scan's row for its successor. If its key has several, the others are just deleted. */
static bool keep_replaced(struct table_merge *merge, const struct keyed_row *change,
                          struct file_scan *scan, struct error *error)
{
    if (!merge->config->is_partial && !merge->removal.feed.is_kept)
        return true;
    struct map_key key = keyed_row_map_key(change);
    if (!change->live || keyed_table_find(&merge->replaced, &key))
        return change_feed_add_scanned(&merge->removal.feed, scan, ROW_DELETED, error);
    if (!file_scan_row(scan, &merge->schema->root, merge->row, error))
        return false;
    merge->packed.size = 0;
    for (size_t i = 0; i < merge->schema->root.count; i++)
        codec_put_value(&merge->packed, &merge->row[i]);
    struct row_contents contents = {.version = buffer_slice(&merge->version),
                                    .notes = buffer_slice(&merge->packed)};
    size_t size = contents.version.size + contents.notes.size;
    keyed_table_set(&merge->replaced, keyed_table_row(&merge->replaced, &key, size), &contents);
    return true;
}

/* Sets the merge's `row` to the one that was kept for a key, and returns that; or to nulls. */
static const struct keyed_row *recall_replaced(struct table_merge *merge,
                                               const struct keyed_row *change)
{
    const struct keyed_row *kept = keyed_table_find_like(&merge->replaced, change);
    struct byte_reader reader = {kept ? keyed_row_contents(kept).notes : SLICE(""), false};
    for (size_t i = 0; i < merge->schema->root.count; i++)
        merge->row[i] = kept ? codec_take_own_value(&reader) : value_null();
    return kept;
}

/* Picks a stored row for removal if the input has a change for its key that is no older. */
static bool picks(struct table_removal *removal, struct file_scan *scan, bool *picked,
                  struct error *error)
{
    struct table_merge *merge = (struct table_merge *)removal;
    *picked = merge->removes_all;
    if (*picked)
        return change_feed_add_scanned(&removal->feed, scan, ROW_DELETED, error);
    respeller_clear(&merge->respeller);
    if (!workspace_relieve(merge->upsert.table.workspace, error) ||
        !load_values(merge, scan, 0, merge->key_count, error))
        return false;
    struct map_key key = key_of(merge);
    if (merge->has_text_key)
        key_spellings_see_key(merge->context, key.bytes, merge->key_count, NULL);
    struct keyed_row *row = keyed_table_find(&merge->upsert.table, &key);
    if (!row)
        return true;
    if (!load_values(merge, scan, merge->key_count, merge->count, error))
        return false;
    if (!make_version(merge, error))
        return file_scan_locate(scan, error);
    struct change_notes *notes = notes_of(row);
    *picked = slice_compare(buffer_slice(&merge->version), keyed_row_contents(row).version) <= 0;
    if (!*picked) {
        notes->beaten_in = merge->plans;
        return true;
    }
    if (notes->is_partial && !notes->emptied && !find_emptied_in_table(merge, row, scan, error))
        return false;
    return keep_replaced(merge, row, scan, error);
}

/* The row that a change puts in the table; or NULL. The merge's `row` is the one that it replaces.
 */
static const struct value *make_row(struct table_merge *merge, struct keyed_row *change,
                                    const struct keyed_row *replaced, struct error *error)
{
    if (merge->config->is_partial) {
        struct slice version = replaced ? keyed_row_contents(replaced).version : SLICE("");
        struct map_key key = keyed_row_map_key(change);
        partial_rows_apply(&merge->partial, &key, version, merge->row);
        return merge->row;
    }
    struct record record = keyed_row_contents(change).record;
    column_binder_load(merge->binder, &record);
    return column_binder_bind(merge->binder, false, error) ? merge->binder->row : NULL;
}

static bool add_winner(struct table_merge *merge, struct keyed_row *change,
                       struct data_file_writer *writer, struct error *error)
{
    struct change_feed *feed = &merge->removal.feed;
    const struct keyed_row *replaced = NULL;
    if (merge->config->is_partial || feed->is_kept)
        replaced = recall_replaced(merge, change);
    if (replaced && !change_feed_add(feed, merge->row, ROW_BEFORE_UPDATE, error))
        return false;
    const struct value *row = make_row(merge, change, replaced, error);
    if (!row)
        return false;
    if (!data_file_writer_check(writer, row, error)) {
        struct record record = keyed_row_contents(change).record;
        return error_prefix(error,
                            "%s: nothing was written, because of the row that %s would make: ",
                            merge->config->folder, phrase_quoted(record_text(&record)).text);
    }
    writer->draft->rows_added++;
    return data_file_writer_put(writer, error) &&
           change_feed_add(feed, row, replaced ? ROW_AFTER_UPDATE : ROW_INSERTED, error);
}

/* A change may lose to one row of its key, and still remove an older one. */
static bool note_loser(struct table_merge *merge, const struct keyed_row *change,
                       struct error *error)
{
    struct change_feed *feed = &merge->removal.feed;
    if (!feed->is_kept || !recall_replaced(merge, change))
        return true;
    return change_feed_add(feed, merge->row, ROW_DELETED, error);
}

static bool add_winners(struct table_merge *merge, struct error *error)
{
    struct table_transaction *transaction = merge->removal.transaction;
    struct data_file_writer writer = {
        .transaction = transaction, .schema = merge->schema, .draft = &transaction->change.planned};
    struct keyed_cursor cursor = {.table = &merge->upsert.table};
    bool added = true, forgets = false;
    writer.preparer.shredder.caster.time_format = merge->respeller.caster.time_format;
    for (struct keyed_row *row; added && (row = keyed_next(&cursor));) {
        bool is_beaten = notes_of(row)->beaten_in == merge->plans;
        merge->beaten += is_beaten;
        forgets |= !row->live && !is_beaten && merge->count > merge->key_count;
        if (is_beaten)
            added = note_loser(merge, row, error);
        if (!row->live || is_beaten)
            continue;
        if (notes_of(row)->emptied)
            note_emptied(merge, notes_of(row)->emptied - 1);
        added = add_winner(merge, row, &writer, error);
    }
    if (forgets && !merge->has_warned)
        context_warn(
            merge->context,
            "%s cannot remember a delete, so an older record in a later merge would bring its "
            "key back; ededup-upsert --state --changes in front prevents that",
            merge->config->folder);
    merge->has_warned |= forgets;
    added = added && workspace_relieve(merge->upsert.table.workspace, error) &&
            data_file_writer_flush(&writer, error);
    data_file_writer_release(&writer);
    return added;
}

static bool plan(struct table_planner *planner, struct error *error)
{
    struct table_merge *merge = (struct table_merge *)planner;
    const struct data_type *stored = &merge->removal.transaction->snapshot.schema.root;
    merge->beaten = merge->emptied_rows = 0;
    if (!merge->upsert.table.count && !merge->removes_all)
        return true;
    merge->plans++;
    for (size_t i = 0; i < merge->count; i++) {
        const struct data_type *column = type_child(stored, column_of(merge, i)->name);
        merge->fields[i].stored = column ? (int)(column - stored->children) : -1;
    }
    struct table_transaction *transaction = merge->removal.transaction;
    struct change_feed *feed = &merge->removal.feed;
    if (merge->config->is_partial &&
        !table_schema_holds_all(merge->schema, &transaction->snapshot.schema, error))
        return error_prefix(error, "%s: ", merge->config->folder);
    bool planned = change_feed_init(feed, transaction, merge->schema,
                                    &merge->respeller.caster.time_format, error) &&
                   table_remove_rows(&merge->removal, error);
    if (!transaction->change.planned.rows_deleted) /* The new files are all the change there is. */
        change_feed_release(feed);
    planned = planned && add_winners(merge, error) && change_feed_flush(feed, error);
    change_feed_release(feed);
    keyed_table_release(&merge->replaced);
    return planned;
}

void table_merge_report(struct table_merge *merge)
{
    *merge->stale += merge->beaten;
    if (merge->emptied_rows)
        context_warn(
            merge->context,
            "%s: an update has no field %s, so the value that its row had is now null (rows "
            "that lost a value: %s); merge replaces whole rows, unless it has --partial",
            merge->config->folder,
            phrase_quoted(merge->schema->root.children[merge->first_emptied].name).text,
            phrase_count(merge->emptied_rows).text);
    if (merge->beaten)
        context_warn(merge->context,
                     "%s has newer rows, by --order, for %s of %s keys, and keeps those",
                     merge->config->folder, phrase_count(merge->beaten).text,
                     phrase_count(merge->upsert.table.count).text);
}

static bool is_picked(struct text_list picked, struct slice column)
{
    bool found = !picked.count;
    for (size_t i = 0; i < picked.count; i++)
        found |= utf8_equal_ignoring_case(picked.items[i], column);
    return found;
}

/* Finds the column of a field of the key or the order. */
static bool bind_field(struct table_merge *merge, size_t index, struct error *error)
{
    const struct table_config *config = merge->config;
    struct merge_field *field = &merge->fields[index];
    bool is_key = index < merge->key_count;
    const char *option = is_key ? "-k" : "--order";
    struct slice name =
        is_key ? config->keys.items[index] : config->order.items[index - merge->key_count];
    field->column = table_schema_find(merge->schema, option, name, error);
    if (field->column < 0)
        return false;

    const struct data_type *column = column_of(merge, index);
    if (type_is_nested(column))
        return error_data(error, "%s: the column %s is nested", option,
                          phrase_quoted(column->name).text);
    if (!is_picked(merge->binder->picked, column->name))
        return error_usage(error, "--fields leaves out %s, which %s needs",
                           phrase_quoted(column->name).text, option);
    if (is_key) {
        key_ranges_add_column(&merge->ranges, column);
        merge->has_text_key |= column->kind == TYPE_STRING;
        merge->removal.transaction->change.keys.items[index] = column->name;
    }
    return true;
}

bool table_merge_begin(struct table_merge *merge, const struct table_schema *schema,
                       struct error *error)
{
    merge->schema = schema;
    merge->lacking = memory_resize(merge->lacking, schema->root.count * sizeof *merge->lacking);
    merge->row = memory_resize(merge->row, schema->root.count * sizeof *merge->row);
    merge->is_known = memory_resize(merge->is_known, schema->root.count * sizeof *merge->is_known);
    partial_rows_begin(&merge->partial, schema->root.count);
    keyed_table_release(&merge->upsert.table);
    key_ranges_release(&merge->ranges);
    for (size_t i = 0; i < merge->count; i++)
        if (!bind_field(merge, i, error))
            return false;
    return true;
}

void table_merge_init(struct table_merge *merge, struct table_transaction *transaction,
                      struct context *context, const struct table_config *config,
                      struct column_binder *binder)
{
    *merge = (struct table_merge){.removal = {.planner = {.plan = plan, .concerns = concerns},
                                              .transaction = transaction,
                                              .picks = picks},
                                  .context = context,
                                  .config = config,
                                  .binder = binder,
                                  .partial.table.workspace = &context->workspace,
                                  .replaced.workspace = &context->workspace,
                                  .key_count = config->keys.count,
                                  .count = config->keys.count + config->order.count,
                                  .upsert.table = {.workspace = &context->workspace,
                                                   .payload_size = sizeof(struct change_notes)}};
    merge->fields = arena_zeroed(&merge->arena, merge->count * sizeof *merge->fields);
    merge->values = arena_zeroed(&merge->arena, merge->count * sizeof *merge->values);
    merge->respeller.caster.time_format = merge->context->inputs[0].time_format;
    merge->stale = stats_counter(&merge->context->stats, "stale", COUNTER_REASON);
    key_spellings_name_fields(context, config->keys);
    transaction->planner = &merge->removal.planner;
    transaction->change.keys = (struct text_list){
        arena_zeroed(&merge->arena, merge->key_count * sizeof(struct slice)), merge->key_count};
}

void table_merge_release(struct table_merge *merge)
{
    memory_free(merge->lacking);
    memory_free(merge->row);
    memory_free(merge->is_known);
    buffer_release(&merge->packed);
    partial_rows_release(&merge->partial);
    keyed_table_release(&merge->replaced);
    upsert_release(&merge->upsert);
    respeller_release(&merge->respeller);
    key_ranges_release(&merge->ranges);
    buffer_release(&merge->key);
    buffer_release(&merge->version);
    arena_release(&merge->arena);
}
