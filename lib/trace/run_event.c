/* From a run's notes to its event. A field is followed back through --set, a change log's envelope
 * and --unwrap, to the field of each file that has it. */
#include "trace/notes.h"

#include "base/machine.h"
#include "input/place.h"
#include "output/gatherer.h"

/* One column of one output, on its way back to the inputs. */
struct tracing {
    struct recorder *recorder;
    json_t *event, *output;
    struct event_index *index;
    struct slice column;
    enum dependency dependency;
    bool masks;
    struct arena *arena;
    bool *is_explained; /* If not NULL, it is set once the column's origin has been found. */
};

/* An input that is only declared has no plan, and is taken to be read as the first one is. */
static size_t planned_input(const struct recorder *recorder, size_t index)
{
    return index < recorder->run.input_count ? index : 0;
}

static json_t *dataset_of(const struct tracing *tracing, const char *list, const json_t *place)
{
    return event_dataset(tracing->index, tracing->event, list,
                         tree_text_at(place, "namespace").data, tree_text_at(place, "name"));
}

static json_t *add_dataset(const struct tracing *tracing, const char *list, json_t *place,
                           uint64_t rows)
{
    json_t *dataset = dataset_of(tracing, list, place), *facet = event_facet(dataset, EVENT_FACET);
    json_object_update(facet, place);
    json_object_del(facet, "namespace");
    json_object_del(facet, "name");
    if (slice_equal(tree_text_at(place, "namespace"), SLICE(PLACE_PIPE)))
        json_object_set_new(facet, "rows",
                            json_integer(tree_integer_at(facet, "rows", 0) + (json_int_t)rows));
    return dataset;
}

/* The member of `names` that is `path`, in any case, or that it leads through; or no data. */
static struct slice name_in(json_t *names, struct slice path)
{
    const json_t *member;
    if (json_object_getn(names, path.data, path.size))
        return path;
    EACH_MEMBER (names, member)
        if (plan_set_reaches(MEMBER_NAME, path, true))
            return MEMBER_NAME;
    return (struct slice){0};
}

static struct slice joined(struct arena *arena, struct slice head, const char *joint,
                           struct slice tail)
{
    char *text = arena_alloc(arena, head.size + strlen(joint) + tail.size);
    return slice_between(text,
                         slice_copy(slice_copy(slice_copy(text, head), slice_of(joint)), tail));
}

static void note_explained(const struct tracing *tracing)
{
    if (tracing->is_explained)
        *tracing->is_explained = true;
}

/* Notes that the traced column depends on `field`. Where a header has email twice, whatever depends
 * on the second, email_2, depends on email too, so that it gets the tags of that name. */
static void add_dependency(const struct tracing *tracing, const struct noted_input *input,
                           struct slice field)
{
    const json_t *dataset = dataset_of(tracing, "inputs", input->place);
    struct slice repeat = name_in(input->repeats, field);
    event_add_dependency(tracing->index, tracing->output, tracing->column, dataset, field,
                         tracing->dependency, tracing->masks);
    if (repeat.data)
        event_add_dependency(tracing->index, tracing->output, tracing->column, dataset,
                             tree_text(json_object_getn(input->repeats, repeat.data, repeat.size)),
                             tracing->dependency, tracing->masks);
    note_explained(tracing);
}

/* Under --unwrap a field may come from inside the wrapper or from beside it. The recorder sees only
 * a few records as they were read, and others may have the field on the other side. So that side
 * is noted too, as a conditional dependency, which is enough for a tag to follow. */
