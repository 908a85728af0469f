#include "ops/join/joined.h"

#include "format/finder.h"
#include "format/json/write.h"
#include "input/plan.h"
#include "operator/output/column_types.h"
#include "trace/recorder.h"

/* A header's names clash in any case, so they are also known in this form. */
static struct map_key folded(struct joined *joined, struct slice name)
{
    return field_folded_name(name, &joined->name);
}

static bool has(const struct map *set, struct map_key key)
{
    return map_find(set, &key);
}

static void include(struct map *set, struct map_key key)
{
    if (!has(set, key))
        map_add_copy(set, key, sizeof key);
}

static bool left_has(struct joined *joined, struct slice name)
{
    return has(&joined->left_known, map_key_of(name)) ||
           has(&joined->left_known, folded(joined, name));
}

static bool has_written(const struct joined *joined)
{
    return joined->wrote_earlier || (joined->sink && joined->sink->rows);
}

static bool knows_name(struct joined *joined, struct slice name, bool is_column)
{
    return is_column ? left_has(joined, name) : has(&joined->left_known, map_key_of(name));
}

static void see_name(struct joined *joined, struct slice name, bool is_column)
{
    if (knows_name(joined, name, is_column))
        return;
    struct map_key exact = map_key_of(name);
    bool clashes = has(&joined->right_named, is_column ? folded(joined, name) : exact);
    if (joined->left_names.count >= RECORD_MOST_FIELDS && !clashes)
        return;
    if (clashes && has_written(joined))
        context_warn(
            joined->context,
            "a left record has %s, which in the rows so far was the right's; from here on the "
            "right's ends in _right. To name it so in all, add --set '%.*s=%.*s'",
            phrase_quoted(name).text, SLICE_ARGS(name), SLICE_ARGS(name));
    include(&joined->left_known, exact);
    if (is_column)
        include(&joined->left_known, folded(joined, name));
    arena_append(&joined->arena, &joined->left_names, arena_copy(&joined->arena, name));
    buffer_add_byte(&joined->left_kinds, is_column);
    joined->columns_named = clashes ? 0 : joined->columns_named;
}

void joined_see(struct joined *joined, const struct record *left)
{
    const struct shape *shape = left->shape;
    if (joined->whole || (shape == joined->last_shape && shape != &shape_unlisted))
        return;
    joined->last_shape = shape;
    fields_clear(&joined->fields);
    if (shape == &shape_unlisted)
        fields_add_record(&joined->fields, left);
    for (size_t i = 0; i < joined->fields.count; i++)
        see_name(joined, joined->fields.items[i].name, false);
    for (size_t i = 0; i < shape->names.count; i++)
        see_name(joined, shape->names.items[i], shape->delimiter);
}

static bool knows_shape(struct joined *joined, const struct shape *shape)
{
    enum {
        KNOWN_SHAPES = 251
    };
    if (!joined->known_shapes)
        joined->known_shapes = arena_zeroed(&joined->arena, KNOWN_SHAPES * sizeof(void *));
    const struct shape **known = &joined->known_shapes[(uintptr_t)shape % KNOWN_SHAPES];
    if (*known == shape)
        return true;
    if (shape == &shape_unlisted)
        return false;
    for (size_t i = 0; i < shape->names.count; i++)
        if (!knows_name(joined, shape->names.items[i], shape->delimiter))
            return false;
    *known = shape;
    return true;
}

static bool are_columns_named(const struct joined *joined)
{
    return joined->columns_named == joined->columns->names.count + 1;
}

bool joined_knows(struct joined *joined, const struct shape *shape)
{
    return knows_shape(joined, shape) && are_columns_named(joined);
}

bool joined_knows_all(struct joined *joined, struct entries entries)
{
    const struct shape *last = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const struct shape *shape = entries_at(entries, i)->record.shape;
        if (shape != last && !knows_shape(joined, shape))
            return false;
        last = shape;
    }
    return are_columns_named(joined);
}

static void give_name(struct joined *joined, struct slice *place, struct slice name)
{
    *place = name;
    include(&joined->right_named, map_key_of(name));
    include(&joined->right_named, folded(joined, name));
}

static bool is_taken(struct joined *joined, struct slice name)
{
    return left_has(joined, name) || has(&joined->right_named, map_key_of(name));
}

static struct slice with_prefix(struct joined *joined, struct slice name)
{
    if (!joined->prefix.size)
        return name;
    char *text = arena_alloc(&joined->names_arena, joined->prefix.size + name.size);
    return slice_between(text, slice_copy(slice_copy(text, joined->prefix), name));
}

