#include "ops/upsert/intake.h"

#include <stdlib.h>

#include "input/op_field.h"
#include "ops/upsert/bare_values.h"
#include "trace/recorder.h"
#include "value/order.h"

enum {
    DIGESTS_AHEAD = 512 /* Bytes. */
};

static void request_times(struct intake *intake, struct request *request, bool carried)
{
    const struct dedup_config *config = intake->config;
    const char *available = config->journal.available_at;
    if (carried && journal_has_times(&config->journal)) {
        intake->time_column = request_column(
            request, (struct column){SLICE("valid_from"), COLUMN_WRITTEN_TIME, NEED_VALUE});
        intake->end_column = request_column(
            request, (struct column){SLICE("valid_to"), COLUMN_WRITTEN_TIME, NEED_OPTIONAL});
    } else if (!carried && config->time) {
        intake->time_column = request_column(
            request, (struct column){slice_of(config->time), COLUMN_TIME, NEED_VALUE});
        if (available)
            intake->available_column = request_column(
                request, (struct column){slice_of(available), COLUMN_WRITTEN_TIME, NEED_VALUE});
    }
}

static void request_stale_times(struct intake *intake, struct request *request)
{
    static const char *const names[] = {"valid_from", "valid_to", "available_at"};
    const struct journal_config *journal = &intake->config->journal;
    bool is_written[] = {journal_has_times(journal), journal->scd2,
                         journal->available_at || journal->available_time};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_written[i])
            intake->stale_columns[intake->stale_count++] = request_column(
                request, (struct column){slice_of(names[i]), COLUMN_VALUE, NEED_OPTIONAL});
}

static inline bool has_stale_times(const struct intake *intake, const struct entry *entry)
{
    for (size_t i = 0; i < intake->stale_count; i++)
        if (entry->cells[intake->stale_columns[i]].value.type != VALUE_MISSING)
            return true;
    return false;
}

bool intake_init(struct intake *intake, struct context *context, const struct dedup_config *config,
                 struct sequence_groups groups, const struct intake *main, struct error *error)
{
    size_t input = main != NULL;
    struct request *request = context_request(context, input);
    struct arena *arena = &intake->arena;
    intake->context = context;
    intake->config = config;
    request->writes_records = true;
    request->merges_fields = config->merge >= MERGE_PARTIAL;
    request_key(request, config->keys, NEED_VALUE);
    for (size_t i = 0; i < config->order.count; i++)
        arena_append(arena, &intake->ordered, config->order.items[i]);
    for (size_t i = 0; i < groups.count; i++)
        arena_append(arena, &intake->ordered, groups.items[i].items[0]);
    intake->order_count = config->order.count;
    intake->columns = arena_alloc(arena, intake->ordered.count * sizeof *intake->columns);
    intake->sequences = arena_alloc(arena, groups.count * sizeof *intake->sequences);
    intake->kinds =
        main ? main->kinds : arena_zeroed(arena, intake->ordered.count * sizeof *intake->kinds);
    for (size_t i = 0; i < intake->ordered.count; i++)
        intake->columns[i] =
            request_column(request, (struct column){intake->ordered.items[i], COLUMN_ORDERED,
                                                    main ? NEED_OPTIONAL : NEED_EXPECTED});
    intake->op_column = request_op(request);
    request_times(intake, request, main);
    if (config->replace)
        intake->replace_column = request_column(
            request, (struct column){slice_of(config->replace), COLUMN_VALUE, NEED_PRESENT});
    if (!condition_init(&intake->delete_when, "--delete-when", main ? NULL : config->delete_when,
                        context, input, NEED_EXPECTED, error) ||
        !condition_init(&intake->slice, "--replace-where", config->replace_where, context, input,
                        NEED_EXPECTED, error))
        return false;
    trace_passing(context->recorder, input);
    trace_requested(context->recorder, input, context_requested(context, input),
                    DEPENDENCY_GROUP_BY, DEPENDENCY_FILTER);
    request_stale_times(intake, request);
    /* The entries that wait for --replace outlast what the workers have made of them. */
    bool may_digest = !main && config->merge <= MERGE_LAST && !config->replace &&
                      request->columns[0].type == COLUMN_VALUE;
    /* Only the journal's own fingerprinter knows the markers of --null. */
    intake->has_fingerprints =
        may_digest && config->journal.history && !context->settings->dialect.nulls.count;
    intake->has_bare_values = may_digest && config->journal.scd2 && !config->state.folder;
    if (intake->has_fingerprints)
        request->digester = &fingerprint_digester;
    if (intake->has_bare_values)
        request->digester = &bare_values_digester;
    return true;
}

bool intake_knows_kinds(const struct intake *intake)
{
    for (size_t i = 0; i < intake->ordered.count; i++)
        if (!intake->kinds[i].decided)
            return false;
    return true;
}

