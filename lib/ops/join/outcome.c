/* What each kind of join writes of the partners that a strategy has found. */
#include "ops/join/core.h"

#include "value/time/far.h"

static const struct right_row *nearest(int64_t time, const struct right_row *before,
                                       const struct right_row *after)
{
    if (!before || !after)
        return before ? before : after;
    return time - time_of_rank(before->time) <= time_of_rank(after->time) - time ? before : after;
}

bool outcome_answers(struct join *join, const struct left_row *left,
                     const struct right_row *const *answers, struct error *error)
{
    const struct right_row *row = answers[RULE_SAFE];
    if (join->config->direction == DIRECTION_NEAREST)
        row = nearest(left->time, row, answers[RULE_FORWARD]);
    join->has_match |= row != NULL;
    if (row && row->deletes)
        row = NULL;
    ++*(row ? join->matched : join->unmatched);
    if (UNLIKELY(join->audit)) {
        audit_add(join, left, answers);
        return true;
    }
    return (!row && join->config->how == HOW_INNER) ||
           joined_write(&join->joined, &left->entry->record, row, error);
}

bool outcome_pair(struct join *join, const struct entry *left, const struct right_row *right,
                  struct error *error)
{
    return joined_write(&join->joined, &left->record, right, error);
}

bool outcome_left(struct join *join, const struct entry *left, bool matched, struct error *error)
{
    int how = join->config->how;
    join->has_match |= matched;
    ++*(matched ? join->matched : join->unmatched);
    if (matched ? how == HOW_SEMI : how <= HOW_LEFT || how == HOW_FULL || how == HOW_ANTI)
        return joined_write(&join->joined, &left->record, NULL, error);
    if (keeps_lone_right(join))
        joined_see(&join->joined, &left->record);
    return true;
}

/* A left side may have a header and no records. */
bool outcome_lone_right(struct join *join, const struct right_row *right, struct error *error)
{
    const struct input_facts *left = &join->context->inputs[LEFT];
    if (!join->joined.last_shape && left->first_shape &&
        (left->sample || left->first_shape->delimiter))
        joined_see(&join->joined, left->sample ? &left->sample->record
                                               : &(struct record){.shape = left->first_shape});
    return !keeps_lone_right(join) || joined_write(&join->joined, NULL, right, error);
}

struct phrase join_key_phrase(struct slice key)
{
    char text[128];
    size_t size = MIN(key.size - slice_ends_with(key, (struct slice){"", 1}), sizeof text);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(key.data[i] ? key.data[i] : ',');
    return phrase_quoted((struct slice){text, size});
}

bool outcome_repeated_key(struct slice key, struct error *error)
{
    return error_data(error,
                      "the right side has the key %s more than once, which --unique forbids; merge "
                      "them with ededup-upsert, or add to -k",
                      join_key_phrase(key).text);
}