static void trace_unwrapped(struct tracing tracing, const struct noted_input *input,
                            struct slice field, const char *wrapper)
{
    const struct slice suffix = SLICE("_envelope");
    struct slice inner = joined(tracing.arena, slice_of(wrapper), ".", field);
    struct slice name = name_in(input->watch.names, field), stem = name;
    while (slice_ends_with(stem, suffix)) {
        stem.size -= suffix.size;
        add_dependency(&tracing, input,
                       joined(tracing.arena, stem, "", slice_from(field, name.size)));
    }
    if (stem.size < name.size)
        tracing.dependency = MAX(tracing.dependency, DEPENDENCY_CONDITIONAL);
    bool is_outside = name_in(input->envelope, field).data &&
                      !slice_equal(field, slice_of(wrapper)) &&
                      !name_in(input->unwrapped, joined(tracing.arena, field, "", suffix)).data;
    add_dependency(&tracing, input, is_outside ? field : inner);
    tracing.dependency = MAX(tracing.dependency, DEPENDENCY_CONDITIONAL);
    add_dependency(&tracing, input, is_outside ? inner : field);
}

/* Whether the records have `field` beside the one that --set gives this `name`. JSON may have both
 * email and EMAIL, and any record may have both user and a field that is called user.email. */
static bool survives_set(const struct noted_input *input, struct slice field, struct slice name)
{
    const json_t *member;
    if (!json_object_getn(input->watch.names, name.data, name.size))
        return false;
    EACH_MEMBER (input->watch.names, member)
        if (!slice_equal(MEMBER_NAME, name) && plan_set_reaches(MEMBER_NAME, field, false))
            return true;
    return false;
}

/* The field of --filename repeats the values in the names of its folders. */
static void trace_path(struct tracing tracing, const struct noted_input *input)
{
    const json_t *member;
    tracing.dependency = MAX(tracing.dependency, DEPENDENCY_TRANSFORMATION);
    EACH_MEMBER (input->in_paths, member)
        add_dependency(&tracing, input, MEMBER_NAME);
}

/* Follows `field` back through the first `before` assignments of --set, the last one first. */
static void trace_field(struct tracing tracing, const struct noted_input *input, struct slice field,
                        size_t before)
{
    size_t index = planned_input(tracing.recorder, input->input);
    const struct input_facts *owner = &tracing.recorder->run.inputs[index];
    const struct plan *plan = &tracing.recorder->run.plans[index];
    while (before--) {
        struct slice name = plan->set_edits.set.items[plan->assignments[before].index];
        const struct expr *expr = plan->assignments[before].expr;
        if (!plan_set_reaches(name, field, true))
            continue;
        note_explained(&tracing);
        if (survives_set(input, field, name))
            trace_field(tracing, input, field, before);
        struct slice copied = expr_field_name(expr);
        if (copied.data) {
            struct slice source = joined(tracing.arena, copied, "", slice_from(field, name.size));
            trace_field(tracing, input, source, before);
            return;
        }
        bool *used = arena_zeroed(tracing.arena, plan->scanned.count * sizeof *used);
        expr_mark_fields(expr, used + plan->request.count);
        tracing.dependency = MAX(tracing.dependency, DEPENDENCY_TRANSFORMATION);
        for (size_t i = 0; i < plan->scanned.count; i++)
            if (used[i])
                trace_field(tracing, input, plan->scanned.items[i], before);
        return;
    }
    const char *filename = owner->settings->filename;
    if (filename && slice_equal_ignoring_case(field, slice_of(filename)))
        trace_path(tracing, input);
    if (text_list_find(tracing.recorder->generated, field) >= 0) {
        note_explained(&tracing);
        return;
    }
    struct slice name = name_in(input->watch.names, field);
    if (slice_equal(field, SLICE(EVERY_COLUMN)) || !json_object_size(input->watch.names))
        add_dependency(&tracing, input, field);
    else if (name.data && owner->settings->unwrap)
        trace_unwrapped(tracing, input, field, owner->settings->unwrap);
    else if (name.data)
        add_dependency(&tracing, input,
                       joined(tracing.arena, name, "", slice_from(field, name.size)));
}

/* The first of the `paths`, which end with NULL, that the input has; or NULL. */
static const char *first_present(const struct noted_input *input, const char *const *paths)
{
    while (*paths && !name_in(input->watch.names, slice_of(*paths)).data)
        paths++;
    return *paths;
}

