#include "stream/review.h"

#include <stdio.h>

#include "stream/batch.h"
#include "stream/job.h"
#include "value/time_digits.h"

_Static_assert(JOB_MOST_INPUTS == 2, "a review has digits for each input");

void review_add_input(struct job *job, size_t input)
{
    struct time_format *format = &job->inputs[input].plan.time_format;
    job->review.shared.is_shared = true;
    format->doubts = &job->review.shared;
    format->digits = &job->review.stored_digits;
}

static void take(struct job *job, const struct doubt *doubt)
{
    if (doubts_add(&job->review.known, doubt) && doubt->weight == DOUBT_WARNS)
        job_warn(job, "%s", doubt->message);
}

static void take_of_batch(struct job *job, const struct batch *batch, const struct doubts *doubts)
{
    for (size_t i = 0; i < doubts->count; i++) {
        struct doubt placed = doubts->items[i];
        struct record place = {.line = placed.line, .origin = &batch->origin};
        snprintf(placed.message, sizeof placed.message, "%.120s:%llu: %.360s", batch->file->name,
                 (unsigned long long)record_line(&place), doubts->items[i].message);
        take(job, &placed);
    }
}

static void take_shared(struct job *job)
{
    struct review *review = &job->review;
    for (struct doubt doubt; doubts_get(&review->shared, review->shared_taken, &doubt);
         review->shared_taken++)
        take(job, &doubt);
}

static bool holds_times(const struct column *column)
{
    return column->type == COLUMN_TIME || column->type == COLUMN_WRITTEN_TIME ||
           column->type == COLUMN_BOUND;
}

/* The first ordinary time clears a column, so this seldom looks at more than one entry. */
static void weigh_digits(struct job *job, size_t input, const struct batch *batch)
{
    const struct plan *plan = &job->inputs[input].plan;
    struct suspicion **suspicions = &job->review.digits[input];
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
    take_of_batch(job, batch, &doubts);
    doubts_release(&doubts);
}

void review_batch(struct job *job, size_t input, const struct batch *batch)
{
    take_of_batch(job, batch, &batch->doubts);
    weigh_digits(job, input, batch);
    take_shared(job);
}

static bool stands(const struct doubts *known, const struct doubt *doubt, enum doubt_weight weight)
{
    return doubt->weight == weight && !doubts_refuted(known, doubt->kind);
}

void review_pause(struct job *job)
{
    struct review *review = &job->review;
    take_shared(job);
    for (size_t i = 0; i < review->known.count && !review->has_warned_early; i++) {
        review->has_warned_early =
            stands(&review->known, &review->known.items[i], DOUBT_REFUSES_AT_END);
        if (review->has_warned_early)
            job_warn(job, "%s", review->known.items[i].message);
    }
}

bool review_conclude(struct job *job, struct error *error)
{
    struct doubts *known = &job->review.known;
    take_shared(job);
    const char *said = "";
    for (struct doubt *doubt = known->items; doubt && doubt < known->items + known->count;
         doubt++) {
        if (stands(known, doubt, DOUBT_REFUSES_AT_END))
            return error_data(error, "%s", doubt->message);
        if (!stands(known, doubt, DOUBT_WARNS_AT_END))
            continue;
        /* Both halves of a `between` may say the same. */
        if (strcmp(said, doubt->message) != 0)
            job_warn(job, "%s", doubt->message);
        said = doubt->message;
        doubt->weight = DOUBT_WARNS;
    }
    return true;
}

void review_release(struct review *review)
{
    doubts_release(&review->shared);
    doubts_release(&review->known);
    for (size_t i = 0; i < JOB_MOST_INPUTS; i++)
        memory_free(review->digits[i]);
}
