#include "lake/iceberg/metadata.h"

#include <stdlib.h>

#include "lake/iceberg/parsing/json.h"
#include "lake/iceberg/path.h"

enum {
    NEWEST_FORMAT = 3,
    FIRST_PARTITION_ID = 1000
};

static bool lacks(const char *what, struct error *error)
{
    return error_data(error, "it has no valid %s", what);
}

/* Schemas and specs */

static const struct iceberg_schema *schema_by_id(const struct iceberg_metadata *self, int64_t id)
{
    for (size_t i = 0; i < self->schema_count; i++)
        if (self->schemas[i].id == id)
            return &self->schemas[i];
    return NULL;
}

/* Format version 1 may have just the current schema, and just the current spec. */
static bool read_schemas(struct iceberg_metadata *self, struct error *error)
{
    const json_t *all = json_object_get(self->json, "schemas");
    const json_t *only = json_object_get(self->json, "schema");
    bool has_all = json_array_size(all) > 0;
    if (!has_all && !only)
        return lacks("schemas", error);
    self->schema_count = has_all ? json_array_size(all) : 1;
    self->schemas = arena_zeroed(&self->arena, self->schema_count * sizeof *self->schemas);
    for (size_t i = 0; i < self->schema_count; i++)
        if (!iceberg_schema_read(&self->schemas[i], has_all ? json_array_get(all, i) : only,
                                 &self->arena, error))
            return false;
    int64_t only_id = only ? tree_integer_at(only, "schema-id", 0) : ICEBERG_NONE;
    self->schema = schema_by_id(
        self, has_all ? tree_integer_at(self->json, "current-schema-id", only_id) : only_id);
    if (!self->schema)
        return lacks("current-schema-id", error);
    return true;
}

static bool read_partition_field(struct iceberg_partition_field *field, const json_t *json,
                                 int32_t usual_id)
{
    const json_t *sources = json_object_get(json, "source-ids");
    int64_t source = tree_integer_at(json, "source-id", ICEBERG_NONE);
    if (source == ICEBERG_NONE && json_is_integer(json_array_get(sources, 0)))
        source = json_integer_value(json_array_get(sources, 0));
    *field =
        (struct iceberg_partition_field){.name = tree_text_at(json, "name"),
                                         .id = (int32_t)tree_integer_at(json, "field-id", usual_id),
                                         .source_id = (int32_t)source,
                                         .spelling = tree_text_at(json, "transform")};
    if (json_array_size(sources) <= 1)
        field->transform = iceberg_transform_read(field->spelling);
    return source >= 0 && source <= INT32_MAX && field->spelling.size;
}

static bool read_spec(struct iceberg_spec *spec, int64_t id, const json_t *fields,
                      struct arena *arena, struct error *error)
{
    if (id < 0 || id > INT32_MAX || !json_is_array(fields))
        return lacks("partition-specs", error);
    *spec = (struct iceberg_spec){.id = (int32_t)id,
                                  .json = fields,
                                  .count = json_array_size(fields),
                                  .is_unpartitioned = true};
    spec->fields = arena_zeroed(arena, spec->count * sizeof *spec->fields);
    for (size_t i = 0; i < spec->count; i++) {
        if (!read_partition_field(&spec->fields[i], json_array_get(fields, i),
                                  FIRST_PARTITION_ID + (int32_t)i))
            return error_data(error, "a field of partition spec %d has no source-id or transform",
                              spec->id);
        spec->is_unpartitioned &= spec->fields[i].transform.kind == TRANSFORM_VOID;
    }
    return true;
}

static bool read_specs(struct iceberg_metadata *self, struct error *error)
{
    const json_t *all = json_object_get(self->json, "partition-specs");
    self->spec_count = MAX(json_array_size(all), 1);
    self->spec = self->specs = arena_zeroed(&self->arena, self->spec_count * sizeof *self->specs);
    if (!json_array_size(all))
        return read_spec(self->specs, 0, json_object_get(self->json, "partition-spec"),
                         &self->arena, error);
    for (size_t i = 0; i < self->spec_count; i++) {
        const json_t *spec = json_array_get(all, i);
        if (!read_spec(&self->specs[i], tree_integer_at(spec, "spec-id", ICEBERG_NONE),
                       json_object_get(spec, "fields"), &self->arena, error))
            return false;
    }
    self->spec = iceberg_spec_by_id(self, tree_integer_at(self->json, "default-spec-id", 0));
    if (!self->spec)
        return lacks("default-spec-id", error);
    return true;
}

