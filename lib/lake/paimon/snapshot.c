#include "lake/paimon/snapshot.h"

void paimon_snapshot_release(void *native)
{
    struct paimon_state *state = native;
    struct memory_meter *meter = memory_charge_to(NULL);
    paimon_version_release(&state->version);
    paimon_table_release(state->version.table);
    memory_free(state);
    memory_charge_to(meter);
}

bool paimon_snapshot_use_schema(struct table_snapshot *snapshot, int64_t id, bool is_release_2,
                                struct error *error)
{
    struct paimon_state *state = snapshot->native;
    struct paimon_table *table = state->version.table;
    if (state->rules && state->rules->schema->id == id &&
        state->rules->is_release_2 == is_release_2)
        return true;
    const struct paimon_schema *schema = paimon_table_schema(table, id, error);
    if (!schema)
        return false;
    struct paimon_rules *rules = arena_alloc(&table->arena, sizeof *rules);
    if (!paimon_rules_make(rules, schema, is_release_2, &table->arena, error))
        return error_prefix(error, "%s: ", table->folder);
    state->rules = rules;
    snapshot->schema = rules->columns;
    return true;
}

/* Fills the snapshot's empty set of files. */
static bool group_files(struct table_snapshot *snapshot, struct error *error)
{
    const struct paimon_state *state = snapshot->native;
    struct grouping grouping = {state->version.table, state->rules, GIVES_ROWS, &snapshot->files};
    struct member_list members = {0};
    paimon_version_list(&state->version, state->rules, SIDE_AFTER, &members);
    bool is_grouped = paimon_group_members(&grouping, members, error);
    memory_free(members.items);
    return is_grouped;
}

static bool find_newest(const char *folder, int64_t *version, int64_t *schema_id,
                        struct error *error)
{
    struct id_list versions = {0}, schemas = {0};
    bool is_listed = paimon_commit_list(folder, &versions, error) &&
                     paimon_list_numbered(folder, "schema", &schemas, error);
    *version = versions.count ? versions.items[versions.count - 1] : 0;
    *schema_id = schemas.count ? schemas.items[schemas.count - 1] : 0;
    memory_free(versions.items);
    memory_free(schemas.items);
    return is_listed;
}

static bool load(struct table_snapshot *snapshot, int64_t version, struct error *error)
{
    struct paimon_state *state = memory_zeroed(1, sizeof *state);
    const struct paimon_commit *commit = &state->version.commit;
    int64_t least_schema = 0;
    state->version.table = paimon_table_new(snapshot->folder);
    snapshot->native = state;
    snapshot->version = -1;
    if (version == TABLE_NEWEST && !find_newest(snapshot->folder, &version, &least_schema, error))
        return false;
    if (version < 0)
        return true;
    if (version > 0 && !paimon_version_load(&state->version, version, error))
        return false;
    if (!paimon_snapshot_use_schema(snapshot, MAX(commit->schema_id, least_schema),
                                    commit->is_release_2, error))
        return false;
    snapshot->version = version;
    return group_files(snapshot, error);
}

bool paimon_snapshot_load(struct table_snapshot *snapshot, int64_t version, struct error *error)
{
    if (snapshot->native)
        paimon_snapshot_release(snapshot->native);
    file_set_release(&snapshot->files);
    struct memory_meter *meter = memory_charge_to(NULL);
    bool is_loaded = load(snapshot, version, error);
    memory_charge_to(meter);
    return is_loaded;
}

static bool advance(struct table_snapshot *snapshot, struct error *error)
{
    struct paimon_state *state = snapshot->native;
    const struct paimon_commit *commit = &state->version.commit;
    if (snapshot->version >= 0 && !paimon_version_step(&state->version, error))
        return false;
    snapshot->version++;
    return paimon_snapshot_use_schema(snapshot, commit->schema_id, commit->is_release_2, error) &&
           group_files(snapshot, error);
}

bool paimon_snapshot_step(struct table_snapshot *snapshot, struct table_step *step,
                          struct error *error)
{
    struct file_set before = snapshot->files;
    snapshot->files = (struct file_set){0};
    struct memory_meter *meter = memory_charge_to(NULL);
    bool has_stepped = advance(snapshot, error);
    memory_charge_to(meter);
    if (has_stepped && step) {
        file_set_add_differing(&step->added, &snapshot->files, &before);
        file_set_add_differing(&step->removed, &before, &snapshot->files);
    }
    file_set_release(&before);
    return has_stepped;
}

static void add_feature(struct table_facts *facts, const char *name, struct slice value,
                        struct arena *arena)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s=%.*s", name, SLICE_ARGS(value));
    arena_append(arena, &facts->features, arena_copy(arena, buffer_slice(&text)));
    buffer_release(&text);
}

/* A Paimon table has no id. Its schema's number and time stand in, so that it is taken for another
 * table once its columns or options have changed. */
struct table_facts paimon_snapshot_facts(const struct table_snapshot *snapshot, struct arena *arena)
{
    static const char *const shown[] = {"merge-engine", "sequence.field", "changelog-producer",
                                        "deletion-vectors.enabled"};
    const struct paimon_schema *schema = ((struct paimon_state *)snapshot->native)->rules->schema;
    struct table_facts facts = {.partitions = snapshot->schema.partitions};
    struct buffer id = {0};
    buffer_printf(&id, "paimon-schema-%lld-%lld", (long long)schema->id, (long long)schema->time);
    facts.id = arena_copy(arena, buffer_slice(&id));
    buffer_release(&id);
    for (size_t i = 0; i < schema->keys.count; i++)
        add_feature(&facts, "key", schema->row.children[schema->keys.items[i]].name, arena);
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        const char *value = paimon_option(schema, shown[i], NULL);
        if (value)
            add_feature(&facts, shown[i], slice_of(value), arena);
    }
    return facts;
}

/* Paimon records no size for an index manifest, so one that was cut between blocks is sound. */
void paimon_snapshot_warn(const struct table_snapshot *snapshot, struct reporter *reporter)
{
    const struct paimon_state *state = snapshot->native;
    if (state && state->version.index_may_be_cut)
        reporter_warn(
            reporter,
            "%s: manifest/%.*s has no entries or ends with a full block, so a copy may have cut it "
            "short; if one did, deleted rows are back",
            snapshot->folder, SLICE_ARGS(state->version.commit.index_manifest));
}
