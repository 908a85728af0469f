#include "ops/lineage/dbt/hooks.h"

#include <strings.h>

/* The manifest has hooks as templates, of which only {{ this }} can be filled in. */
static void fill_in(struct buffer *code, struct slice rest, const json_t *node)
{
    for (;;) {
        const char *open = strstr(rest.data, "{{");
        const char *close = open ? strstr(open + 2, "}}") : NULL;
        if (!close)
            break;
        bool is_this = slice_equal(slice_trim(slice_between(open + 2, close)), SLICE("this"));
        buffer_add(code, slice_between(rest.data, open));
        buffer_add(code, is_this ? tree_text_at(node, "relation_name") : SLICE("?"));
        rest = slice_between(close + 2, slice_end(rest));
    }
    buffer_add(code, rest);
    buffer_add_byte(code, ';');
}

static bool mentions_any(const char *text, const char *const *phrases)
{
    while (*phrases && !strcasestr(text, *phrases))
        phrases++;
    return *phrases;
}

static bool may_write(const char *template)
{
    static const char *const phrases[] = {
        "insert into",   "merge into",  "update ",      "create table",
        "replace table", "create view", "replace view", NULL};
    return mentions_any(template, phrases);
}

static bool runs_sql(const char *template)
{
    static const char *const phrases[] = {"run_query", "statement(", NULL};
    return mentions_any(template, phrases);
}

static void add_macros(struct arena *arena, struct text_list *ids, const json_t *user)
{
    const json_t *id;
    EACH_NODE (sql_field(user, "depends_on", "macros"), id)
        if (json_is_string(id) && text_list_find(*ids, tree_text(id)) < 0)
            arena_append(arena, ids, tree_text(id));
}

/* What a macro gives a hook is run. One in a model's query writes only if it runs SQL itself. dbt's
 * own macros build the model, and write nothing else. */
static bool has_writing_macro(struct arena *arena, const json_t *manifest, const json_t *node,
                              bool has_hook)
{
    struct text_list ids = {0};
    bool is_run = has_hook, writes = false;
    add_macros(arena, &ids, node);
    for (size_t i = 0; i < ids.count; i++) {
        if (slice_starts_with(ids.items[i], SLICE("macro.dbt.")))
            continue;
        const json_t *macro = sql_field(manifest, "macros", ids.items[i].data);
        is_run |= runs_sql(tree_text_at(macro, "macro_sql").data);
        writes |= may_write(tree_text_at(macro, "macro_sql").data);
        add_macros(arena, &ids, macro);
    }
    return is_run && writes;
}

/* A hook that writes to a template's result, or that is only a macro's, names no table. */
static bool hides_target(const char *code)
{
    static const char *const phrases[] = {"into ?", "update ?", "table ?", "view ?", NULL};
    return may_write(code) && mentions_any(code, phrases);
}

static bool read_code(struct sql_reader *reader, const json_t *manifest, const json_t *node,
                      struct sql_statement statement, struct buffer *code, struct error *error)
{
    const char *raw = tree_text_at(node, "raw_code").data, *text = buffer_text(code);
    bool is_only_macro = *slice_trim(slice_of(text)).data == '?' || strstr(text, ";?");
    bool is_unlisted = is_only_macro && !json_array_size(sql_field(node, "depends_on", "macros"));
    statement.text = buffer_slice(code);
    bool taken = !code->size || sql_reader_pass_over_script(reader, statement, "a hook", error);
    if (is_unlisted || hides_target(text) || (runs_sql(raw) && may_write(raw)) ||
        has_writing_macro(&reader->catalog->arena, manifest, node, code->size > 0))
        context_warn(reader->context,
                     "%s: what a macro writes is not followed; scan the SQL that it runs too",
                     statement.source->file);
    buffer_release(code);
    return taken;
}

bool dbt_read_hooks(struct sql_reader *reader, const json_t *manifest, const json_t *node,
                    struct sql_statement statement, struct error *error)
{
    static const char *const kinds[] = {"pre-hook", "post-hook"};
    struct buffer code = {0};
    const json_t *hook;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        EACH_NODE (sql_field(node, "config", kinds[i]), hook)
            fill_in(&code, tree_text_at(hook, "sql"), node);
    return read_code(reader, manifest, node, statement, &code, error);
}

bool dbt_read_operation(struct sql_reader *reader, const json_t *manifest, const json_t *node,
                        struct sql_statement statement, struct error *error)
{
    struct buffer code = {0};
    struct slice compiled = tree_text_at(node, "compiled_code");
    fill_in(&code, compiled.size ? compiled : tree_text_at(node, "raw_code"), node);
    return read_code(reader, manifest, node, statement, &code, error);
}
