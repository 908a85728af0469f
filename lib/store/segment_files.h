/* The files of segments (store/segments.h) in a state's folder, which its batches share.
 *
 * A segment is named for its ID, which is a checksum of its contents. So a rerun writes the same
 * file again, and no run replaces one that a kept state needs. New segments are published before
 * the state that lists them, and a segment is removed only once no state does. A crash therefore
 * leaves at worst a file too many, which the next run removes. */
#ifndef ETIDE_STORE_SEGMENT_FILES_H
#define ETIDE_STORE_SEGMENT_FILES_H

#include "base/arena.h"
#include "io/output.h"

/* Zeroed, it says that every table is to be saved whole. */
struct segment_files {
    const char *folder;
    size_t block_size;
    bool is_for_every_table; /* However small: for tests. */
    struct output **outputs; /* The new segments. */
    size_t count, capacity;
    struct arena arena;
};

/* `folder` is borrowed. */
void segment_files_init(struct segment_files *files, const char *folder);

const char *segment_files_path(const char *folder, uint64_t id, struct arena *arena);

/* Starts a new segment, which `files` owns. NULL on failure. Once it is written, give it its ID, or
 * drop it. */
struct output *segment_files_begin(struct segment_files *files, struct error *error);
void segment_files_name_last(struct segment_files *files, uint64_t id);
void segment_files_drop_last(struct segment_files *files);

/* As for a staged output. */
bool segment_files_prepare(struct segment_files *files, struct error *error);
bool segment_files_publish(struct segment_files *files, struct error *error);
void segment_files_release(struct segment_files *files);

/* Removes the segments that no state in the folder lists. If one of those cannot be read, all are
 * left for a later run. */
void segment_files_sweep(const char *folder);

#endif
