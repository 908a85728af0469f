/* --encoding: converts input to UTF-8 with iconv. */
#include "io/input.h"

#include <errno.h>
#include <iconv.h>

#include "base/memory.h"

struct transcode {
    struct input input;
    struct input *inner;
    const char *encoding;
    iconv_t converter;
    unsigned long long lines;
    char *next;
    size_t left;
    char bytes[1 << 16];
};

static enum read_result invalid(const struct transcode *self, struct error *error)
{
    error_write(error, ERROR_DATA, "%s:%llu: the text is not valid %s; check --encoding",
                self->input.name, self->lines + 1, self->encoding);
    return READ_FAILED;
}

/* Some converters hold a letter back, in case an accent follows it. */
static enum read_result read_held(struct transcode *self, char *to, size_t *size)
{
    size_t room = *size;
    iconv(self->converter, NULL, NULL, &to, &room);
    *size -= room;
    return *size ? READ_DATA : READ_END;
}

static enum read_result read_transcoded(struct input *input, char *to, size_t *size,
                                        struct error *error)
{
    struct transcode *self = (struct transcode *)input;
    for (;;) {
        char *out = to;
        size_t room = *size;
        bool malformed =
            iconv(self->converter, &self->next, &self->left, &out, &room) == (size_t)-1 &&
            errno == EILSEQ;
        if (out > to) {
            *size -= room;
            self->lines += slice_count(slice_between(to, out), '\n');
            return READ_DATA;
        }
        if (malformed)
            return invalid(self, error);
        self->next = memmove(self->bytes, self->next, self->left);
        room = sizeof self->bytes - self->left;
        enum read_result result =
            self->inner->read(self->inner, self->bytes + self->left, &room, error);
        if (result == READ_END)
            return self->left ? invalid(self, error) : read_held(self, to, size);
        if (result != READ_DATA)
            return result;
        self->left += room;
    }
}

static void close_transcoded(struct input *input)
{
    struct transcode *self = (struct transcode *)input;
    iconv_close(self->converter);
    self->inner->close(self->inner);
    memory_free(self);
}

static bool open_converter(const char *encoding, iconv_t *converter, struct error *error)
{
    *converter = iconv_open("UTF-8", encoding);
    return (intptr_t)*converter != -1 ||
           error_usage(error, "unknown encoding %s; `iconv -l` lists the names",
                       phrase_quoted(slice_of(encoding)).text);
}

bool input_check_encoding(const char *encoding, struct error *error)
{
    iconv_t converter;
    return open_converter(encoding, &converter, error) && iconv_close(converter) == 0;
}

struct input *input_transcode(struct input *inner, const char *encoding, struct error *error)
{
    iconv_t converter;
    if (!open_converter(encoding, &converter, error)) {
        inner->close(inner);
        return NULL;
    }
    struct transcode *self = memory_zeroed(1, sizeof *self);
    self->input = (struct input){.read = read_transcoded,
                                 .close = close_transcoded,
                                 .name = inner->name,
                                 .descriptor = inner->descriptor,
                                 .may_block = inner->may_block};
    self->inner = inner;
    self->encoding = encoding;
    self->converter = converter;
    self->next = self->bytes;
    return &self->input;
}
