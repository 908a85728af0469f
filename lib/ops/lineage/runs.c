#include "ops/lineage/runs.h"

#include <stdlib.h>

#include "base/memory.h"
#include "value/time/read.h"

#define COLUMN_LINEAGE "columnLineage"

/* In the order in which a run's events happen when their times are equal. */
enum run_state {
    RUN_STARTED,
    RUN_GOING,
    RUN_COMPLETE,
    RUN_FAILED
};

struct timed_event {
    const json_t *event;
    int64_t time;
    enum run_state state;
    size_t line;
};

struct totals {
    json_t *runs;     /* By id, in the order in which they ended. */
    json_t *datasets; /* By dataset and then producer: its schema and tags. */
    json_t *writes;   /* By dataset and then job: an array of the runs that count. */
    struct buffer key;
};

/* An event with no run describes a job or a dataset as it now is, like a run that is complete. */
static enum run_state state_of(const json_t *event)
{
    struct slice type = tree_text_at(event, "eventType");
    if (slice_equal(type, SLICE("FAIL")) || slice_equal(type, SLICE("ABORT")))
        return RUN_FAILED;
    if (slice_equal(type, SLICE("COMPLETE")) || !json_object_get(event, "run"))
        return RUN_COMPLETE;
    return slice_equal(type, SLICE("START")) ? RUN_STARTED : RUN_GOING;
}

static int64_t time_of(const json_t *event)
{
    struct value text = value_of(VALUE_TEXT, tree_text_at(event, "eventTime"));
    int64_t time;
    return time_parse(&(struct time_format){0}, NULL, &text, &time) == TIME_OK ? time : TIME_MIN;
}

static int compare_events(const void *first, const void *second)
{
    const struct timed_event *a = first, *b = second;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    if (a->state != b->state)
        return COMPARE(a->state, b->state);
    return COMPARE(a->line, b->line);
}

/* The member of `object` for a job or a dataset. If there is none, `make` gives a new one. */
static json_t *member_for(struct totals *totals, json_t *object, const json_t *named,
                          json_t *(*make)(void))
{
    totals->key.size = 0;
    buffer_printf(&totals->key, "%s\n%s", tree_text_at(named, "namespace").data,
                  tree_text_at(named, "name").data);
    const char *key = buffer_text(&totals->key);
    if (make && !json_object_get(object, key))
        json_object_set_new_nocheck(object, key, make());
    return json_object_get(object, key);
}

static json_t *facets_of(const json_t *dataset)
{
    return json_object_get(dataset, "facets");
}

static bool is_deleted(const json_t *facet)
{
    return json_is_true(json_object_get(facet, "_deleted"));
}

static void name_dataset(json_t *target, const json_t *dataset)
{
    json_object_set(target, "namespace", json_object_get(dataset, "namespace"));
    json_object_set(target, "name", json_object_get(dataset, "name"));
    if (!facets_of(target))
        json_object_set_new(target, "facets", json_object());
}

/* The schema and the tags belong to the dataset, whichever job tells of them. Each producer
 * replaces only its own, so that an engine's tags do not remove those of a catalog. */
static void add_dataset_facets(struct totals *totals, const json_t *event, const json_t *dataset)
{
    static const char *const names[] = {"schema", "tags"};
    json_t *by_producer = member_for(totals, totals->datasets, dataset, json_object);
    const char *producer = tree_text_at(event, "producer").data;
    if (!json_object_get(by_producer, producer))
        json_object_set_new(by_producer, producer, json_object());
    json_t *own = json_object_get(by_producer, producer), *any;
    name_dataset(own, dataset);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *facet = json_object_get(facets_of(dataset), names[i]);
        if (is_deleted(facet)) {
            EACH_MEMBER (by_producer, any)
                json_object_del(facets_of(any), names[i]);
        } else if (facet) {
            json_object_set(facets_of(own), names[i], facet);
        }
    }
}

static void add_dataset(struct totals *totals, const json_t *event, const json_t *dataset,
                        json_t *known)
{
    json_t *sum = member_for(totals, known, dataset, json_object);
    json_t *lineage = json_object_get(facets_of(dataset), COLUMN_LINEAGE);
    name_dataset(sum, dataset);
    if (lineage)
        json_object_set(facets_of(sum), COLUMN_LINEAGE, lineage);
    add_dataset_facets(totals, event, dataset);
}

/* The run that the event belongs to. It moves to the end of the list until it has ended. */
static json_t *run_of(struct totals *totals, const struct timed_event *timed)
{
    const char *id = tree_text_at(json_object_get(timed->event, "run"), "runId").data;
    json_t *job = json_object_get(timed->event, "job");
    totals->key.size = 0;
    if (*id)
        buffer_printf(&totals->key, "%s %s", id, tree_text_at(job, "name").data);
    else
        buffer_printf(&totals->key, "%zu", timed->line);
    const char *key = buffer_text(&totals->key);
    json_t *run = json_incref(json_object_get(totals->runs, key));
    if (!run)
        run = json_pack("{s:O*,s:{},s:{}}", "job", job, "inputs", "outputs");
    int64_t state = tree_integer_at(run, "state", RUN_STARTED);
    if (state < RUN_COMPLETE)
        json_object_del(totals->runs, key);
    json_object_set_new(run, "state", json_integer(MAX(state, (int64_t)timed->state)));
    json_object_set_new_nocheck(totals->runs, key, run);
    return run;
}

