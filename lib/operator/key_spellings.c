#include "operator/key_spellings.h"

#include <stdio.h>

#include "operator/context.h"

enum {
    SAMPLE_SIZE = 1024
};

/* Where a key was first seen. Its map key is the number without any ".0". */
struct sighting {
    struct map_key number;
    size_t zeros;     /* After the point; none if it has no point. */
    const char *file; /* NULL if an earlier run stored it. */
    uint64_t line;
};

struct sample {
    struct map sightings;
    const struct sighting *first;
};

struct field_spellings {
    struct sample plain, pointed;
    struct arena file_names;
};

/* Whether `text` is a whole number such as -12 or 12.00. If so, `sighting` gets its two parts. */
static bool read_whole_number(struct slice text, struct sighting *sighting)
{
    size_t start = slice_starts_with(text, SLICE("-")), end = start;
    while (end < text.size && is_digit(text.data[end]))
        end++;
    if (end == start)
        return false;
    struct slice rest = slice_from(text, end);
    sighting->zeros = slice_count(rest, '0');
    bool ends_in_zeros = sighting->zeros && sighting->zeros == rest.size - 1 && *rest.data == '.';
    if (rest.size && !ends_in_zeros)
        return false;
    sighting->number = map_key_of((struct slice){text.data, end});
    return true;
}

static struct phrase spelling_of(const struct sighting *sighting)
{
    struct buffer text = {0};
    buffer_add(&text, sighting->number.bytes);
    if (sighting->zeros)
        buffer_printf(&text, ".%0*d", (int)sighting->zeros, 0);
    struct phrase quoted = phrase_quoted(buffer_slice(&text));
    buffer_release(&text);
    return quoted;
}

static struct phrase place_of(const struct sighting *sighting)
{
    struct phrase place = {"stored earlier"};
    if (sighting->file)
        snprintf(place.text, sizeof place.text, "%.200s:%llu", sighting->file,
                 (unsigned long long)sighting->line);
    return place;
}

static struct slice name_of(const struct key_spellings *self, const struct context *context,
                            size_t field)
{
    if (field < self->names.count)
        return self->names.items[field];
    const struct request *request = context_requested(context, 0);
    return field < request->key_count ? request->columns[request->keys[field]].name : SLICE("KEY");
}

static void warn(struct key_spellings *self, struct context *context, size_t field,
                 const struct sighting *pointed, const struct sighting *plain)
{
    struct slice name = name_of(self, context, field);
    self->has_warned = true;
    context_warn(context,
                 "%.*s has keys such as %s (%s) beside %s (%s); keys compare as text, so a number "
                 "spelled both ways is two keys; --set '%.*s=round(%.*s)' removes the point",
                 SLICE_ARGS(name), spelling_of(pointed).text, place_of(pointed).text,
                 spelling_of(plain).text, place_of(plain).text, SLICE_ARGS(name), SLICE_ARGS(name));
}

static void remember(struct field_spellings *field, struct sample *sample,
                     const struct sighting *sighting)
{
    if (sample->sightings.count == SAMPLE_SIZE || map_find(&sample->sightings, &sighting->number))
        return;
    struct sighting *copy = map_add_copy(&sample->sightings, sighting->number, sizeof *copy);
    copy->zeros = sighting->zeros;
    copy->line = sighting->line;
    if (sighting->file)
        copy->file = arena_copy(&field->file_names, slice_of(sighting->file)).data;
    if (!sample->first)
        sample->first = copy;
}

static void see_field(struct key_spellings *self, struct context *context, size_t index,
                      struct slice text, const struct record *record)
{
    struct field_spellings *field = &self->fields[index];
    struct sighting sighting = {0};
    if (!read_whole_number(text, &sighting))
        return;
    if (record && record->origin) {
        sighting.file = record->origin->file;
        sighting.line = record_line(record);
    }
    struct sample *own = sighting.zeros ? &field->pointed : &field->plain;
    const struct sample *other = sighting.zeros ? &field->plain : &field->pointed;
    const struct sighting *twin = map_find(&other->sightings, &sighting.number);
    bool other_is_complete =
        other->sightings.count < SAMPLE_SIZE && !(sighting.zeros && self->has_skipped);
    if (!twin && !other_is_complete)
        twin = other->first;
    if (twin && sighting.zeros)
        warn(self, context, index, &sighting, twin);
    else if (twin)
        warn(self, context, index, twin, &sighting);
    self->has_point |= sighting.zeros > 0;
    remember(field, own, &sighting);
}

static void see_key(struct key_spellings *self, struct context *context, struct slice key,
                    size_t field_count, const struct record *record)
{
    struct memory_meter *meter = memory_charge_to(NULL); /* The operator is not charged for this. */
    ARRAY_RESERVE(self->fields, self->capacity, field_count);
    while (self->field_count < field_count)
        self->fields[self->field_count++] = (struct field_spellings){0};
    self->keys_seen++;
    for (size_t i = 0; i < field_count && key.size && !self->has_warned; i++) {
        /* In a key of several fields, each ends with a zero byte. */
        const char *end = field_count > 1 ? memchr(key.data, 0, key.size) : NULL;
        struct slice text = end ? slice_between(key.data, end) : key;
        see_field(self, context, i, text, record);
        key = slice_from(key, MIN(text.size + 1, key.size));
    }
    memory_charge_to(meter);
}

/* Until a point has been met, only the first keys are looked at, and those that may have one. */
static bool wants_every_key(const struct key_spellings *self)
{
    return self->has_point || self->keys_seen < SAMPLE_SIZE;
}

void key_spellings_see_entries(struct context *context, struct entries entries, size_t field_count,
                               bool may_have_point)
{
    struct key_spellings *self = &context->spellings;
    for (size_t i = 0; field_count && i < entries.count && !self->has_warned; i++) {
        /* Each batch shows its first key, in case whole numbers begin only late in the input. */
        if (i && !may_have_point && !wants_every_key(self)) {
            self->has_skipped = true;
            return;
        }
        const struct entry *entry = entries_at(entries, i);
        see_key(self, context, entry->key.bytes, field_count, &entry->record);
    }
}

static inline void sample_key(struct key_spellings *self, struct context *context, struct slice key,
                              size_t field_count, const struct record *record)
{
    if (self->has_warned || !key.size)
        return;
    bool may_have_point =
        field_count == 1 ? key_may_have_point(key) : memmem(key.data, key.size, ".0", 2) != NULL;
    if (may_have_point || wants_every_key(self))
        see_key(self, context, key, field_count, record);
    else
        self->has_skipped = true;
}

void key_spellings_see_key(struct context *context, struct slice key, size_t field_count,
                           const struct record *record)
{
    sample_key(&context->spellings, context, key, field_count, record);
}

void key_spellings_name_fields(struct context *context, struct text_list names)
{
    context->spellings.names = names;
}

void key_spellings_see_value(struct key_spellings *spellings, struct context *context,
                             struct slice text, const struct record *record)
{
    sample_key(spellings, context, text, 1, record);
}

void key_spellings_release(struct key_spellings *spellings)
{
    for (size_t i = 0; i < spellings->field_count; i++) {
        map_release_items(&spellings->fields[i].plain.sightings);
        map_release_items(&spellings->fields[i].pointed.sightings);
        arena_release(&spellings->fields[i].file_names);
    }
    memory_free(spellings->fields);
}
