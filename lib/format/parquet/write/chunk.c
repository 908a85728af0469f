#include "format/parquet/write/chunk.h"

#include <math.h>

#include "format/parquet/compression.h"
#include "format/parquet/hybrid.h"
#include "format/parquet/thrift.h"
#include "io/compression/crc.h"

enum {
    PAGE_ENTRIES = 20000,
    PAGE_BYTES = 1 << 20,
    DICTIONARY_BYTES = 2 << 20
};

struct word {
    struct map_key key;
    uint32_t index;
};

static inline void add_number(struct number_list *list, uint32_t number)
{
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = number;
}

static void set_bound(struct buffer *bound, struct slice bytes)
{
    bound->size = 0;
    buffer_add(bound, bytes);
}

/* A value with a lower rank is the lesser, so few need to be compared with the bounds. */
ALWAYS_INLINE uint64_t rank_of(const struct data_type *leaf, struct slice bytes)
{
    if (leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64)
        return leaf->kind == TYPE_UNSIGNED ? load_short(bytes) : ordered_bits(datum_integer(bytes));
    if (leaf->physical == PHYSICAL_FLOAT || leaf->physical == PHYSICAL_DOUBLE) {
        double size = fabs(datum_real(bytes));
        int64_t bits;
        memcpy(&bits, &size, sizeof bits);
        return ordered_bits(datum_real(bytes) < 0 ? -bits : bits);
    }
    uint64_t start = __builtin_bswap64(bytes.size < 8 ? load_short(bytes) : load_word(bytes.data));
    return leaf->kind == TYPE_DECIMAL ? ordered_bits((int64_t)start) : start;
}

ALWAYS_INLINE void note_value(struct chunk *chunk, struct slice bytes)
{
    struct leaf_statistics *statistics = &chunk->statistics;
    const struct data_type *leaf = chunk->leaf;
    if ((leaf->kind == TYPE_FLOAT || leaf->kind == TYPE_DOUBLE) && isnan(datum_real(bytes))) {
        statistics->has_nan = true;
        return;
    }
    uint64_t rank = rank_of(leaf, bytes);
    if (!statistics->has_bounds || rank < chunk->least_rank ||
        (rank == chunk->least_rank &&
         datum_compare(leaf, bytes, buffer_slice(&statistics->least)) < 0)) {
        set_bound(&statistics->least, bytes);
        chunk->least_rank = rank;
    }
    if (!statistics->has_bounds || rank > chunk->most_rank ||
        (rank == chunk->most_rank &&
         datum_compare(leaf, bytes, buffer_slice(&statistics->most)) > 0)) {
        set_bound(&statistics->most, bytes);
        chunk->most_rank = rank;
    }
    statistics->has_bounds = true;
}

static inline void put_plain(struct buffer *out, const struct data_type *leaf, struct slice bytes)
{
    if (!leaf->width)
        bytes_put_number(out, bytes.size, 4);
    buffer_add(out, bytes);
}

static void write_page(struct chunk *chunk, struct buffer *out, int type, struct slice body,
                       size_t entries, int encoding)
{
    struct buffer stored = {0};
    struct thrift_writer header = {.out = out};
    size_t start = out->size;
    page_compress(chunk->codec, body, &stored);
    thrift_put_number(&header, HEADER_TYPE, THRIFT_I32, type);
    thrift_put_number(&header, HEADER_PLAIN_SIZE, THRIFT_I32, (int64_t)body.size);
    thrift_put_number(&header, HEADER_STORED_SIZE, THRIFT_I32, (int64_t)stored.size);
    thrift_put_number(&header, HEADER_CHECKSUM, THRIFT_I32,
                      (int32_t)crc_add(0, buffer_slice(&stored)));
    thrift_begin(&header, type == PAGE_DATA ? HEADER_DATA : HEADER_DICTIONARY);
    thrift_put_number(&header, DATA_ENTRIES, THRIFT_I32, (int64_t)entries);
    thrift_put_number(&header, DATA_ENCODING, THRIFT_I32, encoding);
    if (type == PAGE_DATA) {
        thrift_put_number(&header, DATA_DEFINITION_ENCODING, THRIFT_I32, ENCODING_RLE);
        thrift_put_number(&header, DATA_REPETITION_ENCODING, THRIFT_I32, ENCODING_RLE);
    }
    thrift_end(&header);
    thrift_end(&header);
    chunk->plain_size += out->size - start + body.size;
    buffer_add(out, buffer_slice(&stored));
    buffer_release(&stored);
}

