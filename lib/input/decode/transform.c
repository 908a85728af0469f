/* What happens to a record between scanning and parsing its cells. */
#include "input/decode/admit.h"

#include "input/assign.h"
#include "input/op_field.h"
#include "input/rewrite.h"

_Static_assert((int)RUN_MOST_RECORDS <= (int)EXPR_MOST_RUN, "a run is evaluated at once");

bool transform_is_needed(const struct plan *plan, const struct batch *batch)
{
    return plan->assignment_count || plan->condition_count || plan->dialect.nulls.count ||
           plan->request.computed_count || plan->trails ||
           batch->file->listed->constants.names.count;
}

/* The CSV scanner knows --null through the shape; JSON's strings are checked here. */
static void apply_nulls(struct decoder *decoder, struct entry *entry)
{
    const struct plan *plan = decoder->plan;
    if ((plan->writes_parquet || plan->request.merges_fields) && decoder_needs_text(decoder))
        rewrite_null_markers(decoder, entry);
    for (size_t i = 0; i < plan->scanned.count; i++) {
        struct value *value = &entry->cells[i].value;
        if (!value_is_null(value) && is_null_marker(plan->dialect.nulls, value_spelling(value)))
            value->type = VALUE_NULL;
    }
}

static bool compute_columns(struct decoder *decoder, struct entry *entry, struct error *error)
{
    const struct plan *plan = decoder->plan;
    for (size_t i = 0; i < plan->request.computed_count; i++) {
        struct value *value = &entry->cells[plan->request.computed[i].column].value;
        if (!expr_evaluate(plan->computed[i], &decoder->context, value, error))
            return false;
    }
    return true;
}

static inline bool test_conditions(struct decoder *decoder, bool *kept, struct error *error)
{
    const struct plan *plan = decoder->plan;
    for (size_t i = 0; i < plan->condition_count && *kept; i++)
        if (!expr_test(plan->conditions[i], &decoder->context, kept, error))
            return false;
    return true;
}

/* The row that a change replaces may have passed the conditions, so the change is never dropped. */
static bool filter_change(struct decoder *decoder, struct entry *entry, struct error *error)
{
    struct value *op = &entry->cells[decoder->plan->request.op_column].value;
    bool passes = true;
    if (!op_is(op, 'd') && !test_conditions(decoder, &passes, error))
        return false;
    if (!passes && !op_is(op, 'u')) {
        value_error(op, "is not c, u or d; correct it with --set, or add --ignore-op", error);
        return error_prefix(error, "_op: ");
    }
    if (decoder->plan->assignment_count)
        assign_record(decoder, entry);
    if (!passes)
        rewrite_as_delete(decoder, entry);
    return true;
}

/* What is left to do once a record has passed the conditions. */
static bool finish_kept(struct decoder *decoder, struct entry *entry, struct error *error)
{
    const struct plan *plan = decoder->plan;
    if (plan->request.computes && !assign_cells(decoder, entry, error))
        return false;
    if (!compute_columns(decoder, entry, error))
        return false;
    if (plan->assignment_count && !plan->request.computes)
        assign_record(decoder, entry);
    return true;
}

static bool transform(struct decoder *decoder, struct entry *entry, bool *kept, struct error *error)
{
    const struct plan *plan = decoder->plan;
    if (plan->dialect.nulls.count && !entry->record.shape->delimiter)
        apply_nulls(decoder, entry);
    decoder->context.fields = entry->cells + plan->request.count;
    bool computes = plan->request.computes;
    if (plan->request.skips_changes && !op_is_fact(&entry->cells[plan->request.op_column].value))
        return true;
    if (plan->assignment_count && !computes && !assign_cells(decoder, entry, error))
        return false;
    if (plan->request.keeps_changes && !op_is_fact(&entry->cells[plan->request.op_column].value))
        return filter_change(decoder, entry, error);
    if (!test_conditions(decoder, kept, error))
        return false;
    return !*kept || finish_kept(decoder, entry, error);
}

