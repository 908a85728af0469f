#include "ops/lineage/paths.h"

#include "base/memory.h"
#include "base/text/utf8.h"

/* Where change logs, Kafka's clients and the like keep a row. They nest, as in payload.after. */
static const char *const envelopes[] = {"after",         "before",      "before-image",
                                        "body",          "change",      "columns",
                                        "data",          "documentKey", "filter",
                                        "fullDocument",  "identity",    "key",
                                        "message",       "new",         "fullDocumentBeforeChange",
                                        "old",           "oldkeys",     "patch",
                                        "payload",       "record",      "row",
                                        "updatedFields", "value",       "updateDescription"};

/* wal2json lists a row's values apart from their names, so each of these may hold any column. */
static const char *const unnamed_values[] = {"columns.value", "identity.value",
                                             "change.columnvalues", "change.oldkeys.keyvalues"};

/* Takes the text before the next of the `separators`, and that separator. */
static struct slice take_until(struct slice *rest, const char *separators)
{
    size_t size = 0;
    while (size < rest->size && !(rest->data[size] && strchr(separators, rest->data[size])))
        size++;
    struct slice taken = {rest->data, size};
    *rest = slice_from(*rest, MIN(size + 1, rest->size));
    return taken;
}

static bool drop_prefix(struct slice *name, struct slice prefix)
{
    if (!slice_starts_with(*name, prefix))
        return false;
    *name = slice_from(*name, prefix.size);
    return true;
}

static bool drop_suffix(struct slice *name, struct slice suffix)
{
    if (!slice_ends_with(*name, suffix))
        return false;
    name->size -= suffix.size;
    return true;
}

/* Drops an ending such as _2. */
static bool drop_number(struct slice *name)
{
    struct slice stem = *name;
    while (stem.size && is_digit(stem.data[stem.size - 1]))
        stem.size--;
    if (stem.size == name->size || !drop_suffix(&stem, SLICE("_")))
        return false;
    *name = stem;
    return true;
}

/* Drops what other programs add to a repeated name: " (2)", pandas' ".1", readr's "...3", or ":1".
 */
static bool drop_copy_mark(struct slice *name)
{
    struct slice stem = *name;
    bool is_bracketed = drop_suffix(&stem, SLICE(")"));
    size_t end = stem.size;
    while (stem.size && is_digit(stem.data[stem.size - 1]))
        stem.size--;
    if (stem.size == end)
        return false;
    bool is_marked = is_bracketed
                         ? drop_suffix(&stem, SLICE("("))
                         : drop_suffix(&stem, SLICE("...")) || drop_suffix(&stem, SLICE(".")) ||
                               drop_suffix(&stem, SLICE(":"));
    if (is_marked)
        *name = stem;
    return is_marked;
}

/* Padding is blanks, no-break spaces, a byte-order mark, and quotes that were left in a name. */
static struct slice unpadded(struct slice name)
{
    static const struct slice pads[] = {{"\xC2\xA0", 2}, {"\xEF\xBB\xBF", 3}, {"\"", 1}};
    size_t before;
    do {
        before = name.size;
        name = slice_trim(name);
        for (size_t i = 0; i < COUNT_OF(pads); i++) {
            drop_prefix(&name, pads[i]);
            drop_suffix(&name, pads[i]);
        }
    } while (name.size < before);
    return name;
}

/* BI_ is how AWS DMS marks a column's value before an update. */
static bool is_named_after(struct slice wanted, struct slice name, bool numbered)
{
    while (!utf8_equal_ignoring_case(wanted, unpadded(name))) {
        name = unpadded(name);
        bool is_shorter = drop_suffix(&name, SLICE("_right")) ||
                          drop_suffix(&name, SLICE("_envelope")) ||
                          drop_prefix(&name, SLICE("BI_")) || drop_copy_mark(&name) ||
                          (numbered && drop_number(&name));
        if (!is_shorter)
            return false;
    }
    return true;
}

bool path_name_is(struct slice wanted, struct slice name, bool numbered)
{
    wanted = unpadded(wanted);
    if (is_named_after(wanted, name, numbered))
        return true;
    /* A file that is read with the wrong delimiter has one column, named after all of them. */
    for (struct slice rest = name; rest.size;) {
        struct slice part = take_until(&rest, ",;|\t");
        if (part.size < name.size && is_named_after(wanted, part, numbered))
            return true;
    }
    return false;
}

static bool is_envelope(struct slice name)
{
    drop_suffix(&name, SLICE("_right"));
    drop_suffix(&name, SLICE("_envelope"));
    for (size_t i = 0; i < COUNT_OF(envelopes); i++)
        if (slice_equal_ignoring_case(name, slice_of(envelopes[i])))
            return true;
    return false;
}

struct slice path_unwrapped(struct slice path)
{
    for (struct slice rest = path; rest.size && is_envelope(take_until(&rest, "."));)
        path = rest;
    return path;
}

static enum cover compare_steps(struct slice column, struct slice path, bool numbered)
{
    do {
        if (!path_name_is(take_until(&column, "."), take_until(&path, "."), numbered))
            return COVERS_NOTHING;
    } while (column.size && path.size);
    return column.size ? COVERS_PART : COVERS_ALL;
}

/* A tag on after.email is on before.email too, so the column loses its own envelopes first. */
static enum cover cover_in_envelopes(struct slice column, struct slice path, bool numbered)
{
    if (path_unwrapped(column).size)
        column = path_unwrapped(column);
    enum cover cover = COVERS_NOTHING;
    while (path.size && is_envelope(take_until(&path, "."))) {
        enum cover inside = path.size ? compare_steps(column, path, numbered) : COVERS_MAYBE;
        cover = MAX(cover, inside);
    }
    return cover;
}

enum cover path_cover(struct slice column, struct slice path, bool numbered)
{
    enum cover plain = compare_steps(column, path, numbered);
    if (path_unwrapped(path).size == path.size)
        return plain;
    for (size_t i = 0; i < COUNT_OF(unnamed_values); i++)
        if (compare_steps(slice_of(unnamed_values[i]), path, false) == COVERS_ALL)
            return COVERS_ALL;
    enum cover wrapped = cover_in_envelopes(column, path, numbered);
    return MAX(plain, wrapped);
}
