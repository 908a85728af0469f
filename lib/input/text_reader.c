#include "input/text_reader.h"

#include "format/comments.h"
#include "format/framer.h"
#include "format/json/long_array.h"
#include "format/log/reader.h"
#include "input/field_check.h"
#include "input/followed_batch.h"
#include "input/skipped_line.h"
#include "io/process/followed.h"
#include "io/process/guard.h"
#include "value/time/now.h"

enum {
    /* A block and its entries take about this much, and so fit a core's second-level cache. */
    BATCH_BYTES = 320 << 10,
    LARGEST_BLOCK = 128 << 10,
    /* A small block, from which to learn how long the records are. */
    FIRST_BLOCK = 16 << 10,
    SAMPLE_BYTES = 2048,
    EAGER_SNIFF_BYTES = 1 << 20
};

struct text_reader {
    struct file_reader base;
    const struct plan *plan;
    size_t block_size;
    struct followed_batch batch;
    struct dialect_options options; /* The plan's, and the format of such a batch. */

    struct input *input;
    struct input *regular; /* NULL if it is none, or is not to be read in ranges. */
    uint64_t bytes_read;
    struct ranged_file *ranges; /* While they are being dealt. */
    struct source_file *file;
    struct block pending;
    size_t framed; /* Bytes of `pending` that are whole records. */
    struct framer framer;
    struct comment_eraser eraser;
    size_t held; /* Bytes at the end of `pending` that may start a comment, and are not framed. */

    struct saved_log_state log; /* After the last block that was delivered. */

    struct long_array long_array;

    bool sniffed, past_mark;
    bool has_line_end; /* Until it is sniffed: whether one has been read. */
    uint64_t lines_to_skip;
    size_t sniffed_size;
};

static void consume(struct text_reader *self, size_t size)
{
    struct slice text = {block_text(&self->pending).data, size};
    self->file->next_line +=
        slice_count(text, (char)(self->file->dialect.newline == '\r' ? '\r' : '\n'));
    self->pending.start += size;
    self->pending.size -= size;
}

/* A small file is one block, which starts no threads. */
static size_t first_block_size(const struct plan *plan, const struct input *regular)
{
    if (plan->settings->block_size)
        return plan->settings->block_size;
    return regular && input_size(regular) > LARGEST_BLOCK ? FIRST_BLOCK : LARGEST_BLOCK;
}

void text_reader_begin(struct file_reader *reader, struct source_file *file, struct input *input,
                       struct input *regular)
{
    struct text_reader *self = (struct text_reader *)reader;
    reader->is_done = false;
    self->file = file;
    self->input = input;
    self->regular = regular;
    self->bytes_read = 0;
    self->block_size = first_block_size(self->plan, regular);
    self->pending.start = self->pending.size = self->framed = self->sniffed_size = self->held = 0;
    self->sniffed = self->past_mark = self->has_line_end = false;
    log_state_begin_file(&self->log.state);
    self->lines_to_skip = self->plan->dialect.skip;
    self->options = self->plan->dialect;
    self->batch = followed_batch_of(input->descriptor);
    followed_batch_advise(&self->batch, &self->options);
    if (followed()->job && self->options.format == FROM_SYSLOG && !self->options.year)
        year_tracker_init_before(&self->log.state.year, time_now());
}

/* With its LF, CRLF or CR; 0 if its end is not known yet. */
static size_t line_size(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\n' ||
            (text.data[i] == '\r' && i + 1 < text.size && text.data[i + 1] != '\n'))
            return i + 1;
    return 0;
}

/* Takes a byte-order mark and the lines of --skip. False while more of them may follow. */
static bool skip_prologue(struct text_reader *self, bool ended)
{
    const struct slice mark = SLICE(BYTE_ORDER_MARK);
    struct slice text = block_text(&self->pending);
    if (!self->past_mark && !ended && slice_starts_with(mark, text) && text.size < mark.size)
        return false;
    if (!self->past_mark && slice_starts_with(text, mark))
        consume(self, mark.size);
    self->past_mark = true;
    for (; self->lines_to_skip; self->lines_to_skip--) {
        text = block_text(&self->pending);
        size_t size = line_size(text);
        if (!size && !ended)
            return false;
        if (self->file->place)
            skipped_line_note((struct slice){text.data, size}, &self->plan->dialect,
                              self->file->place);
        self->pending.start += size ? size : text.size;
        self->pending.size -= size ? size : text.size;
        self->file->next_line++;
    }
    return true;
}