bool transform_record(struct decoder *decoder, struct batch *batch, struct entry *entry, bool *kept,
                      struct error *error)
{
    if (batch->file->listed->constants.names.count) {
        constants_set_cells(&decoder->adder, entry);
        if (decoder_needs_text(decoder))
            constants_set_text(&decoder->adder, &entry->record);
    }
    if (UNLIKELY(decoder->plan->trails))
        clock_watcher_begin_record(&decoder->watcher, batch, entry);
    if (!transform(decoder, entry, kept, error))
        return false;
    if (UNLIKELY(decoder->plan->trails))
        clock_watcher_see_unread(&decoder->watcher, *kept);
    decoder->has_kept_in_block |= *kept;
    return true;
}

/* Whether the runtime reads the cell of a record that --where drops. */
static bool is_read_anyway(const struct request *request, size_t cell)
{
    bool reads_op = request->skips_changes || request->keeps_changes;
    return (reads_op && cell == request->op_column) ||
           (request->follows_watermark && cell == request->watermark_column);
}

/* The records for which every assignment has given a number. */
static uint64_t assign_in_run(struct decoder *decoder, const struct expr_run *fields)
{
    const struct plan *plan = decoder->plan;
    uint64_t known = UINT64_MAX;
    for (size_t i = 0; i < plan->assignment_count && known; i++) {
        const struct assignment *set = &plan->assignments[i];
        known &= expr_compute_run(set->expr, fields, &decoder->set_numbers[i]);
        for (size_t j = 0; j < set->cell_count; j++) {
            size_t cell = set->cells[j].index;
            if (!set->cells[j].has_same_name || is_read_anyway(&plan->request, cell))
                return 0;
            if (cell >= plan->request.count)
                decoder->set_variables[cell - plan->request.count] = &decoder->set_numbers[i];
        }
    }
    return known;
}

static uint64_t facts_in_run(const struct request *request, const struct run *run)
{
    uint64_t facts = run_all(run);
    for (size_t i = 0; (request->skips_changes || request->keeps_changes) && i < run->count; i++)
        if (UNLIKELY(!op_is_fact(&run_entry(run, i)->cells[request->op_column].value)))
            facts ^= UINT64_C(1) << i;
    return facts;
}

struct run_verdict transform_run(struct decoder *decoder, const struct batch *batch,
                                 const struct run *run)
{
    const struct plan *plan = decoder->plan;
    struct run_verdict verdict = {0};
    bool nulls_are_pending = plan->dialect.nulls.count && batch->file->dialect.syntax != SYNTAX_CSV;
    if (nulls_are_pending || plan->trails || batch->file->listed->constants.names.count)
        return verdict;
    memset(decoder->set_variables, 0, (plan->scanned.count - plan->request.count) * sizeof(void *));
    struct expr_run fields = {.first = run_entry(run, 0)->cells + plan->request.count,
                              .stride = run->stride,
                              .count = run->count,
                              .assigned = decoder->set_variables,
                              .context = &decoder->context};
    verdict.passed = facts_in_run(&plan->request, run);
    if (!plan->request.computes)
        verdict.passed &= assign_in_run(decoder, &fields);
    for (size_t i = 0; i < plan->condition_count && verdict.passed; i++) {
        struct expr_truths truths = expr_test_run(plan->conditions[i], &fields, verdict.passed);
        verdict.dropped |= truths.no;
        verdict.passed = truths.yes;
    }
    if (plan->assignment_count)
        return verdict;
    verdict.finished = verdict.passed;
    for (size_t i = 0; i < plan->request.computed_count; i++) {
        struct cell *cell = &run_entry(run, 0)->cells[plan->request.computed[i].column];
        verdict.finished =
            expr_evaluate_run(plan->computed[i], &fields, verdict.finished, &cell->value);
    }
    return verdict;
}

bool transform_passed(struct decoder *decoder, struct entry *entry, size_t index,
                      struct error *error)
{
    const struct plan *plan = decoder->plan;
    decoder->context.fields = entry->cells + plan->request.count;
    for (size_t i = 0; i < plan->assignment_count && !plan->request.computes; i++) {
        const struct assignment *set = &plan->assignments[i];
        struct value value =
            expr_spell_number(&decoder->set_numbers[i], index, decoder->context.arena);
        decoder->set_values[set->index] = value;
        for (size_t j = 0; j < set->cell_count; j++)
            entry->cells[set->cells[j].index].value = value;
    }
    if (!finish_kept(decoder, entry, error))
        return false;
    decoder->has_kept_in_block = true;
    return true;
}
