/* --merge first as a stream: a key's first record is written at once, and only keys are kept.
 *
 * Under --within, keys are forgotten in one of three ways. In memory the oldest are dropped, which
 * is quickest. Once the table has spilled, it is made anew each time that --within has passed. With
 * --state each key has a timer, since a batch must not read the keys that have yet to expire. */
#include "ops/upsert/intake.h"

#include "io/process/followed.h"
#include "store/spool.h"

/* A row's payload is the time of the record that was written. */
struct firsts {
    struct stream_operator base;
    struct intake intake;
    struct keyed_table seen;
    struct sink *sink;
    int64_t newest;
    int64_t
        spilled_at; /* What `newest` was when the table was found spilled, if it `is_spilled`. */
    bool is_spilled;
    uint64_t *duplicates, *deletes;
    bool has_warned;
};

static bool has_expired(const struct firsts *self, struct keyed_row *row)
{
    const struct duration *within = &self->intake.config->within;
    return within->given &&
           time_subtract(self->newest, *(int64_t *)keyed_row_payload(row)) > within->nanoseconds;
}

static void set_timer(struct firsts *self, struct keyed_row *row, int64_t time)
{
    int64_t last = time_add(time, self->intake.config->within.nanoseconds);
    keyed_table_set_timer(&self->seen, row, time_add(last, 1));
}

/* Each item is a time and then a key. */
static bool list_unexpired(struct firsts *self, struct spool *list, struct error *error)
{
    struct keyed_cursor cursor = {.table = &self->seen};
    for (struct keyed_row *row; (row = keyed_next(&cursor));) {
        struct slice time = {keyed_row_payload(row), sizeof(int64_t)};
        if (!has_expired(self, row) && !spool_add_parts(list, time, keyed_row_key(row), error))
            return false;
    }
    return workspace_check(self->seen.workspace, error);
}

static bool add_listed(struct firsts *self, struct spool_reader *list, struct error *error)
{
    while (spool_has_more(list)) {
        struct slice item;
        if (!spool_read(list, &item, error))
            return false;
        int64_t time = (int64_t)load_word(item.data);
        struct map_key key = map_key_of(slice_from(item, sizeof time));
        struct keyed_row *row = keyed_table_row(&self->seen, &key, 0);
        row->live = true;
        *(int64_t *)keyed_row_payload(row) = time;
        if (self->seen.timers)
            set_timer(self, row, time);
        if (!workspace_relieve(self->seen.workspace, error))
            return false;
    }
    return true;
}

/* Makes an ordered table anew, of the keys that have not expired. */
static bool renew(struct firsts *self, bool uses_timers, struct error *error)
{
    struct spool list = {.patience = budget_share(self->seen.workspace->budget, 16)};
    struct spool_reader reader = {.spool = &list};
    bool is_listed = list_unexpired(self, &list, error);
    keyed_table_release(&self->seen);
    if (uses_timers)
        keyed_table_use_timers(&self->seen);
    bool is_renewed = is_listed && add_listed(self, &reader, error);
    spool_reader_release(&reader);
    spool_release(&list);
    return is_renewed;
}

static bool forget_spilled(struct firsts *self, struct error *error)
{
    if (!self->is_spilled)
        self->spilled_at = self->newest;
    self->is_spilled = true;
    if (time_subtract(self->newest, self->spilled_at) <= self->intake.config->within.nanoseconds)
        return true;
    self->is_spilled = false;
    return renew(self, false, error);
}

static bool forget_due(struct firsts *self, struct error *error)
{
    int64_t due;
    if (self->newest < self->seen.next_due)
        return true;
    for (struct keyed_row *row; (row = keyed_table_take_due(&self->seen, self->newest, &due));) {
        if (has_expired(self, row))
            keyed_table_remove(&self->seen, row);
        if (!workspace_relieve(self->seen.workspace, error))
            return false;
    }
    return workspace_check(self->seen.workspace, error);
}

static inline bool forget_expired(struct firsts *self, struct error *error)
{
    struct keyed_table *seen = &self->seen;
    if (UNLIKELY(seen->timers))
        return forget_due(self, error);
    if (UNLIKELY(seen->is_partly_on_disk))
        return forget_spilled(self, error);
    while (seen->first && has_expired(self, seen->first))
        keyed_table_drop_first(seen);
    return true;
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
    if (intake->config->within.given && !forget_expired(self, error))
        return false;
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
    if (UNLIKELY(self->seen.timers))
        set_timer(self, row, time);
    if (UNLIKELY(has_expired(self, row)) && !self->has_warned)
        warn_of_old_record(self, entry, time);
    return context_emit(intake->context, self->sink,
                        &(struct row){.edits = &no_edits, .first = &change.contents.record}, error);
}

static bool save_keys(void *owner, struct state *state, struct error *error)
{
    struct firsts *self = owner;
    return keyed_table_save(&self->seen, state, error);
}

/* Before format 3 the keys had no timers. */
static bool load_keys(void *owner, struct state *state, struct error *error)
{
    struct firsts *self = owner;
    bool lacks_timers = self->seen.timers && state_version(state) < 3;
    if (lacks_timers)
        keyed_table_release(&self->seen);
    keyed_table_load(&self->seen, state);
    return !lacks_timers || renew(self, true, error);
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
    if (config->within.given && context_has_state(context))
        keyed_table_use_timers(&self->seen);
    context_keep(context, (struct state_part){save_keys, load_keys, self});
    return true;
}

/* --within goes by the newest time of all the keys. */
static enum division division(const struct stream_operator *base, size_t input)
{
    const struct firsts *self = (const struct firsts *)base;
    (void)input;
    bool is_apart = !self->intake.config->within.given && intake_knows_kinds(&self->intake);
    return is_apart ? DIVIDE_BY_KEY : DIVIDE_NOT;
}

static struct stream_operator *open_shard(struct stream_operator *base, struct context *context)
{
    const struct firsts *whole = (const struct firsts *)base;
    struct firsts *self =
        (struct firsts *)firsts_open(context, whole->intake.config, &(struct error){0});
    self->sink = whole->sink;
    intake_copy_kinds(&self->intake, &whole->intake);
    return &self->base;
}

static void absorb(struct stream_operator *base, struct stream_operator *shard)
{
    struct firsts *whole = (struct firsts *)base;
    whole->newest = MAX(whole->newest, ((const struct firsts *)shard)->newest);
}

struct stream_operator *firsts_open(struct context *context, const struct dedup_config *config,
                                    struct error *error)
{
    static const struct sharding sharding = {
        .division = division, .open = open_shard, .absorb = absorb};
    static const struct operator_type type = {
        .start = start, .take_one = take_one, .close = close_firsts, .sharding = &sharding};
    struct firsts *self = memory_alloc(sizeof *self);
    *self =
        (struct firsts){.base = {.type = &type},
                        .seen = {.workspace = &context->workspace, .payload_size = sizeof(int64_t)},
                        .newest = TIME_MIN};

    if (set_up(self, context, config, error))
        return &self->base;
    close_firsts(&self->base);
    return NULL;
}
