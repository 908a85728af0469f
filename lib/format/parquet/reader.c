#include "format/parquet/reader.h"

#include <assert.h>

#include "format/json/write.h"
#include "format/parquet/cursor.h"
#include "value/record.h"

struct leaf {
    struct page_cursor cursor;
    struct data_type type; /* As it is stored, and as it is wanted. */
    struct datum_speller speller;
    struct value *known; /* The dictionary's entries, each spelled on first use. */
    unsigned char *memos;
    struct arena arena;
    struct leaf *next; /* In its column. */
};

/* A part of a column. It has `leaf_count` leaves from `leaves` on, or none if the file lacks it. */
struct node {
    const struct data_type *stored;
    /* Its name and a colon; empty if it is read only for its parent's levels. */
    struct slice label;
    struct node *children;
    size_t count, leaf_count;
    struct leaf *leaves;
};

struct column_reader {
    struct node root;
    bool is_planned;
    const struct thrift **chunks; /* Those of the row group that its leaves are open on. */
    uint64_t next_row;
    struct value value;
    struct buffer text;
};

struct parquet_reader {
    const struct parquet_file *file;
    const struct data_type *wanted;
    const struct time_style *style;
    struct column_reader *columns;
    const struct thrift *next_group, **chunks;
    uint64_t group_start, group_end;
    struct error failure;
    const struct data_type *failed; /* The column that it is in. */
    struct arena arena;
};

struct parquet_reader *parquet_reader_open(const struct parquet_file *file,
                                           const struct data_type *wanted,
                                           const struct time_style *style)
{
    struct parquet_reader *reader = memory_alloc(sizeof *reader);
    *reader = (struct parquet_reader){
        .file = file, .wanted = wanted, .style = style, .next_group = file->groups};
    reader->columns = arena_zeroed(&reader->arena, wanted->count * sizeof *reader->columns);
    return reader;
}

void parquet_reader_close(struct parquet_reader *reader)
{
    for (size_t i = 0; i < reader->wanted->count; i++) {
        for (struct leaf *leaf = reader->columns[i].root.leaves; leaf; leaf = leaf->next) {
            page_cursor_release(&leaf->cursor);
            datum_speller_release(&leaf->speller);
            arena_release(&leaf->arena);
        }
        buffer_release(&reader->columns[i].text);
    }
    arena_release(&reader->arena);
    memory_free(reader);
}

static bool is_between(enum type_kind kind, enum type_kind first, enum type_kind last)
{
    return kind >= first && kind <= last;
}

/* Files do not always say whether bytes are text, or whether a timestamp has a zone. */
static struct leaf *make_leaf(struct parquet_reader *reader, const struct data_type *stored,
                              enum type_kind wanted)
{
    struct leaf *leaf = arena_zeroed(&reader->arena, sizeof *leaf);
    leaf->type = *stored;
    bool are_bytes = is_between(stored->kind, TYPE_STRING, TYPE_BINARY) &&
                     is_between(wanted, TYPE_STRING, TYPE_BINARY);
    bool are_timestamps = is_between(stored->kind, TYPE_TIMESTAMP, TYPE_LOCAL_TIMESTAMP) &&
                          is_between(wanted, TYPE_TIMESTAMP, TYPE_LOCAL_TIMESTAMP);
    if (are_bytes || are_timestamps)
        leaf->type.kind = wanted;
    page_cursor_init(&leaf->cursor, reader->file, &leaf->type, &reader->failure);
    leaf->speller.time_style = *reader->style;
    return leaf;
}

static struct slice label_of(struct parquet_reader *reader, struct slice name)
{
    struct buffer text = {0};
    json_write_text(&text, name);
    buffer_add_byte(&text, ':');
    struct slice label = arena_copy(&reader->arena, buffer_slice(&text));
    buffer_release(&text);
    return label;
}

/* The file's column for one of the children of `wanted`, or NULL. A table may have both "é" and "É"
 * if its writer allowed that, and a file's column for one of them is not the other's too. */
static const struct data_type *stored_child(const struct data_type *stored,
                                            const struct data_type *wanted,
                                            const struct data_type *child)
{
    const struct data_type *found = type_child(stored, child->name);
    if (found && !slice_equal(found->name, child->name) && type_child(wanted, found->name) != child)
        return NULL;
    return found;
}

/* Fills in `node`, for reading the file's `stored` as `wanted`. Links the node's leaves from *last
 * on, and returns where the next would go. */
