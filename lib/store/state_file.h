/* One state file: magic, version, a JSON header, the tool's own body, the IDs of the segments that
 * the body needs, and a checksum. etide-state(5) describes it. Every version ever released must
 * stay readable. */
#ifndef ETIDE_STORE_STATE_FILE_H
#define ETIDE_STORE_STATE_FILE_H

#include <jansson.h>

#include "io/output.h"
#include "store/codec.h"

enum {
    STATE_FORMAT = 3 /* The one that is written. */
};

struct state_file {
    const char *path;
    struct slice mapped;
    size_t let_go;
    uint64_t version;
    bool is_newer; /* Than this release, and so refused. */
    json_t *header;
    struct byte_reader body;
};

/* Checks all but the body's meaning. Call state_file_close even if this fails. */
bool state_file_open(struct state_file *file, const char *path, struct error *error);
void state_file_close(struct state_file *file);

/* The bytes before `until` leave memory, a large step at a time. They can still be read. */
void state_file_let_go(struct state_file *file, const char *until);

bool state_file_damaged(const struct state_file *file, struct error *error);

/* Appends the IDs of a state's segments, in eight bytes each, without reading the rest of it. False
 * if they cannot be known. */
bool state_file_list_segments(const char *path, struct buffer *ids);

/* What comes before the body. */
void state_file_begin(const json_t *header, struct buffer *out);

/* Zero it, set `output`, and call state_file_begin on `text`; then append the body to that. Without
 * an output it only counts. */
struct state_writer {
    struct output *output; /* Borrowed. */
    struct buffer text;
    struct buffer segment_ids; /* Eight bytes each. */
    struct checksum *checksum;
    uint64_t written;
};

/* Call it now and then, so that the text stays small. */
bool state_writer_drain(struct state_writer *writer, struct error *error);
bool state_writer_finish(struct state_writer *writer, struct error *error);
void state_writer_release(struct state_writer *writer);

#endif
