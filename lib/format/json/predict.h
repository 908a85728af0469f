/* Shape prediction: what the JSON scanner has learnt of the keys in its input.
 *
 * A member stands for the exact bytes between two values, such as `,"ts":` or the closing `}`.
 * It remembers which member followed it last, so a record like the last is checked with one
 * comparison a field, and which columns its value feeds. Members are chained rather than whole
 * shapes listed, so the cache grows with the number of keys and not with their orders. */
#ifndef ETIDE_FORMAT_JSON_PREDICT_H
#define ETIDE_FORMAT_JSON_PREDICT_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/containers/map.h"
#include "format/json/text.h"

enum {
    JSON_MOST_DOTS = 15,
    JSON_RECENT_BITS = 9
};

/* Several members may answer one path: "a.b" itself, or "a" and then "b". A rank has a bit for each
 * dot of the path, set where the dot is part of a name, so the longest name at each level has the
 * highest rank. A member on the way to the value holds the range of ranks below it. */
struct json_binding {
    uint32_t column;
    uint16_t least, most;
    struct slice rest; /* Of the path, inside this member's value. Its data is NULL at the end. */
};

struct json_member {
    struct map_key key;
    struct json_prefix prefix;
    struct json_member *next;
    uint32_t size;
    int32_t column;         /* The one column that it feeds, if at the least rank; or -1. */
    uint32_t binding_count; /* 0 if `column` says it all. */
    bool closes;
    bool is_plain; /* It is a name, and feeds at most `column`. */
    uint64_t name_hash;
    const struct json_object *object;
    struct json_binding *bindings; /* Those that end here come first. */
    struct json_object *inside, *elements;
    struct slice literal, name;
};

/* One place in the records where objects occur. */
struct json_object {
    struct json_member start;
    struct json_binding *paths;
    size_t path_count;
    uint64_t columns; /* The json_column_bit of each path. */
    bool has_ranks;   /* Some path has a rank above the least. */
};

/* For a set of columns. Several may share a bit. */
static inline uint64_t json_column_bit(size_t column)
{
    return UINT64_C(1) << column % 64;
}

struct json_predictor {
    struct text_list columns;
    bool *seen; /* Set for each column whose path some record has had. */
    struct json_object *top;
    /* Once the cache is full, this stands in for new objects, and its `start` for new members. */
    struct json_object unlearnt;
    struct json_member unlearnt_close;
    bool full;
    size_t bytes;
    struct map members;
    /* Members by a hash of their first bytes, for records whose keys change places. */
    struct json_member *recent[1 << JSON_RECENT_BITS];
    struct arena arena;
    struct buffer scratch;
};

/* Both arguments are borrowed. */
void json_predictor_init(struct json_predictor *predictor, struct text_list columns, bool *seen);
void json_predictor_release(struct json_predictor *predictor);

/* Starts afresh if the cache is full. Call it between records only. */
void json_predictor_trim(struct json_predictor *predictor);

/* The member for `literal`, or NULL if it is new. */
struct json_member *json_predictor_find(struct json_predictor *predictor,
                                        const struct json_object *object, struct slice literal);

/* The new member. `name` is decoded; its data is NULL for a closing brace. */
struct json_member *json_predictor_learn(struct json_predictor *predictor,
                                         const struct json_object *object, struct slice literal,
                                         struct slice name);

/* The place of the objects in a member's value, or in its array, made on first use. */
struct json_object *json_predictor_object(struct json_predictor *predictor,
                                          struct json_member *member, bool in_array);

static inline bool json_member_is_learnt(const struct json_predictor *predictor,
                                         const struct json_member *member)
{
    return member != &predictor->unlearnt.start && member != &predictor->unlearnt_close;
}

#endif
