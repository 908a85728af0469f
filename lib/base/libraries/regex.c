#include "base/libraries/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>

#include "base/libraries/library.h"
#include "base/text/utf8.h"

/* A search is given up when it has backtracked this often from one starting place. A million steps
 * take a few milliseconds. Long text gets more, since even a sound pattern may step back over each
 * of its bytes. The bound is a count and not a time, so a record fares the same in every run. */
enum {
    MOST_STEPS = 1000000,
    MORE_STEPS_FOR_A_BYTE = 16,
    FIRST_STACK = 32 << 10,
    MOST_STACK = 32 << 20,
};

#define EACH_FUNCTION(X) \
    X(compile) \
    X(jit_compile) \
    X(code_free) \
    X(pattern_info) \
    X(get_error_message) \
    X(match) \
    X(match_data_create) \
    X(match_data_free) \
    X(get_ovector_pointer) \
    X(match_context_create) \
    X(match_context_free) \
    X(set_match_limit) \
    X(set_heap_limit) \
    X(jit_stack_create) \
    X(jit_stack_assign) \
    X(jit_stack_free)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define AS_POINTER(name) __typeof__(pcre2_##name##_8) *name;
#define AS_ROW(name) {"pcre2_" #name "_8", &pcre.name},

static struct {
    EACH_FUNCTION(AS_POINTER)
} pcre;

static const struct library_function functions[] = {EACH_FUNCTION(AS_ROW){0}};
static struct library library = {
    .file = "libpcre2-8.so.0", .package = "libpcre2-8-0", .functions = functions};

struct regex {
    pcre2_code *code;
    uint32_t group_count;
    struct phrase quoted; /* The pattern, for messages. */
};

static struct phrase describe(int code)
{
    struct phrase phrase = {{0}};
    pcre.get_error_message(code, (PCRE2_UCHAR *)phrase.text, sizeof phrase.text);
    return phrase;
}

static uint32_t flags_of(unsigned options)
{
    uint32_t flags = PCRE2_UTF;
    if (options & REGEX_IGNORES_CASE)
        flags |= PCRE2_CASELESS;
    if (options & REGEX_IS_LITERAL)
        return flags | PCRE2_LITERAL;
    if (options & REGEX_DOT_TAKES_NEWLINE)
        flags |= PCRE2_DOTALL;
    /* \C could cut a character in two. */
    return flags | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
}

struct regex *regex_compile(struct slice pattern, unsigned options, struct error *error)
{
    if (!library_load(&library, error))
        return NULL;
    int problem;
    size_t offset;
    pcre2_code *code = pcre.compile((PCRE2_SPTR)(pattern.size ? pattern.data : ""), pattern.size,
                                    flags_of(options), &problem, &offset, NULL);
    if (!code) {
        struct slice rest = slice_from(pattern, MIN(offset, pattern.size));
        error_write(error, ERROR_USAGE, "%s is not a regular expression: %s, at %s",
                    phrase_quoted(pattern).text, describe(problem).text,
                    rest.size ? phrase_quoted(rest).text : "its end");
        return NULL;
    }
    /* Where the system allows no JIT this fails, and PCRE2 interprets the pattern. */
    pcre.jit_compile(code, PCRE2_JIT_COMPLETE);
    struct regex *regex = memory_alloc(sizeof *regex);
    *regex = (struct regex){.code = code, .quoted = phrase_quoted(pattern)};
    pcre.pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    return regex;
}

void regex_free(struct regex *regex)
{
    if (regex)
        pcre.code_free(regex->code);
    memory_free(regex);
}

size_t regex_group_count(const struct regex *regex)
{
    return regex->group_count;
}

/* An entry of PCRE2's table is a group's number in two bytes, and then its name. */
struct slice regex_group_name(const struct regex *regex, size_t group)
{
    uint32_t count, entry_size;
    PCRE2_SPTR entry;
    pcre.pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre.pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre.pattern_info(regex->code, PCRE2_INFO_NAMETABLE, &entry);
    for (uint32_t i = 0; i < count; i++, entry += entry_size)
        if ((size_t)(entry[0] << 8 | entry[1]) == group)
            return slice_of((const char *)entry + 2);
    return SLICE("");
}

/* One thread's room for matching. */
struct matcher {
    pcre2_match_context *context;
    pcre2_match_data *data;
    const size_t *offsets;
    uint32_t pair_count;
    pcre2_jit_stack *stack; /* NULL until a search outgrows the small one that PCRE2 has. */
};

static _Thread_local struct matcher own_matcher;
static pthread_key_t matcher_key;

static void release_matcher(void *own)
{
    struct matcher *matcher = own;
    pcre.match_data_free(matcher->data);
    pcre.match_context_free(matcher->context);
    pcre.jit_stack_free(matcher->stack);
    *matcher = (struct matcher){0};
}

static void create_matcher_key(void)
{
    if (pthread_key_create(&matcher_key, release_matcher) != 0)
        memory_exhausted();
}

static void make_room(struct matcher *matcher, uint32_t pair_count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!matcher->context) {
        pthread_once(&once, create_matcher_key);
        pthread_setspecific(matcher_key, matcher);
        matcher->context = pcre.match_context_create(NULL);
    }
    pcre.match_data_free(matcher->data);
    matcher->data = pcre.match_data_create(pair_count, NULL);
    if (!matcher->context || !matcher->data)
        memory_exhausted();
    pcre.set_heap_limit(matcher->context, MOST_STACK >> 10);
    matcher->offsets = pcre.get_ovector_pointer(matcher->data);
    matcher->pair_count = pair_count;
}

