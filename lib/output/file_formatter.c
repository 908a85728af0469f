#include "output/file_formatter.h"

struct file_formatter {
    struct row_formatter base;
    struct file_sink *sink;
    struct writer writer;
};

/* The sink reports a row that does not fit, and the first number that became ambiguous. */
static bool format(struct row_formatter *base, const struct row *row, struct buffer *out)
{
    struct writer *writer = &((struct file_formatter *)base)->writer;
    size_t start = out->size;
    char was_ambiguous = *writer->ambiguous.text;
    struct error ignored;
    if (LIKELY(writer_add(writer, row, out, &ignored) && *writer->ambiguous.text == was_ambiguous))
        return true;
    out->size = start;
    return false;
}

static void close_formatter(struct row_formatter *base)
{
    struct file_formatter *self = (struct file_formatter *)base;
    for (size_t i = 0; i < self->writer.pick.count; i++)
        self->sink->writer.picked[i] |= self->writer.picked[i];
    writer_release(&self->writer);
    memory_free(self);
}

struct row_formatter *file_formatter_open(struct sink *base)
{
    struct file_sink *sink = (struct file_sink *)base;
    if (!base->rows || sink->watcher || !writer_is_settled(&sink->writer))
        return NULL;
    struct file_formatter *self = memory_alloc(sizeof *self);
    self->base = (struct row_formatter){.format = format, .close = close_formatter};
    self->sink = sink;
    writer_init_copy(&self->writer, &sink->writer);
    return &self->base;
}

const struct value *file_formatter_omitted_values(const struct row_formatter *formatter)
{
    return ((const struct file_formatter *)formatter)->writer.omitted_values;
}