/* Where a change log keeps its rows. One that has only deletes may have only their old rows. */
static const char *envelope_of(const struct recorder *recorder, const struct noted_input *input)
{
    static const char *const old_rows[] = {"before", "identity", NULL};
    if (!recorder->envelopes || !*recorder->envelopes)
        return NULL;
    const char *envelope = first_present(input, recorder->envelopes);
    return envelope ? envelope : first_present(input, old_rows);
}

/* The state of a run with a right side holds whole records of both sides, which no output need have
 * shown yet. So its columns are not the output's, but _left and _right, with the fields inside. */
static bool has_right_side(const struct recorder *recorder)
{
    return recorder->run.input_count > 1 && recorder->run.inputs[1].settings->is_right;
}

static struct slice column_of_side(struct arena *arena, size_t index, struct slice field)
{
    struct slice side = index ? SLICE("_right") : SLICE("_left");
    return slice_equal(field, SLICE(EVERY_COLUMN)) ? side : joined(arena, side, ".", field);
}

static void trace_input(const struct tracing *tracing, size_t index, struct slice field,
                        bool is_of_row)
{
    const struct recorder *recorder = tracing->recorder;
    const struct plan *plan = &recorder->run.plans[planned_input(recorder, index)];
    bool may_be_wrapped = is_of_row && !index && !slice_equal(field, SLICE(EVERY_COLUMN));
    for (const struct noted_input *input = recorder->inputs; input; input = input->next) {
        if (input->is_state && has_right_side(recorder))
            add_dependency(tracing, input, column_of_side(tracing->arena, index, field));
        bool is_empty = !json_object_size(input->watch.names) && !input->is_declared;
        if (input->input != index || input->is_state || is_empty)
            continue;
        const char *envelope = may_be_wrapped ? envelope_of(recorder, input) : NULL;
        trace_field(*tracing, input,
                    envelope ? joined(tracing->arena, slice_of(envelope), ".", field) : field,
                    plan->request.computes ? 0 : plan->assignment_count);
    }
}

/* `below` is the rest of a path into the column. Returns whether the column masks its namesake. */
static bool trace_declared(struct tracing tracing, const struct dependencies_of_column *list,
                           struct slice below)
{
    bool masks_itself = false;
    for (const struct noted_dependency *noted = list ? list->first : NULL; noted;
         noted = noted->next) {
        tracing.dependency = noted->dependency;
        tracing.masks = noted->masks;
        masks_itself |= noted->masks && slice_equal(noted->field, list->key.bytes);
        struct slice path = noted->dependency == DEPENDENCY_IDENTITY ? below : SLICE("");
        trace_input(&tracing, noted->input, joined(tracing.arena, noted->field, "", path), true);
    }
    return masks_itself;
}

static const struct dependencies_of_column *declared_for(const struct recorder *recorder,
                                                         struct slice column)
{
    struct map_key key = map_key_of(column);
    return map_find(&recorder->columns, &key);
}

static void depend_on_whole_inputs(struct tracing tracing)
{
    tracing.dependency = DEPENDENCY_TRANSFORMATION;
    for (const struct noted_input *input = tracing.recorder->inputs; input; input = input->next)
        add_dependency(&tracing, input, SLICE(EVERY_COLUMN));
}

/* Traces a column that passes through from the inputs. If no input is seen to have it, it is taken
 * to come from all of their columns: otherwise it would pass for a constant, which no tag
 * reaches. */
static void trace_passed(struct tracing tracing, const struct noted_output *noted,
                         bool is_explained)
{
    bool is_dead_letters = noted->role == ROLE_DEAD_LETTERS;
    tracing.is_explained = &is_explained;
    for (size_t i = 0; i < tracing.recorder->run.input_count; i++)
        if (tracing.recorder->passes[i] || is_dead_letters)
            trace_input(&tracing, i, tracing.column, !is_dead_letters);
    if (!is_explained && noted->sink && noted->sink->sink.rows)
        depend_on_whole_inputs(tracing);
}

