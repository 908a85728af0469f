#include "csv_oracle.h"

#include <csv.h>

#include "base/text/utf8.h"
#include "format/scanner.h"

/* Rows as text: [cell] for each cell, - for a null, and a newline. */
struct csv_transcript {
    struct buffer text, row;
    size_t cells;
    bool filled, too_wide;
};

static void note_cell(void *text, size_t size, void *context)
{
    struct csv_transcript *transcript = context;
    struct slice cell = {text, size};
    if (text) {
        buffer_add_byte(&transcript->row, '[');
        buffer_add(&transcript->row, cell);
        buffer_add_byte(&transcript->row, ']');
        transcript->filled |= !size || slice_trim(cell).size;
        transcript->too_wide |= transcript->cells >= CSV_WIDTH;
    } else if (transcript->cells < CSV_WIDTH) {
        buffer_add_byte(&transcript->row, '-');
    }
    transcript->cells++;
}

/* Cells dropped from the end are null, and a row with only blanks in it is no record. */
static void note_row(int terminator, void *context)
{
    struct csv_transcript *transcript = context;
    (void)terminator;
    buffer_repeat(&transcript->row, '-', CSV_WIDTH - MIN(transcript->cells, CSV_WIDTH));
    buffer_add_byte(&transcript->row, '\n');
    if (transcript->filled)
        buffer_add(&transcript->text, buffer_slice(&transcript->row));
    transcript->row.size = transcript->cells = 0;
    transcript->filled = false;
}

static int never_space(unsigned char c)
{
    (void)c;
    return 0;
}

/* False if the text is not what `options` ask for. */
static bool read_with_libcsv(struct slice text, char delimiter, unsigned char options,
                             struct csv_transcript *transcript)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_EMPTY_IS_NULL | options);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, never_space);
    bool read =
        csv_parse(&parser, text.data, text.size, note_cell, note_row, transcript) == text.size &&
        csv_fini(&parser, note_cell, note_row, transcript) == 0;
    csv_free(&parser);
    return read;
}

static void note_value(struct csv_transcript *transcript, const struct value *value,
                       struct arena *arena)
{
    struct slice text = value_text(value, arena);
    note_cell(value_is_null(value) ? NULL : (void *)text.data, text.size, transcript);
}

/* False if a record was bad. */
static bool read_with_scanner(struct slice text, char delimiter, struct csv_transcript *cells_seen,
                              struct csv_transcript *fields_seen)
{
    static struct slice names[CSV_WIDTH] = {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}};
    struct shape shape = {.delimiter = delimiter, .names = {names, CSV_WIDTH}};
    struct dialect dialect = {SYNTAX_CSV,
                              '\n',
                              .shape = &shape,
                              .columns = (int[]){0, 1, 2, 3},
                              .column_count = CSV_WIDTH,
                              .heading.rules = {.delimiter = delimiter, .newline = '\n'},
                              .heading.sieve.delimiter = delimiter};
    struct scanner scanner;
    struct field_list fields = {0};
    struct arena arena = {0};
    struct cell cells[CSV_WIDTH];
    struct record record;
    struct error error;
    bool good = true;
    scanner_init(&scanner, kernels_for(machine_instructions()), shape.names, (bool[CSV_WIDTH]){0},
                 NULL);
    scanner_begin(&scanner, &dialect, text, &arena);
    for (enum scan_result result;
         (result = scanner_next(&scanner, &record, cells, &error)) != SCAN_END;) {
        good &= result != SCAN_BAD;
        if (result != SCAN_RECORD)
            continue;
        fields_clear(&fields);
        fields_add_record(&fields, &record);
        for (size_t i = 0; i < CSV_WIDTH; i++) {
            note_value(cells_seen, &cells[i].value, &arena);
            note_value(fields_seen, &fields.items[i].value, &arena);
        }
        note_row(0, cells_seen);
        note_row(0, fields_seen);
    }
    if (good && slice_ends_with(text, SLICE("\n")))
        assert_int_equal(scanner_lines(&scanner), slice_count(text, '\n'));
    scanner_release(&scanner);
    fields_release(&fields);
    arena_release(&arena);
    return good;
}

/* libcsv ends a row at one. The scanner has one line end for a whole file. */
static bool has_lone_return(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\r' && text.data[i + 1] != '\n')
            return true;
    return false;
}

bool csv_check(struct slice text, char delimiter, size_t round)
{
    struct csv_transcript transcripts[3] = {0}, *expected = &transcripts[0];
    bool good = read_with_scanner(text, delimiter, &transcripts[1], &transcripts[2]),
         comparable = !has_lone_return(text);
    bool read =
        read_with_libcsv(text, delimiter, good ? 0 : CSV_STRICT | CSV_STRICT_FINI, expected);
    assert_same_text(&transcripts[1].text, &transcripts[2].text, round);
    if (comparable && good)
        assert_same_text(&expected->text, &transcripts[1].text, round);
    if (good ? !utf8_valid(text) : comparable && read && !expected->too_wide && utf8_valid(text))
        fail_msg("wrongly %s: %.*s", good ? "accepted" : "refused", SLICE_ARGS(text));
    for (size_t i = 0; i < COUNT_OF(transcripts); i++) {
        buffer_release(&transcripts[i].text);
        buffer_release(&transcripts[i].row);
    }
    return good && comparable;
}
