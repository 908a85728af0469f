/* Commits to a table that has no catalog. Whoever makes vN+1.metadata.json first has committed.
 *
 * Old metadata files may be removed, so a writer that was held up could make one of them again. Its
 * file would not be the highest. So one that does not find its own file highest looks for its
 * commit in the newest metadata. */
#include "lake/iceberg/write/proposal.h"

#include <stdlib.h>

#include "base/machine.h"
#include "base/text/path.h"
#include "base/text/utf8.h"
#include "io/compressor.h"
#include "io/folder.h"
#include "lake/iceberg/current.h"
#include "lake/iceberg/path.h"
#include "lake/iceberg/upkeep/properties.h"
#include "lake/iceberg/write/document.h"
#include "value/time/calendar.h"

enum {
    USUAL_METADATA_KEPT = 100,
    MOST_HINTS = 10
};

#define HINT "version-hint.text"

static const char *path_of(struct buffer *path, const char *folder, struct slice name)
{
    path->size = 0;
    buffer_printf(path, "%s/" ICEBERG_METADATA "/%.*s", folder, SLICE_ARGS(name));
    return buffer_text(path);
}

static struct slice without_last_slashes(struct slice path)
{
    while (path.size > 1 && slice_ends_with(path, SLICE("/")))
        path.size--;
    return path;
}

static bool is_at_its_location(const char *folder, const struct iceberg_metadata *metadata)
{
    struct buffer path = {0};
    bool is_there = iceberg_path_locate(&(struct iceberg_metadata){.path = metadata->path},
                                        metadata->location, &path, &(struct error){0});
    if (is_there && (storage_is_remote(folder) || storage_is_remote(buffer_text(&path))))
        is_there = slice_equal(without_last_slashes(slice_of(folder)),
                               without_last_slashes(buffer_slice(&path)));
    else if (is_there)
        is_there = storage_is_same_file(folder, buffer_text(&path));
    buffer_release(&path);
    return is_there;
}

static bool has_only_versioned_names(const struct iceberg_metadata *metadata)
{
    const json_t *log = json_object_get(metadata->json, "metadata-log");
    bool is_versioned = iceberg_version_of_name(path_name(slice_of(metadata->path))) >= 0;
    for (size_t i = 0; is_versioned && i < json_array_size(log); i++)
        is_versioned = iceberg_version_of_name(
                           path_name(tree_text_at(json_array_get(log, i), "metadata-file"))) >= 0;
    return is_versioned && !metadata->doubt;
}

/* Some catalogs name their files by version too, but they write no hint. */
static const char *sign_of_catalog(const char *folder, const struct iceberg_metadata *metadata)
{
    if (!has_only_versioned_names(metadata))
        return "its metadata files are not all named vN.metadata.json";
    if (document_property(metadata->json, "write.metadata.path").size)
        return "it has write.metadata.path set";
    if (document_property_is(metadata->json, ICEBERG_CATALOG_PROPERTY, "none"))
        return NULL;
    struct buffer path = {0};
    bool has_hint = storage_kind_at(path_of(&path, folder, SLICE(HINT))) == STORAGE_FILE;
    buffer_release(&path);
    return has_hint ? NULL : "it has no " HINT;
}

#define USE_THE_CATALOG "write to it with --catalog URL, or pipe etable read into a new table"

bool iceberg_folder_check(const char *folder, const struct iceberg_metadata *metadata,
                          struct error *error)
{
    if (iceberg_is_metadata_name(slice_of(folder)))
        return error_data(error,
                          "%s: a metadata file can only be read; to write to the table, name its "
                          "folder, or use --catalog URL if it has a catalog",
                          folder);
    const char *sign = sign_of_catalog(folder, metadata);
    if (sign)
        return error_data(error,
                          "%s: the table may belong to a catalog, which would not see this change, "
                          "since %s; " USE_THE_CATALOG,
                          folder, sign);
    if (!is_at_its_location(folder, metadata))
        return error_data(error,
                          "%s: the table has been moved or copied from %s, where other engines "
                          "would look for its files; write to it there, or pipe etable read into a "
                          "new table",
                          folder, phrase_quoted(metadata->location).text);
    return true;
}

/* Other engines take what follows ? or # in a URL for something else, so such a path stays one. */
json_t *iceberg_folder_location(const char *folder, struct error *error)
{
    struct buffer path = {0};
    json_t *location = NULL;
    if (storage_is_remote(folder))
        buffer_add(&path, without_last_slashes(slice_of(folder)));
    else if (!folder_add_real_path(&path, folder, error))
        return NULL;
    bool needs_scheme = *path.data == '/' && !strpbrk(buffer_text(&path), "?#");
    if (utf8_valid(buffer_slice(&path)))
        location = json_sprintf("%s%s", needs_scheme ? "file://" : "", buffer_text(&path));
    else
        error_write(error, ERROR_DATA, "%s: an Iceberg table's path must be UTF-8", folder);
    buffer_release(&path);
    return location;
}

static size_t count_kept(const json_t *document)
{
    int64_t kept = document_property_number(document, ICEBERG_METADATA_KEPT, USUAL_METADATA_KEPT);
    return (size_t)MAX(kept, 1);
}

static void log_former_file(json_t *next, const struct iceberg_metadata *base)
{
    json_t *log = json_array();
    json_array_extend(log, json_object_get(next, "metadata-log"));
    json_t *path = json_sprintf("%.*s/" ICEBERG_METADATA "/%.*s",
                                SLICE_ARGS(without_last_slashes(base->location)),
                                SLICE_ARGS(path_name(slice_of(base->path))));
    json_array_append_new(log,
                          json_pack("{s:I,s:o}", "timestamp-ms",
                                    (json_int_t)tree_integer_at(base->json, "last-updated-ms", 0),
                                    "metadata-file", path));
    while (json_array_size(log) > count_kept(next))
        json_array_remove(log, 0);
    json_object_set_new(next, "metadata-log", log);
}