static void frame(struct text_reader *self, size_t from)
{
    struct slice text = block_text(&self->pending);
    if (self->eraser.comments.count) {
        from -= self->held;
        char *fresh = self->pending.memory + self->pending.start + from;
        text.size = from + comment_eraser_advance(&self->eraser, fresh, text.size - from);
        self->held = self->pending.size - text.size;
    }
    const char *boundary = framer_advance(&self->framer, slice_from(text, from));
    if (boundary)
        self->framed = (size_t)(boundary - text.data);
}

/* Tries to find the file's dialect in the pending bytes, and sets `sniffed` if it has. It is no
 * failure that more must be read first. */
static bool sniff(struct text_reader *self, bool ended, struct error *error)
{
    const struct plan *plan = self->plan;
    struct source_file *file = self->file;
    struct slice unread = block_text(&self->pending);
    const char *guard_line = guard_find(unread, file->name, error);
    if (!skip_prologue(self, ended))
        return !guard_line;
    if (guard_line && guard_line < block_text(&self->pending).data)
        return false; /* The guard's line was among those of --skip. */
    self->sniffed_size = self->pending.size;
    struct sniff sniff = {.options = &self->options,
                          .kernels = plan->kernels,
                          .shapes = plan->shapes,
                          .expected = plan->expected,
                          .text = block_text(&self->pending),
                          .ended = ended,
                          .doubts = &file->doubts};
    if (guard_line) { /* What comes before it is read as usual, and the decoder reports it. */
        sniff.text = slice_between(sniff.text.data, guard_line);
        sniff.ended = true;
    }
    struct error reason;
    enum sniff_result result = dialect_sniff(&sniff, &file->dialect, &reason);
    if (result == SNIFF_MORE)
        return true;
    bool usable = result == SNIFF_DONE;
    if (usable) {
        consume(self, sniff.consumed);
        usable = followed_batch_check(&self->batch, &file->dialect, file->next_line - 1, &reason);
        if (usable && file->dialect.syntax == SYNTAX_CSV)
            usable = field_check_bind_header(plan, file, &reason);
    }
    if (guard_line && (!usable || !file->dialect.syntax))
        return false; /* With the error that guard_find wrote. */
    if (*sniff.advice.text && usable)
        doubts_raise(&file->doubts, "%s", sniff.advice.text);
    if (!usable) {
        if (*sniff.advice.text)
            error_write_note(&reason, "%s", sniff.advice.text);
        bool is_past_header = sniff.consumed && file->next_line > 1;
        unsigned long long line = file->next_line - is_past_header;
        return error_set(error, reason.kind, "%s:%llu: %s", file->name, line, reason.message);
    }
    error->kind = ERROR_NONE;
    file->title_lines = sniff.title_lines;
    file->dialect.totals = plan->totals;
    self->sniffed = true;
    comment_eraser_init(&self->eraser, plan->dialect.comments, &file->dialect);
    framer_init(&self->framer, &file->dialect, plan->kernels);
    frame(self, 0);
    return true;
}

/* The batch gets the pending block's memory, and the bytes from `from` on move to the batch's. */
static void exchange(struct text_reader *self, struct batch *batch, size_t from)
{
    block_reserve(&self->pending, 0);
    struct slice rest = slice_from(block_text(&self->pending), from);
    struct block other = {.memory = batch->block.memory,
                          .capacity = batch->block.capacity,
                          .start = (self->pending.start + from) % BLOCK_PAGE,
                          .size = 0};
    block_reserve(&other, rest.size);
    memcpy(other.memory + other.start, rest.data, rest.size);
    other.size = rest.size;
    batch->block = self->pending;
    batch->block.size = from;
    self->pending = other;
}

/* Gives the batch the state of the log at its start, and moves on to that at its end. */
static void follow_log(struct text_reader *self, struct batch *batch)
{
    const struct log_format *format = self->file->dialect.log;
    if (!format || !format->skim)
        return;
    struct log_state state = self->log.state;
    log_state_save(&batch->log, &state);
    format->skim(&state, block_text(&batch->block));
    log_state_save(&self->log, &state);
}

