/* The expression language, case by case. The results are SQL's. */
#include "evaluation.h"

#include "expr/function.h"
#include "io/storage.h"

static void check(const char *const (*cases)[2], size_t count, bool whole)
{
    for (size_t i = 0; i < count; i++) {
        struct buffer got = {0};
        evaluate(slice_of(cases[i][0]), &got);
        if (whole ? strcmp(buffer_text(&got), cases[i][1]) != 0
                  : !strstr(buffer_text(&got), cases[i][1]))
            fail_msg("%.80s gave %s", cases[i][0], got.data);
        buffer_release(&got);
    }
}

static void arithmetic_is_exact(void **state)
{
    static const char *const cases[][2] = {
        {"0.1 + 0.2", "0.3"},
        {"n * 3", "59.70"},
        {"1 + 2 * 3 - 4", "3"},
        {"10 - 2 - 3", "5"},
        {"-(n)", "-19.90"},
        {"big + 1", "123456789012345678901234567891"},
        {"1 / 8", "0.125"},
        {"big / 10", "12345678901234567890123456789"},
        {"1 / 3", "0.3333333333333333"},
        {"1 / 0", "null"},
        {"-7 % 3", "-1"},
        {"n + none", "null"},
        {"round(2.5)", "3"},
        {"round(-1.005, 2)", "-1.01"},
        {"round(1250, -2)", "1300"},
        {"abs(-.5)", "0.5"},
        {"1e3 + 1", "1001"},
        {"zip + 1", "8"},
    };
    (void)state;
    check(cases, COUNT_OF(cases), true);
}

static void logic_has_three_values(void **state)
{
    static const char *const cases[][2] = {
        {"none = 1", "null"},
        {"not none", "null"},
        {"none = 1 or yes", "true"},
        {"none = 1 and false", "false"},
        {"none = 1 and yes", "null"},
        {"absent is null", "true"},
        {"n IS NOT NULL", "true"},
        {"1 in (2, 1)", "true"},
        {"1 in (2, null)", "null"},
        {"1 not in (2, 3)", "true"},
        {"not 1 = 2 and 1 = 1 or false", "true"},
        {"n between 19.9 and 20", "true"},
        {"n not between 1 and 2", "true"},
        {"yes = 'true'", "true"},
        {"coalesce(none, absent, n)", "19.90"},
        {"nullif(\"odd name\", 'n/a')", "null"},
        {"case when none then 1 when n > 5 then 2 else 3 end", "2"},
    };
    (void)state;
    check(cases, COUNT_OF(cases), true);
}

static void text_numbers_and_times_compare_as_what_they_are(void **state)
{
    static const char *const cases[][2] = {
        {"n = 19.9", "true"},
        {"n > 100", "false"},
        {"n > '100'", "false"},
        {"zip = '007'", "true"},
        {"zip = '7'", "false"},
        {"user.id = '7'", "true"},
        {"name = 1", "false"},
        {"name = 'Zo\xC3\xAB'", "true"},
        {"name like 'Z__'", "true"},
        {"name like '%o'", "false"},
        {"'50%' like '%0\\%'", "true"},
        {"'it''s' || zip", "\"it's007\""},
        {"length(name)", "3"},
        {"upper(trim(' a ')) || lower('B')", "\"Ab\""},
        {"ts = '2026-03-02 01:30:00'", "true"},
        {"ts >= '2026-03-02'", "true"},
        {"epoch = ts", "true"},
        {"ts < '9999-12-31'", "true"},
        {"date(ts)", "\"2026-03-02\""},
        {"date(epoch) = '2026-03-02'", "true"},
    };
    (void)state;
    check(cases, COUNT_OF(cases), true);
}

