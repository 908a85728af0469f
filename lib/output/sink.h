/* A sink takes rows. Whoever writes to one never looks inside it. Most write a file
 * (output/file_sink.h), and some only gather the rows or pass them on. */
#ifndef ETIDE_OUTPUT_SINK_H
#define ETIDE_OUTPUT_SINK_H

#include "base/buffer.h"
#include "format/row.h"

struct sink;

/* So that the next rows can be made while the last are compressed and written. After `start`, if
 * `set_aside` is true, the same thread must call `write`, and others may use the sink in between.
 * A failure shows in a later call. */
struct writing_behind {
    void (*start)(struct sink *sink);
    bool (*set_aside)(struct sink *sink);
    void (*write)(struct sink *sink);
};

/* Makes the text of a sink's rows on another thread. */
struct row_formatter {
    /* Appends the row. False, with nothing appended, if the sink must be given this one itself. */
    bool (*format)(struct row_formatter *formatter, const struct row *row, struct buffer *out);
    /* This uses the sink too. */
    void (*close)(struct row_formatter *formatter);
};

struct formatting {
    /* NULL while a row's text still depends on the rows before it, as the first row's does. */
    struct row_formatter *(*open)(struct sink *sink);
    bool (*write)(struct sink *sink, struct slice text, struct error *error);
    /* The same for all that `text` holds. It may leave another buffer in its place. */
    bool (*take)(struct sink *sink, struct buffer *text, struct error *error);
};

struct sink {
    bool (*write)(struct sink *sink, const struct row *row, struct error *error);
    /* Optional: a row like this will come, so a header needs its fields. False if none needs any.
     */
    bool (*expect)(struct sink *sink, const struct row *row);
    const struct writing_behind *behind; /* Optional. */
    const struct formatting *formatting; /* Optional. */
    uint64_t rows;
};

static inline bool sink_write(struct sink *sink, const struct row *row, struct error *error)
{
    sink->rows++;
    return sink->write(sink, row, error);
}

static inline struct row_formatter *sink_open_formatter(struct sink *sink)
{
    return sink->formatting ? sink->formatting->open(sink) : NULL;
}

static inline bool sink_can_format_anywhere(struct sink *sink)
{
    struct row_formatter *formatter = sink_open_formatter(sink);
    if (formatter)
        formatter->close(formatter);
    return formatter != NULL;
}

/* Takes that many rows as its formatters have made them. */
static inline bool sink_write_text(struct sink *sink, struct slice text, uint64_t rows,
                                   struct error *error)
{
    sink->rows += rows;
    return sink->formatting->write(sink, text, error);
}

static inline bool sink_take_text(struct sink *sink, struct buffer *text, uint64_t rows,
                                  struct error *error)
{
    sink->rows += rows;
    return sink->formatting->take(sink, text, error);
}

/* What a sink's rows will be like, so that CSV has its header even when there are none. */
struct row_form {
    const struct row_edits *edits; /* Borrowed. */
    bool has_record;               /* The rows are records of the first input, edited. */
};

#endif
