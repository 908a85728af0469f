#include "follow/files/reader.h"

#include <stdio.h>

#include "follow/files/headings.h"
#include "follow/record_ends.h"
#include "format/json/document.h"
#include "format/parquet/footer.h"

enum {
    SMALL_READ = 4 << 10,
    SAMPLE_SIZE = 64 << 10,
    LARGE_READ = 256 << 10
};

static struct slice unused_text(const struct record_reader *reader)
{
    return slice_from(buffer_slice(&reader->text), reader->used);
}

static bool has_read_all(const struct record_reader *reader)
{
    return reader->marker.size + unused_text(reader).size >= reader->file->seen;
}

static void use(struct record_reader *reader, size_t size)
{
    struct slice bytes = {unused_text(reader).data, size};
    reader->used += size;
    bytes.size -= size && reader->has_added_end && reader->used == reader->text.size;
    marker_add(&reader->marker, bytes);
}

static void pad(struct buffer *text)
{
    memset(buffer_reserve(text, SCAN_PADDING + 1), 0, SCAN_PADDING + 1);
}

/* Opens the file anew, at the end of the mark. */
static enum content_result open_at(struct record_reader *reader, struct mark mark,
                                   struct error *error)
{
    const struct tracked_file *file = reader->file;
    const char *encoding = reader->request->config->settings->encoding;
    content_close(&reader->content);
    reader->used = 0;
    enum content_result result =
        content_open(&reader->content, file->path, &file->status, encoding, error);
    if (result != CONTENT_OK)
        return result;
    return mark_reach(&mark, CHECK_SAMPLES, &reader->content, &reader->marker, &reader->text,
                      error);
}

static enum content_result read_more(struct record_reader *reader, size_t size, struct error *error)
{
    struct buffer *text = &reader->text;
    enum content_result result =
        reader->content.file ? CONTENT_OK : open_at(reader, marker_mark(&reader->marker), error);
    if (result != CONTENT_OK)
        return result;
    buffer_drop_front(text, reader->used);
    reader->used = 0;
    size_t before = text->size;
    result = content_read(&reader->content, text, MAX(size, before), error);
    pad(text);
    if (result == CONTENT_OK && text->size == before && !has_read_all(reader))
        return CONTENT_CHANGED;
    return result;
}

/* Starting */

static enum content_result refuse(const struct record_reader *reader, struct error *error)
{
    error_write_prefix(error, "%s: ", reader->file->path);
    return CONTENT_FAILED;
}

/* Leaves the layout with no format if the file does not show it yet. */
static enum content_result find_layout(struct record_reader *reader, struct error *error)
{
    const struct follow_config *config = reader->request->config;
    const struct tracked_file *file = reader->file;
    for (;;) {
        enum content_result result = read_more(reader, SAMPLE_SIZE, error);
        if (result != CONTENT_OK)
            return result;
        if (mark_head_of(unused_text(reader), file->seen) != file->seen_head)
            return CONTENT_CHANGED;
        reader->is_finished =
            reader->content.is_compressed || config->whole_files || storage_is_remote(file->path);
        struct layout_clues clues = {.config = config,
                                     .shapes = reader->shapes,
                                     .path = file->path,
                                     .earlier_format = file->format,
                                     .start = unused_text(reader),
                                     .is_all = reader->is_finished && has_read_all(reader)};
        enum sniff_result found = layout_find(&reader->layout, &clues, error);
        if (found != SNIFF_MORE)
            return found == SNIFF_DONE ? CONTENT_OK : refuse(reader, error);
        layout_release(&reader->layout);
        if (has_read_all(reader) || reader->text.size > RECORD_MOST_BYTES)
            return CONTENT_OK;
    }
}

static enum content_result go_to_first_record(struct record_reader *reader, struct error *error)
{
    const struct tracked_file *file = reader->file;
    const struct layout *layout = &reader->layout;
    struct slice first_heading = {buffer_slice(&reader->text).data, layout->heading_end};
    reader->has_changed_heading = file->heading.size > 0;
    buffer_add(&reader->heading, reader->has_changed_heading
                                     ? buffer_slice(&file->heading)
                                     : slice_from(first_heading, layout->heading_start));
    if (file->taken.size <= layout->heading_end) {
        use(reader, layout->heading_end);
        return CONTENT_OK;
    }
    return open_at(reader, file->taken, error);
}

