#include "format/parquet/page.h"

#include <assert.h>

#include "format/parquet/compression.h"
#include "format/parquet/expand.h"
#include "format/parquet/spell_cells.h"
#include "io/compression/crc.h"
#include "value/key.h"

enum {
    USUAL_HEADER = 256,
    LARGEST_HEADER = 16 << 20,
    LARGEST_PAGE = 1 << 30
};

bool page_refuse_damage(const char *what, struct error *error)
{
    return error_data(error, "the file is damaged: bad %s", what);
}

static struct page *page_new(const struct page_source *source, int64_t codec)
{
    static const struct dictionary no_dictionary;
    struct page *page = memory_alloc(sizeof *page);
    *page = (struct page){
        .source = source, .codec = codec, .dictionary = &no_dictionary, .references = 1};
    pthread_mutex_init(&page->lock, NULL);
    return page;
}

struct page *page_share(struct page *page)
{
    if (page)
        page->references++;
    return page;
}

void page_release(struct page *page)
{
    while (page && --page->references == 0) {
        struct page *next = page->next;
        page_release(page->dictionary_page);
        pthread_mutex_destroy(&page->lock);
        buffer_release(&page->body);
        arena_release(&page->arena);
        memory_free(page);
        page = next;
    }
}

uint64_t page_chunk_offset(const struct thrift *chunk)
{
    const struct thrift *column = thrift_field(chunk, CHUNK_COLUMN);
    uint64_t data = (uint64_t)thrift_number(column, COLUMN_DATA_OFFSET),
             dictionary = (uint64_t)thrift_number(column, COLUMN_DICTIONARY_OFFSET);
    bool starts_with_dictionary = dictionary && (dictionary < data || !data);
    return starts_with_dictionary ? dictionary : data;
}

struct page *page_before_chunk(const struct page_source *source, const struct thrift *chunk,
                               struct error *error)
{
    if (thrift_field(chunk, CHUNK_FILE)->bytes.size) {
        error_write(error, ERROR_DATA, "columns in other files are not supported");
        return NULL;
    }
    const struct thrift *column = thrift_field(chunk, CHUNK_COLUMN);
    struct page *page = page_new(source, thrift_number(column, COLUMN_CODEC));
    page->end = page_chunk_offset(chunk);
    page->entries_after = (uint64_t)thrift_number(column, COLUMN_ENTRIES);
    return page;
}

/* Headers */

/* A header's size is not known until it has been read. */
static bool read_header(struct page *page, uint64_t offset, struct error *error)
{
    const struct parquet_file *file = page->source->file;
    uint64_t left = file->size - MIN(offset, file->size);
    for (size_t size = MIN(USUAL_HEADER, left);; size = MIN(size * 16, left)) {
        arena_reset(&page->arena);
        char *bytes = arena_alloc(&page->arena, size);
        if (!parquet_file_read(file, offset, bytes, size, error))
            return false;
        struct byte_reader reader = {{bytes, size}, false};
        page->header = thrift_read(&reader, &page->arena);
        if (reader.damaged && size < MIN(left, LARGEST_HEADER))
            continue;
        uint64_t used = size - reader.rest.size,
                 body = (uint64_t)thrift_number(page->header, HEADER_STORED_SIZE),
                 plain = (uint64_t)thrift_number(page->header, HEADER_PLAIN_SIZE);
        if (reader.damaged || body > left - used || plain > INT32_MAX)
            return page_refuse_damage("page header", error);
        page->end = offset + used + body;
        page->size = plain;
        return MAX(body, plain) <= LARGEST_PAGE ||
               error_data(error, "a page is larger than the limit of 1 GiB");
    }
}

static const struct thrift *data_details(const struct page *page)
{
    bool is_second = thrift_number(page->header, HEADER_TYPE) == PAGE_DATA_V2;
    return thrift_field(page->header, is_second ? HEADER_DATA_V2 : HEADER_DATA);
}

