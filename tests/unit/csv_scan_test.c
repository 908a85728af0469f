/* The CSV framer and scanner against libcsv reading the same text by itself. */
#include "csv_oracle.h"

#include "format/csv/frame.h"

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
        for (size_t i = 0, cells = random_chance(8) ? random_below(CSV_WIDTH) : CSV_WIDTH;
             i < cells; i++) {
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

static void check_framing(struct slice text, const char *ends, char delimiter, size_t longest)
{
    struct csv_framer framer =
        csv_framer_start(kernels_for(machine_instructions()), delimiter, '\n');
    for (size_t at = 0, size; at < text.size; at += size) {
        size = 1 + random_below(random_chance(2) ? 5 : longest);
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
        random_seed(round);
        char delimiter = ",;\t|"[random_below(4)];
        make_text(&padded, &ends, delimiter);
        buffer_repeat(&padded, '\n', 1 + SCAN_PADDING);
        struct slice text = {padded.data, ends.size};
        assert_true(csv_check(text, delimiter, round));
        check_framing(text, ends.data, delimiter, 200);
        buffer_release(&padded);
        buffer_release(&ends);
    }
}

static void end_record(struct buffer *text, struct buffer *ends)
{
    buffer_repeat(ends, 0, text->size - ends->size);
    buffer_add_byte(text, '\n');
    buffer_add_byte(ends, 1);
}

/* Lines that may be records, or the inside of one cell: they read well either way. */
static void add_stretch(struct buffer *text, struct buffer *ends, bool quoted)
{
    static const char *const lines[] = {"a,b,c", "a,\"\",c", "\"\"", "5\"\" nail,b"};
    size_t kinds = 1 + random_below(COUNT_OF(lines)) * random_chance(2);
    buffer_repeat(text, '"', quoted);
    for (size_t count = random_below(CSV_FRAME_TAIL); count; count--) {
        buffer_add(text, slice_of(lines[random_below(kinds)]));
        if (quoted)
            buffer_add_byte(text, '\n');
        else
            end_record(text, ends);
    }
    buffer_repeat(text, '"', quoted);
    end_record(text, ends);
}

static void long_texts_are_framed_by_what_came_before_their_tail(void **state)
{
    (void)state;
    for (size_t round = 0; round < 300; round++) {
        struct buffer padded = {0}, ends = {0};
        random_seed(round);
        while (padded.size < 40 * (size_t)CSV_FRAME_TAIL) {
            add_stretch(&padded, &ends, random_chance(2));
            for (size_t i = random_below(4); i; i--) {
                make_text(&padded, &ends, ',');
                end_record(&padded, &ends);
            }
        }
        buffer_repeat(&padded, '\n', 1 + SCAN_PADDING);
        check_framing((struct slice){padded.data, ends.size}, ends.data, ',',
                      10 * (size_t)CSV_FRAME_TAIL);
        buffer_release(&padded);
        buffer_release(&ends);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_libcsv_however_the_text_is_cut),
        cmocka_unit_test(long_texts_are_framed_by_what_came_before_their_tail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
