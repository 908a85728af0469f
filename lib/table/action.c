#include "table/action.h"

#include "base/machine.h"
#include "value/calendar.h"
#include "value/value.h"

void delta_path_encode(struct buffer *out, struct slice path)
{
    for (const char *at = path.data; at < slice_end(path); at++) {
        if (is_letter(*at) || is_digit(*at) || strchr("-._/=", *at))
            buffer_add_byte(out, *at);
        else
            buffer_printf(out, "%%%02X", (unsigned char)*at);
    }
}

void delta_path_decode(struct buffer *out, struct slice uri)
{
    for (const char *at = uri.data; at < slice_end(uri); at++) {
        int32_t byte = *at == '%' && slice_end(uri) - at > 2
                           ? value_hex_escape((char[]){'0', '0', at[1], at[2]})
                           : -1;
        buffer_add_byte(out, (char)(byte < 0 ? *at : byte));
        at += byte < 0 ? 0 : 2;
    }
}

bool delta_path_locate(struct buffer *out, const char *folder, struct slice uri,
                       struct error *error)
{
    const char *slash = memchr(uri.data, '/', uri.size);
    bool has_scheme = slash && slash > uri.data && slash[-1] == ':';
    if (has_scheme && !slice_starts_with(uri, SLICE("file:/")))
        return error_data(error, "%s: the table names %s, and only local files can be read", folder,
                          phrase_quoted(uri).text);
    out->size = 0;
    if (!has_scheme && slash != uri.data)
        buffer_printf(out, "%s/", folder);
    delta_path_decode(out, has_scheme ? slice_between(slash, slice_end(uri)) : uri);
    return strlen(buffer_text(out)) == out->size ||
           error_data(error, "%s: the log is damaged: %s is not a path", folder,
                      phrase_quoted(uri).text);
}

void delta_action_name_vector(struct buffer *out, const json_t *action)
{
    const json_t *vector = delta_action_vector(action);
    buffer_add(out, tree_text_at(vector, "storageType"));
    buffer_add(out, tree_text_at(vector, "pathOrInlineDv"));
    buffer_printf(out, "@%lld", (long long)tree_integer_at(vector, "offset", 0));
}

bool delta_action_same_rows(const json_t *a, const json_t *b)
{
    if (!a || !b || a == b)
        return a == b;
    struct buffer left = {0}, right = {0};
    delta_action_name_vector(&left, a);
    delta_action_name_vector(&right, b);
    bool same = slice_equal(buffer_slice(&left), buffer_slice(&right));
    buffer_release(&left);
    buffer_release(&right);
    return same;
}

void delta_action_remove(json_t *actions, const json_t *add, bool changes_data)
{
    json_array_append_new(actions,
                          json_pack("{s:{s:O,s:I,s:b,s:b,s:O*,s:O*,s:O*}}", "remove", "path",
                                    json_object_get(add, "path"), "deletionTimestamp", delta_now(),
                                    "dataChange", changes_data, "extendedFileMetadata", true,
                                    "partitionValues", json_object_get(add, "partitionValues"),
                                    "size", json_object_get(add, "size"), "deletionVector",
                                    delta_action_vector(add)));
}

json_int_t delta_now(void)
{
    return machine_wall_clock() / MILLISECOND;
}
