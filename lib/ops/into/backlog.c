#include "ops/into/backlog.h"

#include "format/json/write.h"
#include "io/process/followed.h"

enum {
    MOST_FILE_SIZE = 4 << 20
};

struct waiting_transaction {
    struct slice id;
    struct slice position; /* Of its first record, as bytes that sort; or empty. */
    int64_t time;
    bool is_framed; /* Only its commit ends it. Otherwise a later transaction does too. */
    bool is_resumed;
    struct ledger_file *files;
    size_t count, capacity;
};

/* A waiting transaction goes on before the record at `offset` in the spool. */
struct resumption {
    uint64_t offset;
    size_t waiting;
};

void backlog_init(struct backlog *self, struct sequence *sequence, struct ledger *ledger)
{
    *self = (struct backlog){.sequence = sequence, .ledger = ledger, .checksum = checksum_start()};
    self->spool.patience = budget_share(&sequence->context->budget, 16);
    /* Two of efollow's batches are never the same records, however alike they look. */
    if (followed()->job)
        checksum_add(self->checksum, slice_of(followed()->batch_text));
}

void backlog_release(struct backlog *self)
{
    for (size_t i = 0; i < self->waiting_count; i++)
        memory_free(self->waiting[i].files);
    memory_free(self->waiting);
    memory_free(self->resumptions);
    memory_free(self->checksum);
    spool_release(&self->spool);
    buffer_release(&self->tail.id);
    buffer_release(&self->tail.position);
    buffer_release(&self->item);
    buffer_release(&self->changes);
    buffer_release(&self->text);
    fields_release(&self->fields);
    arena_release(&self->arena);
}

/* In the ledger's head */

static struct waiting_transaction *add_waiting(struct backlog *self, struct slice id,
                                               struct slice position)
{
    ARRAY_RESERVE(self->waiting, self->waiting_capacity, self->waiting_count + 1);
    self->waiting[self->waiting_count] = (struct waiting_transaction){
        .id = arena_copy(&self->arena, id), .position = arena_copy(&self->arena, position)};
    return &self->waiting[self->waiting_count++];
}

static struct ledger_file *add_file(struct waiting_transaction *waiting)
{
    ARRAY_RESERVE(waiting->files, waiting->capacity, waiting->count + 1);
    return &waiting->files[waiting->count++];
}

void backlog_decode(struct backlog *self, struct byte_reader *head)
{
    self->is_framed = self->sequence->is_framed;
    self->last_input.records = codec_take_count(head);
    self->last_input.checksum = codec_take_count(head);
    for (size_t count = codec_take_length(head); count; count--) {
        struct slice id = codec_take_bytes(head);
        struct waiting_transaction *waiting = add_waiting(self, id, codec_take_bytes(head));
        waiting->time = codec_take_integer(head);
        waiting->is_framed = codec_take_count(head);
        for (size_t files = codec_take_length(head); files; files--)
            *add_file(waiting) = ledger_take_file(head);
    }
    self->stored_count = self->waiting_count;
}

void backlog_encode(const struct backlog *self, bool is_used_up, struct buffer *head)
{
    codec_put_count(head, is_used_up ? self->records : 0);
    codec_put_count(head, checksum_value(self->checksum));
    codec_put_count(head, self->waiting_count);
    for (size_t i = 0; i < self->waiting_count; i++) {
        const struct waiting_transaction *waiting = &self->waiting[i];
        codec_put_bytes(head, waiting->id);
        codec_put_bytes(head, waiting->position);
        codec_put_integer(head, waiting->time);
        codec_put_count(head, waiting->is_framed);
        codec_put_count(head, waiting->count);
        for (size_t j = 0; j < waiting->count; j++)
            ledger_put_file(self->ledger, waiting->files[j], head);
    }
}

/* Following the transactions
 *
 * This only finds where each one starts and goes on. ops/cdc/transaction.c judges them. */

