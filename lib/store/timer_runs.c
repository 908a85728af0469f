#include "store/timer_runs.h"

enum {
    READ_SIZE = 16 << 10
};

/* Each has a file of its own, which goes when the run is used up. */
struct timer_run {
    struct timer_run *older;
    struct spool spool;
    struct spool_reader reader;
    struct stored_timer head;
    uint64_t count; /* With the head. */
};

static bool read_head(struct timer_run *run, struct error *error)
{
    struct slice item;
    if (!spool_read(&run->reader, &item, error))
        return false;
    run->head = (struct stored_timer){.due = (int64_t)load_word(item.data),
                                      .key = slice_from(item, sizeof run->head.due)};
    return true;
}

static void unlink_run(struct timer_run **place)
{
    struct timer_run *run = *place;
    *place = run->older;
    spool_reader_release(&run->reader);
    spool_release(&run->spool);
    memory_free(run);
}

/* The place in the list of the run with the least head, or NULL if there is no run. */
static struct timer_run **place_of_first(struct timer_runs *runs)
{
    struct timer_run **least = NULL;
    for (struct timer_run **place = &runs->newest; *place; place = &(*place)->older)
        if (!least || stored_timer_compare((*place)->head, (*least)->head) < 0)
            least = place;
    return least;
}

const struct stored_timer *timer_runs_first(struct timer_runs *runs)
{
    struct timer_run **place = place_of_first(runs);
    return place ? &(*place)->head : NULL;
}

bool timer_runs_drop_first(struct timer_runs *runs, struct error *error)
{
    struct timer_run **place = place_of_first(runs);
    if (--(*place)->count && read_head(*place, error))
        return true;
    bool is_used_up = !(*place)->count;
    unlink_run(place);
    return is_used_up;
}

void timer_runs_begin(struct timer_runs *runs)
{
    struct timer_run *run = memory_zeroed(1, sizeof *run);
    run->older = runs->newest;
    run->reader = (struct spool_reader){.spool = &run->spool, .read_size = READ_SIZE};
    runs->newest = run;
}

bool timer_runs_add(struct timer_runs *runs, struct stored_timer timer, struct error *error)
{
    struct slice due = {(const char *)&timer.due, sizeof timer.due};
    runs->newest->count++;
    return spool_add_parts(&runs->newest->spool, due, timer.key, error);
}

static bool seal_newest(struct timer_runs *runs, struct error *error)
{
    struct timer_run *run = runs->newest;
    if (run->count)
        return spool_flush(&run->spool, error) && read_head(run, error);
    unlink_run(&runs->newest);
    return true;
}

static bool merge_newest_two(struct timer_runs *runs, struct error *error)
{
    struct timer_runs pair = {.newest = runs->newest};
    runs->newest = pair.newest->older->older;
    pair.newest->older->older = NULL;
    timer_runs_begin(runs);
    bool merged = true;
    while (merged && pair.newest)
        merged = timer_runs_add(runs, *timer_runs_first(&pair), error) &&
                 timer_runs_drop_first(&pair, error);
    timer_runs_release(&pair);
    return merged && seal_newest(runs, error);
}

/* A run is merged with the one before unless that is over twice as long, so the runs are few. */
bool timer_runs_end(struct timer_runs *runs, struct error *error)
{
    if (!seal_newest(runs, error))
        return false;
    while (runs->newest && runs->newest->older &&
           runs->newest->older->count <= 2 * runs->newest->count)
        if (!merge_newest_two(runs, error))
            return false;
    return true;
}

void timer_runs_release(struct timer_runs *runs)
{
    while (runs->newest)
        unlink_run(&runs->newest);
}