/* `name` is the field of the rows that the column is, or is inside. */
static void trace_column(struct tracing tracing, const struct noted_output *noted,
                         struct slice name, bool is_of_record)
{
    const struct recorder *recorder = tracing.recorder;
    bool is_dead_letters = noted->role == ROLE_DEAD_LETTERS;
    event_add_field(tracing.output, tracing.column);
    event_add_column(tracing.output, tracing.column);
    if (noted->sink && &noted->sink->sink == *tracing.recorder->run.rejects) {
        tracing.masks = recorder->hides_values;
        if (!slice_equal(name, SLICE("file")) && !slice_equal(name, SLICE("line")))
            depend_on_whole_inputs(tracing);
        return;
    }
    const struct dependencies_of_column *declared =
        is_dead_letters && is_of_record ? NULL : declared_for(recorder, name);
    bool is_masked = trace_declared(tracing, declared, slice_from(tracing.column, name.size));
    bool is_absent = !json_object_getn(noted->watch.names, name.data, name.size);
    bool has_state = false;
    for (const struct noted_input *input = recorder->inputs; input; input = input->next)
        has_state |= input->is_state;
    bool is_renamed = declared && text_list_find(recorder->lost_names, name) >= 0;
    if (is_of_record && !is_masked && !is_renamed)
        trace_passed(tracing, noted, declared || is_absent || has_state);
    for (const struct noted_input *input = recorder->inputs; input; input = input->next)
        if (input->is_state && !is_dead_letters && !noted->is_state && !has_right_side(recorder))
            add_dependency(&tracing, input, tracing.column);
}

/* What was declared under another name than its column's: in another case, as a CSV header allows,
 * or inside it, as with _partial.amount, where an operator packs several things into one field. */
static void trace_inner_columns(struct tracing tracing, json_t *columns)
{
    const struct recorder *recorder = tracing.recorder;
    for (size_t i = 0; i < recorder->declared.count; i++) {
        struct slice column = recorder->declared.items[i];
        tracing.column = column;
        if (!json_object_getn(columns, column.data, column.size) && name_in(columns, column).data)
            trace_declared(tracing, declared_for(recorder, column), SLICE(""));
    }
}

static void trace_rows(struct tracing tracing)
{
    tracing.column = ALL_ROWS;
    trace_declared(tracing, &tracing.recorder->all_rows, SLICE(""));
    tracing.dependency = DEPENDENCY_FILTER;
    for (size_t i = 0; i < tracing.recorder->run.input_count; i++) {
        const struct plan *plan = &tracing.recorder->run.plans[i];
        bool *used = arena_zeroed(tracing.arena, plan->scanned.count * sizeof *used);
        for (size_t j = 0; plan->scanned.count && j < plan->condition_count; j++)
            if (plan->conditions[j])
                expr_mark_fields(plan->conditions[j], used + plan->request.count);
        if (plan->explode.data)
            used[plan->explode_column] = true;
        for (size_t j = 0; j < plan->scanned.count; j++)
            if (used[j])
                trace_input(&tracing, i, plan->scanned.items[j], false);
    }
}

static void add_made_names(json_t *names, struct text_list made)
{
    for (size_t i = 0; i < made.count; i++)
        json_object_setn_new_nocheck(names, made.items[i].data, made.items[i].size, json_false());
}

/* With no rows, an output still has the columns that it would have had. */
static void guess_names(const struct recorder *recorder, const struct noted_output *noted)
{
    const struct row_form *form = &noted->sink->form;
    for (const struct noted_input *input = recorder->inputs; form->has_record && input;
         input = input->next)
        if (input->input < recorder->run.input_count && recorder->passes[input->input])
            json_object_update(noted->watch.names, input->watch.names);
    for (size_t i = 0; form->has_record && i < recorder->lost_names.count; i++)
        json_object_deln(noted->watch.names, recorder->lost_names.items[i].data,
                         recorder->lost_names.items[i].size);
    if (form->has_record)
        add_made_names(noted->watch.names, recorder->new_names);
    add_made_names(noted->watch.names, form->edits->set);
}

