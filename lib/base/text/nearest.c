#include "base/text/nearest.h"

#include <stdio.h>

enum {
    LONGEST_COMPARED = 48
};

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(struct slice a, struct slice b)
{
    size_t rows = MIN(a.size, LONGEST_COMPARED), columns = MIN(b.size, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            char x = ascii_lower(a.data[i - 1]), y = ascii_lower(b.data[j - 1]);
            size_t gap = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(gap, cost[i - 1][j - 1] + (x != y));
            if (i > 1 && j > 1 && x == ascii_lower(b.data[j - 2]) &&
                y == ascii_lower(a.data[i - 2]))
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, struct slice candidate)
{
    size_t distance = edit_distance(nearest->wanted, candidate);
    if (nearest->offered++ && distance >= nearest->distance)
        return;
    nearest->distance = distance;
    nearest->best = phrase_quoted(candidate);
}

bool nearest_is_slip(const struct nearest *nearest)
{
    return nearest->offered && nearest->distance <= MIN(nearest->wanted.size / 4, 2);
}

/* As in items[0].sku or items[-1], which an expression can reach and a field's name cannot. */
static bool has_index(struct slice name)
{
    for (size_t i = 1; i + 2 < name.size; i++)
        if (name.data[i] == '[' && is_digit(name.data[i + 1 + (name.data[i + 1] == '-')]))
            return true;
    return false;
}

struct phrase nearest_advice(const struct nearest *nearest)
{
    struct phrase advice = {{0}};
    if (nearest_is_slip(nearest))
        snprintf(advice.text, sizeof advice.text, "; did you mean %.200s?", nearest->best.text);
    else if (has_index(nearest->wanted))
        snprintf(advice.text, sizeof advice.text,
                 "; to reach into an array, first make a field with --set 'NAME=%.*s'",
                 (int)MIN(nearest->wanted.size, 150), nearest->wanted.data);
    else if (nearest->offered)
        snprintf(advice.text, sizeof advice.text, "; the nearest name is %.200s",
                 nearest->best.text);
    return advice;
}

struct phrase nearest_among(struct slice wanted, struct text_list names)
{
    struct nearest nearest = {.wanted = wanted};
    for (size_t i = 0; i < names.count; i++)
        nearest_offer(&nearest, names.items[i]);
    return nearest_advice(&nearest);
}
