#include "lake/delta/statistics.h"

#include "format/json/members.h"
#include "format/json/write.h"
#include "lake/delta/file.h"
#include "lake/delta/properties.h"

enum {
    MOST_COLUMNS = 32,
    LONGEST_TEXT = 64,
    MICROSECONDS = 1000, /* The log's times have only milliseconds. */
};

#define LAST_CHARACTER "\xF4\x8F\xBF\xBF"
#define LAST_MILLISECOND INT64_C(253402300799999000) /* Of the year 9999, in microseconds. */

/* The members of "stats", and those of the one that was last looked into. */
struct parsed_statistics {
    struct field_list top, inner;
    struct json_checker checker;
};

static bool is_timestamp(const struct data_type *column)
{
    return column->kind == TYPE_TIMESTAMP || column->kind == TYPE_LOCAL_TIMESTAMP;
}

/* Moves a timestamp outward by `slack` microseconds, and then to a whole millisecond. */
static bool widen_time(struct datum *datum, bool is_most, int64_t slack)
{
    int64_t time = datum_integer(datum_bytes(datum));
    if (time < INT64_MIN / 2 || time > INT64_MAX / 2)
        return false;
    time += is_most ? slack + MICROSECONDS - 1 : -slack;
    *datum = (struct datum){
        .size = sizeof time,
        .own = {(uint64_t)(time - (time % MICROSECONDS + MICROSECONDS) % MICROSECONDS)}};
    return true;
}

/* An upper bound ends in the last character, and so must be cut before a lesser one. */
static void shorten_text(struct datum *datum, bool is_most, struct arena *arena)
{
    size_t size = LONGEST_TEXT;
    while (size < datum->size && (datum->borrowed[size] & 0xC0) == 0x80)
        size--;
    while (is_most && size < datum->size && datum->borrowed[size] == *LAST_CHARACTER)
        size += strlen(LAST_CHARACTER);
    if (size >= datum->size)
        return;
    char *text = arena_alloc(arena, size + strlen(LAST_CHARACTER));
    char *end = slice_copy(slice_copy(text, (struct slice){datum->borrowed, size}),
                           is_most ? SLICE(LAST_CHARACTER) : SLICE(""));
    *datum = (struct datum){.borrowed = text, .size = (size_t)(end - text)};
}

/* False if the column should have a bound, but a NaN or a year of five digits leaves it none. */
static bool add_bound(struct field_list *bounds, const struct chunk *chunk, bool is_most,
                      struct respeller *respeller)
{
    struct data_type column = *chunk->leaf;
    struct slice bytes = buffer_slice(is_most ? &chunk->statistics.most : &chunk->statistics.least);
    struct datum datum = {.borrowed = bytes.data, .size = bytes.size};
    struct value value;
    if (chunk->statistics.has_nan)
        return false;
    if (!chunk->statistics.has_bounds || column.kind == TYPE_BOOLEAN || column.kind == TYPE_BINARY)
        return true;
    if (column.kind == TYPE_STRING || column.kind == TYPE_JSON) {
        column.kind = TYPE_STRING;
        shorten_text(&datum, is_most, &bounds->arena);
    }
    /* The end of 9999 often stands for "never", and cannot be rounded up. */
    if (is_timestamp(&column) && datum_integer(bytes) <= LAST_MILLISECOND &&
        !widen_time(&datum, is_most, 0))
        return false;
    if (!respell_datum(respeller, &column, datum_bytes(&datum), &value, &(struct error){0}) ||
        (statistics_range_kind(&column) == RANGE_TIMES &&
         !(is_digit(*value.data) && value.data[4] == '-')))
        return false;
    fields_add(bounds, type_stored_name(&column), value);
    return true;
}

static void add_count(struct field_list *list, struct slice name, uint64_t count)
{
    struct buffer digits = {0};
    buffer_add_integer(&digits, (int64_t)count);
    fields_add(list, name, value_of(VALUE_NUMBER, arena_copy(&list->arena, buffer_slice(&digits))));
    buffer_release(&digits);
}

static json_t *string_of_fields(const struct field_list *list)
{
    struct buffer text = {0};
    json_write_object(&text, list->items, list->count);
    json_t *string = tree_of_text(buffer_slice(&text));
    buffer_release(&text);
    return string;
}

/* `place` counts the stored columns that are not nested. Other engines count more, so this gives at
 * least the columns in which they look for statistics. */
static bool is_to_be_stated(const json_t *metadata, const struct data_type *column, int64_t place)
{
    if (delta_property(metadata, DELTA_STATED_COLUMNS).size)
        return delta_property_lists(metadata, DELTA_STATED_COLUMNS, column->name);
    int64_t most =
        delta_property_number(metadata, "delta.dataSkippingNumIndexedCols", MOST_COLUMNS);
    return most < 0 || place < most;
}

/* To deltalake, no row can match a filter on a column that minValues or maxValues leaves out. So
 * each of them has every column, or is itself left out. */
