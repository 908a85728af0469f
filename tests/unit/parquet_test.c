/* Parquet files: what is written is what is read, and the format's rarer corners. */
#include <time.h>
#include <unistd.h>

#include "format/json/members.h"
#include "format/json/write.h"
#include "format/parquet/compression.h"
#include "format/parquet/cursor.h"
#include "format/parquet/reader.h"
#include "sample_file.h"

static void add_type(struct buffer *out, int depth);

static void add_fields(struct buffer *out, int depth)
{
    for (size_t i = 0, count = 1 + random_below(4); i < count; i++) {
        buffer_printf(out, "%sf%zu ", i ? "," : "", i);
        add_type(out, depth);
    }
}

static void add_type(struct buffer *out, int depth)
{
    static const char *const plain[] = {"boolean", "byte",   "short",     "integer",
                                        "long",    "float",  "double",    "date",
                                        "string",  "binary", "timestamp", "timestamp_ntz"};
    size_t choice = random_below(depth ? 7 : 4), precision = 1 + random_below(38);
    if (choice < 3) {
        buffer_add(out, slice_of(PICK(plain)));
    } else if (choice == 3) {
        buffer_printf(out, "decimal(%zu,%zu)", precision, random_below(precision + 1));
    } else {
        buffer_add(out, slice_of(choice == 4        ? "struct<"
                                 : choice == 5      ? "array<"
                                 : random_chance(2) ? "map<string,"
                                                    : "map<long,"));
        (choice == 4 ? add_fields : add_type)(out, depth - 1);
        buffer_add_byte(out, '>');
    }
    if (random_chance(3))
        buffer_add(out, SLICE(" not null"));
}

static void add_integer(struct buffer *out, int bits)
{
    int64_t most = INT64_MAX >> (64 - bits), edges[] = {-most - 1, 0, most};
    buffer_printf(
        out, "%lld",
        (long long)(random_chance(4) ? PICK(edges) : (int64_t)random_bits() >> (64 - bits)));
}

static void add_decimal(struct buffer *out, const struct data_type *type)
{
    int digits = (int)random_between(1, type->precision);
    bool is_largest = random_chance(4);
    buffer_repeat(out, '-', random_chance(2));
    for (int place = MAX(digits, type->scale + 1); place > 0; place--) {
        buffer_repeat(out, '.', place == type->scale);
        buffer_printf(out, "%d",
                      place > digits ? 0
                      : is_largest   ? 9
                                     : (int)random_between(place == digits, 9));
    }
}

