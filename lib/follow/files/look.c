/* A folder is not listed in one instant. A file that is renamed meanwhile can be missed, and would
 * seem to be lost. So whenever a listing has a surprise, it counts only if a second one agrees. */
#include "follow/files/look.h"

#include "follow/files/index.h"
#include "follow/files/listing.h"
#include "follow/files/match.h"

enum {
    STRICT_TRIES = 3,
    MOST_TRIES = 6
};

/* `first` may have had strays and gone files added, after its `listed` own. */
static bool agree(const struct tracked_list *first, size_t listed,
                  const struct tracked_list *second, bool allows_more)
{
    struct file_index index = {0};
    for (size_t i = 0; i < second->count; i++)
        file_index_add_identity(&index, second->items[i]);
    bool agrees = allows_more || second->count == listed;
    for (size_t i = 0; agrees && i < listed; i++) {
        const struct tracked_file *file = first->items[i];
        const struct tracked_file *again = file_index_find_identity(&index, &file->status);
        agrees = again && strcmp(again->path, file->path) == 0 &&
                 again->status.size >= file->status.size;
    }
    file_index_release(&index);
    return agrees;
}

/* In a busy folder new files never stop coming. They are let pass after a few tries, unless one of
 * them might be a file that seems to have gone. */
static enum content_result check_listing(const struct tracked_list *found, size_t listed,
                                         const struct follow_request *request, bool allows_more,
                                         struct error *error)
{
    struct listing again = {0};
    enum content_result result = CONTENT_FAILED;
    if (listing_make(&again, request, error))
        result = agree(found, listed, &again.files, allows_more) ? CONTENT_OK : CONTENT_CHANGED;
    tracked_list_release(&again.files);
    return result;
}

static bool report(const struct findings *findings, const struct follow_request *request,
                   struct error *error)
{
    struct text_list losses = findings->losses;
    if (losses.count && !request->config->accepts_loss && !request->only_reads) {
        error_write(error, ERROR_DATA, "%s; put it back, or go on without with --accept-loss",
                    losses.items[0].data);
        if (losses.count > 1)
            error_write_note(error, "%zu files have lost records", losses.count);
        return false;
    }
    if (findings->edits.count && !request->config->accepts_loss && !request->only_reads)
        return error_data(error,
                          "%s was changed where it had been read. With --accept-loss the job goes "
                          "on after the last record that it took, without those changes; with "
                          "--reread it takes all of the file again",
                          findings->edits.items[0].data);
    for (size_t i = 0; i < findings->edits.count; i++)
        reporter_warn(request->reporter,
                      "%s was changed where it had been read, and those changes are passed over",
                      findings->edits.items[i].data);
    for (size_t i = 0; i < losses.count; i++)
        reporter_warn(request->reporter, "%s", losses.items[i].data);
    for (size_t i = 0; i < findings->warnings.count; i++)
        reporter_warn(request->reporter, "%s", findings->warnings.items[i].data);
    return true;
}

static enum content_result try_look(struct tracked_list *files,
                                    const struct follow_request *request, bool is_strict,
                                    struct error *error)
{
    struct listing listing = {0};
    struct findings findings = {0};
    enum content_result result =
        listing_make(&listing, request, error) ? CONTENT_OK : CONTENT_FAILED;
    size_t listed = listing.files.count;
    if (result == CONTENT_OK)
        result = match_files(&listing.files, files, request->config, &findings, error);
    if (result == CONTENT_OK && findings.has_surprises &&
        !storage_is_remote(request->names.items[0].data))
        result = check_listing(&listing.files, listed, request,
                               !is_strict && !findings.losses.count, error);
    if (result == CONTENT_OK && !report(&findings, request, error))
        result = CONTENT_FAILED;
    if (result == CONTENT_OK && listing.has_folder_fields && !files->count)
        reporter_warn(request->reporter, "the NAME=VALUE folders of SOURCE do not become fields, "
                                         "since a batch has only the files' own bytes");
    if (result == CONTENT_OK) {
        struct tracked_list old = *files;
        *files = listing.files;
        listing.files = old;
    }
    tracked_list_release(&listing.files);
    arena_release(&findings.arena);
    return result;
}

enum content_result look_at_files(struct tracked_list *files, const struct follow_request *request,
                                  struct error *error)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        enum content_result result = try_look(files, request, tries < STRICT_TRIES, error);
        if (result == CONTENT_OK || result == CONTENT_FAILED)
            return result;
    }
    return CONTENT_CHANGED;
}
