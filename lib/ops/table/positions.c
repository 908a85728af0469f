#include "ops/table/positions.h"

#include "base/bytes.h"
#include "base/text/utf8.h"
#include "io/process/followed.h"
#include "io/storage.h"
#include "output/old_file.h"

/* Its key is the name under which the table keeps it. */
struct position_source {
    struct map_key key;
    bool has_committed, has_moved;
    int64_t committed, newest;
};

static const char *option_that_needs_app(const struct table_config *config)
{
    if (config->txn)
        return "txn";
    if (config->offset_field)
        return "offset-field";
    return config->sources.items ? "source" : NULL;
}

static bool check_app_name(const char *app, struct error *error)
{
    if (!*app || strchr(app, '/') || !utf8_valid(slice_of(app)))
        return error_usage(error, "--app needs a name in UTF-8, without a slash");
    return true;
}

static bool check_options(const struct table_config *config, struct error *error)
{
    const char *option = option_that_needs_app(config);
    if (!config->app && option)
        return error_usage(error, "--%s needs --app NAME, under which the table keeps the position",
                           option);
    if (!config->app)
        return true;
    if (!check_app_name(config->app, error))
        return false;
    if (!config->txn && !config->offset_field && config->conditions.count)
        return error_usage(error, "--app goes with --txn N, the number of the batch");
    if (!config->txn == !config->offset_field)
        return error_usage(
            error,
            "--app goes with one of --txn N, for a numbered batch, and --offset-field FIELD");
    if (config->txn && config->commit_every.given)
        return error_usage(
            error, "--txn numbers one commit, so --commit-every cannot apply; use --offset-field");
    if (config->txn && config->sources.items)
        return error_usage(error, "--source goes with --offset-field");
    if (!config->txn && !config->sources.count)
        return error_usage(error, "say what the offsets count within: --source FIELD, such as "
                                  "Kafka's partition, or --source none if there is one sequence");
    return true;
}

static size_t source_count(const struct table_config *config)
{
    return config->sources.count == 1 && slice_equal(*config->sources.items, SLICE("none"))
               ? 0
               : config->sources.count;
}

static void warn_of_lapse(struct table_positions *positions, struct slice app)
{
    const struct table_snapshot *snapshot = &positions->transaction->snapshot;
    if (positions->has_warned_of_lapse)
        return;
    context_warn(positions->context,
                 "%s: the position of %s is older than the table's %s, so it no longer counts, and "
                 "a replay would be stored again",
                 snapshot->folder, phrase_quoted(app).text, snapshot->format->position_retention);
    positions->has_warned_of_lapse = true;
}

static struct position_source *source_of(struct table_positions *positions, struct slice app)
{
    struct map_key key = map_key_of(app);
    struct position_source *source = map_find(&positions->sources, &key);
    if (!source) {
        source = map_add_copy(&positions->sources, key, sizeof *source);
        enum position_status status =
            table_snapshot_position(&positions->transaction->snapshot, app, &source->committed);
        source->has_committed = status == POSITION_HELD;
        if (source->has_committed)
            positions->is_resumed = true;
        else if (status == POSITION_LAPSED)
            warn_of_lapse(positions, app);
    }
    return source;
}

/* Positions that are counted within other fields would not be found, and the rows would come twice.
 */
static bool check_shape(struct table_positions *positions, const struct table_config *config,
                        struct error *error)
{
    struct text_list apps =
        table_snapshot_apps(&positions->transaction->snapshot, &positions->arena);
    for (size_t i = 0; i < apps.count; i++) {
        struct slice name = apps.items[i];
        if (followed_table_is_mark(name))
            continue;
        if (slice_equal((struct slice){name.data, strcspn(name.data, "/")},
                        slice_of(config->app)) &&
            slice_count(name, '/') != source_count(config))
            return error_data(error,
                              "%s has positions of %s that count within %zu fields, not %zu; give "
                              "the --source that made them, or another --app",
                              config->folder, phrase_quoted(slice_of(config->app)).text,
                              slice_count(name, '/'), source_count(config));
    }
    return true;
}

/* Exact for NDJSON, and 1 for any other file that has rows. A pipe or a device is not replaced by
 * this run, and must not be read. */
static uint64_t count_dead_letters(const char *path)
{
    bool may_be_file = storage_is_remote(path) || storage_kind_at(path) == STORAGE_FILE;
    if (!may_be_file || !old_file_has_rows(path))
        return 0;
    struct error ignored;
    struct storage_reader *file = storage_open_range(path, &ignored);
    if (!file)
        return 1;
    char block[1 << 14];
    uint64_t lines = 0;
    for (uint64_t offset = 0; offset < file->status.size; offset += sizeof block) {
        size_t size = MIN(sizeof block, file->status.size - offset);
        if (!file->read(file, offset, block, size, &ignored) || (!offset && *block != '{'))
            break;
        lines += slice_count((struct slice){block, size}, '\n');
    }
    file->close(file);
    return MAX(lines, 1);
}

