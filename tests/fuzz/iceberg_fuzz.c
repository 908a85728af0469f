/* Iceberg tables. The input is one file of a small table that is otherwise sound, on which a verb
 * then runs. The table is the seeds themselves, which tests/iceberg_table.py made, so this runs
 * from the top of the repository. */
#include <sys/stat.h>
#include <zlib.h>

#include "io/storage.h"
#include "lake/iceberg/manifest.h"
#include "lake/iceberg/path.h"
#include "lake/iceberg/upkeep/leftovers.h"
#include "ops/table/verbs.h"
#include "trial.h"

#define SEEDS "tests/fuzz/seeds/iceberg/"

/* Each seed's first choice is its place here. */
static const struct {
    const char *seed, *path;
} parts[] = {{"metadata", "table/metadata/v1.metadata.json"},
             {"list", "table/metadata/list.avro"},
             {"data-manifest", "table/metadata/data.avro"},
             {"delete-manifest", "table/metadata/deletes.avro"},
             {"vector", "table/vector.puffin"},
             {"positions", "table/positions.parquet"},
             {"equality", "table/equality.parquet"},
             {"first-data", "table/a.parquet"},
             {"second-data", "table/b.parquet"},
             {"expired", "table/data/_expired/000000000000001-a.avro"}};

enum {
    VECTOR_PART = 4,
    EXPIRED_PART = 9
};

static struct slice sound_part(size_t index)
{
    static struct buffer seeds[COUNT_OF(parts)];
    if (!seeds[index].size) {
        struct buffer path = {0};
        buffer_printf(&path, SEEDS "%s", parts[index].seed);
        assert_true(storage_read_all(buffer_text(&path), &seeds[index], NULL, &(struct error){0}));
        buffer_release(&path);
    }
    struct slice bytes = buffer_slice(&seeds[index]);
    slice_take_line(&bytes);
    return bytes;
}

/* The Puffin file is its magic and one vector, which gets the right checksum. */
static void write_vector(const char *path, struct slice input)
{
    struct buffer bytes = {0};
    buffer_add(&bytes, input);
    if (bytes.size >= 12) {
        bytes.size -= 4;
        uint32_t checksum = (uint32_t)crc32_z(0, (Bytef *)bytes.data + 8, bytes.size - 8);
        bytes_put_number(&bytes, __builtin_bswap32(checksum), 4);
    }
    write_file(path, buffer_slice(&bytes));
    buffer_release(&bytes);
}

/* Metadata may name any file, and only the table's own are to be opened. */
static bool is_outside(const struct iceberg_metadata *metadata, struct slice spelling)
{
    struct buffer path = {0};
    bool strays = iceberg_path_locate(metadata, spelling, &path, &(struct error){0}) &&
                  (!slice_starts_with(buffer_slice(&path), slice_of(metadata->folder)) ||
                   strstr(buffer_text(&path), ".."));
    buffer_release(&path);
    return strays;
}

static bool manifest_strays(const struct iceberg_metadata *metadata,
                            const struct iceberg_listed *listed)
{
    if (is_outside(metadata, listed->path))
        return true;
    struct iceberg_manifest *manifest = iceberg_manifest_read(metadata, listed, &(struct error){0});
    bool strays = false;
    for (size_t i = 0; manifest && i < manifest->count; i++)
        strays |= is_outside(metadata, manifest->entries[i].path);
    iceberg_manifest_release(manifest);
    return strays;
}

static bool commit_strays(const struct iceberg_metadata *metadata,
                          const struct iceberg_commit *commit)
{
    struct iceberg_manifest_list list = {0};
    bool strays = is_outside(metadata, tree_text_at(commit->json, "manifest-list"));
    if (!strays && iceberg_manifest_list_read(&list, metadata, commit, &(struct error){0}))
        for (size_t i = 0; i < list.count; i++)
            strays |= manifest_strays(metadata, &list.items[i]);
    iceberg_manifest_list_release(&list);
    return strays;
}

static bool stays_inside(const char *folder)
{
    struct iceberg_metadata *metadata =
        iceberg_metadata_read(path_of(parts[0].path), folder, &(struct error){0});
    bool strays = false;
    for (size_t i = 0; metadata && i < metadata->commit_count; i++)
        strays |= commit_strays(metadata, &metadata->commits[i]);
    iceberg_metadata_release(metadata);
    return !strays;
}

static bool run_verb(struct slice choices, const char *folder)
{
    static table_verb *const verbs[] = {table_read_open, table_changes_open, table_log_report_open,
                                        table_info_open, table_offsets_open};
    static const char *const conditions[] = {NULL, "id = 2 or name > 'b'",
                                             "date(at) in ('1970-01-01', null)",
                                             "not (at < '1970-01-01T09:00:01Z' or id is null)"};
    table_verb *verb = CHOOSE(&choices, verbs);
    const char *condition = CHOOSE(&choices, conditions);
    struct slice text = slice_of(condition ? condition : "");
    struct table_config config = {.folder = folder, .since = "-1", .explain = choose(&choices, 2)};
    config.as_of = choose(&choices, 2) ? "1970-01-03" : NULL;
    struct settings settings = trial_settings(&choices);
    settings.input.conditions = (struct text_list){&text, condition != NULL};
    return trial_run(settings, verb, &config, SLICE(""));
}

static size_t expired_count;

static bool see_expired(struct expiry_plan *plan, const char *path, bool is_needed,
                        struct error *error)
{
    (void)is_needed, (void)error;
    assert_true(slice_starts_with(slice_of(path), slice_of(plan->snapshot->folder)));
    assert_null(strstr(path, "/../"));
    expired_count++;
    return true;
}

/* The files of such a list are to be removed, so none may lie outside the table. */
static bool read_expired(const char *folder)
{
    struct error error;
    struct table_snapshot snapshot = {.folder = folder};
    struct expiry_plan plan = {.snapshot = &snapshot, .note = see_expired};
    expired_count = 0;
    assert_true(table_snapshot_load(&snapshot, TABLE_NEWEST, &error));
    bool is_read = iceberg_leftovers_note(&plan, &error);
    arena_release(&plan.arena);
    table_snapshot_release(&snapshot);
    return is_read && expired_count > 0;
}

void fuzz(struct slice choices, struct slice input)
{
    const char *folder = path_of("table");
    size_t chosen = choose(&choices, COUNT_OF(parts));
    assert_int_equal(mkdir(folder, 0700) | mkdir(path_of("table/metadata"), 0700), 0);
    assert_int_equal(
        mkdir(path_of("table/data"), 0700) | mkdir(path_of("table/data/_expired"), 0700), 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        write_file(path_of(parts[i].path), i == chosen ? input : sound_part(i));
    if (chosen == VECTOR_PART)
        write_vector(path_of(parts[chosen].path), input);
    if (chosen == EXPIRED_PART)
        assert_true(read_expired(folder) || !slice_equal(input, sound_part(chosen)));
    else if (!choices.size && slice_equal(input, sound_part(chosen)))
        assert_true(run_verb(choices, folder));
    else if (stays_inside(folder))
        run_verb(choices, folder);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_int_equal(remove(path_of(parts[i].path)), 0);
    assert_int_equal(remove(path_of("table/data/_expired")), 0);
    assert_int_equal(remove(path_of("table/data")), 0);
    assert_int_equal(remove(path_of("table/metadata")) | remove(folder), 0);
}
