#include "format/parquet/cursor.h"

#include <zlib.h>

#include "format/parquet/compression.h"

enum {
    USUAL_HEADER = 256,
    LARGEST_HEADER = 16 << 20,
    LARGEST_PAGE = 1 << 30
};

static bool fail_with(struct page_cursor *cursor, const struct error *error)
{
    if (!cursor->failure->kind)
        *cursor->failure = *error;
    cursor->chunk_left = cursor->page_left = 0;
    cursor->has_entry = false;
    return false;
}

static bool damaged(const char *what, struct error *error)
{
    return error_data(error, "the file is damaged: bad %s", what);
}

bool page_cursor_fail(struct page_cursor *cursor, const char *what)
{
    struct error error;
    damaged(what, &error);
    return fail_with(cursor, &error);
}

void page_cursor_init(struct page_cursor *cursor, const struct parquet_file *file,
                      const struct data_type *leaf, struct error *failure)
{
    *cursor = (struct page_cursor){.file = file, .leaf = leaf, .failure = failure, .index = -1};
}

void page_cursor_open(struct page_cursor *cursor, const struct thrift *chunk)
{
    const struct thrift *column = thrift_field(chunk, CHUNK_COLUMN);
    uint64_t data = (uint64_t)thrift_number(column, COLUMN_DATA_OFFSET),
             dictionary = (uint64_t)thrift_number(column, COLUMN_DICTIONARY_OFFSET);
    bool starts_with_dictionary = dictionary && (dictionary < data || !data);
    cursor->offset = starts_with_dictionary ? dictionary : data;
    cursor->chunk_left = (uint64_t)thrift_number(column, COLUMN_ENTRIES);
    cursor->codec = thrift_number(column, COLUMN_CODEC);
    cursor->page_left = cursor->dictionary_count = 0;
    cursor->has_entry = false;
    if (thrift_field(chunk, CHUNK_FILE)->bytes.size)
        fail_with(cursor, &(struct error){ERROR_DATA, "columns in other files are not supported"});
}

void page_cursor_release(struct page_cursor *cursor)
{
    memory_free(cursor->dictionary);
    buffer_release(&cursor->stored);
    buffer_release(&cursor->page);
    buffer_release(&cursor->expansion.value);
    buffer_release(&cursor->dictionary_page);
    arena_release(&cursor->arena);
}

static bool read_stored(struct page_cursor *cursor, uint64_t offset, size_t size,
                        struct error *error)
{
    cursor->stored.size = 0;
    char *to = buffer_reserve(&cursor->stored, size);
    cursor->stored.size = size;
    return parquet_file_read(cursor->file, offset, to, size, error);
}

/* A header's size is not known until it has been read. Leaves the offset after the whole page. */
static bool read_header(struct page_cursor *cursor, const struct thrift **header,
                        struct error *error)
{
    uint64_t left = cursor->file->size - MIN(cursor->offset, cursor->file->size);
    for (size_t size = MIN(USUAL_HEADER, left);; size = MIN(size * 16, left)) {
        if (!read_stored(cursor, cursor->offset, size, error))
            return false;
        struct byte_reader reader = {buffer_slice(&cursor->stored), false};
        arena_reset(&cursor->arena);
        *header = thrift_read(&reader, &cursor->arena);
        if (reader.damaged && size < MIN(left, LARGEST_HEADER))
            continue;
        uint64_t used = size - reader.rest.size,
                 body = (uint64_t)thrift_number(*header, HEADER_STORED_SIZE);
        cursor->offset += used + body;
        uint64_t plain = (uint64_t)thrift_number(*header, HEADER_PLAIN_SIZE);
        if (reader.damaged || body > left - used || plain > INT32_MAX)
            return damaged("page header", error);
        return MAX(body, plain) <= LARGEST_PAGE ||
               error_data(error, "a page is larger than the limit of 1 GiB");
    }
}

static struct slice padded(struct buffer *buffer)
{
    memset(buffer_reserve(buffer, PACKED_PADDING), 0, PACKED_PADDING);
    return buffer_slice(buffer);
}

