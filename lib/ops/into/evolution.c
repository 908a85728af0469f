/* Follows the source's columns as they are added, widened and dropped.
 *
 * A log has no events for the rows that ALTER TABLE changes. So a new type is followed only if it
 * leaves every old value as it was, and any other is refused. */
#include "ops/into/columns.h"

#include "lake/types/widening.h"

static bool keeps_values(const struct data_type *from, const struct data_type *to)
{
    if (from->kind == TYPE_DECIMAL && to->kind == TYPE_DECIMAL)
        return to->scale >= from->scale;
    if (type_is_whole_number(from))
        return type_is_whole_number(to) || to->kind == TYPE_DECIMAL || type_widens(from, to);
    return type_widens(from, to);
}

static bool has_new_type(const struct into_column *column)
{
    return column->stated.is_set && column->source.is_set &&
           !type_is_same(&column->stated.type, &column->source.type);
}

/* Out of order, a change from before a widening may come after it. */
static bool check_type(const struct into_columns *self, const struct into_column *column,
                       bool is_in_order, struct error *error)
{
    const struct data_type *from = &column->source.type, *to = &column->stated.type;
    if (!has_new_type(column) || !column->wanted.is_set || type_is_same(&column->wanted.type, to))
        return true;
    if (keeps_values(from, to) || (!is_in_order && keeps_values(to, from)))
        return true;
    struct buffer types = {0};
    type_write(&types, from);
    buffer_add(&types, SLICE(" to "));
    type_write(&types, to);
    bool is_in_table = type_child(&self->snapshot->schema.root, column->name);
    error_write(error, ERROR_DATA,
                "the column %s has gone from %.400s, and the log does not show what that made of "
                "the rows; give it the new type with %s, or load a new table from a snapshot",
                phrase_quoted(column->name).text, buffer_text(&types),
                is_in_table ? "etable alter --type and --rewrite" : "--schema");
    buffer_release(&types);
    return false;
}

bool into_columns_check_types(struct into_columns *self, bool is_in_order, struct error *error)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i]->in_after == self->last_after &&
            !check_type(self, self->items[i], is_in_order, error))
            return false;
    return true;
}

/* A type that the user has chosen stays for as long as the source's does. */
static void follow_type(struct into_columns *self, struct into_column *column)
{
    const struct data_type *stated = &column->stated.type;
    const struct shape *header = self->log->context->inputs[0].first_shape;
    if (!column->wanted.is_set && header && header->delimiter) /* Cells are text, empty ones too. */
        into_columns_set_type(self, &column->wanted, &(struct data_type){.kind = TYPE_STRING});
    if (!column->stated.is_set)
        return;
    bool widens = has_new_type(column) && type_widens(&column->wanted.type, stated);
    if (!column->wanted.is_set || widens)
        column->wanted = column->stated;
    if (column->was_set_as_float && stated->kind == TYPE_DOUBLE)
        context_warn(self->log->context,
                     "%s: the column %s became a double within this run, so a value that was set "
                     "before that keeps a float's digits: 0.1, where the source has 0.100000001",
                     self->snapshot->folder, phrase_quoted(column->name).text);
    column->was_set_as_float = stated->kind == TYPE_FLOAT;
    column->source = column->stated;
}

static void follow_present(struct into_columns *self, struct into_column *column, bool names_all)
{
    bool is_added = column->presence == COLUMN_DROPPED ||
                    (column->presence == COLUMN_UNSEEN &&
                     !type_child(&self->snapshot->schema.root, column->name));
    if (is_added && names_all && self->has_rows)
        context_warn(self->log->context,
                     "%s: the column %s was added, and the log has no value for it in rows that "
                     "have not changed since; if it has a default, set that with etable update",
                     self->snapshot->folder, phrase_quoted(column->name).text);
    column->presence = COLUMN_PRESENT;
    if (!column->is_listed)
        arena_append(&self->arena, &self->listed, column->name);
    column->is_listed = true;
    follow_type(self, column);
}

