#include "format/csv/heading.h"

#include "format/dialect.h"
#include "format/finder.h"

struct first_column {
    struct map_key key;
    int column;
};

void csv_heading_init(struct csv_heading *heading, struct slice line)
{
    struct buffer folded = {0};
    buffer_add(&heading->line, line);
    heading->sieve.delimiter = heading->rules.delimiter;
    heading->namesakes = memory_alloc(heading->names.count * sizeof *heading->namesakes);
    for (size_t i = heading->names.count; i--;) {
        struct slice name = slice_trim(heading->names.items[i]);
        struct map_key key = field_folded_name(name, &folded);
        struct first_column *first = map_find(&heading->index, &key);
        heading->namesakes[i] = first ? first->column : -1;
        if (!first)
            first = map_add_copy(&heading->index, key, sizeof *first);
        first->column = (int)i;
        csv_sieve_add_name(&heading->sieve, name);
    }
    buffer_release(&folded);
}

void csv_heading_release(struct csv_heading *heading)
{
    map_release_items(&heading->index);
    memory_free(heading->namesakes);
    buffer_release(&heading->line);
}

/* Of the free columns from `column` on, the one that is spelled as `name`, or else the first. */
static int free_namesake(const struct csv_heading *heading, int column, struct slice name,
                         const bool *taken)
{
    int found = -1;
    for (; column >= 0; column = heading->namesakes[column]) {
        if (taken[column])
            continue;
        if (slice_equal(heading->names.items[column], name))
            return column;
        if (found < 0)
            found = column;
    }
    return found;
}

void csv_heading_match(const struct csv_heading *heading, const struct csv_row *row, int *columns,
                       struct arena *scratch)
{
    struct buffer folded = {0};
    bool *taken = arena_zeroed(scratch, heading->names.count);
    for (size_t i = 0; i < row->count; i++) {
        struct slice name = row->cells[i].text;
        columns[i] = -1;
        if (i < heading->names.count && !taken[i] && slice_equal(heading->names.items[i], name)) {
            columns[i] = (int)i;
        } else {
            struct map_key key = field_folded_name(name, &folded);
            const struct first_column *first = map_find(&heading->index, &key);
            if (first)
                columns[i] = free_namesake(heading, first->column, name, taken);
        }
        if (columns[i] >= 0)
            taken[columns[i]] = true;
    }
    buffer_release(&folded);
}

bool csv_is_plain_text(struct slice text, char delimiter)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == delimiter || (text.data[i] && strchr(",;\t|\"\\\r\n", text.data[i])))
            return false;
    return text.size > 0;
}

static bool starts_with_any(struct slice name, const char *const *starts)
{
    for (; *starts; starts++)
        if (slice_starts_with(name, slice_of(*starts)))
            return true;
    return false;
}

bool csv_name_starts_json(struct slice name)
{
    static const char *const starts[] = {"{", "[{", "[[", "[]", "[ ", NULL};
    return starts_with_any(name, starts) || slice_equal(name, SLICE("["));
}

bool csv_name_hides_header(struct slice name)
{
    static const char *const starts[] = {"# ", "##", "+-", BYTE_ORDER_MARK, NULL};
    return starts_with_any(name, starts) || csv_name_starts_json(name) ||
           dialect_foreign_kind(name) ||
           slice_equal_ignoring_case((struct slice){name.data, MIN(name.size, 4)}, SLICE("sep="));
}

bool csv_header_is_padded(const struct csv_row *header)
{
    for (size_t i = 1; i < header->count; i++)
        if (!slice_starts_with(header->cells[i].raw, SLICE(" ")))
            return false;
    return header->count > 1;
}

bool csv_header_is_unquoted(const struct csv_row *header, char delimiter)
{
    for (size_t i = 0; i < header->count; i++) {
        struct slice name = header->cells[i].text;
        if (!header->cells[i].is_quoted || !csv_is_plain_text(name, delimiter))
            continue;
        /* A first name that starts with a sign may be quoted so as not to be a comment. */
        bool starts_with_word = is_letter(name.data[0]) || is_digit(name.data[0]) ||
                                name.data[0] == '_' || name.data[0] & 0x80;
        bool may_need_quotes = slice_trim(name).size < name.size || csv_name_starts_json(name) ||
                               (!i && (!starts_with_word || csv_name_hides_header(name)));
        if (!may_need_quotes)
            return false;
    }
    return true;
}
