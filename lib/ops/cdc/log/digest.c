#include "ops/cdc/log/digest.h"

struct worker {
    const struct log_digester *digester;
    struct log log;
    struct preparer preparer;
    struct doubts doubts;
    size_t cell_count;
    int outline_worth, array_worth;
};

static void *open_worker(const struct digester *base)
{
    const struct log_digester *digester = (const struct log_digester *)base;
    struct worker *worker = memory_zeroed(1, sizeof *worker);
    worker->digester = digester;
    worker->preparer.config = digester->prepares_for;
    worker->cell_count = context_requested(digester->log->context, 0)->count;
    log_init_like(&worker->log, digester->log);
    worker->log.time_format.doubts = &worker->doubts;
    return worker;
}

static void use_scanner(void *own, struct scanner *scanner)
{
    struct worker *worker = own;
    worker->log.scanner = scanner;
}

static void close_worker(void *own)
{
    struct worker *worker = own;
    log_release(&worker->log);
    preparer_release(&worker->preparer);
    doubts_release(&worker->doubts);
    memory_free(worker);
}

/* An outline slows the scanner, so it is asked for only while a good share of records use it. */
static inline void weigh(int *worth, bool was_used, bool *is_wanted)
{
    enum {
        GAIN = 3,
        ENOUGH = 32
    };
    *worth = MAX(0, MIN(*worth + (was_used ? GAIN : -1), ENOUGH));
    *is_wanted = *is_wanted ? *worth > 0 : *worth == ENOUGH;
}

static inline void weigh_outline(struct worker *worker)
{
    struct json_outline *outline = &worker->log.scanner->json.outline;
    weigh(&worker->outline_worth, worker->log.has_looked_inside, &outline->is_wanted);
    weigh(&worker->array_worth, worker->log.has_looked_in_array, &outline->wants_arrays);
}

/* The ordered stage must be the first to raise a doubt, so that the warning quotes the same value
 * with any number of threads. */
static bool has_new_doubt(struct worker *worker)
{
    const struct doubts *known = worker->log.context->inputs[0].time_format.doubts;
    struct doubts *doubts = &worker->doubts;
    for (; doubts->placed < doubts->count; doubts->placed++) {
        if (known && !doubts_have(known, doubts->items[doubts->placed].kind)) {
            doubts_clear(doubts);
            return true;
        }
    }
    return false;
}

static const struct cell *copy_cells(const struct worker *worker, const struct entry *entry,
                                     struct arena *arena)
{
    size_t size = worker->cell_count * sizeof(struct cell);
    return memcpy(arena_alloc(arena, size), entry->cells, size);
}

static const struct digest *leave_entry(const struct worker *worker, const struct entry *entry,
                                        struct arena *arena)
{
    struct digest *digest = arena_alloc(arena, sizeof *digest);
    *digest = (struct digest){.cells = copy_cells(worker, entry, arena)};
    return digest;
}

/* The arena's memory was last read by the ordered stage, perhaps on another core. This starts
 * taking back what later records will write. */
ALWAYS_INLINE void *take_room(struct arena *arena, size_t size)
{
    enum {
        AHEAD = 1536,
        FOR_TEXT = 128,
        MOST = 2048
    };
    char *room = arena_alloc(arena, size);
    prefetch_to_write(room + AHEAD, MIN(size + FOR_TEXT, MOST));
    return room;
}

/* Whether the record is a row and then a commit that says no more than the row, as Maxwell's last
 * of a transaction is. */
static inline bool ends_with_own_commit(const struct log *log)
{
    const struct change *row = log->changes, *commit = row + 1;
    return log->count == 2 && commit->op == CHANGE_COMMIT && !commit->flags &&
           commit->position.data == row->position.data && commit->time == row->time;
}

static const void *digest_entry(void *own, const struct entry *entry, struct arena *arena)
{
    struct worker *worker = own;
    struct log *log = &worker->log;
    struct error unused;
    const struct log_dialect *known = log_shared_dialect(worker->digester->log);
    if (LIKELY(known))
        log->dialect = known;
    bool is_read = log_read_into(log, entry, entry->cells, arena, &unused);
    if (has_new_doubt(worker) || !is_read || !log->count || log->changes->op == CHANGE_TOMBSTONE)
        return leave_entry(worker, entry, arena);

    bool is_flat = log->changes->flags & CHANGE_NO_OLD_ROWS;
    bool is_sure = known && !(is_flat && log->context->settings->input.unwrap);
    log->has_envelopes |= known && !is_flat;
    bool commits = worker->preparer.config && ends_with_own_commit(log);
    log->count -= commits;
    size_t prepared_count = worker->preparer.config ? log->count : 0;
    struct digest *digest =
        take_room(arena, sizeof *digest + prepared_count * sizeof(struct prepared_change));
    *digest = (struct digest){.dialect = log->dialect,
                              .cells = is_sure ? NULL : copy_cells(worker, entry, arena),
                              .count = (uint32_t)log->count,
                              .is_flat = is_flat,
                              .is_mongo = log->is_mongo,
                              .deletes = log->changes->op == CHANGE_DELETE};
    for (size_t i = 0; i < prepared_count; i++)
        prepare_change(&worker->preparer, log, &log->changes[i], &digest->prepared[i]);
    if (commits)
        digest->prepared[prepared_count - 1].commits = true;
    if (!prepared_count) {
        size_t size = log->count * sizeof(struct change);
        digest->changes = memcpy(take_room(arena, size), log->changes, size);
    }
    weigh_outline(worker);
    return digest;
}

void log_digester_init(struct log_digester *digester, struct log *log)
{
    *digester = (struct log_digester){.base = {.open = open_worker,
                                               .digest = digest_entry,
                                               .close = close_worker,
                                               .use_scanner = use_scanner,
                                               .uses_up_cells = true},
                                      .log = log};
    log_share_dialect(log);
    context_request(log->context, 0)->digester = &digester->base;
}

bool log_read(struct log *log, const struct entry *entry, struct error *error)
{
    if (log->own_arena.used)
        arena_reset(&log->own_arena);
    bool is_read = log_read_into(log, entry, digest_of(entry)->cells, &log->own_arena, error);
    log_share_dialect(log);
    return is_read;
}
