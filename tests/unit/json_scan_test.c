/* The JSON scanner against jansson: the same verdict on every line, and the same values. */
#include "json_oracle.h"

static void add_blanks(struct buffer *out)
{
    static const char *const blanks[] = {" ", "\t", "  ", "\r"};
    if (random_chance(12))
        buffer_add(out, slice_of(PICK(blanks)));
}

static void add_value(struct buffer *out, int depth);

static void add_object(struct buffer *out, int depth)
{
    static const char *const names[] = {"a",
                                        "b",
                                        "c",
                                        "a.b",
                                        "b.c",
                                        "a.b.c",
                                        "\\u0061",
                                        "caf\xC3\xA9",
                                        "caf\\u00e9",
                                        "",
                                        "a_name_longer_than_sixteen",
                                        "a_name_longer_than_sixty"};
    buffer_add_byte(out, '{');
    for (size_t i = 0, count = random_below(5); i < count; i++) {
        if (i)
            buffer_add_byte(out, ',');
        add_blanks(out);
        buffer_printf(out, "\"%s\"", names[random_chance(2) ? i : random_below(COUNT_OF(names))]);
        add_blanks(out);
        buffer_add_byte(out, ':');
        add_value(out, depth + 1);
    }
    add_blanks(out);
    buffer_add_byte(out, '}');
}

static void add_value(struct buffer *out, int depth)
{
    static const char *const scalars[] = {
        "null",       "true",  "false",   "0",   "-0",
        "7",          "19.90", "-1.5e+3", "1E2", "123456789012345678901234567890",
        "0.000000001"};
    static const char *const pieces[] = {"x",
                                         "word ",
                                         "\\n",
                                         "\\\"",
                                         "\\\\",
                                         "\\/",
                                         "\\u00e9",
                                         "\\ud83d\\ude00",
                                         "\xE2\x82\xAC",
                                         "\xF0\x9F\x98\x80",
                                         "{",
                                         "}",
                                         ",",
                                         ":",
                                         "0123456789012345678901234567890123456789"};
    size_t kind = random_below(depth < 4 ? 6 : 4);
    add_blanks(out);
    if (kind < 2) {
        buffer_add(out, slice_of(PICK(scalars)));
    } else if (kind < 4) {
        buffer_add_byte(out, '"');
        for (size_t count = random_below(6); count; count--)
            buffer_add(out, slice_of(PICK(pieces)));
        buffer_add_byte(out, '"');
    } else if (kind == 4 || random_chance(2)) {
        add_object(out, depth);
    } else {
        buffer_add_byte(out, '[');
        for (size_t count = random_below(4); count; count--) {
            add_value(out, depth + 1);
            if (count > 1)
                buffer_add_byte(out, ',');
        }
        buffer_add_byte(out, ']');
    }
    add_blanks(out);
}

static void damage(struct buffer *line)
{
    static const char bytes[] = "\"\\{}[],:0-.eEu+ntf \t\x01\x7F\x80\xC0\xED\xF4\xFF";
    size_t at = random_below(line->size);
    if (random_chance(3))
        memmove(line->data + at, line->data + at + 1, --line->size - at);
    else if (random_chance(8))
        line->size = at + 1;
    else
        line->data[at] = bytes[random_below(sizeof bytes - 1)];
}

static int set_up(void **state)
{
    *state = json_bench_open();
    return 0;
}

static int tear_down(void **state)
{
    json_bench_close(*state);
    return 0;
}

static void agrees_with_jansson_on_good_and_damaged_lines(void **state)
{
    struct json_bench *bench = *state;
    for (size_t round = 0; round < 600; round++) {
        struct buffer block = {0}, original = {0}, line = {0};
        random_seed(round);
        for (size_t i = 0; i < 60; i++, line.size = 0) {
            /* Repeats, so that damage also lands in lines that are being predicted. */
            if (!i || random_chance(3)) {
                original.size = 0;
                add_object(&original, 0);
            }
            buffer_add(&line, buffer_slice(&original));
            if (random_chance(2))
                damage(&line);
            buffer_add(&block, buffer_slice(&line));
            buffer_add_byte(&block, '\n');
        }
        json_bench_check(bench, &block);
        buffer_release(&block);
        buffer_release(&original);
        buffer_release(&line);
    }
    assert_true(bench->good > 10000 && bench->bad > 10000 && bench->outlined > 10000);
}

