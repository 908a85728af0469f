#include "lake/delta/protocol.h"

#include <strings.h>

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
    {"appendOnly", false, 2},       {"invariants", false, 2},
    {"checkConstraints", false, 3}, {"changeDataFeed", false, 4},
    {"generatedColumns", false, 4}, {"columnMapping", true, 5},
    {"identityColumns", false, 6},  {"deletionVectors", true, 0},
    {"timestampNtz", true, 0},      {"vacuumProtocolCheck", true, 0},
    {"variantType", true, 0},       {"variantType-preview", true, 0},
};

static bool refuse(struct slice feature, const char *doing, struct error *error)
{
    return error_data(error, "the table uses the feature %s, which etable cannot %s",
                      phrase_quoted(feature).text, doing);
}

static bool check_features(const json_t *features, bool for_reading, struct error *error)
{
    for (size_t i = 0; i < json_array_size(features); i++) {
        struct slice name = tree_text(json_array_get(features, i));
        const struct feature *feature = known;
        while (feature < known + COUNT_OF(known) && !slice_equal(name, slice_of(feature->name)))
            feature++;
        if (feature == known + COUNT_OF(known))
            return refuse(name.data ? name : SLICE(""), for_reading ? "read" : "write", error);
    }
    return true;
}

static bool check_version(const json_t *protocol, const char *member, int64_t most,
                          struct error *error)
{
    int64_t version = tree_integer_at(protocol, member, 0);
    return (version >= 1 && version <= most) ||
           error_data(error, "the table has %s %lld, and etable knows 1 to %lld", member,
                      (long long)version, (long long)most);
}

bool delta_protocol_allows_reading(const json_t *protocol, const json_t *metadata,
                                   struct error *error)
{
    struct slice mapping = delta_property(metadata, "delta.columnMapping.mode"),
                 provider = tree_text_at(json_object_get(metadata, "format"), "provider");
    if (!check_version(protocol, "minReaderVersion", READER_WITH_FEATURES, error) ||
        !check_features(json_object_get(protocol, "readerFeatures"), true, error))
        return false;
    if (mapping.size && !slice_equal_ignoring_case(mapping, SLICE("none")))
        return refuse(SLICE("columnMapping"), "read", error);
    if (provider.size && !slice_equal_ignoring_case(provider, SLICE("parquet")))
        return error_data(error, "the table's files are %s, not Parquet",
                          phrase_quoted(provider).text);
    return true;
}

bool delta_protocol_allows_writing(const json_t *protocol, const json_t *metadata,
                                   const struct table_schema *schema, struct error *error)
{
    const char *name;
    const json_t *value;
    json_object_foreach (json_object_get(metadata, "configuration"), name, value)
        if (strncasecmp(name, "delta.constraints.", strlen("delta.constraints.")) == 0)
            return refuse(SLICE("checkConstraints"), "write", error);
    return check_version(protocol, "minWriterVersion", WRITER_WITH_FEATURES, error) &&
           check_features(json_object_get(protocol, "writerFeatures"), false, error) &&
           (!schema->duty || refuse(slice_of(schema->duty), "write", error));
}

/* In-commit timestamps ask something only of commits. */
bool delta_protocol_allows_expiring(const json_t *protocol, const json_t *metadata,
                                    const struct table_schema *schema, struct error *error)
{
    json_t *rest = json_deep_copy(protocol), *features = json_object_get(rest, "writerFeatures");
    for (size_t i = json_array_size(features); i--;)
        if (slice_equal(tree_text(json_array_get(features, i)), SLICE("inCommitTimestamp")))
            json_array_remove(features, i);
    bool allows = delta_protocol_allows_writing(rest, metadata, schema, error);
    json_decref(rest);
    return allows;
}

bool delta_protocol_allows_removing(const json_t *metadata, struct error *error)
{
    if (delta_property_is_on(metadata, "delta.appendOnly"))
        return error_data(
            error, "the table has delta.appendOnly set, so no row may be changed or removed");
    if (delta_property_is_on(metadata, "delta.enableChangeDataFeed") ||
        delta_property_is_on(metadata, "delta.enableChangeDataCapture")) /* Its earlier name. */
        return refuse(SLICE("changeDataFeed"), "keep while it changes or removes rows", error);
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

void delta_protocol_require(json_t *protocol, const char *feature)
{
    int64_t writer = tree_integer_at(protocol, "minWriterVersion", 1);
    for (size_t i = 0; writer < WRITER_WITH_FEATURES && i < COUNT_OF(known); i++)
        if (known[i].implied_from && known[i].implied_from <= writer)
            list_feature(protocol, known[i].name, known[i].is_for_readers);
    if (tree_integer_at(protocol, "minReaderVersion", 1) == 2)
        list_feature(protocol, "columnMapping", true);
    list_feature(protocol, feature, true);
    json_object_set_new(protocol, "minReaderVersion", json_integer(READER_WITH_FEATURES));
    json_object_set_new(protocol, "minWriterVersion", json_integer(WRITER_WITH_FEATURES));
}