static bool describe_data(struct page *page, uint64_t entries_left, struct error *error)
{
    const struct thrift *details = data_details(page);
    page->entries = (uint64_t)thrift_number(details, DATA_ENTRIES);
    if (!details->id || page->entries > MIN(entries_left, INT32_MAX))
        return page_refuse_damage("page header", error);
    page->entries_after = entries_left - page->entries;
    page->encoding =
        thrift_number(details, details->id == HEADER_DATA_V2 ? V2_ENCODING : DATA_ENCODING);
    return true;
}

/* Reads headers up to that of the next page of data. */
static struct page *find_next(const struct page *before, struct error *error)
{
    struct page *dictionary = page_share(before->dictionary_page);
    for (uint64_t offset = before->end;;) {
        struct page *page = page_new(before->source, before->codec);
        bool is_good = read_header(page, offset, error);
        int64_t type = is_good ? thrift_number(page->header, HEADER_TYPE) : -1;
        offset = page->end;
        if (type == PAGE_DICTIONARY && !dictionary) {
            dictionary = page;
            continue;
        }
        if (type == PAGE_DATA || type == PAGE_DATA_V2) {
            is_good = describe_data(page, before->entries_after, error);
            if (is_good) {
                page->dictionary_page = dictionary;
                return page;
            }
        } else if (type == PAGE_DICTIONARY) {
            is_good = page_refuse_damage("dictionary", error);
        }
        page_release(page);
        if (!is_good) {
            page_release(dictionary);
            return NULL;
        }
    }
}

struct page *page_next(struct page *page, struct error *error)
{
    assert(page->entries_after);
    pthread_mutex_lock(&page->lock);
    if (!page->next)
        page->next = find_next(page, error);
    struct page *next = page->next;
    pthread_mutex_unlock(&page->lock);
    return next;
}

/* Bodies */

/* In the second version of a page, the levels come first and are not compressed. */
static bool decompress(struct page *page, struct slice stored, struct error *error)
{
    const struct thrift *second = thrift_field(page->header, HEADER_DATA_V2),
                        *checksum = thrift_field(page->header, HEADER_CHECKSUM),
                        *compressed = thrift_field(second, V2_IS_COMPRESSED);
    size_t levels = (size_t)thrift_number(second, V2_REPETITION_SIZE) +
                    (size_t)thrift_number(second, V2_DEFINITION_SIZE);
    if (checksum->id && (uint32_t)checksum->number != crc_add(0, stored))
        return page_refuse_damage("checksum", error);
    if (levels > MIN(stored.size, page->size))
        return page_refuse_damage("page header", error);
    page->body.size = 0;
    buffer_reserve(&page->body, page->size + PACKED_PADDING);
    buffer_add(&page->body, (struct slice){stored.data, levels});
    bool is_uncompressed = compressed->id && !compressed->number;
    if (!page_decompress(is_uncompressed ? CODEC_NONE : page->codec, slice_from(stored, levels),
                         page->size - levels, &page->body, error))
        return false;
    memset(buffer_reserve(&page->body, PACKED_PADDING), 0, PACKED_PADDING);
    return true;
}

static bool read_body(struct page *page, struct error *error)
{
    size_t size = (size_t)thrift_number(page->header, HEADER_STORED_SIZE);
    char *stored = memory_alloc(size);
    bool is_read = parquet_file_read(page->source->file, page->end - size, stored, size, error) &&
                   decompress(page, (struct slice){stored, size}, error);
    memory_free(stored);
    return is_read;
}

static void spell_dictionary(struct page *page)
{
    struct dictionary *dictionary = &page->own_dictionary;
    struct datum_speller speller = {.time_style = page->source->style};
    struct error unheard; /* It comes again if the entry is used. */
    dictionary->cells = arena_zeroed(&page->arena, dictionary->count * sizeof *dictionary->cells);
    dictionary->memos = arena_zeroed(&page->arena, dictionary->count * sizeof *dictionary->memos);
    for (size_t done = 0; done < dictionary->count;) {
        struct spelling run = {.datums = dictionary->datums + done,
                               .cells = dictionary->cells + done,
                               .count = MIN(dictionary->count - done, MOST_SPELLED)};
        size_t spelled = spell_cells(&speller, &page->source->leaf, run, &page->arena, &unheard);
        if (spelled < run.count)
            run.cells[spelled++].value = value_of(VALUE_MISSING, SLICE(""));
        done += spelled;
    }
    datum_speller_release(&speller);
}

