#include "ops/lineage/sql/script.h"

#include "base/text/utf8.h"
#include "io/input.h"
#include "ops/lineage/sql/guess.h"
#include "ops/lineage/sql/routines.h"
#include "ops/lineage/sql/statement.h"
#include "ops/lineage/sql/token.h"

bool sql_reader_load(struct sql_reader *reader, const char *path, const char *encoding,
                     struct buffer *out, struct error *error)
{
    if (context_replaces_file(reader->context, path))
        return error_usage(
            error, "%s is an input, and an output would replace it; give that another name", path);
    struct input *input = input_open_file(path, error);
    if (input)
        input = input_decompress(input);
    if (input && encoding)
        input = input_transcode(input, encoding, error);
    if (!input_read_all(input, out, error))
        return false;
    reader->context->stats.bytes += out->size;
    if (slice_starts_with(buffer_slice(out), SLICE(BYTE_ORDER_MARK)))
        memset(out->data, ' ', strlen(BYTE_ORDER_MARK));
    return true;
}

/* Adds `statement`, which has a failure, for each table that it may write or define. */
static void add_as_broken(struct sql_reader *reader, struct sql_statement statement)
{
    sql_guess_reads(&reader->catalog->arena, statement.text, &statement.reads);
    bool names_tables = sql_guess_writes(reader->catalog, statement) > 0;
    if (statement.source->is_model || (!names_tables && sql_guess_is_query(statement.text)))
        statement.target = sql_catalog_table(reader->catalog, statement.source->model);
    if (statement.target)
        sql_catalog_add(reader->catalog, statement, true);
}

/* `raw` is the statement as it was written, for --rejects. */
static bool refuse(struct sql_reader *reader, struct sql_statement statement, struct slice raw,
                   struct error *error)
{
    struct context *context = reader->context;
    struct origin origin = {statement.source->file, statement.line};
    struct record record = {
        .data = raw.data, .size = (uint32_t)MIN(raw.size, RECORD_MOST_BYTES), .origin = &origin};
    struct error located = *error;
    record_locate(&record, &located);
    context->stats.records++;
    statement.failure = located.message;
    add_as_broken(reader, statement);
    if (context->rejects)
        return context_reject(context, &record, error);
    if (reader->failures++)
        context_warn(context, "%s", reader->last_failure.message);
    reader->last_failure = located;
    return true;
}

bool sql_reader_refuse(struct sql_reader *reader, struct sql_statement statement,
                       struct error *error)
{
    return refuse(reader, statement, statement.text, error);
}

bool sql_reader_finish(struct sql_reader *reader, struct error *error)
{
    sql_routines_finish(reader);
    if (reader->failures > 1)
        return error_data(error,
                          "%.800s (the last of %s bad statements; --rejects FILE sets them aside)",
                          reader->last_failure.message, phrase_count(reader->failures).text);
    if (reader->failures)
        return error_data(error, "%s", reader->last_failure.message);
    return true;
}

static bool refuse_at(struct sql_reader *reader, struct sql_statement statement, size_t offset,
                      struct error *error)
{
    statement.line += slice_count((struct slice){statement.text.data, offset}, '\n');
    return sql_reader_refuse(reader, statement, error);
}

/* If one of these checks fails, *offset is where that shows. */
static bool check_no_nul(struct slice text, size_t *offset, struct error *error)
{
    *offset = strnlen(text.data, text.size);
    if (*offset < text.size)
        return error_data(error, "there is a NUL byte; if this is UTF-16, say so with --encoding");
    return true;
}

static bool check_utf8(struct slice text, size_t *offset, struct error *error)
{
    for (*offset = 0; *offset < text.size;) {
        const char *at = text.data + *offset;
        size_t size = *at & 0x80 ? utf8_sequence(at, slice_end(text)) : 1;
        if (!size)
            return error_data(error, "this is not UTF-8; name its encoding with --encoding");
        *offset += size;
    }
    return true;
}

