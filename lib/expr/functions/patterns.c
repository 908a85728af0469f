/* The functions of regular expressions. PCRE2 reads all that DuckDB's RE2 does, and more. */
#include "expr/tree.h"

#include <pthread.h>

#include "base/containers/map.h"
#include "base/libraries/regex.h"
#include "expr/functions/characters.h"

/* An expression lives in an arena, which cannot free a regex. So each distinct pattern is compiled
 * once and kept until the process ends. Records can supply patterns without end, so past this many
 * one is compiled for each use. */
enum {
    MOST_KEPT = 2000
};

struct kept_regex {
    struct map_key key; /* Its options in one byte, and then its pattern. */
    struct regex *regex;
};

static struct {
    pthread_mutex_t lock;
    struct map regexes;
    size_t count;
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct search {
    const struct regex *regex;
    struct regex *own; /* The same, if it is not kept and the user of the search must free it. */
    bool is_global;
};

static bool compile(struct slice pattern, unsigned options, struct arena *arena,
                    struct search *search, struct error *error)
{
    char *bytes = arena_alloc(arena, 1 + pattern.size);
    bytes[0] = (char)options;
    struct map_key key = map_key_of(slice_between(bytes, slice_copy(bytes + 1, pattern)));

    /* What is kept outlives the job, and so is not charged to its budget. */
    struct memory_meter *meter = memory_charge_to(NULL);
    pthread_mutex_lock(&kept.lock);
    struct kept_regex *found = map_find(&kept.regexes, &key);
    struct regex *regex = found ? found->regex : regex_compile(pattern, options, error);
    if (regex && !found && kept.count < MOST_KEPT) {
        found = map_add_copy(&kept.regexes, key, sizeof *found);
        found->regex = regex;
        kept.count++;
    }
    pthread_mutex_unlock(&kept.lock);
    memory_charge_to(meter);

    search->regex = regex;
    search->own = found ? NULL : regex;
    return regex != NULL;
}

static void end_search(struct search *search)
{
    if (!search->own)
        return;
    struct memory_meter *meter = memory_charge_to(NULL);
    regex_free(search->own);
    memory_charge_to(meter);
}

static bool is_replacing(const struct expr *call)
{
    return expr_is_call(call, "regexp_replace");
}

/* The letters of options are the last argument that a function can have. */
static size_t options_argument(const struct expr *call)
{
    return call->function->most - 1;
}

static bool begin_search(const struct expr *call, struct slice pattern, struct slice letters,
                         struct arena *arena, struct search *search, struct error *error)
{
    unsigned options = 0;
    *search = (struct search){0};
    for (size_t i = 0; i < letters.size; i++) {
        char letter = letters.data[i];
        if (letter == 'i')
            options |= REGEX_IGNORES_CASE;
        else if (letter == 'c')
            options &= ~(unsigned)REGEX_IGNORES_CASE;
        else if (letter == 's')
            options |= REGEX_DOT_TAKES_NEWLINE;
        else if (letter == 'm' || letter == 'n' || letter == 'p')
            options &= ~(unsigned)REGEX_DOT_TAKES_NEWLINE;
        else if (letter == 'l')
            options |= REGEX_IS_LITERAL;
        else if (letter == 'g' && is_replacing(call))
            search->is_global = true;
        else
            return error_data(error,
                              "%s are not the options of a pattern; give i to ignore case, s to "
                              "let . match a newline, or in regexp_replace g for every match",
                              phrase_quoted(letters).text);
    }
    return compile(pattern, options, arena, search, error);
}

static bool check_group(const struct regex *regex, int64_t group, struct error *error)
{
    if (group >= 0 && (uint64_t)group <= regex_group_count(regex))
        return true;
    return error_data(error,
                      "the pattern has no group %lld; groups are in brackets and count from 1, "
                      "and 0 is the whole match",
                      (long long)group);
}

/* In a replacement \1 is a group, and \\ a backslash. */
static bool check_replacement(const struct regex *regex, struct slice text, struct error *error)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '\\')
            continue;
        i++;
        if (i == text.size || (!is_digit(text.data[i]) && text.data[i] != '\\'))
            return error_data(error,
                              "the replacement %s has a stray backslash; write \\1 for a group, "
                              "and \\\\ for a backslash",
                              phrase_quoted(text).text);
        if (is_digit(text.data[i]) && !check_group(regex, text.data[i] - '0', error))
            return false;
    }
    return true;
}

/* Checks the group of regexp_extract or the replacement of regexp_replace, if it is constant. */
static bool check_third(const struct expr *call, const struct regex *regex, struct error *error)
{
    struct slice text;
    if (options_argument(call) == 2 || !expr_constant_text(call, 2, &text))
        return true;
    if (is_replacing(call))
        return check_replacement(regex, text, error);
    const struct typed_value *group = &call->operands[2]->constant;
    if (group->form != TYPED_NUMBER)
        return error_data(error,
                          "%s is not the number of a group; give that first, and then any "
                          "options",
                          phrase_quoted(text).text);
    return group->number.scale != 0 || check_group(regex, group->number.coefficient, error);
}