static void enlarge_stack(struct matcher *matcher)
{
    matcher->stack = pcre.jit_stack_create(FIRST_STACK, MOST_STACK, NULL);
    if (!matcher->stack)
        memory_exhausted();
    pcre.jit_stack_assign(matcher->context, NULL, matcher->stack);
}

static int search(const struct regex *regex, struct slice text, size_t from,
                  const struct matcher *matcher)
{
    size_t steps = MOST_STEPS + MORE_STEPS_FOR_A_BYTE * text.size;
    pcre.set_match_limit(matcher->context, (uint32_t)MIN(steps, INT32_MAX));
    return pcre.match(regex->code, (PCRE2_SPTR)text.data, text.size, from, PCRE2_NO_UTF_CHECK,
                      matcher->data, matcher->context);
}

enum regex_outcome regex_find(const struct regex *regex, struct slice text, size_t from,
                              struct regex_match *match, struct error *error)
{
    struct matcher *matcher = &own_matcher;
    if (!text.size)
        text = SLICE("");
    if (from == 0 && !utf8_valid(text)) {
        error_write(error, ERROR_DATA, "%s is not UTF-8; name its encoding with --encoding NAME",
                    phrase_quoted(text).text);
        return REGEX_FAILED;
    }
    if (UNLIKELY(matcher->pair_count <= regex->group_count))
        make_room(matcher, regex->group_count + 1);
    int found = search(regex, text, from, matcher);
    if (UNLIKELY(found == PCRE2_ERROR_JIT_STACKLIMIT && !matcher->stack)) {
        enlarge_stack(matcher);
        found = search(regex, text, from, matcher);
    }
    if (found == PCRE2_ERROR_NOMATCH)
        return REGEX_NOT_FOUND;
    if (UNLIKELY(found < 0)) {
        error_write(error, ERROR_DATA,
                    "the pattern %s backtracks too much on %s (%s); leave it fewer ways to match, "
                    "as with a+ for (a+)+, or [^,]* for .*",
                    regex->quoted.text, phrase_quoted(text).text, describe(found).text);
        return REGEX_FAILED;
    }
    *match = (struct regex_match){text.data, matcher->offsets};
    return REGEX_FOUND;
}