static void hash_dictionary(const struct dictionary *dictionary)
{
    for (struct cell *cell = dictionary->cells; cell < dictionary->cells + dictionary->count;
         cell++) {
        struct slice text = value_spelling(&cell->value);
        if (cell->value.type != VALUE_STRING || cell->value.flags || nested_may_be(text) ||
            key_may_have_point(text))
            continue;
        cell->value.flags = DICTIONARY_HAS_HASH;
        cell->time = (int64_t)hash_bytes(text);
    }
}

static bool load_dictionary(struct page *page, struct error *error)
{
    const struct data_type *leaf = &page->source->leaf;
    const struct thrift *details = thrift_field(page->header, HEADER_DICTIONARY);
    int64_t encoding = thrift_number(details, DATA_ENCODING);
    uint64_t count = (uint64_t)MAX(thrift_number(details, DATA_ENTRIES), 0);
    if (encoding != ENCODING_PLAIN && encoding != ENCODING_PLAIN_DICTIONARY)
        return encoding_refuse(encoding, error);
    if (leaf->physical == PHYSICAL_BOOLEAN)
        return page_refuse_damage("dictionary", error);
    if (!read_body(page, error))
        return false;
    if (count > page->size / (leaf->width ? leaf->width : 4))
        return page_refuse_damage("dictionary", error);
    struct byte_reader reader = {buffer_slice(&page->body), false};
    struct slice *datums = arena_alloc(&page->arena, count * sizeof *datums);
    for (size_t i = 0; i < count; i++)
        datums[i] = page_take_plain(&reader, leaf->width);
    if (reader.damaged)
        return page_refuse_damage("dictionary", error);
    page->own_dictionary = (struct dictionary){.count = count, .datums = datums};
    if (!page->source->is_never_spelled)
        spell_dictionary(page);
    if (page->source->is_key)
        hash_dictionary(&page->own_dictionary);
    return true;
}

static bool load_data(struct page *page, struct error *error)
{
    if (page->dictionary_page) {
        if (!page_load(page->dictionary_page, error))
            return false;
        page->dictionary = &page->dictionary_page->own_dictionary;
    }
    if (!read_body(page, error))
        return false;
    const struct data_type *leaf = &page->source->leaf;
    const struct thrift *details = data_details(page);
    struct byte_reader body = {buffer_slice(&page->body), false};
    bool is_second = details->id == HEADER_DATA_V2;
    const struct {
        struct hybrid *hybrid;
        unsigned most;
        int size_field, encoding_field;
    } levels[] = {
        {&page->repetitions, leaf->repeats, V2_REPETITION_SIZE, DATA_REPETITION_ENCODING},
        {&page->definitions, leaf->defined, V2_DEFINITION_SIZE, DATA_DEFINITION_ENCODING}};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        int64_t encoding = thrift_number(details, levels[i].encoding_field);
        if (!is_second && levels[i].most && encoding != ENCODING_RLE)
            return encoding_refuse(encoding, error);
        struct slice bytes = SLICE("");
        if (is_second)
            bytes = bytes_take(&body, (uint64_t)thrift_number(details, levels[i].size_field));
        else if (levels[i].most)
            bytes = page_take_plain(&body, 0);
        *levels[i].hybrid = hybrid_of(bytes, hybrid_width(levels[i].most));
    }
    page->values = body.rest;
    return !body.damaged || page_refuse_damage("levels", error);
}

bool page_load(struct page *page, struct error *error)
{
    if (page->is_loaded)
        return true;
    pthread_mutex_lock(&page->lock);
    if (!page->is_loaded) {
        bool is_dictionary = thrift_number(page->header, HEADER_TYPE) == PAGE_DICTIONARY;
        page->is_loaded = is_dictionary ? load_dictionary(page, error) : load_data(page, error);
    }
    bool is_loaded = page->is_loaded;
    pthread_mutex_unlock(&page->lock);
    return is_loaded;
}
