#include "ops/metric/survey.h"

#include "base/machine.h"
#include "input/decoder.h"
#include "input/source.h"
#include "lake/recognise.h"
#include "ops/metric/origin.h"

enum {
    SURVEYED_BYTES = 128 << 10
};

static bool survey_table(struct survey *survey, const char *folder)
{
    struct table_snapshot snapshot = {.folder = folder};
    struct error ignored;
    bool is_table = table_snapshot_load(&snapshot, TABLE_NEWEST, &ignored) && snapshot.version >= 0;
    for (size_t i = 0; is_table && i < survey->fields.count; i++) {
        const struct data_type *column = type_child(&snapshot.schema.root, survey->fields.items[i]);
        if (column)
            arena_append(&survey->model->arena, &survey->present, survey->fields.items[i]);
        if (column && (column->kind == TYPE_DATE || column->kind == TYPE_TIMESTAMP ||
                       column->kind == TYPE_LOCAL_TIMESTAMP))
            arena_append(&survey->model->arena, &survey->times, survey->fields.items[i]);
    }
    table_snapshot_release(&snapshot);
    return is_table;
}

/* A column's first value decides. */
static bool starts_with_time(struct entries entries, size_t column)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct value *value = &entries_at(entries, i)->cells[column].value;
        if (value_is_null(value))
            continue;
        return number_parse(value, &(struct number){0}) == NUMBER_NOT_ONE &&
               time_parse(&(struct time_format){0}, NULL, value, &(int64_t){0}) != TIME_UNREADABLE;
    }
    return false;
}

static bool is_in_any(struct entries entries, size_t column)
{
    for (size_t i = 0; i < entries.count; i++)
        if (entries_at(entries, i)->cells[column].value.type != VALUE_MISSING)
            return true;
    return false;
}

static bool survey_first_block(struct survey *survey, const struct plan *plan)
{
    struct source *source = source_of_files(plan, 0, plan->files->count);
    struct decoder *decoder = decoder_open(plan);
    struct batch batch = {0};
    if (source->read(source, &batch) == READ_DATA)
        decoder_decode(decoder, &batch);
    bool has_records = batch.count > 0;
    for (size_t i = 0; i < survey->fields.count; i++) {
        if (is_in_any(batch_entries(&batch), i))
            arena_append(&survey->model->arena, &survey->present, survey->fields.items[i]);
        if (starts_with_time(batch_entries(&batch), i))
            arena_append(&survey->model->arena, &survey->times, survey->fields.items[i]);
    }
    batch_release(&batch);
    decoder_close(decoder);
    source->close(source);
    return has_records;
}

static bool survey_files(struct survey *survey, struct context *context)
{
    struct origin_state origin = {0};
    struct settings settings = *context->settings;
    settings.block_size = SURVEYED_BYTES;
    struct plan plan = {.settings = &settings,
                        .files = &origin.files,
                        .has_own_files = true,
                        .sets_aside = true,
                        .kernels = kernels_for(machine_instructions()),
                        .shapes = &context->shapes};
    struct error ignored;
    for (size_t i = 0; i < survey->fields.count; i++)
        request_column(&plan.request,
                       (struct column){survey->fields.items[i], COLUMN_VALUE, NEED_OPTIONAL});
    bool is_surveyed = false;
    if (origin_open(&origin, survey->model, survey->source, context, &ignored) &&
        origin.files.count && plan_compile(&plan, &(struct input_settings){0}, &ignored))
        is_surveyed = survey_first_block(survey, &plan);
    request_release(&plan.request);
    plan_release(&plan);
    origin_release(&origin);
    return is_surveyed;
}

static void add_fields(struct survey *survey, struct text_list fields)
{
    for (size_t i = 0; i < fields.count; i++)
        if (text_list_find(survey->fields, fields.items[i]) < 0)
            arena_append(&survey->model->arena, &survey->fields, fields.items[i]);
}

void survey_run(struct survey *survey, struct context *context)
{
    const struct model_source *source = survey->source;
    struct text_list asked = survey->fields;
    survey->fields = (struct text_list){0};
    add_fields(survey, asked);
    add_fields(survey, source->fields);
    add_fields(survey, source_unnamed_fields(source));
    const char *path = model_path(survey->model, source->path).data;
    bool is_surveyed =
        table_is_at(path) ? survey_table(survey, path) : survey_files(survey, context);
    if (!is_surveyed && source->time.data && !context->inputs[0].time_format.unit)
        arena_append(&survey->model->arena, &survey->times, source->time);
    survey->is_done = true;
}

struct survey *surveys_of(struct model *model)
{
    struct survey *surveys = arena_alloc(&model->arena, model->source_count * sizeof *surveys);
    for (size_t i = 0; i < model->source_count; i++)
        surveys[i] = (struct survey){.model = model, .source = &model->sources[i]};
    return surveys;
}

bool survey_has(const struct survey *survey, struct validity_field field)
{
    return field.is_named || (field.name.data && text_list_find(survey->present, field.name) >= 0);
}
