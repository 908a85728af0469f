/* A replica's life apart from its changes, which are in edit.c. */
#include "cdc/replica.h"

#include "value/order.h"

struct replica *replica_open(struct job *job, const struct cdc_config *config,
                             const struct journal *journal)
{
    struct replica *replica = memory_alloc(sizeof *replica);
    bool reports = journal_streams(&config->journal) || config->journal.scd2;
    *replica =
        (struct replica){job,
                         config,
                         SLICE(""),
                         SLICE(""),
                         .base.budget = &job->budget,
                         .upsert = {MERGE_LAST, .compares = reports, .table.budget = &job->budget},
                         .journal = *journal};
    return replica;
}

void replica_close(struct replica *replica)
{
    struct buffer *buffers[] = {
        &replica->truncated_at, &replica->deleted, &replica->deleted_at, &replica->keys[0],
        &replica->keys[1],      &replica->text,    &replica->notes,      NULL};
    for (size_t i = 0; buffers[i]; i++)
        buffer_release(buffers[i]);
    keyed_table_release(&replica->base);
    upsert_release(&replica->upsert);
    journal_release(&replica->journal);
    matcher_release(&replica->matcher);
    fields_release(&replica->fields);
    record_pair_release(&replica->pair);
    arena_release(&replica->arena);
    arena_release(&replica->scratch);
    memory_free(replica);
}

void replica_name(struct replica *replica, struct slice schema, struct slice table)
{
    replica->schema = arena_copy(&replica->arena, schema);
    replica->table = arena_copy(&replica->arena, table);
    replica->is_named = true;
}

struct map_key replica_next_number(struct replica *replica)
{
    replica->keys[1].size = 0;
    order_add_time(&replica->keys[1], (int64_t)++replica->last_number);
    return map_key_of(buffer_slice(&replica->keys[1]));
}

void replica_add_base(struct replica *replica, const struct record *record)
{
    struct map_key key = replica_next_number(replica);
    struct keyed_row *row = keyed_table_row(&replica->base, &key, record->size);
    keyed_table_set(&replica->base, row, &(struct row_contents){.record = *record});
    row->live = true;
}

bool replica_save(struct replica *replica, struct state *state, struct error *error)
{
    struct buffer *out = state_body(state);
    codec_put_count(out, (unsigned)replica->is_named | (unsigned)replica->has_chosen_key << 1);
    codec_put_bytes(out, replica->schema);
    codec_put_bytes(out, replica->table);
    codec_put_texts(out, replica->key);
    codec_put_count(out, replica->last_number);
    codec_put_bytes(out, buffer_slice(&replica->truncated_at));
    codec_put_bytes(out, buffer_slice(&replica->deleted));
    codec_put_bytes(out, buffer_slice(&replica->deleted_at));
    return keyed_table_save(&replica->base, NULL, state, error) &&
           keyed_table_save(&replica->upsert.table, NULL, state, error) &&
           keyed_table_save(&replica->journal.versions, NULL, state, error);
}

void replica_load(struct replica *replica, struct state *state)
{
    struct byte_reader *reader = state_reader(state);
    uint64_t flags = codec_take_count(reader);
    struct slice schema = codec_take_text(reader);
    replica_name(replica, schema, codec_take_text(reader));
    replica->is_named = flags & 1;
    replica->has_chosen_key = flags & 2;
    replica->key = codec_take_texts(reader, &replica->arena);
    replica->last_number = codec_take_count(reader);
    buffer_add(&replica->truncated_at, codec_take_bytes(reader));
    buffer_add(&replica->deleted, codec_take_text(reader));
    buffer_add(&replica->deleted_at, codec_take_bytes(reader));
    keyed_table_load(&replica->base, state, replica->job);
    upsert_load(&replica->upsert, state, replica->job);
    keyed_table_load(&replica->journal.versions, state, replica->job);
}

bool replica_finish(struct replica *replica, struct error *error)
{
    if (journal_streams(&replica->config->journal))
        return true;
    /* No change has come to show the key, and a later run's may yet. */
    if (!replica->has_chosen_key && !replica->config->journal.scd2)
        return journal_write_rows(&replica->base, NULL, replica->journal.sink, error);
    return (replica->has_chosen_key || replica_choose_key(replica, (struct text_list){0}, error)) &&
           journal_write_table(&replica->journal, &replica->upsert, replica->journal.sink, error);
}