static void mistakes_say_where_and_what(void **state)
{
    char deep[4000] = {0};
    memset(deep, '(', sizeof deep - 1);
    const char *const cases[][2] = {
        {"n >", "expected a value at the end"},
        {"n = 'x", "a quote is not closed"},
        {"n 5", "expected an operator at \"5\""},
        {"sqrtt(n)", "no function is called \"sqrtt\"; did you mean \"sqrt\"?"},
        {"round()", "expected a value"},
        {"abs(1, 2)", "wrong number of arguments"},
        {"ts > 10am", "put text in single quotes"},
        {deep, "too deep"},
        {"`odd name` > 5", "odd name: \"n/a\" is not a number"},
        {"name < '2026-01-01'", "name: \"Zo\\u00eb\" is not a time"},
        {"n and yes", "n: \"19.90\" is not true or false"},
    };
    (void)state;
    check(cases, COUNT_OF(cases), false);
}

/* A result of more than 18 digits leaves the machine integers, and must not show it. */
static void arithmetic_is_alike_on_both_sides_of_eighteen_digits(void **state)
{
    static const char *const cases[][2] = {
        {"999999999999999998 + 1 + 1 - 1", "999999999999999999"},
        {"999999999999999999 * -999999999999999999", "-999999999999999998000000000000000001"},
        {"999999999999999999 + 0.00000000000000001", "999999999999999999.00000000000000001"},
        {"0.000000001 * 0.000000001 * 10", "0.000000000000000010"},
        {"1e2 * 0.10", "10"},
        {"(1e2 + 0) * 0.10", "10.00"},
        {"1 / 262144", "0.000003814697265625"},
        {"1 / 524288", "0.0000019073486328125"},
        {"100 / 0.25", "400"},
        {"n / -2", "-9.95"},
        {"9007199254740993 / 3", "3002399751580331"},
        {"1 / 0000000000000000000000", "null"},
        {"n % 0.7", "0.30"},
        {"round(9999999999999999.95, 1)", "10000000000000000.0"},
        {"round(-0.04, 1)", "0.0"},
    };
    (void)state;
    check(cases, COUNT_OF(cases), true);
}

/* Writes a random sum or product twice. In `general`, coalesce keeps it off the short cut. */
static void add_arithmetic(struct buffer *quick, struct buffer *general, size_t depth)
{
    static const char *const leaves[] = {"n",       "n",
                                         "zip",     "epoch",
                                         "user.id", "big",
                                         "none",    "name",
                                         "0",       "7",
                                         "0.001",   "0.00000000000000009",
                                         "1e3",     "999999999999999999",
                                         "'2'"};
    static const char *const operators[] = {" + ", " - ", " * "};
    if (!depth) {
        const char *leaf = PICK(leaves);
        buffer_add(quick, slice_of(leaf));
        buffer_printf(general, "coalesce(%s, absent)", leaf);
        return;
    }
    const char *parts[] = {"(", PICK(operators), ")"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (i > 0)
            add_arithmetic(quick, general, random_below(depth));
        buffer_add(quick, slice_of(parts[i]));
        buffer_add(general, slice_of(parts[i]));
    }
}

static void the_short_cut_for_small_decimals_changes_no_answer(void **state)
{
    static const char *const comparisons[] = {" = ", " <> ", " < ", " >= "};
    (void)state;
    for (uint64_t round = 0; round < 5000; round++) {
        struct buffer quick = {0}, general = {0}, got = {0}, wanted = {0};
        random_seed(round);
        add_arithmetic(&quick, &general, random_below(4));
        if (random_chance(2)) {
            struct slice comparison = slice_of(PICK(comparisons));
            buffer_add(&quick, comparison);
            buffer_add(&general, comparison);
            add_arithmetic(&quick, &general, random_below(2));
        }
        bool is_done = evaluate(buffer_slice(&quick), &got);
        if (is_done != evaluate(buffer_slice(&general), &wanted) ||
            (is_done && !slice_equal(buffer_slice(&got), buffer_slice(&wanted))))
            fail_msg("%s gave %s, not %s", buffer_text(&quick), buffer_text(&got),
                     buffer_text(&wanted));
        buffer_release(&quick);
        buffer_release(&general);
        buffer_release(&got);
        buffer_release(&wanted);
    }
}

