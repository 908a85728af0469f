#include "format/csv/scan.h"

#include "base/text/utf8.h"
#include "format/csv/cells.h"
#include "format/csv/frame.h"
#include "format/csv/irregular.h"

static bool has_quotes(const struct csv_masks *masks, size_t chunks)
{
    uint64_t quotes = 0;
    for (size_t i = 0; i < chunks; i++)
        quotes |= masks[i].quotes;
    return quotes != 0;
}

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
        /* Many files have no quotes, and then there is nothing to follow but in the last chunk. */
        bool is_bare = !framer.inside && !just_closed && !has_quotes(masks, chunks);
        size_t i = 0;
        for (; is_bare && i + 1 < chunks; i++, at += 64) {
            *separators++ = masks[i].delimiters | masks[i].newlines;
            *newlines++ = masks[i].newlines;
            odd |= *unusual++ = masks[i].non_ascii;
            *irregular++ = 0;
        }
        for (; i < chunks; i++, at += 64) {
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

void csv_scanner_set_layout(struct csv_scanner *scanner, const struct csv_layout *layout)
{
    scanner->layout = layout;
    bool takes_every_row = layout || scanner->dialect->padded || scanner->judge.expects_totals;
    scanner->plain_until = takes_every_row ? 0 : scanner->next_backslash;
}

/* Whether a backslash before `c` may be an escape in a row that is otherwise regular. */
static bool may_be_escape(const struct dialect *dialect, char c)
{
    if (c == 'N')
        return text_list_find(dialect->shape->nulls, SLICE("\\N")) < 0;
    return dialect->shape->delimiter == '\t' && (c == '\\' || c == 'n' || c == 'r' || c == 't');
}

static void find_next_backslash(struct csv_scanner *scanner)
{
    const char *text = scanner->block.data, *end = slice_end(scanner->block);
    const char *at = scanner->dialect->options.escape ? end : MIN(text + scanner->at, end);
    while ((at = memchr(at, '\\', (size_t)(end - at))) && !may_be_escape(scanner->dialect, at[1]))
        at++;
    scanner->next_backslash = at ? (uint32_t)(at - text) : UINT32_MAX;
    csv_scanner_set_layout(scanner, scanner->layout);
}

void csv_scanner_begin(struct csv_scanner *scanner, const struct kernels *kernels,
                       const struct dialect *dialect, struct slice block, struct arena *arena)
{
    size_t size = block.size + 1, chunks = (size + 63) / 64; /* With the newline that follows it. */
    scanner->dialect = dialect;
    scanner->block = block;
    scanner->at = scanner->line = 0;
    scanner->arena = arena;
    scanner->layout = NULL;
    scanner->judge.expects_totals = dialect->totals == TOTALS_DROP;
    find_next_backslash(scanner);
    if (!csv_rules_are_usual(dialect->heading.rules)) {
        /* With no newline in the index, csv_scan hands each row to the lexer. */
        static const uint32_t none = UINT32_MAX;
        scanner->indexes[CSV_NEWLINES].next = &none;
        return;
    }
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
    csv_judge_release(&scanner->judge);
    csv_row_release(&scanner->row);
    fields_release(&scanner->fields);
    fields_release(&scanner->last_row.cells);
    buffer_release(&scanner->rewritten);
}

/* What is out of the ordinary in one record. */
struct oddities {
    const char *not_utf8, *after_quote;
    bool ordinary_quote, spans_lines;
};

static struct oddities take_oddities(struct csv_scanner *scanner, uint32_t end, uint32_t newline)
{
    struct oddities found = {0};
    const char *text = scanner->block.data;
    while (*scanner->indexes[CSV_UNUSUAL].next < newline) {
        const char *at = text + *scanner->indexes[CSV_UNUSUAL].next;
        size_t size = *at & 0x80 ? utf8_sequence(at, text + end) : 1;
        scanner->line += !(*at & 0x80);
        found.spans_lines |= !(*at & 0x80);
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

static enum scan_result refuse_at(const struct csv_scanner *scanner, const uint32_t *separators,
                                  const char *at, const char *complaint, struct error *error)
{
    const char *text = scanner->block.data, *start = scanner->raw.data;
    size_t index = 0;
    for (; text + separators[index] < at; index++)
        start = text + separators[index] + 1;
    return csv_refuse_cell(scanner, index, slice_between(start, text + separators[index]),
                           complaint, error);
}

/* For a row whose `count` cells end at `separators`. Sets `is_regular` if it is a record whose text
 * can be used as it stands. */
NEVER_INLINE enum scan_result scan_unusual(struct csv_scanner *scanner, const uint32_t *separators,
                                           size_t count, struct oddities odd, struct record *record,
                                           struct cell *cells, bool *is_regular,
                                           struct error *error)
{
    struct csv_line line = {.text = scanner->raw, .cells = count, .spans_lines = odd.spans_lines};
    line.ends_in_return = slice_end(line.text) < scanner->block.data + separators[count - 1];
    if (scanner->next_backslash < scanner->at)
        find_next_backslash(scanner);
    if (odd.not_utf8)
        return refuse_at(scanner, separators, odd.not_utf8, CSV_NOT_UTF8, error);
    if (odd.after_quote)
        return refuse_at(scanner, separators, odd.after_quote, csv_complaint_after_quote(scanner),
                         error);
    enum scan_result result = csv_screen(scanner, &line, error);
    if (result != SCAN_RECORD)
        return result;
    *is_regular = !odd.ordinary_quote && !scanner->dialect->padded && !scanner->layout &&
                  count == record->shape->names.count && line.text.size;
    return *is_regular ? SCAN_RECORD : csv_regularise(scanner, &line, record, cells, error);
}

/* The cell at `index` of a record whose cells end at `separators`, which are offsets from `text`.
 */
ALWAYS_INLINE struct slice cell_at(const char *text, const struct record *record,
                                   const uint32_t *separators, size_t index, size_t width)
{
    const char *start = index ? text + separators[index - 1] + 1 : record->data;
    return slice_between(start, index + 1 < width ? text + separators[index]
                                                  : record->data + record->size);
}

enum scan_result csv_scan(struct csv_scanner *scanner, struct record *record, struct cell *cells,
                          struct error *error)
{
    const struct dialect *dialect = scanner->dialect;
    const struct shape *shape = dialect->shape;
    const char *text = scanner->block.data;
    uint32_t start = scanner->at, newline = *scanner->indexes[CSV_NEWLINES].next;
    if (start >= scanner->block.size)
        return SCAN_END;
    if (UNLIKELY(newline == UINT32_MAX)) {
        if (!csv_rules_are_usual(dialect->heading.rules))
            return csv_scan_with_lexer(scanner, record, cells, error);
        record->line = scanner->line++;
        return csv_refuse_open_quote(scanner, error);
    }
    uint32_t end = newline - (newline > start && text[newline - 1] == '\r');
    record->data = text + start;
    record->size = end - start;
    record->line = scanner->line++;
    record->shape = shape;
    scanner->raw = record_text(record);

    const uint32_t *separators = scanner->indexes[CSV_SEPARATORS].next;
    size_t count = shape->names.count;
    bool is_unusual = newline >= scanner->plain_until;
    if (UNLIKELY(count > (size_t)(scanner->indexes[CSV_SEPARATORS].end - separators) ||
                 separators[count - 1] != newline)) {
        is_unusual = true;
        for (count = 1; separators[count - 1] != newline;)
            count++;
    }
    scanner->indexes[CSV_SEPARATORS].next += count;
    scanner->indexes[CSV_NEWLINES].next++;
    scanner->at = newline + 1;

    struct oddities odd = {0};
    if (UNLIKELY(MIN(*scanner->indexes[CSV_UNUSUAL].next, *scanner->indexes[CSV_IRREGULAR].next) <
                 newline)) {
        odd = take_oddities(scanner, end, newline);
        is_unusual |= odd.not_utf8 || odd.after_quote || odd.ordinary_quote || odd.spans_lines;
    }
    if (UNLIKELY(is_unusual || csv_sieve_catches(&dialect->heading.sieve, record_text(record)))) {
        bool is_regular = false;
        enum scan_result result =
            scan_unusual(scanner, separators, count, odd, record, cells, &is_regular, error);
        if (!is_regular)
            return result;
    }

    for (size_t i = 0; i < dialect->column_count; i++) {
        int index = dialect->columns[i];
        if (index < 0)
            cells[i].value = (struct value){0};
        else
            cells[i].value =
                csv_cell_value(cell_at(text, record, separators, (size_t)index, count), shape);
    }
    scanner->last_row.data = record->data;
    scanner->last_row.separators = separators;
    return SCAN_RECORD;
}

/* Layouts count down, so that they meet none of JSON's. */
NEVER_INLINE void name_cells(struct csv_last_row *row, const struct shape *shape)
{
    struct text_list names = shape->distinct.count ? shape->distinct : shape->names;
    row->shape = shape;
    row->cells.count = 0;
    row->cells.layout = (row->cells.layout - 1) | (uint32_t)INT32_MIN;
    for (size_t i = 0; i < names.count; i++)
        fields_add(&row->cells, names.items[i], value_null());
}

bool csv_scanner_cells(struct csv_scanner *scanner, const struct record *record,
                       struct field_list *cells)
{
    struct csv_last_row *row = &scanner->last_row;
    const struct shape *shape = record->shape;
    if (!row->separators || record->data != row->data || shape != scanner->dialect->shape)
        return false;
    if (UNLIKELY(shape != row->shape))
        name_cells(row, shape);
    const char *text = scanner->block.data, *start = record->data;
    struct field *fields = row->cells.items;
    struct value plain = {.type = VALUE_CELL, .flags = csv_number_flags(shape)};
    bool has_nulls = shape->nulls.count > 0;
    for (size_t i = 0, count = row->cells.count; i < count; i++) {
        const char *end = i + 1 < count ? text + row->separators[i] : record->data + record->size;
        plain.data = start;
        plain.size = (uint32_t)(end - start);
        fields[i].value = plain;
        if (UNLIKELY(has_nulls || start == end || *start == '"'))
            fields[i].value = csv_cell_value(slice_between(start, end), shape);
        start = end + 1;
    }
    cells->items = fields;
    cells->count = row->cells.count;
    cells->from_columns = true;
    cells->layout = row->cells.layout;
    return true;
}

/* Moves past a row's unusual bytes, if all are valid UTF-8. */
NEVER_INLINE bool pass_characters(struct csv_scanner *scanner, uint32_t newline)
{
    const char *text = scanner->block.data;
    const uint32_t *next = scanner->indexes[CSV_UNUSUAL].next;
    while (*next < newline) {
        size_t size = utf8_sequence(text + *next, text + newline);
        if (!size)
            return false;
        next += size;
    }
    scanner->indexes[CSV_UNUSUAL].next = next;
    return true;
}

/* Sets the text of the run's records, and its count. */
NEVER_INLINE void find_plain_rows(struct csv_scanner *scanner, struct run *run)
{
    const struct csv_sieve *sieve = &scanner->dialect->heading.sieve;
    const struct csv_index *indexes = scanner->indexes;
    const char *text = scanner->block.data;
    size_t width = scanner->dialect->shape->names.count;
    size_t most = (size_t)(indexes[CSV_SEPARATORS].end - indexes[CSV_SEPARATORS].next) / width;
    const uint32_t *last_separator = indexes[CSV_SEPARATORS].next + width - 1;
    const uint32_t *newline = indexes[CSV_NEWLINES].next;
    const uint32_t *end = newline + MIN(most, RUN_MOST_RECORDS);
    uint32_t limit = MIN(scanner->plain_until, *indexes[CSV_IRREGULAR].next);
    limit = MIN(limit, (uint32_t)scanner->block.size);
    const char *start = text + scanner->at;
    for (char *bytes = run->bytes; newline < end;
         newline++, last_separator += width, bytes += run->stride) {
        if (UNLIKELY(*newline >= limit || *last_separator != *newline))
            break;
        struct slice row = slice_between(start, text + *newline);
        row.size -= row.size && row.data[row.size - 1] == '\r';
        if (UNLIKELY(csv_sieve_catches(sieve, row)))
            break;
        if (UNLIKELY(*indexes[CSV_UNUSUAL].next < *newline) && !pass_characters(scanner, *newline))
            break;
        struct entry *entry = (struct entry *)bytes;
        run_prefetch(entry, run->stride);
        entry->record.data = row.data;
        entry->record.size = (uint32_t)row.size;
        start = text + *newline + 1;
    }
    run->count = (size_t)(newline - indexes[CSV_NEWLINES].next);
    scanner->at = (uint32_t)(start - text);
}

NEVER_INLINE void fill_column(const struct csv_scanner *scanner, struct run run, size_t column)
{
    const struct shape *shape = scanner->dialect->shape;
    const char *text = scanner->block.data;
    const uint32_t *separators = scanner->indexes[CSV_SEPARATORS].next;
    size_t width = shape->names.count, index = (size_t)scanner->dialect->columns[column];
    struct value plain = {.type = VALUE_CELL, .flags = csv_number_flags(shape)};
    bool has_nulls = shape->nulls.count > 0;
    for (size_t i = 0; i < run.count; i++, separators += width) {
        struct entry *entry = run_entry(&run, i);
        struct slice cell = cell_at(text, &entry->record, separators, index, width);
        plain.data = cell.data;
        plain.size = (uint32_t)cell.size;
        entry->cells[column].value = plain;
        if (UNLIKELY(has_nulls || !cell.size || *cell.data == '"'))
            entry->cells[column].value = csv_cell_value(cell, shape);
    }
}

static void clear_column(struct run run, size_t column)
{
    for (size_t i = 0; i < run.count; i++)
        run_entry(&run, i)->cells[column].value = (struct value){0};
}

void csv_scan_run(struct csv_scanner *scanner, struct run *run)
{
    const struct dialect *dialect = scanner->dialect;
    if (!csv_rules_are_usual(dialect->heading.rules))
        return;
    find_plain_rows(scanner, run);
    run_place(run, scanner->line, dialect->shape);
    for (size_t i = 0; i < dialect->column_count; i++) {
        if (dialect->columns[i] < 0)
            clear_column(*run, i);
        else
            fill_column(scanner, *run, i);
    }
    scanner->line += (uint32_t)run->count;
    scanner->indexes[CSV_SEPARATORS].next += run->count * dialect->shape->names.count;
    scanner->indexes[CSV_NEWLINES].next += run->count;
}
