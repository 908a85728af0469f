#include "format/csv/scan.h"

#include "base/utf8.h"
#include "format/csv/cells.h"
#include "format/csv/frame.h"
#include "format/csv/write.h"

/* Says whether anything is unusual or irregular. */
static bool mark_block(struct csv_scanner *scanner, const struct kernels *kernels, size_t size)
{
    enum {
        CHUNKS = 64
    };
    struct csv_masks masks[CHUNKS];
    struct csv_framer framer =
        csv_framer_start(kernels, scanner->dialect->shape->delimiter, scanner->dialect->newline);
    uint64_t *separators = scanner->indexes[CSV_SEPARATORS].masks,
             *newlines = scanner->indexes[CSV_NEWLINES].masks;
    uint64_t *unusual = scanner->indexes[CSV_UNUSUAL].masks,
             *irregular = scanner->indexes[CSV_IRREGULAR].masks;
    uint64_t just_closed = 0, odd = 0;
    for (size_t at = 0; at < size;) {
        size_t chunks = MIN((size - at + 63) / 64, CHUNKS);
        kernels->csv_masks(scanner->block.data + at, chunks, framer.delimiter, framer.newline,
                           masks);
        for (size_t i = 0; i < chunks; i++, at += 64) {
            struct csv_masks chunk = masks[i];
            uint64_t inside = LIKELY(size - at >= 64)
                                  ? csv_follow_quotes(&framer, &chunk, 64)
                                  : csv_follow_quotes(&framer, &chunk, (unsigned)(size - at));
            uint64_t closing = chunk.quotes & ~inside, bounds = chunk.delimiters | chunk.newlines;
            *separators++ = bounds & ~inside;
            *newlines++ = chunk.newlines & ~inside;
            odd |= *unusual++ = chunk.non_ascii | (chunk.newlines & inside);
            odd |= *irregular++ = (masks[i].quotes ^ chunk.quotes) |
                                  ((closing << 1 | just_closed) & ~(bounds | chunk.quotes));
            just_closed = closing >> 63;
        }
    }
    return odd;
}

static void list_index(struct csv_index *index, size_t chunks,
                       size_t (*list_bits)(const uint64_t *, size_t, uint32_t *))
{
    /* Only the pages that are written count as memory, so this may be generous. */
    ARRAY_RESERVE(index->positions, index->capacity, chunks * 64 + 16);
    size_t count = list_bits(index->masks, chunks, index->positions);
    index->positions[count] = UINT32_MAX;
    index->next = index->positions;
    index->end = index->positions + count;
}

void csv_scanner_begin(struct csv_scanner *scanner, const struct kernels *kernels,
                       const struct dialect *dialect, struct slice block)
{
    size_t size = block.size + 1, chunks = (size + 63) / 64; /* With the newline that follows it. */
    scanner->dialect = dialect;
    scanner->block = block;
    scanner->at = scanner->line = 0;
    for (size_t i = 0; i < CSV_INDEXES; i++)
        ARRAY_RESERVE(scanner->indexes[i].masks, scanner->indexes[i].mask_capacity, chunks);
    size_t odd_chunks = mark_block(scanner, kernels, size) ? chunks : 0;
    list_index(&scanner->indexes[CSV_SEPARATORS], chunks, kernels->list_bits);
    list_index(&scanner->indexes[CSV_NEWLINES], chunks, kernels_list_few_bits);
    list_index(&scanner->indexes[CSV_UNUSUAL], odd_chunks, kernels_list_bits);
    list_index(&scanner->indexes[CSV_IRREGULAR], odd_chunks, kernels_list_bits);
}

void csv_scanner_release(struct csv_scanner *scanner)
{
    for (size_t i = 0; i < CSV_INDEXES; i++) {
        memory_free(scanner->indexes[i].masks);
        memory_free(scanner->indexes[i].positions);
    }
    fields_release(&scanner->fields);
    buffer_release(&scanner->rewritten);
}

/* What is out of the ordinary in one record. */
struct oddities {
    const char *not_utf8, *after_quote;
    bool ordinary_quote;
};

static struct oddities take_oddities(struct csv_scanner *scanner, uint32_t end, uint32_t newline)
{
    struct oddities found = {0};
    const char *text = scanner->block.data;
    while (*scanner->indexes[CSV_UNUSUAL].next < newline) {
        const char *at = text + *scanner->indexes[CSV_UNUSUAL].next;
        size_t size = *at & 0x80 ? utf8_sequence(at, text + end) : 1;
        scanner->line += !(*at & 0x80);
        if (!size && !found.not_utf8)
            found.not_utf8 = at;
        scanner->indexes[CSV_UNUSUAL].next += MAX(size, 1);
    }
    for (; *scanner->indexes[CSV_IRREGULAR].next < newline;
         scanner->indexes[CSV_IRREGULAR].next++) {
        const char *at = text + *scanner->indexes[CSV_IRREGULAR].next;
        if (*at == '"')
            found.ordinary_quote = true;
        else if (at < text + end && !found.after_quote)
            found.after_quote = at;
    }
    return found;
}

static enum scan_result fail_in_cell(const struct csv_scanner *scanner, const uint32_t *separators,
                                     const char *start, const char *at, const char *complaint,
                                     struct error *error)
{
    const char *text = scanner->block.data;
    struct text_list names = scanner->dialect->shape->names;
    size_t index = 0;
    for (; text + separators[index] < at; index++)
        start = text + separators[index] + 1;
    error_write(error, ERROR_DATA, "%s %s",
                phrase_quoted(slice_trim(slice_between(start, text + separators[index]))).text,
                complaint);
    if (index < names.count)
        error_write_prefix(error, "%.*s: ", SLICE_ARGS(names.items[index]));
    return SCAN_BAD;
}

