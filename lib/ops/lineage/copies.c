#include "ops/lineage/copies.h"

#include <stdio.h>

enum {
    SHORTEST_WORD = 6,
    SHORTEST_CODE = 8,
    SHORTEST_NUMBER = 9,
    MOST_NESTING = 4 /* Of JSON text inside JSON text. */
};

static void note_original(struct copies *self, struct slice text)
{
    if (text.size && !slice_equal(text, SLICE("***")))
        arena_append(&self->arena, &self->originals, arena_copy(&self->arena, text));
}

static void note_text(struct copies *self, const struct verdicts *verdicts, struct slice text,
                      bool is_tagged, int depth);

static void note_tree(struct copies *self, const struct verdicts *verdicts, const json_t *tree,
                      bool is_tagged, int depth)
{
    const json_t *part;
    EACH_MEMBER ((json_t *)tree, part)
        note_tree(self, verdicts, part, is_tagged || verdicts_tag_name(verdicts, MEMBER_NAME),
                  depth);
    for (size_t i = 0; i < json_array_size(tree); i++)
        note_tree(self, verdicts, json_array_get(tree, i), is_tagged, depth);
    if (json_is_string(tree))
        note_text(self, verdicts, tree_text(tree), is_tagged, depth + 1);
    if (json_is_integer(tree) && is_tagged) {
        char digits[24];
        snprintf(digits, sizeof digits, "%lld", (long long)json_integer_value(tree));
        note_original(self, slice_of(digits));
    }
}

static void note_text(struct copies *self, const struct verdicts *verdicts, struct slice text,
                      bool is_tagged, int depth)
{
    text = slice_trim(text);
    if (is_tagged)
        note_original(self, text);
    bool may_be_json = slice_starts_with(text, SLICE("{")) || slice_starts_with(text, SLICE("["));
    if (!may_be_json || depth == MOST_NESTING)
        return;
    json_t *tree = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    note_tree(self, verdicts, tree, is_tagged, depth);
    json_decref(tree);
}

void copies_note(struct copies *self, const struct verdicts *verdicts, const struct value *value,
                 bool is_tagged)
{
    note_text(self, verdicts, value_text(value, &self->arena), is_tagged, 0);
}

static bool is_word_byte(char byte)
{
    return is_letter(byte) || is_digit(byte) || byte & 0x80;
}

/* Whether `text` has `part`, and not merely inside a longer word or number. */
static bool has_whole(struct slice text, struct slice part)
{
    const char *end = slice_end(text);
    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), part.data, part.size));
         at++) {
        bool joins_before = at > text.data && is_word_byte(at[-1]);
        bool joins_after = at + part.size < end && is_word_byte(at[part.size]);
        if (!joins_before && !joins_after)
            return true;
    }
    return false;
}

static bool starts_with_date(struct slice text)
{
    if (text.size < strlen("2000-01-01"))
        return false;
    bool is_year_first = strchr("-/.", text.data[4]) && text.data[7] == text.data[4];
    bool is_year_last = strchr("-/.", text.data[2]) && text.data[5] == text.data[2];
    return is_digit(text.data[0]) && (is_year_first || is_year_last);
}

/* An address, an account or a telephone number is in no other field by chance. A name or a long
 * number may be, and dates, amounts and short words often are. */
static enum copy_finding weight_of(struct slice original)
{
    size_t letters = 0, digits = 0;
    for (size_t i = 0; i < original.size; i++) {
        digits += is_digit(original.data[i]);
        letters += is_letter(original.data[i]) || original.data[i] & 0x80;
    }
    if (letters && slice_count(original, '@'))
        return COPY_CERTAIN;
    if (starts_with_date(original))
        return COPY_NONE;
    if (letters && digits && original.size >= SHORTEST_CODE)
        return COPY_CERTAIN;
    if (letters)
        return original.size >= SHORTEST_WORD ? COPY_POSSIBLE : COPY_NONE;
    if (digits < SHORTEST_NUMBER)
        return COPY_NONE;
    bool may_be_measure =
        digits + slice_count(original, '.') + slice_starts_with(original, SLICE("-")) ==
        original.size;
    return may_be_measure ? COPY_POSSIBLE : COPY_CERTAIN;
}

/* A message's key is made from its row, a statement spells the row out, and email1 is likely a
 * second email. */
static bool is_made_from(const struct verdicts *verdicts, struct slice path, struct slice text,
                         struct slice original)
{
    const char *dot = path.size ? memrchr(path.data, '.', path.size) : NULL;
    struct slice name = dot ? slice_between(dot + 1, slice_end(path)) : path;
    if (path_name_is(SLICE("sql"), name, false) || path_name_is(SLICE("query"), name, false))
        return true;
    if (!slice_equal(text, original))
        return false;
    struct slice stem = name;
    while (stem.size && is_digit(stem.data[stem.size - 1]))
        stem.size--;
    return path_name_is(SLICE("key"), name, false) || verdicts_tag_name(verdicts, stem);
}

enum copy_finding copies_find(struct copies *self, const struct verdicts *verdicts,
                              struct slice path, const struct value *value)
{
    struct slice text = value_text(value, &self->arena);
    enum copy_finding finding = COPY_NONE;
    for (size_t i = 0; i < self->originals.count && finding != COPY_CERTAIN; i++) {
        struct slice original = self->originals.items[i];
        if (original.size > text.size || !has_whole(text, original))
            continue;
        enum copy_finding own =
            is_made_from(verdicts, path, text, original) ? COPY_CERTAIN : weight_of(original);
        finding = MAX(finding, own);
    }
    return finding;
}

void copies_clear(struct copies *self)
{
    self->originals = (struct text_list){0};
    arena_reset(&self->arena);
}

void copies_release(struct copies *self)
{
    arena_release(&self->arena);
}
