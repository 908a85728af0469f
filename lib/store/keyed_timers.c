/* A row's `due` is its timer. The rest here is only reminders to look at it, in four places:
 *
 *   - The queue has a time and a row for each timer that was set since the last spill.
 *   - The ready list has the rows that the queue gave for its earliest time, sorted by key.
 *   - The runs have a time and a key for each timer that has spilled.
 *   - So have the segments, for each timer that an earlier batch saved there.
 *
 * A timer that moves earlier gets another reminder, and one that moves later or is cancelled keeps
 * its old one. So a reminder is checked against its row when it comes up: if the timer is later by
 * then, the reminder is queued again, and if there is no timer or no row, it is dropped. A row
 * counts the reminders that point at it, and is not freed before the last of them. */
#include "store/keyed_timers.h"

#include <assert.h>

#include "base/containers/timers.h"
#include "store/overflow.h"
#include "store/saved_rows.h"

/* How many reminders ahead each cache miss is started. */
enum {
    DUE_AHEAD = 16,
    ROW_AHEAD = 8,
    SLOT_AHEAD = 4
};

struct keyed_timers {
    struct timers queue;
    struct keyed_table *table;
    int64_t ready_due;
    struct sort_slot *ready; /* Each has a row as its item. */
    size_t ready_first, ready_end, ready_capacity;
    struct timer_runs runs;
};

/* Many reminders turn out to be early, and need no more of their rows than the timer. */
ALWAYS_INLINE void prefetch_reminders(const struct keyed_timers *timers)
{
    const struct sort_slot *next = timers_peek(&timers->queue, DUE_AHEAD);
    if (next)
        __builtin_prefetch(&((const struct keyed_row *)next->item)->due);
    next = timers_peek(&timers->queue, ROW_AHEAD);
    if (!next)
        return;
    const struct keyed_row *row = next->item;
    if (ordered_bits(row->due) == next->prefix)
        keyed_row_prefetch_all(timers->table, row);
    next = timers_peek(&timers->queue, SLOT_AHEAD);
    row = next->item;
    if (ordered_bits(row->due) == next->prefix)
        row_map_prefetch(&timers->table->map, keyed_row_map_key(row).hash);
}

/* A long ready list has left the cache again by the time that it is sorted. */
ALWAYS_INLINE void prefetch_ready(const struct keyed_timers *timers)
{
    if (LIKELY(timers->ready_first + ROW_AHEAD >= timers->ready_end))
        return;
    keyed_row_prefetch_all(timers->table, timers->ready[timers->ready_first + ROW_AHEAD].item);
    const struct keyed_row *sooner = timers->ready[timers->ready_first + SLOT_AHEAD].item;
    row_map_prefetch(&timers->table->map, keyed_row_map_key(sooner).hash);
}

static void empty_queue(struct keyed_timers *timers)
{
    timers_release(&timers->queue);
    timers_init(&timers->queue);
}

void keyed_table_use_timers(struct keyed_table *table)
{
    assert(!table->count && !table->timers);
    table->timers = memory_zeroed(1, sizeof *table->timers);
    table->timers->table = table;
    empty_queue(table->timers);
    table->next_due = INT64_MAX;
}

static void enqueue(struct keyed_table *table, struct keyed_row *row)
{
    timers_add(&table->timers->queue, row->due, row);
    table->next_due = MIN(table->next_due, row->due);
}

static void remind(struct keyed_table *table, struct keyed_row *row)
{
    row->reminders++;
    enqueue(table, row);
}

/* The row may be gone after this. */
static void drop_reminder(struct keyed_table *table, struct keyed_row *row)
{
    row->reminders--;
    if (UNLIKELY(row->is_removed))
        keyed_table_let_go(table, row);
}

void keyed_table_set_timer(struct keyed_table *table, struct keyed_row *row, int64_t due)
{
    assert(table->timers && !row->is_removed);
    bool has_reminder_in_time = row->due != NO_TIMER && row->due <= due;
    row->due = due;
    if (due != NO_TIMER && !has_reminder_in_time)
        remind(table, row);
}