/* Names that do not clash are given first, so that they keep their own. */
void joined_name_columns(struct joined *joined)
{
    const struct right_columns *columns = joined->columns;
    const struct slice *names = columns->names.items + columns->key_count;
    size_t count = columns->names.count - columns->key_count;
    arena_reset(&joined->names_arena);
    map_release_items(&joined->right_named);
    struct slice *given = arena_zeroed(&joined->names_arena, count * sizeof *given);
    for (size_t i = 0; i < count; i++) {
        struct slice name = with_prefix(joined, names[i]);
        if (!is_taken(joined, name))
            give_name(joined, &given[i], name);
    }
    for (size_t i = 0; i < count; i++) {
        struct buffer name = {0};
        buffer_add(&name, with_prefix(joined, names[i]));
        while (!given[i].data && is_taken(joined, buffer_slice(&name)))
            buffer_add(&name, SLICE("_right"));
        if (!given[i].data)
            give_name(joined, &given[i], arena_copy(&joined->names_arena, buffer_slice(&name)));
        buffer_release(&name);
        trace_dependency(joined->context->recorder, given[i], 1, names[i], DEPENDENCY_IDENTITY,
                         false);
    }
    joined->edits.set = (struct text_list){given, count};
    joined->edits.revision++;
    joined->columns_named = columns->names.count + 1;
    joined->left_named = 0;
    ARRAY_RESERVE(joined->values, joined->value_capacity, columns->names.count + 1);
}

/* A key has the right's value in a row with no left record. */
static bool type_of_column(const void *owner, struct slice name, bool is_set,
                           struct known_type *type)
{
    const struct joined *joined = owner;
    const struct right_columns *columns = joined->columns;
    for (size_t i = 0; is_set && i < joined->edits.set.count; i++) {
        struct slice given = joined->edits.set.items[i];
        if (!plan_set_reaches(given, name, false))
            continue;
        *type =
            context_field_type(joined->context, 1, columns->names.items[columns->key_count + i]);
        if (name.size > given.size)
            *type = known_type_at(type, slice_from(name, given.size + 1));
        return true;
    }
    *type = context_field_type(joined->context, 0, name);
    int key = text_list_find(joined->keys, name);
    if (key >= 0 && joined->lone_keys.count) {
        struct known_type right =
            context_field_type(joined->context, 1, joined->lone_keys.items[key]);
        if (right.certainty)
            *type = known_type_of_either(type, &right);
    }
    return true;
}

bool joined_open(struct joined *joined, struct text_list lone_keys, struct error *error)
{
    static const struct column_typer typer = {.type_of = type_of_column};
    joined->lone_keys = lone_keys;
    context_use_typer(joined->context, &typer, joined);
    joined->sink =
        context_open_main(joined->context, (struct row_form){&joined->edits, true}, error);
    return joined->sink != NULL;
}

static void name_lone_fields(struct joined *joined)
{
    struct text_list *names = &joined->lone_edits.set;
    *names = (struct text_list){0};
    for (size_t i = 0; i < joined->left_names.count; i++)
        arena_append(&joined->names_arena, names, joined->left_names.items[i]);
    for (size_t i = 0; i < joined->edits.set.count; i++)
        arena_append(&joined->names_arena, names, joined->edits.set.items[i]);
    joined->lone_edits.revision++;
    joined->left_named = joined->left_names.count + 1;
    ARRAY_RESERVE(joined->values, joined->value_capacity,
                  joined->columns->names.count + names->count + 1);
}

static void set_null(struct value *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = value_null();
}

/* The rest of a path that leads through `name`, or nothing. */
static struct slice path_below(struct slice path, struct slice name)
{
    bool leads =
        path.size > name.size && path.data[name.size] == '.' && slice_starts_with(path, name);
    return leads ? slice_from(path, name.size + 1) : SLICE("");
}

/* The object at `parent`, with just the parts of the key that lie in it. */
static void write_key_object(const struct joined *joined, struct slice parent, struct buffer *out)
{
    struct text_list keys = joined->keys;
    char separator = '{';
    for (size_t i = 0; i < keys.count; i++) {
        struct slice rest = path_below(keys.items[i], parent);
        const char *dot = memchr(rest.data, '.', rest.size);
        struct slice child = dot ? slice_between(keys.items[i].data, dot) : keys.items[i];
        bool is_written = false;
        for (size_t j = 0; dot && j < i; j++)
            is_written |= path_below(keys.items[j], child).size;
        if (!rest.size || is_written)
            continue;
        buffer_add_byte(out, separator);
        separator = ',';
        json_write_text(out, slice_between(rest.data, slice_end(child)));
        buffer_add_byte(out, ':');
        if (dot)
            write_key_object(joined, child, out);
        else
            json_write_value(out, &joined->values[i]);
    }
    buffer_add_byte(out, '}');
}

