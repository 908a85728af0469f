#include "format/log/pattern.h"

#include "base/libraries/regex.h"
#include "format/json/write.h"
#include "format/log/reader.h"

struct line_pattern {
    struct regex *regex;
    size_t group_count;
    struct text_list names; /* Each once, though (?J) lets groups share one. */
    int *places;            /* For each group from 1, the index of its name, or -1. */
    struct arena arena;
};

struct line_pattern *line_pattern_compile(const char *text, struct error *error)
{
    struct regex *regex = regex_compile(slice_of(text), 0, error);
    if (!regex) {
        error_write_prefix(error, "--pattern: ");
        return NULL;
    }
    struct line_pattern *pattern = memory_alloc(sizeof *pattern);
    *pattern = (struct line_pattern){.regex = regex, .group_count = regex_group_count(regex)};
    pattern->places = arena_alloc(&pattern->arena, (pattern->group_count + 1) * sizeof(int));
    for (size_t group = 1; group <= pattern->group_count; group++) {
        struct slice name = regex_group_name(regex, group);
        if (name.size && text_list_find(pattern->names, name) < 0)
            arena_append(&pattern->arena, &pattern->names, name);
        pattern->places[group] = text_list_find(pattern->names, name);
    }
    if (pattern->names.count)
        return pattern;
    line_pattern_free(pattern);
    error_write(error, ERROR_USAGE,
                "--pattern has no named group to make a field of, as in '(?<status>\\d+)'");
    return NULL;
}

void line_pattern_free(struct line_pattern *pattern)
{
    if (!pattern)
        return;
    regex_free(pattern->regex);
    arena_release(&pattern->arena);
    memory_free(pattern);
}

static enum scan_result read_line(struct log_reader *reader, struct slice line, struct error *error)
{
    if (!reader->pattern)
        reader->pattern = line_pattern_compile(reader->options->pattern, error);
    const struct line_pattern *pattern = reader->pattern;
    if (!pattern)
        return SCAN_BAD;
    struct regex_match match;
    enum regex_outcome outcome = regex_find(pattern->regex, line, 0, &match, error);
    if (outcome == REGEX_NOT_FOUND)
        error_write(error, ERROR_DATA, "%s does not match --pattern", phrase_quoted(line).text);
    if (outcome != REGEX_FOUND)
        return SCAN_BAD;
    struct field_list *fields = &reader->fields;
    for (size_t i = 0; i < pattern->names.count; i++)
        fields_add(fields, pattern->names.items[i], value_null());
    for (size_t group = 1; group <= pattern->group_count; group++) {
        struct slice text = regex_group(&match, group);
        int place = pattern->places[group];
        if (place >= 0 && text.size && value_is_null(&fields->items[place].value))
            fields->items[place].value = value_of(VALUE_CELL, text);
    }
    json_write_object(&reader->json, fields->items, fields->count);
    return SCAN_RECORD;
}

const struct log_format log_pattern = {.read = read_line};