static void trace_columns(struct tracing tracing, const struct noted_output *noted, json_t *names,
                          struct text_list picked)
{
    const json_t *origin;
    for (size_t i = 0; i < picked.count; i++) {
        tracing.column = picked.items[i];
        struct slice name = name_in(names, tracing.column);
        bool is_of_record = !json_is_false(json_object_getn(names, name.data, name.size));
        trace_column(tracing, noted, name.data ? name : tracing.column, is_of_record);
    }
    EACH_MEMBER (picked.count ? NULL : names, origin) {
        tracing.column = MEMBER_NAME;
        trace_column(tracing, noted, tracing.column, json_is_true(origin));
    }
    trace_inner_columns(tracing, names);
    trace_rows(tracing);
}

static void describe_state_of_sides(struct tracing tracing)
{
    const struct recorder *recorder = tracing.recorder;
    for (size_t i = 0; i < recorder->run.input_count; i++) {
        struct slice side = column_of_side(tracing.arena, i, SLICE(EVERY_COLUMN));
        event_add_field(tracing.output, side);
        event_add_column(tracing.output, side);
    }
    for (const struct noted_input *input = recorder->inputs; input; input = input->next) {
        const json_t *member;
        EACH_MEMBER (input->watch.names, member) {
            tracing.column = column_of_side(tracing.arena, input->input, MEMBER_NAME);
            trace_field(tracing, input, MEMBER_NAME,
                        recorder->run.plans[input->input].assignment_count);
        }
    }
}

/* State holds what the main outputs do, and may hold any field of the records that wait in it. */
static void describe_state(struct tracing tracing, const struct noted_output *state)
{
    const struct recorder *recorder = tracing.recorder;
    for (const struct noted_output *other = recorder->outputs; other; other = other->next)
        if (other->role == ROLE_MAIN)
            json_object_update(state->watch.names, other->watch.names);
    trace_columns(tracing, state, state->watch.names, (struct text_list){0});
}

/* After a run that was not done, only a file that was published all the same is in the event.
 * `output` is NULL for what is no sink, such as a table or a folder of state. */
static bool is_in_event(const struct output *output, enum outcome outcome)
{
    if (outcome == OUTCOME_DONE)
        return !output || output->visible;
    return output && output->target && output->visible;
}

static json_t *place_of_output(const struct output *output, const char *path)
{
    if (!output)
        return place_of_path(path);
    return output->target ? place_of_path(output->target) : place_of_descriptor(output->descriptor);
}

/* Each file that has appeared is a dataset. It has the partition's columns too, as its readers do.
 */
static void add_partitions(struct tracing tracing, const struct noted_output *noted)
{
    const struct gatherer *gatherer = noted->sink->gatherer;
    for (size_t i = 0; i < gatherer->published; i++) {
        json_t *place = place_of_path(gatherer->files[i].path);
        tracing.output = add_dataset(&tracing, "outputs", place, gatherer->files[i].rows);
        json_decref(place);
        trace_columns(tracing, noted, noted->watch.names, noted->sink->pick);
    }
}

