#include "lake/iceberg/reading/statistics.h"

#include "lake/iceberg/file.h"

/* A file's rows all lie in one bucket of a column. */
struct bucket_test {
    struct range_test base;
    const struct data_type *column;
    struct iceberg_transform transform;
    int128 bucket;
    struct datum_caster *caster;
};

int64_t iceberg_statistics_stored_rows(const struct file_statistics *statistics)
{
    return MAX(iceberg_file_of(statistics->file)->entry->rows, -1);
}

static bool may_be_in_bucket(const struct range_test *test, const struct value *value,
                             const struct time_format *format)
{
    const struct bucket_test *self = (const struct bucket_test *)test;
    struct datum datum;
    self->caster->other_format = format;
    bool is_cast = datum_cast(self->caster, self->column, value, &datum, &(struct error){0});
    self->caster->other_format = NULL;
    if (!is_cast)
        return true;
    struct iceberg_value stored = iceberg_value_of_datum(self->column, datum_bytes(&datum));
    return iceberg_transform_apply(self->transform, self->column, stored).whole == self->bucket;
}

static const struct range_test *test_of_bucket(struct file_statistics *statistics,
                                               const struct data_type *column,
                                               struct iceberg_transform transform, int128 bucket)
{
    struct datum_caster *caster = &statistics->respeller.caster;
    struct bucket_test *test = arena_alloc(&caster->arena, sizeof *test);
    *test = (struct bucket_test){{may_be_in_bucket}, column, transform, bucket, caster};
    return &test->base;
}

/* Null if it cannot be spelled. */
static struct value spell(struct file_statistics *statistics, const struct data_type *column,
                          struct iceberg_value value)
{
    struct datum datum;
    struct value spelled;
    if (!iceberg_value_to_datum(value, column, &datum) ||
        !respell_datum(&statistics->respeller, column, datum_bytes(&datum), &spelled,
                       &(struct error){0}))
        return value_null();
    return spelled;
}

static struct value spell_bound(struct file_statistics *statistics, const struct data_type *column,
                                struct iceberg_value bound)
{
    struct value value = spell(statistics, column, bound);
    bool is_of_kind =
        (value.type == VALUE_NUMBER) == (statistics_range_kind(column) == RANGE_NUMBERS);
    return is_of_kind ? value : value_null();
}

static struct iceberg_value stated_bound(const struct iceberg_entry *entry,
                                         enum iceberg_metric metric, const struct data_type *column)
{
    struct slice bytes = iceberg_entry_bound(entry, metric, column->id);
    return bytes.data ? iceberg_value_of_bound(column, bytes) : (struct iceberg_value){0};
}

static bool holds_only_nulls(const struct iceberg_entry *entry, const struct data_type *column)
{
    return entry->rows > 0 && iceberg_entry_count(entry, METRIC_NULLS, column->id) == entry->rows &&
           !iceberg_entry_bound(entry, METRIC_LOWER, column->id).data;
}

static struct expr_range exactly(struct value value)
{
    return (struct expr_range){.kind = RANGE_EXACT, .least = value, .most = value};
}

/* A file's own bounds are the narrower, so those of its partition only fill in for them. */
struct expr_range iceberg_statistics_range(struct file_statistics *statistics,
                                           const struct data_type *column)
{
    const struct iceberg_file *file = iceberg_file_of(statistics->file);
    const struct iceberg_entry *entry = file->entry;
    const struct iceberg_spec *spec = iceberg_spec_by_id(file->metadata, entry->spec_id);
    if (type_is_nested(column))
        return (struct expr_range){0};
    if (holds_only_nulls(entry, column))
        return exactly(value_null());
    struct expr_range range = {.kind = statistics_range_kind(column),
                               .has_no_nulls =
                                   !iceberg_entry_count(entry, METRIC_NULLS, column->id)};
    struct iceberg_value bounds[] = {stated_bound(entry, METRIC_LOWER, column),
                                     stated_bound(entry, METRIC_UPPER, column)};
    for (size_t i = 0; spec && i < spec->count; i++) {
        struct iceberg_transform transform = spec->fields[i].transform;
        struct iceberg_value result = entry->partition[i], allowed[2];
        if (spec->fields[i].source_id != column->id || transform.kind == TRANSFORM_VOID ||
            !iceberg_transform_accepts(transform, column))
            continue;
        if (result.kind == ICEBERG_NULL)
            return exactly(value_null());
        struct value only =
            transform.kind == TRANSFORM_IDENTITY ? spell(statistics, column, result) : value_null();
        if (!value_is_null(&only))
            return exactly(only);
        range.has_no_nulls = true;
        if (transform.kind == TRANSFORM_BUCKET && result.kind == ICEBERG_WHOLE)
            range.test = test_of_bucket(statistics, column, transform, result.whole);
        iceberg_transform_bounds(transform, column, result, allowed);
        for (size_t side = 0; side < COUNT_OF(bounds); side++)
            if (bounds[side].kind == ICEBERG_NULL)
                bounds[side] = allowed[side];
    }
    if (column->kind == TYPE_UUID) /* Writers differ in how they order these. */
        return (struct expr_range){.kind = RANGE_TEXTS, .test = range.test};
    range.least = spell_bound(statistics, column, bounds[0]);
    range.most = spell_bound(statistics, column, bounds[1]);
    return range;
}
