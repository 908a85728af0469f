#include "ops/salt/plan_file.h"

#include "format/json/tree.h"
#include <poll.h>

#include "io/input.h"
#include "value/key.h"

#define FORMAT_NAME "etide-salt-plan"

enum {
    VERSION = 1
};

static void dump(json_t *document, struct buffer *out)
{
    tree_write(out, document);
    json_decref(document);
}

/* Only valid UTF-8 gets past the scanners. */
static json_t *text_to_json(struct slice text)
{
    return slice_equal(text, KEY_NULL) ? json_null() : tree_of_text(text);
}

static json_t *key_to_json(const struct salt_plan *plan, struct slice key)
{
    json_t *parts = json_array();
    struct buffer part = {0};
    for (size_t i = 0; i < plan->fields.count; i++)
        json_array_append_new(
            parts, text_to_json(plan->fields.count == 1 ? key : key_take_part(&key, &part)));
    buffer_release(&part);
    return parts;
}

void plan_file_write_key(const struct salt_plan *plan, struct slice key, struct buffer *out)
{
    dump(key_to_json(plan, key), out);
}

static json_t *listed_to_json(const struct salt_plan *plan, const struct listed_key *listed)
{
    json_t *partitions = json_array(), *weights = json_array();
    for (size_t i = 0; i < listed->count; i++) {
        json_array_append_new(partitions, json_integer((json_int_t)listed->salts[i].partition));
        json_array_append_new(weights, json_integer((json_int_t)listed->salts[i].weight));
    }
    return json_pack("{so so so}", "key", key_to_json(plan, listed->key.bytes), "partitions",
                     partitions, "weights", weights);
}

void plan_file_write(const struct salt_plan *plan, struct buffer *out)
{
    json_t *fields = tree_of_texts(plan->fields), *keys = json_array();
    for (size_t i = 0; i < plan->count; i++)
        json_array_append_new(keys, listed_to_json(plan, plan->keys[i]));
    json_t *document =
        json_pack("{ss si so sI so}", "format", FORMAT_NAME, "version", VERSION, "fields", fields,
                  "partitions", (json_int_t)plan->partitions, "keys", keys);
    if (plan->has_nested_keys)
        json_object_set_new(document, "nested_keys", json_true());
    dump(document, out);
    buffer_add_byte(out, '\n');
}

struct reading {
    struct salt_plan *plan;
    struct buffer key;
    struct salt *salts; /* Room for one in each partition. */
    size_t *users;      /* For each partition, the last key to name it, counting from 1. */
};

static bool is_between(const json_t *number, json_int_t least, json_int_t most)
{
    return json_is_integer(number) && json_integer_value(number) >= least &&
           json_integer_value(number) <= most;
}

static bool read_key(struct reading *reading, const json_t *parts, struct error *error)
{
    size_t count = reading->plan->fields.count;
    if (json_array_size(parts) != count)
        return error_data(error, "\"key\" does not have one value for each of \"fields\"");
    reading->key.size = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *part = json_array_get(parts, i);
        if (!json_is_string(part) && !json_is_null(part))
            return error_data(error, "\"key\" has a value that is neither a string nor null");
        struct slice text = json_is_null(part) ? KEY_NULL : tree_text(part);
        if (reading->plan->has_nested_keys)
            text = key_of_text(text, &reading->plan->arena);
        if (count == 1)
            buffer_add(&reading->key, text);
        else
            key_add_text(&reading->key, text);
    }
    struct map_key key = map_key_of(buffer_slice(&reading->key));
    if (salt_plan_find(reading->plan, &key))
        return error_data(error, "the key is listed twice");
    return true;
}

static bool read_listed(struct reading *reading, const json_t *item, struct error *error)
{
    struct salt_plan *plan = reading->plan;
    const json_t *partitions = json_object_get(item, "partitions"),
                 *weights = json_object_get(item, "weights");
    size_t count = json_array_size(partitions);
    if (!read_key(reading, json_object_get(item, "key"), error))
        return false;
    if (!count || json_array_size(weights) != count)
        return error_data(error, "\"partitions\" and \"weights\" need one number for each salt");
    json_int_t room = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const json_t *number = json_array_get(partitions, i), *weight = json_array_get(weights, i);
        if (!is_between(number, 0, (json_int_t)plan->partitions - 1))
            return error_data(error, "a partition is not from 0 to %zu", plan->partitions - 1);
        size_t partition = (size_t)json_integer_value(number);
        if (reading->users[partition] == plan->count + 1)
            return error_data(error, "two salts share partition %zu", partition);
        if (!is_between(weight, 1, room))
            return error_data(error, "a weight is not a count of 1 or more, or is too great");
        reading->users[partition] = plan->count + 1;
        room -= json_integer_value(weight);
        reading->salts[i] =
            (struct salt){.partition = partition, .weight = (uint64_t)json_integer_value(weight)};
    }
    salt_plan_add(plan, buffer_slice(&reading->key), reading->salts, count);
    return true;
}

