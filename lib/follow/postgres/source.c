#include "follow/postgres/source.h"

#include <stdio.h>

#include "follow/postgres/catalog.h"
#include "follow/postgres/slot_source.h"
#include "format/json/tree.h"
#include "io/process/stop.h"
#include "value/time/calendar.h"

static void disconnect(struct slot_source *self)
{
    slot_stream_stop(&self->stream);
    connection_close(&self->queries);
    self->is_claimed = false;
}

/* After a failure: whether the job can go on, with new connections. If so, `trouble` says what went
 * wrong, unless that was only a signal to stop. */
static bool is_outage(struct slot_source *self, const struct error *error)
{
    bool may_recover = self->queries.may_recover || self->stream.connection.may_recover;
    bool is_stopping = error->kind == ERROR_INTERRUPTED;
    if (self->gap.kind || (!may_recover && !is_stopping))
        return false;
    self->base.trouble = is_stopping ? (struct error){0} : *error;
    disconnect(self);
    return true;
}

static void take_notice(void *context, const char *message)
{
    struct slot_source *self = context;
    if (!self->stream.is_running)
        return;
    if (catalog_is_gap(message))
        slot_source_take_gap(self, message);
    special_values_hear(&self->stream.transactions.special_values, slice_of(message));
}

/* It warns once between two looks. */
static void warn_if_inexact(struct slot_source *self)
{
    struct buffer *change = &self->stream.transactions.inexact;
    if (!change->size || self->has_warned_of_null)
        return;
    self->has_warned_of_null = true;
    reporter_warn(self->request->reporter,
                  "a NaN or Infinity has become null, since wal2json does not say which of a row's "
                  "null numbers it is; see efollow-postgres(7). The first such change is %.400s",
                  buffer_text(change));
}

static bool start_stream(struct slot_source *self, struct error *error)
{
    if (self->stream.is_running)
        return true;
    return connection_open(&self->stream.connection, error) &&
           slot_stream_start(&self->stream, &self->position, error) &&
           slot_source_check_held(self, error) && slot_stream_report(&self->stream, error);
}

/* Connects if need be, and finds the end. */
static bool find_end(struct slot_source *self, struct error *error)
{
    if (!self->is_claimed) {
        if (!connection_open(&self->queries, error) || !slot_source_claim(self, error))
            return false;
        self->is_claimed = true;
    }
    self->needs_review = true;
    return server_find_end(&self->server, !self->request->only_reads, &self->end, error);
}

/* Leaves the stream running, with the tables up to date if nothing is pending. */
static bool prepare(struct slot_source *self, struct error *error)
{
    const struct slot_position *position = &self->position;
    if (!self->is_claimed && !find_end(self, error))
        return false;
    if (self->needs_review && !position->next_tables && !slot_position_has_snapshot(position)) {
        self->needs_review = false;
        if (!slot_source_review(self, error))
            return false;
    }
    return start_stream(self, error);
}

static bool look_once(struct slot_source *self, struct error *error)
{
    if (!find_end(self, error))
        return false;
    return self->request->only_reads ? true : prepare(self, error);
}

static bool look(struct follow_source *base, struct error *error)
{
    struct slot_source *self = (struct slot_source *)base;
    base->is_end_confirmed = false;
    self->has_warned_of_null = false;
    self->stream.transactions.inexact.size = 0;
    /* A connection that was lost while it was idle is no sign that the server is down now. */
    for (int tries = self->is_claimed ? 2 : 1; tries && !stop_signal(); tries--) {
        base->is_end_confirmed = look_once(self, error);
        if (base->is_end_confirmed) {
            base->trouble = (struct error){0};
            return true;
        }
        if (!is_outage(self, error))
            return false;
    }
    return true;
}

static bool is_snapshot_due(const struct slot_position *position)
{
    return !position->next_tables && slot_position_has_snapshot(position);
}

