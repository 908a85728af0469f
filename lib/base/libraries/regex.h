/* Regular expressions over UTF-8: PCRE2 with its JIT, loaded when the first is compiled. Any number
 * of threads may search with one regex at once. Each thread's room for matching is made when it
 * first searches, and freed when it ends.
 *
 *     struct regex *regex = regex_compile(pattern, 0, error);
 *     if (regex_find(regex, text, 0, &match, error) == REGEX_FOUND)
 *         use(regex_group(&match, 1));
 *     regex_free(regex);
 */
#ifndef ETIDE_BASE_LIBRARIES_REGEX_H
#define ETIDE_BASE_LIBRARIES_REGEX_H

#include "base/error.h"

struct regex;

enum regex_option {
    REGEX_IGNORES_CASE = 1,
    REGEX_DOT_TAKES_NEWLINE = 2,
    REGEX_IS_LITERAL = 4, /* No character of the pattern is special. */
};

/* NULL on failure, with a usage error that quotes the pattern and says where it is wrong. */
struct regex *regex_compile(struct slice pattern, unsigned options, struct error *error);

/* It takes NULL too. */
void regex_free(struct regex *regex);

/* Groups are numbered from 1, and 0 is the whole match. */
size_t regex_group_count(const struct regex *regex);

/* The name of a group such as (?<status>\d+), which lasts as long as the regex; else it is empty.
 */
struct slice regex_group_name(const struct regex *regex, size_t group);

/* It is good until this thread's next search. */
struct regex_match {
    const char *text;
    const size_t *offsets;
};

enum regex_outcome {
    REGEX_FOUND,
    REGEX_NOT_FOUND,
    REGEX_FAILED, /* The text is not UTF-8, or the search was given up as a runaway. */
};

/* Finds the first match that starts `from` bytes into `text`, or later. Only a search from 0 checks
 * the text, so one from further on must follow such a search, and start at a character. */
enum regex_outcome regex_find(const struct regex *regex, struct slice text, size_t from,
                              struct regex_match *match, struct error *error);

/* Part of the text. Its data is NULL if the group took no part in the match. */
static inline struct slice regex_group(const struct regex_match *match, size_t group)
{
    size_t start = match->offsets[group * 2], end = match->offsets[group * 2 + 1];
    if (start == SIZE_MAX)
        return (struct slice){0};
    return (struct slice){match->text + start, end - start};
}

#endif
