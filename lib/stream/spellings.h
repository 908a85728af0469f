/* Keys compare as text, so 1.0 and 1 are two keys. That is rarely meant: pandas and spreadsheets
 * add the ".0" to a column of ids. This warns, once, when a job has a key in both spellings.
 *
 * Ordinary keys must cost next to nothing, so only a sample of each spelling is kept. While both
 * samples are complete the warning needs a true pair; after that, one key of each spelling will do.
 * The job shows it every batch. An operator shows it the keys that come from elsewhere. */
#ifndef ETIDE_STREAM_SPELLINGS_H
#define ETIDE_STREAM_SPELLINGS_H

#include "stream/entry.h"

struct job;

/* Zero it to begin. */
struct key_spellings {
    struct field_spellings *fields; /* One for each field of the key. */
    size_t field_count, capacity;
    uint64_t keys_seen;
    bool has_skipped; /* Some keys were passed over unseen. */
    bool has_point, has_warned;
};

/* A quick test that every key such as 1.0 or 1.000 passes, and few others do. */
static inline bool spelling_may_have_point(struct slice text)
{
    if (text.size < 3)
        return false;
    const char *last_two = slice_end(text) - 2;
    if (LIKELY(memcmp(last_two, ".0", 2) != 0 && memcmp(last_two, "00", 2) != 0))
        return false;
    return memchr(text.data, '.', text.size) != NULL;
}

/* `may_have_point` says whether a field of any of their keys passed that test. */
void spellings_see_entries(struct job *job, struct entries entries, size_t field_count,
                           bool may_have_point);

/* `key` is as value/key.h makes it from `field_count` fields. `record` is where it was read, or
 * NULL if an earlier run stored it. */
void spellings_see_key(struct job *job, struct slice key, size_t field_count,
                       const struct record *record);

void spellings_release(struct key_spellings *spellings);

#endif
