/* What --history remembers, so that it writes each version once.
 *
 * A version is known by its key, its time and its fingerprint. A state has those in the journal's
 * table of versions. Without one they go to a print_set first. A shard keeps what it learns to
 * itself, and also asks the whole journal, which does not change meanwhile. */
#include "ops/upsert/journal.h"

enum {
    BUDGET_PARTS = 8 /* The set may take one of so many. */
};

static struct keyed_row *find_in_whole(const struct journal *journal, const struct map_key *key)
{
    return journal->whole ? keyed_table_find(&journal->whole->versions, key) : NULL;
}

/* A new row, with room for `size` bytes, starts as the whole journal's. */
static struct keyed_row *own_row(struct journal *journal, const struct map_key *key, size_t size)
{
    uint64_t count_before = journal->versions.count;
    struct keyed_row *row = keyed_table_row(&journal->versions, key, size);
    const struct keyed_row *earlier =
        journal->versions.count > count_before ? find_in_whole(journal, key) : NULL;
    if (earlier) {
        struct row_contents contents = keyed_row_contents(earlier);
        keyed_table_set(&journal->versions, row, &contents);
    }
    return row;
}

static struct map_key key_of_print(struct journal *journal, struct slice row_key, int64_t time,
                                   uint64_t print)
{
    return journal_version_key(journal, row_key, time,
                               (struct slice){(const char *)&print, sizeof print});
}

static struct fingerprint fingerprint_of_change(struct journal *journal,
                                                const struct upsert_change *change)
{
    if (change->deletes)
        return (struct fingerprint){.hash = hash_checksum(change->contents.version)};
    if (change->fingerprint)
        return *change->fingerprint;
    return fingerprint_of(&journal->printer, &change->contents.record);
}

/* With a state */

/* False if the version was there already. */
static bool add_to_state(struct journal *journal, const struct upsert_change *change, int64_t time)
{
    struct fingerprint found = fingerprint_of_change(journal, change);
    struct map_key key;
    if (found.is_respelled) {
        uint64_t as_spelled = fingerprint_as_spelled(&journal->printer, &change->contents.record);
        key = key_of_print(journal, change->key.bytes, time, as_spelled);
        if (keyed_table_find(&journal->versions, &key))
            return false;
    }
    key = key_of_print(journal, change->key.bytes, time, found.hash);
    uint64_t count_before = journal->versions.count;
    keyed_table_row(&journal->versions, &key, 0);
    return journal->versions.count > count_before;
}

/* Without one. Nothing is stored, so the hash of the key can stand for it. */

/* `owner` is the journal itself, or its whole one. */
static bool has_print(struct journal *journal, struct journal *owner, struct timed_print item)
{
    if (print_set_has(&owner->prints, item))
        return true;
    if (LIKELY(!owner->has_prints_in_table))
        return false;
    struct map_key key = key_of_print(journal, SLICE(""), item.time, item.print);
    return keyed_table_find(&owner->versions, &key) != NULL;
}

static bool has_room_for(struct journal *journal, size_t count)
{
    size_t most_bytes = (size_t)journal->context->budget.limit / BUDGET_PARTS;
    return print_set_reserve(&journal->prints, count, most_bytes);
}

static void put_in_table(struct journal *journal, struct timed_print item)
{
    struct map_key key = key_of_print(journal, SLICE(""), item.time, item.print);
    keyed_table_row(&journal->versions, &key, 0);
    journal->has_prints_in_table = true;
}

static bool add_print(struct journal *journal, const struct upsert_change *change, int64_t time,
                      bool is_latest)
{
    uint64_t print = fingerprint_of_change(journal, change).hash ^ change->key.hash;
    struct timed_print item = {time, print ? print : 1};
    if (!is_latest && journal->whole && has_print(journal, journal->whole, item))
        return false;
    if (!is_latest && has_print(journal, journal, item))
        return false;
    if (has_room_for(journal, 1))
        print_set_add(&journal->prints, item);
    else
        put_in_table(journal, item);
    return true;
}

bool journal_is_news(struct journal *journal, const struct upsert_change *change,
                     int64_t valid_from, bool is_latest)
{
    bool is_added = context_has_state(journal->context)
                        ? add_to_state(journal, change, valid_from)
                        : add_print(journal, change, valid_from, is_latest);
    if (!is_added || journal->orders_by_time)
        return is_added;
    struct map_key key = journal_version_key(journal, change->key.bytes, valid_from, SLICE(""));
    struct keyed_row *newest = own_row(journal, &key, change->contents.version.size);
    if (slice_compare(change->contents.version, keyed_row_contents(newest).version) < 0)
        return false;
    keyed_table_set(&journal->versions, newest,
                    &(struct row_contents){.version = change->contents.version});
    return true;
}

int64_t journal_not_before_newest(struct journal *journal, struct slice key, int64_t time)
{
    struct map_key last = journal_version_key(journal, key, TIME_MAX, SLICE("newest"));
    struct keyed_row *row = own_row(journal, &last, sizeof time);
    struct slice notes = keyed_row_contents(row).notes;
    if (notes.size == sizeof time)
        time = MAX(time, (int64_t)load_word(notes.data));
    keyed_table_set(&journal->versions, row,
                    &(struct row_contents){.notes = {(const char *)&time, sizeof time}});
    return time;
}

/* Shards */

/* A state would get the versions in an order that depends on the shards. */
bool journal_can_divide(const struct journal *journal)
{
    if (!journal->config->history)
        return !journal->config->scd2;
    return !context_has_state(journal->context) && !journal->versions.is_partly_on_disk;
}

void journal_absorb(struct journal *journal, struct journal *shard)
{
    if (journal->context->is_ending)
        return;
    const struct print_set *prints = &shard->prints;
    bool has_room = prints->count && has_room_for(journal, prints->count);
    size_t cursor = 0;
    for (const struct timed_print *item; (item = print_set_next(prints, &cursor));) {
        if (has_room)
            print_set_add(&journal->prints, *item);
        else
            put_in_table(journal, *item);
    }
    upsert_copy_rows(&journal->versions, &shard->versions);
    journal->has_prints_in_table |= shard->has_prints_in_table;
}
