#include "ops/lineage/sql/dialect.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text/path.h"

/* From the folder of the programs, both in the build and once they are installed. */
#define PARSER_PATH "../share/etide/dialects.pyz"

bool sql_dialect_is_native(const char *name)
{
    return sql_word_in(slice_of(name), " postgres postgresql ");
}

static bool find_parser(struct buffer *path, struct error *error)
{
    char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return error_system(error, "/proc/self/exe", "read");
    buffer_printf(path, "%.*s" PARSER_PATH, SLICE_ARGS(path_folder(slice_of(program))));
    free(program);
    if (access(buffer_text(path), R_OK) != 0)
        return error_data(error, "%s is missing; install etide with `make install`", path->data);
    return true;
}

static bool start_parser(struct sql_dialect *dialect, const char *name, struct error *error)
{
    const char *python = getenv("ETIDE_PYTHON");
    if (!python || !*python)
        python = "python3";
    struct buffer path = {0};
    bool started = find_parser(&path, error);
    const char *const arguments[] = {python, path.data, name, NULL};
    if (started && !coprocess_start(&dialect->parser, arguments, error))
        started = error_prefix(error, "it needs a Python with sqlglot (`pip install sqlglot`), as "
                                      "python3 or in ETIDE_PYTHON: ");
    buffer_release(&path);
    return started;
}

static json_t *receive(struct sql_dialect *dialect, struct error *error)
{
    struct buffer line = {0};
    json_t *answer = NULL;
    if (coprocess_receive(&dialect->parser, &line, error)) {
        json_error_t failure;
        answer = json_loadb(line.data, line.size, 0, &failure);
        if (!answer)
            error_write(error, ERROR_DATA, "the answer of %s cannot be read: %s",
                        dialect->parser.name, failure.text);
    }
    buffer_release(&line);
    return answer;
}

static bool read_greeting(struct sql_dialect *dialect, struct error *error)
{
    json_t *greeting = receive(dialect, error);
    if (!greeting)
        return false;
    struct slice failure = tree_text_at(greeting, "failure");
    bool is_ready = !failure.size;
    if (!is_ready)
        error_write(error, json_object_get(greeting, "is_unknown") ? ERROR_USAGE : ERROR_DATA, "%s",
                    failure.data);
    dialect->ignores_case = json_is_true(json_object_get(greeting, "ignores_case"));
    dialect->folds_up = json_is_true(json_object_get(greeting, "folds_up"));
    json_decref(greeting);
    return is_ready;
}

bool sql_dialect_open(struct sql_dialect *dialect, const char *name, struct error *error)
{
    if (start_parser(dialect, name, error) && read_greeting(dialect, error))
        return true;
    sql_dialect_close(dialect);
    return error_prefix(error,
                        "the dialect %s cannot be read: ", phrase_quoted(slice_of(name)).text);
}

void sql_dialect_close(struct sql_dialect *dialect)
{
    coprocess_stop(&dialect->parser);
}

json_t *sql_dialect_parse(struct sql_dialect *dialect, struct slice text, struct error *error)
{
    struct buffer line = {0};
    json_t *script = tree_of_text(text);
    tree_write(&line, script);
    buffer_add_byte(&line, '\n');
    bool sent = coprocess_send(&dialect->parser, buffer_slice(&line), error);
    json_decref(script);
    buffer_release(&line);
    return sent ? receive(dialect, error) : NULL;
}

bool sql_dialect_relation_name(struct sql_dialect *dialect, struct arena *arena,
                               struct slice spelling, struct slice *name, struct error *error)
{
    struct buffer query = {0};
    buffer_printf(&query, "select 1 from %.*s", SLICE_ARGS(spelling));
    json_t *statements = sql_dialect_parse(dialect, buffer_slice(&query), error);
    buffer_release(&query);
    if (!statements)
        return false;
    *name = sql_name_selected_from(arena, json_object_get(json_array_get(statements, 0), "tree"));
    json_decref(statements);
    return true;
}
