/* How the fields that a run matches are spelled: which keys to respell (input/key_form.h), and
 * what each file then adds to the context's record of them (operator/matching.h). */
#include "run/job.h"

#include "expr/functions/casts.h"
#include "expr/tree.h"
#include "input/typed/layout.h"
#include "operator/matching.h"

static struct slice key_name(const struct plan *plan, size_t key)
{
    return plan->request.columns[plan->request.keys[key]].name;
}

/* A key's field goes by its name in the main input. */
static struct matched_field *key_field(struct job *job, size_t key)
{
    struct context *context = &job->context;
    return matching_field(context->matching, context, MATCHED_KEY, key_name(&job->plans[0], key));
}

/* A cast to text leaves a value as its file spelled it. */
static bool fixes_spelling(const struct expr *expr)
{
    if (expr_is_call(expr, "cast") || expr_is_call(expr, "try_cast"))
        return cast_gives(expr->prepared) != GIVES_TEXT;
    return expr_is_call(expr, "strftime");
}

/* Whether the last --set of the field spells it in one way, whatever type a file has for it. */
static bool is_cast(const struct plan *plan, struct slice name)
{
    for (size_t i = plan->assignment_count; i--;) {
        const struct assignment *assignment = &plan->assignments[i];
        if (slice_equal(plan->set_edits.set.items[assignment->index], name))
            return fixes_spelling(assignment->expr);
    }
    return false;
}

static bool has_same_key(const struct job *job, size_t index)
{
    return job->plans[index].request.key_count == job->plans[0].request.key_count;
}

/* A carried table holds what the casts of earlier runs wrote. */
static bool is_key_cast(const struct job *job, size_t key)
{
    for (size_t i = 0; i < job->context.description.input_count; i++)
        if (has_same_key(job, i) && !job->context.inputs[i].settings->is_carried &&
            !is_cast(&job->plans[i], key_name(&job->plans[i], key)))
            return false;
    return true;
}

static bool may_respell(const struct job *job)
{
    for (size_t i = 0; i < job->context.description.input_count; i++)
        if (job->plans[i].request.keeps_key_text)
            return false;
    return true;
}

void job_load_matching(struct job *job)
{
    struct context *context = &job->context;
    for (size_t key = 0; key < job->plans[0].request.key_count; key++)
        key_field(job, key);
    if (context->is_resumed)
        matching_load(context->matching, context, job->saved_matching,
                      context->description.state.config.folder);
}

void job_choose_key_forms(struct job *job, struct key_form *surveyed)
{
    struct context *context = &job->context;
    bool respells = false;
    for (size_t key = 0; key < job->plans[0].request.key_count; key++) {
        struct key_form *form = &surveyed[key];
        struct key_form stored = key_field(job, key)->form;
        if (context_has_state(context) && is_key_cast(job, key)) {
            form->is_mixed = false;
        } else if (stored.kind > KEY_TEXT && form->kind <= stored.kind) {
            /* Stored keys cannot be respelled, so the new ones are spelled as those are. */
            bool differs = !key_form_equal(*form, stored);
            *form = stored;
            form->is_mixed = differs;
        }
        respells |= form->is_mixed;
    }
    if (!respells || !may_respell(job))
        return;
    for (size_t i = 0; i < context->description.input_count; i++)
        if (has_same_key(job, i))
            job->plans[i].key_forms = surveyed;
}

bool job_respells_times(const struct job *job)
{
    const struct plan *plan = &job->plans[0];
    for (size_t key = 0; plan->key_forms && key < plan->request.key_count; key++)
        if (plan->key_forms[key].is_mixed && plan->key_forms[key].kind > KEY_NUMBER)
            return true;
    return false;
}

void job_match_file(struct job *job, size_t index, const struct batch *batch)
{
    struct context *context = &job->context;
    struct matching *matching = context->matching;
    const struct plan *plan = &job->plans[index];
    const struct data_type *columns = batch->part ? batch->part->layout->columns : NULL;
    for (size_t key = 0; has_same_key(job, index) && key < plan->request.key_count; key++) {
        struct key_form form = key_form_of(columns, key_name(plan, key));
        if (plan->key_forms)
            form = key_form_after(plan->key_forms[key], form);
        if (!is_key_cast(job, key))
            matching_see(matching, context, key_field(job, key), form, batch->file->name);
    }
    for (size_t i = 0; i < matching->count; i++) {
        struct matched_field *field = &matching->items[i];
        if (field->role == MATCHED_VALUE && field->input == index && !is_cast(plan, field->name))
            matching_see(matching, context, field, key_form_of(columns, field->name),
                         batch->file->name);
    }
}
