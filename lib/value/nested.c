/* The text may come from a CSV cell that no JSON scanner has seen, so it is checked as it is
 * read. */
#include "value/nested.h"

#include <stdlib.h>

#include "value/number.h"

enum {
    MOST_DEPTH = 512
};

/* Where a member has been written in the output. */
struct member {
    size_t start, name_size, size;
    const char *text; /* Set only while the members of its object are sorted. */
};

struct respeller {
    struct slice rest;
    struct buffer out, unsorted;
    struct member *members; /* Those of all the objects that are open. */
    size_t count, capacity;
    struct arena arena;
};

static void skip_blanks(struct slice *rest)
{
    while (rest->size && is_blank(*rest->data))
        *rest = slice_from(*rest, 1);
}

/* Copies `word` to the output if it comes next. */
static bool pass(struct respeller *self, struct slice word)
{
    skip_blanks(&self->rest);
    if (!slice_starts_with(self->rest, word))
        return false;
    self->rest = slice_from(self->rest, word.size);
    buffer_add(&self->out, word);
    return true;
}

/* The length of the escape that `text` starts with, or 0 if it is malformed. */
static size_t escape_length(struct slice text)
{
    if (text.size >= 6 && text.data[1] == 'u')
        return value_hex_escape(text.data + 2) < 0 ? 0 : 6;
    return text.size >= 2 && text.data[1] && strchr("\"\\/bfnrt", text.data[1]) ? 2 : 0;
}

/* Removes the string or number that `rest` starts with. */
static bool take_leaf(struct slice *rest, struct value *leaf)
{
    if (!slice_starts_with(*rest, SLICE("\""))) {
        *leaf = value_of(VALUE_NUMBER, (struct slice){rest->data, number_json_length(*rest)});
        *rest = slice_from(*rest, leaf->size);
        return leaf->size > 0;
    }
    *leaf = value_of(VALUE_STRING, slice_from(*rest, 1));
    for (size_t at = 1, step; at < rest->size; at += step) {
        if (rest->data[at] == '"') {
            leaf->size = (uint32_t)(at - 1);
            *rest = slice_from(*rest, at + 1);
            return true;
        }
        step = 1;
        if (rest->data[at] == '\\') {
            leaf->flags = VALUE_ESCAPED;
            step = escape_length(slice_from(*rest, at));
        }
        if (!step || (unsigned char)rest->data[at] < ' ')
            break;
    }
    return false;
}

static void add_escaped(struct buffer *out, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if ((unsigned char)byte < ' ')
            buffer_printf(out, "\\u%04x", (unsigned)byte);
        else if (byte == '"' || byte == '\\')
            buffer_printf(out, "\\%c", byte);
        else
            buffer_add_byte(out, byte);
    }
}

static bool respell_leaf(struct respeller *self)
{
    const char *start = self->rest.data;
    struct value leaf;
    if (!take_leaf(&self->rest, &leaf))
        return false;
    if (!(leaf.flags & VALUE_ESCAPED)) {
        buffer_add(&self->out, slice_between(start, self->rest.data));
        return true;
    }
    buffer_add_byte(&self->out, '"');
    add_escaped(&self->out, value_text(&leaf, &self->arena));
    buffer_add_byte(&self->out, '"');
    return true;
}

static int compare_names(const struct member *a, const struct member *b)
{
    return slice_compare((struct slice){a->text, a->name_size},
                         (struct slice){b->text, b->name_size});
}

static int by_name_and_place(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = compare_names(a, b);
    return order ? order : COMPARE(a->start, b->start);
}

/* The members are the end of the output, which ends with the closing brace. */
static void sort_members(struct respeller *self, struct member *members, size_t count)
{
    size_t start = members[0].start;
    self->unsorted.size = 0;
    buffer_add(&self->unsorted, slice_from(buffer_slice(&self->out), start));
    for (size_t i = 0; i < count; i++)
        members[i].text = self->unsorted.data + members[i].start - start;
    qsort(members, count, sizeof *members, by_name_and_place);
    self->out.size = start;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i + 1 == count;
        if (!is_last && compare_names(&members[i], &members[i + 1]) == 0)
            continue;
        buffer_add(&self->out, (struct slice){members[i].text, members[i].size});
        buffer_add_byte(&self->out, is_last ? '}' : ',');
    }
}

