#include "ops/watermark/jump.h"

/* A jump is real if this many of the next few records have jumped too. */
enum {
    CONFIRMATIONS = 2
};

struct jump_guard {
    struct stream_operator base;
    struct stream_operator *inner;
    struct context *context;
    const char *field;
    size_t column;
    int64_t limit;
    struct jumps *jumps;
    uint64_t *waiting;
};

static int64_t time_of(const struct jump_guard *self, const struct entry *entry)
{
    return entry->cells[self->column].time;
}

/* The very first record is a suspect too: there is nothing to measure it by but what follows. */
static bool is_jump(const struct jump_guard *self, int64_t time)
{
    return self->jumps->newest == TIME_MIN || time > time_add(self->jumps->newest, self->limit);
}

enum verdict {
    UNDECIDED,
    REAL,
    LONE
};

static enum verdict judge(const struct jump_guard *self, bool ended)
{
    int64_t suspect = time_of(self, self->jumps->held[0]);
    size_t witnesses = self->jumps->held_count - 1, confirmations = 0;
    if (!is_jump(self, suspect))
        return REAL;
    for (size_t i = 1; i <= witnesses; i++) {
        int64_t time = time_of(self, self->jumps->held[i]);
        confirmations += is_jump(self, time) && time >= time_subtract(suspect, self->limit);
    }
    if (confirmations >= CONFIRMATIONS)
        return REAL;
    if (!ended)
        return witnesses == JUMP_WITNESSES ? LONE : UNDECIDED;
    /* Cut short by the end of input: half of what there is will do. */
    return (confirmations || self->jumps->newest == TIME_MIN) && confirmations * 2 >= witnesses
               ? REAL
               : LONE;
}

static bool refuse(struct jump_guard *self, const struct entry *entry, struct error *error)
{
    error_write(error, ERROR_DATA,
                "%s: %s is more than --max-jump %s ahead of the records around it; raise the "
                "limit",
                self->field, phrase_quoted(value_spelling(&entry->cells[self->column].value)).text,
                duration_phrase(self->limit).text);
    return context_reject(self->context, &entry->record, error);
}

static bool release_first(struct jump_guard *self, enum verdict verdict, struct error *error)
{
    struct entry *entry = self->jumps->held[0];
    memmove(self->jumps->held, self->jumps->held + 1, --self->jumps->held_count * sizeof(void *));
    if (verdict == REAL)
        self->jumps->newest = MAX(self->jumps->newest, time_of(self, entry));
    bool passed =
        verdict == REAL
            ? self->inner->type->take(self->inner, 0,
                                      (struct entries){(const char *)entry, 1,
                                                       context_requested(self->context, 0)->count},
                                      error)
            : refuse(self, entry, error);
    memory_free(entry);
    return passed;
}

static bool release_decided(struct jump_guard *self, bool ended, struct error *error)
{
    for (enum verdict verdict;
         self->jumps->held_count && (verdict = judge(self, ended)) != UNDECIDED;)
        if (!release_first(self, verdict, error))
            return false;
    return true;
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct jump_guard *self = (struct jump_guard *)base;

    for (size_t at = 0; at < entries.count;) {
        size_t start = at;
        for (int64_t time; !self->jumps->held_count && at < entries.count &&
                           !is_jump(self, time = time_of(self, entries_at(entries, at)));
             at++)
            self->jumps->newest = MAX(self->jumps->newest, time);
        if (at > start) {
            if (!self->inner->type->take(self->inner, input,
                                         entries_range(entries, start, at - start), error))
                return false;
            continue;
        }
        self->jumps->held[self->jumps->held_count++] =
            entry_copy(entries_at(entries, at++), entries.cell_count);
        if (!release_decided(self, false, error))
            return false;
    }
    return true;
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct jump_guard *self = (struct jump_guard *)base;
    if (self->jumps->waits)
        *self->waiting = self->jumps->held_count;
    return release_decided(self, !self->jumps->waits, error) &&
           self->inner->type->finish(self->inner, error);
}

static bool idle(struct stream_operator *base, int64_t silence, struct error *error)
{
    struct jump_guard *self = (struct jump_guard *)base;
    struct stream_operator *inner = self->inner;
    /* An operator that follows the clock must not wait for witnesses that may never come. */
    while (inner->idle_interval && silence >= inner->idle_interval && self->jumps->held_count &&
           judge(self, true) == REAL)
        if (!release_first(self, REAL, error))
            return false;
    return !inner->type->idle || inner->type->idle(inner, silence, error);
}

static void close_guard(struct stream_operator *base)
{
    struct jump_guard *self = (struct jump_guard *)base;

    self->inner->type->close(self->inner);
    memory_free(self);
}

struct stream_operator *jump_guard(struct stream_operator *inner, struct context *context,
                                   const struct watermark_config *config,
                                   struct watermark *watermark)
{
    static const struct operator_type type = {
        .take = take, .finish = finish, .close = close_guard, .idle = idle};
    if (!config->max_jump.given)
        return inner;
    struct jump_guard *self = memory_alloc(sizeof *self);
    *self = (struct jump_guard){*inner,
                                inner,
                                context,
                                config->time,
                                (size_t)watermark->time_column,
                                .limit = config->max_jump.nanoseconds,
                                .jumps = &watermark->jumps};
    if (self->jumps->waits)
        self->waiting = stats_counter(&context->stats, "awaiting_witnesses", COUNTER_REASON);
    self->base.type = &type;
    return &self->base;
}