static bool prepare_search(struct expr *call, struct arena *arena, struct error *error)
{
    struct slice pattern, letters = SLICE("");
    size_t last = options_argument(call);
    if (!expr_constant_text(call, 1, &pattern) ||
        (last < call->count && !expr_constant_text(call, last, &letters)))
        return true;
    struct search *search = arena_alloc(arena, sizeof *search);
    if (!begin_search(call, pattern, letters, arena, search, error))
        return false;
    if (!search->own)
        call->prepared = search;
    bool is_good = check_third(call, search->regex, error);
    end_search(search);
    return is_good;
}

typedef bool search_user(const struct expr_call *call, const struct search *search,
                         struct typed_value *result);

static bool with_search(const struct expr_call *call, search_user *use, struct typed_value *result)
{
    if (LIKELY(call->expr->prepared))
        return use(call, call->expr->prepared, result);
    size_t last = options_argument(call->expr);
    struct slice letters = last < call->count ? expr_text(call, last) : SLICE("");
    struct search search;
    if (!begin_search(call->expr, expr_text(call, 1), letters, call->context->arena, &search,
                      call->error)) {
        call->error->kind = ERROR_DATA;
        return expr_blame(call, 1);
    }
    bool is_done = use(call, &search, result);
    end_search(&search);
    return is_done;
}

static bool give_whether_found(const struct expr_call *call, const struct search *search,
                               struct typed_value *result)
{
    struct regex_match match;
    enum regex_outcome outcome =
        regex_find(search->regex, expr_text(call, 0), 0, &match, call->error);
    if (outcome == REGEX_FAILED)
        return expr_blame(call, 0);
    typed_set_truth(result, outcome == REGEX_FOUND);
    return true;
}

/* As in DuckDB, no match gives empty text, and not null. */
static bool give_group(const struct expr_call *call, const struct search *search,
                       struct typed_value *result)
{
    int64_t group = 0;
    if (call->count > 2 && !expr_read_whole(call, 2, &group))
        return false;
    if (!check_group(search->regex, group, call->error))
        return expr_blame(call, 2);
    struct regex_match match;
    enum regex_outcome outcome =
        regex_find(search->regex, expr_text(call, 0), 0, &match, call->error);
    if (outcome == REGEX_FAILED)
        return expr_blame(call, 0);
    typed_set_text(result, SLICE(""));
    if (outcome == REGEX_FOUND && regex_group(&match, (size_t)group).data)
        typed_set_text(result, regex_group(&match, (size_t)group));
    return true;
}

/* The replacement has been checked. */
static bool add_replacement(const struct expr_call *call, struct buffer *out, struct slice text,
                            const struct regex_match *match)
{
    for (size_t i = 0; i < text.size; i++) {
        bool is_escape = text.data[i] == '\\';
        i += is_escape;
        if (is_escape && is_digit(text.data[i]))
            buffer_add(out, regex_group(match, (size_t)(text.data[i] - '0')));
        else
            buffer_add_byte(out, text.data[i]);
        if (!expr_check_size(call, out->size))
            return false;
    }
    return true;
}

static bool give_replaced(const struct expr_call *call, const struct search *search,
                          struct typed_value *result)
{
    struct slice text = expr_text(call, 0), replacement = expr_text(call, 2);
    if (!check_replacement(search->regex, replacement, call->error))
        return expr_blame(call, 2);
    struct buffer *out = expr_begin_result(call);
    size_t copied = 0, from = 0;
    for (bool is_first = true; from <= text.size && (is_first || search->is_global);
         is_first = false) {
        struct regex_match match;
        enum regex_outcome outcome = regex_find(search->regex, text, from, &match, call->error);
        if (outcome == REGEX_FAILED)
            return expr_blame(call, 0);
        if (outcome == REGEX_NOT_FOUND)
            break;
        size_t start = match.offsets[0], end = match.offsets[1];
        /* An empty match right after another does not count. */
        if (!is_first && end == copied) {
            from = next_character(text, from);
            continue;
        }
        buffer_add(out, (struct slice){text.data + copied, start - copied});
        if (!add_replacement(call, out, replacement, &match))
            return false;
        copied = from = end;
    }
    buffer_add(out, slice_from(text, copied));
    return expr_finish_result(call, VALUE_TEXT, result);
}

static bool regexp_matches(const struct expr_call *call, struct typed_value *result)
{
    return with_search(call, give_whether_found, result);
}

static bool regexp_extract(const struct expr_call *call, struct typed_value *result)
{
    return with_search(call, give_group, result);
}

static bool regexp_replace(const struct expr_call *call, struct typed_value *result)
{
    return with_search(call, give_replaced, result);
}

/* PostgreSQL's patterns are of another dialect, and prefer other matches. */
const struct expr_function expr_patterns[] = {
    {"regexp_extract", 2, 4, regexp_extract, GIVES_TEXT, .prepare = prepare_search, .is_pure = true,
     .sql = "regexp_extract($s1, $*)", .is_only_in_duckdb = true},
    {"regexp_matches", 2, 3, regexp_matches, GIVES_TRUTH, .prepare = prepare_search,
     .is_pure = true, .sql = "regexp_matches($s1, $*)", .is_only_in_duckdb = true},
    {"regexp_replace", 3, 4, regexp_replace, GIVES_TEXT, .prepare = prepare_search, .is_pure = true,
     .sql = "regexp_replace($s1, $*)", .is_only_in_duckdb = true},
    {0},
};
