/* Where files are kept: a few operations, which an object store has as well as a disk. So there is
 * no rename, append or lock here, and a file appears whole or not at all.
 *
 * The path chooses the storage. Any thread may call these. A failure fills `error` and also leaves
 * the nearest code in errno, for a caller that words its own message. */
#ifndef ETIDE_IO_STORAGE_H
#define ETIDE_IO_STORAGE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

enum storage_kind {
    STORAGE_ABSENT,
    STORAGE_FILE,
    STORAGE_FOLDER,
    STORAGE_OTHER /* A pipe or a device, which might never end; in a listing, a link too. */
};

struct storage_status {
    enum storage_kind kind;
    uint64_t size;
    /* Nanoseconds since 1970. A program can set `modified` back, but not `changed`. An object
     * store has no such time, and there `changed` is a number that differs with the contents. */
    int64_t modified, changed;
    uint64_t identity[2]; /* The same for every path that leads to one file. */
};

struct storage_entry {
    struct slice name; /* It ends in NUL. */
    struct storage_status status;
};

/* A folder's entries, in no useful order. A zeroed listing is empty. */
struct storage_listing {
    struct storage_entry *entries;
    size_t count, capacity;
    struct arena arena;
};

enum storage_detail {
    STORAGE_NAMES, /* The statuses are left zero, which on a disk spares a call for each. */
    STORAGE_STATUSES
};

/* An open file, from which any range of bytes can be read, by several threads at once. */
struct storage_reader {
    /* Reads all of the range. The error does not name the file. */
    bool (*read)(struct storage_reader *reader, uint64_t offset, void *to, size_t size,
                 struct error *error);
    /* Optional, for a storage that is far away: this range will be read soon, in order and perhaps
     * in parts, so it may be fetched meanwhile. It returns at once. */
    void (*will_read)(struct storage_reader *reader, uint64_t offset, uint64_t size);
    void (*close)(struct storage_reader *reader);
    struct storage_status status;
};

/* A whole file, whose length is therefore known before it is sent. */
struct storage_content {
    struct text_list pieces;
    bool makes_folders; /* Otherwise a storage that has folders fails if one is missing. */
};

/* What became of storage_put_if_absent. It is filled in even if that fails. */
struct storage_receipt {
    bool is_taken;    /* Another file has the name. That is no failure. */
    bool is_visible;  /* Ours has it, and others can read it. */
    bool is_in_doubt; /* Whether ours has it could not be found out. */
};

/* One kind of storage. The functions below say what each operation does. */
struct storage {
    struct storage_reader *(*open_range)(const char *path, struct error *error);
    bool (*put)(const char *path, struct storage_content content, struct error *error);
    bool (*put_if_absent)(const char *path, struct storage_content content,
                          struct storage_receipt *receipt, struct error *error);
    bool (*list)(const char *folder, enum storage_detail detail, struct storage_listing *listing,
                 struct error *error);
    bool (*list_below)(const char *folder, struct storage_listing *listing, struct error *error);
    bool (*list_after)(const char *folder, const char *name, struct storage_listing *listing,
                       struct error *error);
    bool (*stat)(const char *path, struct storage_status *status, struct error *error);
    bool (*identify)(const char *path, struct storage_status *status, struct error *error);
    bool (*remove)(const char *path, struct error *error);
};

extern const struct storage local_storage, s3_storage;

/* Whether the path is in an object store, where each operation is a request over the network. */
bool storage_is_remote(const char *path);

/* NULL on failure; errno is then ENOENT if there is no such file. */
struct storage_reader *storage_open_range(const char *path, struct error *error);

/* Takes "PATH: " off the front of a failure's message, for a caller that names the file itself.
 * False. */
bool storage_unname(const char *path, struct error *error);

/* Replaces any file that is there, durably. */
bool storage_put(const char *path, struct storage_content content, struct error *error);

/* Of several writers that race for one path, just one gets it. */
bool storage_put_if_absent(const char *path, struct storage_content content,
                           struct storage_receipt *receipt, struct error *error);

/* Fails if the store lets a second writer have a path too, as some imitations of S3 do. It writes
 * and removes a file at `path`, which must be free. */
bool storage_check_exclusion(const char *path, struct error *error);

/* A folder that is not there is empty. Release the listing in any case. */
bool storage_list(const char *folder, enum storage_detail detail, struct storage_listing *listing,
                  struct error *error);

/* Every file below a remote folder, at any depth, with its status. A name is the path from the
 * folder, as in day=1/part.parquet. This takes one request for each thousand files. */
bool storage_list_below(const char *folder, struct storage_listing *listing, struct error *error);

/* The entries of a remote folder whose names sort after `name`, and perhaps others. */
bool storage_list_after(const char *folder, const char *name, struct storage_listing *listing,
                        struct error *error);

/* The name is not copied. */
void storage_listing_add(struct storage_listing *listing, struct storage_entry entry);
void storage_listing_release(struct storage_listing *listing);

/* It follows links. The kind is STORAGE_ABSENT if nothing is there, and also on failure. */
bool storage_stat(const char *path, struct storage_status *status, struct error *error);

/* As storage_stat, for a caller that needs only the identity. An object's follows from its path, so
 * no request is made, and it is taken to be a file. */
bool storage_identify(const char *path, struct storage_status *status, struct error *error);

/* It succeeds if the file was not there. */
bool storage_remove(const char *path, struct error *error);

/* Calls `work` for each index below `count`, until it fails. If `folder` is remote, several calls
 * run at once on other threads, since each mostly waits; and their memory is not charged. */
bool storage_for_each(const char *folder, size_t count,
                      bool (*work)(void *context, size_t index, struct error *error), void *context,
                      struct error *error);

/* What is at the path; STORAGE_ABSENT also if that cannot be found out. */
enum storage_kind storage_kind_at(const char *path);

/* Whether both are of one file that is there. */
bool storage_have_same_identity(const struct storage_status *a, const struct storage_status *b);

/* Whether both paths lead to one file that is there. */
bool storage_is_same_file(const char *a, const char *b);

/* As storage_stat, but it fails if nothing is there. */
bool storage_require(const char *path, struct storage_status *status, struct error *error);

/* Appends the whole of a file. With `is_absent`, a missing file sets that and is no failure. */
bool storage_read_all(const char *path, struct buffer *out, bool *is_absent, struct error *error);

#endif
