#include "follow/postgres/catalog.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "format/json/tree.h"

enum {
    TEXT_OID = 25,
    VARCHAR_OID = 1043
};

/* The relations that each name in the JSON array $1 matches. A star takes only ordinary tables. */
#define WITH_MATCHES \
    "with recursive wanted(name) as (select json_array_elements_text($1::json))," \
    " relations as (select c.oid, nspname, relname, relkind in ('r', 'p') and" \
    "   relpersistence = 'p' and nspname !~ '^(pg_|information_schema$)' as is_ordinary" \
    "  from pg_class c join pg_namespace n on n.oid = relnamespace)," \
    " matches as (" \
    "  select name, oid from wanted join relations on name = nspname || '.' || relname" \
    "  union all select name, oid from wanted join relations" \
    "   on name = nspname || '.*' and is_ordinary" \
    "  union all select name, oid from wanted join relations on name = '*.*' and is_ordinary)"

static const char find_unmatched[] =
    WITH_MATCHES " select name from wanted except select name from matches order by 1";

/* A row for each column of those and of their partitions and children, as in enum field. */
static const char find_columns[] = WITH_MATCHES
    ", family(oid) as (select oid from matches"
    "  union select inhrelid from pg_inherits join family on inhparent = family.oid),"
    /* Each type of the user's that a column has, and all the types that it is made of. */
    " parts(whole, part) as ("
    "  select atttypid, atttypid from family join pg_attribute on attrelid = family.oid"
    "   where atttypid >= 16384"
    "  union select whole, inner_type from parts join pg_type t on t.oid = part, lateral ("
    "   values (typelem), (typbasetype)"
    "   union all select rngsubtype from pg_range where rngtypid = t.oid"
    "   union all select atttypid from pg_attribute where attrelid = typrelid and attnum > 0"
    "  ) as inside(inner_type) where inner_type >= 16384)"
    " select c.oid, nspname, relname, relfilenode, relkind = 'r' and relpersistence = 'p',"
    "  relreplident = 'f' or (relreplident = 'd' and k.indrelid is not null) or"
    "   (relreplident = 'i' and exists(select from pg_index i"
    "    where i.indrelid = c.oid and i.indisreplident and i.indisvalid)),"
    "  reltoastrelid, (select xmin from pg_type where oid = reltype),"
    "  attname, format_type(atttypid, atttypmod), attnum, atttypid, a.xmin, atthasmissing,"
    "  attnum = any((k.indkey::int2[])[0:k.indnkeyatts - 1]),"
    "  case when atttypid >= 16384 then (select"
    "   string_agg(e.oid || ' ' || hashtextextended(enumlabel::text, 0), chr(10) order by e.oid)"
    "   from parts join pg_enum e on enumtypid = part where whole = a.atttypid) end,"
    "  case when atttypid >= 16384 then (select"
    "   string_agg(concat_ws(' ', part, m.attnum, m.atttypid), ' ' order by part, m.attnum)"
    "   from parts join pg_type t on t.oid = part join pg_attribute m on m.attrelid = typrelid"
    "   where whole = a.atttypid and m.attnum > 0 and not m.attisdropped) end,"
    "  n.xmin"
    " from family join pg_class c using (oid) join pg_namespace n on n.oid = relnamespace"
    "  join pg_attribute a on attrelid = c.oid and attnum > 0 and not attisdropped"
    "  left join pg_index k on k.indrelid = c.oid and k.indisprimary and k.indimmediate"
    "   and k.indisvalid"
    " where relkind <> 'p' and relpersistence <> 't' order by nspname, relname, attnum";

enum field {
    FIELD_OID,
    FIELD_SCHEMA,
    FIELD_TABLE,
    FIELD_FILE_NUMBER,
    FIELD_IS_LOGGED,
    FIELD_HAS_IDENTITY,
    FIELD_TOAST_OID,
    FIELD_NAME_VERSION,
    FIELD_COLUMN,
    FIELD_TYPE,
    FIELD_NUMBER,
    FIELD_TYPE_OID,
    FIELD_VERSION,
    FIELD_FILLS_OLD_ROWS,
    FIELD_IS_KEY,
    FIELD_ENUM_VALUES,
    FIELD_ATTRIBUTES,
    FIELD_SCHEMA_VERSION
};

