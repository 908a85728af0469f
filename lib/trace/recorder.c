#include "trace/notes.h"

#include <unistd.h>

#include "base/machine.h"
#include "format/hive.h"
#include "input/place.h"
#include "io/local_storage.h"
#include "trace/conceal.h"

struct recorder *recorder_open(const char *path, struct error *error)
{
    int descriptor = path ? events_open(path, error) : -1;
    if (path && descriptor < 0) {
        error_write_prefix(error, "ETIDE_LINEAGE: ");
        return NULL;
    }
    struct recorder *recorder = memory_zeroed(1, sizeof *recorder);
    recorder->path = path;
    recorder->descriptor = descriptor;
    recorder->began = machine_wall_clock();
    recorder->last_input = &recorder->inputs;
    recorder->last_output = &recorder->outputs;
    recorder->all_rows.last = &recorder->all_rows.first;
    recorder->passes[0] = true;
    return recorder;
}

void recorder_attach(struct recorder *recorder, struct traced_run run)
{
    if (recorder)
        recorder->run = run;
}

void recorder_close(struct recorder *recorder)
{
    if (!recorder)
        return;
    for (const struct noted_input *input = recorder->inputs; input; input = input->next) {
        json_decref(input->place);
        json_decref(input->watch.names);
        json_decref(input->envelope);
        json_decref(input->unwrapped);
        json_decref(input->repeats);
        json_decref(input->in_paths);
    }
    for (const struct noted_output *output = recorder->outputs; output; output = output->next) {
        json_decref(output->before);
        json_decref(output->watch.names);
    }
    if (recorder->path && recorder->descriptor >= 0)
        close(recorder->descriptor);
    map_release_items(&recorder->columns);
    fields_release(&recorder->fields);
    arena_release(&recorder->arena);
    memory_free(recorder);
}

static struct dependencies_of_column *dependencies_of(struct recorder *recorder,
                                                      struct slice column)
{
    struct map_key key = map_key_of(column);
    struct dependencies_of_column *list = map_find(&recorder->columns, &key);
    if (!list) {
        list = map_add_copy(&recorder->columns, key, sizeof *list);
        list->last = &list->first;
        arena_append(&recorder->arena, &recorder->declared, list->key.bytes);
    }
    return list;
}

void trace_dependency(struct recorder *recorder, struct slice column, size_t input,
                      struct slice field, enum dependency dependency, bool masks)
{
    if (!recorder || !field.size)
        return;
    struct dependencies_of_column *list =
        column.data ? dependencies_of(recorder, column) : &recorder->all_rows;
    struct noted_dependency *noted = arena_alloc(&recorder->arena, sizeof *noted);
    *noted = (struct noted_dependency){.field = arena_copy(&recorder->arena, field),
                                       .input = input,
                                       .dependency = dependency,
                                       .masks = masks};
    *list->last = noted;
    list->last = &noted->next;
}

void trace_expression(struct recorder *recorder, struct slice column, struct slice text,
                      enum dependency dependency, bool masks)
{
    struct text_list fields = {0};
    if (recorder && text.size)
        expr_parse(text, &fields, &recorder->arena, &(struct error){0});
    for (size_t i = 0; i < fields.count; i++)
        trace_dependency(recorder, column, 0, fields.items[i], dependency, masks);
}

void trace_requested(struct recorder *recorder, size_t input, const struct request *request,
                     enum dependency of_key, enum dependency of_rest)
{
    for (size_t i = 0; recorder && i < request->count; i++) {
        if (request_computed(request, i))
            continue;
        bool is_key = false;
        for (size_t j = 0; j < request->key_count; j++)
            is_key |= request->keys[j] == i;
        trace_dependency(recorder, ALL_ROWS, input, request->columns[i].name,
                         is_key ? of_key : of_rest, false);
    }
}

void trace_passing(struct recorder *recorder, size_t input)
{
    if (recorder)
        recorder->passes[input] = true;
}

void trace_envelope(struct recorder *recorder, const char *const *paths)
{
    if (recorder)
        recorder->envelopes = paths;
}

