/* A delete file that is for a whole partition is read once, and its positions are kept by path, in
 * a byte or two each. One that is for a single data file, or is too large to keep, is read whenever
 * it is needed. */
#include "lake/iceberg/deletes/positions.h"

#include "lake/iceberg/deletes/cache.h"
#include "lake/iceberg/deletes/entry_scan.h"
#include "lake/iceberg/path.h"
#include "value/number.h"

enum {
    BYTES_PER_POSITION = 4 /* With the room that a buffer has to spare. */
};

struct path_positions {
    struct map_key bare_path;
    struct buffer steps; /* From each position to the next, as zigzag numbers. */
    int64_t last;
};

struct kept_positions {
    struct cached base;
    struct map paths;
};

struct reading {
    const struct iceberg_plan *plan;
    const struct iceberg_entry *entry;
    const struct planned_file *only; /* If set, the positions in other files are passed over. */
};

static void release_kept(struct cached *cached)
{
    struct kept_positions *kept = (struct kept_positions *)cached;
    size_t cursor = 0;
    for (struct path_positions *path; (path = map_next(&kept->paths, &cursor));)
        buffer_release(&path->steps);
    map_release_items(&kept->paths);
    memory_free(kept);
}

/* NULL if they are not wanted. */
static struct path_positions *positions_for(const struct reading *reading,
                                            struct kept_positions *kept, const struct value *path)
{
    struct arena arena = {0};
    struct map_key key = map_key_of(iceberg_path_bare(value_text(path, &arena)));
    struct path_positions *found = map_find(&kept->paths, &key);
    if (!found && (!reading->only || slice_equal(key.bytes, reading->only->bare_path.bytes)))
        found = map_add_copy(&kept->paths, key, sizeof *found);
    arena_release(&arena);
    return found;
}

static bool refuse_row(struct file_scan *scan, struct error *error)
{
    error_write(error, ERROR_DATA, "the delete file is damaged: it has no valid file_path and pos");
    return file_scan_locate(scan, error);
}

static bool add_position(struct path_positions *positions, struct file_scan *scan,
                         struct error *error)
{
    const struct value *value = file_scan_value(scan, 1, error);
    struct number number;
    if (!value)
        return false;
    if (value->type != VALUE_NUMBER || !number_parse_short(value, &number) || number.scale ||
        number.coefficient < 0)
        return refuse_row(scan, error);
    bytes_put_zigzag(&positions->steps, number.coefficient - positions->last);
    positions->last = number.coefficient;
    return true;
}

static bool read_rows(const struct reading *reading, struct file_scan *scan,
                      struct kept_positions *kept, struct error *error)
{
    struct buffer last_path = {0};
    struct path_positions *positions = NULL;
    bool is_read = true;
    while (is_read && file_scan_next(scan)) {
        const struct value *path = file_scan_value(scan, 0, error);
        is_read = path != NULL;
        if (is_read && path->type != VALUE_STRING)
            is_read = refuse_row(scan, error);
        if (is_read && !slice_equal(value_spelling(path), buffer_slice(&last_path))) {
            last_path.size = 0;
            buffer_add(&last_path, value_spelling(path));
            positions = positions_for(reading, kept, path);
        }
        if (is_read && positions)
            is_read = add_position(positions, scan, error);
    }
    buffer_release(&last_path);
    return is_read;
}

static struct cached *read_positions(void *context, struct error *error)
{
    const struct reading *reading = context;
    struct data_type columns[] = {{.name = SLICE("file_path"),
                                   .kind = TYPE_STRING,
                                   .id = ICEBERG_PATH_FIELD_ID,
                                   .is_found_by_id = true},
                                  {.name = SLICE("pos"),
                                   .kind = TYPE_LONG,
                                   .id = ICEBERG_POSITION_FIELD_ID,
                                   .is_found_by_id = true}};
    struct data_type root = {.kind = TYPE_STRUCT, .children = columns, .count = COUNT_OF(columns)};
    struct file_scan scan = {.columns = &root};
    struct kept_positions *kept = memory_alloc(sizeof *kept);
    *kept = (struct kept_positions){.base = {.bytes = sizeof *kept, .release = release_kept}};
    bool is_read = entry_scan_open(&scan, reading->plan->metadata, reading->entry, error) &&
                   read_rows(reading, &scan, kept, error);
    file_scan_release(&scan);
    if (!is_read) {
        release_kept(&kept->base);
        return NULL;
    }
    size_t cursor = 0;
    for (const struct path_positions *path; (path = map_next(&kept->paths, &cursor));)
        kept->base.bytes += sizeof *path + path->bare_path.bytes.size + path->steps.capacity;
    return &kept->base;
}

/* A position past the file's end deletes nothing. */
static void add_rows(const struct cached *cached, const struct planned_file *file, uint64_t rows,
                     struct row_set *deleted)
{
    const struct path_positions *positions =
        map_find(&((const struct kept_positions *)cached)->paths, &file->bare_path);
    if (!positions)
        return;
    struct byte_reader steps = {.rest = buffer_slice(&positions->steps)};
    for (int64_t row = 0; steps.rest.size;) {
        row += bytes_take_zigzag(&steps);
        if ((uint64_t)row < rows)
            row_set_add(deleted, (uint64_t)row);
    }
}

static bool apply_alone(struct reading reading, uint64_t rows, struct row_set *deleted,
                        struct error *error)
{
    struct cached *read = read_positions(&reading, error);
    if (!read)
        return false;
    add_rows(read, reading.only, rows, deleted);
    release_kept(read);
    return true;
}

static bool apply_shared(struct reading reading, uint64_t rows, struct row_set *deleted,
                         struct error *error)
{
    struct delete_cache *cache = reading.plan->cache;
    const struct iceberg_entry *entry = reading.entry;
    if ((uint64_t)entry->rows > delete_cache_limit(cache) / BYTES_PER_POSITION)
        return apply_alone(reading, rows, deleted, error);
    struct cache_request request = {
        .key = {CONTENT_POSITIONS, hash_checksum(entry->path), (uint64_t)entry->rows},
        .most_bytes = (size_t)entry->rows * BYTES_PER_POSITION,
        .make = read_positions,
        .context = &(struct reading){reading.plan, entry, NULL}};
    struct cached *kept = delete_cache_borrow(cache, &request, error);
    if (!kept)
        return false;
    add_rows(kept, reading.only, rows, deleted);
    delete_cache_give_back(cache, kept);
    return true;
}

bool iceberg_positions_load(const struct iceberg_plan *plan, const struct planned_file *file,
                            uint64_t rows, struct row_set *deleted, struct error *error)
{
    const struct delete_list *own = &file->positions, *shared = &file->partition->positions;
    for (size_t i = 0; i < own->count; i++)
        if (!apply_alone((struct reading){plan, own->entries[i], file}, rows, deleted, error))
            return false;
    for (size_t i = delete_list_first(shared, file); i < shared->count; i++)
        if (!apply_shared((struct reading){plan, shared->entries[i], file}, rows, deleted, error))
            return false;
    return true;
}
