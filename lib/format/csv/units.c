#include "format/csv/units.h"

#include "format/comments.h"
#include "value/shape.h"

static bool is_one_of(struct slice text, const char *const *words)
{
    for (; *words; words++)
        if (slice_equal_ignoring_case(text, slice_of(*words)))
            return true;
    return false;
}

/* A unit, a type or a format. A single letter is none, since it is as likely a grade or a size. */
static bool is_unit(struct slice text)
{
    static const char *const units[] = {
        "%",     "$",     "\xE2\x82\xAC", "\xC2\xA3", "kg",     "mg",      "km",         "cm",
        "mm",    "ml",    "ms",           "sec",      "min",    "seconds", "hours",      "days",
        "years", "m/s",   "km/h",         "mph",      "hPa",    "kPa",     "mbar",       "kW",
        "kWh",   "MW",    "MWh",          "Hz",       "ppm",    "degC",    "degF",       "deg",
        "pcs",   "units", "percent",      "EUR",      "USD",    "GBP",     "CHF",        "UTC",
        "mg/l",  "bytes", "integer",      "float",    "double", "numeric", "yyyy-mm-dd", NULL};
    char first = text.data[0], last = text.data[text.size - 1];
    bool is_enclosed = (first == '[' && last == ']') || (first == '(' && last == ')');
    if (is_enclosed)
        return text.size > 2 && !is_digit(text.data[1]) && !slice_count(text, '"');
    return slice_starts_with(text, SLICE("\xC2\xB0")) || is_one_of(text, units);
}

static bool stands_for_no_value(struct slice text, struct text_list nulls)
{
    static const char *const words[] = {"",    "-",   "?",    "NA",   "N/A",     "#N/A",
                                        "NaN", "nil", "null", "none", "unknown", "missing",
                                        "\\N", "inf", "-inf", NULL};
    return is_one_of(text, words) || is_null_marker(nulls, text) ||
           slice_count(text, '-') == text.size;
}

static bool labels_numbers(const struct csv_row *first, const struct csv_row *second,
                           struct text_list nulls)
{
    struct slice first_word = {0};
    bool has_unit = false, has_two_words = false;
    for (size_t i = 0; i < first->count; i++) {
        struct slice text = slice_trim(first->cells[i].text);
        if (stands_for_no_value(text, nulls))
            continue;
        if (csv_is_numeric(text))
            return false;
        if (i >= second->count || !csv_is_numeric(slice_trim(second->cells[i].text)))
            continue;
        has_unit |= is_unit(text);
        /* One word, or the same word throughout, may be a value such as "absent". */
        if (!first_word.data)
            first_word = text;
        has_two_words |= !slice_equal(first_word, text);
    }
    return has_unit || has_two_words;
}

/* After a file with no rows, `cat` puts the next file's header directly below the first. */
static bool has_only_names(struct csv_row *row, const struct csv_heading *heading)
{
    struct slice *first = &row->cells[0].text;
    if (slice_starts_with(*first, SLICE(BYTE_ORDER_MARK)))
        *first = slice_from(*first, strlen(BYTE_ORDER_MARK));
    int *columns = arena_zeroed(&row->arena, row->count * sizeof *columns);
    csv_heading_match(heading, row, columns, &row->arena);
    for (size_t i = 0; i < row->count; i++)
        if (columns[i] < 0)
            return false;
    return true;
}

bool csv_units_check_row(struct csv_units_check *check, const struct csv_heading *heading,
                         const struct csv_line *line)
{
    if (!check->rows++) {
        buffer_add(&check->first, line->text);
        return false;
    }
    struct csv_row first = {0}, second = {0};
    csv_row_split(&first, buffer_slice(&check->first), heading->rules, true);
    csv_row_split(&second, line->text, heading->rules, true);
    struct csv_line first_line = {.text = buffer_slice(&check->first)};
    bool found = labels_numbers(&first, &second, heading->nulls) &&
                 !has_only_names(&first, heading) && !csv_is_marked(heading, &first, &first_line) &&
                 !csv_is_marked(heading, &second, line);
    csv_row_release(&first);
    csv_row_release(&second);
    return found;
}

void csv_units_check_release(struct csv_units_check *check)
{
    buffer_release(&check->first);
}