void trace_generated(struct recorder *recorder, struct slice field)
{
    if (recorder)
        arena_append(&recorder->arena, &recorder->generated, arena_copy(&recorder->arena, field));
}

void trace_renamed(struct recorder *recorder, struct slice field, struct slice new_name)
{
    if (!recorder)
        return;
    arena_append(&recorder->arena, &recorder->lost_names, arena_copy(&recorder->arena, field));
    if (!new_name.size)
        return;
    arena_append(&recorder->arena, &recorder->new_names, arena_copy(&recorder->arena, new_name));
    trace_dependency(recorder, new_name, 0, field, DEPENDENCY_IDENTITY, false);
}

bool trace_hides_values(const struct recorder *recorder)
{
    return recorder && recorder->hides_values;
}

void trace_hide_values(struct recorder *recorder)
{
    if (recorder)
        recorder->hides_values = true;
}

void trace_conceal(const struct recorder *recorder, struct error *error)
{
    if (recorder && recorder->hides_values)
        conceal_quoted(error, recorder->run.plans[0].scanned);
}

/* Takes over `place`. */
static struct noted_input *add_input(struct recorder *recorder, size_t index, json_t *place)
{
    struct noted_input *input = arena_alloc(&recorder->arena, sizeof *input);
    *input = (struct noted_input){.input = index,
                                  .place = place,
                                  .watch.names = json_object(),
                                  .envelope = json_object(),
                                  .unwrapped = json_object(),
                                  .repeats = json_object(),
                                  .in_paths = json_object()};
    *recorder->last_input = input;
    recorder->last_input = &input->next;
    return input;
}

void trace_source_of(struct recorder *recorder, size_t input, const char *path)
{
    if (recorder)
        add_input(recorder, input, place_of_path(path))->is_declared = true;
}

void trace_source(struct recorder *recorder, const char *path)
{
    trace_source_of(recorder, 0, path);
}

static struct noted_output *add_output(struct recorder *recorder, const char *path,
                                       enum output_role role)
{
    struct noted_output *output = arena_alloc(&recorder->arena, sizeof *output);
    *output = (struct noted_output){.recorder = recorder,
                                    .path = path ? arena_copy(&recorder->arena, slice_of(path)).data
                                                 : NULL,
                                    .role = role,
                                    .watch.names = json_object()};
    *recorder->last_output = output;
    recorder->last_output = &output->next;
    return output;
}

void trace_state(struct recorder *recorder, const char *folder, bool is_resumed)
{
    if (!recorder)
        return;
    struct noted_output *output = add_output(recorder, folder, ROLE_STATE);
    output->is_state = true;
    output->keeps_old = is_resumed;
    if (is_resumed)
        add_input(recorder, 0, place_of_path(folder))->is_state = true;
}

void trace_output(struct recorder *recorder, const char *path, struct text_list columns,
                  bool is_of_records, bool keeps_old)
{
    if (!recorder)
        return;
    struct noted_output *output = add_output(recorder, path, ROLE_MAIN);
    output->keeps_old = keeps_old;
    for (size_t i = 0; i < columns.count; i++)
        json_object_setn_new_nocheck(output->watch.names, columns.items[i].data,
                                     columns.items[i].size, json_boolean(is_of_records));
}

static void note_name(json_t *names, struct slice name, bool is_of_record)
{
    const json_t *known = json_object_getn(names, name.data, name.size);
    bool is_news =
        known ? is_of_record && json_is_false(known) : json_object_size(names) < RECORD_MOST_FIELDS;
    if (is_news)
        json_object_setn_new_nocheck(names, name.data, name.size, json_boolean(is_of_record));
}

static void name_watch_see(struct name_watch *watch, const struct row *row,
                           struct field_list *scratch)
{
    const struct shape *first = row->first ? row->first->shape : NULL,
                       *second = row->second ? row->second->shape : NULL;
    /* Records whose shape is unlisted may have any names, so each is looked at. */
    bool has_same_shapes = first == watch->shapes[0] && second == watch->shapes[1] &&
                           first != &shape_unlisted && second != &shape_unlisted;
    if (has_same_shapes && row->edits == watch->edits && row->edits->revision == watch->revision)
        return;
    *watch = (struct name_watch){.names = watch->names,
                                 .shapes = {first, second},
                                 .edits = row->edits,
                                 .revision = row->edits->revision};
    row_fields(row, scratch);
    for (size_t i = 0; i < scratch->count; i++)
        note_name(watch->names, scratch->items[i].name,
                  row->first && text_list_find(row->edits->set, scratch->items[i].name) < 0);
}

