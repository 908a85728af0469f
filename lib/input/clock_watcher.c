#include "input/clock_watcher.h"

#include <stdio.h>

#define NEVER_WENT_BACK \
    "%.*s: the clock never went back in the hour that occurs twice, so --ambiguous infer took " \
    "its " \
    "times as the first; say which they are with --ambiguous first or last"

struct field_trail *clock_trails_find(struct clock_trails *trails, struct slice field,
                                      const struct source_file *file)
{
    for (size_t i = 0; i < trails->count; i++)
        if (trails->items[i].file == file && slice_equal(trails->items[i].field, field))
            return &trails->items[i];
    ARRAY_RESERVE(trails->items, trails->capacity, trails->count + 1);
    trails->items[trails->count] =
        (struct field_trail){.field = arena_copy(&trails->names, field), .file = file};
    return &trails->items[trails->count++];
}

static void doubt_never_went_back(struct doubts *doubts, struct slice field)
{
    static const char message[] = NEVER_WENT_BACK;
    doubts_raise(doubts, message, SLICE_ARGS(field));
}

void clock_trails_end(const struct clock_trails *trails, struct doubts *doubts)
{
    for (size_t i = 0; i < trails->count; i++)
        if (clock_trail_is_undecided(&trails->items[i].trail))
            doubt_never_went_back(doubts, trails->items[i].field);
}

void clock_trails_release(struct clock_trails *trails)
{
    memory_free(trails->items);
    arena_release(&trails->names);
}

/* The column whose own bytes `text` is, or -1. */
static int column_holding(const struct clock_watcher *watcher, struct slice text)
{
    text = slice_trim(text);
    for (size_t i = 0; i < watcher->plan->scanned.count; i++) {
        const struct value *value = &watcher->entry->cells[i].value;
        if (value_is_null(value) || request_computed(&watcher->plan->request, i))
            continue;
        struct slice own = slice_trim(value_spelling(value));
        if (own.data == text.data && own.size == text.size)
            return (int)i;
    }
    return -1;
}

/* A time that an expression has put together is known by its place among such times. */
static struct field_trail *trail_of(struct clock_watcher *watcher, struct slice text)
{
    const struct plan *plan = watcher->plan;
    const struct source_file *file = plan->trails->is_by_file ? watcher->batch->file : NULL;
    int column = watcher->column >= 0 ? watcher->column : column_holding(watcher, text);
    if (column >= 0)
        return clock_trails_find(plan->trails, plan->scanned.items[column], file);
    struct phrase name;
    snprintf(name.text, sizeof name.text, "computed time %zu", ++watcher->computed);
    return clock_trails_find(plan->trails, slice_of(name.text), file);
}

static int32_t place_reading(struct time_watch *watch, struct zone_change change, int64_t reading,
                             struct slice text)
{
    struct clock_watcher *watcher = (struct clock_watcher *)watch;
    if (!watcher->is_in_order) {
        watcher->batch->is_near_repeated_hour = true;
        return change.before;
    }
    struct field_trail *own = trail_of(watcher, text);
    uint64_t record = watcher->plan->trails->records;
    if (own->record == record && own->trail.last_reading == reading)
        return own->offset;
    own->record = record;
    enum trail_finding finding = clock_trail_follow(&own->trail, change, reading, &own->offset);
    if (finding == TRAIL_NEVER_WENT_BACK)
        doubt_never_went_back(&watcher->batch->doubts, own->field);
    if (finding == TRAIL_UNCLEAR)
        doubts_raise(&watcher->batch->doubts,
                     "%.*s: the times up to %s do not pass through the hour that occurs twice in "
                     "order, so --ambiguous infer may have misplaced some of them",
                     SLICE_ARGS(own->field), phrase_quoted(text).text);
    return own->offset;
}

void clock_watcher_init(struct clock_watcher *watcher, const struct plan *plan)
{
    *watcher = (struct clock_watcher){.watch = {place_reading}, .plan = plan, .column = -1};
}

void clock_watcher_begin_record(struct clock_watcher *watcher, struct batch *batch,
                                const struct entry *entry)
{
    watcher->batch = batch;
    watcher->entry = entry;
    watcher->computed = 0;
    if (watcher->is_in_order)
        watcher->plan->trails->records++;
}

/* Any field of an expression may hold a time. The columns of a kept record are about to be read. */
static bool may_be_unread(const struct plan *plan, size_t column, bool is_kept)
{
    if (column >= plan->request.count)
        return true;
    if (request_computed(&plan->request, column))
        return false;
    enum column_type type = plan->request.columns[column].type;
    return !is_kept && type != COLUMN_VALUE && type != COLUMN_NUMBER;
}

void clock_watcher_see_unread(struct clock_watcher *watcher, bool is_kept)
{
    const struct plan *plan = watcher->plan;
    struct time_format format = plan->time_format;
    format.also_auto = true;
    format.doubts = NULL;
    format.watch = &watcher->watch;
    struct time_cache cache = {0};
    for (size_t i = 0; i < plan->scanned.count; i++) {
        const struct value *value = &watcher->entry->cells[i].value;
        if (value_is_null(value) || !may_be_unread(plan, i, is_kept))
            continue;
        int64_t time;
        watcher->column = (int)i;
        time_parse(&format, &cache, value, &time);
    }
    watcher->column = -1;
}