static bool write_wanted(struct buffer *out, struct text_list wanted, struct error *error)
{
    json_t *names = json_array();
    bool is_text = true;
    for (size_t i = 0; i < wanted.count && is_text; i++) {
        const char *schema = slice_count(wanted.items[i], '.') ? "" : "public.";
        json_t *name = json_sprintf("%s%.*s", schema, SLICE_ARGS(wanted.items[i]));
        is_text = json_array_append_new(names, name) == 0;
    }
    if (!wanted.count)
        json_array_append_new(names, json_string("*.*"));
    tree_write(out, names);
    json_decref(names);
    return is_text ? true : error_usage(error, "--tables: a name is not UTF-8");
}

static bool check_all_match(struct connection *connection, const char *wanted, struct error *error)
{
    PGresult *result = connection_query(connection, find_unmatched, wanted, error);
    if (!result)
        return false;
    bool all_match = pq.ntuples(result) == 0;
    if (!all_match)
        error_write(error, ERROR_DATA,
                    "the database has no table %s; --tables takes SCHEMA.NAME or SCHEMA.*, in the "
                    "catalog's letter case and with no quotes",
                    phrase_quoted(result_text(result, 0, 0)).text);
    pq.clear(result);
    return all_match;
}

static void add_escaped(struct buffer *out, struct slice name)
{
    for (size_t i = 0; i < name.size; i++) {
        if ((unsigned char)name.data[i] <= ' ' || strchr(",.*\\", name.data[i]))
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, name.data[i]);
    }
}

static void add_label(struct buffer *out, struct slice schema, struct slice name)
{
    add_escaped(out, schema);
    buffer_add_byte(out, '.');
    add_escaped(out, name);
}

static bool read_table(struct catalog_table *table, const PGresult *result, int row,
                       struct arena *arena, struct error *error)
{
    struct buffer label = {0};
    table->oid = result_integer(result, row, FIELD_OID);
    table->file_number = result_integer(result, row, FIELD_FILE_NUMBER);
    table->toast_oid = result_integer(result, row, FIELD_TOAST_OID);
    table->name_version = result_integer(result, row, FIELD_NAME_VERSION);
    table->schema_version = result_integer(result, row, FIELD_SCHEMA_VERSION);
    table->schema = arena_copy(arena, result_text(result, row, FIELD_SCHEMA));
    table->name = arena_copy(arena, result_text(result, row, FIELD_TABLE));
    add_label(&label, table->schema, table->name);
    table->label = arena_copy(arena, buffer_slice(&label)).data;
    buffer_release(&label);
    if (!result_is_true(result, row, FIELD_IS_LOGGED))
        return error_data(error,
                          "%s is not in PostgreSQL's log: it is unlogged, foreign, a view or no "
                          "table at all",
                          table->label);
    if (!result_is_true(result, row, FIELD_HAS_IDENTITY))
        return error_data(error,
                          "%s has no replica identity, so the log would lack its updates and "
                          "deletes; give it a primary key that is not deferrable, or REPLICA "
                          "IDENTITY FULL, or leave it out of --tables",
                          table->label);
    return true;
}

/* wal2json takes a type that starts with a quote for a JSON string, unless it is an array's. */
static bool is_misspelled_by_wal2json(struct slice type)
{
    if (type.data[0] != '"' || slice_ends_with(type, SLICE("]")))
        return false;
    return !slice_equal(type, SLICE("\"char\"")) && !slice_equal(type, SLICE("\"bit\""));
}

static bool read_column(struct catalog_table *table, const PGresult *result, int row,
                        struct arena *arena, struct error *error)
{
    struct catalog_column *column = &table->columns[table->column_count++];
    *column = (struct catalog_column){
        .name = arena_copy(arena, result_text(result, row, FIELD_COLUMN)),
        .type = arena_copy(arena, result_text(result, row, FIELD_TYPE)),
        .number = result_integer(result, row, FIELD_NUMBER),
        .type_oid = result_integer(result, row, FIELD_TYPE_OID),
        .version = result_integer(result, row, FIELD_VERSION),
        .enum_values = arena_copy(arena, result_text(result, row, FIELD_ENUM_VALUES)),
        .attributes = arena_copy(arena, result_text(result, row, FIELD_ATTRIBUTES)),
        .is_key = result_is_true(result, row, FIELD_IS_KEY),
        .fills_old_rows = result_is_true(result, row, FIELD_FILLS_OLD_ROWS),
    };
    if (is_misspelled_by_wal2json(column->type))
        return error_data(error,
                          "%s has a column of the type %s, for which wal2json writes broken JSON; "
                          "move the type to a schema whose name needs no quotes",
                          table->label, column->type.data);
    return true;
}