static void a_small_decimal_is_spelled_as_any_exact_number_is(void **state)
{
    struct buffer wanted = {0};
    struct arena arena = {0};
    (void)state;
    for (uint64_t round = 0; round < 100000; round++) {
        random_seed(round);
        int64_t most = number_powers_of_ten[random_below(TYPED_MOST_DIGITS + 1)] - 1;
        struct number number = {random_chance(20) ? most : random_between(-most, most),
                                (int32_t)random_below(TYPED_MOST_DIGITS), false};
        struct exact exact = exact_of(number.coefficient, number.scale);
        wanted.size = 0;
        exact_write(&wanted, &exact);
        assert_string_equal(typed_spell_small(&number, &arena).data, buffer_text(&wanted));
    }
    buffer_release(&wanted);
    arena_release(&arena);
}

static void computed_values_are_spelled_where_text_is_needed(void **state)
{
    static const char *const cases[][2] = {
        {"(n + 1) || '/' || (n * 2) || date(ts)", "\"20.90/39.802026-03-02\""},
        {"length(n * 10)", "6"},
        {"n * 1 = '19.90'", "true"},
        {"n * 1 = '19.9'", "false"},
        {"zip - 6 and yes", "true"},
        {"date(epoch + 86400) > date(ts)", "true"},
        {"date(ts) like '2026-03-%'", "true"},
        {"n + 1 and yes", "\"20.90\" is not true or false; compare it with something"},
        {"yes or 'x' + 1", "true"},
    };
    (void)state;
    check(cases, COUNT_OF(cases), true);
}

static void every_function_has_a_whole_row_and_its_own_name(void **state)
{
    const struct expr_function *row;
    (void)state;
    assert_non_null(expr_function_at(0));
    for (size_t i = 0; (row = expr_function_at(i)); i++) {
        assert_ptr_equal(expr_function_named(slice_of(row->name)), row);
        assert_non_null(row->apply);
        assert_true(row->fewest <= row->most);
        assert_true(row->is_lazy || row->most <= EXPR_MOST_ARGUMENTS);
        /* The SQL leaves out no optional argument. */
        if (row->sql && row->fewest < row->most)
            assert_true(strstr(row->sql, "$*") || strchr(row->sql, '{'));
    }
}

static void every_function_is_in_the_manual_and_the_fuzzers_dictionary(void **state)
{
    static const struct {
        const char *path, *entry;
    } lists[] = {{"man/etide-expressions.7", "\n.It Ic %s Ns ("},
                 {"tests/fuzz/expr.dict", "\n\"%s("}};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct buffer text = {0};
        struct error error;
        const struct expr_function *row;
        if (!storage_read_all(lists[i].path, &text, NULL, &error))
            fail_msg("%s", error.message);
        for (size_t j = 0; (row = expr_function_at(j)); j++) {
            char entry[100];
            snprintf(entry, sizeof entry, lists[i].entry, row->name);
            if (!row->is_operator && !strstr(buffer_text(&text), entry))
                fail_msg("%s lacks %s", lists[i].path, row->name);
        }
        buffer_release(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_is_exact),
        cmocka_unit_test(arithmetic_is_alike_on_both_sides_of_eighteen_digits),
        cmocka_unit_test(the_short_cut_for_small_decimals_changes_no_answer),
        cmocka_unit_test(a_small_decimal_is_spelled_as_any_exact_number_is),
        cmocka_unit_test(computed_values_are_spelled_where_text_is_needed),
        cmocka_unit_test(every_function_has_a_whole_row_and_its_own_name),
        cmocka_unit_test(every_function_is_in_the_manual_and_the_fuzzers_dictionary),
        cmocka_unit_test(logic_has_three_values),
        cmocka_unit_test(text_numbers_and_times_compare_as_what_they_are),
        cmocka_unit_test(mistakes_say_where_and_what),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
