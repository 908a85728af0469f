#include "output/file_sink.h"

#include <unistd.h>

#include "input/field_check.h"
#include "output/file_formatter.h"
#include "output/gatherer.h"

enum {
    WRITE_SIZE = 128 << 10,
    MOST_BEHIND = 4 /* Times that. */
};

static bool is_barred(const struct file_sink *self)
{
    return self->failure && self->failure->kind != ERROR_NONE;
}

static bool drain(struct file_sink *self, struct error *error)
{
    if (is_barred(self)) {
        *error = *self->failure;
        return false;
    }
    if (self->pending.size && self->on_terminal)
        self->reporter->before_output(self->reporter);
    pthread_mutex_lock(&self->writing);
    if (self->failure_behind)
        *error = *self->failure_behind;
    bool written =
        !self->failure_behind && output_write(self->output, buffer_slice(&self->pending), error);
    pthread_mutex_unlock(&self->writing);
    self->pending.size = 0;
    return written;
}

static void start_behind(struct sink *base)
{
    struct file_sink *sink = (struct file_sink *)base;
    sink->writes_behind = !sink->on_terminal;
    buffer_reserve(&sink->pending, sink->write_size * (MOST_BEHIND + 1));
}

static bool set_aside(struct sink *base)
{
    struct file_sink *sink = (struct file_sink *)base;
    if (sink->pending.size < sink->write_size / 2 || !sink->writes_behind || is_barred(sink) ||
        pthread_mutex_trylock(&sink->writing))
        return false;
    if (sink->failure_behind) { /* What is pending stays, so that a drain comes and reports it. */
        pthread_mutex_unlock(&sink->writing);
        return false;
    }
    struct buffer full = sink->pending;
    sink->pending = sink->set_aside;
    sink->set_aside = full;
    buffer_reserve(&sink->pending, sink->write_size * (MOST_BEHIND + 1));
    return true;
}

static void write_behind(struct sink *base)
{
    struct file_sink *sink = (struct file_sink *)base;
    struct error error;
    if (!output_write(sink->output, buffer_slice(&sink->set_aside), &error))
        sink->failure_behind = memcpy(memory_alloc(sizeof error), &error, sizeof error);
    sink->set_aside.size = 0;

    pthread_mutex_unlock(&sink->writing);
}

/* A header, or an operator's own fields, shows a wrong name in --fields before any row is written.
 */
static bool sample_names(struct file_sink *self, const struct row *row, struct error *error)
{
    row_fields(row, &self->sample);
    for (size_t i = 0; i < self->sample.count; i++) {
        struct field *field = &self->sample.items[i];
        field->name = arena_copy(&self->sample.arena, field->name);
        field->value.data = arena_copy(&self->sample.arena, value_spelling(&field->value)).data;
    }
    for (size_t i = 0; self->sample.from_columns && i < self->pick.count; i++) {
        if (fields_at_path(&self->sample, self->pick.items[i]).type != VALUE_MISSING)
            continue;
        if (!field_check_judge(NULL, self->pick.items[i], NEED_EXPECTED, &self->sample, error))
            return error_prefix(error, "--fields: ");
    }
    return true;
}

/* That of the input, or 0 for JSON. Where nothing has shown one, a row that comes from the state
 * still shows how it was read. */
static char input_delimiter(const struct file_sink *self, const struct row *row)
{
    if (*self->first_shape)
        return (*self->first_shape)->delimiter;
    if (row && row->first)
        return row->first->shape->delimiter;
    return 0;
}

static void start(struct file_sink *self, const struct row *row)
{
    char delimiter = input_delimiter(self, row);
    enum output_format format = self->format;
    if (format == TO_AUTO)
        format = delimiter ? TO_CSV : TO_NDJSON;
    writer_init(&self->writer, format, (char)(self->format ? ',' : delimiter), self->decimal,
                self->pick);
    self->writer.protector.comments = self->comments;
    self->writer.style.adds_tabs = format == TO_TSV && delimiter != '\t';
    if (self->omitted_values) {
        self->writer.omitted = self->gathering->partition_by;
        self->writer.omitted_values = self->omitted_values;
    }
    self->started = true;
}

static bool explain_new_field(const struct file_sink *self, const struct row *row,
                              struct error *error)
{
    struct error cause = *error;
    error_write(error, ERROR_DATA, "%.400s to %.200s; %s", cause.message, self->output->name,
                self->is_main ? "list the columns with --fields A,B, or write NDJSON"
                              : "give that file the ending .ndjson");
    return row->first && row->first->origin && record_locate(row->first, error);
}

