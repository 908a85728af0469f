/* Bytes from a file, a pipe or a command, decompressed and converted to UTF-8. A read never waits:
 * when it reports READ_BLOCKED, poll `descriptor` and read again. */
#ifndef ETIDE_IO_INPUT_H
#define ETIDE_IO_INPUT_H

#include "base/buffer.h"
#include "base/error.h"

enum read_result {
    READ_DATA,
    READ_BLOCKED,
    READ_END,
    READ_FAILED
};

/* The least room a read may be given: enough for any one character. */
enum {
    INPUT_LEAST_ROOM = 8
};

struct input {
    /* On entry *size is the room at `to`; with READ_DATA it becomes the count of bytes read. */
    enum read_result (*read)(struct input *input, char *to, size_t *size, struct error *error);
    void (*close)(struct input *input);
    const char *name; /* For messages. Borrowed from the path. */
    int descriptor;
    bool may_block;
};

/* "-" is stdin. Each returns NULL on failure. */
struct input *input_open_file(const char *path, struct error *error);
struct input *input_open_command(const char *command, bool is_right, struct error *error);

/* The five after this are only for an input of which this is true: a local regular file, straight
 * from input_open_file. */
bool input_is_regular(const struct input *input);

/* Returns the input, which is then open until it has been closed once more, by any thread. */
struct input *input_share(struct input *input);

/* The offset of its first byte, which for stdin need not be 0; and of its end, as it is now. */
uint64_t input_first_offset(const struct input *input);
uint64_t input_size(const struct input *input);

/* Any threads may call it at once. It fails unless all `size` bytes are there. */
bool input_read_at(const struct input *input, uint64_t offset, char *to, size_t size,
                   struct error *error);

/* Sets where the next read starts, which for stdin may be another process's. */
void input_seek(struct input *input, uint64_t offset);

/* Appends all that is left of `input`, which may be NULL for one that failed to open; and closes
 * it. */
bool input_read_all(struct input *input, struct buffer *out, struct error *error);

/* Text that the program makes itself. `fill` appends some more, or nothing at the end. */
struct generator {
    const char *name;
    bool (*fill)(struct generator *generator, struct buffer *out, struct error *error);
};

/* The generator is borrowed. */
struct input *input_open_generated(struct generator *generator);

/* Each takes over `inner`, and closes it even on failure. The first knows gzip, zstd, xz, bzip2 and
 * lz4 by their first bytes (io/compression/magic.h), and passes on anything else. */
struct input *input_decompress(struct input *inner);
struct input *input_transcode(struct input *inner, const char *encoding, struct error *error);

/* For an input of input_decompress: whether it is in a stream that refers back megabytes, and so is
 * best read on one core. */
bool input_has_window(const struct input *input);

bool input_check_encoding(const char *encoding, struct error *error);

/* A backlog lets a pipe be emptied before its bytes are wanted. The first function takes over
 * `inner`, the pipe. The second moves what is ready to a temporary file, from which later reads
 * come, and adds its size to *bytes. The third is true until the pipe has ended. */
struct input *input_backlog(struct input *inner);
bool input_backlog_drain(struct input *input, uint64_t *bytes, struct error *error);
bool input_backlog_is_open(const struct input *input);

#endif
