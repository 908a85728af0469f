#include "ops/cdc/log/digest.h"

struct worker {
    struct log log;
    struct buffer position;
    bool has_given_up; /* The log is flat. */
};

static void *open_worker(const struct digester *base)
{
    const struct log_digester *digester = (const struct log_digester *)base;
    struct worker *worker = memory_zeroed(1, sizeof *worker);
    log_init_like(&worker->log, digester->log, digester->dialect);
    return worker;
}

static void close_worker(void *own)
{
    struct worker *worker = own;
    log_release(&worker->log);
    buffer_release(&worker->position);
    memory_free(worker);
}

/* Does ahead what the change's stamp will need. That of a marked transaction needs none. */
static void prepare_stamp(struct worker *worker, struct change *change, struct arena *arena)
{
    worker->position.size = 0;
    if (change->flags & CHANGE_FRAMED || !change->position.size ||
        !position_add(&worker->position, change->position))
        return;
    change->position_bytes = arena_copy(arena, buffer_slice(&worker->position));
    change->print = change_print(change);
}

static const void *digest_entry(void *own, const struct entry *entry, struct arena *arena)
{
    struct worker *worker = own;
    struct log *log = &worker->log;
    struct error unused;
    if (worker->has_given_up || !log_read(log, entry, &unused) || !log->count ||
        log->changes->op == CHANGE_TOMBSTONE)
        return NULL;
    worker->has_given_up = log->changes->flags & CHANGE_NO_OLD_ROWS;
    if (worker->has_given_up)
        return NULL;
    struct digest *digest = arena_alloc(arena, sizeof *digest + log->count * sizeof(struct change));
    digest->dialect = log->dialect;
    digest->count = (uint32_t)log->count;
    digest->is_mongo = debezium_is_mongo(log->debezium);
    for (size_t i = 0; i < log->count; i++) {
        struct change *change = &digest->changes[i];
        *change = log->changes[i];
        change_keep(change, &entry->record, arena);
        prepare_stamp(worker, change, arena);
    }
    return digest;
}

void log_digester_init(struct log_digester *digester, const struct log *log)
{
    *digester = (struct log_digester){
        {.open = open_worker, .digest = digest_entry, .close = close_worker}, log, log->dialect};
    context_request(log->context, 0)->digester = &digester->base;
}
