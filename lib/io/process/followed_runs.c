#include "io/process/followed_runs.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "io/folder.h"
#include "io/process/followed.h"
#include "io/storage.h"

#define PREFIX "running-"
#define LARGE_STATE_NOTE "large-state"

static char note[PATH_MAX];

bool followed_run_begin(const char *tool, struct error *error)
{
    if (!followed()->run_notes)
        return true;
    snprintf(note, sizeof note, "%s/" PREFIX "%s.%ld", followed()->run_notes, tool, (long)getpid());
    return path_touch(note) || error_system(error, note, "create");
}

void followed_run_end(void)
{
    if (*note)
        unlink(note);
}

/* Without the note the batches are only smaller, so a failure is no error. */
void followed_run_note_large_state(void)
{
    char path[PATH_MAX];
    if (!followed()->run_notes)
        return;
    snprintf(path, sizeof path, "%s/" LARGE_STATE_NOTE, followed()->run_notes);
    path_touch(path);
}

bool followed_runs_had_large_state(const char *run_notes)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" LARGE_STATE_NOTE, run_notes);
    return access(path, F_OK) == 0;
}

bool followed_runs_check(const char *run_notes, struct error *error)
{
    struct storage_listing listing = {0};
    bool is_good = storage_list(run_notes, STORAGE_NAMES, &listing, error);
    if (!is_good)
        error_write_prefix(error, "could not be checked: ");
    for (size_t i = 0; is_good && i < listing.count; i++) {
        if (!slice_starts_with(listing.entries[i].name, SLICE(PREFIX)))
            continue;
        const char *tool = listing.entries[i].name.data + strlen(PREFIX);
        is_good = error_data(error,
                             "exited with status 0, but its %.*s did not succeed (if that is "
                             "meant, put ETIDE_JOB= before it)",
                             (int)strcspn(tool, "."), tool);
    }
    storage_listing_release(&listing);
    return is_good;
}