static bool is_blank_row(struct slice text, char delimiter)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != delimiter && !is_blank(text.data[i]))
            return false;
    return true;
}

static inline bool repeats_header(struct slice text, struct slice header)
{
    if (UNLIKELY(text.size == header.size + 3) && slice_starts_with(text, SLICE(BYTE_ORDER_MARK)))
        text = slice_from(text, 3);
    return header.size && UNLIKELY(text.size == header.size) && slice_equal(text, header);
}

static enum scan_result regularise(struct csv_scanner *scanner, struct record *record, size_t count,
                                   struct cell *cells, struct arena *arena, struct error *error)
{
    const struct shape *shape = record->shape;
    struct field_list *fields = &scanner->fields;
    fields_clear(fields);
    if (count <= RECORD_MOST_FIELDS) {
        csv_add_decoded(fields, record_text(record), shape->delimiter, scanner->dialect->padded);
        count = fields->count;
        while (count > shape->names.count && value_is_null(&fields->items[count - 1].value))
            count--;
    }
    if (count > shape->names.count) {
        error_write(error, ERROR_DATA,
                    "%s has %zu cells and the header %zu; quote any cell that holds the "
                    "delimiter",
                    phrase_quoted(record_text(record)).text, count, shape->names.count);
        return SCAN_BAD;
    }
    scanner->rewritten.size = 0;
    for (size_t i = 0; i < shape->names.count; i++) {
        if (i)
            buffer_add_byte(&scanner->rewritten, shape->delimiter);
        if (i < count)
            csv_write_value(&scanner->rewritten, &fields->items[i].value,
                            (struct csv_style){.delimiter = shape->delimiter});
    }
    record->data = arena_copy(arena, buffer_slice(&scanner->rewritten)).data;
    record->size = (uint32_t)scanner->rewritten.size;
    fields_clear(fields);
    csv_add_cells(fields, record_text(record), shape);
    for (size_t i = 0; i < scanner->dialect->column_count; i++) {
        int index = scanner->dialect->columns[i];
        cells[i].value = index < 0 ? (struct value){0} : fields->items[index].value;
    }
    return SCAN_RECORD;
}

static enum scan_result open_quote(struct csv_scanner *scanner, struct error *error)
{
    scanner->raw = slice_from(scanner->block, scanner->at);
    scanner->at = (uint32_t)scanner->block.size;
    error_write(error, ERROR_DATA, "%s opens a quote that is never closed; close it",
                phrase_quoted(scanner->raw).text);
    return SCAN_BAD;
}

enum scan_result csv_scan(struct csv_scanner *scanner, struct record *record, struct cell *cells,
                          struct arena *arena, struct error *error)
{
    const struct dialect *dialect = scanner->dialect;
    const struct shape *shape = dialect->shape;
    const char *text = scanner->block.data;
    uint32_t start = scanner->at, newline = *scanner->indexes[CSV_NEWLINES].next;
    if (start >= scanner->block.size)
        return SCAN_END;
    uint32_t end =
        newline == UINT32_MAX ? start : newline - (newline > start && text[newline - 1] == '\r');
    record->data = text + start;
    record->size = end - start;
    record->line = scanner->line++;
    record->shape = shape;
    scanner->raw = record_text(record);
    if (UNLIKELY(newline == UINT32_MAX))
        return open_quote(scanner, error);

    const uint32_t *separators = scanner->indexes[CSV_SEPARATORS].next;
    size_t count = shape->names.count;
    if (UNLIKELY(count > (size_t)(scanner->indexes[CSV_SEPARATORS].end - separators) ||
                 separators[count - 1] != newline))
        for (count = 1; separators[count - 1] != newline;)
            count++;
    scanner->indexes[CSV_SEPARATORS].next += count;
    scanner->indexes[CSV_NEWLINES].next++;
    scanner->at = newline + 1;

    struct oddities odd = {0};
    if (UNLIKELY(MIN(*scanner->indexes[CSV_UNUSUAL].next, *scanner->indexes[CSV_IRREGULAR].next) <
                 newline))
        odd = take_oddities(scanner, end, newline);
    if (repeats_header(record_text(record), dialect->header))
        return SCAN_BLANK;
    if (UNLIKELY(odd.not_utf8))
        return fail_in_cell(scanner, separators, record->data, odd.not_utf8,
                            "is not UTF-8; name the file's encoding, as in --encoding WINDOWS-1252",
                            error);
    if (UNLIKELY(odd.after_quote))
        return fail_in_cell(
            scanner, separators, record->data, odd.after_quote,
            "has text after its closing quote; double any quote inside a quoted cell", error);
    if (UNLIKELY(is_blank_row(record_text(record), shape->delimiter)))
        return SCAN_BLANK;
    if (UNLIKELY(odd.ordinary_quote || dialect->padded || count != shape->names.count))
        return regularise(scanner, record, count, cells, arena, error);

    for (size_t i = 0; i < dialect->column_count; i++) {
        int index = dialect->columns[i];
        if (index < 0)
            cells[i].value = (struct value){0};
        else
            cells[i].value =
                csv_cell_value(slice_between(text + (index ? separators[index - 1] + 1 : start),
                                             text + MIN(separators[index], end)),
                               shape);
    }
    return SCAN_RECORD;
}
