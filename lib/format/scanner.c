#include "format/scanner.h"

#include "format/json/document.h"
#include "format/json/members.h"
#include "format/json/words.h"
#include "format/test_decoding.h"

void scanner_init(struct scanner *scanner, const struct kernels *kernels, struct text_list columns,
                  bool *seen, struct shape_table *shapes)
{
    *scanner = (struct scanner){.kernels = kernels, .shapes = shapes};
    json_scanner_init(&scanner->json, columns, seen);
}

void scanner_release(struct scanner *scanner)
{
    json_scanner_release(&scanner->json);
    json_text_release(&scanner->block);
    json_text_release(&scanner->single);
    csv_scanner_release(&scanner->csv);
    log_reader_release(&scanner->log);
    buffer_release(&scanner->converted);
    buffer_release(&scanner->compact);
    buffer_release(&scanner->with_nulls);
    fields_release(&scanner->fields);
}

void scanner_set_doubts(struct scanner *scanner, struct doubts *doubts)
{
    scanner->csv.doubts = scanner->json.doubts = scanner->log.doubts = doubts;
}

void scanner_begin(struct scanner *scanner, const struct dialect *dialect, struct slice block,
                   struct arena *arena)
{
    scanner->dialect = dialect;
    scanner->arena = arena;
    scanner->at = block.data;
    scanner->end = slice_end(block);
    scanner->line = 0;
    json_outline_clear(&scanner->json.outline);
    scanner->csv.last_row.separators = NULL;
    if (dialect->syntax == SYNTAX_CSV)
        csv_scanner_begin(&scanner->csv, scanner->kernels, dialect, block, arena);
    if (dialect->syntax == SYNTAX_JSON_LINES)
        json_text_set(&scanner->block, scanner->kernels, block);
}

struct slice scanner_raw(const struct scanner *scanner)
{
    return scanner->dialect->syntax == SYNTAX_CSV ? scanner->csv.raw : scanner->raw;
}

static inline bool knows_fields(struct scanner *scanner, const struct record *record,
                                struct field_list *fields)
{
    if (record->shape->delimiter)
        return csv_scanner_cells(&scanner->csv, record, fields);
    return json_outline_find(&scanner->json.outline, record_text(record), fields);
}

void scanner_list_fields(struct scanner *scanner, const struct record *record,
                         struct field_list *room, struct field_list *fields)
{
    *fields = (struct field_list){0};
    if (scanner && knows_fields(scanner, record, fields))
        return;
    fields_clear(room);
    fields_add_record(room, record);
    fields->items = room->items;
    fields->count = room->count;
    fields->from_columns = room->from_columns;
}

uint32_t scanner_lines(const struct scanner *scanner)
{
    return scanner->dialect->syntax == SYNTAX_CSV ? scanner->csv.line : scanner->line;
}

NEVER_INLINE const struct shape *intern_names(struct scanner *scanner, struct slice object)
{
    struct shape draft = {0};
    fields_clear(&scanner->fields);
    json_add_members(&scanner->fields, object);
    for (size_t i = 0; i < scanner->fields.count; i++)
        arena_append(&scanner->fields.arena, &draft.names, scanner->fields.items[i].name);
    return shape_intern(scanner->shapes, &draft);
}

static inline const struct shape *shape_of(struct scanner *scanner, struct slice object)
{
    if (!scanner->shapes || scanner->json.predictor.full)
        return &shape_unlisted;
    uint64_t signature = scanner->json.signature;
    size_t slot = signature % COUNT_OF(scanner->recent_shapes);
    if (UNLIKELY(!scanner->recent_shapes[slot].shape ||
                 scanner->recent_shapes[slot].signature != signature)) {
        if (scanner->shapes->full)
            return &shape_unlisted;
        scanner->recent_shapes[slot].signature = signature;
        scanner->recent_shapes[slot].shape = intern_names(scanner, object);
    }
    return scanner->recent_shapes[slot].shape;
}

static inline void set_text(struct record *record, struct slice text, const struct shape *shape)
{
    record->data = text.data;
    record->size = (uint32_t)text.size;
    record->shape = shape;
}

bool scanner_scan_json_line(struct scanner *scanner, struct slice text, struct record *record,
                            struct cell *cells, struct error *error)
{
    char *copy = arena_alloc(scanner->arena, text.size + 1 + SCAN_PADDING);
    memset(mempcpy(copy, text.data, text.size), '\n', 1 + SCAN_PADDING);
    struct slice line = {copy, text.size}, object;
    json_text_set(&scanner->single, scanner->kernels, line);
    if (!json_scan_line(&scanner->json, &scanner->single, copy, cells, &object))
        return json_scanner_explain(&scanner->json, line, error);
    set_text(record, object, shape_of(scanner, object));
    return true;
}

static bool scan_copy(struct scanner *scanner, struct slice text, struct record *record,
                      struct cell *cells, struct error *error)
{
    scanner->compact.size = 0;
    json_compact(&scanner->compact, text);
    return scanner_scan_json_line(scanner, buffer_slice(&scanner->compact), record, cells, error);
}

/* Whether `text` has a bare word of --null, such as NaN. If so, `with_nulls` is the text
 * without. */
static bool replace_null_words(struct scanner *scanner, struct slice text)
{
    struct text_list markers = scanner->dialect->options.nulls;
    scanner->with_nulls.size = 0;
    return markers.count && json_replace_null_words(&scanner->with_nulls, text, markers);
}

bool scanner_scan_json(struct scanner *scanner, struct slice text, struct record *record,
                       struct cell *cells, struct error *error)
{
    if (LIKELY(scan_copy(scanner, text, record, cells, error)))
        return true;
    return replace_null_words(scanner, text) &&
           scan_copy(scanner, buffer_slice(&scanner->with_nulls), record, cells, error);
}

