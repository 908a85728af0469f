#include "format/json/parts.h"

#include "format/json/gap.h"
#include "format/json/members.h"

/* An object or an array. */
struct part {
    struct json_span span;
    uint32_t layout;
    uint32_t count;
    uint64_t line; /* The one whose values `fields` has. */
    struct field *fields;
    struct json_span *spans;
};

struct json_parts {
    const char *const *starts;
    uint64_t line; /* How many have fitted. */
    bool has_escapes;
    size_t count, next; /* Readers mostly ask for them in turn. */
    struct part items[];
};

/* Finding */

static inline const char *address_of(const struct json_parts *parts, struct json_place place)
{
    return parts->starts[place.gap] + place.offset;
}

void json_parts_begin(struct json_parts *parts, bool has_escapes)
{
    parts->line++;
    parts->has_escapes = has_escapes;
    parts->next = 0;
}

static void fill(const struct json_parts *parts, struct part *part)
{
    const struct json_span *span = part->spans;
    struct field *end = part->fields + part->count;
    for (struct field *field = part->fields; field < end; field++, span++)
        field->value =
            json_value_between(address_of(parts, span->start), address_of(parts, span->end));
    for (struct field *field = part->fields; UNLIKELY(parts->has_escapes) && field < end; field++)
        json_mark_escape(&field->value);
    part->line = parts->line;
}

/* They are in the order of their starts. */
static size_t search(const struct json_parts *parts, const char *start)
{
    size_t low = 0, high = parts->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)address_of(parts, parts->items[middle].span.start) > (uintptr_t)start)
            high = middle;
        else
            low = middle;
    }
    return low;
}

bool json_parts_find(struct json_parts *parts, struct slice text, struct field_list *inside)
{
    size_t index = parts->next;
    if (index == parts->count || address_of(parts, parts->items[index].span.start) != text.data)
        index = search(parts, text.data);
    struct part *part = &parts->items[index];
    if (address_of(parts, part->span.start) != text.data ||
        address_of(parts, part->span.end) != slice_end(text))
        return false;
    if (part->line != parts->line)
        fill(parts, part);
    parts->next = index + 1;
    inside->items = part->count ? part->fields : NULL;
    inside->count = part->count;
    inside->layout = part->layout;
    return true;
}

/* Learning */

struct learner {
    struct json_skeletons *skeletons;
    size_t gap_count;
    struct part *items;
    size_t count, capacity;
};

static void *keep(struct learner *self, size_t size)
{
    self->skeletons->bytes += size;
    return arena_alloc(&self->skeletons->arena, size);
}

/* An array that is a value, and no part of the gaps, differs from line to line. */
static bool is_part(const struct learner *self, const struct value *value)
{
    return value_is_object(value) || (value->type == VALUE_NESTED && self->skeletons->opens_arrays);
}

static void learn_part(struct learner *self, struct value container, int depth)
{
    struct json_skeletons *skeletons = self->skeletons;
    struct field_list inside = {0};
    if (value_is_object(&container))
        json_add_members(&inside, value_spelling(&container));
    else
        json_add_elements(&inside, value_spelling(&container));
    struct part part = {.span = json_span_of(skeletons->starts, self->gap_count, &container),
                        .layout = skeletons->layouts < INT32_MAX ? ++skeletons->layouts : 0,
                        .count = (uint32_t)inside.count,
                        .fields = keep(self, inside.count * sizeof *part.fields),
                        .spans = keep(self, inside.count * sizeof *part.spans)};
    for (size_t i = 0; i < inside.count; i++) {
        struct slice name = inside.items[i].name;
        char *copy = keep(self, name.size);
        part.fields[i].name = slice_between(copy, slice_copy(copy, name));
        part.spans[i] = json_span_of(skeletons->starts, self->gap_count, &inside.items[i].value);
    }
    ARRAY_RESERVE(self->items, self->capacity, self->count + 1);
    self->items[self->count++] = part;
    for (size_t i = 0; i < inside.count && depth < JSON_OUTLINE_DEPTH; i++)
        if (is_part(self, &inside.items[i].value))
            learn_part(self, inside.items[i].value, depth + 1);
    fields_release(&inside);
}

struct json_parts *json_parts_learn(struct json_skeletons *skeletons, struct slice object,
                                    size_t gap_count)
{
    struct learner self = {.skeletons = skeletons, .gap_count = gap_count};
    learn_part(&self, value_of(VALUE_NESTED, object), 1);
    size_t size = self.count * sizeof *self.items;
    struct json_parts *parts = keep(&self, sizeof *parts + size);
    *parts = (struct json_parts){.starts = skeletons->starts, .count = self.count};
    memcpy(parts->items, self.items, size);
    memory_free(self.items);
    return parts;
}
