#include "operator/followed_table.h"

#include "io/process/followed.h"

/* No value of --source is spelled so, since there a percent sign is written %25. */
#define JOB_MARK "/%job="

bool followed_table_is_mark(struct slice name)
{
    return memmem(name.data, name.size, JOB_MARK, strlen(JOB_MARK)) != NULL;
}

static struct slice keep_text(struct buffer *text, struct arena *arena)
{
    struct slice kept = arena_copy(arena, buffer_slice(text));
    buffer_release(text);
    return kept;
}

static struct slice mark_of(const char *app, const char *job, struct arena *arena)
{
    struct buffer name = {0};
    buffer_printf(&name, "%s%s", app, JOB_MARK);
    output_add_safe_name(&name, slice_of(job));
    return keep_text(&name, arena);
}

/* As in efollow-etable-merge-ID. */
static const char *default_app(struct context *context)
{
    struct buffer name = {0};
    buffer_add(&name, SLICE("efollow-"));
    for (const char *at = context->settings->tool; *at; at++)
        buffer_add_byte(&name, *at == ' ' ? '-' : *at);
    buffer_add_byte(&name, '-');
    output_add_safe_name(&name, slice_of(followed()->job));
    return keep_text(&name, &context->arena).data;
}

bool followed_table_check_owner(const struct table_snapshot *snapshot, const char *app,
                                struct error *error)
{
    struct arena arena = {0};
    struct slice start = mark_of(app, "", &arena);
    struct slice own = followed()->job ? mark_of(app, followed()->job, &arena) : SLICE("");
    struct text_list names = table_snapshot_apps(snapshot, &arena);
    bool is_free = true;
    for (size_t i = 0; is_free && i < names.count; i++)
        if (slice_starts_with(names.items[i], start) && !slice_equal(names.items[i], own))
            is_free = error_data(
                error,
                "%s: --app %s belongs to another job, efollow's %s, which numbers its own batches; "
                "use that job's --state, or give this one another table or another --app",
                snapshot->folder, phrase_quoted(slice_of(app)).text,
                phrase_quoted(slice_from(names.items[i], start.size)).text);
    arena_release(&arena);
    return is_free;
}

/* The note is published after the table, so it is never ahead of a table that is whole. */
static struct job_note *open_note(struct context *context, const char *folder, const char *app,
                                  const char *name, struct error *error)
{
    struct note_subject subject = {"table", folder, app};
    context->description.batches.needs_no_state = true; /* The table is its state. */
    bool is_taken;
    if (!run_note_claim(subject, &is_taken, error))
        return NULL;
    if (is_taken) {
        error_write(error, ERROR_USAGE,
                    "%s: %s is used twice in one run of COMMAND, and the second would be skipped "
                    "as a repeat; give each an --app of its own",
                    folder, name);
        return NULL;
    }
    struct job_note *note = job_note_open(subject, error);
    if (note)
        context_add_output(context, &note->staged, ROLE_STATE);
    return note;
}

static const char *name_app(struct context *context, const char *app)
{
    struct buffer name = {0};
    buffer_printf(&name, "--app %s", phrase_quoted(slice_of(app)).text);
    return keep_text(&name, &context->arena).data;
}

static bool refuse_missing(const char *folder, struct error *error)
{
    return error_data(error,
                      "%s: this job has written to a table there, which is gone; put it back, or "
                      "give a new --app to go on without its rows",
                      folder);
}

bool followed_table_watch(struct context *context, const struct table_snapshot *snapshot,
                          const char *app, struct error *error)
{
    struct job_note *note =
        open_note(context, snapshot->folder, app, name_app(context, app), error);
    if (!note)
        return false;
    if (note->found.written && snapshot->version < 0)
        return refuse_missing(snapshot->folder, error);
    if (!note->found.written && snapshot->version >= 0)
        note->next.written = followed()->batch;
    return true;
}

/* A position that has lapsed still tells what was committed. */
static struct position_move find_position(const struct table_snapshot *snapshot, struct slice name)
{
    struct position_move move = {.app = name};
    move.had_position = table_snapshot_position(snapshot, name, &move.from) != POSITION_NONE;
    if (!move.had_position)
        move.from = 0;
    return move;
}

static uint64_t identity_of(const struct table_snapshot *snapshot, struct arena *arena)
{
    return snapshot->version < 0 ? 0 : hash_checksum(table_snapshot_facts(snapshot, arena).id);
}

/* A table may drop a position that has not moved for long. The note then stands in for it. */
static bool check_not_behind(struct followed_table *self, struct error *error)
{
    const struct table_snapshot *snapshot = &self->transaction->snapshot;
    const struct job_progress *noted = &self->note->found;
    if ((uint64_t)self->batch.from >= noted->written)
        return true;
    if (snapshot->version < 0)
        return refuse_missing(snapshot->folder, error);
    bool may_have_lapsed = !self->batch.had_position && snapshot->format->position_retention &&
                           noted->identity == self->note->next.identity;
    if (!may_have_lapsed)
        return error_data(error,
                          "%s: the table lacks batch %llu, which this job wrote to it, so it is "
                          "an old copy or another table; put the right one back, or give a new "
                          "--app to go on without those rows",
                          snapshot->folder, (unsigned long long)noted->written);
    context_warn(self->context,
                 "%s: the position of %s is gone; unless %s has removed it, the table is an old "
                 "copy, and lacks this job's rows",
                 snapshot->folder, self->name, snapshot->format->position_retention);
    self->is_repeat = noted->written == followed()->batch;
    return true;
}

