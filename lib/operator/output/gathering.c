/* The run's side of outputs that are Parquet, or have partitions: their options, their columns'
 * types, and the counting of rows that do not fit. */
#include "operator/output/column_types.h"

#include "base/text/path.h"
#include "format/hive.h"
#include "input/files/list.h"
#include "operator/output/batch_files.h"
#include "output/gatherer.h"

struct run_gathering {
    struct gathering base;
    struct context *context;
};

static struct context *context_of(const struct gathering *gathering)
{
    return ((const struct run_gathering *)gathering)->context;
}

static struct known_type type_of(const struct gathering *gathering, struct slice name, bool is_set)
{
    return context_column_type(context_of(gathering), name, is_set);
}

static void list_fields(const struct gathering *gathering, bool has_no_rows,
                        struct field_list *fields)
{
    context_list_fields(context_of(gathering), has_no_rows, fields);
}

/* A record counts as rejected at most once, though a join may make many rows of it. */
static bool counts_as_record(struct context *context, const struct unfit_row *row)
{
    if (row->source == ROW_IS_MADE || !stats_used(&context->stats))
        return false;
    if (row->source == ROW_OF_KEPT_RECORD)
        return context->description.input_count == 1 && !context->is_resumed;
    uint64_t place = hash_checksum(slice_of(row->record.origin->file)) + record_line(&row->record);
    bool is_repeat = place == context->last_unfit;
    context->last_unfit = place;
    return !is_repeat;
}

static bool reject(const struct gathering *gathering, const struct unfit_row *row,
                   struct error *error)
{
    struct context *context = context_of(gathering);
    if (counts_as_record(context, row))
        return context_reject(context, &row->record, error);
    if (!context->rejected_rows)
        context->rejected_rows = stats_counter(&context->stats, "rejected_rows", COUNTER_NOTE);
    return context_set_aside(context, &row->record, context->rejected_rows, error);
}

static bool parse_schema(struct context *context, struct data_type *schema, struct error *error)
{
    const char *text = context->settings->schema;
    if (text && !type_parse_file_children(slice_of(text), schema, &context->arena, error))
        return false;
    for (size_t i = 0; i < schema->count; i++)
        if (type_child(schema, schema->children[i].name) != &schema->children[i])
            return error_usage(error, "%s is named twice",
                               phrase_quoted(schema->children[i].name).text);
    return true;
}

/* The times that a run writes are RFC 3339, or numbers under --time-output. Without that option, a
 * number in such a column has come from a text file among typed ones, and is read as the input's
 * are. */
static struct time_format format_of_own_times(const struct context *context)
{
    struct time_format format = context->inputs[0].time_format;
    format.pattern = NULL;
    format.also_auto = true;
    if (context->time_style.unit) {
        format.unit = context->time_style.unit;
        format.origin = 0;
        format.counts_clock = false;
    }
    return format;
}

bool context_prepare_gathering(struct context *context, const char *path, struct file_sink *draft,
                               struct error *error)
{
    const struct settings *settings = context->settings;
    bool is_named_by_o = path == settings->output;
    bool has_partitions = settings->partition_by.count && is_named_by_o;
    bool is_parquet = draft->format == TO_PARQUET;
    if (!is_parquet && !has_partitions)
        return true;
    struct run_gathering *gathering = arena_alloc(&context->arena, sizeof *gathering);
    *gathering = (struct run_gathering){
        .base = {.type_of = type_of,
                 .list_fields = list_fields,
                 .reject = reject,
                 .budget = &context->budget,
                 .partition_by = has_partitions ? settings->partition_by : (struct text_list){0},
                 .replace_where = context->replace_where,
                 .keeps_other_files = batch_files_has(context, path),
                 .earlier_path = batch_files_earlier(context, path),
                 .input_times = context->inputs[0].time_format,
                 .own_times = format_of_own_times(context),
                 .zone = context->time_style.zone,
                 .is_one_of_many = !is_named_by_o && !draft->is_carried && strcmp(path, "-") != 0},
        .context = context};
    draft->gathering = &gathering->base;
    context->has_parquet_output |= is_parquet;
    return parse_schema(context, &gathering->base.schema, error) ||
           error_prefix(error, "--schema: ");
}

