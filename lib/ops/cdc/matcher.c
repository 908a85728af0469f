#include "ops/cdc/matcher.h"

#include "value/key.h"

/* The rows with some values make a chain. Its head's payload is its length, and each link, found by
 * the values and its number, has a row's key as its notes. */
static uint64_t *length_of(struct keyed_row *head)
{
    return keyed_row_payload(head);
}

static struct keyed_row *link_at(struct matcher *matcher, struct match_index *index,
                                 struct slice values, uint64_t number)
{
    matcher->link.size = 0;
    buffer_add(&matcher->link, values);
    buffer_add(&matcher->link, (struct slice){(const char *)&number, sizeof number});
    buffer_add_byte(&matcher->link, 1); /* A head's key ends in 0. */
    struct map_key key = map_key_of(buffer_slice(&matcher->link));
    return keyed_table_row(&index->chains, &key, sizeof number);
}

static struct slice target_of(const struct keyed_row *link)
{
    return keyed_row_contents(link).notes;
}

static void set_target(struct match_index *index, struct keyed_row *link, struct slice target)
{
    keyed_table_set(&index->chains, link, &(struct row_contents){.notes = target});
}

static struct map_key key_in(struct matcher *matcher, const struct match_index *index,
                             const struct record *record)
{
    fields_clear(&matcher->fields);
    fields_add_record(&matcher->fields, record);
    matcher->key.size = 0;
    for (size_t i = 0; i < index->names.count; i++) {
        const struct field *field = fields_named(&matcher->fields, index->names.items[i]);
        key_add_part(&matcher->key, field ? &field->value : &(struct value){0},
                     &matcher->fields.arena);
    }
    return map_key_of(buffer_slice(&matcher->key));
}

static void add_to(struct matcher *matcher, struct match_index *index, struct keyed_row *row)
{
    struct record record = keyed_row_contents(row).record;
    struct map_key key = key_in(matcher, index, &record);
    uint64_t *length = length_of(keyed_table_row(&index->chains, &key, 0));
    if (*length) {
        const struct keyed_row *last = link_at(matcher, index, key.bytes, *length - 1);
        if (slice_equal(target_of(last), keyed_row_key(row)))
            return;
    }
    set_target(index, link_at(matcher, index, key.bytes, *length), keyed_row_key(row));
    ++*length;
}

void matcher_add(struct matcher *matcher, struct keyed_row *row)
{
    for (size_t i = 0; i < MIN(matcher->made, MATCHER_MOST_INDEXES); i++)
        add_to(matcher, &matcher->indexes[i], row);
}

static void release_index(struct match_index *index)
{
    keyed_table_release(&index->chains);
    arena_release(&index->arena);
    index->names = (struct text_list){0};
}

static struct match_index *index_for(struct matcher *matcher, struct keyed_table *table,
                                     struct text_list names)
{
    for (size_t i = 0; i < MIN(matcher->made, MATCHER_MOST_INDEXES); i++)
        if (text_list_equal(matcher->indexes[i].names, names))
            return &matcher->indexes[i];
    struct match_index *index = &matcher->indexes[matcher->made++ % MATCHER_MOST_INDEXES];
    release_index(index);
    for (size_t i = 0; i < names.count; i++)
        arena_append(&index->arena, &index->names, arena_copy(&index->arena, names.items[i]));
    index->chains =
        (struct keyed_table){.workspace = table->workspace, .payload_size = sizeof(uint64_t)};
    struct keyed_cursor cursor = {.table = table};
    for (struct keyed_row *row; (row = keyed_next(&cursor));)
        if (row->live)
            add_to(matcher, index, row);
    return index;
}

enum match matcher_compare(struct matcher *matcher, const struct record *old,
                           const struct record *row)
{
    struct record_pair *pair = &matcher->pair;
    enum match match = MATCH_EXACT;
    record_pair_load(pair, old, row);
    for (size_t i = 0; i < pair->left.count; i++) {
        if (fields_same_value(&pair->left.items[i].value, &pair->right.items[i].value,
                              &pair->left.arena))
            continue;
        if (!value_is_null(&pair->left.items[i].value))
            return MATCH_NONE;
        match = MATCH_SOME;
    }
    return match;
}

struct keyed_row *matcher_find(struct matcher *matcher, struct keyed_table *table,
                               const struct record *old)
{
    /* More columns would narrow little, and each pattern of nulls would need its own index. */
    enum {
        MOST_NAMES = 3
    };
    struct text_list names = {0};
    fields_clear(&matcher->fields);
    fields_add_record(&matcher->fields, old);
    for (size_t i = 0; i < matcher->fields.count && names.count < MOST_NAMES; i++)
        if (!value_is_null(&matcher->fields.items[i].value))
            arena_append(&matcher->fields.arena, &names, matcher->fields.items[i].name);
    struct match_index *index = index_for(matcher, table, names);
    struct map_key key = key_in(matcher, index, old);
    struct keyed_row *head = keyed_table_find(&index->chains, &key), *best = NULL;
    enum match best_match = names.count ? MATCH_NONE : MATCH_SOME;
    /* Of equal matches the least key wins, so it does not matter when the index was built. */
    for (uint64_t i = head ? *length_of(head) : 0; i--;) {
        struct keyed_row *link = link_at(matcher, index, key.bytes, i);
        struct map_key target = map_key_of(target_of(link));
        struct keyed_row *row = keyed_table_find(table, &target);
        if (!row || !row->live) {
            /* The row is gone, so the chain's last link takes the place of this one. */
            uint64_t last = --*length_of(head);
            if (i < last)
                set_target(index, link, target_of(link_at(matcher, index, key.bytes, last)));
            continue;
        }
        struct record record = keyed_row_contents(row).record;
        enum match match = matcher_compare(matcher, old, &record);
        if (match > best_match || (best && match == best_match &&
                                   slice_compare(keyed_row_key(row), keyed_row_key(best)) < 0)) {
            best = row;
            best_match = match;
        }
    }
    return best;
}

void matcher_release(struct matcher *matcher)
{
    for (size_t i = 0; i < MATCHER_MOST_INDEXES; i++)
        release_index(&matcher->indexes[i]);
    record_pair_release(&matcher->pair);
    fields_release(&matcher->fields);
    buffer_release(&matcher->key);
    buffer_release(&matcher->link);
}
