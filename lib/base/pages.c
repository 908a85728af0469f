#include "base/pages.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    FEW_PAGES = 4 /* A run that takes no more would only waste the last. */
};

static atomic_size_t taken;
static atomic_bool is_wanted;
static void *_Atomic prepared;
static bool saves_addresses;

void pages_save_addresses(void)
{
    saves_addresses = true;
}

static void *huge_pages(size_t size)
{
    if (saves_addresses)
        return memory_aligned(size, PAGE);
    void *pages = memory_aligned(size, HUGE_PAGE);
    madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void *pages_alloc(size_t size)
{
    if (size != HUGE_PAGE)
        return size < HUGE_PAGE ? memory_aligned(size, PAGE) : huge_pages(size);
    void *ready = atomic_exchange(&prepared, NULL);
    is_wanted = ++taken > FEW_PAGES;
    return ready ? memory_charge(ready) : huge_pages(size);
}

bool pages_take_request(void)
{
    return is_wanted && atomic_exchange(&is_wanted, false) && !prepared;
}

void pages_prepare(void)
{
    volatile char *page = huge_pages(HUGE_PAGE);
    for (size_t at = 0; at < HUGE_PAGE; at += PAGE)
        page[at] = 0;
    memory_free(atomic_exchange(&prepared, (void *)page));
}
