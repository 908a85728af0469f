#include "lake/delta/upkeep/typed_statistics.h"

#include "format/json/write.h"
#include "lake/delta/file.h"
#include "lake/delta/statistics.h"

#define TYPED_PARTITION "partitionValues_parsed"

static struct data_type new_struct(struct slice name)
{
    return (struct data_type){.name = name, .kind = TYPE_STRUCT};
}

/* Parquet has no empty struct, so one is left out. */
static void add_field(struct data_type *parent, struct data_type field, struct arena *arena)
{
    if (field.kind != TYPE_STRUCT || field.count)
        *type_add_child(parent, arena) = field;
}

static struct data_type leaf_like(const struct data_type *column)
{
    return (struct data_type){.name = type_stored_name(column),
                              .kind = column->kind == TYPE_JSON ? TYPE_STRING : column->kind,
                              .precision = column->precision,
                              .scale = column->scale};
}

static bool has_bounds(const struct data_type *column)
{
    return column->kind != TYPE_BOOLEAN && column->kind != TYPE_BINARY && !type_is_nested(column);
}

/* The shape of the columns, with a bound or else a count for each leaf. */
static struct data_type mirror(struct slice name, const struct data_type *columns, bool is_bound,
                               struct arena *arena)
{
    struct data_type result = new_struct(name);
    for (size_t i = 0; i < columns->count; i++) {
        const struct data_type *column = &columns->children[i];
        struct slice stored = type_stored_name(column);
        if (column->is_omitted || column->kind == TYPE_VOID || column->kind == TYPE_VARIANT)
            continue;
        if (column->kind == TYPE_STRUCT)
            add_field(&result, mirror(stored, column, is_bound, arena), arena);
        else if (!is_bound)
            add_field(&result, (struct data_type){.name = stored, .kind = TYPE_LONG}, arena);
        else if (has_bounds(column))
            add_field(&result, leaf_like(column), arena);
    }
    return result;
}

static bool is_partition(const struct data_type *column)
{
    return column->is_omitted && column->kind != TYPE_VOID;
}

void delta_typed_fields_declare(struct data_type *add, const struct data_type *columns,
                                struct arena *arena)
{
    struct data_type partition = new_struct(SLICE(TYPED_PARTITION));
    for (size_t i = 0; i < columns->count; i++)
        if (is_partition(&columns->children[i]))
            add_field(&partition, leaf_like(&columns->children[i]), arena);
    add_field(add, partition, arena);

    struct data_type all = new_struct(SLICE(DELTA_TYPED_STATISTICS));
    add_field(&all, (struct data_type){.name = SLICE("numRecords"), .kind = TYPE_LONG}, arena);
    add_field(&all, mirror(SLICE("minValues"), columns, true, arena), arena);
    add_field(&all, mirror(SLICE("maxValues"), columns, true, arena), arena);
    add_field(&all, mirror(SLICE("nullCount"), columns, false, arena), arena);
    add_field(&all, (struct data_type){.name = SLICE("tightBounds"), .kind = TYPE_BOOLEAN}, arena);
    add_field(add, all, arena);
}

static bool add_partition(struct buffer *out, const struct data_file *file,
                          const struct data_type *columns, struct error *error)
{
    struct field_list values = {0};
    struct respeller respeller = {0};
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < columns->count; i++) {
        struct data_type column = columns->children[i];
        struct value value;
        if (!is_partition(&column))
            continue;
        column.kind = leaf_like(&column).kind;
        is_valid = delta_file_partition_value(file, &column, &respeller, &value, error);
        if (is_valid && !value_is_null(&value)) {
            value.data = arena_copy(&values.arena, (struct slice){value.data, value.size}).data;
            fields_add(&values, type_stored_name(&column), value);
        }
    }
    buffer_add(out, SLICE(",\"" TYPED_PARTITION "\":"));
    json_write_object(out, values.items, values.count);
    respeller_release(&respeller);
    fields_release(&values);
    return is_valid;
}

static void add_statistics(struct buffer *out, const struct data_file *file,
                           enum typed_detail detail)
{
    struct file_statistics statistics = {0};
    file_statistics_load(&statistics, file);
    int64_t rows = delta_statistics_stored_rows(&statistics); /* Only valid JSON has that. */
    file_statistics_release(&statistics);
    if (rows < 0)
        return;
    buffer_add(out, SLICE(",\"" DELTA_TYPED_STATISTICS "\":"));
    if (detail == TYPED_WITH_BOUNDS)
        buffer_add(out, slice_trim(tree_text_at(delta_file_action(file), "stats")));
    else
        buffer_printf(out, "{\"numRecords\":%lld}", (long long)rows);
}

bool delta_typed_fields_add(struct buffer *action, const struct data_file *file,
                            const struct data_type *columns, enum typed_detail detail,
                            struct error *error)
{
    action->size--; /* Its closing brace. */
    add_statistics(action, file, detail);
    bool is_added = add_partition(action, file, columns, error);
    buffer_add_byte(action, '}');
    return is_added;
}