static inline bool drain_if_full(struct file_sink *self, struct error *error)
{
    size_t most = self->write_size * (self->writes_behind ? MOST_BEHIND : 1);
    return self->pending.size < most || drain(self, error);
}

static bool write_text(struct sink *sink, struct slice text, struct error *error)
{
    struct file_sink *self = (struct file_sink *)sink;
    buffer_add(&self->pending, text);
    return drain_if_full(self, error);
}

static bool take_text(struct sink *sink, struct buffer *text, struct error *error)
{
    struct file_sink *self = (struct file_sink *)sink;
    if (self->pending.size || text->size < self->write_size / 2)
        return write_text(sink, buffer_slice(text), error);
    struct buffer empty = self->pending;
    self->pending = *text;
    *text = empty;
    return drain_if_full(self, error);
}

static bool write_row(struct sink *sink, const struct row *row, struct error *error)
{
    struct file_sink *self = (struct file_sink *)sink;
    if (UNLIKELY(sink->rows == 1)) {
        if (!self->started)
            start(self, row);
        if (self->pick.count && !sample_names(self, row, error))
            return false;
    }
    if (UNLIKELY(self->watcher))
        self->watcher->see(self->watcher, row);
    if (UNLIKELY(!writer_add(&self->writer, row, &self->pending, error)))
        return explain_new_field(self, row, error);
    return drain_if_full(self, error);
}

bool file_sink_format_row(struct file_sink *sink, const struct row *row, struct buffer *out,
                          struct error *error)
{
    return writer_add(&sink->writer, row, out, error) || explain_new_field(sink, row, error);
}

bool file_sink_write_bytes(struct file_sink *sink, struct slice bytes, struct error *error)
{
    return drain(sink, error) && output_write(sink->output, bytes, error);
}

static bool hand_over(struct file_sink *self, const struct row *row, struct error *error)
{
    if (UNLIKELY(!self->sample.count)) {
        if (!self->started)
            start(self, row);
        if (!sample_names(self, row, error))
            return false;
    }
    if (UNLIKELY(self->watcher))
        self->watcher->see(self->watcher, row);
    return self->gatherer->add(self->gatherer, row, error);
}

static bool gather_row(struct sink *sink, const struct row *row, struct error *error)
{
    struct memory_meter *meter = memory_charge_to(NULL);
    bool gathered = hand_over((struct file_sink *)sink, row, error);
    memory_charge_to(meter);
    return gathered;
}

static struct row_formatter *open_gatherers_formatter(struct sink *sink)
{
    struct gatherer *gatherer = ((struct file_sink *)sink)->gatherer;
    return gatherer->open_formatter ? gatherer->open_formatter(gatherer) : NULL;
}

static bool gather_text(struct sink *sink, struct slice text, struct error *error)
{
    struct gatherer *gatherer = ((struct file_sink *)sink)->gatherer;
    struct memory_meter *meter = memory_charge_to(NULL);
    bool gathered = gatherer->add_formatted(gatherer, text, error);
    memory_charge_to(meter);
    return gathered;
}

static bool gather_buffer(struct sink *sink, struct buffer *text, struct error *error)
{
    return gather_text(sink, buffer_slice(text), error);
}

static bool expect_row(struct sink *sink, const struct row *row)
{
    struct file_sink *self = (struct file_sink *)sink;
    if (!self->started)
        start(self, row);
    if (!self->gatherer)
        return writer_expect(&self->writer, row);
    struct memory_meter *meter = memory_charge_to(NULL);
    bool is_needed = self->gatherer->expect(self->gatherer, row);
    memory_charge_to(meter);
    return is_needed;
}

void file_sink_init(struct file_sink *sink)
{
    static const struct writing_behind behind = {start_behind, set_aside, write_behind};
    static const struct formatting formatting = {file_formatter_open, write_text, take_text};
    static const struct formatting gathering = {open_gatherers_formatter, gather_text,
                                                gather_buffer};
    sink->sink.behind = sink->gatherer ? NULL : &behind;
    sink->sink.formatting = sink->gatherer ? &gathering : &formatting;
    sink->sink.expect = expect_row;
    sink->sink.write = sink->gatherer ? gather_row : write_row;
    pthread_mutex_init(&sink->writing, NULL);
    sink->write_size = sink->write_size ? MIN(sink->write_size, WRITE_SIZE) : WRITE_SIZE;
    struct memory_meter *meter = memory_charge_to(NULL); /* The operator is not charged for this. */
    buffer_reserve(&sink->pending, sink->write_size * 2);
    memory_charge_to(meter);
    sink->on_terminal = isatty(sink->output->descriptor);
}