json_t *delta_statistics_of(const struct parquet_writer *writer, const json_t *metadata)
{
    static const char *const names[] = {"minValues", "maxValues", "nullCount"};
    const struct data_type *root = writer->root;
    struct field_list top = {0}, parts[COUNT_OF(names)] = {{0}};
    bool is_whole[COUNT_OF(names)] = {true, true, true};
    struct respeller respeller = {0};
    int64_t place = 0;
    for (const struct data_type *column = root->children; column < root->children + root->count;
         column++) {
        if (!column->leaf_count || type_is_nested(column) ||
            !is_to_be_stated(metadata, column, place++))
            continue;
        is_whole[0] &= add_bound(&parts[0], &writer->chunks[column->leaf], false, &respeller);
        is_whole[1] &= add_bound(&parts[1], &writer->chunks[column->leaf], true, &respeller);
        add_count(&parts[2], type_stored_name(column),
                  writer->chunks[column->leaf].statistics.nulls);
    }
    add_count(&top, SLICE("numRecords"), writer->rows);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *part = string_of_fields(&parts[i]);
        if (is_whole[i])
            fields_add(&top, slice_of(names[i]),
                       value_of(VALUE_NESTED, arena_copy(&top.arena, tree_text(part))));
        json_decref(part);
        fields_release(&parts[i]);
    }
    json_t *string = string_of_fields(&top);
    fields_release(&top);
    respeller_release(&respeller);
    return string;
}

json_t *delta_statistics_loosened(const struct data_file *file, uint64_t rows)
{
    struct file_statistics statistics = {0};
    file_statistics_load(&statistics, file);
    struct field_list *top = &((struct parsed_statistics *)statistics.native)->top;
    fields_remove(top, SLICE("numRecords"));
    fields_remove(top, SLICE("tightBounds"));
    add_count(top, SLICE("numRecords"), rows);
    fields_add(top, SLICE("tightBounds"), value_of(VALUE_BOOLEAN, SLICE("false")));
    json_t *string = string_of_fields(top);
    file_statistics_release(&statistics);
    return string;
}

/* Not through jansson, which would round the numbers. */
void delta_statistics_load(struct file_statistics *statistics)
{
    struct parsed_statistics *parsed = statistics->native;
    if (!parsed) {
        parsed = statistics->native = memory_zeroed(1, sizeof *parsed);
        json_checker_init(&parsed->checker);
    }
    struct slice text = slice_trim(tree_text_at(delta_file_action(statistics->file), "stats"));
    fields_clear(&parsed->top);
    if (slice_starts_with(text, SLICE("{")) && json_checker_accepts(&parsed->checker, text))
        json_add_members(&parsed->top, text);
}

void delta_statistics_release(void *native)
{
    struct parsed_statistics *parsed = native;
    json_checker_release(&parsed->checker);
    fields_release(&parsed->top);
    fields_release(&parsed->inner);
    memory_free(parsed);
}

/* -1 unless it is a whole number. */
static int64_t count_of(struct value value)
{
    struct number number;
    if (value.type != VALUE_NUMBER || number_parse(&value, &number) != NUMBER_OK)
        return -1;
    return number.wide || number.scale ? -1 : number.coefficient;
}

int64_t delta_statistics_stored_rows(const struct file_statistics *statistics)
{
    struct parsed_statistics *parsed = statistics->native;
    return count_of(fields_at_path(&parsed->top, SLICE("numRecords")));
}

static struct value stated(struct parsed_statistics *statistics, const char *part,
                           const struct data_type *column)
{
    const struct field *field = fields_named(&statistics->top, slice_of(part));
    fields_clear(&statistics->inner);
    if (field && value_is_object(&field->value))
        json_add_members(&statistics->inner, value_spelling(&field->value));
    field = fields_named(&statistics->inner, type_stored_name(column));
    return field ? field->value : value_null();
}

/* Other engines cut a timestamp to its millisecond, whichever bound it is. */
static struct value bound_of(struct file_statistics *statistics, const struct data_type *column,
                             bool is_most)
{
    struct value value = stated(statistics->native, is_most ? "maxValues" : "minValues", column);
    struct datum datum;
    struct error ignored;
    bool is_known =
        !value_is_null(&value) &&
        datum_cast(&statistics->respeller.caster, column, &value, &datum, &ignored) &&
        (!is_timestamp(column) || widen_time(&datum, is_most, MICROSECONDS - 1)) &&
        respell_datum(&statistics->respeller, column, datum_bytes(&datum), &value, &ignored);
    if (!is_known)
        return value_null();
    /* An infinity is spelled as text, and so bounds no range of numbers. */
    bool wants_number = statistics_range_kind(column) == RANGE_NUMBERS;
    return (value.type == VALUE_NUMBER) == wants_number ? value : value_null();
}

struct expr_range delta_statistics_range(struct file_statistics *statistics,
                                         const struct data_type *column)
{
    if (column->widened_from == TYPE_FLOAT) /* The float 3.4 is more than the double 3.4. */
        return (struct expr_range){.kind = RANGE_UNKNOWN};
    struct expr_range range = {.kind = statistics_range_kind(column)};
    if (range.kind != RANGE_UNKNOWN) {
        range.least = bound_of(statistics, column, false);
        range.most = bound_of(statistics, column, true);
        range.has_no_nulls = count_of(stated(statistics->native, "nullCount", column)) == 0;
    }
    return range;
}