static bool read_name_mapping(struct iceberg_metadata *self, struct error *error)
{
    struct slice text = tree_text_at(self->properties, "schema.name-mapping.default");
    if (!text.size)
        return true;
    self->name_mapping = json_loadb(text.data, text.size, 0, NULL);
    if (!json_is_array(self->name_mapping))
        return lacks("schema.name-mapping.default", error);
    return true;
}

/* Commits */

static bool read_commit(const struct iceberg_metadata *self, struct iceberg_commit *commit,
                        const json_t *json, struct error *error)
{
    const json_t *summary = json_object_get(json, "summary");
    const json_t *sequence = json_object_get(json, "sequence-number");
    const struct iceberg_schema *schema =
        schema_by_id(self, tree_integer_at(json, "schema-id", ICEBERG_NONE));
    *commit = (struct iceberg_commit){.id = tree_integer_at(json, "snapshot-id", ICEBERG_NONE),
                                      .parent_id =
                                          tree_integer_at(json, "parent-snapshot-id", ICEBERG_NONE),
                                      .sequence = json_integer_value(sequence),
                                      .time = tree_integer_at(json, "timestamp-ms", ICEBERG_NONE),
                                      .json = json,
                                      .summary = json_is_object(summary) ? summary : NULL,
                                      .schema = schema ? schema : self->schema};
    bool has_bad_sequence = sequence && !json_is_null(sequence) && !json_is_integer(sequence);
    if (commit->id == ICEBERG_NONE || commit->time < 0 || commit->time > TIME_MAX / MILLISECOND ||
        has_bad_sequence || commit->sequence < 0 || commit->sequence > INT64_MAX / 2)
        return error_data(error,
                          "a snapshot has no valid snapshot-id, timestamp-ms or sequence-number");
    return true;
}

/* Until they are sorted, a commit's version is its place in the file, where newer ones come last.
 */
static int compare_commits(const void *left, const void *right)
{
    const struct iceberg_commit *a = left, *b = right;
    if (a->sequence != b->sequence)
        return COMPARE(a->sequence, b->sequence);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->version, b->version);
}

static void number_commits(struct iceberg_metadata *self)
{
    qsort(self->commits, self->commit_count, sizeof *self->commits, compare_commits);
    bool goes_by_time = self->commit_count && !self->commits[0].sequence;
    int64_t previous = 0;
    for (size_t i = 0; i < self->commit_count; i++) {
        struct iceberg_commit *commit = &self->commits[i];
        commit->version = MAX(goes_by_time ? commit->time : commit->sequence, previous + 1);
        previous = commit->version;
    }
}

static void mark_ancestors(struct iceberg_metadata *self)
{
    int64_t wanted = self->current->id;
    for (size_t i = self->commit_count; i--;) {
        struct iceberg_commit *commit = &self->commits[i];
        commit->is_ancestor = commit->id == wanted;
        if (commit->is_ancestor)
            wanted = commit->parent_id;
    }
}

static bool find_current(struct iceberg_metadata *self, struct error *error)
{
    const json_t *stated = json_object_get(self->json, "current-snapshot-id");
    const json_t *main_branch = json_object_get(json_object_get(self->json, "refs"), "main");
    int64_t of_main = tree_integer_at(main_branch, "snapshot-id", ICEBERG_NONE);
    int64_t id = json_is_integer(stated) ? json_integer_value(stated) : of_main;
    if (stated && !json_is_integer(stated) && !json_is_null(stated))
        return lacks("current-snapshot-id", error);
    if (main_branch && id != of_main)
        return error_data(error, "its current-snapshot-id is not that of the branch main");
    if (id == ICEBERG_NONE)
        return true;
    self->current = iceberg_commit_by_id(self, id);
    if (!self->current)
        return error_data(error, "the current snapshot, %lld, is not among its snapshots",
                          (long long)id);
    mark_ancestors(self);
    return true;
}

static bool read_commits(struct iceberg_metadata *self, struct error *error)
{
    const json_t *all = json_object_get(self->json, "snapshots");
    if (all && !json_is_array(all) && !json_is_null(all))
        return lacks("snapshots", error);
    self->commit_count = json_array_size(all);
    self->commits = arena_zeroed(&self->arena, self->commit_count * sizeof *self->commits);
    for (size_t i = 0; i < self->commit_count; i++) {
        if (!read_commit(self, &self->commits[i], json_array_get(all, i), error))
            return false;
        self->commits[i].version = (int64_t)i;
    }
    number_commits(self);
    return find_current(self, error);
}

