#include "follow/files/headings.h"

#include "follow/record_ends.h"
#include "format/log/reader.h"

static struct slice line_around(struct slice text, const char *at, char newline)
{
    const char *before = memrchr(text.data, newline, (size_t)(at - text.data));
    const char *after = memchr(at, newline, (size_t)(slice_end(text) - at));
    return slice_between(before ? before + 1 : text.data, after ? after + 1 : slice_end(text));
}

static struct slice find_directive(struct slice records)
{
    if (slice_starts_with(records, SLICE("#")))
        return line_around(records, records.data, '\n');
    const char *found = memmem(records.data, records.size, "\n#", 2);
    return found ? line_around(records, found + 1, '\n') : slice_from(records, records.size);
}

/* The names may be in any order, and among others. */
static bool has_all_names(const struct dialect *dialect, struct slice line)
{
    struct text_list names = dialect->shape->names;
    for (size_t i = 0; i < names.count; i++)
        if (!memmem(line.data, line.size, names.items[i].data, names.items[i].size))
            return false;
    struct csv_row row = {0};
    csv_row_split(&row, slice_trim(line), dialect->heading.rules, true);
    size_t matches = 0;
    for (size_t i = 0; i < row.count; i++)
        matches += shape_find_column(names, row.cells[i].text) >= 0;
    csv_row_release(&row);
    return matches == names.count;
}

static struct slice longest_name(struct text_list names)
{
    struct slice longest = names.items[0];
    for (size_t i = 1; i < names.count; i++)
        if (names.items[i].size > longest.size)
            longest = names.items[i];
    return longest;
}

static struct slice find_header(const struct dialect *dialect, struct slice heading,
                                struct slice records)
{
    struct slice name = longest_name(dialect->shape->names), rest = records;
    for (const char *found; (found = memmem(rest.data, rest.size, name.data, name.size));) {
        struct slice line = line_around(records, found, dialect->newline);
        struct slice before = slice_between(records.data, line.data);
        if (has_all_names(dialect, line) && !slice_ends_with(heading, line) &&
            records_whole_size(dialect, before) == before.size)
            return line;
        rest = slice_between(slice_end(line), slice_end(records));
        if (!rest.size)
            break;
    }
    return slice_from(records, records.size);
}

struct slice headings_find(const struct dialect *dialect, struct slice heading,
                           struct slice records)
{
    if (dialect->log == &log_w3c)
        return find_directive(records);
    if (dialect->syntax == SYNTAX_CSV && !dialect->options.header.count &&
        dialect->shape->names.count > 1)
        return find_header(dialect, heading, records);
    return slice_from(records, records.size);
}

static struct slice directive_name(struct slice line)
{
    size_t size = 0;
    while (size < line.size && !is_blank(line.data[size]) && line.data[size] != ':')
        size++;
    return (struct slice){line.data, size};
}

void headings_apply(const struct dialect *dialect, struct buffer *heading, struct slice line)
{
    struct buffer next = {0};
    bool is_placed = false;
    for (struct slice rest = buffer_slice(heading); dialect->log && rest.size;) {
        struct slice old = line_around(rest, rest.data, '\n');
        bool is_replaced = slice_equal(directive_name(old), directive_name(line));
        buffer_add(&next, is_replaced ? line : old);
        is_placed |= is_replaced;
        rest = slice_from(rest, old.size);
    }
    if (!is_placed)
        buffer_add(&next, line);
    buffer_release(heading);
    *heading = next;
}
