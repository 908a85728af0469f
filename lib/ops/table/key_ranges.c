#include "ops/table/key_ranges.h"

#include <stdlib.h>

enum {
    MOST_FIRSTS_SIZE = 1 << 20 /* Bytes. */
};

struct key_range {
    const struct data_type *column;
    bool has_bounds;
    struct buffer least, most;
};

void key_ranges_add_column(struct key_ranges *ranges, const struct data_type *column)
{
    ARRAY_RESERVE(ranges->parts, ranges->capacity, ranges->count + 1);
    ranges->parts[ranges->count++] = (struct key_range){.column = column};
}

/* A NaN has no place in an order. */
static bool has_order(const struct data_type *column)
{
    return column->kind != TYPE_FLOAT && column->kind != TYPE_DOUBLE;
}

static bool has_all_firsts(const struct key_ranges *ranges)
{
    return ranges->firsts_size <= MOST_FIRSTS_SIZE && has_order(ranges->parts->column);
}

void key_ranges_add(struct key_ranges *ranges, size_t part, struct slice datum)
{
    struct key_range *range = &ranges->parts[part];
    if (!range->has_bounds ||
        datum_compare(range->column, datum, buffer_slice(&range->least)) < 0) {
        range->least.size = 0;
        buffer_add(&range->least, datum);
    }
    if (!range->has_bounds || datum_compare(range->column, datum, buffer_slice(&range->most)) > 0) {
        range->most.size = 0;
        buffer_add(&range->most, datum);
    }
    range->has_bounds = true;
    if (part || !has_all_firsts(ranges))
        return;
    ranges->firsts_size += datum.size + sizeof datum;
    arena_append(&ranges->arena, &ranges->firsts, arena_copy(&ranges->arena, datum));
}

/* How one of a file's bounds stands to one of our datums; 0 if that is not known. The greatest of
 * a file's texts may have been cut short. */
static int compare_bound(struct key_ranges *ranges, const struct data_type *column,
                         const struct value *bound, struct slice ours)
{
    struct datum datum;
    if (value_is_null(bound) || !has_order(column) ||
        !datum_cast(&ranges->statistics.respeller.caster, column, bound, &datum,
                    &(struct error){0}))
        return 0;
    if (column->kind == TYPE_STRING && slice_starts_with(ours, datum_bytes(&datum)))
        return 0;
    return datum_compare(column, datum_bytes(&datum), ours);
}

static int compare_datums(const void *a, const void *b, void *range)
{
    return datum_compare(((const struct key_range *)range)->column, *(const struct slice *)a,
                         *(const struct slice *)b);
}

/* The least value of the first part that is not below `bound`. There must be one. */
static struct slice first_from(struct key_ranges *ranges, const struct value *bound)
{
    struct text_list firsts = ranges->firsts;
    if (ranges->sorted_count != firsts.count)
        qsort_r(firsts.items, firsts.count, sizeof *firsts.items, compare_datums, ranges->parts);
    ranges->sorted_count = firsts.count;
    size_t low = 0, high = firsts.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_bound(ranges, ranges->parts->column, bound, firsts.items[middle]) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return firsts.items[low];
}

bool key_ranges_meet(struct key_ranges *ranges, const struct data_file *file)
{
    file_statistics_load(&ranges->statistics, file);
    for (size_t i = 0; i < ranges->count; i++) {
        const struct key_range *ours = &ranges->parts[i];
        if (!ours->has_bounds)
            return false;
        struct expr_range theirs = file_statistics_range(&ranges->statistics, ours->column);
        if (compare_bound(ranges, ours->column, &theirs.least, buffer_slice(&ours->most)) > 0)
            return false;
        struct slice least = !i && has_all_firsts(ranges) ? first_from(ranges, &theirs.least)
                                                          : buffer_slice(&ours->least);
        if (compare_bound(ranges, ours->column, &theirs.most, least) < 0)
            return false;
    }
    return true;
}

void key_ranges_release(struct key_ranges *ranges)
{
    for (size_t i = 0; i < ranges->count; i++) {
        buffer_release(&ranges->parts[i].least);
        buffer_release(&ranges->parts[i].most);
    }
    memory_free(ranges->parts);
    arena_release(&ranges->arena);
    file_statistics_release(&ranges->statistics);
    *ranges = (struct key_ranges){0};
}