static void put_levels(struct buffer *body, const struct number_list *levels, unsigned most)
{
    if (!most)
        return;
    size_t start = body->size;
    bytes_put_number(body, 0, 4);
    hybrid_write(body, levels->items, levels->count, hybrid_width(most));
    memcpy(body->data + start, &(uint32_t){(uint32_t)(body->size - start - 4)}, 4);
}

static inline void list_definitions(struct chunk *chunk)
{
    while (UNLIKELY(chunk->definitions.count < chunk->page_entries))
        add_number(&chunk->definitions, chunk->leaf->defined);
}

/* Those of a page in which each entry has a value are one run, as hybrid_write would find. */
static void put_definitions(struct buffer *body, struct chunk *chunk)
{
    enum {
        SHORTEST_RUN = 8
    };
    unsigned most = chunk->leaf->defined;
    if (!most)
        return;
    if (chunk->definitions.count || chunk->page_entries < SHORTEST_RUN) {
        list_definitions(chunk);
        put_levels(body, &chunk->definitions, most);
        return;
    }
    struct buffer run = {0};
    bytes_put_varint(&run, chunk->page_entries << 1);
    buffer_add_byte(&run, (char)most);
    bytes_put_number(body, run.size, 4);
    buffer_add(body, buffer_slice(&run));
    buffer_release(&run);
}

static void close_dictionary(struct chunk *chunk)
{
    if (chunk->has_indexed_pages && !chunk->is_plain)
        write_page(chunk, &chunk->dictionary_page, PAGE_DICTIONARY, buffer_slice(&chunk->words),
                   chunk->dictionary.count, ENCODING_PLAIN);
    chunk->is_plain = true;
    map_release(&chunk->dictionary);
    arena_release(&chunk->arena);
    buffer_release(&chunk->words);
}

/* A dictionary must make the first page smaller. One that would pay only later is large, and each
 * use of it a cache miss for writer and reader. */
static bool keeps_dictionary(const struct chunk *chunk, unsigned width)
{
    return chunk->has_indexed_pages ||
           chunk->values.size > chunk->words.size + chunk->codes.count * width / 8;
}

static void end_page(struct chunk *chunk)
{
    struct buffer body = {0};
    bool is_boolean = chunk->leaf->kind == TYPE_BOOLEAN;
    unsigned width = MAX(hybrid_width(chunk->dictionary.count - 1), 1);
    bool is_indexed = !is_boolean && !chunk->is_plain && keeps_dictionary(chunk, width);
    put_levels(&body, &chunk->repetitions, chunk->leaf->repeats);
    put_definitions(&body, chunk);
    if (is_indexed) {
        buffer_add_byte(&body, (char)width);
        hybrid_write(&body, chunk->codes.items, chunk->codes.count, width);
    } else if (is_boolean) {
        hybrid_write_bits(&body, chunk->codes.items, chunk->codes.count, 1);
    } else {
        buffer_add(&body, buffer_slice(&chunk->values));
    }
    write_page(chunk, &chunk->pages, PAGE_DATA, buffer_slice(&body), chunk->page_entries,
               is_indexed ? ENCODING_DICTIONARY : ENCODING_PLAIN);
    buffer_release(&body);
    chunk->has_indexed_pages |= is_indexed;
    chunk->entries += chunk->page_entries;
    chunk->page_entries = 0;
    chunk->repetitions.count = chunk->definitions.count = chunk->codes.count = chunk->values.size =
        0;
    if (!is_indexed || chunk->words.size >= DICTIONARY_BYTES)
        close_dictionary(chunk);
}

