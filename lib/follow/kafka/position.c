#include "follow/kafka/position.h"

#include "format/json/tree.h"

json_t *kafka_position_new(const char *topic)
{
    return json_pack("{ss s[]}", "topic", topic, "partitions");
}

void kafka_position_add(json_t *position, const struct kafka_cursor *cursor)
{
    json_array_append_new(
        json_object_get(position, "partitions"),
        json_pack("{sI sI sI sI sI}", "next", (json_int_t)cursor->next, "last",
                  (json_int_t)cursor->last, "checksum", (json_int_t)cursor->checksum, "latest",
                  (json_int_t)cursor->latest, "old_until", (json_int_t)cursor->old_until));
}

static bool read_cursor(const json_t *json, struct kafka_cursor *cursor)
{
    *cursor = (struct kafka_cursor){.next = tree_integer_at(json, "next", INT64_MIN),
                                    .last = tree_integer_at(json, "last", INT64_MIN),
                                    .checksum = tree_integer_at(json, "checksum", INT64_MIN),
                                    .latest = tree_integer_at(json, "latest", INT64_MIN),
                                    .old_until = tree_integer_at(json, "old_until", INT64_MIN)};
    return cursor->last >= KAFKA_NONE && cursor->next > cursor->last && cursor->checksum >= 0 &&
           cursor->latest >= KAFKA_NONE && cursor->old_until >= 0;
}

struct kafka_cursor *kafka_position_read(const json_t *position, const char *topic, size_t *count,
                                         struct error *error)
{
    struct slice saved_topic = tree_text_at(position, "topic");
    if (saved_topic.size && !slice_equal(saved_topic, slice_of(topic))) {
        error_write(error, ERROR_USAGE,
                    "the state follows the topic %s; another topic needs another --state",
                    phrase_quoted(saved_topic).text);
        return NULL;
    }
    const json_t *partitions = json_object_get(position, "partitions");
    *count = json_array_size(partitions);
    struct kafka_cursor *cursors = memory_zeroed(*count + 1, sizeof *cursors);
    bool is_valid = saved_topic.size && *count;
    for (size_t i = 0; is_valid && i < *count; i++)
        is_valid = read_cursor(json_array_get(partitions, i), &cursors[i]);
    if (is_valid)
        return cursors;
    memory_free(cursors);
    error_write(error, ERROR_DATA, "the offsets in the state are malformed");
    return NULL;
}
