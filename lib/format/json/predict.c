#include "format/json/predict.h"

enum {
    MOST_BYTES = 1 << 20
};

/* No bytes match it, and nothing writes to it. */
static struct json_member never = {.prefix.text = {1, 1}};

static struct json_member blank_member(void)
{
    return (struct json_member){.next = &never, .column = -1};
}

static struct json_object *new_object(struct json_predictor *predictor, size_t most_paths)
{
    struct json_object *object = arena_alloc(&predictor->arena, sizeof *object);
    *object = (struct json_object){
        .start = blank_member(),
        .paths = arena_alloc(&predictor->arena, most_paths * sizeof *object->paths)};
    predictor->bytes += sizeof *object;
    return object;
}

static void start_afresh(struct json_predictor *predictor)
{
    map_release(&predictor->members);
    arena_reset(&predictor->arena);
    predictor->full = false;
    predictor->bytes = 0;
    for (size_t i = 0; i < 1 << JSON_RECENT_BITS; i++)
        predictor->recent[i] = &never;
    predictor->top = new_object(predictor, predictor->columns.count);
    for (size_t i = 0; i < predictor->columns.count; i++) {
        struct slice path = predictor->columns.items[i];
        uint16_t most = (uint16_t)((1U << slice_count(path, '.')) - 1);
        predictor->top->paths[predictor->top->path_count++] =
            (struct json_binding){.column = (uint32_t)i, .least = 0, .most = most, .rest = path};
    }
}

void json_predictor_init(struct json_predictor *predictor, struct text_list columns, bool *seen)
{
    *predictor = (struct json_predictor){.columns = columns,
                                         .seen = seen,
                                         .unlearnt = {.start = blank_member()},
                                         .unlearnt_close = blank_member()};
    predictor->unlearnt.start.inside = predictor->unlearnt.start.elements = &predictor->unlearnt;
    predictor->unlearnt_close.closes = true;
    start_afresh(predictor);
}

void json_predictor_release(struct json_predictor *predictor)
{
    map_release(&predictor->members);
    arena_release(&predictor->arena);
    buffer_release(&predictor->scratch);
}

void json_predictor_trim(struct json_predictor *predictor)
{
    if (predictor->full)
        start_afresh(predictor);
}

static struct map_key identity(struct json_predictor *predictor, const struct json_object *object,
                               struct slice literal)
{
    uintptr_t address = (uintptr_t)object;
    predictor->scratch.size = 0;
    buffer_add(&predictor->scratch, (struct slice){(const char *)&address, sizeof address});
    buffer_add(&predictor->scratch, literal);
    return map_key_of(buffer_slice(&predictor->scratch));
}

struct json_member *json_predictor_find(struct json_predictor *predictor,
                                        const struct json_object *object, struct slice literal)
{
    struct map_key key = identity(predictor, object, literal);
    return map_find(&predictor->members, &key);
}

/* Whether a member called `name` is on the way to the value that `path` wants. */
static bool follow(const struct json_binding *path, struct slice name, struct json_binding *binding)
{
    bool last = name.size == path->rest.size;
    if (!name.data || !slice_starts_with(path->rest, name) ||
        (!last && path->rest.data[name.size] != '.'))
        return false;
    struct slice rest = last ? (struct slice){0} : slice_from(path->rest, name.size + 1);
    unsigned below = (1U << slice_count(rest, '.')) - 1;
    unsigned most = last ? path->most : path->most & ~(below + 1);
    *binding = (struct json_binding){.column = path->column,
                                     .least = (uint16_t)(most & ~below),
                                     .most = (uint16_t)most,
                                     .rest = rest};
    return true;
}

static void bind(struct json_predictor *predictor, struct json_member *member,
                 const struct json_object *object, size_t count)
{
    struct json_binding binding;
    size_t ending = 0;
    member->bindings = arena_alloc(&predictor->arena, count * sizeof binding);
    for (size_t i = 0; i < object->path_count; i++) {
        if (!follow(&object->paths[i], member->name, &binding))
            continue;
        member->bindings[member->binding_count++] = binding;
        if (!binding.rest.data) {
            member->bindings[member->binding_count - 1] = member->bindings[ending];
            member->bindings[ending++] = binding;
        }
        predictor->seen[binding.column] |= !binding.rest.data;
    }
    bool is_lone = count == 1 && ending && !member->bindings->most;
    member->is_plain = is_lone || !count;
    member->column = is_lone ? (int32_t)member->bindings->column : -1;
    if (is_lone && !slice_count(predictor->columns.items[member->column], '.'))
        member->binding_count = 0;
}

struct json_member *json_predictor_learn(struct json_predictor *predictor,
                                         const struct json_object *object, struct slice literal,
                                         struct slice name)
{
    struct json_binding binding;
    size_t wanted = 0;
    for (size_t i = 0; i < object->path_count; i++)
        wanted += follow(&object->paths[i], name, &binding);
    predictor->bytes += sizeof(struct json_member) + literal.size * 2;
    predictor->full = predictor->bytes > MOST_BYTES;
    if (predictor->full && !wanted)
        return name.data ? &predictor->unlearnt.start : &predictor->unlearnt_close;

    struct json_member *member = arena_alloc(&predictor->arena, sizeof *member);
    *member = blank_member();
    member->key = identity(predictor, object, literal);
    member->key.bytes = arena_copy(&predictor->arena, member->key.bytes);
    member->literal = slice_from(member->key.bytes, sizeof(uintptr_t));
    member->size = (uint32_t)literal.size;
    member->prefix = json_prefix_of(literal);
    member->closes = !name.data;
    member->object = object;
    if (name.data) {
        member->name = arena_copy(&predictor->arena, name);
        member->name_hash = hash_bytes(name);
        bind(predictor, member, object, wanted);
    }
    map_insert(&predictor->members, &member->key);
    return member;
}

struct json_object *json_predictor_object(struct json_predictor *predictor,
                                          struct json_member *member, bool in_array)
{
    struct json_object *object = new_object(predictor, member->binding_count);
    for (size_t i = 0; !in_array && i < member->binding_count; i++) {
        const struct json_binding *path = &member->bindings[i];
        if (!path->rest.data)
            continue;
        object->paths[object->path_count++] = *path;
        object->columns |= json_column_bit(path->column);
        object->has_ranks |= path->least > 0;
    }
    return *(in_array ? &member->elements : &member->inside) = object;
}