static bool read_rows(struct catalog *catalog, const PGresult *result, struct error *error)
{
    struct arena *arena = &catalog->arena;
    int count = pq.ntuples(result);
    struct catalog_column *columns = arena_alloc(arena, (size_t)count * sizeof *columns);
    catalog->tables = arena_zeroed(arena, (size_t)count * sizeof *catalog->tables);
    struct catalog_table *table = NULL;
    for (int row = 0; row < count; row++) {
        if (!table || table->oid != result_integer(result, row, FIELD_OID)) {
            table = &catalog->tables[catalog->count++];
            table->columns = columns + row;
            if (!read_table(table, result, row, arena, error))
                return false;
        }
        if (!read_column(table, result, row, arena, error))
            return false;
    }
    return true;
}

bool catalog_read(struct catalog *catalog, struct connection *connection, struct text_list wanted,
                  struct error *error)
{
    struct buffer names = {0};
    PGresult *result = NULL;
    if (write_wanted(&names, wanted, error) &&
        check_all_match(connection, buffer_text(&names), error))
        result = connection_query(connection, find_columns, buffer_text(&names), error);
    buffer_release(&names);
    if (!result)
        return false;
    bool is_read = read_rows(catalog, result, error);
    pq.clear(result);
    return is_read;
}

void catalog_release(struct catalog *catalog)
{
    arena_release(&catalog->arena);
    *catalog = (struct catalog){0};
}

/* Hashes of a table's columns, up to some number. They are stored. */
struct column_hashes {
    int64_t names;      /* Of their numbers, names and types. */
    int64_t versions;   /* It changes whenever one is altered. */
    int64_t key;        /* Of the versions of the primary key's columns, or 0. */
    int64_t attributes; /* Of the composite types that they use, or 0. */
};

static int64_t finish_hash(struct buffer *text)
{
    int64_t hash = text->size ? (int64_t)(hash_checksum(buffer_slice(text)) >> 12) : 0;
    buffer_release(text);
    return hash;
}

static struct column_hashes hash_columns(const struct catalog_table *table, int64_t last_number)
{
    struct buffer names = {0}, versions = {0}, key = {0}, attributes = {0};
    for (size_t i = 0; i < table->column_count && table->columns[i].number <= last_number; i++) {
        const struct catalog_column *column = &table->columns[i];
        int64_t type = column->type_oid == VARCHAR_OID ? TEXT_OID : column->type_oid;
        buffer_printf(&names, "%" PRId64 " %" PRId64 " %s\n", column->number, type,
                      column->name.data);
        buffer_printf(&versions, "%" PRId64 " ", column->version);
        buffer_add(&attributes, column->attributes);
        if (column->is_key)
            buffer_printf(&key, "%" PRId64 " %" PRId64 " ", column->number, column->version);
    }
    return (struct column_hashes){finish_hash(&names), finish_hash(&versions), finish_hash(&key),
                                  finish_hash(&attributes)};
}

/* A hash of the values of the enums that its columns use. It leaves out the columns and values that
 * have been added since those numbers were the last. `*last_value` becomes the last that it has. */
static int64_t hash_enums(const struct catalog_table *table, int64_t last_number,
                          int64_t *last_value)
{
    struct buffer values = {0};
    int64_t limit = *last_value;
    *last_value = 0;
    for (size_t i = 0; i < table->column_count && table->columns[i].number <= last_number; i++) {
        for (struct slice lines = table->columns[i].enum_values; lines.size;) {
            struct slice line = slice_take_line(&lines);
            int64_t oid = strtoll(line.data, NULL, 10);
            if (oid > limit)
                break;
            buffer_add(&values, line);
            *last_value = MAX(*last_value, oid);
        }
    }
    return finish_hash(&values);
}

static json_t *remember_table(const struct catalog_table *table)
{
    int64_t last_number = table->columns[table->column_count - 1].number, last_value = INT64_MAX;
    int64_t enums = hash_enums(table, last_number, &last_value);
    struct column_hashes hashes = hash_columns(table, last_number);
    const struct {
        const char *name;
        int64_t value;
    } members[] = {
        {"oid", table->oid},
        {"file", table->file_number},
        {"toast", table->toast_oid},
        {"name_version", table->name_version},
        {"schema_version", table->schema_version},
        {"last_column", last_number},
        {"names", hashes.names},
        {"versions", hashes.versions},
        {"key", hashes.key},
        {"attributes", hashes.attributes},
        {"last_enum_value", last_value},
        {"enums", enums},
    };
    json_t *facts = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (members[i].value) /* What is left out reads as 0. */
            json_object_set_new(facts, members[i].name, json_integer(members[i].value));
    return facts;
}

