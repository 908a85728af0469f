#include "follow/postgres/lsn.h"

#include <inttypes.h>
#include <stdio.h>

struct lsn_text lsn_spell(uint64_t lsn)
{
    struct lsn_text spelled;
    snprintf(spelled.text, sizeof spelled.text, "%" PRIX32 "/%" PRIX32, (uint32_t)(lsn >> 32),
             (uint32_t)lsn);
    return spelled;
}

static bool read_half(struct slice text, uint64_t *half)
{
    static const char digits[16] = "0123456789ABCDEF";
    *half = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = memchr(digits, text.data[i], sizeof digits);
        if (!digit)
            return false;
        *half = *half << 4 | (uint64_t)(digit - digits);
    }
    return text.size >= 1 && text.size <= 8;
}

bool lsn_read(struct slice text, uint64_t *lsn)
{
    const char *slash = memchr(text.data, '/', text.size);
    uint64_t high, low;
    if (!slash || !read_half(slice_between(text.data, slash), &high) ||
        !read_half(slice_between(slash + 1, slice_end(text)), &low))
        return false;
    *lsn = high << 32 | low;
    return true;
}

uint64_t lsn_of_timeline_end(struct slice history, int64_t timeline)
{
    char start[32];
    snprintf(start, sizeof start, "%" PRId64 "\t", timeline);
    while (history.size) {
        struct slice line = slice_take_line(&history);
        if (!slice_starts_with(line, slice_of(start)))
            continue;
        struct slice rest = slice_from(line, strlen(start));
        const char *tab = memchr(rest.data, '\t', rest.size);
        uint64_t end;
        return tab && lsn_read(slice_between(rest.data, tab), &end) ? end : 0;
    }
    return 0;
}
