#include "lake/recognise.h"

#include <fnmatch.h>
#include <stdio.h>

#include "lake/catalog.h"
#include "lake/table_format.h"
#include "lake/writer_lease.h"

enum {
    FORMAT_COUNT = 3
};

/* A table of the other formats may keep Iceberg's metadata too, which can lag behind its own. */
static const struct table_format *const formats[FORMAT_COUNT + 1] = {&delta_format, &paimon_format,
                                                                     &iceberg_format, NULL};

static bool has_entry(const struct storage_listing *listing, const char *pattern)
{
    for (size_t i = 0; i < listing->count; i++)
        if (fnmatch(pattern, listing->entries[i].name.data, 0) == 0)
            return true;
    return false;
}

static bool look_for_log(const char *folder, const struct table_format *format,
                         enum storage_kind *kind, struct error *error)
{
    struct buffer log = {0};
    struct storage_status status;
    buffer_printf(&log, "%s/%s", folder, format->log_folder);
    bool is_answered = storage_stat(buffer_text(&log), &status, error);
    buffer_release(&log);
    *kind = status.kind;
    return is_answered;
}

bool table_may_be_at(const char *folder)
{
    enum storage_kind kind = STORAGE_ABSENT;
    for (size_t i = 0; kind == STORAGE_ABSENT && formats[i]; i++)
        look_for_log(folder, formats[i], &kind, &(struct error){0});
    return kind != STORAGE_ABSENT;
}

/* As in data/day=1/00000-0-UUID.parquet. */
static bool is_iceberg_data_file(const char *path)
{
    struct uuid uuid = {0};
    if (!strstr(path, "/data/") || !slice_ends_with(slice_of(path), SLICE(".parquet")))
        return false;
    int found = sscanf(strrchr(path, '/'), "/%*5[0-9]-%*[0-9]-%36[0-9a-f-]", uuid.text);
    return found == 1 && strlen(uuid.text) == sizeof uuid.text - 1;
}

bool table_names_data_file(const char *path)
{
    return writer_lease_names(slice_of(path)) || is_iceberg_data_file(path);
}

static bool is_surely_without_log(const char *folder, const struct table_format *format)
{
    struct storage_listing listing = {0};
    bool is_sure = storage_list(folder, STORAGE_NAMES, &listing, &(struct error){0}) &&
                   !has_entry(&listing, format->log_folder);
    storage_listing_release(&listing);
    return is_sure;
}

static const struct table_format *format_named_by(const char *path, struct buffer *folder)
{
    for (size_t i = 0; formats[i]; i++)
        if (formats[i]->is_named_by && formats[i]->is_named_by(path, folder))
            return formats[i];
    return NULL;
}

bool table_is_named_by(const char *path)
{
    struct buffer folder = {0};
    bool is_named = format_named_by(path, &folder) != NULL;
    buffer_release(&folder);
    return is_named;
}

const char *table_folder_of(const char *path, struct buffer *folder)
{
    return format_named_by(path, folder) ? buffer_text(folder) : path;
}

/* Sets *format to that of the table in the folder, or to NULL if there is none.
 *
 * An object store may refuse to say whether a format's log is there, as a bucket for Iceberg tables
 * does of Delta Lake's. A table of a later format then counts only if the folder's listing shows
 * that there is no such log, since it might be a copy that lags. Otherwise the refusal is the
 * error. A local failure is left for whatever is opened next to meet again. */
static bool find_format(const char *folder, const struct table_format **format, struct error *error)
{
    struct buffer ignored = {0};
    *format = table_catalog_keeps(folder) ? &iceberg_format : format_named_by(folder, &ignored);
    buffer_release(&ignored);
    bool is_refused[FORMAT_COUNT] = {false};
    struct error refusals[FORMAT_COUNT];
    size_t tried = 0;
    for (; !*format && formats[tried]; tried++) {
        const struct table_format *each = formats[tried];
        enum storage_kind kind;
        is_refused[tried] =
            !look_for_log(folder, each, &kind, &refusals[tried]) && storage_is_remote(folder);
        if (kind == STORAGE_FOLDER && (!each->is_at || each->is_at(folder)))
            *format = each;
    }
    for (size_t i = 0; i < tried; i++) {
        if (is_refused[i] && !(*format && is_surely_without_log(folder, formats[i]))) {
            *error = refusals[i];
            return false;
        }
    }
    return true;
}

const struct table_format *table_format_at(const char *folder, struct error *error)
{
    const struct table_format *format;
    if (!find_format(folder, &format, error))
        return NULL;
    return format ? format : &delta_format;
}

struct slice table_folder_in(const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct slice next = {slash + 1, strcspn(slash + 1, "/")};
        for (size_t i = 0; *slice_end(next) && formats[i]; i++)
            if (slice_equal(next, slice_of(formats[i]->log_folder)))
                return slice_between(path, slash + 1);
    }
    return SLICE("");
}

bool table_is_at(const char *folder)
{
    const struct table_format *format;
    return find_format(folder, &format, &(struct error){0}) && format;
}

bool table_is_in(const char *folder, const struct storage_listing *listing)
{
    for (size_t i = 0; formats[i]; i++)
        if (has_entry(listing, formats[i]->log_folder) &&
            (!formats[i]->is_at || formats[i]->is_at(folder)))
            return true;
    return false;
}

static bool has_entry_in(const char *folder, const char *inner, const char *pattern)
{
    struct buffer path = {0};
    struct storage_listing listing = {0};
    buffer_printf(&path, "%s/%s", folder, inner);
    bool is_found = storage_list(buffer_text(&path), STORAGE_NAMES, &listing, &(struct error){0}) &&
                    has_entry(&listing, pattern);
    storage_listing_release(&listing);
    buffer_release(&path);
    return is_found;
}

const char *table_unread_kind(const char *folder, const struct storage_listing *listing)
{
    static const struct {
        const char *kind, *folder, *file;
    } signs[] = {{"a Hudi table, which cannot be read yet", ".hoodie", "hoodie.properties"},
                 {"a Paimon table that has lost its schemas", "manifest", "manifest-list-*"}};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (has_entry(listing, signs[i].folder) &&
            has_entry_in(folder, signs[i].folder, signs[i].file))
            return signs[i].kind;
    return NULL;
}
