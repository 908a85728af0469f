/* The CSV framer and scanner against libcsv reading the same text by itself. */
#include "support.h"

#include <csv.h>

#include "format/csv/frame.h"
#include "format/scanner.h"

enum {
    WIDTH = 4
};

/* Rows as text: [cell] for each cell, - for a null, and a newline. */
struct transcript {
    struct buffer text, row;
    size_t cells;
    bool filled;
};

static void note_cell(void *text, size_t size, void *context)
{
    struct transcript *transcript = context;
    if (text)
        buffer_printf(&transcript->row, "[%.*s]", (int)size, (const char *)text);
    else
        buffer_add_byte(&transcript->row, '-');
    transcript->filled |= text != NULL;
    transcript->cells++;
}

/* Cells dropped from the end are null, and a row with nothing in it is no record. */
static void note_row(int terminator, void *context)
{
    struct transcript *transcript = context;
    (void)terminator;
    buffer_repeat(&transcript->row, '-', WIDTH - transcript->cells);
    if (transcript->filled)
        buffer_printf(&transcript->text, "%s\n", buffer_text(&transcript->row));
    transcript->row.size = transcript->cells = 0;
    transcript->filled = false;
}

static int never_space(unsigned char c)
{
    (void)c;
    return 0;
}

static void add_cell(struct buffer *out, char delimiter)
{
    static const char *const plain[] = {
        "x", "42", "two words", " lead", "caf\xC3\xA9", "0123456789012345678901234567890123456789"};
    static const char *const special[] = {"\"\"", "\n", "\r\n", ",", ";", "\t", "y"};
    bool quoted = random_chance(3);
    if (quoted)
        buffer_add_byte(out, '"');
    for (size_t i = 0, count = random_below(4); i < count; i++) {
        if (quoted && random_chance(4))
            buffer_add_byte(out, delimiter);
        buffer_add(out, slice_of(quoted && random_chance(2) ? PICK(special) : PICK(plain)));
        if (!quoted && random_chance(12))
            buffer_add(out, random_chance(2) ? SLICE("\"") : SLICE("\"\"")); /* 5" nail */
    }
    if (quoted)
        buffer_add_byte(out, '"');
}

/* `ends` gets a 1 for each byte that ends a record. */
static void make_text(struct buffer *text, struct buffer *ends, char delimiter)
{
    for (size_t rows = random_between(1, 40); rows; rows--) {
        for (size_t i = 0, cells = random_chance(8) ? random_below(WIDTH) : WIDTH; i < cells; i++) {
            if (i)
                buffer_add_byte(text, delimiter);
            add_cell(text, delimiter);
        }
        if (rows == 1 && random_chance(2))
            break;
        buffer_add(text, random_chance(3) ? SLICE("\r\n") : SLICE("\n"));
        buffer_repeat(ends, 0, text->size - 1 - ends->size);
        buffer_add_byte(ends, 1);
    }
    buffer_repeat(ends, 0, text->size - ends->size);
}

static void read_with_libcsv(struct slice text, char delimiter, struct transcript *transcript)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, never_space);
    assert_int_equal(csv_parse(&parser, text.data, text.size, note_cell, note_row, transcript),
                     text.size);
    csv_fini(&parser, note_cell, note_row, transcript);
    csv_free(&parser);
}

static void note_value(struct transcript *transcript, const struct value *value,
                       struct arena *arena)
{
    struct slice text = value_text(value, arena);
    note_cell(value_is_null(value) ? NULL : (void *)text.data, text.size, transcript);
}

static void read_with_scanner(struct slice text, char delimiter, struct transcript *cells_seen,
                              struct transcript *fields_seen)
{
    static struct slice names[WIDTH] = {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}};
    struct shape shape = {.delimiter = delimiter, .names = {names, WIDTH}};
    struct dialect dialect = {SYNTAX_CSV, '\n', .shape = &shape, .columns = (int[]){0, 1, 2, 3},
                              .column_count = WIDTH};
    struct scanner scanner;
    struct field_list fields = {0};
    struct arena arena = {0};
    struct cell cells[WIDTH];
    struct record record;
    struct error error;
    scanner_init(&scanner, kernels_for(machine_instructions()), shape.names, (bool[WIDTH]){0},
                 NULL);
    scanner_begin(&scanner, &dialect, text, &arena);
    for (enum scan_result result;
         (result = scanner_next(&scanner, &record, cells, &error)) != SCAN_END;) {
        if (result == SCAN_BAD)
            fail_msg("%s", error.message);
        if (result != SCAN_RECORD)
            continue;
        fields_clear(&fields);
        fields_add_record(&fields, &record);
        for (size_t i = 0; i < WIDTH; i++) {
            note_value(cells_seen, &cells[i].value, &arena);
            note_value(fields_seen, &fields.items[i].value, &arena);
        }
        note_row(0, cells_seen);
        note_row(0, fields_seen);
    }
    if (slice_ends_with(text, SLICE("\n")))
        assert_int_equal(scanner_lines(&scanner), slice_count(text, '\n'));
    scanner_release(&scanner);
    fields_release(&fields);
    arena_release(&arena);
}

static void check_framing(struct slice text, const char *ends, char delimiter)
{
    struct csv_framer framer =
        csv_framer_start(kernels_for(machine_instructions()), delimiter, '\n');
    for (size_t at = 0, size; at < text.size; at += size) {
        size = 1 + random_below(random_chance(2) ? 5 : 200);
        size = MIN(size, text.size - at);
        const char *last = memrchr(ends + at, 1, size);
        assert_ptr_equal(csv_frame(&framer, (struct slice){text.data + at, size}),
                         last ? text.data + (last - ends) + 1 : NULL);
    }
}

static void agrees_with_libcsv_however_the_text_is_cut(void **state)
{
    (void)state;
    for (size_t round = 0; round < 3000; round++) {
        struct buffer padded = {0}, ends = {0};
        struct transcript transcripts[3] = {0};
        random_seed(round);
        char delimiter = ",;\t|"[random_below(4)];
        make_text(&padded, &ends, delimiter);
        buffer_repeat(&padded, '\n', 1 + SCAN_PADDING);
        struct slice text = {padded.data, ends.size};
        read_with_libcsv(text, delimiter, &transcripts[0]);
        read_with_scanner(text, delimiter, &transcripts[1], &transcripts[2]);
        assert_same_text(&transcripts[0].text, &transcripts[1].text, round);
        assert_same_text(&transcripts[0].text, &transcripts[2].text, round);
        check_framing(text, ends.data, delimiter);
        for (size_t i = 0; i < COUNT_OF(transcripts); i++) {
            buffer_release(&transcripts[i].text);
            buffer_release(&transcripts[i].row);
        }
        buffer_release(&padded);
        buffer_release(&ends);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_libcsv_however_the_text_is_cut)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