/* Whether the row's timer is at the time of this reminder. If not, the reminder is dealt with. */
static bool check_reminder(struct keyed_table *table, struct keyed_row *row, int64_t time)
{
    if (row->due == time)
        return true;
    if (row->due > time)
        enqueue(table, row);
    else
        drop_reminder(table, row);
    return false;
}

/* The ready list */

static bool has_ready(const struct keyed_timers *timers)
{
    return timers->ready_first < timers->ready_end;
}

static struct slice key_of_row(const void *row)
{
    return keyed_row_key(row);
}

/* Most times have just one row, whose key then need not be read. */
static void add_ready(struct keyed_timers *timers, struct keyed_row *row)
{
    ARRAY_RESERVE(timers->ready, timers->ready_capacity, timers->ready_end + 1);
    struct sort_slot *slot = &timers->ready[timers->ready_end++];
    slot->item = row;
    if (timers->ready_end == 2)
        timers->ready[0].prefix = sort_prefix(key_of_row(timers->ready[0].item), 0);
    if (timers->ready_end >= 2)
        slot->prefix = sort_prefix(keyed_row_key(row), 0);
}

/* The list's own room becomes that of the ready list, which is empty. */
static void make_crowd_ready(struct keyed_timers *timers, struct timer_list crowd)
{
    memory_free(timers->ready);
    timers->ready = crowd.items;
    timers->ready_capacity = crowd.capacity;
    for (size_t i = 0; i < crowd.count; i++) {
        const struct keyed_row *later = crowd.items[MIN(i + DUE_AHEAD, crowd.count - 1)].item;
        keyed_row_prefetch_key(timers->table, later);
        struct keyed_row *row = crowd.items[i].item;
        if (check_reminder(timers->table, row, timers->ready_due))
            add_ready(timers, row);
    }
}

/* Takes the queue's earliest reminders. None of them may hold, and then the list stays empty. */
static void fill_ready(struct keyed_timers *timers)
{
    timers->ready_due = timers->queue.earliest;
    timers->ready_first = timers->ready_end = 0;
    struct timer_list crowd;
    if (timers_take_crowd(&timers->queue, &crowd))
        make_crowd_ready(timers, crowd);
    while (timers_due_by(&timers->queue, timers->ready_due)) {
        prefetch_reminders(timers);
        struct keyed_row *row = timers_take(&timers->queue);
        if (check_reminder(timers->table, row, timers->ready_due))
            add_ready(timers, row);
    }
    if (timers->ready_end > 1)
        prefix_sort(timers->ready, timers->ready_end, key_of_row);
}

static struct keyed_row *pop_ready(struct keyed_timers *timers)
{
    prefetch_ready(timers);
    return timers->ready[timers->ready_first++].item;
}

static void return_ready_to_queue(struct keyed_timers *timers)
{
    while (has_ready(timers))
        timers_add(&timers->queue, timers->ready_due, pop_ready(timers));
}

/* Makes the first of the ready list the least reminder in memory, if that is due by `until`. */
static void bring_ready(struct keyed_timers *timers, int64_t until)
{
    if (UNLIKELY(has_ready(timers) && timers_due_by(&timers->queue, timers->ready_due)))
        return_ready_to_queue(timers);
    while (!has_ready(timers) && timers_due_by(&timers->queue, until))
        fill_ready(timers);
}

static struct stored_timer first_ready(const struct keyed_timers *timers)
{
    return (struct stored_timer){.due = timers->ready_due,
                                 .key = key_of_row(timers->ready[timers->ready_first].item)};
}

/* Firing */

/* The least reminder on disk, or NULL. */
static const struct stored_timer *first_stored(struct keyed_timers *timers)
{
    const struct keyed_table *table = timers->table;
    const struct stored_timer *spilled = timer_runs_first(&timers->runs);
    const struct stored_timer *saved = table->saved ? saved_rows_first_timer(table) : NULL;
    if (!spilled || !saved)
        return spilled ? spilled : saved;
    return stored_timer_compare(*saved, *spilled) < 0 ? saved : spilled;
}

