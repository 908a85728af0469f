#include "cdc/tables.h"

static struct slice full_name(struct tables *tables, struct slice schema, struct slice table)
{
    tables->name.size = 0;
    buffer_printf(&tables->name, "%.*s%s%.*s", SLICE_ARGS(schema), schema.size ? "." : "",
                  SLICE_ARGS(table.size ? table : SLICE("table")));
    return buffer_slice(&tables->name);
}

static struct replica *add(struct tables *tables)
{
    if (tables->count == tables->capacity)
        tables->items =
            memory_grow(tables->items, &tables->capacity, tables->count + 1, sizeof(void *));
    return tables->items[tables->count++] =
               replica_open(tables->job, tables->config, &tables->journal);
}

/* A part's format follows the input, so its file is opened only once that has been seen. */
static bool open_sink(struct tables *tables, struct replica *replica, struct error *error)
{
    struct row_form form = journal_form(&replica->journal);
    if (!replica->journal.sink)
        replica->journal.sink =
            tables->parts
                ? parts_add(tables->parts, full_name(tables, replica->schema, replica->table), form,
                            error)
                : job_open_main(tables->job, form, error);
    return replica->journal.sink;
}

bool tables_init(struct tables *tables, struct job *job, const struct cdc_config *config,
                 struct state *state, struct error *error)
{
    struct byte_reader *reader = state ? state_reader(state) : NULL;
    *tables = (struct tables){job, config,
                              .passed_over.wanted = slice_of(config->table ? config->table : "")};
    if (!journal_init(&tables->journal, job, &config->journal, true, error))
        return false;
    for (size_t count = reader ? codec_take_length(reader) : 0;
         count && !reader->damaged && !job->budget.failure.kind; count--)
        replica_load(add(tables), state);
    if (config->split)
        return (tables->parts = parts_open(job, config->split, error));
    return open_sink(tables, tables->count ? tables->items[0] : add(tables), error);
}

void tables_release(struct tables *tables)
{
    for (size_t i = 0; i < tables->count; i++)
        replica_close(tables->items[i]);
    memory_free(tables->items);
    buffer_release(&tables->name);
}

bool tables_picks(struct tables *tables, const struct change *change)
{
    struct slice wanted = tables->passed_over.wanted;
    if (!wanted.size || !change->table.size || slice_equal(wanted, change->table))
        return true;
    bool qualified = wanted.size == change->schema.size + 1 + change->table.size &&
                     slice_starts_with(wanted, change->schema) &&
                     wanted.data[change->schema.size] == '.' &&
                     slice_ends_with(wanted, change->table);
    if (!qualified && tables->passed_over.offered < 1000)
        nearest_offer(&tables->passed_over, slice_count(wanted, '.')
                                                ? full_name(tables, change->schema, change->table)
                                                : change->table);
    return qualified;
}

static inline bool is_for(const struct change *change, const struct replica *replica)
{
    return map_same_bytes(replica->table, change->table) &&
           map_same_bytes(replica->schema, change->schema);
}

NEVER_INLINE struct replica *find_other(struct tables *tables, const struct change *change,
                                        struct error *error)
{
    for (size_t i = 0; i < tables->count; i++) {
        size_t index = tables->recent + i < tables->count ? tables->recent + i
                                                          : tables->recent + i - tables->count;
        struct replica *replica = tables->items[index];
        if (!replica->is_named)
            replica_name(replica, change->schema, change->table);
        if (is_for(change, replica)) {
            tables->recent = index;
            return open_sink(tables, replica, error) ? replica : NULL;
        }
    }
    if (tables->parts) {
        add(tables);
        return tables_find(tables, change, error);
    }
    struct phrase first =
        phrase_quoted(full_name(tables, tables->items[0]->schema, tables->items[0]->table));
    error_write(error, ERROR_DATA,
                "the log has more than one table, %s and %s; pick one with --table SCHEMA.NAME, or "
                "write them all with --split DIR",
                first.text, phrase_quoted(full_name(tables, change->schema, change->table)).text);
    return NULL;
}

struct replica *tables_find(struct tables *tables, const struct change *change, struct error *error)
{
    struct replica *recent = tables->count ? tables->items[tables->recent] : NULL;
    return LIKELY(recent && recent->is_named && recent->journal.sink && is_for(change, recent))
               ? recent
               : find_other(tables, change, error);
}

static bool check_found(struct tables *tables, struct error *error)
{
    const struct nearest *passed = &tables->passed_over;
    if (tables->parts)
        return tables->count || tables->job->inputs[0].has_content ||
               !parts_have_old_rows(tables->parts) ||
               job_allows_empty(tables->job, tables->config->split, error);
    if (tables->items[0]->is_named || !passed->offered)
        return true;
    error_write(error, ERROR_DATA, "the log has no change to a table %s%s",
                phrase_quoted(passed->wanted).text, nearest_advice(passed).text);
    if (!nearest_is_slip(passed))
        job_warn(tables->job, "%s", error->message);
    return !nearest_is_slip(passed);
}

bool tables_finish(struct tables *tables, struct state *state, struct error *error)
{
    if (!check_found(tables, error))
        return false;
    if (state)
        codec_put_count(state_body(state), tables->count);
    for (size_t i = 0; i < tables->count; i++) {
        struct replica *replica = tables->items[i];
        if ((state && !replica_save(replica, state, error)) || !open_sink(tables, replica, error) ||
            !replica_finish(replica, error))
            return false;
    }
    return true;
}
