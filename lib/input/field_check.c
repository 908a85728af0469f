#include "input/field_check.h"

#include "input/constants.h"

/* A name that is itself asked for is no misspelling of another. */
static struct nearest nearest_unused(const struct plan *plan, struct slice name,
                                     struct text_list header)
{
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < header.count; i++)
        if (text_list_find(plan->expected, header.items[i]) < 0)
            nearest_offer(&nearest, header.items[i]);
    return nearest;
}

void field_check_trace(const struct plan *plan, struct slice name, struct error *error)
{
    int index = text_list_find(plan->request.written, name);
    if (index >= 0)
        error_write_note(error, "%s asks for it", plan->request.places.items[index].data);
}

void field_check_advise(const struct plan *plan, struct slice name, struct error *error)
{
    int index = text_list_find(plan->request.doubted, name);
    if (index >= 0)
        error_write_note(error, "%s", plan->request.advice.items[index].data);
}

static void explain_missing_column(struct slice name, const struct nearest *nearest,
                                   struct text_list header, bool in_expression, struct error *error)
{
    if (nearest_is_slip(nearest))
        error_write(error, ERROR_DATA, "no column %s%s", phrase_quoted(name).text,
                    nearest_advice(nearest).text);
    else if (in_expression)
        error_write(error, ERROR_DATA,
                    "no column %s%s. In an expression, text goes in single quotes",
                    phrase_quoted(name).text, nearest_advice(nearest).text);
    else
        error_write(error, ERROR_DATA,
                    "no column %s among the %zu in the header%s. If that is not the header, see "
                    "--from, --delimiter, --header and --skip",
                    phrase_quoted(name).text, header.count, nearest_advice(nearest).text);
}

/* The shell expands a glob that is not quoted, and the tool then sees only the files. */
static void suggest_folder(const struct source_file *file, struct slice name, struct error *error)
{
    struct buffer folder = {0};
    buffer_printf(&folder, "%.*s=", SLICE_ARGS(name));
    if (!file->listed->was_found && strstr(file->name, buffer_text(&folder)))
        error_write_note(error, "for folders to become fields, name a folder or quote the glob");
    buffer_release(&folder);
}

static bool is_in_expression(const struct plan *plan, size_t cell)
{
    return cell >= plan->request.count && !plan->unwrap_edits.drop.count &&
           !slice_equal(plan->scanned.items[cell], plan->explode);
}

bool field_check_refuse_column(const struct plan *plan, const struct source_file *file, size_t cell,
                               const struct data_type *columns, struct error *error)
{
    struct slice name = plan->scanned.items[cell];
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < columns->count; i++)
        nearest_offer(&nearest, columns->children[i].name);
    bool may_be_text = is_in_expression(plan, cell) && !nearest_is_slip(&nearest);
    error_write(error, ERROR_DATA, "no column %s%s%s", phrase_quoted(name).text,
                nearest_advice(&nearest).text,
                may_be_text ? ". In an expression, text goes in single quotes" : "");
    suggest_folder(file, name, error);
    field_check_trace(plan, name, error);
    field_check_advise(plan, name, error);
    return false;
}

bool field_check_bind_header(const struct plan *plan, struct source_file *file, struct error *error)
{
    struct dialect *dialect = &file->dialect;
    struct text_list header = dialect->shape->names;
    dialect->column_count = plan->scanned.count;
    dialect->columns = memory_alloc(plan->scanned.count * sizeof *dialect->columns);
    for (size_t i = 0; i < plan->scanned.count; i++) {
        struct slice name = plan->scanned.items[i];
        dialect->columns[i] = shape_find_column(header, name);
        if (dialect->columns[i] == NAME_AMBIGUOUS)
            return error_data(error,
                              "more than one column is called %s; name them all with --header A,B, "
                              "and --skip the lines up to this one",
                              phrase_quoted(name).text);
        if (dialect->columns[i] != NAME_ABSENT || text_list_find(plan->expected, name) < 0 ||
            constants_reach(file->listed->constants, name))
            continue;
        /* One file of several may be older than a column that is only aggregated or tested. */
        struct nearest nearest = nearest_unused(plan, name, header);
        if (plan->needs[i] >= NEED_PRESENT || plan->has_sole_file || nearest_is_slip(&nearest)) {
            explain_missing_column(name, &nearest, header, is_in_expression(plan, i), error);
            suggest_folder(file, name, error);
            field_check_trace(plan, name, error);
            field_check_advise(plan, name, error);
            return false;
        }
    }
    return true;
}

/* CloudTrail's file is one record, whose only field holds all the others. */
static void suggest_unwrap(const struct plan *plan, struct slice name,
                           const struct field_list *sample, struct error *error)
{
    if (plan && plan->dialect.is_carried)
        return;
    for (size_t i = 0; i < sample->count; i++) {
        const struct field *field = &sample->items[i];
        const struct value *value = &field->value;
        if (value->type != VALUE_NESTED || value_is_object(value) ||
            !memmem(value->data, value->size, name.data, name.size))
            continue;
        bool is_right = plan && plan->is_right;
        error_write_note(error, "%s--unwrap %.*s%s makes a record of each object in that array",
                         is_right ? "--right-exec 'eselect " : "", SLICE_ARGS(field->name),
                         is_right ? " FILE'" : "");
        return;
    }
}

bool field_check_judge(const struct plan *plan, struct slice name, enum column_need need,
                       const struct field_list *sample, struct error *error)
{
    struct nearest nearest = {.wanted = name};
    fields_offer_names(sample, &nearest);
    bool fatal = need >= NEED_PRESENT || nearest_is_slip(&nearest);
    error_write(error, ERROR_DATA, "no record has a field %s%s%s", phrase_quoted(name).text,
                fatal ? "" : ", so it was null", nearest_advice(&nearest).text);
    suggest_unwrap(plan, name, sample, error);
    return !fatal;
}

bool field_check_explain_missing(const struct plan *plan, const struct record *record,
                                 struct slice name, struct error *error)
{
    struct nearest nearest = {.wanted = name};
    struct field_list fields = {0};
    fields_add_record(&fields, record);
    fields_offer_names(&fields, &nearest);
    error_write(error, ERROR_DATA, "no such field%s", nearest_advice(&nearest).text);
    suggest_unwrap(plan, name, &fields, error);
    fields_release(&fields);
    return false;
}