/* Uses up the first reminder of the runs, and returns the row of its key if there is one. */
static struct keyed_row *use_spilled(struct keyed_timers *timers, struct slice key_bytes)
{
    struct map_key key = map_key_of(key_bytes);
    struct keyed_row *row = keyed_table_find(timers->table, &key);
    struct error error;
    if (timer_runs_drop_first(&timers->runs, &error))
        return row;
    workspace_fail(timers->table->workspace, &error);
    return NULL;
}

/* These two use up a reminder, and return its row if the timer is to fire. */

static struct keyed_row *use_ready(struct keyed_timers *timers, int64_t time)
{
    struct keyed_row *row = pop_ready(timers);
    if (!check_reminder(timers->table, row, time))
        return NULL;
    drop_reminder(timers->table, row);
    return row;
}

static struct keyed_row *use_stored(struct keyed_timers *timers, const struct stored_timer *stored)
{
    struct keyed_table *table = timers->table;
    int64_t time = stored->due;
    bool is_saved = table->saved && stored == saved_rows_first_timer(table);
    struct keyed_row *row =
        is_saved ? saved_rows_use_timer(table) : use_spilled(timers, stored->key);
    if (row && row->due > time)
        remind(table, row);
    return row && row->due == time ? row : NULL;
}

struct keyed_row *keyed_table_take_due(struct keyed_table *table, int64_t until, int64_t *due)
{
    struct keyed_timers *timers = table->timers;
    while (!workspace_has_failed(table->workspace)) {
        bring_ready(timers, until);
        const struct stored_timer *stored =
            UNLIKELY(table->is_partly_on_disk) ? first_stored(timers) : NULL;
        if (stored && has_ready(timers) && stored_timer_compare(first_ready(timers), *stored) <= 0)
            stored = NULL;

        if (stored)
            *due = stored->due;
        else
            *due = has_ready(timers) ? timers->ready_due : timers->queue.earliest;
        if (*due > until || (!stored && !has_ready(timers))) {
            table->next_due = MIN(*due, timers->queue.earliest);
            break;
        }

        struct keyed_row *row = stored ? use_stored(timers, stored) : use_ready(timers, *due);
        if (row) {
            row->due = NO_TIMER;
            return row;
        }
    }
    return NULL;
}

bool keyed_timers_spill(struct keyed_table *table, struct error *error)
{
    struct keyed_timers *timers = table->timers;
    return_ready_to_queue(timers);
    timer_runs_begin(&timers->runs);
    for (bring_ready(timers, INT64_MAX); has_ready(timers); bring_ready(timers, INT64_MAX)) {
        if (!timer_runs_add(&timers->runs, first_ready(timers), error))
            return false;
        drop_reminder(table, pop_ready(timers));
    }
    empty_queue(timers);
    memory_free(timers->ready);
    timers->ready = NULL;
    timers->ready_first = timers->ready_end = timers->ready_capacity = 0;
    return timer_runs_end(&timers->runs, error);
}

void keyed_timers_forget_removed(struct keyed_table *table)
{
    struct keyed_timers *timers = table->timers;
    if (!timers)
        return;
    return_ready_to_queue(timers);
    while (table->held_count > table->map.count && timers->queue.count)
        drop_reminder(table, timers_take(&timers->queue));
}

void keyed_timers_forget_all(struct keyed_table *table)
{
    keyed_timers_forget_removed(table);
    empty_queue(table->timers);
    table->next_due = INT64_MAX;
}

void keyed_timers_adopt(struct keyed_table *table, struct keyed_row *row)
{
    row->reminders = 0;
    if (row->due != NO_TIMER)
        remind(table, row);
}

void keyed_timers_close(struct keyed_table *table)
{
    struct keyed_timers *timers = table->timers;
    if (!timers)
        return;
    timers_release(&timers->queue);
    timer_runs_release(&timers->runs);
    memory_free(timers->ready);
    memory_free(timers);
    table->timers = NULL;
}
