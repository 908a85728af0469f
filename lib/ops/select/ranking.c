/* Every record that may be written is an item of one sorter. Its value is its text, and its key is
 *
 *     the group's number, the record's place, its arrival | the group's key, its size, the shape
 *
 * The part before the bar is the record's rank. No two are equal, so the rest only comes along.
 *
 * Under a limit of N, the sorter is pruned whenever about half of what it holds is surplus: it is
 * sorted, and only the first N of each group go on to the next. The rank of a group's Nth record
 * becomes its cutoff, and a later record that is past it is never held. So the top N of a large
 * input mostly costs one comparison for each record, and at worst sorting each twice.
 *
 * With many keys and a small N, pruning would sort every key's best again and again. Those then
 * wait in the key's row (shortlist.h), and join the sorter only at the end. */
#include "ops/select/ranking.h"

#include "ops/select/shortlist.h"

/* Pruning a few records at a time would cost more than holding them. */
enum {
    LEAST_SURPLUS = 2048
};

struct item_trailer {
    const struct shape *shape;
    uint32_t group_key_size;
} __attribute__((packed));

void ranking_init(struct ranking *ranking, struct workspace *workspace, uint64_t limit,
                  uint64_t *past_limit)
{
    *ranking = (struct ranking){
        .workspace = workspace,
        .limit = limit,
        .groups = {.workspace = workspace, .payload_size = sizeof(struct ranked_group)},
        .sorters = {{.workspace = workspace}, {.workspace = workspace}},
        .held = &ranking->sorters[0]};
    ranking->past_limit = past_limit;
}

void ranking_release(struct ranking *ranking)
{
    for (size_t i = 0; i < COUNT_OF(ranking->sorters); i++)
        sorter_release(&ranking->sorters[i]);
    keyed_table_release(&ranking->groups);
    buffer_release(&ranking->item_key);
    buffer_release(&ranking->scratch);
}

void ranking_expect_mixed_keys(struct ranking *ranking)
{
    ranking->has_shortlists = ranking->limit <= SHORTLIST_MOST_ITEMS;
}

struct keyed_row *ranking_group_of(struct ranking *ranking, const struct map_key *key)
{
    struct keyed_row *row = keyed_table_find(&ranking->groups, key);
    if (LIKELY(row))
        return row;
    row = keyed_table_row(&ranking->groups, key, 0);
    ranked_group_in(row)->number = ranking->groups.count;
    return row;
}

/* Its size in bytes, and then those. A short key lets the sorter decide more by its first bytes. */
static inline void add_count(struct buffer *key, uint64_t count)
{
    size_t size = 8 - (size_t)__builtin_clzll(count | 1) / 8;
    uint64_t bytes = __builtin_bswap64(count << (8 - size) * 8);
    char *to = buffer_reserve(key, 1 + sizeof bytes);
    *to = (char)size;
    memcpy(to + 1, &bytes, sizeof bytes);
    key->size += 1 + size;
}

static uint64_t first_count(struct slice key)
{
    size_t size = (size_t)key.data[0];
    return sort_key_number(key.data + 1) >> (8 - size) * 8;
}

/* The sorter's item at hand. */
struct item {
    struct slice rank, group_key;
    struct record record;
};

static struct item item_of(const struct sorter *sorter)
{
    struct item_trailer trailer;
    const char *trailer_start = slice_end(sorter->key) - sizeof trailer;
    memcpy(&trailer, trailer_start, sizeof trailer);
    const char *rank_end = trailer_start - trailer.group_key_size;
    return (struct item){.rank = slice_between(sorter->key.data, rank_end),
                         .group_key = slice_between(rank_end, trailer_start),
                         .record = {.data = sorter->value.data,
                                    .size = (uint32_t)sorter->value.size,
                                    .shape = trailer.shape}};
}

/* `position` counts from 1 within the item's group. */
typedef bool item_visitor(void *context, const struct sorter *sorter, uint64_t position,
                          struct error *error);

/* Shows `visit` those items that are within the limit, in order, and empties the sorter. */
static bool visit_best(struct ranking *ranking, struct sorter *sorter, item_visitor *visit,
                       void *context, struct error *error)
{
    if (!sorter_finish(sorter, error))
        return false;
    uint64_t group = 0, position = 0;
    while (sorter->has_item) {
        if (first_count(sorter->key) != group) {
            group = first_count(sorter->key);
            position = 0;
        }
        position++;
        if (position > ranking->limit)
            ++*ranking->past_limit;
        else if (!visit(context, sorter, position, error))
            return false;
        if (!sorter_advance(sorter, error))
            return false;
    }
    sorter_release(sorter);
    return true;
}