/* Whether the whole text is SQL at all. */
static bool check_script(struct slice text, size_t *offset, struct error *error)
{
    if (!check_no_nul(text, offset, error))
        return false;
    for (struct slice rest = text, token; sql_token_next(&rest, &token);) {
        *offset = (size_t)(token.data - text.data);
        /* The rows after COPY may hold anything. */
        if (sql_word_in(token, " stdin "))
            break;
        if (token.data[0] == '{' && rest.size && strchr("{%#", rest.data[0]))
            return error_data(error, "this is a Jinja template; run `dbt compile`, and scan "
                                     "target/manifest.json or the files in target/compiled");
    }
    return true;
}

/* Looks for what the parser would accept and misread. */
static bool check_statement(struct slice text, size_t *offset, struct error *error)
{
    if (!check_utf8(text, offset, error))
        return false;
    struct slice before = SLICE(""), last = before;
    for (struct slice rest = text, token; sql_token_next(&rest, &token);
         before = last, last = token) {
        *offset = (size_t)(token.data - text.data);
        if (token.data[0] == '`')
            return error_data(error,
                              "PostgreSQL's SQL has no backticks; put names in double quotes, "
                              "or name the SQL's engine with --dialect");
        if (sql_word_in(last, " asof semi anti positional ") &&
            sql_word_in(token, " join inner left right full ") &&
            !sql_word_in(before, " as from join . , = "))
            return error_data(
                error, "PostgreSQL's SQL has no %.*s join; if that is an alias, put AS before it",
                SLICE_ARGS(last));
    }
    return true;
}

/* Takes the statement that starts `rest`. One that wants more after its semicolon has others inside
 * it, as a rule or a function may. */
static json_t *take_statement(struct slice *rest, struct slice *text, size_t *offset,
                              struct error *error)
{
    const char *start = rest->data;
    for (;;) {
        struct slice token;
        do {
            token = sql_token_take(rest);
            if (token.size)
                *text = slice_between(start, rest->data);
        } while (token.size && token.data[0] != ';');
        if (!check_statement(*text, offset, error))
            return NULL;
        json_t *tree = sql_parse(*text, offset, error);
        if (tree || !token.size || *offset < text->size)
            return tree;
    }
}

static bool is_followed_by_rows(const json_t *tree)
{
    return sql_field(tree, "CopyStmt", "is_from") && !sql_field(tree, "CopyStmt", "filename");
}

void sql_reader_pass_over(struct sql_reader *reader, struct sql_statement statement,
                          const char *what)
{
    struct buffer failure = {0};
    buffer_printf(&failure, "%s:%llu: lineage is broken: what %s writes is not followed",
                  statement.source->file, (unsigned long long)statement.line, what);
    statement.failure = buffer_text(&failure);
    sql_guess_reads(&reader->catalog->arena, statement.text, &statement.reads);
    /* A DO block has been run, and like EXECUTE it may have put the names together itself. */
    if (sql_guess_writes(reader->catalog, statement) || json_object_get(statement.tree, "DoStmt") ||
        sql_guess_is_dynamic(statement.text))
        context_warn(reader->context, "%s", statement.failure);
    buffer_release(&failure);
}

static void keep(struct sql_reader *reader, struct sql_statement statement)
{
    if (sql_word_in(sql_kind_of(statement.tree),
                    " DoStmt CreateFunctionStmt RuleStmt PrepareStmt ExplainStmt "))
        sql_reader_pass_over(reader, statement, "this statement's body");
    if (json_object_get(statement.tree, "OtherStmt"))
        sql_reader_pass_over(reader, statement, "this statement");
    sql_routines_add(reader, &statement);
    if (json_object_get(statement.tree, "CallStmt") ||
        sql_field(statement.tree, "OtherStmt", "is_call"))
        context_warn(reader->context, "%s:%llu: what CALL or EXECUTE writes is not followed",
                     statement.source->file, (unsigned long long)statement.line);
    reader->context->stats.records++;
    if (!sql_statement_add(reader->catalog, statement))
        ++*reader->ignored;
}