static void see_record(struct recorder *recorder, struct name_watch *watch,
                       const struct record *record)
{
    if (record->data)
        name_watch_see(watch, &(struct row){.edits = &no_edits, .first = record},
                       &recorder->fields);
}

static void note_repeats(struct noted_input *input, const struct shape *shape)
{
    for (size_t i = 0; shape && i < shape->distinct.count; i++) {
        struct slice name = shape->names.items[i], distinct = shape->distinct.items[i];
        if (name.size && !slice_equal(name, distinct))
            json_object_setn_new_nocheck(input->repeats, distinct.data, distinct.size,
                                         tree_of_text(name));
    }
}

json_t *trace_repeated_names(const struct recorder *recorder)
{
    json_t *names = json_object();
    for (const struct noted_input *input = recorder ? recorder->inputs : NULL; input;
         input = input->next)
        json_object_update(names, input->repeats);
    return names;
}

/* Notes the NAME of each NAME=VALUE folder. A table's folders may not be named after its columns,
 * so there it may be any. */
static void note_fields_in_path(struct noted_input *input, const struct input_file *file)
{
    struct buffer name = {0};
    const char *folder = file->path;
    for (const char *slash; folder && (slash = strchr(folder, '/')); folder = slash + 1) {
        const char *equals = memchr(folder, '=', (size_t)(slash - folder));
        if (!equals || equals == folder)
            continue;
        name.size = 0;
        hive_add_unescaped(&name,
                           file->table ? SLICE(EVERY_COLUMN) : slice_between(folder, equals));
        json_object_setn_new_nocheck(input->in_paths, name.data, name.size, json_true());
    }
    buffer_release(&name);
}

void trace_see_batch(struct recorder *recorder, size_t index, const struct batch *batch)
{
    if (!recorder || !batch->file)
        return;
    struct source_file *file =
        batch->file->first_of_table ? batch->file->first_of_table : batch->file;
    if (!file->place)
        return;
    if (!file->noted)
        file->noted = add_input(recorder, index, json_incref(file->place));
    struct noted_input *input = file->noted;
    input->is_picked = file->listed->table && recorder->run.plans[index].has_own_files;
    input->rows += batch->count + batch->fault_count + batch->filtered + batch->totals +
                   batch->empty_arrays - batch->later_pieces;
    see_record(recorder, &input->watch, &batch->first);
    for (size_t i = 0; i < batch->count; i++)
        see_record(recorder, &input->watch, &entries_at(batch_entries(batch), i)->record);
    note_repeats(input, batch->file->dialect.shape);
    if (recorder->run.inputs[index].settings->filename)
        note_fields_in_path(input, batch->file->listed);
    see_record(recorder, &(struct name_watch){.names = input->envelope}, &batch->first_as_read);
    if (recorder->run.inputs[index].settings->unwrap)
        see_record(recorder, &(struct name_watch){.names = input->unwrapped}, &batch->first);
}

static void see_row(struct row_watcher *watcher, const struct row *row)
{
    struct noted_output *output = (struct noted_output *)watcher;
    name_watch_see(&output->watch, row, &output->recorder->fields);
}

void trace_watch_sink(struct recorder *recorder, struct file_sink *sink, enum output_role role)
{
    struct storage_status status;
    if (!recorder || !sink)
        return;
    struct noted_output *output = add_output(recorder, NULL, role);
    output->watcher.see = see_row;
    output->sink = sink;
    sink->watcher = &output->watcher;
    local_stat_descriptor(sink->output->descriptor, &status);
    if (status.kind == STORAGE_FILE && status.size)
        output->before = place_of_descriptor(sink->output->descriptor);
}
