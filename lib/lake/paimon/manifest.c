#include "lake/paimon/manifest.h"

#include "io/storage.h"
#include "io/url.h"
#include "lake/paimon/records.h"

enum {
    FETCHED_AT_ONCE = 32
};

struct manifest {
    struct slice name;
    int64_t entries;
    struct buffer path, bytes;
};

struct reading {
    struct paimon_table *table;
    struct manifest *manifests;
    size_t count, capacity;
    size_t first_fetched;
    struct entry_list *entries;
    struct map *vectors;
    bool may_be_cut; /* Of the file that was parsed last. */
    struct buffer text;
};

static void release_manifest(struct manifest *manifest)
{
    buffer_release(&manifest->path);
    buffer_release(&manifest->bytes);
}

static bool fetch(const struct paimon_table *table, struct manifest *manifest, struct error *error)
{
    buffer_printf(&manifest->path, "%s/manifest/%s", table->folder, manifest->name.data);
    return storage_read_all(buffer_text(&manifest->path), &manifest->bytes, NULL, error);
}

static bool parse(struct reading *reading, const struct manifest *manifest, record_taker *take,
                  struct error *error)
{
    struct slice bytes = buffer_slice(&manifest->bytes);
    if (slice_starts_with(bytes, SLICE("ORC")))
        return error_data(error, "%s: a manifest in ORC cannot be read", manifest->path.data);
    if (!metadata_each_record(bytes, take, reading, &reading->may_be_cut, error))
        return paimon_blame(manifest->path.data, error);
    return true;
}

/* Fields */

static struct slice copy_bytes(struct reading *reading, const struct metadata_record *record,
                               const char *name)
{
    return arena_copy(&reading->table->arena, metadata_bytes(record, name));
}

static struct slice copy_name(struct reading *reading, const struct metadata_record *record,
                              const char *name)
{
    struct slice copy = copy_bytes(reading, record, name);
    if (!paimon_is_file_name(copy))
        metadata_refuse(record, name);
    return copy;
}

static struct slice copy_external(struct reading *reading, const struct metadata_record *record)
{
    if (!metadata_has(record, "_EXTERNAL_PATH"))
        return SLICE("");
    struct slice path = copy_bytes(reading, record, "_EXTERNAL_PATH");
    bool is_absolute = url_scheme(path).size || slice_starts_with(path, SLICE("/"));
    if (path.size && (!is_absolute || memchr(path.data, '\0', path.size)))
        metadata_refuse(record, "_EXTERNAL_PATH");
    return path;
}

static int64_t read_count(const struct metadata_record *record, const char *name)
{
    int64_t count = metadata_number(record, name);
    if (count >= 0 && count <= INT64_MAX / 2)
        return count;
    metadata_refuse(record, name);
    return 0;
}

static bool read_is_removal(const struct metadata_record *record)
{
    int64_t kind = metadata_number(record, "_KIND");
    if (kind != 0 && kind != 1)
        metadata_refuse(record, "_KIND");
    return kind == 1;
}

/* Replaces the reading's text with bytes that only this file of this bucket has. */
static void name_place(struct reading *reading, const struct metadata_record *record,
                       struct slice name)
{
    reading->text.size = 0;
    bytes_put_number(&reading->text, (uint64_t)metadata_number(record, "_BUCKET"), 8);
    buffer_add(&reading->text, metadata_bytes(record, "_PARTITION"));
    buffer_add(&reading->text, name);
}

/* Manifests */

static struct entry_bounds read_bounds(struct reading *reading, const struct metadata_record *file,
                                       const char *name)
{
    struct metadata_record record = metadata_inner(file, name);
    struct entry_bounds bounds = {.least = copy_bytes(reading, &record, "_MIN_VALUES"),
                                  .most = copy_bytes(reading, &record, "_MAX_VALUES")};
    if (!metadata_has(&record, "_NULL_COUNTS"))
        return bounds;
    const struct avro_datum *nulls = metadata_items(&record, "_NULL_COUNTS", &bounds.count);
    bounds.has_no_nulls = arena_alloc(&reading->table->arena, bounds.count);
    for (size_t i = 0; i < bounds.count; i++)
        bounds.has_no_nulls[i] = nulls[i].type->kind == AVRO_LONG && nulls[i].number == 0;
    return bounds;
}

