#include "lake/iceberg/upkeep/properties.h"

#include "lake/iceberg/write/document.h"

#define USUAL_FILES_SPARED (HOUR / MILLISECOND)

enum {
    MOST_DIGITS = 18
};

static const struct upkeep_property {
    const char *name;
    bool is_switch;
    const char *at_first; /* In a table that we make; or NULL. */
} known[] = {{ICEBERG_EXPIRES_ON_COMMIT, true, "true"}, {ICEBERG_SNAPSHOTS_KEPT, false, "100"},
             {ICEBERG_SNAPSHOT_AGE, false, "0"},        {ICEBERG_REFERENCE_AGE, false, NULL},
             {ICEBERG_FILES_SPARED, false, "3600000"},  {ICEBERG_REMOVES_METADATA, true, "true"},
             {ICEBERG_METADATA_KEPT, false, "20"},      {ICEBERG_MERGES_FILES, true, NULL}};

void iceberg_upkeep_add_defaults(json_t *properties)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].at_first)
            json_object_set_new(properties, known[i].name, json_string(known[i].at_first));
}

static const struct upkeep_property *find_property(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_equal(name, slice_of(known[i].name)))
            return &known[i];
    return NULL;
}

bool iceberg_upkeep_has_property(struct slice name)
{
    return find_property(name) != NULL;
}

bool iceberg_upkeep_check(const struct property_setting *setting, struct error *error)
{
    const struct upkeep_property *property = find_property(setting->name);
    struct slice value = setting->value;
    if (!property || !value.data)
        return true;
    if (property->is_switch) {
        if (slice_equal(value, SLICE("true")) || slice_equal(value, SLICE("false")))
            return true;
        return error_data(error, "--property: %s is true or false", property->name);
    }
    if (value.size && value.size <= MOST_DIGITS && strspn(value.data, "0123456789") == value.size)
        return true;
    return error_data(error, "--property: %s is a whole number", property->name);
}

void iceberg_upkeep_describe(const struct iceberg_metadata *metadata, struct buffer *out)
{
    json_t *set = json_object();
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        json_t *value = json_object_get(metadata->properties, known[i].name);
        if (value)
            json_object_set(set, known[i].name, value);
    }
    tree_write(out, set);
    json_decref(set);
}

bool iceberg_upkeep_number(const struct iceberg_metadata *metadata, const char *name,
                           int64_t *number, struct error *error)
{
    if (!document_property(metadata->json, name).size)
        return true;
    *number = document_property_number(metadata->json, name, -1);
    if (*number >= 0)
        return true;
    return error_data(error, "its property %s is not a whole number", name);
}

bool iceberg_files_spared_for(const struct iceberg_metadata *metadata, int64_t *time,
                              struct error *error)
{
    *time = USUAL_FILES_SPARED;
    return iceberg_upkeep_number(metadata, ICEBERG_FILES_SPARED, time, error);
}

bool iceberg_expires_on_commit(const struct iceberg_metadata *metadata)
{
    return document_property_is(metadata->json, ICEBERG_EXPIRES_ON_COMMIT, "true") &&
           !document_property_is(metadata->json, "gc.enabled", "false");
}

const char *iceberg_expiry_note(const struct iceberg_metadata *metadata)
{
    if (!iceberg_expires_on_commit(metadata))
        return NULL;
    return "under " ICEBERG_EXPIRES_ON_COMMIT " the table keeps only what " ICEBERG_SNAPSHOTS_KEPT
           " and " ICEBERG_SNAPSHOT_AGE " ask for; etable alter --property sets them";
}

bool iceberg_allows_tidying(const struct table_snapshot *snapshot)
{
    return !document_property_is(document_of(snapshot), ICEBERG_MERGES_FILES, "false");
}
