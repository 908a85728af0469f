#include "ops/cdc/tables.h"

/* DATABASE.SCHEMA.TABLE, without the parts that are empty. It lasts until the next call. */
static struct slice join_names(struct tables *tables, struct slice database, struct slice schema,
                               struct slice table)
{
    tables->name.size = 0;
    if (database.size)
        buffer_printf(&tables->name, "%.*s.", SLICE_ARGS(database));
    if (schema.size)
        buffer_printf(&tables->name, "%.*s.", SLICE_ARGS(schema));
    buffer_add(&tables->name, table.size ? table : SLICE("table"));
    return buffer_slice(&tables->name);
}

static struct slice name_of(struct tables *tables, const struct replica *replica)
{
    return join_names(tables, replica->is_namesake ? replica->database : SLICE(""), replica->schema,
                      replica->table);
}

static struct replica *add(struct tables *tables)
{
    if (tables->count == tables->capacity)
        tables->items =
            memory_grow(tables->items, &tables->capacity, tables->count + 1, sizeof(void *));
    return tables->items[tables->count++] =
               replica_open(tables->context, tables->config, &tables->journal, &tables->doubts);
}

/* A part's format follows the input, so its file is opened only once that has been seen. */
bool tables_open_sink(struct tables *tables, struct replica *replica, struct error *error)
{
    if (replica->store)
        return true;
    struct row_form form = journal_form(&replica->journal);
    if (!replica->journal.sink)
        replica->journal.sink =
            tables->parts ? split_folder_add(tables->parts, name_of(tables, replica), form, error)
                          : context_open_main(tables->context, form, error);
    return replica->journal.sink;
}

bool tables_init(struct tables *tables, struct context *context, const struct cdc_config *config,
                 struct error *error)
{
    *tables = (struct tables){.context = context,
                              .config = config,
                              .passed_over.wanted = slice_of(config->table ? config->table : "")};
    return journal_init(&tables->journal, context, &config->journal, true, error);
}

bool tables_open_outputs(struct tables *tables, struct error *error)
{
    if (!tables->config->split)
        return tables_open_sink(tables, tables->count ? tables->items[0] : add(tables), error);
    tables->parts = split_folder_open(tables->context, tables->config->split, error);
    return tables->parts != NULL;
}

struct replica *tables_keep_in(struct tables *tables, struct replica_store *store)
{
    struct replica *replica = add(tables);
    replica->store = store;
    return replica;
}

void tables_release(struct tables *tables)
{
    for (size_t i = 0; i < tables->count; i++)
        replica_close(tables->items[i]);
    memory_free(tables->items);
    buffer_release(&tables->name);
    doubts_release(&tables->doubts);
}

/* Takes `part`, and the dot before it, off the end of `name`. */
static bool take_last_part(struct slice *name, struct slice part)
{
    if (!part.size || !slice_ends_with(*name, part))
        return false;
    size_t rest = name->size - part.size;
    if (rest && name->data[rest - 1] != '.')
        return false;
    name->size = rest ? rest - 1 : 0;
    return true;
}

bool tables_picks(struct tables *tables, const struct change *change)
{
    struct slice wanted = tables->passed_over.wanted, rest = wanted;
    if (!wanted.size || !change->table.size)
        return true;
    const struct slice parts[] = {change->table, change->schema, change->database};
    for (size_t i = 0; i < COUNT_OF(parts) && take_last_part(&rest, parts[i]); i++)
        if (!rest.size)
            return true;
    if (tables->passed_over.offered < 1000) {
        size_t dots = slice_count(wanted, '.');
        nearest_offer(&tables->passed_over,
                      join_names(tables, dots > 1 ? change->database : SLICE(""),
                                 dots ? change->schema : SLICE(""), change->table));
    }
    return false;
}

ALWAYS_INLINE bool has_same_name(const struct change *change, const struct replica *replica)
{
    return map_same_bytes(replica->table, change->table) &&
           map_same_bytes(replica->schema, change->schema);
}

ALWAYS_INLINE bool is_for(const struct change *change, const struct replica *replica)
{
    return has_same_name(change, replica) &&
           (map_same_bytes(replica->database, change->database) || !change->database.size);
}

/* A table takes the names that it lacks from its first change. State of format 1 has no database,
 * and had no schema for a flattened record. */
static void adopt_names(struct replica *replica, const struct change *change)
{
    bool lacks_schema = !replica->schema.size && slice_equal(replica->table, change->table) &&
                        replica->is_from_format_1 && !replica->config->split;
    if (!replica->is_named || lacks_schema)
        replica_name(replica, change->schema, change->table);
    if (!replica->database.size && has_same_name(change, replica))
        replica->database = arena_copy(&replica->arena, change->database);
}