void file_sink_release(struct file_sink *sink)
{
    if (sink->gatherer && sink->gatherer->close)
        sink->gatherer->close(sink->gatherer);
    writer_release(&sink->writer);
    buffer_release(&sink->pending);
    buffer_release(&sink->set_aside);
    memory_free(sink->failure_behind);
    pthread_mutex_destroy(&sink->writing);
    fields_release(&sink->sample);
}

bool file_sink_flush(struct file_sink *sink, struct error *error)
{
    if (sink->gatherer || sink->flushed_rows == sink->sink.rows)
        return true;
    sink->flushed_rows = sink->sink.rows;
    /* Elsewhere a table's alignment must not depend on when the input paused. */
    if (sink->on_terminal)
        writer_flush(&sink->writer, &sink->pending);
    return drain(sink, error) && output_flush(sink->output, error);
}

static void write_lone_header(struct file_sink *self)
{
    const struct shape *shape = *self->first_shape;
    bool is_delimited = shape && shape->delimiter;
    bool has_columns = self->form.has_record && is_delimited && shape->names.count;
    /* An input with no bytes gives an output with none, even if a state has shown a delimiter. */
    if (self->format == TO_AUTO && is_delimited && !shape->names.count)
        return;
    if (!self->pick.count && (self->form.has_record ? !has_columns : !self->form.edits->set.count))
        return;
    struct value *nulls = memory_zeroed(self->form.edits->set.count, sizeof *nulls);
    struct record empty = {.data = "", .shape = shape};
    if (!self->started)
        start(self, NULL);
    writer_add_header(&self->writer,
                      &(struct row){self->form.edits, nulls, has_columns ? &empty : NULL, NULL},
                      &self->pending);
    memory_free(nulls);
}

static bool check_picked(struct file_sink *self, struct error *error)
{
    for (size_t i = 0; self->sink.rows && i < self->pick.count; i++) {
        struct error finding;
        if (self->writer.picked[i])
            continue;
        bool tolerable =
            field_check_judge(NULL, self->pick.items[i], NEED_EXPECTED, &self->sample, &finding);
        error_write_prefix(&finding, "--fields: ");
        if (!tolerable && !self->is_one_batch)
            return error_data(error, "%s", finding.message);
        self->reporter->warn(self->reporter, finding.message);
    }
    return true;
}

bool file_sink_catch_up(struct file_sink *sink, struct error *error)
{
    if (!sink->gatherer)
        return true;
    struct memory_meter *meter = memory_charge_to(NULL);
    bool has_caught_up = sink->gatherer->catch_up(sink->gatherer, error);
    memory_charge_to(meter);
    return has_caught_up;
}

bool file_sink_settle(struct file_sink *sink, struct error *error)
{
    struct gatherer *gatherer = sink->gatherer;
    if (!gatherer || gatherer->is_finished)
        return true;
    gatherer->is_finished = true;
    struct memory_meter *meter = memory_charge_to(NULL);
    bool settled = file_sink_catch_up(sink, error) && check_picked(sink, error) &&
                   gatherer->finish(gatherer, error);
    memory_charge_to(meter);
    return settled;
}

bool file_sink_finish(struct file_sink *sink, bool complete, struct error *error)
{
    if (complete && *sink->writer.ambiguous.text) {
        struct error warning;
        error_write(
            &warning, ERROR_DATA,
            "%.200s: %s came from a file with semicolons, where it may be thousands, and now reads "
            "as a fraction; say which sign is decimal with --decimal point or --decimal comma",
            sink->output->name, sink->writer.ambiguous.text);
        sink->reporter->warn(sink->reporter, warning.message);
    }
    if (sink->gatherer) /* A Parquet file that is cut short gets no footer. */
        return !complete || file_sink_settle(sink, error);
    if (complete && !sink->sink.rows)
        write_lone_header(sink);
    writer_flush(&sink->writer, &sink->pending);
    return drain(sink, error) && (!complete || check_picked(sink, error));
}