static void keep_unfollowed(struct sql_reader *reader, struct sql_statement statement,
                            const char *what)
{
    struct buffer failure = {0};
    buffer_printf(&failure, "%s:%llu: lineage is broken: %s is not followed",
                  statement.source->file, (unsigned long long)statement.line, what);
    statement.failure = buffer_text(&failure);
    context_warn(reader->context, "%s", statement.failure);
    reader->context->stats.records++;
    add_as_broken(reader, statement);
    buffer_release(&failure);
}

/* `parsed` is one of the statements from sql_dialect_parse. */
static bool take_translated(struct sql_reader *reader, const struct sql_source *source,
                            const json_t *parsed, struct error *error)
{
    struct sql_statement statement = {.source = source,
                                      .text = tree_text_at(parsed, "words"),
                                      .line = (uint64_t)tree_integer_at(parsed, "line", 1),
                                      .is_translated = true,
                                      .tree = json_incref(json_object_get(parsed, "tree"))};
    if (statement.tree) {
        keep(reader, statement);
        return true;
    }
    if (json_object_get(parsed, "unfollowed")) {
        keep_unfollowed(reader, statement, tree_text_at(parsed, "unfollowed").data);
        return true;
    }
    error_write(error, ERROR_DATA, "%s", tree_text_at(parsed, "failure").data);
    return refuse(reader, statement, tree_text_at(parsed, "raw"), error);
}

static bool take_dialect(struct sql_reader *reader, const struct sql_source *source,
                         struct slice text, struct error *error)
{
    struct sql_statement whole = {.source = source, .text = text, .line = 1};
    size_t offset;
    if (!check_no_nul(text, &offset, error) || !check_utf8(text, &offset, error))
        return refuse_at(reader, whole, offset, error);
    json_t *statements = sql_dialect_parse(reader->dialect, text, error);
    if (!statements)
        return error_prefix(error, "%s: ", source->file);
    bool taken = true;
    for (size_t i = 0; taken && i < json_array_size(statements); i++)
        taken = take_translated(reader, source, json_array_get(statements, i), error);
    json_decref(statements);

    /* Without an event, the model would pass for an original source. */
    if (taken && source->is_model && !sql_catalog_table(reader->catalog, source->model)->definition)
        keep_unfollowed(reader, whole, "a model that is not a query");
    return taken;
}

bool sql_reader_pass_over_script(struct sql_reader *reader, struct sql_statement statement,
                                 const char *what, struct error *error)
{
    if (!reader->dialect) {
        sql_reader_pass_over(reader, statement, what);
        return true;
    }
    json_t *statements = sql_dialect_parse(reader->dialect, statement.text, error);
    if (!statements)
        return false;
    const json_t *parsed;
    EACH_NODE (statements, parsed) {
        statement.text = tree_text_at(parsed, "words");
        sql_reader_pass_over(reader, statement, what);
    }
    json_decref(statements);
    return true;
}

bool sql_reader_take(struct sql_reader *reader, const struct sql_source *source, struct slice text,
                     struct error *error)
{
    if (reader->dialect)
        return take_dialect(reader, source, text, error);
    struct sql_statement statement = {.source = source, .text = text, .line = 1};
    size_t offset;
    if (!check_script(text, &offset, error))
        return refuse_at(reader, statement, offset, error);
    const char *counted = text.data;
    for (struct slice rest = text, first; sql_token_next(&rest, &first);) {
        if (first.data[0] == '\\') /* A command of psql's. */
            sql_skip_past(&rest, SLICE("\n"));
        if (first.data[0] == '\\' || first.data[0] == ';')
            continue;
        statement.line += slice_count(slice_between(counted, first.data), '\n');
        counted = first.data;
        rest = slice_between(first.data, slice_end(text));
        statement.tree = take_statement(&rest, &statement.text, &offset, error);
        if (is_followed_by_rows(statement.tree))
            sql_skip_past(&rest, SLICE("\n\\."));
        if (statement.tree)
            keep(reader, statement);
        else if (!refuse_at(reader, statement, offset, error))
            return false;
    }
    return true;
}
