/* For the dialects: finding the fields of the record at hand, and reading their values. Lists and
 * texts belong to the log, and last until its next record. */
#ifndef ETIDE_OPS_CDC_LOG_FIELDS_H
#define ETIDE_OPS_CDC_LOG_FIELDS_H

#include "ops/cdc/log/log.h"

/* The last field whose name differs from `name` at most in case and padding, or NULL. */
struct field *log_find_alike(const struct field_list *fields, struct slice name);

/* As fields_named, but it needs no call for a name that is a constant. */
ALWAYS_INLINE struct field *log_find(const struct field_list *fields, const char *name,
                                     bool ignores_case)
{
    size_t size = strlen(name);
    for (size_t i = fields->count; i--;)
        if (fields->items[i].name.size == size && !memcmp(fields->items[i].name.data, name, size))
            return &fields->items[i];
    return ignores_case ? log_find_alike(fields, slice_of(name)) : NULL;
}

ALWAYS_INLINE struct value log_member(const struct field_list *members, const char *name)
{
    const struct field *field = log_find(members, name, members->from_columns);
    return field ? field->value : (struct value){0};
}

void log_list_top(struct log *log);

/* The record's own fields, and one of them. */
static inline struct field_list *log_top(struct log *log)
{
    if (!log->has_top)
        log_list_top(log);
    return &log->top;
}

/* The same for names that differ only in case. `name` is not empty. */
ALWAYS_INLINE size_t log_name_slot(struct slice name)
{
    size_t first = *name.data & 0x1F, last = slice_end(name)[-1] & 0x1F;
    return (name.size * 37 + first * 8 + last) % NAME_SLOTS;
}

struct field *log_search_top(const struct log *log, struct slice name, bool ignores_case);

ALWAYS_INLINE struct field *log_find_in_top(struct log *log, const char *name, bool ignores_case)
{
    const struct field_list *top = log_top(log);
    struct slice wanted = slice_of(name);
    size_t number = log->top_index->fields[log_name_slot(wanted)];
    if (!number)
        return NULL;
    /* Once a field has been taken out, those after it are no longer where the index says. */
    if (LIKELY(number != NAME_ANYWHERE && number <= top->count)) {
        struct field *field = &top->items[number - 1];
        if (LIKELY(field->name.size == wanted.size && !memcmp(field->name.data, name, wanted.size)))
            return field;
    }
    return log_search_top(log, wanted, ignores_case);
}

ALWAYS_INLINE struct value log_field(struct log *log, const char *name)
{
    const struct field *field = log_find_in_top(log, name, false);
    return field ? field->value : (struct value){0};
}

ALWAYS_INLINE bool log_has(struct log *log, const char *name)
{
    return log_field(log, name).type != VALUE_MISSING;
}

/* A field that a flat record adds to its row. Warehouses and exports change its letter case. */
ALWAYS_INLINE struct value log_marker(struct log *log, const char *name)
{
    const struct field *field = log_find_in_top(log, name, true);
    return field ? field->value : (struct value){0};
}

ALWAYS_INLINE bool log_has_marker(struct log *log, const char *name)
{
    return log_marker(log, name).type != VALUE_MISSING;
}

/* Takes it out of the record's fields. */
ALWAYS_INLINE struct value log_remove_marker(struct log *log, const char *name)
{
    struct field *field = log_find_in_top(log, name, true);
    if (!field)
        return (struct value){0};
    struct value value = field->value;
    for (const struct field *last = &log->top.items[--log->top.count]; field < last; field++)
        *field = field[1];
    return value;
}

/* The record's fields, less those that --unwrap kept of its envelope. Do not add to it. */
struct field_list log_own_fields(struct log *log);

/* From now on the record's fields are this object's. */
void log_set_top(struct log *log, struct value object);

/* The JSON in a string, or a missing value if it holds none. Any other value is itself. */
struct value log_parse(struct log *log, struct value value);

/* A copy with room for so many more fields. */
static inline struct field_list log_copy_fields(struct log *log, const struct field_list *fields,
                                                size_t room)
{
    struct field *items = arena_alloc(&log->scratch.arena, (fields->count + room) * sizeof *items);
    if (fields->count)
        memcpy(items, fields->items, fields->count * sizeof *items);
    return (struct field_list){
        .items = items, .count = fields->count, .from_columns = fields->from_columns};
}

/* An object's members or an array's elements; none for any other value. Do not add to it. */
struct field_list log_inside(struct log *log, struct value value);

/* Gives what is inside an object or array of the record, if the scanner has noted it. */
static inline bool log_find_outlined(struct log *log, struct slice text, struct field_list *inside)
{
    log->has_looked_inside = true;
    log->has_looked_in_array |= *text.data == '[';
    return log->scanner && json_outline_find(&log->scanner->json.outline, text, inside);
}

/* As log_inside, but mostly without a copy, for a caller that changes none of them. The result is
 * made anew, since copying a list that has only just been written is slow. */
ALWAYS_INLINE struct field_list log_look_inside(struct log *log, struct value value)
{
    struct field_list inside = {0};
    if (value.type == VALUE_NESTED && !log_find_outlined(log, value_spelling(&value), &inside))
        inside = log_inside(log, value);
    return (struct field_list){
        .items = inside.items, .count = inside.count, .layout = inside.layout};
}

/* As json_is_as_written, for the members of an object as log_look_inside gives them. */
bool log_is_as_written(struct log *log, struct slice object, const struct field_list *members);

/* Decoded, and empty for null. */
static inline struct slice log_text(struct log *log, struct value value)
{
    return value_is_null(&value) ? SLICE("") : value_text(&value, log->arena);
}

static inline bool log_is(struct value value, const char *word)
{
    return !value_is_null(&value) && (!value.size || (*value.data | 0x20) == (*word | 0x20)) &&
           slice_equal_ignoring_case(value_spelling(&value), slice_of(word));
}

/* TIME_MIN unless this is a time. `unit` is for numbers. */
int64_t log_any_time(struct log *log, struct value value, int64_t unit);

/* The same, and quick for an epoch number. */
static inline int64_t log_time(struct log *log, struct value value, int64_t unit)
{
    struct number number;
    int64_t time;
    if (LIKELY(unit && value.type == VALUE_NUMBER && number_parse_long(&value, &number) &&
               !__builtin_mul_overflow(number.coefficient, unit, &time)))
        return time;
    return value_is_null(&value) ? TIME_MIN : log_any_time(log, value, unit);
}

/* The same for a field that many records in a row have alike, and with no unit. */
int64_t log_repeated_time(struct log *log, struct value value);

/* The texts in an array, or that member of each of its objects. */
struct text_list log_names(struct log *log, struct value array, const char *member);

/* The same for the columns of the key, in the field `name` of `fields`. */
ALWAYS_INLINE struct text_list log_named_key(struct log *log, const struct field_list *fields,
                                             const char *name, const char *member)
{
    if (log->ignores_named_keys)
        return (struct text_list){0};
    return log_names(log, log_member(fields, name), member);
}

/* The index of `value` in `words`, which end with NULL, whatever its case; or a failure. */
bool log_choose(struct value value, const char *field, const char *const *words, int *index,
                struct error *error);

/* Sets *truth, unless the value is null. It fails for one that is neither true nor false. */
static inline bool log_read_truth(struct value value, const char *field, bool *truth,
                                  struct error *error)
{
    if (value_is_null(&value))
        return true;
    int meaning = value_truth(&value);
    if (meaning < 0) {
        value_error(&value, "is neither true nor false", error);
        return error_prefix(error, "%s: ", field);
    }
    *truth = meaning > 0;
    return true;
}

#endif
