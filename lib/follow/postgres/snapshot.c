#include "follow/postgres/snapshot.h"

#include <time.h>

#include "base/word.h"
#include "follow/postgres/lsn.h"
#include "io/folder.h"
#include "io/output.h"

enum {
    TRANSACTION_SIZE = 1 << 20,
    MICROSECONDS = 1000000
};

/* The types whose values wal2json does not write as strings of their usual text. A domain over one
 * of them has an OID of its own, and so is a string. */
enum type_oid {
    BOOL_OID = 16,
    BYTEA_OID = 17,
    INT8_OID = 20,
    INT2_OID = 21,
    INT4_OID = 23,
    OID_OID = 26,
    FLOAT4_OID = 700,
    FLOAT8_OID = 701,
    NUMERIC_OID = 1700
};

/* The text that is the same in each of a table's rows. */
struct row_template {
    const struct catalog_table *table;
    struct buffer names;    /* The members schema and table. */
    struct buffer *columns; /* The members name and type of each. */
    struct buffer key;      /* The member pk. */
};

static inline uint64_t marks_escapes(uint64_t word, char quote)
{
    return word_bytes_equal(word, quote) | word_bytes_equal(word, '\\') |
           word_bytes_below(word, ' ');
}

/* With PostgreSQL's choice of escapes, which is not that of json_write_text. */
static void add_string(struct buffer *out, struct slice text)
{
    static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *run = text.data, *end = slice_end(text);
    buffer_add_byte(out, '"');
    for (const char *at; (at = word_find(run, end, marks_escapes, '"')) < end; run = at + 1) {
        const char *found = memchr(escaped, *at, sizeof escaped - 1);
        buffer_add(out, slice_between(run, at));
        if (found)
            buffer_add(out, (struct slice){(char[]){'\\', letters[found - escaped]}, 2});
        else
            buffer_printf(out, "\\u%04x", *at);
    }
    buffer_add(out, slice_between(run, end));
    buffer_add_byte(out, '"');
}

/* NaN and the infinities are strings, as special_values.h makes them in the stream. */
static void add_value(struct buffer *out, struct slice text, int64_t type_oid)
{
    switch (type_oid) {
    case INT2_OID:
    case INT4_OID:
    case INT8_OID:
    case OID_OID:
    case FLOAT4_OID:
    case FLOAT8_OID:
    case NUMERIC_OID:
        if (text.size && is_digit(text.data[text.size - 1]))
            buffer_add(out, text);
        else
            add_string(out, text);
        break;
    case BOOL_OID:
        buffer_add(out, text.data[0] == 't' ? SLICE("true") : SLICE("false"));
        break;
    case BYTEA_OID:
        add_string(out, slice_from(text, MIN(text.size, strlen("\\x"))));
        break;
    default:
        add_string(out, text);
    }
}

static void template_init(struct row_template *template, const struct catalog_table *table)
{
    *template = (struct row_template){
        .table = table, .columns = memory_zeroed(table->column_count, sizeof(struct buffer))};
    buffer_add(&template->names, SLICE(",\"schema\":"));
    add_string(&template->names, table->schema);
    buffer_add(&template->names, SLICE(",\"table\":"));
    add_string(&template->names, table->name);
    buffer_add(&template->key, SLICE(",\"pk\":["));
    const char *separator = "";
    for (size_t i = 0; i < table->column_count; i++) {
        struct buffer *column = &template->columns[i];
        struct slice type = table->columns[i].type;
        buffer_add(column, SLICE("{\"name\":"));
        add_string(column, table->columns[i].name);
        buffer_add(column, SLICE(",\"type\":"));
        if (type.data[0] == '"' && !slice_ends_with(type, SLICE("]")))
            buffer_add(column, type);
        else
            add_string(column, type);
        if (table->columns[i].is_key) {
            buffer_printf(&template->key, "%s%s}", separator, buffer_text(column));
            separator = ",";
        }
    }
    buffer_add_byte(&template->key, ']');
}

static void template_release(struct row_template *template)
{
    for (size_t i = 0; i < template->table->column_count; i++)
        buffer_release(&template->columns[i]);
    memory_free(template->columns);
    buffer_release(&template->names);
    buffer_release(&template->key);
}

/* As in 2026-03-02 09:30:00.25+00. */
static void add_timestamp(struct buffer *out, int64_t microseconds)
{
    char text[32];
    time_t seconds = microseconds / MICROSECONDS;
    strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", gmtime_r(&seconds, &(struct tm){0}));
    buffer_printf(out, "%s.%06d", text, (int)(microseconds % MICROSECONDS));
    while (out->data[out->size - 1] == '0')
        out->size--;
    if (out->data[out->size - 1] == '.')
        out->size--;
    buffer_add(out, SLICE("+00"));
}

