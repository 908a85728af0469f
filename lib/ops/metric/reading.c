#include "ops/metric/reading.h"

#include "io/storage.h"
#include "ops/metric/facts.h"

void reading_init(struct reading *reading, struct context *context, struct model *model,
                  bool ignores_op)
{
    *reading = (struct reading){.context = context, .model = model, .ignores_op = ignores_op};
    reading->uses = memory_zeroed(model->source_count, sizeof *reading->uses);
    for (size_t i = 0; i < model->source_count; i++)
        reading->uses[i].facts_input = -1;
    context_describe(context)->limits_itself = true;
}

void reading_release(struct reading *reading)
{
    for (size_t i = 0; reading->uses && i < reading->model->source_count; i++) {
        struct source_use *use = &reading->uses[i];
        if (use->lookup)
            lookup_release(use->lookup);
        file_list_release(&use->lookup_files);
        origin_release(&use->origin);
    }
    memory_free(reading->uses);
}

/* The first option given that cannot apply to a table, or NULL. */
static const char *option_for_files(const struct settings *settings)
{
    const struct dialect_options *dialect = &settings->dialect;
    const struct {
        const char *name;
        bool is_given;
    } options[] = {{"from", dialect->format != 0},
                   {"delimiter", dialect->delimiter != 0},
                   {"header", dialect->header.count > 0},
                   {"quote", dialect->quote != 0},
                   {"escape", dialect->escape != 0},
                   {"comment", dialect->comments.count > 0},
                   {"skip", dialect->skip > 0},
                   {"null", dialect->nulls.count > 0},
                   {"totals", settings->totals != 0},
                   {"encoding", settings->encoding != NULL},
                   {"year", dialect->year != NULL},
                   {"pattern", dialect->pattern != NULL},
                   {"filename", settings->input.filename != NULL},
                   {"explode", settings->input.explode != NULL},
                   {"unwrap", settings->input.unwrap != NULL}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_given)
            return options[i].name;
    return NULL;
}

/* This covers the sources that the run does not open. Their folders and globs are not listed. */
static bool is_named_as_source(struct model *model, const char *path)
{
    for (size_t i = 0; i < model->source_count; i++) {
        const char *source = model_path(model, model->sources[i].path).data;
        if (!storage_is_remote(source) && storage_is_same_file(source, path))
            return true;
    }
    return false;
}

static bool check_options(const struct context *context, const struct origin_state *origin,
                          struct error *error)
{
    const struct settings *settings = context->settings;
    const char *option = option_for_files(settings);

    const char *output = settings->output;
    if (output && storage_kind_at(output) == STORAGE_FILE) {
        if (storage_is_same_file(origin->model->path, output))
            return error_usage(error, "-o %s would replace the model; give it another name",
                               output);
        bool is_source = is_named_as_source(origin->model, output);
        for (size_t i = 0; !is_source && i < origin->files.count; i++)
            is_source = storage_is_same_file(origin->files.items[i].path, output);
        if (is_source)
            return error_usage(
                error, "-o %s would replace a file of the source; give it another name", output);
    }
    if (option && origin->table && origin->model->source_count <= 1)
        return error_usage(error, "--%s applies to files, and the source is a table", option);
    return true;
}

struct origin_state *reading_origin(struct reading *reading, const struct model_source *source,
                                    struct error *error)
{
    struct source_use *use = &reading->uses[source->number];
    if (!use->is_tried) {
        use->is_tried = true;
        if (origin_open(&use->origin, reading->model, source, reading->context, &use->failure) &&
            check_options(reading->context, &use->origin, &use->failure))
            use->failure.kind = ERROR_NONE;
    }
    if (use->failure.kind == ERROR_NONE)
        return &use->origin;
    *error = use->failure;
    return NULL;
}

/* The context has one input from the start, and the first that is added takes its place. */
static bool add_input(struct reading *reading, const struct model_source *source,
                      const struct input_settings *settings, const struct file_list *files,
                      size_t *input, struct error *error)
{
    struct context *context = reading->context;
    if (reading->input_count == MOST_INPUTS)
        return error_usage(error,
                           "this would read more than %d sources; name fewer metrics or rollups",
                           MOST_INPUTS);
    if (reading->input_count && !context_add_input(context, settings, error))
        return false;
    *input = reading->input_count++;
    context->inputs[*input].settings = settings;
    /* The output is alike from a rollup and from CSV. */
    context->inputs[*input].first_shape = &shape_unlisted;
    context_describe(context)->inputs[*input].files = files;
    struct request *request = context_request(context, *input);
    request->computes = request->ignores_text = true;
    request->written = source->fields;
    request->places = source->field_places;
    return true;
}

bool reading_add_facts(struct reading *reading, struct facts *facts, struct error *error)
{
    struct table_source *table = facts->origin->table;
    struct file_list *files = table ? &table->base.files : &facts->files;
    if (!add_input(reading, facts->source, &facts->settings, files, &facts->input, error))
        return false;
    reading->uses[facts->source->number].facts_input = (int)facts->input;
    reading->facts_of[facts->input] = facts;
    return true;
}

/* A table itself comes before its files, so that its columns are known even if it has none. */
static bool list_all_files(const struct origin_state *origin, struct file_list *files,
                           struct error *error)
{
    files->dataset_count = origin->table ? 1 : origin->files.dataset_count;
    for (size_t i = 0; i < origin->files.count; i++)
        file_list_borrow(files, &origin->files.items[i]);
    if (!origin->table)
        return true;
    const struct table_snapshot *snapshot = &origin->table->snapshot;
    const struct data_file *file;
    file_list_add_of_table(files, snapshot, NULL, error);
    EACH_FILE (&snapshot->files, file)
        if (!file_list_add_of_table(files, snapshot, file, error))
            return false;
    return true;
}

struct lookup *reading_lookup(struct reading *reading, const struct model_source *source,
                              struct error *error)
{
    struct context *context = reading->context;
    struct source_use *use = &reading->uses[source->number];
    if (use->lookup)
        return use->lookup;
    size_t input;
    use->lookup_settings.time_format = context->settings->input.time_format;
    if (!reading_origin(reading, source, error) ||
        !list_all_files(&use->origin, &use->lookup_files, error) ||
        !add_input(reading, source, &use->lookup_settings, &use->lookup_files, &input, error))
        return NULL;
    use->lookup = arena_alloc(&reading->model->arena, sizeof *use->lookup);
    lookup_init(use->lookup, context, input, source, reading->ignores_op);
    reading->lookup_of[input] = use->lookup;
    context->budget.advice = "join a smaller source, since those are held in memory";
    return use->lookup;
}

static int next_input(const struct reading *reading)
{
    int next = OPERATOR_ANY_INPUT;
    for (size_t i = 0; i < reading->input_count; i++) {
        if (reading->context->inputs[i].ended)
            continue;
        if (reading->lookup_of[i])
            return (int)i;
        if (next == OPERATOR_ANY_INPUT)
            next = (int)i;
    }
    return next;
}

bool reading_start(struct reading *reading, struct stream_operator *logic, struct error *error)
{
    logic->wanted_input = next_input(reading);
    if (logic->wanted_input == OPERATOR_ANY_INPUT || reading->lookup_of[logic->wanted_input])
        return true;
    return facts_begin(reading->facts_of[logic->wanted_input], error);
}

bool reading_end_input(struct reading *reading, size_t input, struct stream_operator *logic,
                       struct error *error)
{
    if (reading->facts_of[input])
        joiner_warn(&reading->facts_of[input]->joiner);
    else if (!lookup_settle(reading->lookup_of[input], error))
        return false;
    return reading_start(reading, logic, error);
}