static void add_output(struct tracing tracing, const struct noted_output *noted,
                       enum outcome outcome)
{
    if (noted->sink && noted->sink->gatherer && noted->sink->gatherer->has_partitions) {
        add_partitions(tracing, noted);
        return;
    }
    const struct output *output = noted->sink ? noted->sink->output : NULL;
    if (!is_in_event(output, outcome))
        return;
    json_t *place = place_of_output(output, noted->path);
    if (noted->before)
        json_object_set(place, "after", json_object_get(noted->before, "stamp"));
    if (noted->keeps_old)
        json_object_set_new(place, "after", json_string(""));
    if (!output) {
        json_object_del(place, "stamp");
        json_object_set_new(place, "began", json_integer(tracing.recorder->began / MILLISECOND));
        json_object_set_new(place, "ended", json_integer(machine_wall_clock() / MILLISECOND));
    }
    tracing.output = add_dataset(&tracing, "outputs", place, output ? noted->sink->sink.rows : 0);
    json_decref(place);
    if (noted->is_state && has_right_side(tracing.recorder))
        describe_state_of_sides(tracing);
    else if (noted->is_state)
        describe_state(tracing, noted);
    else
        trace_columns(tracing, noted, noted->watch.names,
                      output ? noted->sink->pick : (struct text_list){0});
}

static void add_input(const struct tracing *tracing, const struct noted_input *input)
{
    const struct recorder *recorder = tracing->recorder;
    const struct input_facts *owner = &recorder->run.inputs[planned_input(recorder, input->input)];
    const struct plan *plan = &recorder->run.plans[planned_input(recorder, input->input)];
    json_t *dataset = add_dataset(tracing, "inputs", input->place, input->rows),
           *names = owner->settings->unwrap ? input->envelope : input->watch.names;
    const json_t *member;
    /* Where lines are passed over, the header may be among them, and a record taken for it. */
    if (plan->dialect.skip || plan->dialect.comments.count)
        json_object_set_new(event_facet(dataset, EVENT_FACET), "skipped", json_true());
    if (plan->dialect.header.count || plan->dialect.pattern)
        json_object_set_new(event_facet(dataset, EVENT_FACET), "renamed", json_true());
    if (input->is_picked || json_object_get(json_object_get(dataset, "facets"), "schema"))
        return;
    EACH_MEMBER (names, member)
        if (SAME_MEMBER_OF(input->envelope) || text_list_find(plan->set_edits.set, MEMBER_NAME) < 0)
            event_add_field(dataset, MEMBER_NAME);
}

static const char *event_type_of(enum outcome outcome)
{
    if (outcome == OUTCOME_DONE)
        return "COMPLETE";
    return outcome == OUTCOME_INTERRUPTED ? "ABORT" : "FAIL";
}

json_t *trace_event(struct recorder *recorder, enum outcome outcome)
{
    struct slice job = slice_of(recorder->run.tool ? recorder->run.tool : "");
    struct event_index index = {0};
    struct tracing tracing = {.recorder = recorder,
                              .index = &index,
                              .event = event_new(job, event_type_of(outcome)),
                              .arena = &recorder->arena};
    for (const struct noted_input *input = recorder->inputs; input; input = input->next)
        add_input(&tracing, input);
    for (const struct noted_output *output = recorder->outputs; output; output = output->next)
        if (output->sink && !output->sink->sink.rows && outcome != OUTCOME_FAILED)
            guess_names(recorder, output);
    for (const struct noted_output *output = recorder->outputs; output; output = output->next)
        add_output(tracing, output, outcome);
    event_index_release(&index);
    return tracing.event;
}

/* An input that mask has refused may lack its header, so that the names of its columns are
 * values. */
static void drop_input_schemas(json_t *event)
{
    const json_t *inputs = json_object_get(event, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++)
        json_object_del(json_object_get(json_array_get(inputs, i), "facets"), "schema");
}

bool recorder_finish(struct recorder *recorder, enum outcome outcome, struct error *error)
{
    if (!recorder || !recorder->path)
        return true;
    struct buffer line = {0};
    json_t *event = trace_event(recorder, outcome);
    if (recorder->hides_values && outcome != OUTCOME_DONE)
        drop_input_schemas(event);
    tree_write(&line, event);
    buffer_add_byte(&line, '\n');
    bool appended = events_append(recorder->descriptor, buffer_slice(&line), recorder->path, error);
    json_decref(event);
    buffer_release(&line);
    return appended;
}