/* Reads the rest of a file that cannot be cut, to see whether it has its end. */
static enum content_result find_end(struct record_reader *reader, bool *has_end,
                                    struct error *error)
{
    struct marker at_start = reader->marker;
    struct json_framer framer = {0};
    bool has_text = false;
    enum content_result result = CONTENT_OK;
    for (;;) {
        struct slice text = unused_text(reader);
        has_text |= slice_trim(text).size > 0;
        if (reader->layout.kind == LAYOUT_JSON_ARRAY)
            json_frame(&framer, text);
        use(reader, text.size);
        if (has_read_all(reader) || result != CONTENT_OK)
            break;
        result = read_more(reader, LARGE_READ, error);
    }
    struct slice tail = {reader->marker.tail, MIN(reader->marker.size, (uint64_t)MARK_SAMPLE)};
    if (reader->layout.kind == LAYOUT_PARQUET)
        *has_end = slice_ends_with(tail, SLICE(PARQUET_MAGIC));
    else
        *has_end = has_text && !framer.open_arrays && !framer.in_record;
    if (!has_text)
        return result;
    reader->marker = at_start;
    reader->text.size = reader->used = 0;
    content_close(&reader->content);
    return result;
}

static bool is_whole_file(const struct layout *layout)
{
    return layout->kind == LAYOUT_JSON_ARRAY || layout->kind == LAYOUT_PARQUET;
}

static enum content_result start(struct record_reader *reader, struct error *error)
{
    const struct tracked_file *file = reader->file;
    reader->is_started = true;
    enum content_result result = find_layout(reader, error);
    if (result != CONTENT_OK || !reader->layout.format)
        return result;
    if (reader->layout.is_doubtful && !file->taken.size && !file->has_warned)
        reporter_warn(reader->request->reporter,
                      "%s is taken for CSV, so its first line is a header, and starts every "
                      "batch; say --from csv, or else --lines",
                      file->path);
    result = go_to_first_record(reader, error);
    if (result != CONTENT_OK || !is_whole_file(&reader->layout) || reader->is_finished)
        return result;
    bool has_end;
    result = find_end(reader, &has_end, error);
    if (!has_end)
        reader->layout.format = NULL;
    return result;
}

/* Finding the next piece */

static void find_text(struct record_reader *reader)
{
    const struct dialect *dialect = &reader->layout.dialect;
    pad(&reader->text);
    struct slice records = unused_text(reader);
    records.size = records_whole_size(dialect, records);
    for (;;) {
        struct slice line = headings_find(dialect, buffer_slice(&reader->heading), records);
        reader->piece_size = (size_t)(line.data - records.data);
        if (reader->piece_size || !line.size)
            return;
        headings_apply(dialect, &reader->heading, line);
        reader->has_changed_heading = true;
        use(reader, line.size);
        records = slice_from(records, line.size);
    }
}

static bool find_piece(struct record_reader *reader, struct error *error)
{
    struct avro_block block;
    if (is_whole_file(&reader->layout)) {
        reader->piece_size = unused_text(reader).size;
    } else if (reader->layout.kind == LAYOUT_TEXT) {
        find_text(reader);
    } else {
        enum avro_framing framing =
            avro_block_find(&reader->layout.avro, unused_text(reader), &block, error);
        reader->piece_size = framing == AVRO_WHOLE ? block.size : 0;
        return framing != AVRO_FAILED;
    }
    return true;
}

static bool lacks_last_line_end(const struct record_reader *reader)
{
    return reader->is_finished && reader->layout.kind == LAYOUT_TEXT && !reader->has_added_end &&
           slice_trim(unused_text(reader)).size;
}

/* The last record was taken with no line end, since the file was said to be finished. */
static void warn_of_broken_record(const struct record_reader *reader)
{
    const struct marker *marker = &reader->marker;
    struct slice rest = unused_text(reader);
    if (!marker->size || !rest.size || reader->layout.kind != LAYOUT_TEXT ||
        reader->layout.dialect.syntax == SYNTAX_JSON_DOCUMENT || !reader->file->taken.size)
        return;
    char last = marker->tail[MIN(marker->size, (uint64_t)MARK_SAMPLE) - 1];
    if (last != '\n' && last != '\r' && *rest.data != '\n' && *rest.data != '\r')
        reporter_warn(reader->request->reporter,
                      "%s has grown within a record that was taken as whole, so that record is "
                      "now two; --whole-files is only for files that do not grow",
                      reader->file->path);
}

static enum content_result find_next(struct record_reader *reader, struct error *error)
{
    for (;;) {
        if (!find_piece(reader, error))
            return refuse(reader, error);
        if (reader->piece_size)
            return CONTENT_OK;
        if (unused_text(reader).size > RECORD_MOST_BYTES && reader->layout.kind == LAYOUT_TEXT) {
            error_write(error, ERROR_DATA,
                        "a record is longer than the limit of 64 MiB; look for a missing line end "
                        "or an unclosed quote");
            return refuse(reader, error);
        }
        if (has_read_all(reader) && !lacks_last_line_end(reader))
            return CONTENT_OK;
        if (has_read_all(reader)) {
            buffer_add_byte(&reader->text, reader->layout.dialect.newline);
            reader->has_added_end = true;
            continue;
        }
        enum content_result result =
            read_more(reader, reader->is_one_of_many ? SMALL_READ : LARGE_READ, error);
        if (result != CONTENT_OK)
            return result;
    }
}