/* The left field that is the key's part, or that the part lies in; or NAME_ABSENT. */
static int place_of(const struct joined *joined, struct slice path)
{
    int place = shape_find_column(joined->left_names, path);
    for (const char *dot; place < 0 && (dot = memrchr(path.data, '.', path.size));)
        place = text_list_find(joined->left_names, path = slice_between(path.data, dot));
    return place;
}

/* The left's fields are null, but for the key. */
static bool write_lone(struct joined *joined, struct error *error)
{
    size_t left_count = joined->left_names.count, key_count = joined->keys.count;
    struct value *lone = joined->values + joined->columns->names.count;
    fields_clear(&joined->fields);
    set_null(lone, left_count);
    memcpy(lone + left_count, joined->values + key_count, joined->edits.set.count * sizeof *lone);
    for (size_t i = 0; i < key_count; i++) {
        int place = place_of(joined, joined->keys.items[i]);
        if (place < 0)
            continue;
        lone[place] = joined->values[i];
        if (joined->left_names.items[place].size == joined->keys.items[i].size)
            continue;
        joined->nested.size = 0;
        write_key_object(joined, joined->left_names.items[place], &joined->nested);
        lone[place] = value_of(VALUE_NESTED,
                               arena_copy(&joined->fields.arena, buffer_slice(&joined->nested)));
    }
    return context_emit(joined->context, joined->sink,
                        &(struct row){.edits = &joined->lone_edits, .values = lone}, error);
}

static inline void take_values(struct value *values, const struct right_columns *columns,
                               const struct right_row *right)
{
    set_null(values, columns->names.count);
    if (right)
        right_row_values(right, values);
}

/* `whole` has the names, and is `joined` itself unless that is a shard's. */
static inline bool write_pair(struct joined *joined, const struct joined *whole,
                              const struct record *left, const struct right_row *right,
                              struct error *error)
{
    take_values(joined->values, whole->columns, right);
    struct row row = {&whole->edits, joined->values + whole->columns->key_count, left, NULL};
    return context_emit(joined->context, whole->sink, &row, error);
}

bool joined_write(struct joined *joined, const struct record *left, const struct right_row *right,
                  struct error *error)
{
    if (joined->whole) {
        ARRAY_RESERVE(joined->values, joined->value_capacity,
                      joined->whole->columns->names.count + 1);
        return write_pair(joined, joined->whole, left, right, error);
    }
    if (left && UNLIKELY(left->shape != joined->last_shape || left->shape == &shape_unlisted))
        joined_see(joined, left);
    for (size_t i = 0; !left && i < joined->keys.count; i++)
        if (place_of(joined, joined->keys.items[i]) == NAME_ABSENT)
            see_name(joined, joined->keys.items[i], false);
    if (UNLIKELY(!are_columns_named(joined)))
        joined_name_columns(joined);
    if (left)
        return write_pair(joined, joined, left, right, error);
    if (joined->left_named != joined->left_names.count + 1)
        name_lone_fields(joined);
    take_values(joined->values, joined->columns, right);
    return write_lone(joined, error);
}

void joined_save(const struct joined *joined, struct buffer *out)
{
    codec_put_count(out, joined->left_names.count);
    for (size_t i = 0; i < joined->left_names.count; i++) {
        codec_put_bytes(out, joined->left_names.items[i]);
        codec_put_count(out, (uint64_t)joined->left_kinds.data[i]);
    }
    codec_put_count(out, has_written(joined));
}

void joined_load(struct joined *joined, struct byte_reader *reader)
{
    for (size_t count = codec_take_length(reader); count; count--) {
        struct slice name = codec_take_text(reader);
        see_name(joined, name, codec_take_count(reader) != 0);
    }
    joined->wrote_earlier = codec_take_count(reader) != 0;
    /* So that it is noticed if a new left field takes a name that those rows had. */
    if (joined->wrote_earlier)
        joined_name_columns(joined);
}

void joined_release(struct joined *joined)
{
    memory_free(joined->values);
    map_release_items(&joined->left_known);
    map_release_items(&joined->right_named);
    fields_release(&joined->fields);
    buffer_release(&joined->left_kinds);
    buffer_release(&joined->name);
    buffer_release(&joined->nested);
    arena_release(&joined->arena);
    arena_release(&joined->names_arena);
}
