#include "lake/paimon/group.h"

#include "lake/file_uri.h"
#include "lake/paimon/evolution.h"
#include "lake/paimon/location.h"
#include "lake/paimon/vector.h"
#include "lake/table_format.h"

/* Making one */

static bool check_member(const struct paimon_member *member, struct error *error)
{
    const char *name = member->entry->name.data, *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, ".parquet") != 0)
        return error_data(error,
                          "the data file %s has the format %s; only Paimon tables with "
                          "file.format=parquet can be read",
                          name, suffix ? suffix + 1 : "(none)");
    if (member->entry->lacks_columns)
        return error_data(error,
                          "the data file %s has only some columns; Paimon's data evolution is not "
                          "supported",
                          name);
    return true;
}

/* Sets *is_needed if some column of the file must be cast. */
static bool check_casts(const struct paimon_schema *schema, const struct paimon_schema *written,
                        bool *is_needed, struct error *error)
{
    for (size_t i = 0; written != schema && i < schema->row.count; i++) {
        const struct paimon_type *column = &schema->row.children[i];
        int old = paimon_type_find_id(&written->row, column->id);
        if (old < 0)
            continue;
        const struct paimon_type *former = &written->row.children[old];
        enum paimon_cast cast = paimon_cast_between(former, column);
        if (cast == CAST_UNKNOWN)
            return error_data(error,
                              "the column %s has changed from %s to %s since some files were "
                              "written, and that cast is not supported",
                              phrase_quoted(column->name).text, former->spelling.data,
                              column->spelling.data);
        *is_needed |= cast == CAST_NEEDED;
    }
    return true;
}

/* Sets `merged_columns` unless the group is one file whose rows count just as they are stored. */
static bool choose_reader(const struct paimon_group *group, struct data_file *file,
                          struct error *error)
{
    const struct paimon_rules *rules = group->rules;
    bool is_merged = group->count > 1 || group->yield != GIVES_ROWS;
    for (size_t i = 0; i < group->count; i++) {
        const struct paimon_member *member = &group->members[i];
        if (!check_member(member, error) ||
            !check_casts(rules->schema, member->written, &is_merged, error))
            return false;
        is_merged |= rules->schema->is_keyed && member->entry->may_retract;
    }
    file->has_ops = group->yield != GIVES_ROWS;
    if (is_merged)
        file->merged_columns = file->has_ops ? &rules->changed : &rules->merged;
    /* Above level 0, such a table has each key in one file only. */
    return group->count == 1 || rules->hides_level_0 || paimon_rules_allow_merging(rules, error);
}

static bool find_bucket(struct paimon_group *group, struct error *error)
{
    const struct paimon_schema *schema = group->rules->schema;
    const struct paimon_entry *entry = group->members[0].entry;
    struct buffer path = {0};
    group->partition =
        arena_alloc(&group->arena, schema->partitions.count * sizeof *group->partition);
    bool is_found = paimon_partition_read(schema, entry, group->partition, error) &&
                    paimon_bucket_add_path(&path, schema, group->partition, entry->bucket, error);
    group->bucket_path = arena_copy(&group->arena, buffer_slice(&path)).data;
    buffer_release(&path);
    return is_found;
}

static int64_t add_counts(int64_t a, int64_t b)
{
    int64_t sum;
    return a < 0 || b < 0 || __builtin_add_overflow(a, b, &sum) ? -1 : sum;
}

static struct file_part describe_part(struct paimon_group *group,
                                      const struct paimon_member *member)
{
    struct buffer name = {0};
    buffer_printf(&name, "%s/%s", group->bucket_path, member->entry->name.data);
    struct file_part part = {.name = arena_copy(&group->arena, buffer_slice(&name)),
                             .size = member->entry->size,
                             .deleted_rows = member->vector ? member->vector->rows : 0};
    buffer_release(&name);
    return part;
}

/* A group has the name of its first file, so `deletes` must tell all else that decides its rows. */
static const struct data_file *describe(struct paimon_group *group, struct data_file file)
{
    struct file_part *parts = arena_alloc(&group->arena, group->count * sizeof *parts);
    struct buffer contents = {0};
    buffer_printf(&contents, "%lld", (long long)group->rules->schema->id);
    for (size_t i = 0; i < group->count; i++) {
        const struct paimon_vector *vector = group->members[i].vector;
        parts[i] = describe_part(group, &group->members[i]);
        file.size = add_counts(file.size, parts[i].size);
        file.deleted_rows = add_counts(file.deleted_rows, parts[i].deleted_rows);
        file.has_deletes |= vector != NULL;
        if (i > 0)
            buffer_printf(&contents, "/%s", group->members[i].entry->name.data);
        if (vector)
            buffer_printf(&contents, "/%s@%lld", vector->file.data, (long long)vector->offset);
    }
    file.name = file.spelling = parts[0].name;
    file.deletes = buffer_slice(&contents);
    if (file.merged_columns) {
        file.parts = parts;
        file.part_count = group->count;
    }
    const struct data_file *described = data_file_new(file);
    buffer_release(&contents);
    return described;
}

