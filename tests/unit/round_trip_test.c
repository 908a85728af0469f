/* Whatever is written as text is read back as the same rows, and without a warning. The names and
 * values are those that a reader could take for something else. */
#include "copy.h"

#include "format/json/write.h"
#include "format/writer.h"

enum {
    MOST_COLUMNS = 4,
    MOST_ROWS = 6,
    ROUNDS = 1000
};

/* None is a number that JSON can spell, so each is text in every format. */
static const char *const texts[] = {
    /* Ordinary */
    "id", "name", "type", "a", "b", "ID", "Name", "caf\xC3\xA9", "two words", "007", "2026-01-02",
    /* Blanks and marks */
    "", " ", "\t", " a", "a ", " id", "\xEF\xBB\xBF", "\xEF\xBB\xBFid", "\r", "\n", "a\r\nb",
    /* Delimiters and quotes */
    ",", ";", "|", "a,b", "a, b", "a;b", "a;b;c", "a|b|c", "a\tb", "a\tb\nc\td", "a,", "\"", "\"\"",
    "\"a\"", "5\" nail", "01,x\n02,y", "a\t\nb", "\nb\t",
    /* Escapes */
    "\\N", "a\\tb", "\\", "\\\"", "\\.", "C:\\temp",
    /* What comes around a report's data */
    "Total", "total", "Sum:", "Grand Total", "-", "--", "---", "====", "+---+", "(3 rows)",
    "3 rows selected.", "Source: us", "Source: us, them", "[kg]", "EUR", "# note", "#", "#1",
    "// x",
    /* The starts of other formats */
    "sep=;", "sep=", "sep=:", "a:b", "{", "{\"a\":1}", "[", "[{", "[]", "[id]", "```", "PK\3\4",
    "BZh91AY", "\x1F", "null"};

static const char *const numbers[] = {"0", "1", "12.50", "-3", "1.234"};

struct sample {
    struct slice names[MOST_COLUMNS];
    size_t width;
    struct buffer json;
};

static bool has_name(const struct sample *sample, size_t count, struct slice name)
{
    return text_list_find((struct text_list){(struct slice *)sample->names, count}, name) >= 0;
}

static struct slice random_text(void)
{
    return slice_of(texts[random_below(random_chance(4) ? 5 : COUNT_OF(texts))]);
}

static struct value random_value(void)
{
    if (random_chance(5))
        return value_null();
    if (random_chance(4))
        return value_of(VALUE_NUMBER, slice_of(PICK(numbers)));
    return value_of(VALUE_TEXT, random_text());
}

static void add_row(struct sample *sample)
{
    struct field fields[MOST_COLUMNS];
    bool is_header = random_chance(4), is_sparse = random_chance(5), is_uniform = random_chance(8);
    size_t turn = random_chance(2) ? random_below(sample->width) : 0;
    for (size_t i = 0; i < sample->width; i++) {
        fields[i] = (struct field){sample->names[i], random_value()};
        if (is_header && !random_chance(10))
            fields[i].value = value_of(VALUE_TEXT, sample->names[(i + turn) % sample->width]);
        else if (i && is_sparse)
            fields[i].value = value_null();
        else if (i && is_uniform)
            fields[i].value = fields[0].value;
    }
    json_write_object(&sample->json, fields, sample->width);
    buffer_add_byte(&sample->json, '\n');
}

static struct sample make_sample(void)
{
    struct sample sample = {.width = 1 + random_below(MOST_COLUMNS)};
    for (size_t i = 0; i < sample.width; i++) {
        do
            sample.names[i] = random_text();
        while (has_name(&sample, i, sample.names[i]));
    }
    for (size_t rows = 1 + random_below(MOST_ROWS); rows; rows--)
        add_row(&sample);
    return sample;
}

/* Copies `input` to `format`, and fails the test on an error or a warning. */
static struct buffer convert(struct settings settings, int format, const struct buffer *input)
{
    struct buffer out = {0};
    size_t warnings = warnings_so_far();
    settings.format = format;
    if (!run_operator(settings, copy_open, NULL, buffer_slice(input), &out) ||
        warnings_so_far() != warnings)
        fail_msg("a complaint about:\n%.*s\n%s", SLICE_ARGS(buffer_slice(input)),
                 buffer_text(&out));
    return out;
}

static void assert_reads_back(struct settings settings, struct sample *sample,
                              const struct buffer *written, size_t round)
{
    struct buffer read = convert(settings, TO_NDJSON, written);
    if (!slice_equal(buffer_slice(&read), buffer_slice(&sample->json)))
        print_error("written as:\n%.*s\n", SLICE_ARGS(buffer_slice(written)));
    assert_same_text(&sample->json, &read, round);
    buffer_release(&read);
}

static void rows_read_back_the_same_and_in_silence(void **state)
{
    static struct slice comment = {"#", 1};
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        random_seed(round);
        struct sample sample = make_sample();
        struct settings settings = {.jobs = 1, .memory = 1 << 30};
        settings.block_size = random_chance(3) ? 1 + random_below(20) : 0;
        settings.dialect.comments = (struct text_list){&comment, random_chance(5)};
        struct buffer first = convert(settings, random_chance(2) ? TO_CSV : TO_TSV, &sample.json);
        assert_reads_back(settings, &sample, &first, round);

        /* The next tool passes records on as they stand, or writes them with another delimiter. */
        static const int formats[] = {TO_AUTO, TO_CSV, TO_TSV};
        struct buffer second = convert(settings, PICK(formats), &first);
        assert_reads_back(settings, &sample, &second, round);
        buffer_release(&first);
        buffer_release(&second);
        buffer_release(&sample.json);
    }
}

/* Its apostrophes change values, so only the number of rows is compared. */
static void a_spreadsheet_reads_back_with_every_row(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS / 2; round++) {
        random_seed(round);
        struct sample sample = make_sample();
        struct settings settings = {.jobs = 1, .memory = 1 << 30};
        struct buffer written = convert(settings, TO_SPREADSHEET, &sample.json);
        struct buffer read = convert(settings, TO_NDJSON, &written);
        assert_int_equal(slice_count(buffer_slice(&read), '\n'),
                         slice_count(buffer_slice(&sample.json), '\n'));
        buffer_release(&written);
        buffer_release(&read);
        buffer_release(&sample.json);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_read_back_the_same_and_in_silence),
        cmocka_unit_test(a_spreadsheet_reads_back_with_every_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
