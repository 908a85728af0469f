/* One state file: magic, version, a JSON header, the tool's own body, and a checksum.
 * etide-state(5) describes it. Every version ever released must stay readable. */
#ifndef ETIDE_STORE_STATE_FILE_H
#define ETIDE_STORE_STATE_FILE_H

#include <jansson.h>

#include "store/codec.h"

struct state_file {
    const char *path;
    struct slice mapped;
    size_t let_go;
    json_t *header;
    struct byte_reader body;
};

/* Checks all but the body's meaning. Call state_file_close even if this fails. */
bool state_file_open(struct state_file *file, const char *path, struct error *error);
void state_file_close(struct state_file *file);

/* The bytes before `until` leave memory, a large step at a time. They can still be read. */
void state_file_let_go(struct state_file *file, const char *until);

bool state_file_damaged(const struct state_file *file, struct error *error);

/* What comes before the body. */
void state_file_begin(const json_t *header, struct buffer *out);

#endif