static bool follow_batches(struct table_positions *positions, struct error *error)
{
    const struct table_config *config = positions->config;
    if (!config->app && positions->transaction->options.operation == OPERATION_APPEND)
        return error_usage(error, "under efollow a batch may run twice; add --app NAME, under "
                                  "which the table keeps the number of its last batch");
    if (config->app && !check_app_name(config->app, error))
        return false;
    if (config->txn && strcmp(config->txn, followed()->batch_text) != 0)
        return error_usage(error, "under efollow the batch's number is the --txn; leave that out");
    if (config->sources.items)
        return error_usage(error, "--source goes with --offset-field");
    if (config->app && !check_shape(positions, config, error))
        return false;
    positions->followed =
        followed_table_open(positions->context, positions->transaction, config->app, error);
    if (!positions->followed)
        return false;
    positions->is_repeat = positions->followed->is_repeat;
    positions->skipped = stats_counter(&positions->context->stats, "skipped", COUNTER_REASON);
    return true;
}

bool table_positions_init(struct table_positions *positions, struct table_transaction *transaction,
                          struct context *context, const struct table_config *config,
                          struct error *error)
{
    positions->context = context;
    positions->config = config;
    positions->transaction = transaction;
    positions->seen =
        (struct keyed_table){.workspace = &context->workspace, .payload_size = sizeof(uint64_t)};
    if (followed()->job && config->commit_every.given)
        return error_usage(error, "under efollow a batch is one commit; leave out --commit-every, "
                                  "and give efollow --every D or --max-batch SIZE");
    if (followed()->job && !config->offset_field)
        return follow_batches(positions, error);
    if (!check_options(config, error) ||
        (config->txn && !table_config_number("--txn", config->txn, 0, &positions->batch, error)))
        return false;
    const struct table_snapshot *snapshot = &transaction->snapshot;
    if (config->app && !followed_table_check_owner(snapshot, config->app, error))
        return false;
    if (config->app && !check_shape(positions, config, error))
        return false;
    if (followed()->job && !followed_table_watch(context, snapshot, config->app, error))
        return false;
    if (config->offset_field && context->settings->rejects && !followed()->job)
        positions->earlier_rejects = count_dead_letters(context->settings->rejects);
    if (config->app)
        positions->skipped = stats_counter(&context->stats, "skipped", COUNTER_REASON);
    if (config->app && config->txn) {
        struct position_source *source = positions->source =
            source_of(positions, slice_of(config->app));
        positions->is_repeat = source->has_committed && positions->batch <= source->committed;
        source->has_moved = !positions->is_repeat;
        source->newest = positions->batch;
    } else if (config->offset_field) {
        positions->offset_column = request_column(
            context_request(context, 0),
            (struct column){slice_of(config->offset_field), COLUMN_VALUE, NEED_VALUE});
        positions->source_columns = arena_alloc(
            &positions->arena, source_count(config) * sizeof *positions->source_columns);
        for (size_t i = 0; i < source_count(config); i++)
            positions->source_columns[i] =
                request_column(context_request(context, 0),
                               (struct column){config->sources.items[i], COLUMN_VALUE, NEED_VALUE});
    }
    return true;
}

void table_positions_release(struct table_positions *positions)
{
    map_release_items(&positions->sources);
    keyed_table_release(&positions->seen);
    datum_caster_release(&positions->caster);
    buffer_release(&positions->key);
    arena_release(&positions->arena);
}

/* A word of `seen` has 64 neighbouring offsets of one source. */
static uint64_t *word_of(struct table_positions *positions)
{
    uint64_t parts[] = {(uintptr_t)positions->source, (uint64_t)positions->offset / 64};
    struct map_key key = map_key_of((struct slice){(const char *)parts, sizeof parts});
    return keyed_row_payload(keyed_table_row(&positions->seen, &key, 0));
}

static void add_source_part(struct buffer *app, struct slice text)
{
    buffer_add_byte(app, '/');
    for (const char *at = text.data; at < slice_end(text); at++) {
        if (*at == '/' || *at == '%' || !*at)
            buffer_printf(app, "%%%02X", *at);
        else
            buffer_add_byte(app, *at);
    }
}