json_t *catalog_remember(const struct catalog *catalog)
{
    json_t *remembered = json_object();
    for (size_t i = 0; i < catalog->count; i++)
        json_object_set_new(remembered, catalog->tables[i].label,
                            remember_table(&catalog->tables[i]));
    return remembered;
}

static bool differs(const json_t *facts, const char *name, int64_t now)
{
    return tree_integer_at(facts, name, 0) != now;
}

/* What may have added, removed or changed any row unseen; or NULL. */
static const char *find_upheaval(const struct catalog_table *table, const json_t *facts)
{
    if (differs(facts, "oid", table->oid))
        return "has been replaced by another table";
    if (json_object_get(facts, "has_gap"))
        return "has had changes that are not in the log";
    /* wal2json picks a table by the name that it had at the time. */
    if (differs(facts, "name_version", table->name_version))
        return "has had another name, schema or owner";
    int64_t last_value = tree_integer_at(facts, "last_enum_value", 0);
    int64_t last_number = tree_integer_at(facts, "last_column", 0);
    if (differs(facts, "enums", hash_enums(table, last_number, &last_value)))
        return "has a column whose enum has changed";
    if (differs(facts, "attributes", hash_columns(table, last_number).attributes))
        return "has a column whose composite type has changed";
    /* ALTER TABLE makes a new table for the large values, and TRUNCATE and VACUUM FULL keep the old
     * one. No other rewriting can be told from SET UNLOGGED and SET LOGGED, and a column that was
     * altered as well does not rule those out. */
    bool keeps_toast = table->toast_oid && !differs(facts, "toast", table->toast_oid);
    if (differs(facts, "file", table->file_number) && !keeps_toast)
        return "has been rewritten, as by ALTER TABLE or by being unlogged for a while";
    return NULL;
}

/* What has changed the values of rows unseen; or NULL. */
static const char *find_alteration(const struct catalog_table *table, const json_t *facts)
{
    int64_t last_number = tree_integer_at(facts, "last_column", 0);
    if (differs(facts, "names", hash_columns(table, last_number).names))
        return "has had a column dropped, renamed or given another type";
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].number > last_number && table->columns[i].fills_old_rows)
            return "has a new column with a default";
    /* A TRUNCATE or VACUUM FULL, together with an altered column, is treated as a rewriting. */
    if (differs(facts, "file", table->file_number) &&
        differs(facts, "versions", hash_columns(table, INT64_MAX).versions))
        return "has been rewritten by ALTER TABLE";
    return NULL;
}

struct table_change catalog_compare(const struct catalog_table *table, const json_t *remembered)
{
    const json_t *facts = json_object_get(remembered, table->label);
    if (!facts)
        return (struct table_change){.reason = "is new to this job", .is_new = true};
    const char *upheaval = find_upheaval(table, facts);
    if (upheaval)
        return (struct table_change){.reason = upheaval};
    int64_t key = hash_columns(table, INT64_MAX).key;
    return (struct table_change){.reason = find_alteration(table, facts),
                                 .keeps_keys = key && !differs(facts, "key", key)};
}

bool catalog_has_altered_schema(const struct catalog_table *table, const json_t *remembered)
{
    const json_t *facts = json_object_get(remembered, table->label);
    return json_object_get(facts, "schema_version") &&
           differs(facts, "schema_version", table->schema_version) && !find_upheaval(table, facts);
}

/* As in: no tuple identifier for UPDATE in table "public"."orders" */
#define BEFORE_TABLE " in table \""

bool catalog_is_gap(const char *warning)
{
    return slice_starts_with(slice_of(warning), SLICE("no ")) && strstr(warning, BEFORE_TABLE);
}

void catalog_add_gap_label(struct buffer *label, const char *warning)
{
    const char *schema = strstr(warning, BEFORE_TABLE) + strlen(BEFORE_TABLE);
    const char *dot = strstr(schema, "\".\"");
    const char *last_quote = strrchr(warning, '"');
    if (dot && last_quote >= dot + 3)
        add_label(label, slice_between(schema, dot), slice_between(dot + 3, last_quote));
}

bool catalog_mark_gap(json_t *remembered, const char *label)
{
    json_t *facts = json_object_get(remembered, label);
    if (!json_is_object(facts) || json_object_get(facts, "has_gap"))
        return false;
    json_object_set_new(facts, "has_gap", json_true());
    return true;
}