/* The whole */

static bool read_members(struct iceberg_metadata *self, struct error *error)
{
    self->location = tree_text_at(self->json, "location");
    self->uuid = tree_text_at(self->json, "table-uuid");
    self->properties = json_object_get(self->json, "properties");
    if (self->format_version < 1)
        return lacks("format-version", error);
    if (!self->location.size)
        return lacks("location", error);
    return read_schemas(self, error) && read_specs(self, error) && read_name_mapping(self, error) &&
           read_commits(self, error);
}

struct iceberg_metadata *iceberg_metadata_new(json_t *json, const char *path, const char *folder,
                                              struct error *error)
{
    int64_t format = tree_integer_at(json, "format-version", 0);
    if (format > NEWEST_FORMAT) {
        error_write(error, ERROR_DATA,
                    "%s: the table has Iceberg's format version %lld, and only 1 to %d can be read",
                    path, (long long)format, NEWEST_FORMAT);
        return NULL;
    }
    struct iceberg_metadata *self = memory_alloc(sizeof *self);
    *self = (struct iceberg_metadata){
        .references = 1, .json = json_incref(json), .format_version = (int)MAX(format, 0)};
    self->path = arena_copy(&self->arena, slice_of(path)).data;
    self->folder = folder ? arena_copy(&self->arena, slice_of(folder)).data : NULL;
    if (read_members(self, error))
        return self;
    error_write_prefix(error, "%s: the metadata is damaged: ", path);
    iceberg_metadata_release(self);
    return NULL;
}

struct iceberg_metadata *iceberg_metadata_parse(struct slice bytes, const char *path,
                                                const char *folder, struct error *error)
{
    json_t *json = iceberg_json_parse(bytes, path, error);
    struct iceberg_metadata *self = json ? iceberg_metadata_new(json, path, folder, error) : NULL;
    json_decref(json);
    return self;
}

struct iceberg_metadata *iceberg_metadata_read(const char *path, const char *folder,
                                               struct error *error)
{
    struct buffer bytes = {0};
    struct iceberg_metadata *self = NULL;
    if (iceberg_path_read(path, &bytes, error))
        self = iceberg_metadata_parse(buffer_slice(&bytes), path, folder, error);
    buffer_release(&bytes);
    return self;
}

struct iceberg_metadata *iceberg_metadata_share(struct iceberg_metadata *metadata)
{
    metadata->references++;
    return metadata;
}

void iceberg_metadata_release(struct iceberg_metadata *metadata)
{
    if (!metadata || --metadata->references)
        return;
    json_decref(metadata->json);
    json_decref(metadata->name_mapping);
    arena_release(&metadata->arena);
    memory_free(metadata);
}

const struct iceberg_spec *iceberg_spec_by_id(const struct iceberg_metadata *metadata, int64_t id)
{
    for (size_t i = 0; i < metadata->spec_count; i++)
        if (metadata->specs[i].id == id)
            return &metadata->specs[i];
    return NULL;
}

const struct iceberg_commit *iceberg_commit_by_id(const struct iceberg_metadata *metadata,
                                                  int64_t id)
{
    for (size_t i = metadata->commit_count; i--;)
        if (metadata->commits[i].id == id)
            return &metadata->commits[i];
    return NULL;
}

static int compare_with_version(const void *version, const void *commit)
{
    return COMPARE(*(const int64_t *)version, ((const struct iceberg_commit *)commit)->version);
}

const struct iceberg_commit *iceberg_commit_by_version(const struct iceberg_metadata *metadata,
                                                       int64_t version)
{
    return bsearch(&version, metadata->commits, metadata->commit_count, sizeof *metadata->commits,
                   compare_with_version);
}

const struct iceberg_schema *iceberg_schema_with(const struct iceberg_metadata *metadata,
                                                 int32_t field_id)
{
    if (iceberg_find_field(&metadata->schema->root, field_id))
        return metadata->schema;
    for (size_t i = metadata->schema_count; i--;)
        if (iceberg_find_field(&metadata->schemas[i].root, field_id))
            return &metadata->schemas[i];
    return NULL;
}

int64_t iceberg_commit_count(const struct iceberg_commit *commit, const char *name)
{
    struct slice text = tree_text_at(commit->summary, name);
    char *end;
    long long count = strtoll(text.data, &end, 10);
    return text.size && end == slice_end(text) && count >= 0 ? count : ICEBERG_NONE;
}