static bool may_be_same(struct slice id, struct slice other)
{
    return !id.size || !other.size || slice_equal(id, other);
}

static void resume(struct backlog *self, size_t index)
{
    ARRAY_RESERVE(self->resumptions, self->resumption_capacity, self->resumption_count + 1);
    self->resumptions[self->resumption_count++] =
        (struct resumption){spool_size(&self->spool), index};
    self->waiting[index].is_resumed = true;
}

/* The index of the waiting transaction that goes on here, or -1. */
static int resume_by_id(struct backlog *self, struct slice id)
{
    for (size_t i = self->waiting_count; i--;) {
        if (self->waiting[i].is_resumed || !may_be_same(id, self->waiting[i].id))
            continue;
        resume(self, i);
        return (int)i;
    }
    return -1;
}

static struct slice position_of(const struct change *change, struct buffer *bytes)
{
    bytes->size = 0;
    if (change->position.size && !position_add(bytes, change->position))
        bytes->size = 0;
    return buffer_slice(bytes);
}

/* In a log with no begin records, a later change shows that a transaction is over. An earlier one
 * is being sent again, and shows nothing. */
static void resume_overtaken(struct backlog *self, const struct change *change)
{
    for (size_t i = 0; i < self->waiting_count; i++) {
        const struct waiting_transaction *waiting = &self->waiting[i];
        if (waiting->is_resumed || waiting->is_framed ||
            slice_equal(waiting->id, change->transaction))
            continue;
        if (!waiting->position.size || change->time > waiting->time ||
            slice_compare(position_of(change, &self->text), waiting->position) > 0)
            resume(self, i);
    }
}

/* Where a log has no IDs, a transaction is known by the start of its commit, which both of its
 * marks have. */
static struct slice id_of(const struct change *change)
{
    if (change->transaction.size || change->op < CHANGE_BEGIN)
        return change->transaction;
    return change->op == CHANGE_BEGIN ? change->position : change->commit_start;
}

static bool tail_is_replayed(const struct backlog *self)
{
    return self->tail.is_framed && self->tail.waiting < 0 &&
           gaps_begin_is_replayed(self->sequence, buffer_slice(&self->tail.position),
                                  self->tail.time);
}

static void add_tail_to_waiting(struct backlog *self)
{
    struct waiting_transaction *added =
        add_waiting(self, buffer_slice(&self->tail.id), buffer_slice(&self->tail.position));
    added->time = self->tail.time;
    added->is_framed = self->tail.is_framed;
}

/* The sequence drops a transaction that breaks off before its commit. It then waits with no files,
 * so that there is a warning unless it is sent again. */
static void break_off_tail(struct backlog *self)
{
    if (self->tail.is_open && self->tail.is_framed && !tail_is_replayed(self))
        add_tail_to_waiting(self);
    self->tail.is_open = false;
}

static void open_tail(struct backlog *self, const struct change *change)
{
    self->tail.is_open = true;
    self->tail.is_framed = change->flags & CHANGE_FRAMED;
    self->tail.offset = spool_size(&self->spool);
    self->tail.records = 0;
    self->tail.waiting = resume_by_id(self, id_of(change));
    self->tail.id.size = 0;
    bool inherits_id = !id_of(change).size && self->tail.waiting >= 0;
    buffer_add(&self->tail.id, inherits_id ? self->waiting[self->tail.waiting].id : id_of(change));
    position_of(change, &self->tail.position);
    self->tail.time = change->time;
}

static void follow_row(struct backlog *self, const struct change *change)
{
    bool is_in_transaction =
        change->flags & CHANGE_AWAITS_COMMIT || (change->flags & CHANGE_FRAMED && self->is_framed);
    if (is_in_transaction && self->tail.is_open &&
        may_be_same(change->transaction, buffer_slice(&self->tail.id)))
        return;
    self->has_bare_rows |= change->flags & CHANGE_FRAMED && !self->is_framed;
    resume_overtaken(self, change);
    break_off_tail(self);
    if (is_in_transaction)
        open_tail(self, change);
}

