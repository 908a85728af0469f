#include "input/typed/survey.h"

#include "base/side_by_side.h"
#include "base/text/path.h"
#include "base/text/search.h"
#include "input/opening.h"

enum {
    REMOTE_SAMPLE = 16,
    TEXT_SAMPLE = 64 << 10
};

/* One thread's share of the files. They are consecutive, so that the columns keep their order. */
struct surveyor {
    const struct plan *plan;
    const struct input_file *files;
    size_t count, remote_step;
    bool wants_types;
    struct input_types types;
    struct key_form *forms;
};

/* `columns` is NULL for text. */
static void note_columns(struct surveyor *surveyor, const struct data_type *columns)
{
    const struct request *request = &surveyor->plan->request;
    if (columns && surveyor->wants_types)
        input_types_add(&surveyor->types, columns);
    for (size_t i = 0; i < request->key_count; i++)
        key_form_merge(&surveyor->forms[i],
                       key_form_of(columns, request->columns[request->keys[i]].name));
}

/* NULL for text. Some readers know them only once they have read into `batch`. */
static const struct data_type *columns_of(struct opening *opening, struct batch *batch)
{
    opening_recognise(opening);
    struct file_reader *reader = opening->typed;
    if (reader && !reader->columns)
        reader->read(reader, batch);
    return reader ? reader->columns : NULL;
}

static void open_and_note(struct surveyor *surveyor, const struct input_file *listed)
{
    struct opening opening;
    struct batch batch = {0};
    opening_begin(&opening, surveyor->plan, listed);
    struct source_file *file = opening.file;
    note_columns(surveyor, columns_of(&opening, &batch));
    batch_release(&batch);
    opening_close(&opening);
    source_file_free(file);
}

/* This spares opening a folder of logs twice. */
static bool is_named_as_text(const char *path)
{
    static const char *const endings[] = {".csv", ".tsv", ".json", ".ndjson", ".log", ".txt"};
    const char *name = path_name(slice_of(path)).data;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strstr(name, endings[i]))
            return !strstr(name, ".parquet") && !strstr(name, ".avro");
    return false;
}

static void *survey_share(void *item)
{
    struct surveyor *surveyor = item;
    for (size_t i = 0; i < surveyor->count; i++) {
        const struct input_file *file = &surveyor->files[i];
        bool is_in_sample = i % surveyor->remote_step == 0 || i + 1 == surveyor->count;
        if (file->table) {
            if (!i || file->table != file[-1].table)
                note_columns(surveyor, &file->table->schema.root);
        } else if (file->status.kind != STORAGE_FILE || is_named_as_text(file->path)) {
            note_columns(surveyor, NULL);
        } else if (surveyor->wants_types || is_in_sample || !storage_is_remote(file->path)) {
            open_and_note(surveyor, file);
        }
    }
    return NULL;
}

static bool may_need_opening(const struct file_list *files)
{
    for (size_t i = 0; i < files->count; i++)
        if (!files->items[i].table && !is_named_as_text(files->items[i].path))
            return true;
    return false;
}

void files_survey(const struct plan *plan, const struct file_list *files, struct input_types *types,
                  struct key_form *forms)
{
    struct plan surveying = *plan;
    surveying.is_survey = true;
    size_t count = MIN(may_need_opening(files) ? plan->threads : 1, files->count);
    size_t keys = plan->request.key_count;
    struct surveyor *surveyors = memory_zeroed(count, sizeof *surveyors);
    for (size_t i = 0; i < count; i++) {
        size_t first = files->count * i / count, end = files->count * (i + 1) / count;
        surveyors[i] = (struct surveyor){.plan = &surveying,
                                         .files = files->items + first,
                                         .count = end - first,
                                         .remote_step = files->count / REMOTE_SAMPLE + 1,
                                         .wants_types = types != NULL,
                                         .forms = memory_zeroed(keys, sizeof *forms)};
    }
    if (count)
        run_side_by_side(survey_share, surveyors, count, sizeof *surveyors);
    for (size_t i = 0; i < count; i++) {
        if (types)
            input_types_merge(types, &surveyors[i].types);
        for (size_t key = 0; forms && key < keys; key++)
            key_form_merge(&forms[key], surveyors[i].forms[key]);
        input_types_release(&surveyors[i].types);
        memory_free(surveyors[i].forms);
    }
    memory_free(surveyors);
    if (types && types->has_any)
        input_types_add_constants(types, files);
}

static bool has_word(struct slice text, struct slice word)
{
    const char *end = slice_end(text);
    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), word.data, word.size));
         at++) {
        const char *after = at + word.size;
        if ((at == text.data || !is_word_character(at[-1])) &&
            (after == end || !is_word_character(*after)))
            return true;
    }
    return false;
}

static bool has_word_near_start(struct input *input, struct slice word)
{
    char *text = memory_alloc(TEXT_SAMPLE);
    size_t filled = 0;
    while (filled + INPUT_LEAST_ROOM <= TEXT_SAMPLE) {
        size_t size = TEXT_SAMPLE - filled;
        if (input->read(input, text + filled, &size, &(struct error){0}) != READ_DATA)
            break;
        filled += size;
    }
    bool is_found = has_word((struct slice){text, filled}, word);
    memory_free(text);
    return is_found;
}

bool file_seems_to_have(const struct plan *plan, const struct input_file *file, struct slice field)
{
    if (file->status.kind != STORAGE_FILE)
        return false;
    struct plan surveying = *plan;
    surveying.is_survey = true;
    struct opening opening;
    struct batch batch = {0};
    opening_begin(&opening, &surveying, file);
    struct source_file *source = opening.file;
    const struct data_type *columns = columns_of(&opening, &batch);
    bool has_field = columns && type_child(columns, field);
    if (!opening.typed && opening.input)
        has_field = has_word_near_start(opening.input, field);
    batch_release(&batch);
    opening_close(&opening);
    source_file_free(source);
    return has_field;
}