static enum peek_result peek_snapshot(struct slot_source *self, struct piece *piece,
                                      struct error *error)
{
    const struct snapshot_file *file = &self->position.snapshot;
    if (!self->copy.file) {
        const char *path = slot_source_snapshot_path(self, file->lsn, &self->copy_path);
        if (!copy_reader_open(&self->copy, path, file->copy, error))
            return PEEK_FAILED;
    }
    return copy_reader_peek(&self->copy, piece, error);
}

static void switch_tables(struct slot_source *self)
{
    struct slot_position *position = &self->position;
    const json_t *facts;
    slot_stream_stop(&self->stream);
    EACH_MEMBER (position->tables, facts)
        if (!SAME_MEMBER_OF(position->next_tables))
            reporter_warn(self->request->reporter,
                          "%.*s is no longer among the job's tables; its rows stay downstream",
                          SLICE_ARGS(MEMBER_NAME));
    json_decref(position->tables);
    position->tables = position->next_tables;
    position->next_tables = NULL;
    position->next_lsn = 0;
    self->needs_review = true;
}

/* Reads the stream until there are lines to give, a snapshot is due, or it is at the end. */
static bool read_on(struct slot_source *self, struct error *error)
{
    struct slot_position *position = &self->position;
    struct transactions *transactions = &self->stream.transactions;
    while (!transactions->ready.size) {
        if (!prepare(self, error))
            return false;
        if (is_snapshot_due(position))
            return true;
        uint64_t limit = position->next_tables ? position->next_lsn : self->end;
        if (transactions_reach(transactions, limit)) {
            if (!position->next_tables)
                return true;
            switch_tables(self);
            continue;
        }
        /* A server may be silent for long while it decodes, so only TCP judges it to be gone. */
        bool is_sound = slot_stream_receive(&self->stream, error);
        warn_if_inexact(self);
        if (self->gap.kind)
            *error = self->gap;
        if (!is_sound || self->gap.kind)
            return false;
    }
    return true;
}

static enum peek_result peek(struct follow_source *base, size_t lane, struct piece *piece,
                             struct error *error)
{
    struct slot_source *self = (struct slot_source *)base;
    const struct buffer *ready = &self->stream.transactions.ready;
    (void)lane;
    if (is_snapshot_due(&self->position))
        return peek_snapshot(self, piece, error);
    if (!base->is_end_confirmed)
        return PEEK_END;
    for (int tries = self->is_claimed ? 2 : 1; tries && !stop_signal(); tries--) {
        if (read_on(self, error)) {
            *piece = (struct piece){.text = buffer_slice(ready)};
            if (is_snapshot_due(&self->position))
                return peek_snapshot(self, piece, error);
            return ready->size ? PEEK_PIECE : PEEK_END;
        }
        if (!is_outage(self, error))
            return PEEK_FAILED;
    }
    if (!stop_signal())
        stop_wait(SECOND);
    return PEEK_STALLED;
}

static void take(struct follow_source *base, size_t lane, size_t size)
{
    struct slot_source *self = (struct slot_source *)base;
    (void)lane;
    if (!is_snapshot_due(&self->position)) {
        transactions_take(&self->stream.transactions, size);
        return;
    }
    copy_reader_take(&self->copy, size);
    self->position.snapshot.copy.offset += size;
    if (slot_position_has_snapshot(&self->position))
        return;
    copy_reader_close(&self->copy);
    self->may_have_old_files = true;
}

static json_t *write_position(struct follow_source *base)
{
    struct slot_source *self = (struct slot_source *)base;
    self->reported = self->position.progress.lsn;
    return slot_position_write(&self->position);
}

/* A server that is shutting down ends its ordinary connections, and then waits until each stream
 * has confirmed all that was sent. Ours would hold it up until the next batch was done. */
static void keep_alive(struct follow_source *base)
{
    struct slot_source *self = (struct slot_source *)base;
    if (!self->stream.is_running)
        return;
    if (!slot_stream_report(&self->stream, &(struct error){0}) ||
        !connection_is_alive(&self->queries))
        disconnect(self);
}