/* Whether the commit is one of a marked transaction, and may be past those of earlier runs. */
static bool is_new_commit(struct backlog *self, const struct change *commit)
{
    struct slice position = position_of(commit, &self->text);
    if (!(commit->flags & CHANGE_FRAMED) || !self->is_framed)
        return false;
    return !position.size ||
           slice_compare(position, buffer_slice(&self->sequence->reached.bytes)) > 0;
}

/* A commit that is not of the open transaction shows that a part of the log is missing. `first` is
 * its record's first change, which names the transaction. */
static bool follow_commit(struct backlog *self, const struct record *record,
                          const struct change *commit, const struct change *first,
                          struct error *error)
{
    struct slice id = id_of(first);
    bool was_open = self->tail.is_open;
    bool has_start =
        was_open ? may_be_same(id, buffer_slice(&self->tail.id)) : resume_by_id(self, id) >= 0;
    self->tail.is_open = false;
    if (has_start || !is_new_commit(self, commit))
        return true;
    enum interrupted interrupted = INTERRUPTED_NONE;
    if (was_open)
        interrupted = first->transaction.size ? INTERRUPTED_BY_ID : INTERRUPTED_BY_POSITION;
    return gaps_report_headless(self->sequence->context, record, id, interrupted, error);
}

/* For any change but a commit. False if it is of another table. */
static bool follow(struct backlog *self, const struct change *change)
{
    if (change->op == CHANGE_BEGIN) {
        self->is_framed = true;
        break_off_tail(self);
        open_tail(self, change);
    } else if (change->op < CHANGE_BEGIN) {
        if (!tables_picks(self->sequence->tables, change))
            return false;
        follow_row(self, change);
        self->has_rows |= change->op != CHANGE_TRUNCATE;
        bool is_first_key = !self->key.count;
        for (size_t i = 0; is_first_key && i < change->key.count; i++)
            arena_append(&self->arena, &self->key, arena_copy(&self->arena, change->key.items[i]));
    }
    return true;
}

/* Adding */

/* A delimited row becomes JSON. Its cells are text, as they are for etable. */
static struct record as_json(struct backlog *self, struct record row)
{
    if (!row.data || !row.shape->delimiter)
        return row;
    struct field_list *fields = &self->fields;
    fields_clear(fields);
    fields_add_record(fields, &row);
    for (struct field *field = fields->items; field < fields->items + fields->count; field++) {
        if (value_is_null(&field->value) || !number_is_json(&field->value))
            continue;
        self->text.size = 0;
        json_write_value(&self->text, &field->value);
        field->value =
            value_of(VALUE_STRING, arena_copy(&fields->arena, buffer_slice(&self->text)));
    }
    self->text.size = 0;
    json_write_object(&self->text, fields->items, fields->count);
    return record_of_json(buffer_slice(&self->text));
}

static void encode_changes(struct backlog *self, const struct change *changes, size_t count)
{
    self->changes.size = 0;
    codec_put_count(&self->changes, count);
    for (size_t i = 0; i < count; i++) {
        struct change change = changes[i];
        struct record *row = change.op == CHANGE_DELETE ? &change.before : &change.after;
        *row = as_json(self, *row);
        change_encode_whole(&change, &self->changes);
    }
}

static void forget_input(struct backlog *self)
{
    *self->sequence->replayed += self->records;
    spool_clear(&self->spool);
    self->resumption_count = 0;
    self->tail.is_open = false;
    self->waiting_count = self->stored_count;
    for (size_t i = 0; i < self->waiting_count; i++)
        self->waiting[i].is_resumed = false;
}