const struct data_file *paimon_group_new(struct paimon_table *table,
                                         const struct paimon_rules *rules, enum paimon_yield yield,
                                         const struct paimon_member *members, size_t count,
                                         struct error *error)
{
    struct paimon_group *group = memory_alloc(sizeof *group);
    *group = (struct paimon_group){
        .table = paimon_table_share(table), .rules = rules, .yield = yield, .count = count};
    group->members = arena_alloc(&group->arena, count * sizeof *members);
    for (size_t i = 0; i < count; i++) {
        group->members[i] = members[i];
        group->members[i].first_key = arena_copy(&group->arena, members[i].first_key);
        group->members[i].last_key = arena_copy(&group->arena, members[i].last_key);
    }
    struct data_file file = {.format = &paimon_format, .native = group};
    if (choose_reader(group, &file, error) && find_bucket(group, error))
        return describe(group, file);
    paimon_file_release(group);
    return NULL;
}

void paimon_file_release(void *native)
{
    struct paimon_group *group = native;
    struct memory_meter *meter = memory_charge_to(NULL);
    paimon_table_release(group->table);
    arena_release(&group->arena);
    memory_free(group);
    memory_charge_to(meter);
}

/* Reading */

bool paimon_member_locate(const struct paimon_group *group, const struct paimon_member *member,
                          struct buffer *path, struct error *error)
{
    path->size = 0;
    if (member->entry->external.size)
        return file_uri_locate(group->table->folder, member->entry->external, path, error);
    buffer_printf(path, "%s/%s/%s", group->table->folder, group->bucket_path,
                  member->entry->name.data);
    return true;
}

static bool locate_vector(const struct paimon_group *group, const struct paimon_vector *vector,
                          struct buffer *path, struct error *error)
{
    if (vector->external.size)
        return file_uri_locate(group->table->folder, vector->external, path, error);
    bool is_beside = paimon_option_is(group->rules->schema, "index-file-in-data-file-dir", "true");
    buffer_printf(path, "%s/%s/%s", group->table->folder, is_beside ? group->bucket_path : "index",
                  vector->file.data);
    return true;
}

bool paimon_member_load_deletes(const struct paimon_group *group,
                                const struct paimon_member *member, uint64_t rows,
                                struct row_set *deleted, struct error *error)
{
    if (rows != (uint64_t)member->entry->rows)
        return error_data(error, "%s is damaged: %s has %llu rows, and its manifest says %lld",
                          group->table->folder, member->entry->name.data, (unsigned long long)rows,
                          (long long)member->entry->rows);
    if (!member->vector)
        return true;
    struct buffer path = {0};
    bool is_loaded = locate_vector(group, member->vector, &path, error) &&
                     paimon_vector_load(member->vector, buffer_text(&path), rows, deleted, error);
    buffer_release(&path);
    return is_loaded;
}

bool paimon_file_locate(const struct data_file *file, const char *folder, struct buffer *path,
                        struct error *error)
{
    const struct paimon_group *group = paimon_group_of(file);
    (void)folder;
    return paimon_member_locate(group, group->members, path, error);
}

bool paimon_file_load_deletes(const struct data_file *file, const char *folder, uint64_t rows,
                              struct row_set *deleted, struct error *error)
{
    const struct paimon_group *group = paimon_group_of(file);
    (void)folder;
    return paimon_member_load_deletes(group, group->members, rows, deleted, error);
}

bool paimon_file_fit_columns(const struct data_file *file, struct data_type *columns,
                             struct data_type *stored, struct arena *arena, struct error *error)
{
    const struct paimon_group *group = paimon_group_of(file);
    *columns = type_copy(&group->rules->columns.root, arena);
    return paimon_fit_columns(columns, &group->rules->schema->row, &group->members->written->row,
                              stored, error);
}

bool paimon_group_spell(const struct paimon_group *group, size_t column,
                        const struct paimon_value *value, struct respeller *respeller,
                        struct value *result, struct error *error)
{
    const struct paimon_rules *rules = group->rules;
    *result = value_null();
    if (!value->is_set)
        return true;
    struct slice datum = paimon_value_as_datum(&rules->schema->row.children[column], value,
                                               &respeller->caster.arena);
    return respell_datum(respeller, &rules->merged.children[column], datum, result, error);
}

bool paimon_file_partition_value(const struct data_file *file, const struct data_type *column,
                                 struct respeller *respeller, struct value *result,
                                 struct error *error)
{
    const struct paimon_group *group = paimon_group_of(file);
    int place = text_list_find(group->rules->columns.partitions, column->name);
    if (place < 0)
        return error_data(error, "%s is no partition column", phrase_quoted(column->name).text);
    return paimon_group_spell(group, group->rules->schema->partitions.items[place],
                              &group->partition[place], respeller, result, error);
}
