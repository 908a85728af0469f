#include "format/json/text.h"

#include "base/memory.h"

void json_text_set(struct json_text *text, const struct kernels *kernels, struct slice bytes)
{
    size_t chunks = bytes.size / 64 + 1;
    ARRAY_RESERVE(text->stops, text->capacity, chunks + 1);
    kernels->json_stops(bytes.data, chunks, text->stops);
    text->stops[chunks] = UINT64_MAX;
    text->kernels = kernels;
    text->start = bytes.data;
    text->end = slice_end(bytes);
}

void json_text_release(struct json_text *text)
{
    memory_free(text->stops);
}