bool backlog_add(struct backlog *self, const struct record *record, const struct change *changes,
                 size_t count, struct error *error)
{
    bool is_wanted = false;
    for (const struct change *change = changes; change < changes + count; change++) {
        bool is_commit = change->op == CHANGE_COMMIT;
        if (is_commit && !follow_commit(self, record, change, changes, error))
            return false;
        is_wanted |= is_commit || follow(self, change);
    }
    if (!is_wanted) /* The sequence only counts it. */
        return sequence_take(self->sequence, record, changes, count, error);

    encode_changes(self, changes, count);
    self->item.size = 0;
    codec_put_bytes(&self->item, slice_of(record->origin->file));
    codec_put_count(&self->item, record_line(record));
    codec_put_bytes(&self->item,
                    self->sequence->context->rejects ? record_text(record) : SLICE(""));
    if (!spool_add_parts(&self->spool, buffer_slice(&self->item), buffer_slice(&self->changes),
                         error))
        return false;
    self->tail.records++;
    checksum_add(self->checksum, buffer_slice(&self->changes));
    if (++self->records == self->last_input.records &&
        checksum_value(self->checksum) == self->last_input.checksum)
        forget_input(self);
    return true;
}

/* Visiting */

struct visit {
    struct backlog *backlog;
    backlog_visitor *visitor;
    void *context;
    /* While a resumed transaction goes on: hashes of its records, since the runs may overlap. */
    bool is_resuming;
    struct keyed_table seen;
    struct arena arena;
};

static bool is_repeated(struct visit *visit, const struct backlog_record *record,
                        struct slice encoded)
{
    const struct change *first = record->changes;
    if (!visit->is_resuming || !first->position.size)
        return false;
    uint64_t room;
    struct map_key key = keyed_table_key_of_number(hash_checksum(encoded), &room);
    if (keyed_table_find(&visit->seen, &key))
        return true;
    if (first->op == CHANGE_BEGIN) /* The sequence drops what came before this. */
        keyed_table_release(&visit->seen);
    keyed_table_row(&visit->seen, &key, 0);
    visit->is_resuming = record->changes[record->count - 1].op != CHANGE_COMMIT;
    return false;
}

static bool visit_item(struct visit *visit, struct slice item, bool is_resumed, struct error *error)
{
    struct byte_reader reader = {.rest = item};
    arena_reset(&visit->arena);
    struct origin origin = {.file = arena_copy(&visit->arena, codec_take_bytes(&reader)).data};
    origin.first_line = codec_take_count(&reader);
    struct backlog_record record = {.record = record_of_json(codec_take_bytes(&reader)),
                                    .is_resumed = is_resumed};
    record.record.origin = &origin;
    struct slice encoded = reader.rest;
    record.count = codec_take_length(&reader);
    struct change *changes = arena_alloc(&visit->arena, record.count * sizeof *changes);
    for (size_t i = 0; i < record.count; i++)
        changes[i] = change_decode_whole(&reader, &visit->arena);
    if (reader.damaged || !record.count)
        return ledger_damaged(visit->backlog->ledger, error);
    record.changes = changes;
    if (!record.record.size && changes->after.data) /* Its own run had no --rejects. */
        record.record = changes->after;
    record.record.origin = &origin;
    record.is_repeated = is_repeated(visit, &record, encoded);
    return visit->visitor(visit->context, &record, error) &&
           workspace_relieve(visit->seen.workspace, error);
}

static bool visit_waiting(struct visit *visit, const struct waiting_transaction *waiting,
                          struct error *error)
{
    struct buffer bytes = {0};
    bool is_visited = true;
    keyed_table_release(&visit->seen);
    visit->is_resuming = !followed()->job;
    for (size_t i = 0; is_visited && i < waiting->count; i++) {
        struct byte_reader reader;
        is_visited = ledger_read(visit->backlog->ledger, waiting->files[i], &bytes, &reader, error);
        while (is_visited && reader.rest.size)
            is_visited = visit_item(visit, codec_take_bytes(&reader), true, error);
    }
    buffer_release(&bytes);
    return is_visited;
}