/* Takes the next line as the raw text. False if it is blank. */
static bool take_line(struct scanner *scanner)
{
    const char *newline = rawmemchr(scanner->at, '\n');
    struct slice line = slice_between(scanner->at, newline);
    line.size -= slice_ends_with(line, SLICE("\r"));
    scanner->raw = line;
    scanner->at = newline + 1;
    return slice_trim(line).size > 0;
}

NEVER_INLINE enum scan_result explain_json_line(struct scanner *scanner, struct record *record,
                                                struct cell *cells, struct error *error)
{
    if (!take_line(scanner))
        return SCAN_BLANK;
    if (scanner->dialect->has_tombstones && slice_equal(slice_trim(scanner->raw), SLICE("null")))
        return scanner_scan_json(scanner, SLICE("{}"), record, cells, error) ? SCAN_RECORD
                                                                             : SCAN_BAD;
    if (replace_null_words(scanner, scanner->raw))
        return scan_copy(scanner, buffer_slice(&scanner->with_nulls), record, cells, error)
                   ? SCAN_RECORD
                   : SCAN_BAD;
    json_scanner_explain(&scanner->json, scanner->raw, error);
    return SCAN_BAD;
}

enum scan_result scanner_next_json_line(struct scanner *scanner, struct record *record,
                                        struct cell *cells, struct error *error)
{
    struct slice object;
    const char *newline =
        json_scan_line(&scanner->json, &scanner->block, scanner->at, cells, &object);
    record->line = scanner->line++;
    if (UNLIKELY(!newline))
        return explain_json_line(scanner, record, cells, error);
    set_text(record, object, shape_of(scanner, object));
    scanner->raw = object;
    scanner->at = newline + 1;
    return SCAN_RECORD;
}

static void scan_json_run(struct scanner *scanner, struct run *run)
{
    uint64_t signatures[RUN_MOST_RECORDS];
    scanner->json.text = &scanner->block;
    scanner->json.outline.parts = NULL;
    scanner->at = json_skeletons_scan_run(&scanner->json, scanner->at, run, signatures);
    run_place(run, scanner->line, &shape_unlisted);
    scanner->line += (uint32_t)run->count;
    for (size_t i = 0; scanner->shapes && i < run->count; i++) {
        struct record *record = &run_entry(run, i)->record;
        scanner->json.signature = signatures[i];
        record->shape = shape_of(scanner, record_text(record));
    }
}

void scanner_next_run(struct scanner *scanner, struct run *run)
{
    run->count = 0;
    if (scanner->dialect->syntax == SYNTAX_JSON_LINES)
        scan_json_run(scanner, run);
    else if (scanner->dialect->syntax == SYNTAX_CSV)
        csv_scan_run(&scanner->csv, run);
}

static enum scan_result next_in_document(struct scanner *scanner, struct record *record,
                                         struct cell *cells, struct error *error)
{
    struct json_framer framer = {0};
    const char *start = json_framer_to_record(&framer, scanner->at, scanner->end);
    const char *end = json_framer_past_record(&framer, start, scanner->end);
    record->line = scanner->line + (uint32_t)slice_count(slice_between(scanner->at, start), '\n');
    scanner->line = record->line + (uint32_t)slice_count(slice_between(start, end), '\n');
    scanner->at = end;
    if (start == end)
        return SCAN_END;
    scanner->raw = slice_between(start, end);
    bool tombstone = scanner->dialect->has_tombstones && slice_equal(scanner->raw, SLICE("null"));
    return scanner_scan_json(scanner, tombstone ? SLICE("{}") : scanner->raw, record, cells, error)
               ? SCAN_RECORD
               : SCAN_BAD;
}

static enum scan_result next_log_line(struct scanner *scanner, struct record *record,
                                      struct cell *cells, struct error *error)
{
    struct log_reader *log = &scanner->log;
    record->line = scanner->line++;
    const char *start = scanner->at;
    take_line(scanner);
    enum scan_result result =
        log_reader_read(log, scanner->dialect, slice_between(start, scanner->at - 1), error);
    if (result != SCAN_RECORD)
        return result;
    return scanner_scan_json_line(scanner, buffer_slice(&log->json), record, cells, error)
               ? SCAN_RECORD
               : SCAN_BAD;
}

static enum scan_result next_decoded_change(struct scanner *scanner, struct record *record,
                                            struct cell *cells, struct error *error)
{
    const char *newline = test_decoding_end(slice_between(scanner->at, scanner->end));
    scanner->raw = slice_between(scanner->at, newline ? newline : scanner->end);
    scanner->at = slice_end(scanner->raw) + 1;
    record->line = scanner->line;
    scanner->line++;
    if (UNLIKELY(memchr(scanner->raw.data, '\n', scanner->raw.size)))
        scanner->line += (uint32_t)slice_count(scanner->raw, '\n');
    if (!slice_trim(scanner->raw).size)
        return SCAN_BLANK;
    scanner->converted.size = 0;
    if (!test_decoding_to_json(&scanner->converted, scanner->raw, error))
        return SCAN_BAD;
    return scanner_scan_json_line(scanner, buffer_slice(&scanner->converted), record, cells, error)
               ? SCAN_RECORD
               : SCAN_BAD;
}

enum scan_result scanner_next_other(struct scanner *scanner, struct record *record,
                                    struct cell *cells, struct error *error)
{
    enum syntax syntax = scanner->dialect->syntax;
    if (syntax == SYNTAX_TEST_DECODING)
        return next_decoded_change(scanner, record, cells, error);
    return syntax == SYNTAX_LOG ? next_log_line(scanner, record, cells, error)
                                : next_in_document(scanner, record, cells, error);
}