static uint32_t index_of(struct chunk *chunk, struct slice bytes)
{
    struct map_key key = map_key_of(bytes);
    struct word *word = map_find(&chunk->dictionary, &key);
    if (LIKELY(word))
        return word->index;
    word = arena_alloc(&chunk->arena, sizeof *word);
    *word = (struct word){{arena_copy(&chunk->arena, bytes), key.hash},
                          (uint32_t)chunk->dictionary.count};
    map_insert(&chunk->dictionary, &word->key);
    put_plain(&chunk->words, chunk->leaf, bytes);
    note_value(chunk, bytes);
    return word->index;
}

void chunk_init(struct chunk *chunk, const struct data_type *leaf, enum parquet_codec codec)
{
    *chunk = (struct chunk){.leaf = leaf, .codec = codec};
}

ALWAYS_INLINE void add_entry(struct chunk *chunk, struct leaf_entry entry)
{
    if (UNLIKELY(chunk->page_entries >= PAGE_ENTRIES || chunk->values.size >= PAGE_BYTES ||
                 chunk->words.size >= DICTIONARY_BYTES) &&
        !entry.repetition)
        end_page(chunk);
    if (chunk->leaf->repeats)
        add_number(&chunk->repetitions, entry.repetition);
    if (chunk->definitions.count || entry.definition < chunk->leaf->defined) {
        list_definitions(chunk);
        add_number(&chunk->definitions, entry.definition);
    }
    chunk->page_entries++;
    if (entry.definition < chunk->leaf->defined) {
        chunk->statistics.nulls++;
        return;
    }
    struct slice bytes = entry.bytes;
    if (chunk->leaf->kind == TYPE_BOOLEAN) {
        add_number(&chunk->codes, *bytes.data != 0);
        note_value(chunk, bytes);
    } else if (chunk->is_plain) {
        put_plain(&chunk->values, chunk->leaf, bytes);
        note_value(chunk, bytes);
    } else {
        add_number(&chunk->codes, index_of(chunk, bytes));
        if (!chunk->has_indexed_pages)
            put_plain(&chunk->values, chunk->leaf, bytes);
    }
}

NEVER_INLINE void add_repeated(struct chunk *chunk, struct slice entries)
{
    while (entries.size)
        add_entry(chunk, leaf_row_take_entry(&entries));
}

void chunk_add_rows(struct chunk *chunk, struct slice rows, size_t leaves)
{
    enum {
        AHEAD = 1024 /* Another core has often written the rows. */
    };
    size_t leaf = chunk->leaf->leaf;
    for (const char *row = rows.data; row < slice_end(rows);
         row = slice_end(leaf_row_at(row, leaves))) {
        if (slice_end(rows) - row > AHEAD)
            __builtin_prefetch(row + AHEAD);
        struct slice entries = leaf_row_entries(row, leaves, leaf);
        if (LIKELY(!leaf_row_is_repeated(entries)))
            add_entry(chunk, leaf_row_lone_entry(entries));
        else
            add_repeated(chunk, slice_from(entries, 1));
    }
}

void chunk_finish(struct chunk *chunk)
{
    end_page(chunk);
    close_dictionary(chunk);
}

size_t chunk_size(const struct chunk *chunk)
{
    size_t numbers =
        chunk->repetitions.capacity + chunk->definitions.capacity + chunk->codes.capacity;
    size_t dictionary =
        chunk->words.capacity * 2 +
        chunk->dictionary.count * (sizeof(struct word) + 4 * sizeof(struct map_slot));
    return sizeof *chunk + numbers * sizeof(uint32_t) + dictionary + chunk->values.capacity +
           chunk->pages.size + chunk->dictionary_page.size + (chunk->arena.chunk ? 4096 : 0);
}

void chunk_release(struct chunk *chunk)
{
    map_release(&chunk->dictionary);
    arena_release(&chunk->arena);
    struct buffer *buffers[] = {&chunk->statistics.least,
                                &chunk->statistics.most,
                                &chunk->dictionary_page,
                                &chunk->pages,
                                &chunk->words,
                                &chunk->values};
    for (size_t i = 0; i < sizeof buffers / sizeof(void *); i++)
        buffer_release(buffers[i]);
    memory_free(chunk->repetitions.items);
    memory_free(chunk->definitions.items);
    memory_free(chunk->codes.items);
}
