/* Writing a block tree from the bottom up. Each level has one open block. When that is full it goes
 * to the file, and an entry for it goes to the level above. */
#include "store/block_tree.h"

#include <assert.h>

#include "base/hash.h"

enum {
    WRITE_SIZE = 256 << 10,
    FILTER_BITS_PER_KEY = 10 /* About one absent key in a hundred then costs a read. */
};

static void put_place(struct buffer *out, struct block_place place)
{
    codec_put_count(out, place.offset);
    codec_put_count(out, place.size);
    codec_put_count(out, place.first);
    bytes_put_number(out, place.checksum, sizeof place.checksum);
}

void tree_root_put(struct buffer *out, const struct tree_root *root)
{
    codec_put_count(out, root->levels);
    codec_put_count(out, root->count);
    put_place(out, root->place);
}

static size_t count_of(const struct open_block *block)
{
    return block->ends.size / sizeof(uint32_t);
}

static struct slice last_key_of(const struct open_block *block)
{
    struct byte_reader entry = {.rest =
                                    slice_from(buffer_slice(&block->entries), block->last_start)};
    return codec_take_bytes(&entry);
}

static struct block_place put_block(struct tree_writer *writer, const struct open_block *block)
{
    struct buffer *out = &writer->unwritten;
    size_t start = out->size;
    buffer_add(out, buffer_slice(&block->entries));
    buffer_add(out, buffer_slice(&block->ends));
    bytes_put_number(out, count_of(block), sizeof(uint32_t));
    struct slice bytes = slice_from(buffer_slice(out), start);
    struct block_place place = {.offset = writer->size,
                                .size = bytes.size,
                                .checksum = hash_checksum(bytes),
                                .first = block->first};
    writer->size += bytes.size;
    return place;
}

static void put_filter(struct buffer *out, struct slice checksums)
{
    size_t size = (checksums.size / sizeof(uint64_t) * FILTER_BITS_PER_KEY + 7) / 8;
    buffer_repeat(out, 0, size);
    unsigned char *filter = (unsigned char *)out->data + out->size - size;
    for (size_t at = 0; at < checksums.size; at += sizeof(uint64_t)) {
        for (uint32_t probe = 0; probe < TREE_FILTER_PROBES; probe++) {
            size_t bit = tree_filter_bit(load_word(checksums.data + at), probe, size);
            filter[bit / 8] |= (unsigned char)(1 << bit % 8);
        }
    }
}

/* An entry is its key, and then whatever is appended before end_entry. */
static struct buffer *begin_entry(struct tree_writer *writer, size_t level, struct slice key,
                                  uint64_t number)
{
    assert(level < TREE_MOST_LEVELS);
    struct open_block *block = &writer->levels[level];
    writer->level_count = MAX(writer->level_count, level + 1);
    if (!count_of(block))
        block->first = number;
    block->last_start = block->entries.size;
    codec_put_bytes(&block->entries, key);
    return &block->entries;
}

static void end_entry(struct open_block *block)
{
    bytes_put_number(&block->ends, block->entries.size, sizeof(uint32_t));
}

static void close_block(struct tree_writer *writer, size_t level)
{
    struct open_block *block = &writer->levels[level];
    struct block_place place = put_block(writer, block);
    struct buffer *entry = begin_entry(writer, level + 1, last_key_of(block), place.first);
    put_place(entry, place);
    if (writer->checksums.size)
        put_filter(entry, buffer_slice(&writer->checksums));
    end_entry(&writer->levels[level + 1]);
    writer->checksums.size = block->entries.size = block->ends.size = 0;
}

static size_t size_of(const struct open_block *block)
{
    return block->entries.size + block->ends.size;
}

/* Closes the leaf, and each block above it that is then full. */
static void close_leaf(struct tree_writer *writer)
{
    close_block(writer, 0);
    for (size_t level = 1;; level++) {
        const struct open_block *block = &writer->levels[level];
        if (count_of(block) < 2 || size_of(block) < writer->block_size)
            return;
        close_block(writer, level);
    }
}

static bool write_out(struct tree_writer *writer, struct error *error)
{
    struct slice bytes = buffer_slice(&writer->unwritten);
    writer->unwritten.size = 0;
    return output_write(writer->output, bytes, error);
}

bool tree_writer_add(struct tree_writer *writer, struct slice key, struct slice value,
                     struct error *error)
{
    struct open_block *leaf = writer->levels;
    if (key.size + value.size > INT32_MAX)
        return error_data(error, "one key has more than 2 GiB of state, which cannot be saved");
    /* A large value gets a leaf to itself, so that finding its neighbours does not read it. */
    if (count_of(leaf) && size_of(leaf) + key.size + value.size > writer->block_size)
        close_leaf(writer);
    buffer_add(begin_entry(writer, 0, key, writer->count++), value);
    end_entry(leaf);
    if (writer->has_filters)
        bytes_put_number(&writer->checksums, hash_checksum(key), sizeof(uint64_t));
    return writer->unwritten.size < WRITE_SIZE || write_out(writer, error);
}

bool tree_writer_end(struct tree_writer *writer, struct tree_root *root, struct error *error)
{
    *root = (struct tree_root){.levels = writer->level_count, .count = writer->count};
    if (!writer->count)
        return true;
    for (size_t level = 0; level + 1 < root->levels; level++)
        if (count_of(&writer->levels[level]))
            close_block(writer, level);
    struct open_block *top = &writer->levels[root->levels - 1];
    root->place = put_block(writer, top);
    writer->checksums.size = top->entries.size = top->ends.size = 0;
    writer->count = writer->level_count = 0;
    return write_out(writer, error);
}

void tree_writer_release(struct tree_writer *writer)
{
    for (size_t i = 0; i < TREE_MOST_LEVELS; i++) {
        buffer_release(&writer->levels[i].entries);
        buffer_release(&writer->levels[i].ends);
    }
    buffer_release(&writer->unwritten);
    buffer_release(&writer->checksums);
}