/* From the year 1 to 9999. */
static void add_time(struct buffer *out, enum type_kind kind)
{
    time_t seconds = random_between(-62135596800, 253402300799);
    struct tm parts;
    gmtime_r(&seconds, &parts);
    buffer_printf(out, "\"%04d-%02d-%02d", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
    if (kind != TYPE_DATE)
        buffer_printf(out, "T%02d:%02d:%02d.%03zu%s%s", parts.tm_hour, parts.tm_min, parts.tm_sec,
                      random_below(1000), random_chance(2) ? "" : "007",
                      kind == TYPE_TIMESTAMP ? "Z" : "");
    buffer_add_byte(out, '"');
}

static void add_text(struct buffer *out, enum type_kind kind)
{
    static const char *const letters[] = {"a", "b", "7", " ", "\\\"", "\\\\", "\\n", "\xC3\xA9"};
    static const char *const groups[] = {"AAAA", "////", "Zm9v"}, *const ends[] = {"",
                                                                                   "AA==", "/+8="};
    buffer_add_byte(out, '"');
    for (size_t left = random_below(12); left; left--)
        buffer_add(out, slice_of(kind == TYPE_STRING ? PICK(letters) : PICK(groups)));
    buffer_printf(out, "%s\"", kind == TYPE_STRING ? "" : PICK(ends));
}

static void add_value(struct buffer *out, const struct data_type *type);

static void add_children(struct buffer *out, const struct data_type *type)
{
    size_t count = type->kind == TYPE_STRUCT ? type->count : random_below(4);
    buffer_add_byte(out, type->kind == TYPE_ARRAY ? '[' : '{');
    for (size_t i = 0; i < count; i++) {
        buffer_repeat(out, ',', i > 0);
        if (type->kind != TYPE_ARRAY)
            buffer_printf(out, "\"%s%zu\":", type->kind == TYPE_STRUCT ? "f" : "", i);
        add_value(out, &type->children[type->kind == TYPE_STRUCT ? i : type->count - 1]);
    }
    buffer_add_byte(out, type->kind == TYPE_ARRAY ? ']' : '}');
}

/* In the one spelling that the type has for it. */
static void add_value(struct buffer *out, const struct data_type *type)
{
    static const char *const fractions[] = {"0", "125", "25", "5", "75"};
    enum type_kind kind = type->kind;
    if (!type->is_required && random_chance(5))
        buffer_add(out, SLICE("null"));
    else if (kind == TYPE_BOOLEAN)
        buffer_add(out, slice_of(random_chance(2) ? "true" : "false"));
    else if (kind <= TYPE_LONG)
        add_integer(out, 8 << (kind - TYPE_BYTE));
    else if (kind <= TYPE_DOUBLE)
        buffer_printf(out, "%d.%s", (int)random_between(-999, 999), PICK(fractions));
    else if (kind == TYPE_DECIMAL)
        add_decimal(out, type);
    else if (kind <= TYPE_LOCAL_TIMESTAMP)
        add_time(out, kind);
    else if (kind <= TYPE_BINARY)
        add_text(out, kind);
    else
        add_children(out, type);
}

/* A file, and the rows that it was given. */
struct sample {
    struct sample_file written;
    struct text_list rows;
    struct parquet_file file;
    struct parquet_reader *reader;
    struct arena arena;
};

static void sample_begin(struct sample *sample, const char *schema)
{
    *sample = (struct sample){0};
    sample_file_begin(&sample->written, schema, 0, random_chance(2) ? CODEC_SNAPPY : CODEC_ZSTD);
}

static void sample_add(struct sample *sample, struct slice row)
{
    struct error error;
    arena_append(&sample->arena, &sample->rows, row = arena_copy(&sample->arena, row));
    if (!sample_file_add(&sample->written, row, &error))
        fail_msg("%s", error.message);
}

static void sample_open(struct sample *sample, const struct data_type *wanted)
{
    static const struct time_style style;
    struct error error;
    assert_true(parquet_file_open(&sample->file, scratch_path("sample").text, &error));
    unlink(scratch_path("sample").text);
    assert_int_equal(sample->file.rows, sample->rows.count);
    sample->reader = parquet_reader_open(&sample->file, wanted, &style);
}

static void sample_finish(struct sample *sample, const struct data_type *wanted)
{
    sample_file_finish(&sample->written, scratch_path("sample").text);
    sample_open(sample, wanted);
}

static void sample_release(struct sample *sample)
{
    parquet_reader_close(sample->reader);
    parquet_file_close(&sample->file);
    sample_file_release(&sample->written);
    arena_release(&sample->arena);
}

static void assert_value(struct sample *sample, size_t row, size_t column, struct slice expected)
{
    struct error error;
    struct buffer got = {0};
    const struct value *value = parquet_reader_value(sample->reader, row, column, &error);
    if (value)
        json_write_value(&got, value);
    if (!slice_equal(expected, buffer_slice(&got)))
        fail_msg("row %zu, column %zu:\nexpected %.*s\n     got %s", row, column,
                 SLICE_ARGS(expected), value ? buffer_text(&got) : error.message);
    buffer_release(&got);
}

/* Each column is asked for in one row out of `sparseness`, and sometimes twice. */
static void assert_rows(struct sample *sample, size_t sparseness)
{
    struct field_list values = {0};
    struct buffer expected = {0};
    for (size_t row = 0; row < sample->rows.count; row++) {
        fields_clear(&values);
        json_add_elements(&values, sample->rows.items[row]);
        for (size_t column = 0; column < values.count; column++) {
            if (row + 1 < sample->rows.count && !random_chance(sparseness))
                continue;
            expected.size = 0;
            json_write_value(&expected, &values.items[column].value);
            for (size_t times = 1 + random_chance(9); times; times--)
                assert_value(sample, row, column, buffer_slice(&expected));
        }
    }
    fields_release(&values);
    buffer_release(&expected);
}

/* A row is the one before it again, but for one in `variety`. */
static void add_random_rows(struct sample *sample, size_t count, size_t variety)
{
    const struct data_type *root = &sample->written.root;
    struct buffer row = {0};
    for (; count; count--) {
        if (!row.size || random_chance(variety)) {
            row.size = 0;
            for (size_t i = 0; i < root->count; i++) {
                buffer_add_byte(&row, i ? ',' : '[');
                add_value(&row, &root->children[i]);
            }
            buffer_add_byte(&row, ']');
        }
        sample_add(sample, buffer_slice(&row));
    }
    buffer_release(&row);
}

static void rows_of_any_schema_come_back_whichever_are_asked_for(void **state)
{
    static const size_t rates[] = {1, 1, 3, 20};
    (void)state;
    for (size_t round = 0; round < 600; round++) {
        struct buffer schema = {0};
        struct sample sample;
        random_seed(round);
        add_fields(&schema, (int)random_below(5));
        sample_begin(&sample, buffer_text(&schema));
        add_random_rows(&sample, 1 + random_below(80), PICK(rates));
        sample_finish(&sample, round % 2 ? &sample.written.root : &sample.file.root);
        assert_rows(&sample, PICK(rates));
        sample_release(&sample);
        buffer_release(&schema);
    }
}

static void rows_come_back_across_pages_that_are_read_or_skipped(void **state)
{
    static const size_t sparseness[] = {1, 7, 3000, 50000};
    (void)state;
    for (size_t round = 0; round < 8; round++) {
        struct sample sample;
        random_seed(round);
        sample_begin(&sample, "a boolean, b long not null, c string, d array<short>, "
                              "e struct<f0 byte, f1 decimal(25,3) not null>");
        add_random_rows(&sample, 40000 + random_below(3) - 1, round < 4 ? 1 : 30);
        sample_finish(&sample, &sample.written.root);
        assert_true(round < 4 || sample.written.writer.chunks[2].has_indexed_pages);
        assert_rows(&sample, sparseness[round % 4]);
        sample_release(&sample);
    }
}

static void values_come_back_from_both_sides_of_a_full_dictionary(void **state)
{
    (void)state;
    for (size_t sparseness = 1; sparseness < 5000; sparseness *= 50) {
        struct sample sample;
        struct buffer row = {0};
        random_seed(sparseness);
        sample_begin(&sample, "a string");
        for (size_t i = 0; i < 9000; i++) {
            row.size = 0;
            buffer_printf(&row, i % 11 ? "[\"%01000zu\"]" : "[null]", i / 2);
            sample_add(&sample, buffer_slice(&row));
        }
        sample_finish(&sample, &sample.written.root);
        assert_value(
            &sample, 1, 0,
            slice_between(sample.rows.items[1].data + 1, slice_end(sample.rows.items[1]) - 1));
        assert_non_null(parquet_reader_memo(sample.reader, 0));
        parquet_reader_close(sample.reader);
        sample.reader =
            parquet_reader_open(&sample.file, &sample.file.root, &(struct time_style){0});
        assert_rows(&sample, sparseness);
        assert_null(parquet_reader_memo(sample.reader, 0));
        sample_release(&sample);
        buffer_release(&row);
    }
}

static void fields_are_found_by_name_and_are_null_where_the_file_lacks_them(void **state)
{
    struct sample sample;
    struct data_type wanted;
    struct error error;
    (void)state;
    sample_begin(&sample, "a struct<x long, y string>, b array<struct<x long>>");
    sample_add(&sample, SLICE("[{\"x\":1,\"y\":\"one\"},[{\"x\":2},null]]"));
    assert_true(
        type_parse_children(SLICE("b array<struct<z long>>, c long, A struct<z date, y string>"),
                            &wanted, &sample.arena, &error));
    sample_finish(&sample, &wanted);
    assert_value(&sample, 0, 0, SLICE("[{\"z\":null},null]"));
    assert_value(&sample, 0, 1, SLICE("null"));
    assert_value(&sample, 0, 2, SLICE("{\"z\":null,\"y\":\"one\"}"));
    sample_release(&sample);
}

static void a_value_that_does_not_fit_is_refused_and_leaves_no_trace(void **state)
{
    /* A type, a value that just fits, and one that just does not. */
    static const char *const cases[][3] = {
        {"byte", "-128", "-129"},
        {"short", "32767", "32768"},
        {"integer", "2147483647", "2147483648"},
        {"long", "-9223372036854775808", "-9223372036854775809"},
        {"long", "1", "1.0000000000000000000000001"},
        {"long", "7", "\"007\""},
        {"long", "1", "true"},
        {"long not null", "0", "null"},
        {"decimal(4,2)", "99.99", "100"},
        {"decimal(4,2)", "0.01", "0.005"},
        {"decimal(38,0)", "99999999999999999999999999999999999999", "1e38"},
        {"decimal(38,38)", "0.00000000000000000000000000000000000001", "4"},
        {"float", "16777216.0", "16777217"},
        {"float", "3.4028235e+38", "3.5e38"},
        {"double", "9007199254740992.0", "9007199254740993"},
        {"double", "5e-324", "2e-324"},
        {"double", "\"-Infinity\"", "-1e309"},
        {"date", "\"2024-02-29\"", "\"2024-02-29T00:00:01Z\""},
        {"date", "\"0004-02-29\"", "\"0100-02-29\""},
        {"timestamp", "\"9999-12-31T23:59:59.999999Z\"", "\"9999-12-31T23:59:59.9999999Z\""},
        {"timestamp", "\"+294247-01-10T04:00:54.775807Z\"", "\"+294247-01-10T04:00:54.775808Z\""},
        {"boolean", "true", "2"},
        {"binary", "\"AA==\"", "\"A\""},
        {"string", "\"[]\"", "[]"},
        {"array<byte not null>", "[1,2]", "[1,null]"},
        {"struct<x byte>", "{\"x\":1}", "{\"x\":1,\"y\":2}"},
        {"map<byte,byte>", "{\"127\":1}", "{\"127\":1,\"128\":1}"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample sample;
        struct error error;
        char text[128];
        snprintf(text, sizeof text, "id long, a %s", cases[i][0]);
        sample_begin(&sample, text);
        snprintf(text, sizeof text, "[1,%s]", cases[i][2]);
        if (sample_file_add(&sample.written, slice_of(text), &error))
            fail_msg("%s took %s", cases[i][0], cases[i][2]);
        snprintf(text, sizeof text, "[2,%s]", cases[i][1]);
        sample_add(&sample, slice_of(text));
        sample_finish(&sample, &sample.written.root);
        assert_rows(&sample, 1);
        sample_release(&sample);
    }
}

static void a_damaged_value_fails_however_often_it_is_asked_for(void **state)
{
    struct sample sample;
    struct buffer bytes = {0};
    struct error error;
    (void)state;
    sample_begin(&sample, "a long, b long");
    sample_add(&sample, SLICE("[1,2]"));
    sample_file_finish(&sample.written, scratch_path("sample").text);
    take_file(scratch_path("sample").text, &bytes);
    bytes.data[strlen(PARQUET_MAGIC) + sample.written.writer.chunks[0].pages.size - 1] ^= 1;
    write_file(scratch_path("sample").text, buffer_slice(&bytes));
    sample_open(&sample, &sample.written.root);
    for (size_t i = 0; i < 3; i++) {
        assert_null(parquet_reader_value(sample.reader, 0, i / 2, &error));
        assert_string_equal(error.message, "a: the file is damaged: bad checksum");
    }
    sample_release(&sample);
    buffer_release(&bytes);
}

static void a_row_that_starts_inside_a_list_is_damage(void **state)
{
    struct sample sample;
    struct error error;
    (void)state;
    sample_begin(&sample, "a array<long>");
    sample_add(&sample, SLICE("[[1,2]]"));
    /* The first entry's repetition level. */
    sample.written.writer.encoder.gathered.data[sizeof(uint32_t) + 1] = 1;
    sample_finish(&sample, &sample.written.root);
    assert_null(parquet_reader_value(sample.reader, 0, 0, &error));
    assert_string_equal(error.message, "a: the file is damaged: bad levels");
    sample_release(&sample);
}

static void a_file_with_more_rows_than_values_is_not_opened(void **state)
{
    struct phrase path = scratch_path("sample");
    struct sample_file written;
    struct parquet_file file;
    struct error error;
    (void)state;
    sample_file_begin(&written, "a long", 0, CODEC_SNAPPY);
    assert_true(sample_file_add(&written, SLICE("[1]"), &error));
    written.writer.group_rows++;
    sample_file_finish(&written, path.text);
    assert_false(parquet_file_open(&file, path.text, &error));
    assert_non_null(strstr(error.message, "fewer values than rows"));
    parquet_file_close(&file);
    sample_file_release(&written);
    unlink(path.text);
}

static void no_room_is_made_for_more_than_a_page_could_hold(void **state)
{
    static const int codecs[] = {CODEC_NONE, CODEC_SNAPPY, CODEC_GZIP, CODEC_ZSTD};
    struct buffer zeros = {0}, stored = {0}, out = {0};
    struct error error;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        assert_false(page_decompress(codecs[i], SLICE("a short page"), 1 << 30, &out, &error));
        assert_int_equal(out.capacity, 0);
    }
    buffer_repeat(&zeros, 0, 16 << 20);
    for (size_t i = 1; i < COUNT_OF(codecs); i += 2) {
        stored.size = out.size = 0;
        page_compress((enum parquet_codec)codecs[i], buffer_slice(&zeros), &stored);
        assert_true(page_decompress(codecs[i], buffer_slice(&stored), zeros.size, &out, &error));
        assert_true(slice_equal(buffer_slice(&zeros), buffer_slice(&out)));
    }
    buffer_release(&zeros);
    buffer_release(&stored);
    buffer_release(&out);
}

/* `expected` is all the values, each with a space after it. */
static void assert_expands(int encoding, enum parquet_physical physical, struct slice bytes,
                           const char *expected)
{
    struct data_type leaf = {.physical = physical, .width = type_physical_width(physical)};
    struct expansion expansion = {0};
    struct buffer page = {0}, got = {0};
    struct error error;
    buffer_add(&page, bytes);
    buffer_repeat(&page, 0, PACKED_PADDING);
    assert_true(
        expansion_open(&expansion, encoding, &leaf, (struct slice){page.data, bytes.size}, &error));
    for (struct slice value; expansion_next(&expansion, &value); buffer_add_byte(&got, ' ')) {
        if (leaf.width)
            buffer_add_integer(&got, datum_integer(value));
        else
            buffer_add(&got, value);
    }
    assert_string_equal(buffer_text(&got), expected);
    buffer_release(&expansion.value);
    buffer_release(&page);
    buffer_release(&got);
}

/* Deltas start with the size of a block, its parts, the count and the first value. A block has the
 * least difference, each part's width, and then what the differences have above the least. */
static void the_rarer_encodings_give_their_values_and_no_more(void **state)
{
    (void)state;
    assert_expands(ENCODING_DELTA, PHYSICAL_INT32,
                   SLICE("\x08\1\x08\x0E"
                         "\3\2\xC0\x3F"),
                   "7 5 3 1 2 3 4 5 ");
    assert_expands(ENCODING_DELTA, PHYSICAL_INT64,
                   SLICE("\x10\2\x13\0"
                         "\2\0\1\x81"
                         "\1\0\xFF"),
                   "0 1 2 3 4 5 6 7 8 10 11 12 13 14 15 16 18 17 16 ");
    assert_expands(ENCODING_DELTA, PHYSICAL_INT32,
                   SLICE("\x08\1\x08\x0E"
                         "\3\2\xC0"),
                   "7 ");
    assert_expands(ENCODING_DELTA_LENGTHS, PHYSICAL_BYTES,
                   SLICE("\x08\1\2\4"
                         "\2\0"
                         "toyou"),
                   "to you ");
    assert_expands(ENCODING_DELTA_BYTES, PHYSICAL_BYTES,
                   SLICE("\x08\1\4\0"
                         "\3\3\x44\1\0"
                         "\x08\1\4\x08"
                         "\3\3\x70\0\0"
                         "axislebabbleyhood"),
                   "axis axle babble babyhood ");
    assert_expands(ENCODING_SPLIT, PHYSICAL_INT32,
                   SLICE("\1\xFE"
                         "\1\xFF"
                         "\0\xFF"
                         "\0\xFF"),
                   "257 -2 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_of_any_schema_come_back_whichever_are_asked_for),
        cmocka_unit_test(rows_come_back_across_pages_that_are_read_or_skipped),
        cmocka_unit_test(values_come_back_from_both_sides_of_a_full_dictionary),
        cmocka_unit_test(fields_are_found_by_name_and_are_null_where_the_file_lacks_them),
        cmocka_unit_test(a_value_that_does_not_fit_is_refused_and_leaves_no_trace),
        cmocka_unit_test(a_damaged_value_fails_however_often_it_is_asked_for),
        cmocka_unit_test(a_row_that_starts_inside_a_list_is_damage),
        cmocka_unit_test(a_file_with_more_rows_than_values_is_not_opened),
        cmocka_unit_test(no_room_is_made_for_more_than_a_page_could_hold),
        cmocka_unit_test(the_rarer_encodings_give_their_values_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
