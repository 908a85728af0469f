#include "run/review.h"

#include <stdio.h>

#include "input/batch.h"
#include "input/plan.h"
#include "io/process/followed.h"
#include "operator/context.h"
#include "value/time/digits.h"

void review_init(struct review *review, struct context *context)
{
    *review = (struct review){.context = context};
}

static void take(struct review *review, const struct doubt *doubt)
{
    if (doubts_add(&review->known, doubt) && doubt->weight == DOUBT_WARNS)
        context_warn(review->context, "%s", doubt->message);
}

static void take_of_batch(struct review *review, const struct batch *batch,
                          const struct doubts *doubts)
{
    for (size_t i = 0; i < doubts->count; i++) {
        struct doubt placed = doubts->items[i];
        struct record place = {.line = placed.line, .origin = &batch->origin};
        snprintf(placed.message, sizeof placed.message, "%.120s:%llu: %.360s", batch->file->name,
                 (unsigned long long)record_line(&place), doubts->items[i].message);
        take(review, &placed);
    }
}

static void take_shared(struct review *review)
{
    for (struct doubt doubt; doubts_get(&review->context->doubts, review->shared_taken, &doubt);
         review->shared_taken++)
        take(review, &doubt);
}

static bool holds_times(const struct column *column)
{
    return column->type == COLUMN_TIME || column->type == COLUMN_WRITTEN_TIME ||
           column->type == COLUMN_BOUND;
}

/* The first ordinary time clears a column, so this seldom looks at more than one entry. */
static void weigh_digits(struct review *review, size_t input, const struct batch *batch)
{
    const struct plan *plan = review->context->inputs[input].plan;
    struct suspicion **suspicions = &review->digits[input];
    if (!*suspicions)
        *suspicions = memory_zeroed(plan->request.count, sizeof **suspicions);
    struct doubts doubts = {0};
    struct time_format format = plan->time_format;
    format.doubts = &doubts;
    for (size_t column = 0; column < plan->request.count; column++) {
        struct suspicion *suspicion = &(*suspicions)[column];
        if (!holds_times(&plan->request.columns[column]))
            continue;
        for (size_t i = 0; i < batch->count && !suspicion->is_cleared; i++) {
            const struct entry *entry = entries_at(batch_entries(batch), i);
            const struct cell *cell = &entry->cells[column];
            /* A bound such as 9999-12-31 says nothing of how the other times are written. */
            if (cell_kind(cell) == VALUE_IS_TIME && time_is_near(cell->time))
                time_digits_weigh(&format, &cell->value, suspicion, DOUBT_REFUSES_AT_END);
            doubts_place(&doubts, entry->record.line);
        }
    }
    take_of_batch(review, batch, &doubts);
    doubts_release(&doubts);
}

void review_batch(struct review *review, size_t input, const struct batch *batch)
{
    doubts_confirm(&batch->doubts);
    take_of_batch(review, batch, &batch->doubts);
    weigh_digits(review, input, batch);
    take_shared(review);
}

static bool stands(const struct doubts *known, const struct doubt *doubt, enum doubt_weight weight)
{
    return doubt->weight == weight && !doubts_refuted(known, doubt->kind);
}

void review_pause(struct review *review)
{
    take_shared(review);
    for (size_t i = 0; i < review->known.count && !review->has_warned_early; i++) {
        review->has_warned_early =
            stands(&review->known, &review->known.items[i], DOUBT_REFUSES_AT_END);
        if (review->has_warned_early)
            context_warn(review->context, "%s", review->known.items[i].message);
    }
}

bool review_conclude(struct review *review, struct error *error)
{
    struct doubts *known = &review->known;
    take_shared(review);
    const char *said = "";
    for (struct doubt *doubt = known->items; doubt && doubt < known->items + known->count;
         doubt++) {
        /* One of efollow's batches is too little to go by. */
        if (followed()->job && doubt->weight == DOUBT_REFUSES_AT_END)
            doubt->weight = DOUBT_WARNS_AT_END;
        if (stands(known, doubt, DOUBT_REFUSES_AT_END))
            return error_data(error, "%s", doubt->message);
        if (!stands(known, doubt, DOUBT_WARNS_AT_END))
            continue;
        /* Both halves of a `between` may say the same. */
        if (strcmp(said, doubt->message) != 0)
            context_warn(review->context, "%s", doubt->message);
        said = doubt->message;
        doubt->weight = DOUBT_WARNS;
    }
    return true;
}

void review_release(struct review *review)
{
    doubts_release(&review->known);
    for (size_t i = 0; i < MOST_INPUTS; i++)
        memory_free(review->digits[i]);
}