/* Narrow records make many entries, which may take ten times the memory of their text. */
static void choose_block_size(struct text_reader *self, struct slice text)
{
    if (self->plan->settings->block_size || !self->sniffed || text.size < SAMPLE_BYTES)
        return;
    struct slice sample = slice_from(text, text.size - SAMPLE_BYTES);
    size_t lines = slice_count(sample, self->file->dialect.newline);
    size_t taken = SAMPLE_BYTES + lines * entry_size(self->plan->request.count);
    size_t size = (size_t)BATCH_BYTES * SAMPLE_BYTES / taken;
    self->block_size = MIN(MAX(size - size % BLOCK_PAGE, BLOCK_PAGE), LARGEST_BLOCK);
}

static bool deliver(struct text_reader *self, struct batch *batch, size_t size)
{
    exchange(self, batch, size);
    follow_log(self, batch);
    choose_block_size(self, block_text(&batch->block));
    self->framed = 0;
    return true;
}

static bool end_file(struct text_reader *self, struct batch *batch)
{
    struct error *error = &batch->failure;
    self->base.is_done = true;
    if (!self->sniffed && !sniff(self, true, error))
        return deliver(self, batch, 0);
    bool has_records = self->file->dialect.syntax && !self->long_array.is_open;
    if (guard_find(slice_from(block_text(&self->pending), self->framed), self->file->name, error))
        return deliver(self, batch, has_records ? self->pending.size : 0);
    if (self->long_array.is_open)
        error_write(error, ERROR_DATA, "the array of --unwrap never ends; is the file cut short?");
    batch->failure_has_line = self->long_array.is_open || !framer_finish(&self->framer, error);
    return deliver(self, batch, has_records ? self->pending.size : 0);
}

static enum read_result read_more(struct text_reader *self, struct error *error)
{
    size_t before = self->pending.size, unfinished = before - self->framed;
    size_t size = MAX(before < self->block_size ? self->block_size - before : self->block_size,
                      INPUT_LEAST_ROOM);
    /* So that a record just past the limit is refused however the reads happen to fall. */
    size = MIN(size,
               MAX(RECORD_MOST_BYTES + 1 - MIN(unfinished, RECORD_MOST_BYTES), INPUT_LEAST_ROOM));
    block_reserve(&self->pending, size);
    enum read_result result = self->input->read(
        self->input, self->pending.memory + self->pending.start + before, &size, error);
    if (result != READ_DATA)
        return result;
    self->pending.size += size;
    self->bytes_read += size;
    const char *fresh = block_text(&self->pending).data + before;
    if (self->sniffed)
        frame(self, before);
    else if (!self->has_line_end)
        self->has_line_end = memchr(fresh, '\n', size) || memchr(fresh, '\r', size);
    return READ_DATA;
}

/* Sniffing starts over each time, so a very long first record is not tried on each read. */
static bool is_worth_sniffing(const struct text_reader *self, bool is_blocked)
{
    size_t size = self->pending.size;
    if (self->sniffed || size <= self->sniffed_size)
        return false;
    return size < EAGER_SNIFF_BYTES || size > self->sniffed_size * 2 || size > RECORD_MOST_BYTES ||
           (is_blocked && self->has_line_end);
}

/* Whether the pending bytes start with a record that can be read in parts. */
static bool open_long_array(struct text_reader *self)
{
    struct text_list unwrap = self->plan->unwrap_edits.drop;
    enum syntax syntax = self->file->dialect.syntax;
    bool is_json = syntax == SYNTAX_JSON_LINES || syntax == SYNTAX_JSON_DOCUMENT;
    return is_json && unwrap.count && !self->framed && !self->long_array.is_open &&
           long_array_open(&self->long_array, block_text(&self->pending), unwrap.items[0]);
}

/* Fills the batch with the next part of a long array, or with a failure. False if more must be read
 * first. */
static bool deliver_part(struct text_reader *self, struct batch *batch)
{
    struct slice text = block_text(&self->pending);
    struct long_array_part part;
    if (!long_array_cut(&self->long_array, text, &part, &batch->failure)) {
        batch->failure_has_line = true;
        deliver(self, batch, 0);
        return true;
    }
    if (!part.used)
        return false;
    struct block *block = &batch->block;
    block->start = block->size = 0;
    block_reserve(block, part.head.size + part.size + part.tail.size);
    char *to = slice_copy(block->memory, part.head);
    to = slice_copy(slice_copy(to, (struct slice){text.data, part.size}), part.tail);
    block->size = (size_t)(to - block->memory);
    batch->is_part_of_record = true;
    batch->elements_before = part.elements_before;
    self->pending.start += part.used;
    self->pending.size -= part.used;
    self->framed -= MIN(self->framed, part.used);
    return true;
}

