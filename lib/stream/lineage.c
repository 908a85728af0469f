#include "stream/lineage_notes.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/machine.h"
#include "stream/conceal.h"
#include "stream/place.h"

bool lineage_begin(struct job *job, const char *path, struct error *error)
{
    if (job->lineage)
        return true;
    struct lineage *lineage = job->lineage = memory_zeroed(1, sizeof *lineage);
    lineage->path = path;
    lineage->began = machine_wall_clock();
    lineage->last_input = &lineage->inputs;
    lineage->last_output = &lineage->outputs;
    lineage->all_rows.last = &lineage->all_rows.first;
    lineage->passes[0] = true;
    return !path || (lineage->descriptor = events_open(path, error)) >= 0 ||
           error_prefix(error, "ETIDE_LINEAGE: ");
}

void lineage_release(struct job *job)
{
    struct lineage *lineage = job->lineage;
    if (!lineage)
        return;
    for (const struct noted_input *input = lineage->inputs; input; input = input->next) {
        json_decref(input->place);
        json_decref(input->watch.names);
        json_decref(input->envelope);
        json_decref(input->unwrapped);
        json_decref(input->repeats);
    }
    for (const struct noted_output *output = lineage->outputs; output; output = output->next) {
        json_decref(output->before);
        json_decref(output->watch.names);
    }
    if (lineage->path && lineage->descriptor >= 0)
        close(lineage->descriptor);
    map_release_items(&lineage->columns);
    fields_release(&lineage->fields);
    arena_release(&lineage->arena);
    memory_free(lineage);
}

static struct bearings_of_column *bearings_of(struct lineage *lineage, struct slice column)
{
    struct map_key key = map_key_of(column);
    struct bearings_of_column *list = map_find(&lineage->columns, &key);
    if (!list) {
        list = map_add_copy(&lineage->columns, key, sizeof *list);
        list->last = &list->first;
        arena_append(&lineage->arena, &lineage->declared, list->key.bytes);
    }
    return list;
}

void lineage_bear(struct job *job, struct slice column, size_t input, struct slice field,
                  enum bearing bearing, bool masks)
{
    struct lineage *lineage = job->lineage;
    if (!lineage || !field.size)
        return;
    struct bearings_of_column *list =
        column.data ? bearings_of(lineage, column) : &lineage->all_rows;
    struct noted_bearing *noted = *list->last = arena_alloc(&lineage->arena, sizeof *noted);
    *noted =
        (struct noted_bearing){arena_copy(&lineage->arena, field), input, bearing, masks, NULL};
    list->last = &noted->next;
}

void lineage_bear_expression(struct job *job, struct slice column, struct slice text,
                             enum bearing bearing, bool masks)
{
    struct text_list fields = {0};
    if (job->lineage && text.size)
        expr_parse(text, &fields, &job->lineage->arena, &(struct error){0});
    for (size_t i = 0; i < fields.count; i++)
        lineage_bear(job, column, 0, fields.items[i], bearing, masks);
}

void lineage_bear_requested(struct job *job, size_t input, enum bearing of_key,
                            enum bearing of_rest)
{
    const struct request *request = job_request(job, input);
    for (size_t i = 0; job->lineage && i < request->count; i++) {
        bool is_key = false;
        for (size_t j = 0; j < request->key_count; j++)
            is_key |= request->keys[j] == i;
        lineage_bear(job, ALL_ROWS, input, request->columns[i].name, is_key ? of_key : of_rest,
                     false);
    }
}

void lineage_pass(struct job *job, size_t input)
{
    if (job->lineage)
        job->lineage->passes[input] = true;
}

void lineage_set_envelope(struct job *job, const char *const *paths)
{
    if (job->lineage)
        job->lineage->envelopes = paths;
}

void lineage_add_generated(struct job *job, struct slice field)
{
    struct lineage *lineage = job->lineage;
    if (lineage)
        arena_append(&lineage->arena, &lineage->generated, arena_copy(&lineage->arena, field));
}

void lineage_hide_values(struct job *job)
{
    if (job->lineage)
        job->lineage->hides_values = true;
}

void lineage_conceal(const struct job *job, struct error *error)
{
    if (job->lineage && job->lineage->hides_values)
        conceal_quoted(error, job->inputs[0].plan.scanned);
}

/* Takes over `place`. */
static struct noted_input *add_input(struct lineage *lineage, size_t index, json_t *place)
{
    struct noted_input *input = arena_alloc(&lineage->arena, sizeof *input);
    *input = (struct noted_input){index,
                                  place,
                                  .watch.names = json_object(),
                                  .envelope = json_object(),
                                  .unwrapped = json_object(),
                                  .repeats = json_object()};
    *lineage->last_input = input;
    lineage->last_input = &input->next;
    return input;
}