static bool put_document(const char *path, const json_t *document, bool is_compressed,
                         struct storage_receipt *receipt, struct error *error)
{
    struct compressor *compressor = NULL;
    if (is_compressed && !compressor_open("metadata.gz", &compressor, error))
        return false;
    struct buffer text = {0};
    tree_write(&text, document);
    struct slice bytes = buffer_slice(&text);
    if (compressor)
        bytes = compressor_take(compressor, bytes, COMPRESSOR_FINISH);
    bool is_put = storage_put_if_absent(path, (struct storage_content){.pieces = {&bytes, 1}},
                                        receipt, error);
    compressor_close(compressor);
    buffer_release(&text);
    return is_put;
}

/* What is in the folder once our file has been made. */
struct aftermath {
    const char *folder;
    struct storage_listing listing;
    int64_t highest;
    struct buffer path;
};

static bool look(struct aftermath *self, struct error *error)
{
    storage_listing_release(&self->listing);
    self->listing = (struct storage_listing){0};
    path_of(&self->path, self->folder, SLICE(""));
    self->path.size--;
    if (!storage_list(buffer_text(&self->path), STORAGE_NAMES, &self->listing, error))
        return false;
    for (size_t i = 0; i < self->listing.count; i++) {
        int64_t version = iceberg_version_of_name(self->listing.entries[i].name);
        self->highest = MAX(self->highest, version);
    }
    return true;
}

static enum commit_fate find_fate(const struct proposal *proposal, struct error *error)
{
    struct iceberg_metadata *newest;
    if (!iceberg_find_current(proposal->folder, NULL, &newest, error))
        return FATE_UNKNOWN;
    enum commit_fate fate = proposal->commit.fate(&proposal->commit, newest ? newest->json : NULL);
    iceberg_metadata_release(newest);
    if (fate == FATE_UNKNOWN)
        error_write(error, ERROR_DATA, "%s: other writers have moved on, and expired snapshots",
                    proposal->folder);
    return fate;
}

/* Some readers trust the hint, so whoever writes it makes sure that no newer version has come. */
static bool write_hint(struct aftermath *self, struct error *error)
{
    struct buffer digits = {0};
    bool is_written = true;
    int64_t hinted = -1;
    for (int i = 0; is_written && hinted < self->highest && i < MOST_HINTS; i++) {
        hinted = self->highest;
        digits.size = 0;
        buffer_add_integer(&digits, hinted);
        struct slice text = buffer_slice(&digits);
        is_written = storage_put(path_of(&self->path, self->folder, SLICE(HINT)),
                                 (struct storage_content){.pieces = {&text, 1}}, error) &&
                     look(self, error);
    }
    buffer_release(&digits);
    return is_written;
}

/* What cannot be removed now is left to the next commit. */
static void remove_old_files(struct aftermath *self, int64_t oldest_kept)
{
    for (size_t i = 0; i < self->listing.count; i++) {
        struct slice name = self->listing.entries[i].name;
        int64_t version = iceberg_version_of_name(name);
        if (version >= 0 && version < oldest_kept)
            storage_remove(path_of(&self->path, self->folder, name), &(struct error){0});
    }
}

static bool confirm(const struct proposal *proposal, struct aftermath *after, int64_t version,
                    struct storage_receipt *receipt, struct error *error)
{
    enum commit_fate fate = FATE_UNKNOWN;
    if (look(after, error))
        fate = after->highest == version ? FATE_LANDED : find_fate(proposal, error);
    *receipt = (struct storage_receipt){.is_visible = fate == FATE_LANDED,
                                        .is_taken = fate == FATE_BEATEN || fate == FATE_OPEN,
                                        .is_in_doubt = fate == FATE_UNKNOWN};
    return !receipt->is_in_doubt;
}

bool iceberg_folder_commit(const struct proposal *proposal, struct storage_receipt *receipt,
                           struct error *error)
{
    const struct iceberg_metadata *base = proposal->base;
    int64_t version = base ? iceberg_version_of_name(path_name(slice_of(base->path))) + 1 : 1;
    json_t *next = document_apply(base ? base->json : NULL, proposal->commit.updates,
                                  machine_wall_clock() / MILLISECOND);
    if (base)
        log_former_file(next, base);
    /* All writers must choose the same name, so it depends only on the base. */
    bool is_compressed =
        base && document_property_is(base->json, "write.metadata.compression-codec", "gzip");
    struct buffer path = {0};
    buffer_printf(&path, "%s/" ICEBERG_METADATA "/v%lld%s.metadata.json", proposal->folder,
                  (long long)version, is_compressed ? ".gz" : "");

    struct aftermath after = {.folder = proposal->folder, .highest = version};
    bool is_settled = put_document(buffer_text(&path), next, is_compressed, receipt, error);
    if (is_settled && receipt->is_visible) {
        is_settled = confirm(proposal, &after, version, receipt, error);
        if (receipt->is_taken)
            storage_remove(buffer_text(&path), &(struct error){0});
    }
    if (is_settled && receipt->is_visible) {
        is_settled = write_hint(&after, error);
        if (is_settled && document_property_is(next, ICEBERG_REMOVES_METADATA, "true"))
            remove_old_files(&after, version - (int64_t)count_kept(next));
    }
    storage_listing_release(&after.listing);
    buffer_release(&after.path);
    buffer_release(&path);
    json_decref(next);
    return is_settled;
}
