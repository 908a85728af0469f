#include "ops/table/foresight.h"

#include "format/scanner.h"
#include "value/time/trial.h"

enum {
    LONGEST_RECORD = 256 << 10 /* Copies of longer ones would add much to the memory. */
};

struct worker {
    struct column_binder binder;
    struct row_preparer preparer;
    struct time_trial trial;
    struct json_outline *outline; /* NULL unless it is a decoder's. */
    bool is_ready;
};

static void *open_worker(const struct digester *digester)
{
    const struct foresight *foresight = (const struct foresight *)digester;
    struct worker *worker = memory_zeroed(1, sizeof *worker);
    struct error error;
    worker->binder = foresight->model;
    column_binder_set_columns(&worker->binder, &foresight->schema->root);
    worker->preparer.shredder.caster.time_format =
        time_trial_lend(&worker->trial, &foresight->time_format);
    worker->is_ready =
        row_preparer_open(&worker->preparer, foresight->schema, foresight->partitioner, &error);
    return worker;
}

static void use_scanner(void *own, struct scanner *scanner)
{
    struct worker *worker = own;
    worker->outline = &scanner->json.outline;
    worker->outline->is_wanted = !worker->binder.picked.count && !worker->binder.nulls.count;
}

static const void *prepare(void *own, const struct entry *entry, struct arena *arena)
{
    struct worker *worker = own;
    struct error error;
    if (UNLIKELY(!worker->is_ready || entry->record.size > LONGEST_RECORD))
        return NULL;
    struct field_list members = {0};
    bool is_outlined = worker->outline && !entry->record.shape->delimiter &&
                       json_outline_find(worker->outline, record_text(&entry->record), &members);
    bool fits = column_binder_bind_record(&worker->binder, &entry->record,
                                          is_outlined ? &members : NULL, &error) &&
                row_preparer_take(&worker->preparer, worker->binder.row, &error);
    bool is_quiet = time_trial_is_quiet(&worker->trial);
    return fits && is_quiet ? row_preparer_keep(&worker->preparer, arena) : NULL;
}

static void close_worker(void *own)
{
    struct worker *worker = own;
    column_binder_release(&worker->binder);
    row_preparer_release(&worker->preparer);
    time_trial_release(&worker->trial);
    memory_free(worker);
}

void foresight_init(struct foresight *foresight, const struct column_binder *binder,
                    const struct data_file_writer *writer)
{
    *foresight = (struct foresight){
        .digester = {.open = open_worker,
                     .digest = prepare,
                     .close = close_worker,
                     .use_scanner = use_scanner},
        .model = {.picked = binder->picked, .nulls = binder->nulls, .spared = binder->spared},
        .schema = writer->schema,
        .partitioner = writer->partitioner,
        .time_format = writer->preparer.shredder.caster.time_format};
}