static bool read_block(struct text_reader *self, struct batch *batch)
{
    struct error *error = &batch->failure;
    /* Read into the batch's own memory, which is likely in this core's cache. */
    if (self->pending.size < BLOCK_PAGE)
        exchange(self, batch, 0);
    for (;;) {
        if (self->long_array.is_open && deliver_part(self, batch))
            return true;
        enum read_result result = read_more(self, error);
        if (result == READ_END)
            return end_file(self, batch);
        if (result == READ_FAILED)
            return deliver(self, batch, self->framed);
        if (self->long_array.is_open && result == READ_DATA &&
            self->long_array.followed <= RECORD_MOST_BYTES)
            continue;
        if (is_worth_sniffing(self, result == READ_BLOCKED) && !sniff(self, false, error))
            return deliver(self, batch, 0);
        if (self->sniffed && !framer_check(&self->framer, error)) {
            batch->failure_has_line = true;
            return deliver(self, batch, self->framed);
        }
        if (self->pending.size - self->framed > RECORD_MOST_BYTES) {
            if (open_long_array(self))
                continue;
            batch_refuse_long_record(batch);
            return deliver(self, batch, self->framed);
        }
        if (self->framed && (result == READ_BLOCKED || self->pending.size >= self->block_size))
            return deliver(self, batch, self->framed);
        if (result == READ_BLOCKED)
            return false;
    }
}

/* Whether a block can be read without seeing all the text before it. With --unwrap, a record may
 * have to be read in parts. */
static bool suits_ranges(const struct text_reader *self)
{
    const struct dialect *dialect = &self->file->dialect;
    if (self->eraser.comments.count || self->plan->unwrap_edits.drop.count)
        return false;
    if (dialect->syntax == SYNTAX_LOG)
        return !dialect->log->skim;
    return dialect->syntax == SYNTAX_JSON_LINES || dialect->syntax == SYNTAX_CSV;
}

/* Call it after a block, which shows that the pending bytes start a record. Ranges suit records
 * that are much shorter than they are, so a file with long ones is left until it has had a short
 * one. */
static void consider_ranges(struct text_reader *self, const struct batch *batch)
{
    if (!self->regular || self->base.is_done || batch->failure.kind || !suits_ranges(self))
        return;
    struct slice start = block_text(&batch->block);
    start.size = MIN(start.size, FIRST_BLOCK);
    uint64_t read = input_first_offset(self->regular) + self->bytes_read;
    if (!memchr(start.data, self->file->dialect.newline, start.size) ||
        input_size(self->regular) <= read + self->block_size)
        return;
    struct framer framer;
    framer_init(&framer, &self->file->dialect, self->plan->kernels);
    self->ranges = ranged_file_open(self->regular, read - self->pending.size, &framer);
}

static void deal_range(struct text_reader *self, struct batch *batch)
{
    text_range_deal(self->ranges, self->block_size, batch);
    if (!batch->range.is_last)
        return;
    self->base.is_done = true;
    ranged_file_release(self->ranges);
    self->ranges = NULL;
}

static bool read_next(struct file_reader *reader, struct batch *batch)
{
    struct text_reader *self = (struct text_reader *)reader;
    if (self->ranges) {
        deal_range(self, batch);
        return true;
    }
    if (!read_block(self, batch))
        return false;
    consider_ranges(self, batch);
    return true;
}

static void close_reader(struct file_reader *reader)
{
    struct text_reader *self = (struct text_reader *)reader;
    ranged_file_release(self->ranges);
    buffer_release(&self->log.text);
    buffer_release(&self->long_array.head);
    memory_free(self->pending.memory);
    memory_free(self);
}

struct file_reader *text_reader_open(const struct plan *plan, bool has_siblings)
{
    struct text_reader *self = memory_alloc(sizeof *self);
    *self = (struct text_reader){.base = {.read = read_next, .close = close_reader}, .plan = plan};
    if (plan->dialect.year)
        year_tracker_init(&self->log.state.year, plan->dialect.year, &(struct error){0});
    self->log.state.year.has_siblings = plan->is_right || has_siblings;
    return &self->base;
}
