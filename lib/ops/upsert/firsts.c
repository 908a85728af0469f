/* --merge first as a stream: a key's first record is written at once, and only keys are kept. */
#include "ops/upsert/intake.h"

#include "io/process/followed.h"

/* A row's payload is the time of the record that was written. */
struct firsts {
    struct stream_operator base;
    struct intake intake;
    struct keyed_table seen;
    struct sink *sink;
    int64_t newest;
    uint64_t *duplicates, *deletes;
    bool has_warned;
};

static bool has_expired(const struct firsts *self, struct keyed_row *row)
{
    const struct duration *within = &self->intake.config->within;
    return within->given &&
           time_subtract(self->newest, *(int64_t *)keyed_row_payload(row)) > within->nanoseconds;
}

/* A record that is forgotten as soon as it is written cannot be told from its own duplicates. After
 * one time far in the future, that is every record. */
static void warn_of_old_record(struct firsts *self, const struct entry *entry, int64_t time)
{
    struct context *context = self->intake.context;
    struct time_text text = {0};
    struct value newest = time_write(&context->time_style, self->newest, &text);
    self->has_warned = true;
    context_warn(
        context,
        "%s:%llu: this record is %s older than the newest time so far, %.*s, which is more "
        "than --within, so its duplicates are not dropped; raise --within, or if that time is "
        "wrong, keep it out with --where%s",
        entry->record.origin->file, record_line(&entry->record),
        duration_phrase(time_subtract(self->newest, time)).text,
        SLICE_ARGS(value_spelling(&newest)),
        context_has_state(context) ? " and run its batch again with --rewind" : "");
}

static bool take_one(struct stream_operator *base, struct arrival *arrival, struct error *error)
{
    struct firsts *self = (struct firsts *)base;
    const struct entry *entry = arrival->entry;
    struct intake *intake = &self->intake;
    struct upsert_change change;
    if (!intake_read(intake, entry, &change, error))
        return context_refuse(intake->context, entry, intake->fatal, error);
    int64_t time = intake->config->time ? intake_time(entry, intake->time_column) : 0;
    self->newest = MAX(self->newest, time);
    while (!self->seen.overflow && self->seen.first && has_expired(self, self->seen.first))
        keyed_table_drop_first(&self->seen);
    struct keyed_row *row = change.deletes ? keyed_table_find(&self->seen, &change.key)
                                           : keyed_table_row(&self->seen, &change.key, 0);
    bool written = row && row->live && !has_expired(self, row);
    if (change.deletes && written) {
        error_write(error, ERROR_DATA,
                    "this deletes a record that has been written already; add --changes or "
                    "--order");
        return context_reject(intake->context, &entry->record, error);
    }
    if (!row || change.deletes || written) {
        ++*(written ? self->duplicates : self->deletes);
        return true;
    }
    row->live = true;
    *(int64_t *)keyed_row_payload(row) = time;
    if (UNLIKELY(has_expired(self, row)) && !self->has_warned)
        warn_of_old_record(self, entry, time);
    return context_emit(intake->context, self->sink,
                        &(struct row){.edits = &no_edits, .first = &change.contents.record}, error);
}

static bool is_remembered(void *context, struct keyed_row *row)
{
    return !has_expired(context, row);
}

static bool start(struct stream_operator *base, struct error *error)
{
    struct firsts *self = (struct firsts *)base;
    self->sink = context_open_main(self->intake.context, table_form, error);
    return self->sink != NULL;
}

static void close_firsts(struct stream_operator *base)
{
    struct firsts *self = (struct firsts *)base;
    intake_release(&self->intake);
    keyed_table_release(&self->seen);
    memory_free(self);
}

static bool set_up(struct firsts *self, struct context *context, const struct dedup_config *config,
                   struct error *error)
{
    if (!intake_init(&self->intake, context, config, (struct sequence_groups){0}, NULL, error))
        return false;
    /* Under efollow, a time in the future is refused before it can make every key expire. */
    if (config->time && followed()->job)
        context_describe(context)->inputs[0].time_column = (int)self->intake.time_column;
    self->duplicates = stats_counter(&context->stats, "superseded", COUNTER_REASON);
    self->deletes = stats_counter(&context->stats, "deletes", COUNTER_NOTE);
    context_use_table(context, &self->seen, NULL, NULL);
    dedup_depend_on_options(context, config, &(struct formulas){0});
    context_keep_integer(context, &self->newest);
    context_keep_table(context, &self->seen);
    return true;
}

struct stream_operator *firsts_open(struct context *context, const struct dedup_config *config,
                                    struct error *error)
{
    static const struct operator_type type = {
        .start = start, .take_one = take_one, .close = close_firsts};
    struct firsts *self = memory_alloc(sizeof *self);
    *self = (struct firsts){.base = {.type = &type},
                            .seen = {.workspace = &context->workspace,
                                     .payload_size = sizeof(int64_t),
                                     .is_worth_saving = is_remembered,
                                     .payload_context = self},
                            .newest = TIME_MIN};

    if (set_up(self, context, config, error))
        return &self->base;
    close_firsts(&self->base);
    return NULL;
}