/* In the second version of a page, the levels come first and are not compressed. */
static bool read_body(struct page_cursor *cursor, const struct thrift *header, struct buffer *page,
                      struct error *error)
{
    const struct thrift *second = thrift_field(header, HEADER_DATA_V2),
                        *checksum = thrift_field(header, HEADER_CHECKSUM),
                        *compressed = thrift_field(second, V2_IS_COMPRESSED);
    size_t stored = (size_t)thrift_number(header, HEADER_STORED_SIZE),
           size = (size_t)thrift_number(header, HEADER_PLAIN_SIZE),
           levels = (size_t)thrift_number(second, V2_REPETITION_SIZE) +
                    (size_t)thrift_number(second, V2_DEFINITION_SIZE);
    if (!read_stored(cursor, cursor->offset - stored, stored, error))
        return false;
    if (checksum->id &&
        (uint32_t)checksum->number != crc32_z(0, (const Bytef *)cursor->stored.data, stored))
        return damaged("checksum", error);
    if (levels > MIN(stored, size))
        return damaged("page header", error);
    page->size = 0;
    buffer_add(page, (struct slice){cursor->stored.data, levels});
    bool is_uncompressed = compressed->id && !compressed->number;
    return page_decompress(is_uncompressed ? CODEC_NONE : cursor->codec,
                           slice_from(buffer_slice(&cursor->stored), levels), size - levels, page,
                           error);
}

static inline struct slice take_plain(struct byte_reader *reader, size_t width)
{
    return bytes_take(reader, width ? width : bytes_take_number(reader, 4));
}

static bool load_dictionary(struct page_cursor *cursor, const struct thrift *header,
                            struct error *error)
{
    const struct thrift *details = thrift_field(header, HEADER_DICTIONARY);
    int64_t encoding = thrift_number(details, DATA_ENCODING);
    if (encoding != ENCODING_PLAIN && encoding != ENCODING_PLAIN_DICTIONARY)
        return encoding_refuse(encoding, error);
    if (cursor->dictionary_count || cursor->leaf->physical == PHYSICAL_BOOLEAN)
        return damaged("dictionary", error);
    if (!read_body(cursor, header, &cursor->dictionary_page, error))
        return false;
    struct byte_reader reader = {buffer_slice(&cursor->dictionary_page), false};
    for (int64_t i = 0; i < thrift_number(details, DATA_ENTRIES) && !reader.damaged; i++) {
        ARRAY_RESERVE(cursor->dictionary, cursor->dictionary_capacity, i + 1);
        cursor->dictionary[cursor->dictionary_count++] = take_plain(&reader, cursor->leaf->width);
    }
    return !reader.damaged || damaged("dictionary", error);
}

static bool begin_values(struct page_cursor *cursor, int64_t encoding, struct byte_reader page,
                         struct error *error)
{
    bool is_boolean = cursor->leaf->physical == PHYSICAL_BOOLEAN;
    cursor->form = is_boolean ? VALUES_BITS : VALUES_PLAIN;
    cursor->plain = page;
    cursor->codes = hybrid_of_bits(page.rest);
    if (encoding == ENCODING_DICTIONARY || encoding == ENCODING_PLAIN_DICTIONARY) {
        unsigned width = (unsigned)bytes_take_number(&page, 1);
        cursor->form = VALUES_INDEXED;
        cursor->codes = hybrid_of(page.rest, width);
    } else if (is_boolean && encoding == ENCODING_RLE) {
        cursor->codes = hybrid_of(take_plain(&page, 0), 1);
    } else if (encoding != ENCODING_PLAIN) {
        cursor->form = VALUES_EXPANDED;
        return expansion_open(&cursor->expansion, encoding, cursor->leaf, page.rest, error);
    }
    return true;
}

static bool begin_page(struct page_cursor *cursor, const struct thrift *header,
                       const struct thrift *details, struct error *error)
{
    if (!read_body(cursor, header, &cursor->page, error))
        return false;
    struct byte_reader page = {padded(&cursor->page), false};
    bool is_second = details->id == HEADER_DATA_V2;
    const struct {
        struct hybrid *hybrid;
        unsigned most;
        int size_field, encoding_field;
    } levels[] = {
        {&cursor->repetitions, cursor->leaf->repeats, V2_REPETITION_SIZE, DATA_REPETITION_ENCODING},
        {&cursor->definitions, cursor->leaf->defined, V2_DEFINITION_SIZE,
         DATA_DEFINITION_ENCODING}};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        int64_t encoding = thrift_number(details, levels[i].encoding_field);
        if (!is_second && levels[i].most && encoding != ENCODING_RLE)
            return encoding_refuse(encoding, error);
        struct slice bytes = SLICE("");
        if (is_second)
            bytes = bytes_take(&page, (uint64_t)thrift_number(details, levels[i].size_field));
        else if (levels[i].most)
            bytes = take_plain(&page, 0);
        *levels[i].hybrid = hybrid_of(bytes, hybrid_width(levels[i].most));
    }
    if (page.damaged)
        return damaged("levels", error);
    int64_t encoding = thrift_number(details, is_second ? V2_ENCODING : DATA_ENCODING);
    return begin_values(cursor, encoding, page, error);
}

