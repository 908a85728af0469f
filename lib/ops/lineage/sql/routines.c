#include "ops/lineage/sql/routines.h"

#include "ops/lineage/sql/guess.h"

struct sql_routine {
    struct slice name, text;
    struct sql_routine *next;
};

struct sql_trigger {
    struct sql_statement statement; /* Without its tree and text. */
    struct slice table, function;
    bool may_change_row; /* It runs before each row is written, or instead of that. */
    struct sql_trigger *next;
};

/* PostgreSQL's own trigger functions that copy no value. */
static const char harmless_triggers[] = " moddatetime suppress_redundant_updates_trigger ";

static struct slice function_named(struct arena *arena, const json_t *body)
{
    return arena_copy(arena, sql_string(sql_last(json_object_get(body, "funcname"))));
}

void sql_routines_add(struct sql_reader *reader, const struct sql_statement *statement)
{
    struct sql_catalog *catalog = reader->catalog;
    struct arena *arena = &catalog->arena;
    const json_t *function = json_object_get(statement->tree, "CreateFunctionStmt"),
                 *trigger = json_object_get(statement->tree, "CreateTrigStmt");
    if (function) {
        struct sql_routine *routine = arena_alloc(arena, sizeof *routine);
        *routine = (struct sql_routine){.name = function_named(arena, function),
                                        .text = arena_copy(arena, statement->text),
                                        .next = catalog->routines};
        catalog->routines = routine;
    }
    if (trigger) {
        struct sql_trigger *noted = arena_alloc(arena, sizeof *noted);
        /* The parser leaves out the timing of AFTER, which is zero. */
        *noted = (struct sql_trigger){
            .statement = {.source = statement->source, .line = statement->line, .text = SLICE("")},
            .table = sql_relation_name(arena, json_object_get(trigger, "relation")),
            .function = function_named(arena, trigger),
            .may_change_row = json_object_get(trigger, "row") && json_object_get(trigger, "timing"),
            .next = catalog->triggers};
        catalog->triggers = noted;
    }
}

bool sql_routine_reads(const struct sql_catalog *catalog, struct slice name, struct arena *arena,
                       struct text_list *tables)
{
    struct text_list called = {0};
    bool is_known = false;
    if (!catalog->routines)
        return false;
    arena_append(arena, &called, name);
    for (size_t i = 0; i < called.count; i++) {
        for (const struct sql_routine *routine = catalog->routines; routine;
             routine = routine->next) {
            if (!slice_equal_ignoring_case(routine->name, called.items[i]))
                continue;
            is_known = true;
            sql_guess_reads(arena, routine->text, tables);
            sql_guess_calls(arena, routine->text, &called);
        }
    }
    return is_known;
}

static void follow_trigger(struct sql_reader *reader, const struct sql_trigger *trigger)
{
    struct sql_catalog *catalog = reader->catalog;
    struct sql_statement statement = trigger->statement;
    struct buffer failure = {0};
    buffer_printf(&failure,
                  "%s:%llu: lineage is broken: what the trigger's function %s writes is "
                  "not followed",
                  statement.source->file, (unsigned long long)statement.line,
                  phrase_quoted(trigger->function).text);
    statement.failure = buffer_text(&failure);
    arena_append(&catalog->arena, &statement.reads, trigger->table);
    bool is_known =
        sql_routine_reads(catalog, trigger->function, &catalog->arena, &statement.reads);
    bool changes_row = !is_known;
    for (const struct sql_routine *routine = catalog->routines; routine; routine = routine->next) {
        if (!slice_equal(routine->name, trigger->function))
            continue;
        changes_row |= sql_guess_copies_into_row(routine->text);
        statement.text = routine->text;
        sql_guess_writes(catalog, statement);
    }
    changes_row &= trigger->may_change_row;
    if (changes_row) {
        statement.target = sql_catalog_table(catalog, trigger->table);
        sql_catalog_add(catalog, statement, false);
    }
    if (changes_row || !is_known)
        context_warn(reader->context, "%s", statement.failure);
    buffer_release(&failure);
}

void sql_routines_finish(struct sql_reader *reader)
{
    for (const struct sql_trigger *trigger = reader->catalog->triggers; trigger;
         trigger = trigger->next)
        if (!sql_word_in(trigger->function, harmless_triggers))
            follow_trigger(reader, trigger);
}
