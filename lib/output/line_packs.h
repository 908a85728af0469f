/* Packs the lines of each partition together before they are held, so that sorting and reading
 * them back take a step for each pack, and not for each line. */
#ifndef ETIDE_OUTPUT_LINE_PACKS_H
#define ETIDE_OUTPUT_LINE_PACKS_H

#include "base/containers/map.h"
#include "store/grouped_items.h"

/* Begin with the first two. */
struct line_packs {
    struct grouped_items *held; /* Each of its items is a pack. */
    size_t most_memory;         /* For the packs that are still open. */

    struct map by_folder;
    struct open_pack *newest;
    size_t memory;
    struct buffer alone;
    uint64_t lines, unpacked_lines;
};

bool line_packs_add(struct line_packs *packs, struct slice folder, struct slice line,
                    struct error *error);

/* Hands all the open packs to `held`. */
bool line_packs_flush(struct line_packs *packs, struct error *error);
void line_packs_release(struct line_packs *packs);

/* The lines of a held item, and their count. */
struct slice line_pack_text(struct slice item, uint32_t *count);

#endif
