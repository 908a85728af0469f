/* What the start of each file shows: the input's names and types, and what deserves a warning. */
#include "run/job.h"

#include "input/constants.h"
#include "input/typed/layout.h"
#include "run/read_files.h"

static void note_format(struct job *job, size_t index, const struct dialect *dialect)
{
    struct input_facts *input = &job->context.inputs[index];
    if (index == 0 && job->assumes_format) {
        job->assumes_format = false;
        input->first_shape = NULL;
    }
    if (!input->first_shape)
        input->first_shape = dialect->shape ? dialect->shape : &shape_unlisted;
}

static void begin_file(struct job *job, size_t index, const struct source_file *file)
{
    struct input_facts *input = &job->context.inputs[index];
    const struct dialect *dialect = &file->dialect;
    input->has_content |= dialect->syntax != SYNTAX_NONE;
    input->has_cells |= dialect->syntax == SYNTAX_CSV;
    if (dialect->syntax)
        note_format(job, index, dialect);
    for (size_t i = 0; i < dialect->column_count; i++) {
        struct slice name = input->plan->scanned.items[i];
        bool absent = dialect->columns[i] < 0 && text_list_find(input->plan->expected, name) >= 0;
        absent &= !constants_reach(file->listed->constants, name);
        if (absent && text_list_find(input->plan->scanned, name) == (int)i)
            context_warn(&job->context, "%s: no column %s, so it is null in this file", file->name,
                         phrase_quoted(name).text);
        job->seen[index][i] |= dialect->columns[i] >= 0;
    }
    for (size_t i = 0; dialect->shape && i < dialect->shape->distinct.count; i++) {
        struct slice name = dialect->shape->names.items[i],
                     distinct = dialect->shape->distinct.items[i];
        if (!name.size || slice_equal(name, distinct))
            continue;
        context_warn(
            &job->context,
            "%s: more than one column is called %s, so where names must differ the next is "
            "%s; name them all with --skip %llu --header A,B",
            file->name, phrase_quoted(name).text, phrase_quoted(distinct).text,
            (unsigned long long)file->next_line - 1);
        break;
    }
    if (file->title_lines)
        context_warn(&job->context, "%s: skipped %zu title line%s above the header", file->name,
                     file->title_lines, file->title_lines > 1 ? "s" : "");
}

/* Of an input's typed files, only the first that lacks a column is named. */
static void begin_typed_file(struct job *job, size_t index, const struct batch *batch)
{
    struct input_facts *input = &job->context.inputs[index];
    const struct plan *plan = input->plan;
    const struct typed_layout *layout = batch->part->layout;
    for (size_t i = 0; i < plan->scanned.count && !plan->has_own_files; i++) {
        struct slice name = plan->scanned.items[i];
        if (!typed_layout_lacks(layout, plan, batch->file, i) ||
            text_list_find(job->lacking, name) >= 0)
            continue;
        arena_append(&job->context.arena, &job->lacking, name);
        context_warn(&job->context, "%s: no column %s, so it is null in this file and any like it",
                     batch->file->name, phrase_quoted(name).text);
    }
    if (job->context.description.needs_types && !input->columns) {
        input_types_add(&job->input_types[index], layout->columns);
        input->columns = input_types_result(&job->input_types[index]);
    }
}

/* The names of a typed file are known even if it has no row, or --where drops them all unread. */
static void take_sample(struct input_facts *input, const struct batch *batch)
{
    struct entry first = {.record = batch->first};
    if (input->sample)
        return;
    if (!first.record.data && batch->part && !plan_spreads(input->plan)) {
        first.record = batch->part->layout->stand_in;
        first.record.origin = &batch->origin;
        input->is_sample_header = true;
    }
    if (first.record.data)
        input->sample = entry_copy(&first, 0);
}

void job_note_batch(struct job *job, size_t index, const struct batch *batch, bool is_first)
{
    if (is_first && (batch->block.size || !batch->failure.kind))
        begin_file(job, index, batch->file);
    if (is_first && batch->part)
        begin_typed_file(job, index, batch);
    if (batch->count)
        job_match_file(job, index, batch);
    read_files_see(job->read_files, index, batch, is_first);
    take_sample(&job->context.inputs[index], batch);
}