/* Pages of up to `*skippable` entries are passed over, and taken from it. */
bool page_cursor_next_page(struct page_cursor *cursor, uint64_t *skippable)
{
    struct error error;
    while (cursor->chunk_left) {
        const struct thrift *header;
        if (!read_header(cursor, &header, &error))
            return fail_with(cursor, &error);
        int64_t type = thrift_number(header, HEADER_TYPE);
        if (type == PAGE_DICTIONARY && !load_dictionary(cursor, header, &error))
            return fail_with(cursor, &error);
        if (type != PAGE_DATA && type != PAGE_DATA_V2)
            continue;
        const struct thrift *details =
            thrift_field(header, type == PAGE_DATA ? HEADER_DATA : HEADER_DATA_V2);
        uint64_t entries = (uint64_t)thrift_number(details, DATA_ENTRIES);
        if (!details->id || entries > MIN(cursor->chunk_left, INT32_MAX))
            return page_cursor_fail(cursor, "page header");
        cursor->chunk_left -= entries;
        if (entries > *skippable) {
            cursor->page_left = entries;
            return begin_page(cursor, header, details, &error) || fail_with(cursor, &error);
        }
        *skippable -= entries;
    }
    return false;
}

bool page_cursor_take(struct page_cursor *cursor, struct slice *bytes)
{
    cursor->has_entry = false;
    cursor->index = -1;
    if (cursor->definition < cursor->leaf->defined)
        return false;
    if (cursor->form == VALUES_PLAIN) {
        *bytes = take_plain(&cursor->plain, cursor->leaf->width);
        return LIKELY(!cursor->plain.damaged) || page_cursor_fail(cursor, "values");
    }
    if (cursor->form == VALUES_EXPANDED)
        return expansion_next(&cursor->expansion, bytes) || page_cursor_fail(cursor, "values");
    uint32_t code = hybrid_next(&cursor->codes);
    if (UNLIKELY(cursor->codes.reader.damaged ||
                 (cursor->form == VALUES_INDEXED && code >= cursor->dictionary_count)))
        return page_cursor_fail(cursor, "values");
    if (cursor->form == VALUES_BITS) {
        *bytes = code ? SLICE("\1") : SLICE("\0");
    } else {
        cursor->index = code;
        *bytes = cursor->dictionary[code];
    }
    return true;
}

static void skip_values(struct page_cursor *cursor, uint64_t count)
{
    if (cursor->form == VALUES_EXPANDED) {
        for (struct slice ignored; count && expansion_next(&cursor->expansion, &ignored);)
            count--;
        if (count)
            page_cursor_fail(cursor, "values");
    } else if (cursor->form != VALUES_PLAIN) {
        hybrid_skip(&cursor->codes, count);
    } else if (cursor->leaf->width) {
        bytes_take(&cursor->plain, count * cursor->leaf->width);
    } else {
        while (count-- && !cursor->plain.damaged)
            take_plain(&cursor->plain, 0);
    }
}

void page_cursor_skip_rows(struct page_cursor *cursor, uint64_t rows)
{
    struct slice ignored;
    /* Where a row may have several entries, each must be looked at to find where the next starts.
     * Otherwise only an entry that was peeked already is taken here. */
    while (cursor->leaf->repeats || cursor->has_entry) {
        if (!page_cursor_peek(cursor))
            break;
        if (!rows && !cursor->repetition)
            break;
        rows -= !cursor->repetition;
        page_cursor_take(cursor, &ignored);
    }
    while (rows && (cursor->page_left || page_cursor_next_page(cursor, &rows))) {
        uint64_t count = MIN(rows, cursor->page_left);
        cursor->page_left -= count;
        rows -= count;
        skip_values(cursor, hybrid_count(&cursor->definitions, count, cursor->leaf->defined));
    }
}

uint64_t page_cursor_pass_marked(struct page_cursor *cursor, uint64_t most,
                                 const unsigned char *memos, unsigned mask, unsigned mark)
{
    struct hybrid *definitions = &cursor->definitions, *codes = &cursor->codes;
    if (cursor->has_entry || cursor->form != VALUES_INDEXED || definitions->packed ||
        definitions->value != cursor->leaf->defined)
        return 0;
    uint64_t count = 0;
    most = MIN(most, MIN(cursor->page_left, definitions->left));
    for (; count < most; count++) {
        uint32_t code = hybrid_peek(codes);
        if (codes->reader.damaged || code >= cursor->dictionary_count ||
            (memos[code] & mask) != mark)
            break;
        hybrid_next(codes);
    }
    cursor->page_left -= count;
    definitions->left -= count;
    return count;
}
