#include "ops/table/tidying.h"

#include "ops/table/removal.h"

enum {
    CROWD = 50,
    SMALL_BYTES = 1 << 20,
    SMALL_ROWS = 100000,
    /* For one commit. A table that has more catches up over several. */
    MOST_FILES = 1000,
    MOST_BYTES = 64 << 20
};

struct partition {
    struct map_key key;
    struct file_set files; /* The small ones at its end. */
    struct partition *next;
};

static bool may_be_small(const struct data_file *file)
{
    return file->size >= 0 && file->size < SMALL_BYTES && writer_lease_names(file->name);
}

/* Merges and updates move rows anyway, so for them a large file need not end a run of small ones.
 */
static bool keeps_order(const struct table_transaction *transaction)
{
    enum table_operation operation = transaction->change.operation;
    return operation != OPERATION_MERGE && operation != OPERATION_UPDATE;
}

static struct map_key partition_of(const struct data_file *file, struct buffer *name)
{
    name->size = 0;
    buffer_add_byte(name, '/');
    file->format->files.name_partition(file, name);
    return map_key_of(buffer_slice(name));
}

/* Adds them to `partitions`, and returns the first. */
static struct partition *gather(const struct table_transaction *transaction, struct map *partitions)
{
    struct partition *first = NULL, **end = &first;
    struct buffer name = {0};
    const struct data_file *file;
    EACH_FILE (&transaction->snapshot.files, file) {
        struct map_key key = partition_of(file, &name);
        struct partition *partition = map_find(partitions, &key);
        if (!partition) {
            partition = *end = map_add_copy(partitions, key, sizeof *partition);
            end = &partition->next;
        }
        if (may_be_small(file))
            file_set_put(&partition->files, file->name, file);
        else if (keeps_order(transaction))
            file_set_release(&partition->files);
    }
    buffer_release(&name);
    return first;
}

/* The first of the files to merge; or NULL. One that turns out not to be small is taken out. */
static const struct file_slot *find_start(struct file_set *files, bool is_ordered)
{
    struct file_statistics statistics = {0};
    const struct file_slot *start = NULL, *previous;
    int64_t rows = 0, bytes = 0, count = 0;
    for (const struct file_slot *slot = files->last;
         slot && count < MOST_FILES && bytes < MOST_BYTES; slot = previous) {
        previous = slot->previous;
        file_statistics_load(&statistics, slot->file);
        int64_t own_rows = file_statistics_rows(&statistics);
        if (slot->file->deleted_rows < 0) /* They are not worth loading. */
            own_rows = slot->file->format->statistics.stored_rows(&statistics);
        if (own_rows < 0 || own_rows >= SMALL_ROWS) {
            if (is_ordered)
                break;
            file_set_remove(files, slot->file->name);
            continue;
        }
        if (own_rows <= rows / 2)
            start = slot;
        rows += own_rows;
        bytes += slot->file->size;
        count++;
    }
    file_statistics_release(&statistics);
    return count >= CROWD ? start : NULL;
}

void table_tidying_choose(const struct table_transaction *transaction, struct file_set *chosen)
{
    if (file_set_count(&transaction->snapshot.files) < CROWD ||
        !table_transaction_tidies(transaction))
        return;
    struct map partitions = {0};
    for (struct partition *each = gather(transaction, &partitions); each; each = each->next) {
        const struct file_slot *slot = NULL;
        if (file_set_count(&each->files) >= CROWD)
            slot = find_start(&each->files, keeps_order(transaction));
        for (; slot; slot = slot->next)
            file_set_put(chosen, slot->file->name, slot->file);
        file_set_release(&each->files);
    }
    map_release_items(&partitions);
}

/* Takes the files that the draft removes out of `chosen`, and notes the partitions that it adds to.
 */
static void see_draft(const struct table_draft *draft, struct file_set *chosen, struct map *written)
{
    struct buffer name = {0};
    for (const struct file_edit *edit = draft->edits; edit < draft->edits + draft->count; edit++) {
        struct map_key key = partition_of(edit->file, &name);
        if (edit->kind == FILE_REMOVED)
            file_set_remove(chosen, edit->file->name);
        else if (!map_find(written, &key))
            map_add_copy(written, key, sizeof key);
    }
    buffer_release(&name);
}

bool table_tidy(struct table_transaction *transaction, struct error *error)
{
    struct file_set chosen = {0};
    table_tidying_choose(transaction, &chosen);
    if (!file_set_count(&chosen))
        return true;
    struct map written = {0};
    if (transaction->change.given.count)
        see_draft(&transaction->change.given, &chosen, &written);
    if (transaction->change.planned.count)
        see_draft(&transaction->change.planned, &chosen, &written);

    struct table_copier copier = {.transaction = transaction, .writer.only_moves = true};
    struct buffer name = {0};
    const struct data_file *file;
    bool copied = true;
    EACH_FILE (&chosen, file) {
        struct map_key key = partition_of(file, &name);
        if (copied && map_find(&written, &key))
            copied = table_copier_move(&copier, file, NULL, error);
    }
    copied = copied && data_file_writer_flush(&copier.writer, error);
    table_copier_release(&copier);
    buffer_release(&name);
    map_release_items(&written);
    file_set_release(&chosen);
    return copied;
}
