#include "output/transcript.h"

#include "output/packed_row.h"

void transcript_begin(struct transcript *transcript, struct sink *sink,
                      struct row_formatter *formatter)
{
    transcript->sink = sink;
    transcript->formatter = formatter;
    transcript->bytes.size = transcript->keys.size = 0;
    transcript->count = transcript->played = 0;
    transcript->is_last = false;
    transcript->next = NULL;
    transcript_tag_step(transcript, 0);
}

void transcript_release(struct transcript *transcript)
{
    buffer_release(&transcript->bytes);
    buffer_release(&transcript->keys);
    memory_free(transcript->items);
}

static inline void add_item(struct transcript *transcript, uint64_t rows)
{
    ARRAY_RESERVE(transcript->items, transcript->capacity, transcript->count + 1);
    transcript->items[transcript->count++] =
        (struct transcript_item){transcript->tag, transcript->bytes.size, rows};
    transcript->has_used_tag = true;
}

/* A call's bytes start with its function, which is NULL for a packed row. */
struct buffer *transcript_begin_call(struct transcript *transcript, later_call *call)
{
    buffer_add(&transcript->bytes, (struct slice){(const char *)&call, sizeof call});
    return &transcript->bytes;
}

void transcript_end_call(struct transcript *transcript)
{
    add_item(transcript, 0);
}

void transcript_add_row(struct transcript *transcript, struct sink *sink, const struct row *row)
{
    struct row_formatter *formatter = sink == transcript->sink ? transcript->formatter : NULL;
    if (!formatter || !formatter->format(formatter, row, &transcript->bytes)) {
        row_pack(transcript_begin_call(transcript, NULL), sink, row);
        transcript_end_call(transcript);
        return;
    }
    if (!transcript->has_used_tag || !transcript->items[transcript->count - 1].rows) {
        add_item(transcript, 1);
        return;
    }
    struct transcript_item *last = &transcript->items[transcript->count - 1];
    last->end = transcript->bytes.size;
    last->rows++;
}

/* Playing */

static struct slice key_of(const struct transcript *transcript, const struct transcript_tag *tag)
{
    return (struct slice){transcript->keys.data + tag->key_start, tag->key_size};
}

static inline bool comes_before(const struct transcript *first, const struct transcript *second)
{
    const struct transcript_tag *a = &first->items[first->played].tag;
    const struct transcript_tag *b = &second->items[second->played].tag;
    if (a->step != b->step)
        return a->step < b->step;
    if (a->due != b->due)
        return a->due < b->due;
    if (a->key_prefix != b->key_prefix)
        return a->key_prefix < b->key_prefix;
    return slice_compare(key_of(first, a), key_of(second, b)) < 0;
}

static inline void sift_down(struct transcript **heap, size_t count, size_t place)
{
    struct transcript *moved = heap[place];
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], moved))
            break;
        heap[place] = heap[child];
    }
    heap[place] = moved;
}

static bool make_call(struct slice bytes, void *owner, struct arena *scratch, struct error *error)
{
    later_call *call;
    memcpy(&call, bytes.data, sizeof call);
    bytes = slice_from(bytes, sizeof call);
    return call ? call(owner, bytes, error) : packed_row_write(bytes, scratch, error);
}

static inline bool play_next(struct transcript *transcript, void *owner, struct arena *scratch,
                             struct error *error)
{
    enum {
        ITEMS_AHEAD = 8,
        BYTES_AHEAD = 8 * CACHE_LINE
    };
    const struct transcript_item *item = &transcript->items[transcript->played];
    size_t start = transcript->played++ ? item[-1].end : 0;
    struct slice bytes = {transcript->bytes.data + start, item->end - start};
    if (transcript->played + ITEMS_AHEAD < transcript->count)
        __builtin_prefetch(item + ITEMS_AHEAD);
    if (item->end + BYTES_AHEAD < transcript->bytes.size) {
        __builtin_prefetch(slice_end(bytes) + BYTES_AHEAD - CACHE_LINE);
        __builtin_prefetch(slice_end(bytes) + BYTES_AHEAD);
    }
    if (transcript->count == 1 && item->rows)
        return sink_take_text(transcript->sink, &transcript->bytes, item->rows, error);
    if (LIKELY(item->rows))
        return sink_write_text(transcript->sink, bytes, item->rows, error);
    return make_call(bytes, owner, scratch, error);
}

bool transcripts_play(struct transcript **transcripts, size_t count, void *owner,
                      struct error *error)
{
    struct arena scratch = {0};
    bool played = true;
    for (size_t place = count / 2; place--;)
        sift_down(transcripts, count, place);
    while (played && count) {
        struct transcript *least = transcripts[0];
        played = play_next(least, owner, &scratch, error);
        if (transcript_is_played(least)) {
            if (!least->is_last)
                break;
            transcripts[0] = transcripts[--count];
        }
        sift_down(transcripts, count, 0);
    }
    arena_release(&scratch);
    return played;
}
