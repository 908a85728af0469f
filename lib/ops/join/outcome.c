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
    if (!row && join->config->how == HOW_INNER)
        return true;
    return joined_write(&join->joined, &left->entry->record, row, error);
}

bool outcome_pair(struct join *join, const struct record *left, const struct right_row *right,
                  struct error *error)
{
    return joined_write(&join->joined, left, right, error);
}

bool outcome_left(struct join *join, const struct record *left, bool matched, struct error *error)
{
    join->has_match |= matched;
    ++*(matched ? join->matched : join->unmatched);
    if (writes_left_alone(join->config->how, matched))
        return joined_write(&join->joined, left, NULL, error);
    if (keeps_lone_right(join))
        joined_see(&join->joined, left);
    return true;
}

bool outcome_lone_right(struct join *join, const struct right_row *right, struct error *error)
{
    /* If no left record has shown the left's columns yet, a sample does, or else a header. */
    const struct input_facts *left = &join->context->inputs[LEFT];
    bool knows_left =
        join->joined.last_shape || (join->context->is_resumed && join->joined.left_names.count);
    if (!knows_left && left->first_shape) {
        if (left->sample)
            joined_see(&join->joined, &left->sample->record);
        else if (left->first_shape->delimiter)
            joined_see(&join->joined, &(struct record){.shape = left->first_shape});
    }
    return !keeps_lone_right(join) || joined_write(&join->joined, NULL, right, error);
}

/* Each part of a key with several ends in a NUL. */
void join_write_key(struct buffer *out, struct slice key)
{
    if (slice_ends_with(key, (struct slice){"", 1}))
        key.size--;
    for (size_t i = 0; i < key.size; i++)
        buffer_add_byte(out, (char)(key.data[i] ? key.data[i] : ','));
}

struct phrase join_key_phrase(struct slice key)
{
    struct buffer text = {0};
    join_write_key(&text, key);
    struct phrase phrase = phrase_quoted(buffer_slice(&text));
    buffer_release(&text);
    return phrase;
}

bool outcome_repeated_key(struct slice key, struct error *error)
{
    return error_data(error,
                      "the right side has the key %s more than once, which --unique forbids; merge "
                      "them with ededup-upsert, or add to -k",
                      join_key_phrase(key).text);
}