/* Keeps only a few records of what has been read. */
static void put_aside(struct record_reader *reader)
{
    const struct dialect *dialect = &reader->layout.dialect;
    reader->is_one_of_many = false;
    content_close(&reader->content);
    if (reader->layout.kind != LAYOUT_TEXT || reader->piece_size <= SMALL_READ)
        return;
    struct slice kept = {unused_text(reader).data, SMALL_READ};
    kept.size = records_whole_size(dialect, kept);
    if (!kept.size)
        return;
    struct buffer text = {0};
    buffer_add(&text, kept);
    pad(&text);
    buffer_release(&reader->text);
    reader->text = text;
    reader->used = 0;
    reader->piece_size = kept.size;
    reader->has_added_end = false;
}

static void save_place(struct record_reader *reader)
{
    struct tracked_file *file = reader->file;
    file->taken = marker_mark(&reader->marker);
    snprintf(file->format, sizeof file->format, "%s", reader->layout.format);
    file->heading.size = 0;
    bool may_have_more = !reader->is_finished || tracked_has_more(file);
    if (reader->has_changed_heading && may_have_more)
        buffer_add(&file->heading, buffer_slice(&reader->heading));
}

bool record_reader_has_rest(const struct record_reader *reader)
{
    struct slice rest = unused_text(reader);
    if (reader->layout.kind == LAYOUT_TEXT || reader->layout.kind == LAYOUT_JSON_ARRAY)
        rest = slice_trim(rest);
    return rest.size || !has_read_all(reader);
}

struct phrase record_reader_explain_rest(const struct record_reader *reader)
{
    struct slice rest = unused_text(reader);
    bool has_line_end = memchr(rest.data, '\n', rest.size) != NULL;
    struct phrase phrase = {"is not written to its end yet, and waits"};
    if (has_line_end && reader->layout.dialect.syntax == SYNTAX_CSV)
        snprintf(phrase.text, sizeof phrase.text,
                 "has a quote that is not closed in %.120s, and all from there on waits; close "
                 "it, or say --quote none",
                 phrase_quoted(slice_take_line(&rest)).text);
    else if (!has_line_end && reader->layout.kind == LAYOUT_TEXT)
        phrase = (struct phrase){"ends in a record with no line end, which waits for one; if "
                                 "files are finished when they appear, say --whole-files"};
    return phrase;
}

/* A heading or blanks are no records, so nothing is lost if the file goes with only those unread.
 */
static enum peek_result end(struct record_reader *reader, struct error *error)
{
    struct tracked_file *file = reader->file;
    if (!record_reader_has_rest(reader)) {
        if (file->taken.size && reader->layout.format) {
            use(reader, unused_text(reader).size);
            save_place(reader);
        }
        file->seen = file->taken.size;
    } else if (reader->is_finished && reader->layout.format) {
        error_write(error, ERROR_DATA, "%s %s", file->path,
                    record_reader_explain_rest(reader).text);
        error_write_note(error, "it is finished, so repair it, or move it out of SOURCE");
        return PEEK_FAILED;
    }
    return PEEK_END;
}

enum peek_result record_reader_peek(struct record_reader *reader, struct piece *piece,
                                    struct error *error)
{
    const struct layout *layout = &reader->layout;
    bool is_first = !reader->is_started, is_within_file = !is_first && is_whole_file(layout);
    enum content_result result = reader->is_started ? CONTENT_OK : start(reader, error);
    if (result == CONTENT_OK && layout->format && !reader->piece_size)
        result = find_next(reader, error);
    if (result != CONTENT_OK && result != CONTENT_FAILED && is_within_file) {
        error_write(error, ERROR_DATA, "%s changed while it was being read; try again",
                    reader->file->path);
        return PEEK_FAILED;
    }
    if (result != CONTENT_OK)
        return result == CONTENT_FAILED ? PEEK_FAILED : PEEK_STALLED;
    if (!layout->format || !reader->piece_size)
        return end(reader, error);
    if (is_first)
        warn_of_broken_record(reader);
    if (reader->is_one_of_many)
        put_aside(reader);
    *piece = (struct piece){.text = {unused_text(reader).data, reader->piece_size},
                            .heading = buffer_slice(&reader->heading),
                            .format = slice_of(layout->format),
                            .dialect = &layout->dialect,
                            .is_indivisible = layout->kind == LAYOUT_AVRO,
                            .is_whole_file = is_whole_file(layout),
                            .ends_file = has_read_all(reader)};
    return PEEK_PIECE;
}

void record_reader_take(struct record_reader *reader, size_t size)
{
    use(reader, size);
    reader->piece_size -= size;
    save_place(reader);
}

void record_reader_release(struct record_reader *reader)
{
    content_close(&reader->content);
    layout_release(&reader->layout);
    buffer_release(&reader->heading);
    buffer_release(&reader->text);
}
