/* Reading a block tree. etide-state(5) describes the bytes. */
#include "store/block_tree.h"

#include "base/containers/prefix_sort.h"

enum {
    END_SIZE = sizeof(uint32_t)
};

/* A block above the leaves, with those of its children that are kept. */
struct tree_node {
    struct tree_block block;
    struct tree_node **children; /* NULL if they are leaves. */
};

/* Stands for a twig, a parent of leaves, that has been read once. A small batch reads most twigs of
 * a large tree no more than that, and fresh memory to keep one costs more than reading it. */
static struct tree_node read_once;

struct cursor_level {
    struct tree_block block;
    size_t index;
};

/* What a block says of one of its children. */
struct child {
    struct block_place place;
    struct slice filter;
};

static struct block_place take_place(struct byte_reader *reader)
{
    struct block_place place;
    place.offset = codec_take_count(reader);
    place.size = codec_take_count(reader);
    place.first = codec_take_count(reader);
    place.checksum = bytes_take_number(reader, sizeof place.checksum);
    return place;
}

struct tree_root tree_root_take(struct byte_reader *reader)
{
    struct tree_root root = {.levels = codec_take_count(reader)};
    root.count = codec_take_count(reader);
    root.place = take_place(reader);
    reader->damaged |= root.levels > TREE_MOST_LEVELS;
    return reader->damaged ? (struct tree_root){0} : root;
}

/* Files */

static bool refuse(const struct tree_file *file, const char *fault, struct error *error)
{
    return error_data(error,
                      "%s: the state is damaged, and was left as it is: this file %s; restore its "
                      "folder from a backup, or start a new --state",
                      file->path, fault);
}

bool tree_file_damaged(const struct tree_file *file, struct error *error)
{
    return refuse(file, "has changed", error);
}

bool tree_file_check(const struct tree_file *file, struct error *error)
{
    struct storage_status status;
    if (!storage_stat(file->path, &status, error))
        return false;
    if (status.kind != STORAGE_FILE)
        return refuse(file, "is missing", error);
    return status.size == file->size || tree_file_damaged(file, error);
}

void tree_file_close(struct tree_file *file)
{
    if (file->reader)
        file->reader->close(file->reader);
    file->reader = NULL;
}

/* Blocks */

