#include "value/shape.h"

#include "base/buffer.h"

enum {
    MOST_JSON_BYTES = 1 << 20
};

const struct shape shape_unlisted;

void shape_table_init(struct shape_table *table)
{
    *table = (struct shape_table){0};
    pthread_mutex_init(&table->lock, NULL);
}

void shape_table_release(struct shape_table *table)
{
    pthread_mutex_destroy(&table->lock);
    map_release(&table->shapes);
    arena_release(&table->arena);
}

struct name_use {
    struct map_key key;
    size_t uses;
};

static struct name_use *use_of(struct map *uses, struct slice name)
{
    struct map_key key = map_key_of(name);
    struct name_use *use = map_find(uses, &key);
    return use ? use : map_add_copy(uses, key, sizeof *use);
}

/* Leaves in `name` the column's own name the first time. After that it is the next of NAME_2,
 * NAME_3 and so on that no other column has. */
static void name_next_use(struct map *uses, struct slice own, struct buffer *name)
{
    struct name_use *use = use_of(uses, own);
    name->size = 0;
    buffer_add(name, own);
    if (!use->uses) {
        use->uses = 1;
        return;
    }
    size_t taken_count = uses->count;
    while (uses->count == taken_count) {
        name->size = own.size;
        buffer_printf(name, "_%zu", ++use->uses);
        use_of(uses, buffer_slice(name));
    }
}

static void make_distinct(struct shape *shape, struct arena *arena)
{
    struct map uses = {0};
    struct buffer name = {0};
    for (size_t i = 0; i < shape->names.count; i++)
        use_of(&uses, shape->names.items[i]);
    bool has_repeats = uses.count < shape->names.count;
    for (size_t i = 0; has_repeats && i < shape->names.count; i++) {
        name_next_use(&uses, shape->names.items[i], &name);
        arena_append(arena, &shape->distinct, arena_copy(arena, buffer_slice(&name)));
    }
    map_release_items(&uses);
    buffer_release(&name);
}

static const struct shape *add_shape(struct shape_table *table, const struct shape *draft,
                                     struct map_key key)
{
    if (!draft->delimiter) {
        table->json_bytes +=
            sizeof *draft + key.bytes.size * 2 + draft->names.count * sizeof(struct slice) * 2;
        if (table->json_bytes > MOST_JSON_BYTES) {
            table->full = true;
            return &shape_unlisted;
        }
    }
    struct shape *shape = arena_alloc(&table->arena, sizeof *shape);
    *shape = (struct shape){.key = {arena_copy(&table->arena, key.bytes), key.hash},
                            .delimiter = draft->delimiter,
                            .names = {0},
                            .nulls = draft->nulls,
                            .decimal = draft->decimal,
                            .distinct = {0}};
    for (size_t i = 0; i < draft->names.count; i++)
        arena_append(&table->arena, &shape->names,
                     arena_copy(&table->arena, draft->names.items[i]));
    if (shape->delimiter)
        make_distinct(shape, &table->arena);
    map_insert(&table->shapes, &shape->key);
    return shape;
}

const struct shape *shape_intern(struct shape_table *table, const struct shape *draft)
{
    struct buffer identity = {0};
    buffer_add_byte(&identity, draft->delimiter);
    for (size_t i = 0; i < draft->names.count; i++) {
        buffer_add(&identity, draft->names.items[i]);
        buffer_add_byte(&identity, '\xFF');
    }
    struct map_key key = map_key_of(buffer_slice(&identity));
    pthread_mutex_lock(&table->lock);
    const struct shape *shape = map_find(&table->shapes, &key);
    if (!shape)
        shape = add_shape(table, draft, key);
    pthread_mutex_unlock(&table->lock);
    buffer_release(&identity);
    return shape;
}

static int find_only(struct text_list names, struct slice name,
                     bool (*equal)(struct slice, struct slice))
{
    int found = NAME_ABSENT;
    for (size_t i = 0; i < names.count; i++)
        if (equal(names.items[i], name))
            found = found == NAME_ABSENT ? (int)i : NAME_AMBIGUOUS;
    return found;
}

int shape_find_column(struct text_list names, struct slice name)
{
    int found = find_only(names, name, slice_equal);
    return found == NAME_ABSENT ? find_only(names, name, shape_names_are_alike) : found;
}
