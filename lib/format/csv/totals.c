#include "format/csv/totals.h"

static bool is_label(struct slice text, bool are_expected)
{
    static const char *const labels[] = {"total",     "totals",         "grand total", "subtotal",
                                         "sub-total", "gesamtergebnis", "sum",         "summe",
                                         "gesamt",    "totaal",         "totale"};
    text.size -= slice_ends_with(text, SLICE(":"));
    if (are_expected && slice_ends_with(text, SLICE(" Total"))) /* A spreadsheet's subtotal. */
        return true;
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (slice_equal_ignoring_case(text, slice_of(labels[i])))
            return true;
    return false;
}

/* Spelled in any way, but not a date or a time of day. */
static bool is_amount(struct slice text)
{
    bool has_digit = false;
    for (size_t i = 0; i < text.size; i++) {
        if (is_letter(text.data[i]) || text.data[i] == ':' || text.data[i] == '/' ||
            (text.data[i] == '-' && has_digit && i + 1 < text.size))
            return false;
        has_digit |= is_digit(text.data[i]);
    }
    return has_digit;
}

bool csv_is_totals(const struct record *record, bool are_expected, struct field_list *fields)
{
    struct slice label = {0};
    size_t amounts = 0, empty = 0;
    fields_clear(fields);
    fields_add_record(fields, record);
    for (size_t i = 0; i < fields->count; i++) {
        struct slice text = slice_trim(value_spelling(&fields->items[i].value));
        if (!text.size || slice_equal(text, SLICE("-")) || value_is_null(&fields->items[i].value))
            empty++;
        else if (!label.data && is_label(text, are_expected))
            label = text;
        else if (label.data && is_amount(text))
            amounts++;
        else
            return false;
    }
    /* In a full row, a word in small letters is more likely data: a count of words, say. */
    return amounts && (empty || are_expected || *label.data != ascii_lower(*label.data));
}