static void read_statistics(struct reading *reading, const struct metadata_record *file,
                            struct paimon_entry *entry)
{
    struct arena *arena = &reading->table->arena;
    entry->key_bounds = read_bounds(reading, file, "_KEY_STATS");
    entry->value_bounds = read_bounds(reading, file, "_VALUE_STATS");
    entry->bounds_some_columns = metadata_has(file, "_VALUE_STATS_COLS");
    if (!entry->bounds_some_columns)
        return;
    size_t count;
    const struct avro_datum *names = metadata_items(file, "_VALUE_STATS_COLS", &count);
    for (size_t i = 0; i < count; i++) {
        struct slice name = names[i].type->kind == AVRO_STRING ? names[i].bytes : SLICE("");
        arena_append(arena, &entry->bounded_columns, arena_copy(arena, name));
    }
}

/* Adds to the place that the reading's text has. A compaction may move a file to another level, and
 * a file may be given an index, each by one entry that removes it and another that adds it. */
static void name_entry(struct reading *reading, const struct metadata_record *file,
                       struct paimon_entry *entry)
{
    struct buffer *text = &reading->text;
    size_t place_size = text->size, count;
    bytes_put_number(text, (uint64_t)entry->level, 8);
    const struct avro_datum *extras = metadata_items(file, "_EXTRA_FILES", &count);
    for (size_t i = 0; i < count; i++)
        if (extras[i].type->kind == AVRO_STRING)
            buffer_add(text, extras[i].bytes);
    if (metadata_has(file, "_EMBEDDED_FILE_INDEX"))
        buffer_add(text, metadata_bytes(file, "_EMBEDDED_FILE_INDEX"));
    entry->identity = arena_copy(&reading->table->arena, buffer_slice(text));
    entry->place = (struct slice){entry->identity.data, place_size};
}

static void take_entry(void *context, const struct metadata_record *record)
{
    struct reading *reading = context;
    struct metadata_record file = metadata_inner(record, "_FILE");
    struct paimon_entry *entry = arena_zeroed(&reading->table->arena, sizeof *entry);
    entry->is_removal = read_is_removal(record);
    entry->partition = copy_bytes(reading, record, "_PARTITION");
    entry->bucket = metadata_number(record, "_BUCKET");
    entry->name = copy_name(reading, &file, "_FILE_NAME");
    entry->level = read_count(&file, "_LEVEL");
    entry->size = read_count(&file, "_FILE_SIZE");
    entry->rows = read_count(&file, "_ROW_COUNT");
    entry->schema_id = read_count(&file, "_SCHEMA_ID");
    entry->first_sequence = metadata_number(&file, "_MIN_SEQUENCE_NUMBER");
    entry->first_key = copy_bytes(reading, &file, "_MIN_KEY");
    entry->last_key = copy_bytes(reading, &file, "_MAX_KEY");
    entry->external = copy_external(reading, &file);
    entry->may_retract =
        !metadata_has(&file, "_DELETE_ROW_COUNT") || read_count(&file, "_DELETE_ROW_COUNT") > 0;
    entry->lacks_columns = metadata_has(&file, "_WRITE_COLS");
    if (!entry->is_removal)
        read_statistics(reading, &file, entry);

    name_place(reading, record, entry->name);
    name_entry(reading, &file, entry);

    struct entry_list *entries = reading->entries;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    ARRAY_RESERVE(entries->items, entries->capacity, entries->count + 1);
    entries->items[entries->count++] = entry;
}

static bool parse_manifest(struct reading *reading, const struct manifest *manifest,
                           struct error *error)
{
    size_t before = reading->entries->count;
    if (!parse(reading, manifest, take_entry, error))
        return false;
    size_t count = reading->entries->count - before;
    if ((int64_t)count != manifest->entries)
        return error_data(error, "%s is damaged: it has %zu entries, and should have %lld",
                          manifest->path.data, count, (long long)manifest->entries);
    return true;
}

/* Lists */

static void take_manifest(void *context, const struct metadata_record *record)
{
    struct reading *reading = context;
    struct manifest manifest = {.name = copy_name(reading, record, "_FILE_NAME")};
    manifest.entries = read_count(record, "_NUM_ADDED_FILES");
    manifest.entries += read_count(record, "_NUM_DELETED_FILES");
    ARRAY_RESERVE(reading->manifests, reading->capacity, reading->count + 1);
    reading->manifests[reading->count++] = manifest;
}