void intake_copy_kinds(struct intake *intake, const struct intake *from)
{
    for (size_t i = 0; i < intake->ordered.count; i++)
        intake->kinds[i] = from->kinds[i];
}

void intake_release(struct intake *intake)
{
    condition_release(&intake->delete_when);
    condition_release(&intake->slice);
    buffer_release(&intake->version);
    rebuilder_release(&intake->rebuilder);
    fields_release(&intake->fields);
    arena_release(&intake->arena);
    arena_release(&intake->scratch);
}

/* A current table has no `_op`, and a version's times are written afresh. */
static struct record stripped(struct intake *intake, const struct record *record)
{
    const struct journal_config *journal = &intake->config->journal;
    struct field_list *fields = &intake->fields;
    fields_clear(fields);
    fields_add_record(fields, record);
    size_t count = fields->count;
    fields_remove(fields, SLICE("_op"));
    if (journal_has_times(journal)) {
        fields_remove(fields, SLICE("valid_from"));
        if (journal->scd2)
            fields_remove(fields, SLICE("valid_to"));
        if (journal->available_at || journal->available_time)
            fields_remove(fields, SLICE("available_at"));
    }
    if (fields->count == count)
        return *record;
    return record_rebuild(&intake->rebuilder, record, fields, context_shapes(intake->context));
}

static bool read_version(struct intake *intake, const struct entry *entry,
                         struct upsert_change *change, struct error *error)
{
    struct buffer *version = &intake->version;
    version->size = 0;
    if (!intake->order_count && journal_has_times(&intake->config->journal))
        order_add_time(version, intake_time(entry, intake->time_column));
    for (size_t i = 0; i < intake->ordered.count; i++) {
        const struct cell *cell = &entry->cells[intake->columns[i]];
        size_t start = version->size;
        if (!cell_kinds_check(&intake->kinds[i], cell, intake->ordered.items[i], error)) {
            intake->fatal = cell_kinds_blame_first(&intake->kinds[i]);
            return false;
        }
        order_add_cell(version, cell, &intake->scratch);
        if (i < intake->order_count)
            continue;
        intake->sequences[i - intake->order_count] =
            value_is_null(&cell->value)
                ? SLICE("")
                : arena_copy(&intake->scratch, slice_from(buffer_slice(version), start));
        version->size = start;
    }
    change->contents.version = buffer_slice(version);
    return true;
}

/* For the aggregates first, last and collect: 64 bits that sort as the first field of --order does.
 * The whole version breaks their ties, but values that version 1 of state saved have only these. */
static int64_t moment_time(const struct intake *intake, const struct entry *entry)
{
    const struct cell *cell = intake->order_count ? &entry->cells[intake->columns[0]] : NULL;
    if (!cell || value_is_null(&cell->value))
        return TIME_MIN;
    if (cell_kind(cell) == VALUE_IS_TIME)
        return cell->time;
    if (!cell_kind(cell))
        return (int64_t)ordered_bits((int64_t)__builtin_bswap64(
            load_short((struct slice){cell->value.data, MIN(cell->value.size, 8)})));

    struct exact exact = exact_of_number(&cell->number, &cell->value);
    struct buffer digits = {0};
    exact_write(&digits, &exact);
    double number = strtod(buffer_text(&digits), NULL);
    buffer_release(&digits);
    exact_release(&exact);
    int64_t bits = (int64_t)load_word(&number);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

bool intake_read(struct intake *intake, const struct entry *entry, struct upsert_change *change,
                 struct error *error)
{
    const struct value *op = &entry->cells[intake->op_column].value;
    bool deletes = false;
    intake->fatal = false;
    if (intake->scratch.used)
        arena_reset(&intake->scratch);
    if (!check_op(op, error))
        return false;
    if (intake->delete_when.expr && !condition_test(&intake->delete_when, entry, &deletes, error))
        return false;
    change->key = entry->key;
    change->deletes = deletes || (!value_is_null(op) && *op->data == 'd');
    change->contents.notes = (struct slice){0};
    change->contents.record = op->type != VALUE_MISSING || has_stale_times(intake, entry)
                                  ? stripped(intake, &entry->record)
                                  : entry->record;
    bool is_as_read = change->contents.record.data == entry->record.data;
    change->fingerprint = intake->has_fingerprints && is_as_read ? entry->cells[0].digest : NULL;
    change->bare_values = intake->has_bare_values && is_as_read ? entry->cells[0].digest : NULL;
    if (change->fingerprint ||
        change->bare_values) /* The next records' follow, in another cache. */
        __builtin_prefetch((const char *)entry->cells[0].digest + DIGESTS_AHEAD);
    change->sequences = intake->sequences;
    change->entry = entry;
    change->is_newest = change->is_merged = false;
    change->time = intake->config->merge == MERGE_AGGREGATE ? moment_time(intake, entry) : 0;
    return read_version(intake, entry, change, error);
}