static struct leaf **plan(struct parquet_reader *reader, struct node *node,
                          const struct data_type *wanted, const struct data_type *stored,
                          struct leaf **last)
{
    struct leaf **first = last;
    if (!stored || !stored->leaf_count)
        return last;
    bool is_either_nested = type_is_nested(wanted) || type_is_nested(stored);
    if (stored->kind == TYPE_VARIANT || (is_either_nested && wanted->kind != stored->kind)) {
        error_write(
            &reader->failure, ERROR_DATA, "the file has the type %s, which cannot be read as %s",
            type_kind_name(stored->kind), wanted == stored ? "JSON" : type_kind_name(wanted->kind));
        return last;
    }
    node->stored = stored;
    if (!type_is_nested(stored)) {
        node->leaf_count = 1;
        node->leaves = *last = make_leaf(reader, stored, wanted->kind);
        return &node->leaves->next;
    }
    node->children =
        arena_zeroed(&reader->arena, (wanted->count + stored->count) * sizeof *node->children);
    for (size_t i = 0; i < wanted->count; i++) {
        const struct data_type *child = &wanted->children[i];
        node->children[i].label = label_of(reader, child->name);
        bool is_by_name = stored->kind == TYPE_STRUCT && wanted != stored;
        const struct data_type *in_file =
            is_by_name ? stored_child(stored, wanted, child) : &stored->children[i];
        last = plan(reader, &node->children[node->count++], child, in_file, last);
    }
    /* If the file has none of the wanted fields, another's levels must tell a null struct from a
     * struct of nulls. */
    for (size_t i = 0; !*first && i < stored->count; i++)
        last = plan(reader, &node->children[node->count++], &stored->children[i],
                    &stored->children[i], last);
    node->leaves = *first;
    for (size_t i = 0; i < node->count; i++)
        node->leaf_count += node->children[i].leaf_count;
    return last;
}

static bool peek(struct leaf *leaf)
{
    return LIKELY(page_cursor_peek(&leaf->cursor)) ||
           page_cursor_fail(&leaf->cursor, "count of values");
}

static inline void read_leaf(struct parquet_reader *reader, struct leaf *leaf, struct value *value)
{
    struct slice bytes;
    *value = value_null();
    if (!peek(leaf) || !page_cursor_take(&leaf->cursor, &bytes))
        return;
    if (leaf->cursor.index < 0) {
        datum_spell(&leaf->speller, &leaf->type, bytes, value, &reader->failure);
        return;
    }
    if (UNLIKELY(!leaf->known)) {
        leaf->known =
            arena_zeroed(&leaf->arena, leaf->cursor.dictionary_count * sizeof *leaf->known);
        leaf->memos = arena_zeroed(&leaf->arena, leaf->cursor.dictionary_count);
    }
    struct value *known = &leaf->known[leaf->cursor.index];
    if (UNLIKELY(!known->type)) {
        bool is_spelled = datum_spell(&leaf->speller, &leaf->type, bytes, known, &reader->failure);
        /* The dictionary's own bytes last, but the speller's do not. */
        if (is_spelled && known->data != bytes.data)
            known->data = arena_copy(&leaf->arena, value_spelling(known)).data;
    }
    *value = *known;
}

/* A null or an empty list is one entry in each leaf below it. */
static void pass_entry(const struct node *node)
{
    struct slice ignored;
    struct leaf *leaf = node->leaves;
    for (size_t i = 0; i < node->leaf_count && peek(leaf); i++, leaf = leaf->next)
        page_cursor_take(&leaf->cursor, &ignored);
}

static void assemble(struct parquet_reader *reader, const struct node *node, struct buffer *out);

static bool is_too_long(struct parquet_reader *reader, const struct buffer *out)
{
    if (out->size <= RECORD_MOST_BYTES)
        return false;
    datum_refuse_length(&reader->failure);
    return true;
}

/* JSON's keys are strings, whatever the map's are. Escapes double in each key within a key. */
static void assemble_key(struct parquet_reader *reader, const struct node *node, struct buffer *out)
{
    size_t start = out->size;
    assemble(reader, node, out);
    if (!is_too_long(reader, out) && out->data[start] != '"') {
        struct buffer key = {0};
        buffer_add(&key, slice_from(buffer_slice(out), start));
        out->size = start;
        json_write_text(out, buffer_slice(&key));
        buffer_release(&key);
    }
    buffer_add_byte(out, ':');
}

static void assemble_items(struct parquet_reader *reader, const struct node *node,
                           struct buffer *out)
{
    struct page_cursor *lead = &node->leaves->cursor;
    if (lead->definition == node->stored->defined) {
        pass_entry(node);
        return;
    }
    bool is_map = node->stored->kind == TYPE_MAP;
    for (;;) {
        if (is_map)
            assemble_key(reader, &node->children[0], out);
        assemble(reader, &node->children[is_map ? 1 : 0], out);
        if (is_too_long(reader, out) || reader->failure.kind)
            return;
        bool has_more = page_cursor_peek(lead) && lead->repetition >= node->stored->repeats;
        if (!has_more)
            return;
        buffer_add_byte(out, ',');
    }
}

static void assemble_fields(struct parquet_reader *reader, const struct node *node,
                            struct buffer *out)
{
    for (const struct node *child = node->children; child < node->children + node->count; child++) {
        size_t start = out->size;
        buffer_repeat(out, ',', child > node->children);
        buffer_add(out, child->label);
        assemble(reader, child, out);
        if (!child->label.size)
            out->size = start;
    }
}