/* Some operators open their outputs only when they have rows, so the options count too. */
bool context_check_outputs(struct context *context, struct error *error)
{
    const struct settings *settings = context->settings;
    enum output_format format =
        output_format_asked_for(settings->format, context_output_path(context));
    bool writes_parquet = context->has_parquet_output || format == TO_PARQUET;
    /* An operator that asks for types and writes no Parquet output stores its rows in a table. */
    if (context->description.needs_types && !writes_parquet)
        return true;
    context_describe(context)->needs_types |= writes_parquet;
    if (settings->partition_by.count && !settings->output)
        return error_usage(error, "--partition-by needs a folder and a name for the files, as in "
                                  "-o out/part.parquet");
    if (settings->schema && !writes_parquet)
        return error_usage(error, "--schema applies to Parquet; add -o FILE.parquet, or change "
                                  "values with --set and cast()");
    return true;
}

/* Whether both name one folder. Each is empty, or ends in a slash. */
static bool are_same_folder(struct slice a, struct slice b)
{
    if (slice_equal(a, b))
        return true;
    struct buffer first = {0}, second = {0};
    buffer_printf(&first, "%.*s.", SLICE_ARGS(a));
    buffer_printf(&second, "%.*s.", SLICE_ARGS(b));
    bool are_local = !storage_is_remote(first.data) && !storage_is_remote(second.data);
    bool are_same = are_local && storage_is_same_file(buffer_text(&first), buffer_text(&second));
    buffer_release(&first);
    buffer_release(&second);
    return are_same;
}

/* `name` is that of the outermost partition folders, up to their equals sign. */
static bool is_in_partition(const char *path, const char *output, const char *name)
{
    struct slice root = path_folder(slice_of(output));
    for (const char *at = strstr(path, name); at; at = strstr(at + 1, name))
        if ((at == path || at[-1] == '/') && are_same_folder(slice_between(path, at), root))
            return true;
    return false;
}

/* A folder may be rewritten in place if the partitions are all that it has. Beside other files they
 * would be what the last run made of those, and their rows would be counted twice. */
bool context_check_found_files(const struct context *context, size_t input,
                               const struct file_list *list, struct error *error)
{
    const struct settings *settings = context->settings;
    struct text_list operands = context->inputs[input].settings->files;
    if (!settings->partition_by.count)
        return true;
    struct buffer name = {0};
    hive_add_escaped(&name, settings->partition_by.items[0]);
    buffer_add_byte(&name, '=');
    const char *own = NULL, *other = NULL;
    for (size_t i = 0; i < operands.count && !(own && other); i++) {
        struct slice start = {operands.items[i].data, strcspn(operands.items[i].data, "*?[")};
        bool is_folder =
            start.size == operands.items[i].size && !slice_ends_with(start, SLICE("/"));
        own = other = NULL;
        for (const struct input_file *file = list->items; file < list->items + list->count;
             file++) {
            bool is_below = file->was_found && slice_starts_with(slice_of(file->path), start) &&
                            (!is_folder || file->path[start.size] == '/');
            if (is_below && is_in_partition(file->path, settings->output, buffer_text(&name)))
                own = file->path;
            else if (is_below)
                other = file->path;
        }
    }
    buffer_release(&name);
    if (!own || !other)
        return true;
    return error_usage(error,
                       "%s is in a partition of the output, and is also among the input's files, "
                       "beside %s; write the partitions elsewhere",
                       own, other);
}

bool context_settle_outputs(struct context *context, struct error *error)
{
    if (!commit_settle(context->commit, error))
        return false;
    batch_files_settle(context);
    uint64_t rejected = context->rejected_rows ? *context->rejected_rows : 0;
    if (!rejected)
        return true;
    if (!commit_main_rows(context->commit)) {
        error_write(error, ERROR_DATA,
                    "every row was bad, so nothing was written; the first: %.900s",
                    context->first_reject.message);
        return context_refuse_input(context, error);
    }
    context_warn(context, "%s rows did not fit the output, and went to %s",
                 phrase_count(rejected).text, context->settings->rejects);
    return true;
}
