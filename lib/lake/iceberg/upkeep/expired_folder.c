#include "lake/iceberg/upkeep/expired_folder.h"

#include <stdlib.h>

#include "base/machine.h"
#include "base/text/path.h"
#include "base/uuid.h"
#include "format/avro/datum.h"
#include "format/avro/writer.h"
#include "io/storage.h"
#include "value/time/calendar.h"

#define FOLDER "data/_expired"
#define INTENT_ENDING ".intent.avro"
#define SCHEMA \
    "{\"type\":\"record\",\"name\":\"expired\",\"fields\":[{\"name\":\"path\",\"type\":" \
    "\"string\"}]}"

enum {
    TIME_DIGITS = 15
};

bool expired_folder_write(const char *table, struct expired_file file, struct buffer *path,
                          struct error *error)
{
    struct buffer value = {0};
    struct avro_writer writer;
    tree_write(&value, file.value);
    avro_writer_begin(&writer, SLICE(SCHEMA),
                      &(struct avro_pair){slice_of(file.key), buffer_slice(&value)}, 1);
    for (size_t i = 0; i < file.paths.count; i++) {
        avro_put_bytes(&writer.block, file.paths.items[i]);
        avro_writer_end_record(&writer);
    }
    struct slice bytes = avro_writer_finish(&writer);
    buffer_printf(path, "%s/" FOLDER "/%0*lld-%s%s", table, TIME_DIGITS,
                  (long long)(machine_wall_clock() / MILLISECOND), uuid_random().text,
                  file.kind == EXPIRED_INTENT ? INTENT_ENDING : ".avro");
    bool is_written = storage_put(
        buffer_text(path), (struct storage_content){{&bytes, 1}, .makes_folders = true}, error);
    avro_writer_release(&writer);
    buffer_release(&value);
    return is_written;
}

static bool is_of_kind(struct slice name, enum expired_kind kind)
{
    if (strspn(name.data, "0123456789") != TIME_DIGITS || name.data[TIME_DIGITS] != '-' ||
        !slice_ends_with(name, SLICE(".avro")))
        return false;
    return slice_ends_with(name, SLICE(INTENT_ENDING)) == (kind == EXPIRED_INTENT);
}

bool expired_folder_list(const char *table, enum expired_kind kind, struct text_list *paths,
                         struct arena *arena, struct error *error)
{
    struct buffer path = {0};
    struct storage_listing listing = {0};
    buffer_printf(&path, "%s/" FOLDER, table);
    size_t folder_size = path.size;
    bool is_listed = storage_list(buffer_text(&path), STORAGE_NAMES, &listing, error);
    for (size_t i = 0; i < listing.count; i++) {
        if (!is_of_kind(listing.entries[i].name, kind))
            continue;
        path.size = folder_size;
        buffer_printf(&path, "/%s", listing.entries[i].name.data);
        arena_append(arena, paths, arena_copy(arena, buffer_slice(&path)));
    }
    if (paths->count)
        qsort(paths->items, paths->count, sizeof *paths->items, slice_compare_at);
    storage_listing_release(&listing);
    buffer_release(&path);
    return is_listed;
}

int64_t expired_folder_time_of(const char *path)
{
    return strtoll(path_name(slice_of(path)).data, NULL, 10);
}