static bool respell(struct respeller *self, int depth);

static bool respell_member(struct respeller *self, int depth)
{
    struct member member = {.start = self->out.size};
    skip_blanks(&self->rest);
    if (!slice_starts_with(self->rest, SLICE("\"")) || !respell_leaf(self))
        return false;
    member.name_size = self->out.size - member.start;
    if (!pass(self, SLICE(":")) || !respell(self, depth))
        return false;
    member.size = self->out.size - member.start;
    ARRAY_RESERVE(self->members, self->capacity, self->count + 1);
    self->members[self->count++] = member;
    return true;
}

static bool respell_object(struct respeller *self, int depth)
{
    size_t first = self->count;
    if (pass(self, SLICE("}")))
        return true;
    do {
        if (!respell_member(self, depth))
            return false;
    } while (pass(self, SLICE(",")));
    if (!pass(self, SLICE("}")))
        return false;
    if (self->count - first > 1)
        sort_members(self, self->members + first, self->count - first);
    self->count = first;
    return true;
}

static bool respell_array(struct respeller *self, int depth)
{
    if (pass(self, SLICE("]")))
        return true;
    do {
        if (!respell(self, depth))
            return false;
    } while (pass(self, SLICE(",")));
    return pass(self, SLICE("]"));
}

static bool respell(struct respeller *self, int depth)
{
    if (depth > MOST_DEPTH)
        return false;
    if (pass(self, SLICE("{")))
        return respell_object(self, depth + 1);
    if (pass(self, SLICE("[")))
        return respell_array(self, depth + 1);
    if (pass(self, SLICE("true")) || pass(self, SLICE("false")) || pass(self, SLICE("null")))
        return true;
    return respell_leaf(self);
}

/* Replaces `text` by its canonical spelling. False if it is no object or array. */
static bool make_canonical(struct slice *text, struct arena *arena)
{
    if (!nested_may_be(*text))
        return false;
    struct respeller self = {.rest = *text};
    bool is_valid = respell(&self, 0) && !self.rest.size;
    if (is_valid && !slice_equal(*text, buffer_slice(&self.out)))
        *text = arena_copy(arena, buffer_slice(&self.out));
    buffer_release(&self.out);
    buffer_release(&self.unsorted);
    memory_free(self.members);
    arena_release(&self.arena);
    return is_valid;
}

struct slice nested_canonical(struct slice text, struct arena *arena)
{
    make_canonical(&text, arena);
    return text;
}

/* Both texts are canonical, so all but their strings and numbers must be the same bytes. */
static bool leaves_agree(struct slice a, struct slice b, nested_judge *agree, void *context)
{
    while (a.size && b.size) {
        struct value left, right;
        bool left_is_leaf = take_leaf(&a, &left), right_is_leaf = take_leaf(&b, &right);
        if (left_is_leaf != right_is_leaf || *a.data != *b.data)
            return false;
        bool is_name = *a.data == ':';
        bool differ = left_is_leaf && (left.type != right.type ||
                                       !slice_equal(value_spelling(&left), value_spelling(&right)));
        if (differ && (is_name || !agree(context, &left, &right)))
            return false;
        a = slice_from(a, 1);
        b = slice_from(b, 1);
    }
    return !a.size && !b.size;
}

bool nested_equal(struct slice a, struct slice b, nested_judge *agree, void *context)
{
    struct arena arena = {0};
    bool equal = make_canonical(&a, &arena) && make_canonical(&b, &arena);
    if (equal && !slice_equal(a, b))
        equal = agree && leaves_agree(a, b, agree, context);
    arena_release(&arena);
    return equal;
}
