/* Memory on whole pages, for what is large. Free it with memory_free.
 *
 * The first touch of a huge page takes 0.2 ms, or 8 ms on a virtual machine that gives free memory
 * back to its host. So while they are being taken one by one, another thread gets the next ready.
 */
#ifndef ETIDE_BASE_PAGES_H
#define ETIDE_BASE_PAGES_H

#include <stdbool.h>

#include "base/memory.h"

enum {
    HUGE_PAGE = 2 << 20
};

/* Uninitialised. From HUGE_PAGE bytes up, it asks for huge pages. */
MEMORY_RESULT void *pages_alloc(size_t size);

/* From now on it asks for no huge pages, since aligning them wastes addresses. */
void pages_save_addresses(void);

/* True once for each page that is to be got ready. The caller then calls pages_prepare. */
bool pages_take_request(void);
void pages_prepare(void);

#endif
