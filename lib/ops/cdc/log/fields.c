#include "ops/cdc/log/fields.h"

#include "format/json/document.h"
#include "format/json/members.h"
#include "format/json/write.h"

NEVER_INLINE void index_names(struct name_index *index, const struct field_list *fields,
                              struct slice text)
{
    *index = (struct name_index){.layout = fields->layout,
                                 .is_as_written =
                                     fields->from_columns || json_is_as_written(text, fields)};
    for (size_t i = 0; i < fields->count; i++) {
        struct slice name = fields->items[i].name;
        bool may_be_padded = !name.size || (unsigned char)*name.data <= ' ' ||
                             (unsigned char)slice_end(name)[-1] <= ' ';
        if (UNLIKELY(may_be_padded)) {
            memset(index->fields, NAME_ANYWHERE, sizeof index->fields);
            return;
        }
        index->fields[log_name_slot(name)] = (uint8_t)MIN(i + 1, NAME_ANYWHERE);
    }
}

/* `fields` are those of `text`, and are borrowed. */
static void begin_top(struct log *log, const struct field_list *fields, struct slice text)
{
    struct field_list *top = &log->top;
    ARRAY_RESERVE(top->items, top->capacity, fields->count);
    if (fields->count)
        memcpy(top->items, fields->items, fields->count * sizeof *top->items);
    top->count = fields->count;
    top->from_columns = fields->from_columns;
    struct name_index *index = &log->indexes[fields->layout % LOG_INDEXES];
    if (UNLIKELY(!fields->layout || index->layout != fields->layout))
        index_names(index, fields, text);
    log->top_index = index;
    log->has_top = true;
}

void log_list_top(struct log *log)
{
    const struct record *record = &log->entry->record;
    log->has_looked_inside |= !record->shape->delimiter;
    if (log->top.arena.used)
        fields_clear(&log->top);
    scanner_list_fields(log->scanner, record, &log->as_read_room, &log->as_read);
    begin_top(log, &log->as_read, record_text(record));
    log->is_top_as_written =
        record->shape->delimiter || (!log->has_envelopes && log->top_index->is_as_written);
}

bool log_is_as_written(struct log *log, struct slice object, const struct field_list *members)
{
    if (members->layout && members->layout == log->written_layout)
        return true;
    if (!json_is_as_written(object, members))
        return false;
    log->written_layout = members->layout;
    return true;
}

struct field *log_search_top(const struct log *log, struct slice name, bool ignores_case)
{
    const struct field_list *top = &log->top;
    for (size_t i = top->count; i--;)
        if (map_same_bytes(top->items[i].name, name))
            return &top->items[i];
    return ignores_case || top->from_columns ? log_find_alike(top, name) : NULL;
}

struct field *log_find_alike(const struct field_list *fields, struct slice name)
{
    for (size_t i = fields->count; i--;) {
        struct slice own = fields->items[i].name;
        if (own.size < name.size)
            continue;
        /* Most names differ in the last letter. */
        char last = slice_end(own)[-1];
        if ((is_blank(last) || ascii_lower(last) == ascii_lower(slice_end(name)[-1])) &&
            shape_names_are_alike(own, name))
            return &fields->items[i];
    }
    return NULL;
}

struct field_list log_own_fields(struct log *log)
{
    if (log->wrapped.type == VALUE_MISSING)
        return *log_top(log);
    struct slice text = slice_trim(log_text(log, log->wrapped));
    bool is_object = slice_starts_with(text, SLICE("{"));
    return log_look_inside(log, is_object ? value_of(VALUE_NESTED, text) : value_null());
}

void log_set_top(struct log *log, struct value object)
{
    struct value members = value_is_object(&object) ? object : value_of(VALUE_NESTED, SLICE("{}"));
    struct field_list fields = log_look_inside(log, members);
    log_top(log);
    begin_top(log, &fields, value_spelling(&members));
    log->is_top_as_written = false;
}

struct value log_parse(struct log *log, struct value value)
{
    if (value.type < VALUE_STRING)
        return value;
    struct slice text = log_text(log, value);
    log->text.size = 0;
    json_compact(&log->text, text);
    if (!log->text.size || !json_checker_accepts(&log->checker, buffer_slice(&log->text)))
        return (struct value){0};
    return json_value_of(arena_copy(log->arena, buffer_slice(&log->text)));
}

static struct field_list walk_inside(struct log *log, struct value value)
{
    struct field_list *scratch = &log->scratch;
    scratch->count = 0;
    scratch->from_columns = false;
    if (value_is_object(&value))
        json_add_members(scratch, value_spelling(&value));
    else
        json_add_elements(scratch, value_spelling(&value));
    return log_copy_fields(log, scratch, 0);
}

struct field_list log_inside(struct log *log, struct value value)
{
    struct field_list inside = {0};
    if (value.type != VALUE_NESTED || log_find_outlined(log, value_spelling(&value), &inside))
        return log_copy_fields(log, &inside, 0);
    return walk_inside(log, value);
}

int64_t log_any_time(struct log *log, struct value value, int64_t unit)
{
    int64_t time;
    log->time_format.unit = unit;
    enum time_result result = time_parse(&log->time_format, &log->time_cache, &value, &time);
    return result == TIME_OK && time ? time : TIME_MIN;
}

int64_t log_repeated_time(struct log *log, struct value value)
{
    struct slice text = value_spelling(&value);
    if (value.type != VALUE_STRING || !text.size)
        return log_time(log, value, 0);
    if (!slice_equal(text, buffer_slice(&log->repeated_text))) {
        log->repeated_text.size = 0;
        buffer_add(&log->repeated_text, text);
        log->repeated_time = log_time(log, value, 0);
    }
    return log->repeated_time;
}

struct text_list log_names(struct log *log, struct value array, const char *member)
{
    if (array.type != VALUE_NESTED)
        return (struct text_list){0};
    struct field_list elements = log_look_inside(log, array);
    struct slice *names = arena_alloc(log->arena, elements.count * sizeof *names);
    for (size_t i = 0; i < elements.count; i++) {
        struct value name = elements.items[i].value;
        if (member) {
            struct field_list inside = log_look_inside(log, name);
            name = log_member(&inside, member);
        }
        names[i] = log_text(log, name);
    }
    return (struct text_list){names, elements.count};
}

bool log_choose(struct value value, const char *field, const char *const *words, int *index,
                struct error *error)
{
    for (*index = 0; words[*index]; ++*index)
        if (log_is(value, words[*index]))
            return true;
    if (value_is_null(&value))
        error_write(error, ERROR_DATA,
                    "has no value, so this is not a record of the log's dialect");
    else
        value_error(&value, "is not an operation that is known", error);
    return error_prefix(error, "%s: ", field);
}
