#include "output/partition_formatter.h"

#include "output/file_formatter.h"
#include "output/partition_names.h"
#include "value/time/trial.h"

/* This comes before a row's line, and its folder after. */
struct line_sizes {
    size_t text, folder;
};

struct partition_formatter {
    struct row_formatter base;
    struct row_formatter *lines;
    struct partition_names names;
    struct time_trial trial;
    struct buffer covered_folder;
    bool *sink_has_seen;
    bool is_seen[];
};

static bool is_covered(struct partition_formatter *self, struct slice folder)
{
    bool holds = false;
    struct error ignored;
    if (!self->names.slice.count || slice_equal(folder, buffer_slice(&self->covered_folder)))
        return true;
    bool is_tested = partition_names_test(&self->names, folder, &holds, &ignored);
    if (!time_trial_is_quiet(&self->trial) || !is_tested || !holds)
        return false;
    self->covered_folder.size = 0;
    buffer_add(&self->covered_folder, folder);
    return true;
}

static bool add_line(struct partition_formatter *self, const struct row *row, struct buffer *out)
{
    size_t start = out->size, text_start = start + sizeof(struct line_sizes);
    buffer_reserve(out, sizeof(struct line_sizes));
    out->size = text_start;
    if (!self->lines->format(self->lines, row, out))
        return false;
    size_t folder_start = out->size;
    const struct value *values = file_formatter_omitted_values(self->lines);
    struct error ignored;
    if (!partition_names_add(&self->names, values, out, &ignored) ||
        !is_covered(self, slice_from(buffer_slice(out), folder_start)))
        return false;
    for (size_t i = 0; i < self->names.columns.count; i++)
        self->is_seen[i] |= values[i].type != VALUE_MISSING;
    struct line_sizes sizes = {folder_start - text_start, out->size - folder_start};
    memcpy(out->data + start, &sizes, sizeof sizes);
    return true;
}

/* The sink reports a row that can have no folder. */
static bool format(struct row_formatter *base, const struct row *row, struct buffer *out)
{
    size_t start = out->size;
    if (LIKELY(add_line((struct partition_formatter *)base, row, out)))
        return true;
    out->size = start;
    return false;
}

static void close_formatter(struct row_formatter *base)
{
    struct partition_formatter *self = (struct partition_formatter *)base;
    for (size_t i = 0; i < self->names.columns.count; i++)
        self->sink_has_seen[i] |= self->is_seen[i];
    self->lines->close(self->lines);
    partition_names_release(&self->names);
    time_trial_release(&self->trial);
    buffer_release(&self->covered_folder);
    memory_free(self);
}

struct row_formatter *partition_formatter_open(struct file_sink *sink, bool *is_seen)
{
    struct row_formatter *lines = file_formatter_open(&sink->sink);
    if (!lines)
        return NULL;
    struct partition_formatter *self =
        memory_zeroed(1, sizeof *self + sink->gathering->partition_by.count * sizeof(bool));
    self->base = (struct row_formatter){.format = format, .close = close_formatter};
    self->lines = lines;
    self->sink_has_seen = is_seen;
    if (!partition_names_init(&self->names, sink, &(struct error){0})) {
        close_formatter(&self->base);
        return NULL;
    }
    partition_names_begin(&self->names, NULL);
    struct time_format *times = &self->names.slice.context.time_format;
    *times = time_trial_lend(&self->trial, times);
    return &self->base;
}

struct partition_line partition_line_take(struct slice *formatted)
{
    struct line_sizes sizes;
    memcpy(&sizes, formatted->data, sizeof sizes);
    struct slice text = {formatted->data + sizeof sizes, sizes.text};
    *formatted = slice_from(*formatted, sizeof sizes + sizes.text + sizes.folder);
    return (struct partition_line){.folder = {slice_end(text), sizes.folder}, .text = text};
}
