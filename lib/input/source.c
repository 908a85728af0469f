#include "input/source.h"

#include "input/lookahead.h"
#include "input/place.h"
#include "input/text_reader.h"

struct file_source {
    struct source source;
    const struct plan *plan;
    struct lookahead lookahead;
    struct opening *opening;    /* NULL between files. */
    struct file_reader *reader; /* NULL until the file is recognised. */
    struct file_reader *text_reader;
    struct source_file *last_file;
    bool has_failed;
};

static void adopt_file(struct file_source *self, struct source_file *file)
{
    const struct table_snapshot *table = file->listed->table;
    struct source_file *previous = self->last_file;
    file->previous = previous;
    self->last_file = file;
    if (table && previous && previous->listed->table == table)
        file->first_of_table = previous->first_of_table ? previous->first_of_table : previous;
    else if (table && self->plan->notes_places)
        file->place = place_of_path(table->folder);
}

static void finish_file(struct file_source *self)
{
    lookahead_finish(&self->lookahead);
    self->opening = NULL;
    self->reader = NULL;
    self->source.backlog = NULL;
}

/* False if it must wait. Otherwise it has a reader, or the batch has a failure. */
static bool choose_reader(struct file_source *self, struct batch *batch)
{
    struct opening *opening = self->opening;
    bool is_recognised = opening_recognise(opening);
    self->source.backlog = opening->backlog;
    self->source.descriptor = opening->input ? opening->input->descriptor : -1;
    if (!is_recognised)
        return false;
    if (opening->failure) {
        batch->failure = *opening->failure;
    } else if (opening->typed) {
        self->reader = opening->typed;
        lookahead_share(&self->lookahead);
    } else {
        self->reader = self->text_reader;
        text_reader_begin(self->reader, opening->file, opening->input, opening->regular);
    }
    return true;
}

static enum read_result read_batch(struct source *source, struct batch *batch)
{
    struct file_source *self = (struct file_source *)source;
    batch_drop_part(batch);
    batch->failure.kind = ERROR_NONE;
    batch->failure_has_line = batch->is_part_of_record = false;
    batch->elements_before = batch->block.size = 0;
    if (self->has_failed)
        return READ_END;
    if (!self->opening) {
        self->opening = lookahead_take(&self->lookahead);
        if (!self->opening)
            return READ_END;
        adopt_file(self, self->opening->file);
    }
    if (!self->reader && !choose_reader(self, batch))
        return READ_BLOCKED;
    if (self->reader && !self->reader->read(self->reader, batch))
        return READ_BLOCKED;
    batch->file = self->last_file;
    source->has_window =
        self->reader && self->opening->inflated && input_has_window(self->opening->inflated);
    self->has_failed = batch->failure.kind != ERROR_NONE;
    if (!self->reader || self->reader->is_done)
        finish_file(self);
    return READ_DATA;
}

static bool work_ahead(struct source *source)
{
    return lookahead_work(&((struct file_source *)source)->lookahead);
}

static void close_source(struct source *source)
{
    struct file_source *self = (struct file_source *)source;
    if (self->opening)
        finish_file(self);
    lookahead_release(&self->lookahead);
    self->text_reader->close(self->text_reader);
    for (struct source_file *file = self->last_file, *previous; file; file = previous) {
        previous = file->previous;
        source_file_free(file);
    }
    memory_free(self);
}

struct source *source_of_files(const struct plan *plan, size_t first, size_t count)
{
    struct file_source *self = memory_alloc(sizeof *self);
    *self = (struct file_source){.source = {.read = read_batch,
                                            .work_ahead = work_ahead,
                                            .close = close_source,
                                            .descriptor = -1},
                                 .plan = plan,
                                 .text_reader = text_reader_open(plan, count < plan->files->count)};
    lookahead_init(&self->lookahead, plan, count ? plan->files->items + first : NULL, count);
    return &self->source;
}
