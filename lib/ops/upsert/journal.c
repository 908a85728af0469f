#include "ops/upsert/journal.h"

#include "operator/output/column_types.h"
#include "ops/upsert/bare_values.h"
#include "output/made_rows.h"
#include "trace/recorder.h"
#include "value/key.h"
#include "value/order.h"

enum {
    LEAST_MEMORY_FOR_THREADS = 64 << 20 /* Each thread holds some rows that wait to be written. */
};

static struct slice change_names[] = {{"_op", 3}, {"valid_from", 10}, {"available_at", 12}};
static struct slice scd2_names[] = {{"valid_from", 10}, {"valid_to", 8}};

static const struct row_edits without_op = {.drop = {change_names, 1}};
const struct row_form table_form = {&without_op, true};

const char *journal_mode(const struct journal_config *config)
{
    if (config->history)
        return "--history";
    return config->scd2 ? "--scd2" : NULL;
}

/* A version's key starts with its row's, which may have kept the spelling of an object. */
static struct slice upgrade_version_key(struct slice stored, struct arena *arena)
{
    struct byte_reader reader = {stored, false};
    struct slice old = codec_take_bytes(&reader), row_key = key_upgrade(old, arena);
    if (reader.damaged || row_key.data == old.data)
        return stored;
    struct buffer key = {0};
    codec_put_bytes(&key, row_key);
    buffer_add(&key, reader.rest);
    stored = arena_copy(arena, buffer_slice(&key));
    buffer_release(&key);
    return stored;
}

/* The fields that are added to each row. */
static struct text_list added_fields(const struct journal_config *config, bool has_availability)
{
    if (config->scd2)
        return (struct text_list){scd2_names, COUNT_OF(scd2_names)};
    if (config->history)
        return (struct text_list){change_names, has_availability ? 3 : 2};
    return (struct text_list){change_names, config->changes ? 1 : 0};
}

bool journal_init(struct journal *journal, struct context *context,
                  const struct journal_config *config, bool has_availability, struct error *error)
{
    bool stated = config->available_at || config->available_time;
    *journal = (struct journal){.context = context,
                                .config = config,
                                .available_time = TIME_MIN,
                                .printer.nulls = context->settings->dialect.nulls,
                                .versions.workspace = &context->workspace};
    journal->versions.is_read_whole = config->scd2;
    journal->versions.upgrader.key = upgrade_version_key;
    if (config->changes + config->history + config->scd2 > 1)
        return error_usage(error, "give just one of --changes, --history and --scd2");
    if (stated && !config->history)
        return error_usage(error, "--available-%s applies to --history",
                           config->available_at ? "at" : "time");
    if (config->available_at && config->available_time)
        return error_usage(error, "give just one of --available-at and --available-time");
    journal->edits.set = added_fields(config, stated || has_availability);
    for (size_t i = 0; i < journal->edits.set.count; i++) {
        struct slice name = journal->edits.set.items[i];
        context_declare_type(context, name,
                             slice_equal(name, SLICE("_op")) ? TYPE_STRING : TYPE_TIMESTAMP);
    }
    if (!config->available_time)
        return true;
    struct time_format format = context->inputs[0].time_format;
    struct value text = value_of(VALUE_TEXT, slice_of(config->available_time));
    format.also_auto = true;
    if (time_parse(&format, NULL, &text, &journal->available_time) == TIME_OK)
        return true;
    return error_usage(error, "--available-time: %s is not a time, such as 2026-01-31T06:00:00Z",
                       phrase_quoted(value_spelling(&text)).text);
}

void journal_declare_lineage(const struct journal *journal, const char *time)
{
    for (size_t i = 0; time && journal_has_times(journal->config) && i < COUNT_OF(scd2_names); i++)
        trace_dependency(journal->context->recorder, scd2_names[i], 0, slice_of(time),
                         DEPENDENCY_TRANSFORMATION, false);
    if (journal->config->available_at)
        trace_dependency(journal->context->recorder, SLICE("available_at"), 0,
                         slice_of(journal->config->available_at), DEPENDENCY_TRANSFORMATION, false);
}