static void start_line(struct snapshot_writer *writer, char action)
{
    buffer_add(&writer->text, SLICE("{\"action\":\""));
    buffer_add_byte(&writer->text, action);
    buffer_add_byte(&writer->text, '"');
    buffer_add(&writer->text, buffer_slice(&writer->stamp));
}

static void add_mark(struct snapshot_writer *writer, char action)
{
    start_line(writer, action);
    buffer_printf(&writer->text, ",\"nextlsn\":\"%s\"}\n", lsn_spell(writer->lsn).text);
}

static void begin_if_needed(struct snapshot_writer *writer)
{
    if (writer->text.size)
        return;
    writer->stamp.size = 0;
    buffer_add(&writer->stamp, SLICE(",\"xid\":0,\"timestamp\":\""));
    add_timestamp(&writer->stamp, writer->microseconds++);
    buffer_printf(&writer->stamp, "\",\"lsn\":\"%s\"", lsn_spell(writer->lsn).text);
    add_mark(writer, 'B');
}

static bool commit(struct snapshot_writer *writer, struct error *error)
{
    if (!writer->text.size)
        return true;
    add_mark(writer, 'C');
    struct slice text = buffer_slice(&writer->text);
    writer->text.size = 0;
    return output_write(writer->output, text, error);
}

static void start_change(struct snapshot_writer *writer, const struct row_template *template,
                         char action)
{
    begin_if_needed(writer);
    start_line(writer, action);
    buffer_add(&writer->text, buffer_slice(&template->names));
}

static void add_insert(struct snapshot_writer *writer, const struct row_template *template,
                       const PGresult *row)
{
    const struct catalog_table *table = template->table;
    struct buffer *out = &writer->text;
    start_change(writer, template, 'I');
    buffer_add(out, SLICE(",\"columns\":["));
    for (int i = 0; i < (int)table->column_count; i++) {
        if (i)
            buffer_add_byte(out, ',');
        buffer_add(out, buffer_slice(&template->columns[i]));
        buffer_add(out, SLICE(",\"value\":"));
        if (pq.getisnull(row, 0, i))
            buffer_add(out, SLICE("null"));
        else
            add_value(out, result_text(row, 0, i), table->columns[i].type_oid);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
    buffer_add(out, buffer_slice(&template->key));
    buffer_add(out, SLICE("}\n"));
}

static bool ask_for_rows(struct connection *connection, const struct catalog_table *table,
                         struct error *error)
{
    struct buffer query = {0};
    for (size_t i = 0; i < table->column_count; i++) {
        buffer_add(&query, i ? SLICE(", ") : SLICE("select "));
        sql_add_quoted(&query, table->columns[i].name, '"');
    }
    buffer_add(&query, SLICE(" from only "));
    sql_add_quoted(&query, table->schema, '"');
    buffer_add_byte(&query, '.');
    sql_add_quoted(&query, table->name, '"');
    bool is_sent = connection_send(connection, buffer_text(&query), NULL, error);
    buffer_release(&query);
    if (is_sent)
        pq.setSingleRowMode(connection->handle);
    return is_sent;
}

static bool add_rows(struct snapshot_writer *writer, const struct row_template *template,
                     struct error *error)
{
    if (!ask_for_rows(writer->connection, template->table, error))
        return false;
    for (;;) {
        PGresult *result;
        if (!connection_next_result(writer->connection, &result, error))
            return error_prefix(error, "copying %s: ", template->table->label);
        if (!result)
            return true;
        if (pq.ntuples(result))
            add_insert(writer, template, result);
        pq.clear(result);
        if (writer->text.size >= TRANSACTION_SIZE && !commit(writer, error))
            return false;
    }
}

bool snapshot_open(struct snapshot_writer *writer, const char *path, struct error *error)
{
    if (!folder_make_for(path, error))
        return false;
    writer->output = output_open(path, error);
    return writer->output != NULL;
}

bool snapshot_add(struct snapshot_writer *writer, const struct catalog_table *table, bool truncates,
                  struct error *error)
{
    struct row_template template;
    template_init(&template, table);
    if (truncates) {
        start_change(writer, &template, 'T');
        buffer_add(&writer->text, SLICE("}\n"));
    }
    bool is_added = add_rows(writer, &template, error);
    template_release(&template);
    return is_added;
}

bool snapshot_publish(struct snapshot_writer *writer, struct error *error)
{
    struct staged *staged = &writer->output->staged;
    return commit(writer, error) && staged->prepare(staged, error) &&
           staged->publish(staged, error);
}

void snapshot_close(struct snapshot_writer *writer)
{
    if (writer->output)
        writer->output->staged.close(&writer->output->staged);
    buffer_release(&writer->text);
    buffer_release(&writer->stamp);
}