static void assemble(struct parquet_reader *reader, const struct node *node, struct buffer *out)
{
    struct value value = value_null();
    if (node->leaves && !node->children) {
        read_leaf(reader, node->leaves, &value);
    } else if (node->leaves && peek(node->leaves) &&
               node->leaves->cursor.definition >= node->stored->defined) {
        buffer_add_byte(out, node->stored->kind == TYPE_ARRAY ? '[' : '{');
        if (node->stored->kind == TYPE_STRUCT)
            assemble_fields(reader, node, out);
        else
            assemble_items(reader, node, out);
        buffer_add_byte(out, node->stored->kind == TYPE_ARRAY ? ']' : '}');
        return;
    } else if (node->leaves) {
        pass_entry(node);
    }
    json_write_value(out, &value);
}

static void enter_group(struct parquet_reader *reader, uint64_t row)
{
    assert(row < reader->file->rows);
    const struct thrift *group;
    do {
        group = reader->next_group;
        reader->next_group = group->next;
        reader->group_start = reader->group_end;
        reader->group_end += (uint64_t)thrift_number(group, GROUP_ROWS);
    } while (row >= reader->group_end);
    reader->chunks = arena_alloc(&reader->arena, reader->file->root.leaf_count * sizeof(void *));
    const struct thrift **chunk = reader->chunks;
    for (const struct thrift *item = thrift_field(group, GROUP_CHUNKS)->first; item;
         item = item->next)
        *chunk++ = item;
}

NEVER_INLINE void open_column(struct parquet_reader *reader, uint64_t row, size_t index)
{
    struct column_reader *column = &reader->columns[index];
    const struct data_type *root = &reader->file->root, *wanted = &reader->wanted->children[index];
    if (!column->is_planned) {
        const struct data_type *stored =
            reader->wanted == root ? wanted : stored_child(root, reader->wanted, wanted);
        struct leaf *first = NULL;
        plan(reader, &column->root, wanted, stored, &first);
        column->is_planned = true;
    }
    if (row >= reader->group_end)
        enter_group(reader, row);
    column->chunks = reader->chunks;
    column->next_row = reader->group_start;
    for (struct leaf *leaf = column->root.leaves; leaf; leaf = leaf->next) {
        page_cursor_open(&leaf->cursor, reader->chunks[leaf->type.leaf]);
        arena_reset(&leaf->arena);
        leaf->known = NULL;
    }
}

static void read_nested(struct parquet_reader *reader, struct column_reader *column)
{
    for (struct leaf *leaf = column->root.leaves; leaf; leaf = leaf->next)
        if (peek(leaf) && leaf->cursor.repetition)
            page_cursor_fail(&leaf->cursor, "levels");
    column->text.size = 0;
    assemble(reader, &column->root, &column->text);
    column->value = *column->text.data == 'n' ? value_null()
                                              : value_of(VALUE_NESTED, buffer_slice(&column->text));
}

static const struct value *fail(struct parquet_reader *reader, size_t index, struct error *error)
{
    if (!reader->failed)
        reader->failed = &reader->wanted->children[index];
    *error = reader->failure;
    error_write_prefix(error, "%.*s: ", SLICE_ARGS(reader->failed->name));
    return NULL;
}

const struct value *parquet_reader_value(struct parquet_reader *reader, uint64_t row, size_t index,
                                         struct error *error)
{
    struct column_reader *column = &reader->columns[index];
    const struct node *root = &column->root;
    if (UNLIKELY(reader->failed))
        return fail(reader, index, error);
    if (UNLIKELY(row >= reader->group_end || column->chunks != reader->chunks))
        open_column(reader, row, index);
    else if (row < column->next_row)
        return &column->value;
    for (struct leaf *leaf = root->leaves; row > column->next_row && leaf; leaf = leaf->next)
        page_cursor_skip_rows(&leaf->cursor, row - column->next_row);
    column->next_row = row + 1;
    if (LIKELY(root->leaves && !root->children))
        read_leaf(reader, root->leaves, &column->value);
    else
        read_nested(reader, column);
    return LIKELY(!reader->failure.kind) ? &column->value : fail(reader, index, error);
}

unsigned char *parquet_reader_memo(struct parquet_reader *reader, size_t column)
{
    const struct node *root = &reader->columns[column].root;
    if (!root->leaves || root->children || root->leaves->cursor.index < 0)
        return NULL;
    return &root->leaves->memos[root->leaves->cursor.index];
}

uint64_t parquet_reader_pass_marked(struct parquet_reader *reader, uint64_t row, size_t index,
                                    unsigned mask, unsigned mark)
{
    struct column_reader *column = &reader->columns[index];
    struct leaf *leaf = column->root.leaves;
    if (!leaf || column->root.children || !leaf->known || row != column->next_row ||
        column->chunks != reader->chunks)
        return 0;
    uint64_t count =
        page_cursor_pass_marked(&leaf->cursor, reader->group_end - row, leaf->memos, mask, mark);
    column->next_row += count;
    return count;
}