/* A line of a form, with a value for each star. Few values are objects, which change the skeleton.
 */
static void add_line_of_form(struct buffer *line, const char *form)
{
    for (; *form; form++) {
        if (*form == '*')
            add_value(line, random_chance(8) ? 2 : 4);
        else
            buffer_add_byte(line, *form);
    }
    struct buffer tight = {0};
    for (size_t i = 0; i < line->size; i++)
        if (!strchr("\t\r ", line->data[i]) || random_chance(16))
            buffer_add_byte(&tight, line->data[i]);
    buffer_release(line);
    *line = tight;
}

static void lines_of_a_few_skeletons_agree_with_jansson_whatever_their_values(void **state)
{
    static const char *const forms[] = {"{\"a\":*,\"b\":*}",
                                        "{\"a\":*,\"b\":*,\"c\":[*,{\"a\":*}]}",
                                        "{\"a\":*,\"a\":*}",
                                        "{\"a\":{\"b\":{\"c\":*},\"x\":{}},\"b\":*}",
                                        "{\"a\":{\"b\":*},\"a.b\":*,\"b\":{\"a\":*}}",
                                        "{\"a_name_longer_than_sixteen\":*,\"caf\\u00e9\":*}",
                                        "{\"a_name_longer_than_sixtoon\":*,\"}:{\":*}",
                                        "{}"};
    size_t in_runs = 0, in_parts = 0;
    (void)state;
    for (size_t round = 0; round < 100; round++) {
        struct json_bench *bench = json_bench_open();
        struct buffer block = {0}, line = {0};
        random_seed(round);
        const char *some[] = {PICK(forms), PICK(forms), PICK(forms)};
        for (size_t i = 0; i < 200; i++, line.size = 0) {
            add_line_of_form(&line, PICK(some));
            if (line.size && random_chance(4))
                damage(&line);
            buffer_add(&block, buffer_slice(&line));
            buffer_add(&block, round % 4 ? SLICE("\n") : SLICE("\r\n"));
        }
        bench->takes_runs = round % 3 != 0;
        bench->wants_arrays = round % 6 == 0;
        json_bench_check(bench, &block);
        in_parts += bench->in_parts;
        in_runs += bench->in_runs;
        json_bench_close(bench);
        buffer_release(&block);
        buffer_release(&line);
    }
    assert_true(in_runs > 3000 && in_parts > 2000);
}

/* Numbers and strings of every length up to past what one vector comparison takes. */
static void add_scalar_of_kind(struct buffer *line, size_t kind, size_t longest)
{
    if (kind == 0) {
        add_value(line, random_chance(4) ? 3 : 4);
    } else if (kind == 1) {
        buffer_add_byte(line, '"');
        for (size_t count = random_below(longest); count; count--)
            buffer_add_byte(line, " !#a0,}]~\x7F"[random_below(10)]);
        buffer_add_byte(line, '"');
    } else {
        buffer_repeat(line, '-', random_chance(4));
        buffer_repeat(line, '1', !random_chance(8) ? 1 + random_below(longest) : 0);
        buffer_add_byte(line, (char)('0' + random_below(10)));
        if (random_chance(2))
            buffer_printf(line, ".%0*d", (int)random_below(longest), (int)random_below(10));
    }
}