void journal_release(struct journal *journal)
{
    keyed_table_release(&journal->versions);
    version_log_release(&journal->log);
    print_set_release(&journal->prints);
    fingerprinter_release(&journal->printer);
    buffer_release(&journal->key);
}

struct value journal_time(const struct journal *journal, int64_t time, struct time_text *room)
{
    return time == TIME_MIN ? value_null() : time_write(&journal->context->time_style, time, room);
}

uint64_t journal_rows_alone(const struct journal *journal)
{
    const uint64_t usual = 8192;
    uint64_t given = journal->context->settings->shard_after;
    if (journal->context->budget.limit < LEAST_MEMORY_FOR_THREADS)
        return UINT64_MAX;
    return given ? given : usual;
}

bool journal_write_change(struct journal *journal, const struct record *record,
                          enum upsert_effect effect, struct version_times times,
                          struct error *error)
{
    char op = (char)effect;
    if (!workspace_check(journal->versions.workspace, error)) /* See upsert_current. */
        return false;
    if (journal->config->available_time)
        times.available_at = journal->available_time;
    struct value values[] = {value_of(VALUE_STRING, (struct slice){&op, 1}),
                             journal_time(journal, times.valid_from, &journal->texts[0]),
                             journal_time(journal, times.available_at, &journal->texts[1])};
    const struct row_edits *edits = journal->whole ? &journal->whole->edits : &journal->edits;
    return context_emit(journal->context, journal->sink,
                        &(struct row){.edits = edits, .values = values, .first = record}, error);
}

struct map_key journal_version_key(struct journal *journal, struct slice key, int64_t time,
                                   struct slice more)
{
    journal->key.size = 0;
    codec_put_bytes(&journal->key, key);
    order_add_time(&journal->key, time);
    buffer_add(&journal->key, more);
    return map_key_of(buffer_slice(&journal->key));
}

static void store_version(struct journal *journal, const struct kept_version *version)
{
    struct map_key key = journal_version_key(journal, version->key, version->valid_from, SLICE(""));
    if (version->is_weak && keyed_table_find(&journal->versions, &key))
        return;
    struct row_contents contents = {.version = version->order, .record = version->record};
    struct keyed_row *row =
        keyed_table_row(&journal->versions, &key, contents.version.size + contents.record.size);
    if (slice_compare(contents.version, keyed_row_contents(row).version) < 0)
        return;
    keyed_table_set(&journal->versions, row, &contents);
    row->live = version->record.shape != NULL;
}

void journal_leave_log(struct journal *journal)
{
    struct version_cursor cursor = {0};
    struct buffer room = {0};
    for (struct kept_version version; version_log_next(&journal->log, &cursor, &version);) {
        version.record = version_record(&version, &room);
        store_version(journal, &version);
    }
    buffer_release(&room);
    version_log_release(&journal->log);
    journal->has_left_log = true;
}

/* Leaving the log takes about three times its memory for a moment, in which nothing can spill. That
 * counts the names that its records would get back. */
static bool may_log(const struct journal *journal)
{
    const struct budget *budget = journal->versions.workspace->budget;
    return budget->meter.now + journal->omitted_bytes < budget->limit / 6 &&
           !context_has_state(journal->context);
}

static bool log_version(struct journal *journal, struct kept_version version,
                        const struct bare_values *values)
{
    if (values && version.record.shape) {
        journal->omitted_bytes += (int64_t)version.record.size - values->size;
        version.record.data = values->bytes;
        version.record.size = values->size;
        version.is_bare = true;
    }
    return may_log(journal) && version_log_add(&journal->log, &version);
}

void journal_keep_version(struct journal *journal, const struct upsert_change *change,
                          int64_t valid_from, bool weak)
{
    /* An order that is just the time settles no tie, but a state has it all the same. */
    bool has_order = !weak && (!journal->orders_by_time || context_has_state(journal->context));
    struct kept_version version = {.key = change->key.bytes,
                                   .order = has_order ? change->contents.version : SLICE(""),
                                   .valid_from = valid_from,
                                   .record = change->deletes ? (struct record){0}
                                                             : change->contents.record,
                                   .is_weak = weak};
    if (!journal->has_left_log) {
        if (log_version(journal, version, change->bare_values))
            return;
        journal_leave_log(journal);
    }
    store_version(journal, &version);
}