static bool fetch_listed(void *context, size_t index, struct error *error)
{
    struct reading *reading = context;
    return fetch(reading->table, &reading->manifests[reading->first_fetched + index], error);
}

static bool read_listed(struct reading *reading, struct error *error)
{
    for (size_t i = 0; i < reading->count; i++) {
        reading->first_fetched = i;
        if (i % FETCHED_AT_ONCE == 0 &&
            !storage_for_each(reading->table->folder, MIN(FETCHED_AT_ONCE, reading->count - i),
                              fetch_listed, reading, error))
            return false;
        if (!parse_manifest(reading, &reading->manifests[i], error))
            return false;
        release_manifest(&reading->manifests[i]);
    }
    return true;
}

bool paimon_manifests_read(struct paimon_table *table, const struct listed_manifests *list,
                           struct entry_list *entries, struct error *error)
{
    struct reading reading = {.table = table, .entries = entries};
    struct manifest listing = {.name = list->name};
    bool is_read = fetch(table, &listing, error) &&
                   parse(&reading, &listing, take_manifest, error) && read_listed(&reading, error);
    entries->is_in_doubt |= (int64_t)listing.bytes.size != list->size;
    release_manifest(&listing);
    for (size_t i = 0; i < reading.count; i++)
        release_manifest(&reading.manifests[i]);
    memory_free(reading.manifests);
    buffer_release(&reading.text);
    return is_read;
}

int64_t paimon_entries_net_rows(const struct entry_list *entries)
{
    uint64_t rows = 0; /* Damaged counts may wrap. */
    for (size_t i = 0; i < entries->count; i++) {
        const struct paimon_entry *entry = entries->items[i];
        rows += (uint64_t)(entry->is_removal ? -entry->rows : entry->rows);
    }
    return (int64_t)rows;
}

/* Index manifests */

static void add_vector(struct reading *reading, const struct metadata_record *record,
                       const struct metadata_record *range, struct paimon_vector fields)
{
    struct slice name = metadata_bytes(range, "f0");
    struct paimon_vector *vector = arena_alloc(&reading->table->arena, sizeof *vector);
    *vector = fields;
    vector->offset = read_count(range, "f1");
    vector->length = read_count(range, "f2");
    vector->rows = metadata_has(range, "_CARDINALITY") ? read_count(range, "_CARDINALITY") : -1;
    name_place(reading, record, name);
    vector->key = map_key_of(arena_copy(&reading->table->arena, buffer_slice(&reading->text)));
    if (!map_find(reading->vectors, &vector->key))
        map_insert(reading->vectors, &vector->key);
    else if (!record->failure->kind)
        error_write(record->failure, ERROR_DATA, "%s has two deletion vectors",
                    phrase_quoted(name).text);
}

static void take_index(void *context, const struct metadata_record *record)
{
    static const char ranges_name[] = "_DELETIONS_VECTORS_RANGES";
    struct reading *reading = context;
    if (!slice_equal(metadata_bytes(record, "_INDEX_TYPE"), SLICE("DELETION_VECTORS")) ||
        read_is_removal(record))
        return;
    struct paimon_vector fields = {.file = copy_name(reading, record, "_FILE_NAME"),
                                   .external = copy_external(reading, record)};
    size_t count;
    const struct avro_datum *ranges = metadata_items(record, ranges_name, &count);
    for (size_t i = 0; i < count; i++) {
        struct metadata_record range = metadata_item(record, ranges_name, &ranges[i]);
        add_vector(reading, record, &range, fields);
    }
}

bool paimon_index_manifest_read(struct paimon_table *table, struct slice name, struct map *vectors,
                                bool *may_be_cut, struct error *error)
{
    struct reading reading = {.table = table, .vectors = vectors};
    struct manifest manifest = {.name = name};
    bool is_read = fetch(table, &manifest, error) && parse(&reading, &manifest, take_index, error);
    *may_be_cut = reading.may_be_cut;
    release_manifest(&manifest);
    buffer_release(&reading.text);
    return is_read;
}
