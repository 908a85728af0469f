/* A sorted list of keys and values in a file that never changes, laid out so that a key is found in
 * a few reads however long the list is.
 *
 * The entries lie in blocks of a few KiB, the leaves. Each block above those has an entry for each
 * of its children: the child's last key, its place and its checksum; and for a leaf a Bloom filter
 * of its keys, so that an absent key mostly costs no read. Every block is thus vouched for by its
 * parent, and the root by whoever keeps that. A block is checked whenever it is read. */
#ifndef ETIDE_STORE_BLOCK_TREE_H
#define ETIDE_STORE_BLOCK_TREE_H

#include "io/output.h"
#include "io/storage.h"
#include "store/codec.h"

enum {
    TREE_MOST_LEVELS = 48 /* A block above the leaves has at least two children. */
};

struct block_place {
    uint64_t offset, size, checksum;
    uint64_t first; /* The number of the first entry in or below it. */
};

struct tree_root {
    uint64_t levels; /* 0 if the tree is empty. */
    uint64_t count;  /* Of its entries. */
    struct block_place place;
};

struct tree_entry {
    struct slice key, value;
    uint64_t number; /* From 0, in order of key. */
};

void tree_root_put(struct buffer *out, const struct tree_root *root);
struct tree_root tree_root_take(struct byte_reader *reader);

/* Reading */

/* A file of one or more trees. It is opened when it is first read. */
struct tree_file {
    const char *path; /* Borrowed. */
    uint64_t size;
    struct storage_reader *reader;
    uint64_t reads;
};

/* Fails unless the file is there, and has its size. */
bool tree_file_check(const struct tree_file *file, struct error *error);
bool tree_file_damaged(const struct tree_file *file, struct error *error);
void tree_file_close(struct tree_file *file);

/* A block that has been read. */
struct tree_block {
    char *data;
    size_t capacity;
    struct block_place place;
    const char *ends; /* Where each entry ends, in four bytes. */
    size_t count;
};

/* Begin one with a designated initialiser that sets `file` and `root`. It keeps the blocks above
 * the leaves that it reads again, and the last leaf. */
struct block_tree {
    struct tree_file *file;
    struct tree_root root;
    struct tree_node *top;
    struct tree_block twig, leaf;
};

/* `checksum` is the key's hash_checksum. The entry lasts until the next call on the tree. */
bool block_tree_find(struct block_tree *tree, struct slice key, uint64_t checksum, bool *is_found,
                     struct tree_entry *entry, struct error *error);

/* Frees the blocks that it keeps. It can still be used. */
void block_tree_forget(struct block_tree *tree);

/* Goes through a tree in order. Begin one as a tree is begun, and call tree_cursor_seek. */
struct tree_cursor {
    struct tree_file *file;
    struct tree_root root;
    bool has_entry;
    struct tree_entry entry;     /* It lasts until the cursor moves. */
    struct cursor_level *levels; /* The leaf's comes first. */
};

/* To the first entry whose key is not less than `key`. */
bool tree_cursor_seek(struct tree_cursor *cursor, struct slice key, struct error *error);
bool tree_cursor_advance(struct tree_cursor *cursor, struct error *error);
void tree_cursor_release(struct tree_cursor *cursor);

/* The key so many entries further on, for prefetching; or nothing if that is in another leaf. */
struct slice tree_cursor_peek(const struct tree_cursor *cursor, size_t ahead);

/* Writing, in block_tree_writer.c */

/* Begin one with a designated initialiser that sets the first two. It writes trees one after
 * another. */
struct tree_writer {
    struct output *output; /* Borrowed. */
    size_t block_size;
    bool has_filters; /* For the next tree: its keys will be looked up. */
    uint64_t size;    /* Of the file so far. */

    struct buffer unwritten;
    struct buffer checksums; /* Of the keys in the open leaf. */
    uint64_t count;
    size_t level_count;
    struct open_block {
        struct buffer entries, ends;
        size_t last_start; /* Of its last entry. */
        uint64_t first;
    } levels[TREE_MOST_LEVELS];
};

/* Keys must rise. */
bool tree_writer_add(struct tree_writer *writer, struct slice key, struct slice value,
                     struct error *error);
bool tree_writer_end(struct tree_writer *writer, struct tree_root *root, struct error *error);
void tree_writer_release(struct tree_writer *writer);

/* What the reader and the writer share. */

enum {
    TREE_FILTER_PROBES = 6
};

/* The bit of a filter of `size` bytes that a key sets for each probe. */
static inline size_t tree_filter_bit(uint64_t checksum, uint32_t probe, size_t size)
{
    uint32_t mixed = (uint32_t)checksum + probe * (uint32_t)(checksum >> 32);
    return (size_t)((uint64_t)mixed * size * 8 >> 32);
}

#endif