/* All the rows are at hand, so a header can have the columns that only some of them do. */
static void announce(struct keyed_table *table, struct upsert *upsert, struct sink *sink)
{
    const struct shape *announced = NULL;
    struct keyed_cursor cursor = {.table = table};
    for (struct keyed_row *row; sink->expect && (row = keyed_next(&cursor));) {
        bool is_announced = row->shape == announced && announced != &shape_unlisted;
        if (!row->live || !row->shape || is_announced)
            continue;
        struct record record =
            upsert ? upsert_current(upsert, row) : keyed_row_contents(row).record;
        if (!sink->expect(sink, &(struct row){.edits = &no_edits, .first = &record}))
            return;
        announced = row->shape;
    }
}

struct live_rows {
    struct row_maker base;
    const struct keyed_row *next;
};

/* Unlike keyed_next, this never makes the table spill, which would free rows that tasks hold. */
static const void *next_live_row(struct row_maker *base)
{
    struct live_rows *self = (struct live_rows *)base;
    const struct keyed_row *row = self->next;
    while (row && !row->live)
        row = row->next;
    self->next = row ? row->next : NULL;
    return row;
}

static struct row make_row(const struct row_maker *base, const void *row, void *room)
{
    struct record *record = room;
    (void)base;
    *record = keyed_row_contents(row).record;
    return (struct row){.edits = &no_edits, .first = record};
}

static void prefetch_row(const void *row)
{
    struct record record = keyed_row_contents(row).record;
    for (size_t at = 0; at < MIN(record.size, 4 * CACHE_LINE); at += CACHE_LINE)
        __builtin_prefetch(record.data + at);
}

/* The rows must all be in memory, with room beside them for the text that waits to be written. */
static bool can_write_on_all_threads(const struct keyed_table *table, const struct upsert *upsert)
{
    const struct budget *budget = table->workspace->budget;
    return !table->is_partly_on_disk && budget->meter.now < budget->limit / 2 &&
           !(upsert && upsert->aggregates);
}

bool journal_write_rows(struct journal *journal, struct keyed_table *table, struct upsert *upsert,
                        struct sink *sink, struct error *error)
{
    struct workspace *workspace = table->workspace;
    struct keyed_cursor cursor = {.table = table};
    announce(table, upsert, sink);
    if (can_write_on_all_threads(table, upsert)) {
        struct live_rows rows = {.base = {.next = next_live_row,
                                          .make = make_row,
                                          .prefetch = prefetch_row,
                                          .room_size = sizeof(struct record),
                                          .rows_alone = journal_rows_alone(journal)},
                                 .next = table->first};
        return workspace_check(workspace, error) && made_rows_write(&rows.base, sink, error) &&
               workspace_relieve(workspace, error);
    }
    for (struct keyed_row *row; (row = keyed_next(&cursor));) {
        if (!row->live)
            continue;
        struct record record =
            upsert ? upsert_current(upsert, row) : keyed_row_contents(row).record;
        if (!workspace_check(workspace, error))
            return false;
        if (!sink_write(sink, &(struct row){.edits = &no_edits, .first = &record}, error))
            return false;
    }
    return workspace_relieve(workspace, error);
}

bool journal_write_table(struct journal *journal, struct upsert *upsert, struct sink *sink,
                         struct error *error)
{
    if (!journal->config->scd2)
        return journal_write_rows(journal, &upsert->table, upsert, sink, error);
    if (journal->log.count && !upsert->table.is_partly_on_disk)
        return journal_write_logged(journal, &upsert->table, sink, error);
    journal_leave_log(journal);
    announce(&journal->versions, NULL, sink);
    return journal_write_scd2(journal, &upsert->table, sink, error);
}