static bool refuse_second_table(struct tables *tables, const struct change *change,
                                struct error *error)
{
    const struct replica *kept = tables->items[0];
    bool is_namesake = has_same_name(change, kept);
    const char *for_all =
        kept->store ? "in a command for each" : "or write them all with --split DIR";
    if (is_namesake && !change->schema.size)
        return error_data(error,
                          "the log has rows from more than one topic or database, %s and %s; pick "
                          "one with --where, %s",
                          phrase_quoted(kept->database).text, phrase_quoted(change->database).text,
                          for_all);
    struct phrase first = phrase_quoted(
        join_names(tables, is_namesake ? kept->database : SLICE(""), kept->schema, kept->table));
    struct phrase second = phrase_quoted(join_names(
        tables, is_namesake ? change->database : SLICE(""), change->schema, change->table));
    return error_data(error,
                      "the log has more than one table, %s and %s; pick one with --table "
                      "%sSCHEMA.NAME, %s",
                      first.text, second.text, is_namesake ? "DATABASE." : "", for_all);
}

NEVER_INLINE struct replica *find_other(struct tables *tables, const struct change *change,
                                        struct error *error)
{
    bool has_namesake = false;
    for (size_t i = 0; i < tables->count; i++) {
        size_t index = (tables->recent + i) % tables->count;
        struct replica *replica = tables->items[index];
        adopt_names(replica, change);
        has_namesake |= has_same_name(change, replica);
        if (is_for(change, replica)) {
            tables->recent = index;
            return tables_open_sink(tables, replica, error) ? replica : NULL;
        }
    }
    if (!tables->parts) {
        refuse_second_table(tables, change, error);
        return NULL;
    }
    struct replica *replica = add(tables);
    adopt_names(replica, change);
    replica->is_namesake = has_namesake;
    if (has_namesake)
        context_warn(tables->context,
                     "two databases have a table of one name, so the second is written as %s",
                     phrase_quoted(name_of(tables, replica)).text);
    return find_other(tables, change, error);
}

struct replica *tables_find(struct tables *tables, const struct change *change, struct error *error)
{
    struct replica *recent = tables->count ? tables->items[tables->recent] : NULL;
    return LIKELY(recent && recent->is_named && recent->journal.sink && is_for(change, recent))
               ? recent
               : find_other(tables, change, error);
}

/* A topic is mostly named after its table. That is all there is to go by until a change has come
 * from it. */
static bool is_of_topic(const struct tables *tables, const struct replica *replica,
                        const struct change *tombstone)
{
    struct slice topic = tombstone->database;
    if (replica->topic)
        return replica->topic == tombstone->message.topic;
    if (replica->table.size)
        return take_last_part(&topic, replica->table) &&
               (!replica->schema.size || take_last_part(&topic, replica->schema));
    struct slice wanted = tables->passed_over.wanted;
    return !wanted.size || take_last_part(&topic, wanted);
}

struct replica *tables_find_kept(struct tables *tables, const struct change *change)
{
    for (size_t i = 0; i < tables->count; i++) {
        struct replica *replica = tables->items[(tables->recent + i) % tables->count];
        if (change->op == CHANGE_TOMBSTONE ? is_of_topic(tables, replica, change)
                                           : is_for(change, replica))
            return replica;
    }
    return NULL;
}

void tables_warn_of_doubts(struct tables *tables, const struct record *record)
{
    struct doubts *doubts = &tables->doubts;
    for (; doubts->placed < doubts->count; doubts->placed++)
        context_warn(tables->context, "%s:%llu: %s", record->origin->file, record_line(record),
                     doubts->items[doubts->placed].message);
}

static bool check_found(struct tables *tables, struct error *error)
{
    const struct nearest *passed = &tables->passed_over;
    if (tables->parts)
        return tables->count || tables->context->inputs[0].has_content ||
               !split_folder_has_old_rows(tables->parts) ||
               context_allows_empty(tables->context, tables->config->split, error);
    if (tables->items[0]->is_named || !passed->offered)
        return true;
    error_write(error, ERROR_DATA, "the log has no change to a table %s%s",
                phrase_quoted(passed->wanted).text, nearest_advice(passed).text);
    if (nearest_is_slip(passed))
        return context_refuse_input(tables->context, error);
    context_warn(tables->context, "%s", error->message);
    return true;
}

bool tables_settle(struct tables *tables, struct error *error)
{
    if (!check_found(tables, error))
        return false;
    bool is_saved = context_has_state(tables->context);
    for (size_t i = 0; i < tables->count; i++) {
        struct replica *replica = tables->items[i];
        if (!tables_open_sink(tables, replica, error) ||
            !replica_settle(replica, name_of(tables, replica), is_saved, error))
            return false;
    }
    return true;
}

bool tables_write(struct tables *tables, struct error *error)
{
    for (size_t i = 0; i < tables->count; i++)
        if (!replica_finish(tables->items[i], error))
            return false;
    return true;
}

bool tables_save(struct tables *tables, struct state *state, struct error *error)
{
    codec_put_count(state_body(state), tables->count);
    for (size_t i = 0; i < tables->count; i++)
        if (!replica_save(tables->items[i], state, error))
            return false;
    return true;
}

void tables_load(struct tables *tables, struct state *state, bool by_time)
{
    struct byte_reader *reader = state_reader(state);
    for (size_t count = codec_take_length(reader); count; count--) {
        if (reader->damaged || workspace_has_failed(&tables->context->workspace))
            return;
        replica_load(add(tables), state, by_time);
    }
}
