/* Where efollow's records come from: files, a Kafka topic, a PostgreSQL slot or a table.
 *
 * A source has one or more lanes, such as partitions or live files. Each lane is a run of records
 * in a fixed order. The driver makes these calls, all on one thread:
 *
 *     open                     with the position after the last done batch
 *     look                     fixes how far each lane goes for now
 *     peek and take, in turns  until the batch is full, or every lane is at that end
 *     position                 is saved together with a copy of the batch
 *     keep_alive               about once a second, while COMMAND runs or the driver waits
 *     confirm                  once the batch is done, and that is saved
 *
 * It goes on from `peek` while there is more before those ends, and otherwise from `look`. A batch
 * is run again from its copy, so a source does not have to give the same records twice. After a
 * failed call, the only one that follows is `close`. */
#ifndef ETIDE_FOLLOW_SOURCE_H
#define ETIDE_FOLLOW_SOURCE_H

#include <jansson.h>

#include "base/reporter.h"
#include "follow/config.h"

/* One or more whole records, each with its line end. All of it is borrowed until the next `peek` or
 * `take` on that lane. */
struct piece {
    struct slice text;
    /* What a batch of such records must start with, such as a CSV header; and a word for their
     * format. A batch ends where either changes. Both may be empty for NDJSON. */
    struct slice heading, format;
    /* The source's own time for all of `text`, if it has one. Lanes are merged by it, unless -t
     * names a field. */
    bool has_time;
    int64_t time;
    const struct dialect *dialect; /* Where its records end. NULL for NDJSON. */
    bool is_indivisible;           /* It is not text, and must be taken whole: an Avro block. */
    /* `text` is not records but the next bytes of a file that cannot be cut, such as Parquet. Such
     * a file is a batch by itself, and `ends_file` marks its last piece. */
    bool is_whole_file, ends_file;
};

struct batch_file;

enum peek_result {
    PEEK_PIECE,
    PEEK_END, /* The lane has nothing more before the end that `look` found. */
    /* It has, but cannot give that now, as during an outage. Wait a second or so before saying it.
     * The batch ends here, so that the other lanes do not run ahead of this one. */
    PEEK_STALLED,
    PEEK_FAILED
};

struct follow_source {
    const struct follow_source_type *type;
    size_t lane_count; /* Only `look` changes it. */
    /* Set by `look`. False if some of the source could not be reached, so that its ends are not
     * known to be all there is. Say why in `trouble`: the driver warns once and tries again, and
     * under --once it fails after a while. */
    bool is_end_confirmed;
    struct error trouble;
};

struct follow_request {
    const struct follow_config *config;
    struct text_list names; /* Several only for files. Each ends in NUL. */
    /* For files of its own, such as a copy of a snapshot. It ends in a slash, and may not exist. */
    const char *folder;
    /* What `position` gave, or NULL for a new state. A source refuses one that is of another topic,
     * slot or table, and one that is malformed. */
    const json_t *position;
    bool only_reads; /* For --status: it changes nothing, here or in the source. */
    struct reporter *reporter;
};

struct follow_source_type {
    const char *name; /* It is stored in the state. */

    /* The request outlasts the source. NULL on failure. The driver saves `position` straight after
     * this, before any other call, so what `open` chooses, such as where --start end is, holds from
     * then on. Make nothing in the source before the first `look`, so that a crash in between is
     * told from another job's work. */
    struct follow_source *(*open)(const struct follow_request *request, struct error *error);
    bool (*look)(struct follow_source *self, struct error *error);

    /* Gives the same records until they are taken. */
    enum peek_result (*peek)(struct follow_source *self, size_t lane, struct piece *piece,
                             struct error *error);
    /* Takes the first `size` bytes of that piece. They are whole records. */
    void (*take)(struct follow_source *self, size_t lane, size_t size);

    /* A new object that says what has been taken. It stays small, and holds no password. It may
     * move with nothing taken, and is then saved and confirmed without a batch. */
    json_t *(*position)(struct follow_source *self);

    /* Optional. All that has been taken is done, so the source may forget it. This is also called
     * after the first `look`, in case the last run ended just before it. */
    bool (*confirm)(struct follow_source *self, struct error *error);
    void (*keep_alive)(struct follow_source *self); /* Optional. */

    /* A source that can give the same bytes again has these three, and any other has none.
     * `recipe` says what has been taken since it was last called, as a new object, or NULL if it
     * cannot say. If there is one lane, it also sets *crc to the CRC-32 of those bytes. `rebuild`
     * adds them to a file. It comes after `look`, on a source that was opened with the position
     * after them. `bytes_left` need not be exact. */
    json_t *(*recipe)(struct follow_source *self, uint32_t *crc);
    uint64_t (*bytes_left)(struct follow_source *self);
    bool (*rebuild)(struct follow_source *self, const json_t *recipe, struct batch_file *file,
                    struct error *error);

    /* For --status, after `look`: appends an object for each lane, with `source` (its name),
     * `position`, `end`, `lag` and `unit` (what those three count, such as "bytes"). */
    void (*describe)(struct follow_source *self, json_t *lanes);
    void (*close)(struct follow_source *self);
};

/* Of several lanes, only the driver knows the order in which the records were merged. */
static inline bool source_can_repeat(const struct follow_source *source)
{
    return source->type->recipe && source->lane_count <= 1;
}

#endif