static void add_event(struct totals *totals, const struct timed_event *timed)
{
    static const char *const lists[] = {"inputs", "outputs"};
    const json_t *event = timed->event, *alone = json_object_get(event, "dataset");
    json_t *run = run_of(totals, timed);
    if (alone)
        add_dataset(totals, event, alone, json_object_get(run, "outputs"));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *datasets = json_object_get(event, lists[i]);
        for (size_t j = 0; j < json_array_size(datasets); j++)
            add_dataset(totals, event, json_array_get(datasets, j), json_object_get(run, lists[i]));
    }
}

static void forget_columns(const json_t *writes)
{
    for (size_t i = 0; i < json_array_size(writes); i++) {
        const json_t *outputs = json_object_get(json_array_get(writes, i), "outputs");
        json_object_del(facets_of(json_array_get(outputs, 0)), COLUMN_LINEAGE);
    }
}

static bool is_read_by(const json_t *writes, const json_t *input)
{
    for (size_t i = 0; i < json_array_size(writes); i++) {
        const json_t *write = json_array_get(writes, i), *inputs = json_object_get(write, "inputs");
        for (size_t j = 0; !json_object_get(write, "failed") && j < json_array_size(inputs); j++)
            if (json_equal(json_array_get(inputs, j), input))
                return true;
    }
    return false;
}

/* Adds the run, with those of its inputs that the writes in `except` do not have. */
static void add_write(json_t *writes, const json_t *run, json_t *output, const json_t *except)
{
    json_t *inputs = json_array(), *input;
    EACH_MEMBER (json_object_get(run, "inputs"), input) {
        json_object_clear(facets_of(input));
        if (!is_read_by(except, input))
            json_array_append(inputs, input);
    }
    bool has_failed = tree_integer_at(run, "state", 0) == RUN_FAILED;
    if (json_array_size(inputs) || !json_array_size(except))
        json_array_append_new(writes,
                              json_pack("{s:O*,s:O,s:[O],s:o*}", "job", json_object_get(run, "job"),
                                        "inputs", inputs, "outputs", output, "failed",
                                        has_failed ? json_true() : NULL));
    json_decref(inputs);
}

static void count_output(struct totals *totals, const json_t *run, json_t *output)
{
    const json_t *job = json_object_get(run, "job"), *other;
    const json_t *lineage = json_object_get(facets_of(output), COLUMN_LINEAGE);
    int64_t state = tree_integer_at(run, "state", 0);
    json_t *by_job = member_for(totals, totals->writes, output, json_object);
    json_t *writes = member_for(totals, by_job, job, json_array);
    if (lineage && !is_deleted(lineage)) {
        if (state == RUN_COMPLETE)
            json_array_clear(writes);
        add_write(writes, run, output, NULL);
        return;
    }
    if (state == RUN_FAILED)
        return;
    if (lineage) {
        json_object_del(facets_of(output), COLUMN_LINEAGE);
        EACH_MEMBER (by_job, other)
            if (!job || other == writes)
                forget_columns(other);
    }
    /* The job's earlier account of the columns stands, but it says nothing of a new input. */
    if (job)
        add_write(writes, run, output, writes);
}

static void count_run(struct totals *totals, const json_t *run)
{
    json_t *output;
    EACH_MEMBER (json_object_get(run, "outputs"), output)
        count_output(totals, run, output);
}

static void list_dataset(json_t *result, json_t *by_producer)
{
    json_t *dataset;
    EACH_MEMBER (by_producer, dataset)
        json_array_append_new(result, json_pack("{s:O}", "dataset", dataset));
}

static void list_writes(json_t *result, json_t *by_job)
{
    json_t *writes;
    EACH_MEMBER (by_job, writes)
        json_array_extend(result, writes);
}

json_t *runs_add_up(const json_t *events)
{
    struct totals totals = {
        .runs = json_object(), .datasets = json_object(), .writes = json_object()};
    size_t count = json_array_size(events);
    struct timed_event *timed = memory_zeroed(count + 1, sizeof *timed);
    for (size_t i = 0; i < count; i++) {
        const json_t *event = json_array_get(events, i);
        timed[i] = (struct timed_event){
            .event = event, .time = time_of(event), .state = state_of(event), .line = i};
    }
    qsort(timed, count, sizeof *timed, compare_events);
    for (size_t i = 0; i < count; i++)
        add_event(&totals, &timed[i]);
    memory_free(timed);

    json_t *result = json_array(), *member;
    EACH_MEMBER (totals.runs, member)
        count_run(&totals, member);
    EACH_MEMBER (totals.datasets, member)
        list_dataset(result, member);
    EACH_MEMBER (totals.writes, member)
        list_writes(result, member);
    json_decref(totals.runs);
    json_decref(totals.datasets);
    json_decref(totals.writes);
    buffer_release(&totals.key);
    return result;
}