static bool read_fields(struct salt_plan *plan, const json_t *fields)
{
    for (size_t i = 0; i < json_array_size(fields); i++) {
        struct slice name = tree_text(json_array_get(fields, i));
        if (!name.size)
            return false;
        arena_append(&plan->arena, &plan->fields, arena_copy(&plan->arena, name));
    }
    return plan->fields.count;
}

static bool read_body(struct salt_plan *plan, const json_t *document, struct error *error)
{
    const json_t *partitions = json_object_get(document, "partitions"),
                 *keys = json_object_get(document, "keys");
    if (!is_between(json_object_get(document, "version"), 1, VERSION))
        return error_data(error, "it has no valid \"version\"");
    if (!read_fields(plan, json_object_get(document, "fields")))
        return error_data(error, "\"fields\" is not a list of names");
    if (!is_between(partitions, 1, SALT_MOST_PARTITIONS))
        return error_data(error, "\"partitions\" is not from 1 to %d", SALT_MOST_PARTITIONS);
    if (!json_is_array(keys))
        return error_data(error, "\"keys\" is not a list");
    plan->partitions = (size_t)json_integer_value(partitions);
    struct reading reading = {.plan = plan,
                              .salts = memory_zeroed(plan->partitions, sizeof *reading.salts),
                              .users = memory_zeroed(plan->partitions, sizeof *reading.users)};
    bool read = true;
    for (size_t i = 0; read && i < json_array_size(keys); i++) {
        if (!read_listed(&reading, json_array_get(keys, i), error))
            read = error_prefix(error, "keys[%zu]: ", i);
    }
    buffer_release(&reading.key);
    memory_free(reading.salts);
    memory_free(reading.users);
    return read;
}

static bool read_document(struct salt_plan *plan, const json_t *document, struct error *error)
{
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (!slice_equal(tree_text(json_object_get(document, "format")), SLICE(FORMAT_NAME)))
        return error_data(error, "this is not a plan; esalt --save-plan FILE makes one");
    if (version > VERSION)
        return error_data(error,
                          "this plan has version %lld, and this esalt reads up to %d; use a newer "
                          "etide",
                          (long long)version, VERSION);
    plan->has_nested_keys = json_is_true(json_object_get(document, "nested_keys"));
    if (!read_body(plan, document, error))
        return error_prefix(error, "the plan is damaged: ");
    return true;
}

struct loading {
    struct input *input;
    struct error *error;
    enum read_result result;
};

static size_t load_more(void *to, size_t room, void *context)
{
    struct loading *loading = context;
    while (loading->result != READ_END && loading->result != READ_FAILED) {
        size_t size = room;
        loading->result = loading->input->read(loading->input, to, &size, loading->error);
        if (loading->result == READ_DATA && size)
            return size;
        if (loading->result == READ_BLOCKED)
            poll(&(struct pollfd){loading->input->descriptor, POLLIN, 0}, 1, -1);
    }
    return 0;
}

bool plan_file_read(struct salt_plan *plan, const char *path, struct error *error)
{
    struct input *input = input_open_file(path, error);
    if (!input)
        return false;
    struct loading loading = {input_decompress(input), error, READ_DATA};
    json_error_t fault;
    json_t *document =
        json_load_callback(load_more, &loading, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &fault);
    loading.input->close(loading.input);
    bool read = loading.result != READ_FAILED;
    if (read && !document)
        read = error_data(error, "%s:%d: this is not a plan, or is damaged: %s", path,
                          MAX(fault.line, 1), phrase_quoted(slice_of(fault.text)).text);
    if (read && !read_document(plan, document, error))
        read = error_prefix(error, "%s: ", path);
    json_decref(document);
    return read;
}