static bool confirm(struct follow_source *base, struct error *error)
{
    struct slot_source *self = (struct slot_source *)base;
    self->stream.done = self->reported;
    keep_alive(base); /* If that fails, the next stream starts by saying it. */
    if (!self->may_have_old_files)
        return true;
    self->may_have_old_files = false;
    return slot_source_remove_old_files(self, error);
}

static void add_lane(json_t *lanes, const char *kind, const char *slot, uint64_t position,
                     uint64_t end)
{
    json_array_append_new(lanes, json_pack("{s:s+,s:I,s:I,s:I,s:s}", "source", kind, slot,
                                           "position", (json_int_t)position, "end", (json_int_t)end,
                                           "lag", (json_int_t)(end - position), "unit", "bytes"));
}

static void describe(struct follow_source *base, json_t *lanes)
{
    struct slot_source *self = (struct slot_source *)base;
    const struct slot_position *position = &self->position;
    uint64_t lsn = position->slots_made ? position->progress.lsn : self->end;
    if (slot_position_has_snapshot(position))
        add_lane(lanes, "snapshot of ", position->slot, position->snapshot.copy.offset,
                 position->snapshot.copy.size);
    add_lane(lanes, "slot ", position->slot, lsn, MAX(lsn, self->end));
    if (base->is_end_confirmed)
        return;
    json_t *lane = json_array_get(lanes, json_array_size(lanes) - 1);
    json_object_set_new(lane, "end", json_null());
    json_object_set_new(lane, "lag", json_null());
}

static void close_source(struct follow_source *base)
{
    struct slot_source *self = (struct slot_source *)base;
    disconnect(self);
    transactions_release(&self->stream.transactions);
    slot_position_release(&self->position);
    copy_reader_close(&self->copy);
    buffer_release(&self->copy_path);
    memory_free(self);
}

static bool check_options(const struct follow_request *request, struct error *error)
{
    const char *slot = request->config->slot;
    if (!slot && !(request->only_reads && request->position))
        return error_usage(error, "a PostgreSQL source needs --slot NAME, which efollow will make");
    if (slot && !slot_name_is_valid(slice_of(slot)))
        return error_usage(error, "--slot: %s is not 1 to 63 of the signs a-z, 0-9 and _",
                           phrase_quoted(slice_of(slot)).text);
    return connection_check_url(request->names.items[0].data, error);
}

static bool find_position(struct slot_source *self, struct error *error)
{
    const struct follow_config *config = self->request->config;
    struct slot_position *position = &self->position;
    if (!self->request->position)
        slot_position_init(position, config->slot);
    else if (!slot_position_read(position, self->request->position))
        return error_data(error, "the state's position in PostgreSQL is malformed");
    self->stream.done = self->reported = position->progress.lsn;
    if (position->slots_made || !config->slot)
        return slot_source_check_name(self, error);
    /* Until there is a slot, a mistake in the options can be put right. */
    snprintf(position->slot, sizeof position->slot, "%s", config->slot);
    if (config->start != START_UNSAID)
        position->takes_snapshots = config->start == START_BEGINNING;
    return true;
}

static struct follow_source *open_source(const struct follow_request *request, struct error *error)
{
    if (!check_options(request, error))
        return NULL;
    const char *url = request->names.items[0].data;
    struct slot_source *self = memory_alloc(sizeof *self);
    *self = (struct slot_source){
        .base = {.type = &postgres_source_type, .lane_count = 1},
        .request = request,
        .queries.url = url,
        .stream.connection = {.url = url,
                              .is_for_replication = true,
                              .on_notice = take_notice,
                              .context = self},
        .stream.transactions.progress = &self->position.progress,
        .server = {.queries = &self->queries, .replication = &self->stream.connection},
        .may_have_old_files = true,
    };
    if (find_position(self, error))
        return &self->base;
    close_source(&self->base);
    return NULL;
}

const struct follow_source_type postgres_source_type = {
    .name = "postgres",
    .open = open_source,
    .look = look,
    .peek = peek,
    .take = take,
    .position = write_position,
    .confirm = confirm,
    .keep_alive = keep_alive,
    .describe = describe,
    .close = close_source,
};