/* Whether a change that lacks the column shows that the source has dropped it. A partial update may
 * also leave out a large value that has not changed, so then only a type of fixed size shows it. */
static bool is_dropped(const struct into_column *column, const struct change *change)
{
    if (!(change->flags & CHANGE_PARTIAL))
        return true;
    enum type_kind kind = column->source.type.kind;
    return column->source.is_set && kind < TYPE_STRING && kind != TYPE_DECIMAL;
}

static void follow_absent(struct into_columns *self, struct into_column *column,
                          const struct change *change)
{
    if (column->presence != COLUMN_PRESENT || !is_dropped(column, change) ||
        !into_columns_pick(self, column->name))
        return;
    column->presence = COLUMN_DROPPED;
    column->source.is_set = false;
    if (column->wanted.is_set)
        context_warn(self->log->context,
                     "%s: the column %s was dropped or renamed, and older rows still have it; "
                     "etable alter --drop removes it",
                     self->snapshot->folder, phrase_quoted(column->name).text);
}

bool into_columns_follow(struct into_columns *self, const struct change *change, bool is_in_order,
                         struct error *error)
{
    if (change->op == CHANGE_TRUNCATE && is_in_order)
        self->has_rows = false;
    if (!change->after.data)
        return true;
    if (!into_columns_check_types(self, is_in_order, error))
        return false;
    bool names_all = change->flags & CHANGE_ALL_COLUMNS;
    for (size_t i = 0; i < self->fields.count; i++) {
        size_t index = (size_t)column_binder_find(&self->names, self->fields.items[i].name, i);
        follow_present(self, self->items[index], names_all);
    }
    for (size_t i = 0; names_all && i < self->count; i++)
        if (self->items[i]->in_after != self->last_after)
            follow_absent(self, self->items[i], change);
    self->has_rows = true;
    return true;
}

/* Types from values */

static void make_room(struct into_columns *self, struct into_column *column,
                      const struct value *value)
{
    const struct data_type *type = &column->wanted.type;
    struct datum datum;
    struct data_type wider;
    struct error unused;
    if (type_is_nested(type) || datum_cast(&self->respeller.caster, type, value, &datum, &unused))
        return;
    if (column->source.is_set && type_widens(type, &column->source.type))
        wider = column->source.type;
    else if (!type_to_make_room(type, value, &wider))
        return;
    into_columns_set_type(self, &column->wanted, &wider);
    self->has_grown = true;
}

void into_columns_review(struct into_columns *self, const struct record *row)
{
    struct field_list *fields = &self->fields;
    respeller_clear(&self->respeller);
    self->respeller.caster.rounds_reals = false;
    fields_clear(fields);
    fields_add_record(fields, row);
    for (const struct field *field = fields->items; field < fields->items + fields->count;
         field++) {
        if (value_is_null(&field->value) || !into_columns_pick(self, field->name))
            continue;
        struct into_column *column = into_column_named(self, field->name);
        if (!column->wanted.is_set)
            column->wanted = column->stated;
        if (column->wanted.is_set) {
            make_room(self, column, &field->value);
            continue;
        }
        type_evidence_add(&column->evidence, &field->value);
        column->value_types |= 1U << field->value.type;
    }
}

/* A column that has had only nulls is left out, until a value shows its type. */
bool into_columns_end_review(struct into_columns *self)
{
    for (size_t i = 0; i < self->count; i++) {
        struct into_column *column = self->items[i];
        if (column->wanted.is_set || !column->value_types)
            continue;
        struct data_type type = type_evidence_choose(&column->evidence, &(struct known_type){0},
                                                     STORED_IN_TABLE, &self->arena);
        if (column->value_types & 1U << VALUE_NESTED)
            type = (struct data_type){.kind = TYPE_JSON};
        else if (column->value_types != 1U << column->evidence.first)
            type = (struct data_type){.kind = TYPE_STRING};
        into_columns_set_type(self, &column->wanted, &type);
    }
    bool has_grown = self->has_grown;
    self->has_grown = false;
    return has_grown;
}
