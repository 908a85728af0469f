#include "ops/window/groups.h"

/* A collision costs a mispredicted branch, so a few hundred keys get a table that is mostly empty.
 */
enum {
    ROOMY_MAP = 1000
};

void groups_init(struct groups *groups, struct workspace *workspace,
                 const struct aggregates *aggregates, size_t key_count,
                 const struct payload_type *type, void *owner)
{
    groups->spans = (struct span_store){.aggregates = aggregates, .pool = &groups->table.pool};
    groups->table = (struct keyed_table){.workspace = workspace,
                                         .payload_size = group_size(groups),
                                         .payload_type = type,
                                         .payload_context = owner,
                                         .value_count = key_count,
                                         .holds_no_records = true};
    groups_clear(groups);
}

void groups_clear(struct groups *groups)
{
    keyed_table_release(&groups->table);
    keyed_table_use_timers(&groups->table);
    row_map_reserve(&groups->table.map, ROOMY_MAP);
}

void groups_release(struct groups *groups)
{
    keyed_table_release(&groups->table);
}

struct group *group_begin(struct keyed_row *row)
{
    struct group *group = keyed_row_payload(row);
    group->next_window = NO_WINDOW;
    group->first_filled = NO_WINDOW;
    return group;
}

struct span *group_add_span(struct groups *groups, struct group *group, int64_t start, int64_t end)
{
    struct span *span = group_room(group);
    if (span->node.start != span->end) {
        span = pool_alloc(groups->spans.pool, span_size(&groups->spans));
        memset(span_accumulator(span), 0, groups->spans.aggregates->size);
    }
    *span = (struct span){.node.start = start, .end = end};
    timeline_insert(&group->timeline, &groups->spans, span);
    return span;
}

void group_drop_span(struct groups *groups, struct group *group, struct span *span)
{
    if (group->recent == span)
        group->recent = NULL;
    timeline_remove(&group->timeline, &groups->spans, span);
    accumulator_clear(groups->spans.aggregates, span_accumulator(span));
    if (span == group_room(group))
        span->end = span->node.start;
    else
        pool_free(groups->spans.pool, span, span_size(&groups->spans));
}

void group_drop_spans(struct groups *groups, struct group *group)
{
    while (group->timeline.root)
        group_drop_span(groups, group, group_first_span(group));
}