static bool goes_on_in_tail(const struct backlog *self, size_t waiting)
{
    return self->tail.is_open && self->tail.waiting == (int)waiting;
}

bool backlog_each(struct backlog *self, backlog_visitor *visitor, void *context,
                  struct error *error)
{
    struct visit visit = {.backlog = self,
                          .visitor = visitor,
                          .context = context,
                          .seen.workspace = &self->sequence->context->workspace};
    struct spool_reader reader = {.spool = &self->spool};
    uint64_t end = self->tail.is_open ? self->tail.offset : spool_size(&self->spool);
    size_t next = 0;
    bool is_visited = true;
    while (is_visited) {
        struct slice item;
        if (next < self->resumption_count && self->resumptions[next].offset == reader.offset) {
            size_t index = self->resumptions[next++].waiting;
            if (!goes_on_in_tail(self, index))
                is_visited = visit_waiting(&visit, &self->waiting[index], error);
        } else if (reader.offset < end) {
            is_visited =
                spool_read(&reader, &item, error) && visit_item(&visit, item, false, error);
        } else {
            break;
        }
    }
    spool_reader_release(&reader);
    keyed_table_release(&visit.seen);
    arena_release(&visit.arena);
    return is_visited;
}

/* What is to wait */

static bool write_tail(struct backlog *self, struct waiting_transaction *waiting,
                       struct error *error)
{
    struct spool_reader reader = {.spool = &self->spool, .offset = self->tail.offset};
    struct buffer *bytes = &self->item;
    bool is_written = true;
    bytes->size = 0;
    for (struct slice item; is_written && spool_has_more(&reader);) {
        is_written = spool_read(&reader, &item, error);
        if (!is_written)
            break;
        codec_put_bytes(bytes, item);
        if (bytes->size >= MOST_FILE_SIZE || !spool_has_more(&reader))
            is_written = ledger_write(self->ledger, bytes, add_file(waiting), error);
    }
    spool_reader_release(&reader);
    return is_written;
}

static bool keep_tail(struct backlog *self, struct error *error)
{
    struct sequence *sequence = self->sequence;
    if (tail_is_replayed(self)) {
        *sequence->replayed += self->tail.records;
        return true;
    }
    if (self->tail.waiting < 0) {
        self->tail.waiting = (int)self->waiting_count;
        add_tail_to_waiting(self);
    }
    self->has_changed = true;
    sequence->is_framed |= self->is_framed;
    *sequence->unfinished += self->tail.records;
    if (!followed()->job)
        context_warn(sequence->context,
                     "the last transaction is unfinished, and waits beside the table; the next run "
                     "may finish it or send it again");
    return write_tail(self, &self->waiting[self->tail.waiting], error);
}

static bool still_waits(struct backlog *self, size_t index, bool has_moved)
{
    const struct waiting_transaction *waiting = &self->waiting[index];
    if (goes_on_in_tail(self, index))
        return true;
    if (waiting->is_resumed)
        return false;
    if (!waiting->is_framed || !has_moved)
        return true;
    gaps_report_passed(self->sequence->context, NULL, waiting->id);
    return false;
}

bool backlog_settle(struct backlog *self, bool has_moved, struct error *error)
{
    if (self->tail.is_open && !keep_tail(self, error))
        return false;
    if (self->has_bare_rows && !self->ledger->last_run)
        gaps_report_bare_rows(self->sequence->context);
    size_t kept = 0;
    for (size_t i = 0; i < self->waiting_count; i++) {
        bool waits = still_waits(self, i, has_moved), was_stored = i < self->stored_count;
        self->has_changed |= waits != was_stored;
        if (waits)
            self->waiting[kept++] = self->waiting[i];
        else
            memory_free(self->waiting[i].files);
    }
    self->waiting_count = kept;
    return true;
}