void lineage_add_source(struct job *job, const char *path)
{
    if (job->lineage)
        add_input(job->lineage, 0, place_of_path(path))->is_declared = true;
}

static struct noted_output *add_output(struct lineage *lineage, const char *path,
                                       enum output_role role)
{
    struct noted_output *output = arena_alloc(&lineage->arena, sizeof *output);
    *output = (struct noted_output){.lineage = lineage,
                                    .path = path ? arena_copy(&lineage->arena, slice_of(path)).data
                                                 : NULL,
                                    .role = role,
                                    .watch.names = json_object()};
    *lineage->last_output = output;
    lineage->last_output = &output->next;
    return output;
}

void lineage_add_state(struct job *job, const char *folder, bool is_resumed)
{
    if (!job->lineage)
        return;
    struct noted_output *output = add_output(job->lineage, folder, ROLE_STATE);
    output->is_state = true;
    output->keeps_old = is_resumed;
    if (is_resumed)
        add_input(job->lineage, 0, place_of_path(folder))->is_state = true;
}

void lineage_add_output(struct job *job, const char *path, struct text_list columns,
                        bool is_of_records, bool keeps_old)
{
    if (!job->lineage)
        return;
    struct noted_output *output = add_output(job->lineage, path, ROLE_MAIN);
    output->keeps_old = keeps_old;
    for (size_t i = 0; i < columns.count; i++)
        json_object_setn_new_nocheck(output->watch.names, columns.items[i].data,
                                     columns.items[i].size, json_boolean(is_of_records));
}

static void note_name(json_t *names, struct slice name, bool is_of_record)
{
    const json_t *known = json_object_getn(names, name.data, name.size);
    if (known ? is_of_record && json_is_false(known) : json_object_size(names) < RECORD_MOST_FIELDS)
        json_object_setn_new_nocheck(names, name.data, name.size, json_boolean(is_of_record));
}

static void name_watch_see(struct name_watch *watch, const struct row *row,
                           struct field_list *scratch)
{
    const struct shape *first = row->first ? row->first->shape : NULL,
                       *second = row->second ? row->second->shape : NULL;
    if (first == watch->shapes[0] && second == watch->shapes[1] && first != &shape_unlisted &&
        second != &shape_unlisted && row->edits == watch->edits &&
        row->edits->revision == watch->revision)
        return;
    *watch = (struct name_watch){watch->names, {first, second}, row->edits, row->edits->revision};
    row_fields(row, scratch);
    for (size_t i = 0; i < scratch->count; i++)
        note_name(watch->names, scratch->items[i].name,
                  row->first && text_list_find(row->edits->set, scratch->items[i].name) < 0);
}

static void see_record(struct lineage *lineage, struct name_watch *watch,
                       const struct record *record)
{
    if (record->data)
        name_watch_see(watch, &(struct row){&no_edits, .first = record}, &lineage->fields);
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

void lineage_see_batch(struct job *job, size_t index, const struct batch *batch)
{
    struct lineage *lineage = job->lineage;
    if (!lineage || !batch->file || !batch->file->place)
        return;
    if (!batch->file->noted)
        batch->file->noted = add_input(lineage, index, json_incref(batch->file->place));
    struct noted_input *input = batch->file->noted;
    input->rows += batch->count + batch->fault_count + batch->filtered + batch->totals;
    see_record(lineage, &input->watch, &batch->first);
    for (size_t i = 0; i < batch->count; i++)
        see_record(lineage, &input->watch, &entries_at(batch_entries(batch), i)->record);
    note_repeats(input, batch->file->dialect.shape);
    see_record(lineage, &(struct name_watch){.names = input->envelope}, &batch->first_as_read);
    if (job->inputs[index].settings->unwrap)
        see_record(lineage, &(struct name_watch){.names = input->unwrapped}, &batch->first);
}

static void see_row(struct row_watcher *watcher, const struct row *row)
{
    struct noted_output *output = (struct noted_output *)watcher;
    name_watch_see(&output->watch, row, &output->lineage->fields);
}

void lineage_watch_sink(struct job *job, struct file_sink *sink, enum output_role role)
{
    struct stat status;
    if (!job->lineage || !sink)
        return;
    struct noted_output *output = add_output(job->lineage, NULL, role);
    output->watcher.see = see_row;
    output->sink = sink;
    sink->watcher = &output->watcher;
    if (fstat(sink->output->descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
        output->before = place_of_descriptor(sink->output->descriptor);
}
