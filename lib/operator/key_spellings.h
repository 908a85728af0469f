/* Keys compare as text, so 1.0 and 1 are two keys. That is rarely meant: pandas and spreadsheets
 * add the ".0" to a column of ids. This warns, once, when a run has a key in both spellings.
 *
 * Ordinary keys must cost next to nothing, so only a sample of each spelling is kept. While both
 * samples are complete the warning needs a true pair; after that, one key of each spelling will do.
 * The runtime shows it every batch. An operator shows it the keys that come from elsewhere. */
#ifndef ETIDE_OPERATOR_KEY_SPELLINGS_H
#define ETIDE_OPERATOR_KEY_SPELLINGS_H

#include "value/entry.h"
#include "value/key.h"

struct context;

/* Zero it to begin. */
struct key_spellings {
    struct field_spellings *fields; /* One for each field of the key. */
    size_t field_count, capacity;
    struct text_list names; /* Borrowed. Without them, the fields are the main input's key. */
    uint64_t keys_seen;
    bool has_skipped; /* Some keys were passed over unseen. */
    bool has_point, has_warned;
};

/* `may_have_point` says whether a field of any of their keys passed that test. */
void key_spellings_see_entries(struct context *context, struct entries entries, size_t field_count,
                               bool may_have_point);

/* `key` is as value/key.h makes it from `field_count` fields. `record` is where it was read, or
 * NULL if an earlier run stored it. */
void key_spellings_see_key(struct context *context, struct slice key, size_t field_count,
                           const struct record *record);

/* For an operator that makes its keys itself: says what a warning is to call their fields. */
void key_spellings_name_fields(struct context *context, struct text_list names);

/* For a field outside the key that is matched as text too. The caller owns `spellings`, and gives
 * it that field's name. */
void key_spellings_see_value(struct key_spellings *spellings, struct context *context,
                             struct slice text, const struct record *record);

void key_spellings_release(struct key_spellings *spellings);

#endif