static bool check_position(struct followed_table *self, struct error *error)
{
    const char *folder = self->transaction->snapshot.folder;
    if (self->batch.had_position && !self->mark.had_position)
        return error_data(error,
                          "%s: %s has --txn %lld from a run outside this job, and efollow numbers "
                          "its own batches; give it another --app",
                          folder, self->name, (long long)self->batch.from);
    if (self->batch.from > self->batch.to)
        return error_data(error,
                          "%s: the table has batch %lld of this job, and is ahead of this batch, "
                          "%lld; efollow's --state is an old copy, so put the newest back",
                          folder, (long long)self->batch.from, (long long)self->batch.to);
    self->is_repeat = self->batch.from == self->batch.to;
    return check_not_behind(self, error);
}

struct followed_table *followed_table_open(struct context *context,
                                           struct table_transaction *transaction, const char *app,
                                           struct error *error)
{
    const struct table_snapshot *snapshot = &transaction->snapshot;
    struct followed_table *self = arena_alloc(&context->arena, sizeof *self);
    *self = (struct followed_table){.context = context,
                                    .transaction = transaction,
                                    .name = app ? name_app(context, app) : context->settings->tool};
    if (!app)
        app = default_app(context);
    if (!followed_table_check_owner(snapshot, app, error))
        return NULL;
    self->note = open_note(context, snapshot->folder, app, self->name, error);
    if (!self->note)
        return NULL;
    self->note->next.identity = identity_of(snapshot, &context->arena);
    self->batch = find_position(snapshot, slice_of(app));
    self->batch.to = (int64_t)followed()->batch;
    self->mark = find_position(snapshot, mark_of(app, followed()->job, &context->arena));
    /* Whoever moves the position meanwhile is not this job, so that is no repeat to be skipped. */
    transaction->options.numbers_batches = false;
    return check_position(self, error) ? self : NULL;
}

static void warn_of_repeat(const struct followed_table *self)
{
    const char *folder = self->transaction->snapshot.folder;
    if (self->mark.had_position && self->mark.from != self->mark.to)
        context_warn(self->context,
                     "%s has batch %lld already, but of other records than these, which were NOT "
                     "stored; COMMAND, or a file that it reads, has changed since the batch first "
                     "ran, so check the table's rows of that time",
                     folder, (long long)self->batch.to);
    else
        context_warn(self->context, "%s has batch %lld already, so it was skipped", folder,
                     (long long)self->batch.to);
}

/* The --app, if any, that has committed the same records as the same batch of this job. */
static const char *find_twin(const struct followed_table *self)
{
    const struct table_snapshot *snapshot = &self->transaction->snapshot;
    struct arena *arena = &self->context->arena;
    struct slice ending = slice_from(self->mark.app, self->batch.app.size);
    struct text_list names = table_snapshot_apps(snapshot, arena);
    for (const struct slice *name = names.items; name < names.items + names.count; name++) {
        if (!slice_ends_with(*name, ending))
            continue;
        struct slice app = arena_copy(arena, (struct slice){name->data, name->size - ending.size});
        if (find_position(snapshot, *name).from == self->mark.to &&
            find_position(snapshot, app).from == self->batch.to)
            return app.data;
    }
    return NULL;
}

/* A repair of COMMAND that renames --app would store the pending batch a second time. */
static bool check_not_renamed(const struct followed_table *self, struct error *error)
{
    const char *folder = self->transaction->snapshot.folder;
    bool is_new = !self->batch.had_position && self->checksum && followed()->run_notes;
    const char *twin = is_new ? find_twin(self) : NULL;
    bool is_in_use = true;
    if (twin && !run_note_claim((struct note_subject){"table", folder, twin}, &is_in_use, error))
        return false;
    if (is_in_use)
        return true;
    return error_data(error,
                      "%s has these records already, as batch %lld of --app %s; keep that --app "
                      "until this batch is done",
                      folder, (long long)self->batch.to, phrase_quoted(slice_of(twin)).text);
}

bool followed_table_settle(struct followed_table *self, bool has_changes, struct error *error)
{
    self->mark.to = (int64_t)(self->checksum >> 1);
    if (self->is_repeat || has_changes)
        self->note->next.written = followed()->batch;
    if (self->is_repeat)
        warn_of_repeat(self);
    self->is_to_commit = has_changes && !self->is_repeat;
    if (!self->is_to_commit)
        return true;
    if (!check_not_renamed(self, error))
        return false;
    table_change_move_position(&self->transaction->change, self->batch);
    table_change_move_position(&self->transaction->change, self->mark);
    return true;
}

bool followed_table_try_once(struct followed_table *self)
{
    self->note->next.done = followed()->batch;
    return !self->is_repeat && self->note->found.done != followed()->batch;
}