static uint32_t number_at(const char *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

/* False if the block's entries do not lie within it. */
static bool find_ends(struct tree_block *block, size_t size)
{
    size_t count = number_at(block->data + size - END_SIZE);
    if (!count || count >= size / END_SIZE)
        return false;
    size_t entries_size = size - (count + 1) * END_SIZE;
    block->ends = block->data + entries_size;
    bool is_rising = true;
    for (size_t i = 1; i < count; i++)
        is_rising &=
            number_at(block->ends + (i - 1) * END_SIZE) < number_at(block->ends + i * END_SIZE);
    if (!is_rising || number_at(block->ends + (count - 1) * END_SIZE) != entries_size)
        return false;
    block->count = count;
    return true;
}

static bool read_block(struct tree_file *file, struct block_place place, struct tree_block *block,
                       struct error *error)
{
    block->count = 0;
    block->place = place;
    if (place.size < END_SIZE || place.size > file->size || place.offset > file->size - place.size)
        return tree_file_damaged(file, error);
    if (!file->reader)
        file->reader = storage_open_range(file->path, error);
    if (!file->reader)
        return false;
    if (place.size > block->capacity) {
        memory_free(block->data);
        block->data = memory_alloc(place.size);
        block->capacity = place.size;
    }
    file->reads++;
    if (!file->reader->read(file->reader, place.offset, block->data, place.size, error))
        return error_prefix(error, "%s: ", file->path);
    if (!codec_has_checksum((struct slice){block->data, place.size}, place.checksum) ||
        !find_ends(block, place.size))
        return tree_file_damaged(file, error);
    return true;
}

/* A key that claims to be longer than its entry is taken to be empty. */
static inline struct tree_entry entry_at(const struct tree_block *block, size_t index)
{
    uint32_t start = index ? number_at(block->ends + (index - 1) * END_SIZE) : 0;
    uint32_t end = number_at(block->ends + index * END_SIZE);
    struct byte_reader reader = {.rest = {block->data + start, end - start}};
    struct slice key = bytes_take(&reader, bytes_take_varint(&reader));
    return (struct tree_entry){key, reader.rest, block->place.first + index};
}

/* The index of the first entry whose key is not less than `key`, or the count if there is none. */
static size_t lower_bound(const struct tree_block *block, struct slice key)
{
    uint64_t prefix = sort_prefix(key, 0);
    size_t low = 0, high = block->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        struct slice other = entry_at(block, middle).key;
        uint64_t other_prefix = sort_prefix(other, 0);
        if (other_prefix != prefix ? other_prefix < prefix : slice_compare(other, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A child that cannot be made out has no size, which read_block refuses. */
static struct child child_at(const struct tree_block *block, size_t index)
{
    struct byte_reader reader = {.rest = entry_at(block, index).value};
    struct block_place place = take_place(&reader);
    if (reader.damaged)
        return (struct child){0};
    return (struct child){place, reader.rest};
}

/* Looking up */

static bool may_have(struct slice filter, uint64_t checksum)
{
    for (uint32_t probe = 0; filter.size && probe < TREE_FILTER_PROBES; probe++) {
        size_t bit = tree_filter_bit(checksum, probe, filter.size);
        if (!(filter.data[bit / 8] & 1 << bit % 8))
            return false;
    }
    return true;
}

/* The leaves are level 0. NULL on failure. */
static struct tree_node *read_node(struct tree_file *file, struct block_place place, size_t level,
                                   struct error *error)
{
    struct tree_block block = {0};
    if (!read_block(file, place, &block, error)) {
        memory_free(block.data);
        return NULL;
    }
    struct tree_node *node = memory_alloc(sizeof *node);
    *node = (struct tree_node){.block = block};
    if (level > 1)
        node->children = memory_zeroed(block.count, sizeof(void *));
    return node;
}

/* Reads a block into `held`, unless it is there already. */
static bool hold_block(struct tree_file *file, struct block_place place, struct tree_block *held,
                       struct error *error)
{
    bool is_held = held->count && held->place.offset == place.offset;
    return is_held || read_block(file, place, held, error);
}

/* The block at `place`, which `node` is to keep. NULL on failure. */
static const struct tree_block *block_of_node(struct block_tree *tree, struct tree_node **node,
                                              struct block_place place, size_t level,
                                              struct error *error)
{
    if (level == 1 && !*node) {
        *node = &read_once;
        return hold_block(tree->file, place, &tree->twig, error) ? &tree->twig : NULL;
    }
    if (!*node || *node == &read_once)
        *node = read_node(tree->file, place, level, error);
    return *node ? &(*node)->block : NULL;
}

/* Sets *leaf to the one leaf that could have the key, and says whether it may. */
static bool find_leaf(struct block_tree *tree, struct slice key, uint64_t checksum,
                      bool *is_possible, struct block_place *leaf, struct error *error)
{
    struct child child = {.place = tree->root.place};
    struct tree_node **node = &tree->top;
    *is_possible = false;
    for (size_t level = tree->root.levels - 1; level; level--) {
        const struct tree_block *block = block_of_node(tree, node, child.place, level, error);
        if (!block)
            return false;
        size_t index = lower_bound(block, key);
        if (index == block->count)
            return true;
        child = child_at(block, index);
        if (level > 1)
            node = &(*node)->children[index];
    }
    *is_possible = may_have(child.filter, checksum);
    *leaf = child.place;
    return true;
}

bool block_tree_find(struct block_tree *tree, struct slice key, uint64_t checksum, bool *is_found,
                     struct tree_entry *entry, struct error *error)
{
    bool is_possible = false;
    struct block_place place;
    *is_found = false;
    if (tree->root.levels && !find_leaf(tree, key, checksum, &is_possible, &place, error))
        return false;
    if (!is_possible)
        return true;
    if (!hold_block(tree->file, place, &tree->leaf, error))
        return false;
    size_t index = lower_bound(&tree->leaf, key);
    if (index == tree->leaf.count)
        return true;
    *entry = entry_at(&tree->leaf, index);
    *is_found = slice_equal(entry->key, key);
    return entry->number < tree->root.count || tree_file_damaged(tree->file, error);
}

/* NOLINTNEXTLINE(misc-no-recursion): a tree has at most TREE_MOST_LEVELS. */
static void free_node(struct tree_node *node)
{
    if (!node || node == &read_once)
        return;
    for (size_t i = 0; node->children && i < node->block.count; i++)
        free_node(node->children[i]);
    memory_free(node->children);
    memory_free(node->block.data);
    memory_free(node);
}

void block_tree_forget(struct block_tree *tree)
{
    free_node(tree->top);
    memory_free(tree->twig.data);
    memory_free(tree->leaf.data);
    tree->top = NULL;
    tree->twig = tree->leaf = (struct tree_block){0};
}

/* Cursors */

static bool show_entry(struct tree_cursor *cursor, struct error *error)
{
    cursor->entry = entry_at(&cursor->levels->block, cursor->levels->index);
    cursor->has_entry = cursor->entry.number < cursor->root.count;
    return cursor->has_entry || tree_file_damaged(cursor->file, error);
}

/* Reads the block at `place`, and those on the way from it to `key`. */
static bool descend(struct tree_cursor *cursor, size_t level, struct block_place place,
                    struct slice key, struct error *error)
{
    for (;; level--) {
        struct cursor_level *at = &cursor->levels[level];
        if (!read_block(cursor->file, place, &at->block, error))
            return false;
        at->index = lower_bound(&at->block, key);
        if (at->index == at->block.count)
            return true;
        if (!level)
            return show_entry(cursor, error);
        place = child_at(&at->block, at->index).place;
    }
}

bool tree_cursor_seek(struct tree_cursor *cursor, struct slice key, struct error *error)
{
    cursor->has_entry = false;
    if (!cursor->root.levels)
        return true;
    if (!cursor->levels)
        cursor->levels = memory_zeroed(cursor->root.levels, sizeof *cursor->levels);
    return descend(cursor, cursor->root.levels - 1, cursor->root.place, key, error);
}

bool tree_cursor_advance(struct tree_cursor *cursor, struct error *error)
{
    struct cursor_level *levels = cursor->levels;
    size_t level = 0;
    cursor->has_entry = false;
    while (level < cursor->root.levels && ++levels[level].index == levels[level].block.count)
        level++;
    if (!level)
        return show_entry(cursor, error);
    if (level == cursor->root.levels)
        return true;
    uint64_t next = cursor->entry.number + 1;
    struct block_place place = child_at(&levels[level].block, levels[level].index).place;
    if (!descend(cursor, level - 1, place, SLICE(""), error))
        return false;
    return cursor->entry.number == next || tree_file_damaged(cursor->file, error);
}

struct slice tree_cursor_peek(const struct tree_cursor *cursor, size_t ahead)
{
    const struct cursor_level *leaf = cursor->levels;
    if (!cursor->has_entry || leaf->index + ahead >= leaf->block.count)
        return SLICE("");
    return entry_at(&leaf->block, leaf->index + ahead).key;
}

void tree_cursor_release(struct tree_cursor *cursor)
{
    for (size_t i = 0; cursor->levels && i < cursor->root.levels; i++)
        memory_free(cursor->levels[i].block.data);
    memory_free(cursor->levels);
    cursor->levels = NULL;
    cursor->has_entry = false;
}
