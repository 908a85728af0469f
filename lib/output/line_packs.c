#include "output/line_packs.h"

enum {
    PACK_SIZE = 32 << 10,
    OVERHEAD = 128 /* About what an open pack takes besides its bytes. */
};

/* A pack is its lines, and then their count. */
struct open_pack {
    struct map_key folder;
    struct buffer bytes;
    uint32_t count;
    struct open_pack *older;
};

static bool hold(struct grouped_items *held, struct slice folder, struct buffer *bytes,
                 uint32_t count, struct error *error)
{
    buffer_add(bytes, (struct slice){(const char *)&count, sizeof count});
    bool is_held = grouped_items_add(held, folder, buffer_slice(bytes), error);
    bytes->size = 0;
    return is_held;
}

static bool hold_pack(struct line_packs *packs, struct open_pack *pack, struct error *error)
{
    uint32_t count = pack->count;
    pack->count = 0;
    return !count || hold(packs->held, pack->folder.bytes, &pack->bytes, count, error);
}

static void drop_open_packs(struct line_packs *packs)
{
    for (struct open_pack *pack = packs->newest; pack; pack = pack->older)
        buffer_release(&pack->bytes);
    map_release_items(&packs->by_folder);
    packs->by_folder = (struct map){0};
    packs->newest = NULL;
    packs->memory = packs->lines = 0;
}

void line_packs_release(struct line_packs *packs)
{
    drop_open_packs(packs);
    buffer_release(&packs->alone);
}

bool line_packs_flush(struct line_packs *packs, struct error *error)
{
    for (struct open_pack *pack = packs->newest; pack; pack = pack->older)
        if (!hold_pack(packs, pack, error))
            return false;
    /* Where few lines have shared a partition, packing rests for a while. */
    if (packs->lines < 4 * packs->by_folder.count)
        packs->unpacked_lines = 16 * packs->lines;
    drop_open_packs(packs);
    return true;
}

static struct open_pack *pack_for(struct line_packs *packs, struct slice folder)
{
    struct map_key key = map_key_of(folder);
    struct open_pack *pack = map_find(&packs->by_folder, &key);
    if (LIKELY(pack))
        return pack;
    pack = map_add_copy(&packs->by_folder, key, sizeof *pack);
    *pack = (struct open_pack){.folder = pack->folder, .older = packs->newest};
    packs->newest = pack;
    packs->memory += OVERHEAD + folder.size;
    return pack;
}

bool line_packs_add(struct line_packs *packs, struct slice folder, struct slice line,
                    struct error *error)
{
    if (packs->unpacked_lines) {
        packs->unpacked_lines--;
        buffer_add(&packs->alone, line);
        return hold(packs->held, folder, &packs->alone, 1, error);
    }
    struct open_pack *pack = pack_for(packs, folder);
    size_t capacity = pack->bytes.capacity;
    buffer_add(&pack->bytes, line);
    pack->count++;
    packs->lines++;
    if (pack->bytes.size >= PACK_SIZE && !hold_pack(packs, pack, error))
        return false;
    packs->memory += pack->bytes.capacity - capacity;
    return packs->memory <= packs->most_memory || line_packs_flush(packs, error);
}

struct slice line_pack_text(struct slice item, uint32_t *count)
{
    item.size -= sizeof *count;
    memcpy(count, slice_end(item), sizeof *count);
    return item;
}
