/* The wrapper of PCRE2: groups, options, threads, and the bound on backtracking. */
#include "support.h"

#include <pthread.h>

#include "base/libraries/library.h"
#include "base/libraries/regex.h"

static struct regex *compile(const char *pattern, unsigned options)
{
    struct error error;
    struct regex *regex = regex_compile(slice_of(pattern), options, &error);
    if (!regex)
        fail_msg("%s", error.message);
    return regex;
}

static enum regex_outcome outcome_of(const char *pattern, unsigned options, struct slice text,
                                     struct error *error)
{
    struct regex *regex = compile(pattern, options);
    struct regex_match match;
    enum regex_outcome outcome = regex_find(regex, text, 0, &match, error);
    regex_free(regex);
    return outcome;
}

static void groups_have_numbers_names_and_text(void **state)
{
    struct regex *regex = compile("(?<verb>[A-Z]+) (x)?(?P<path>/.)(?<rest> .*)?", 0);
    struct regex_match match;
    struct error error;
    (void)state;
    assert_int_equal(regex_group_count(regex), 4);
    assert_true(slice_equal(regex_group_name(regex, 1), SLICE("verb")));
    assert_int_equal(regex_group_name(regex, 2).size, 0);
    assert_true(slice_equal(regex_group_name(regex, 3), SLICE("path")));
    assert_int_equal(regex_find(regex, SLICE("- GET /é"), 0, &match, &error), REGEX_FOUND);
    assert_true(slice_equal(regex_group(&match, 0), SLICE("GET /é")));
    assert_true(slice_equal(regex_group(&match, 3), SLICE("/é")));
    assert_null(regex_group(&match, 2).data);
    assert_null(regex_group(&match, 4).data);
    assert_int_equal(regex_find(regex, SLICE("- GET /é"), 5, &match, &error), REGEX_NOT_FOUND);
    regex_free(regex);
}

static void options_change_what_matches(void **state)
{
    struct error error;
    (void)state;
    assert_int_equal(outcome_of("É", 0, SLICE("é"), &error), REGEX_NOT_FOUND);
    assert_int_equal(outcome_of("É", REGEX_IGNORES_CASE, SLICE("é"), &error), REGEX_FOUND);
    assert_int_equal(outcome_of("a.", 0, SLICE("a\n"), &error), REGEX_NOT_FOUND);
    assert_int_equal(outcome_of("a.", REGEX_DOT_TAKES_NEWLINE, SLICE("a\n"), &error), REGEX_FOUND);
    assert_int_equal(outcome_of("a$", 0, SLICE("a\n"), &error), REGEX_NOT_FOUND);
    assert_int_equal(outcome_of("(.", REGEX_IS_LITERAL, SLICE("(a"), &error), REGEX_NOT_FOUND);
}

static void a_runaway_is_given_up_and_long_text_is_not(void **state)
{
    struct buffer text = {0};
    struct error error;
    (void)state;
    buffer_repeat(&text, 'a', 60);
    buffer_add_byte(&text, '!');
    assert_int_equal(outcome_of("^(a+)+$", 0, buffer_slice(&text), &error), REGEX_FAILED);
    assert_non_null(strstr(error.message, "backtracks too much"));
    buffer_repeat(&text, 'b', 200000);
    assert_int_equal(outcome_of("^(a|b|!)*$", 0, buffer_slice(&text), &error), REGEX_FOUND);
    buffer_repeat(&text, 'b', 3000000);
    assert_int_equal(outcome_of("^.*(a|c)!", 0, buffer_slice(&text), &error), REGEX_FOUND);
    buffer_release(&text);
}

static void mistakes_are_named(void **state)
{
    struct library absent = {.file = "libetide-absent.so.1", .package = "absent1"};
    struct error error;
    (void)state;
    assert_null(regex_compile(SLICE("a)b"), 0, &error));
    assert_non_null(strstr(error.message, "\"a)b\" is not a regular expression"));
    assert_int_equal(outcome_of("a", 0, SLICE("\xFF"), &error), REGEX_FAILED);
    assert_non_null(strstr(error.message, "UTF-8"));
    assert_false(library_load(&absent, &error));
    assert_non_null(strstr(error.message, "install the package absent1"));
}

struct searcher {
    pthread_t thread;
    const struct regex *regex;
    struct slice text;
    size_t right;
};

enum {
    SEARCHES = 20000
};

static void *search_often(void *argument)
{
    struct searcher *searcher = argument;
    struct regex_match match;
    struct error error;
    for (size_t i = 0; i < SEARCHES; i++)
        if (regex_find(searcher->regex, searcher->text, 0, &match, &error) == REGEX_FOUND)
            searcher->right += slice_equal(regex_group(&match, 1), SLICE("42"));
    return NULL;
}

static void threads_share_a_regex_and_not_a_match(void **state)
{
    struct regex *regex = compile("(\\d+)", 0);
    struct searcher searchers[] = {{.regex = regex, .text = SLICE("42 first")},
                                   {.regex = regex, .text = SLICE("last 42")}};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(searchers); i++)
        pthread_create(&searchers[i].thread, NULL, search_often, &searchers[i]);
    for (size_t i = 0; i < COUNT_OF(searchers); i++) {
        pthread_join(searchers[i].thread, NULL);
        assert_int_equal(searchers[i].right, SEARCHES);
    }
    regex_free(regex);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_have_numbers_names_and_text),
        cmocka_unit_test(options_change_what_matches),
        cmocka_unit_test(a_runaway_is_given_up_and_long_text_is_not),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(threads_share_a_regex_and_not_a_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