static bool keep_item(void *context, const struct sorter *sorter, uint64_t position,
                      struct error *error)
{
    struct ranking *ranking = context;
    if (position == ranking->limit) {
        struct item item = item_of(sorter);
        struct map_key key = map_key_of(item.group_key);
        struct row_contents cutoff = {.version = item.rank, .notes = SLICE(""), .record.data = ""};
        keyed_table_set(&ranking->groups, ranking_group_of(ranking, &key), &cutoff);
    }
    ranking->held_count++;
    return sorter_add(ranking->held, sorter->key, sorter->value, error) &&
           workspace_relieve(ranking->workspace, error);
}

static bool prune(struct ranking *ranking, struct error *error)
{
    struct sorter *full = ranking->held;
    ranking->held = full == &ranking->sorters[0] ? &ranking->sorters[1] : &ranking->sorters[0];
    ranking->held_count = ranking->surplus = 0;
    return visit_best(ranking, full, keep_item, ranking, error);
}

static inline bool is_past_cutoff(const struct keyed_row *row, struct slice rank)
{
    return keyed_row_has_version(row) && slice_compare(rank, keyed_row_contents(row).version) > 0;
}

/* The item's key has its rank so far. */
static bool add_to_shortlist(struct ranking *ranking, struct keyed_row *row,
                             const struct record *record, struct error *error)
{
    struct item_trailer trailer = {.shape = record->shape};
    buffer_add(&ranking->item_key, (struct slice){(const char *)&trailer, sizeof trailer});
    struct shortlist_item item = {buffer_slice(&ranking->item_key), record_text(record)};
    ranked_group_in(row)->records++;
    if (item.key.size + item.text.size > SHORTLIST_LARGEST_ITEM)
        return sorter_add(ranking->held, item.key, item.text, error);
    *ranking->past_limit +=
        shortlist_offer(&ranking->groups, row, ranking->limit, item, &ranking->scratch);
    return true;
}

static bool hold_shortlists(struct ranking *ranking, struct error *error)
{
    struct keyed_cursor cursor = {.table = &ranking->groups};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        for (struct slice notes = keyed_row_contents(row).notes; notes.size;) {
            struct shortlist_item item = shortlist_take(&notes);
            if (!sorter_add(ranking->held, item.key, item.text, error))
                return false;
        }
    }
    return workspace_relieve(ranking->workspace, error);
}

bool ranking_add(struct ranking *ranking, struct keyed_row *row, struct slice place,
                 const struct record *record, struct error *error)
{
    struct ranked_group *group = ranked_group_in(row);
    struct buffer *key = &ranking->item_key;
    key->size = 0;
    add_count(key, group->number);
    buffer_add(key, place);
    add_count(key, ranking->arrivals++);
    if (ranking->has_shortlists)
        return add_to_shortlist(ranking, row, record, error);
    if (is_past_cutoff(row, buffer_slice(key))) {
        ++*ranking->past_limit;
        return true;
    }

    /* Only pruning needs the group's key. */
    struct slice group_key = ranking->limit == NO_LIMIT ? SLICE("") : keyed_row_key(row);
    struct item_trailer trailer = {record->shape, (uint32_t)group_key.size};
    buffer_add(key, group_key);
    buffer_add(key, (struct slice){(const char *)&trailer, sizeof trailer});
    ranking->held_count++;
    ranking->surplus += ++group->records > ranking->limit;
    if (!sorter_add(ranking->held, buffer_slice(key), record_text(record), error))
        return false;
    if (UNLIKELY(ranking->surplus >= MAX(ranking->held_count / 2, LEAST_SURPLUS)))
        return prune(ranking, error);
    return true;
}

struct writing {
    ranked_writer *write;
    void *owner;
};

static bool write_item(void *context, const struct sorter *sorter, uint64_t position,
                       struct error *error)
{
    const struct writing *writing = context;
    struct item item = item_of(sorter);
    (void)position;
    return writing->write(writing->owner, &item.record, error);
}

bool ranking_write(struct ranking *ranking, ranked_writer *write, void *owner, struct error *error)
{
    if (ranking->has_shortlists && !hold_shortlists(ranking, error))
        return false;
    ranking->held_count = ranking->surplus = 0;
    return visit_best(ranking, ranking->held, write_item, &(struct writing){write, owner}, error);
}