static void lines_that_are_scanned_abreast_agree_with_jansson(void **state)
{
    static const char *const forms[] = {
        "{\"a\":*}", "{\"a\":*,\"b\":*,\"c\":*} ", "{ \"b\": *, \"a\": {\"b\": *, \"c\": {}}}\r",
        "{\"caf\\u00e9\":*,\"a_name_longer_than_sixteen\":*,\"a\":{\"b\":{\"c\":*}}}",
        ("{\"x\":{\"a_name_longer_than_sixteen\":{\"a_name_longer_than_sixty\":*}},\"caf\xC3\xA9\":"
         "*"
         "}")};
    size_t abreast = 0;
    (void)state;
    for (size_t round = 0; round < 60; round++) {
        struct json_bench *bench = json_bench_open();
        struct buffer block = {0}, line = {0};
        random_seed(round);
        if (round % 4 == 0)
            bench->scanner.kernels = kernels_for(INSTRUCTIONS_PORTABLE);
        const char *form = PICK(forms);
        size_t kinds[] = {random_below(3), 1 + random_below(2), 1 + random_below(2)};
        size_t longest = random_chance(2) ? 8 : 70;
        for (size_t i = 0; i < 150; i++, line.size = 0) {
            const size_t *kind = kinds;
            for (const char *at = random_chance(20) ? PICK(forms) : form; *at; at++) {
                if (*at == '*')
                    add_scalar_of_kind(&line, random_chance(30) ? 0 : *kind++, longest);
                else
                    buffer_add_byte(&line, *at);
            }
            if (line.data && random_chance(12))
                damage(&line);
            buffer_add(&block, buffer_slice(&line));
            buffer_add_byte(&block, '\n');
            /* Otherwise so many bad lines would put it off. */
            if (i % 30 != 29)
                continue;
            bench->takes_runs = true;
            bench->scanner.json.skeletons.pause = bench->scanner.json.skeletons.pause_length = 0;
            json_bench_check(bench, &block);
            block.size = 0;
        }
        abreast += bench->scanner.json.skeletons.abreast != NULL;
        json_bench_close(bench);
        buffer_release(&block);
        buffer_release(&line);
    }
    assert_true(abreast > 50);
}

static void a_number_that_json_forbids_is_refused_among_good_ones(void **state)
{
    static const char *const bad[] = {"01",    "-01", "00.5", "1.",   "-",  "-.5", ".5",
                                      "1.5.5", "--1", "1-",   "1.-5", "+1", "1e",  ""};
    struct json_bench *bench = *state;
    bench->takes_runs = true;
    for (size_t i = 0; i < 2 * COUNT_OF(bad); i++) {
        struct buffer block = {0};
        const char *name = i % 2 ? "a" : "a_name_longer_than_sixteen";
        for (size_t line = 0; line < 12; line++)
            buffer_printf(&block, "{\"%s\":%s}\n", name, line == 11 ? bad[i / 2] : "-0.5");
        json_bench_check(bench, &block);
        buffer_release(&block);
    }
    assert_int_equal(bench->bad, 2 * COUNT_OF(bad));
    assert_non_null(bench->scanner.json.skeletons.abreast);
}

static void ever_new_keys_fill_the_caches_and_change_no_value(void **state)
{
    struct json_bench *bench = *state;
    struct buffer block = {0};
    for (int line = 0; line < 12000; line++) {
        buffer_printf(&block, "{\"k%d\":{\"j%d\":[{}]},", line, line);
        for (int extra = 0; line == 7000 && extra < 20000; extra++)
            buffer_printf(&block, "\"wide%d\":{\"x\":1},", extra);
        buffer_printf(&block, "\"a\":{\"u%d\":1,\"b\":%d},\"b\":\"%d\"}\n", line, line, line);
    }
    json_bench_check(bench, &block);
    assert_int_equal(bench->good, 12000);
    assert_true(bench->shapes.full);
    assert_true(bench->scanner.json.predictor.bytes < 2 << 20);
    buffer_release(&block);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(agrees_with_jansson_on_good_and_damaged_lines, set_up,
                                        tear_down),
        cmocka_unit_test(lines_of_a_few_skeletons_agree_with_jansson_whatever_their_values),
        cmocka_unit_test(lines_that_are_scanned_abreast_agree_with_jansson),
        cmocka_unit_test_setup_teardown(a_number_that_json_forbids_is_refused_among_good_ones,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(ever_new_keys_fill_the_caches_and_change_no_value, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
