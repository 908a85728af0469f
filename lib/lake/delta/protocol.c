#include "lake/delta/protocol.h"

enum {
    READER_WITH_FEATURES = 3,
    WRITER_WITH_FEATURES = 7
};

/* With the first writer version that implies each, before features were listed. */
static const struct feature {
    const char *name;
    bool is_for_readers;
    int implied_from;
} known[] = {
    {"appendOnly", false, 2},          {"invariants", false, 2},
    {"checkConstraints", false, 3},    {"changeDataFeed", false, 4},
    {"generatedColumns", false, 4},    {"columnMapping", true, 5},
    {"identityColumns", false, 6},     {"deletionVectors", true, 0},
    {"timestampNtz", true, 0},         {"vacuumProtocolCheck", true, 0},
    {"v2Checkpoint", true, 0},         {"variantType", true, 0},
    {"variantType-preview", true, 0},  {"typeWidening", true, 0},
    {"typeWidening-preview", true, 0}, {"inCommitTimestamp", false, 0},
};

static bool refuse(struct slice feature, const char *doing, struct error *error)
{
    return error_data(error, "the table uses the feature %s, which etable cannot %s",
                      phrase_quoted(feature).text, doing);
}

static const struct feature *feature_named(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_equal(name, slice_of(known[i].name)))
            return &known[i];
    return NULL;
}

bool delta_protocol_has(const json_t *protocol, const char *name)
{
    const struct feature *feature = feature_named(slice_of(name));
    int64_t writer = tree_integer_at(protocol, "minWriterVersion", 1);
    if (strcmp(name, "typeWidening") == 0 && delta_protocol_has(protocol, "typeWidening-preview"))
        return true;
    if (feature->is_for_readers) {
        if (feature->implied_from && tree_integer_at(protocol, "minReaderVersion", 1) == 2)
            return true;
        return tree_lists(json_object_get(protocol, "readerFeatures"), slice_of(name));
    }
    if (writer >= WRITER_WITH_FEATURES)
        return tree_lists(json_object_get(protocol, "writerFeatures"), slice_of(name));
    return feature->implied_from && feature->implied_from <= writer;
}

enum delta_mapping delta_protocol_mapping(const json_t *protocol, const json_t *metadata)
{
    if (!delta_protocol_has(protocol, "columnMapping"))
        return MAPPING_NONE;
    return delta_property_mapping(metadata);
}

static bool check_features(const json_t *features, bool for_reading, struct error *error)
{
    for (size_t i = 0; i < json_array_size(features); i++) {
        struct slice name = tree_text(json_array_get(features, i));
        if (!feature_named(name))
            return refuse(name.data ? name : SLICE(""), for_reading ? "read" : "write", error);
    }
    return true;
}

static bool check_version(const json_t *protocol, const char *member, int64_t most,
                          struct error *error)
{
    int64_t version = tree_integer_at(protocol, member, 0);
    if (version >= 1 && version <= most)
        return true;
    return error_data(error, "the table has %s %lld, and etable knows 1 to %lld", member,
                      (long long)version, (long long)most);
}

bool delta_protocol_allows_reading(const json_t *protocol, const json_t *metadata,
                                   struct error *error)
{
    enum delta_mapping mapping = delta_protocol_mapping(protocol, metadata);
    struct slice provider = tree_text_at(json_object_get(metadata, "format"), "provider");
    if (!check_version(protocol, "minReaderVersion", READER_WITH_FEATURES, error) ||
        !check_features(json_object_get(protocol, "readerFeatures"), true, error))
        return false;
    if (mapping == MAPPING_UNKNOWN)
        return error_data(error,
                          "the table has " DELTA_MAPPING_MODE " %s, which etable cannot read",
                          phrase_quoted(delta_property(metadata, DELTA_MAPPING_MODE)).text);
    if (provider.size && !slice_equal_ignoring_case(provider, SLICE("parquet")))
        return error_data(error, "the table's files are %s, not Parquet",
                          phrase_quoted(provider).text);
    return true;
}

bool delta_protocol_allows_writing(const json_t *protocol, const struct table_schema *schema,
                                   struct error *error)
{
    if (!check_version(protocol, "minWriterVersion", WRITER_WITH_FEATURES, error) ||
        !check_features(json_object_get(protocol, "writerFeatures"), false, error))
        return false;
    if (schema->duty)
        return refuse(slice_of(schema->duty), "write", error);
    return true;
}

bool delta_protocol_allows_removing(const json_t *metadata, struct error *error)
{
    if (delta_property_is_on(metadata, "delta.appendOnly"))
        return error_data(
            error, "the table has delta.appendOnly set, so no row may be changed or removed");
    return true;
}

static void list_feature(json_t *protocol, const char *name, bool is_for_readers)
{
    static const char *const lists[] = {"writerFeatures", "readerFeatures"};
    for (size_t i = 0; i <= is_for_readers; i++) {
        if (!json_is_array(json_object_get(protocol, lists[i])))
            json_object_set_new(protocol, lists[i], json_array());
        if (!tree_lists(json_object_get(protocol, lists[i]), slice_of(name)))
            json_array_append_new(json_object_get(protocol, lists[i]), json_string(name));
    }
}

/* The features that a table's versions have implied must be listed along with the first new one. */
static void list_implied(json_t *protocol, bool lists_for_readers)
{
    int64_t reader = tree_integer_at(protocol, "minReaderVersion", 1);
    int64_t writer = tree_integer_at(protocol, "minWriterVersion", 1);
    for (size_t i = 0; writer < WRITER_WITH_FEATURES && i < COUNT_OF(known); i++) {
        bool is_implied = known[i].implied_from && known[i].implied_from <= writer;
        if (is_implied && !known[i].is_for_readers)
            list_feature(protocol, known[i].name, false);
    }
    if (reader == 2)
        list_feature(protocol, "columnMapping", lists_for_readers);
}

static void raise_version(json_t *protocol, const char *member, int64_t version)
{
    if (tree_integer_at(protocol, member, 1) < version)
        json_object_set_new(protocol, member, json_integer(version));
}

void delta_protocol_require(json_t *protocol, const char *name)
{
    const struct feature *feature = feature_named(slice_of(name));
    if (delta_protocol_has(protocol, name))
        return;
    if (feature->implied_from &&
        tree_integer_at(protocol, "minWriterVersion", 1) < WRITER_WITH_FEATURES) {
        raise_version(protocol, "minReaderVersion", feature->is_for_readers ? 2 : 1);
        raise_version(protocol, "minWriterVersion", feature->implied_from);
        return;
    }
    list_implied(protocol, feature->is_for_readers);
    list_feature(protocol, name, feature->is_for_readers);
    raise_version(protocol, "minReaderVersion", feature->is_for_readers ? READER_WITH_FEATURES : 1);
    raise_version(protocol, "minWriterVersion", WRITER_WITH_FEATURES);
}