bool table_positions_read(struct table_positions *positions, const struct entry *entry,
                          bool *is_new, struct error *error)
{
    static const struct data_type whole = {
        .kind = TYPE_LONG, .physical = PHYSICAL_INT64, .width = sizeof(int64_t)};
    const struct table_config *config = positions->config;
    *is_new = !positions->is_repeat;
    if (positions->followed)
        followed_table_see(positions->followed, &entry->record);
    if (!config->offset_field)
        return true;
    const struct value *offset = &entry->cells[positions->offset_column].value;
    struct datum datum;
    if (!datum_cast(&positions->caster, &whole, offset, &datum, error)) {
        value_error(offset, "is not a whole number, as an offset is", error);
        return error_prefix(error, "%s: ", config->offset_field);
    }
    positions->offset = datum_integer(datum_bytes(&datum));
    positions->key.size = 0;
    buffer_add(&positions->key, slice_of(config->app));
    for (size_t i = 0; i < source_count(config); i++)
        add_source_part(&positions->key,
                        value_text(&entry->cells[positions->source_columns[i]].value,
                                   &positions->caster.arena));
    if (positions->caster.arena.used)
        arena_reset(&positions->caster.arena);
    const struct position_source *source = positions->source =
        source_of(positions, buffer_slice(&positions->key));
    *is_new = !(source->has_committed && positions->offset <= source->committed) &&
              !(*word_of(positions) >> (uint64_t)positions->offset % 64 & 1);
    return true;
}

void table_positions_accept(struct table_positions *positions)
{
    struct position_source *source = positions->source;
    if (!positions->config->offset_field)
        return;
    *word_of(positions) |= UINT64_C(1) << (uint64_t)positions->offset % 64;
    source->newest = source->has_moved ? MAX(source->newest, positions->offset) : positions->offset;
    source->has_moved = true;
}

bool table_positions_hand_over(struct table_positions *positions, bool has_changes,
                               bool *is_to_commit, struct error *error)
{
    if (positions->followed) {
        bool is_settled = followed_table_settle(positions->followed, has_changes, error);
        *is_to_commit = positions->followed->is_to_commit;
        return is_settled;
    }
    *is_to_commit = !positions->is_repeat && (has_changes || !followed()->job);
    size_t cursor = 0;
    for (struct position_source *source; (source = map_next(&positions->sources, &cursor));) {
        if (!source->has_moved)
            continue;
        source->has_moved = false;
        struct position_move move = {.app = source->key.bytes,
                                     .had_position = source->has_committed,
                                     .from = source->committed,
                                     .to = source->newest};
        table_change_move_position(&positions->transaction->change, move);
        source->has_committed = true;
        source->committed = source->newest;
    }
    keyed_table_release(&positions->seen);
    return true;
}

static bool plan_unless_repeat(struct table_positions *positions, struct error *error)
{
    struct table_transaction *transaction = positions->transaction;
    if (positions->followed && !followed_table_try_once(positions->followed))
        positions->is_repeat = true;
    table_positions_report(positions);
    if (!positions->is_repeat && !table_transaction_plan(transaction, error))
        return false;
    bool has_changes = transaction->change.planned.rows_deleted > 0, is_to_commit;
    return table_positions_hand_over(positions, has_changes, &is_to_commit, error);
}

bool table_positions_plan_once(struct table_transaction *transaction, struct context *context,
                               const struct table_config *config, bool *is_repeat,
                               struct error *error)
{
    struct table_positions positions = {0};
    bool is_planned = table_positions_init(&positions, transaction, context, config, error) &&
                      plan_unless_repeat(&positions, error);
    *is_repeat = positions.is_repeat;
    /* The name must last until the commit. */
    if (!positions.followed && transaction->change.move_count)
        transaction->change.moves[0].app = slice_of(config->app);
    table_positions_release(&positions);
    return is_planned;
}

void table_positions_report(struct table_positions *positions)
{
    const struct table_config *config = positions->config;
    struct context *context = positions->context;
    if (positions->followed)
        return;
    if (positions->is_repeat)
        context_warn(context, "%s has --txn %lld of %s already, so batch %lld was skipped",
                     config->folder, (long long)positions->source->committed,
                     phrase_quoted(slice_of(config->app)).text, (long long)positions->batch);
    else if (config->app && *positions->skipped > positions->reported)
        context_warn(
            context,
            "skipped %s of %s records: they came twice, or are at or below the offsets that "
            "%s has for %s",
            phrase_count(*positions->skipped).text, phrase_count(context->stats.records).text,
            config->folder, phrase_quoted(slice_of(config->app)).text);
    positions->reported = config->app ? *positions->skipped : 0;
}

/* A run that replays all the input writes the earlier dead letters again. */
void table_positions_report_rejects(const struct table_positions *positions)
{
    struct context *context = positions->context;
    if (!positions->earlier_rejects || !positions->is_resumed)
        return;
    if (context_keeps_dead_letters(context))
        return;
    if (*positions->skipped && context->stats.rejected >= positions->earlier_rejects)
        return;
    context_warn(context,
                 "%s had records that an earlier run set aside, and this run, which resumes after "
                 "them, replaces it; give each run a --rejects file of its own",
                 context->settings->rejects);
}
