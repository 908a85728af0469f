#include "ops/salt/salt.h"

#include <stdlib.h>

#include "operator/output/column_types.h"
#include "ops/salt/placement.h"
#include "ops/salt/plan_file.h"
#include "ops/salt/report.h"
#include "ops/salt/split.h"
#include "trace/recorder.h"
#include "value/key.h"

static struct slice names[] = {{"_salt", 5}, {"_partition", 10}};
static const struct row_edits adding = {.set = {names, COUNT_OF(names)}},
                              stripping = {.drop = {names, COUNT_OF(names)}};

struct salter {
    struct stream_operator base;
    struct context *context;
    const struct salt_config *config;
    struct salt_plan plan;
    struct census census;
    struct salt_loads loads;
    const struct row_edits *edits;
    struct sink *main; /* NULL with --split. */
    struct split split;
    struct buffer *saved_plan;
    struct buffer digits[COUNT_OF(names)];
    struct buffer spelled_key;
    struct arena scratch;
    uint64_t *hot_keys, *warm_keys, *copies;
};

static struct value number_in(struct buffer *digits, size_t number)
{
    digits->size = 0;
    buffer_add_integer(digits, (int64_t)number);
    return value_of(VALUE_NUMBER, buffer_slice(digits));
}

static bool send_to(struct salter *self, const struct record *record, size_t salt, size_t partition,
                    struct error *error)
{
    self->loads.salted[partition]++;
    if (self->config->report)
        return true;
    struct value values[] = {number_in(&self->digits[0], salt),
                             number_in(&self->digits[1], partition)};
    struct row row = {.edits = self->edits, .values = values, .first = record};
    return self->main ? sink_write(self->main, &row, error)
                      : split_write(&self->split, partition, &row, error);
}

static bool route(struct salter *self, const struct record *record, const struct map_key *key,
                  struct error *error)
{
    struct listed_key *listed = salt_plan_find(&self->plan, key);
    if (self->config->report)
        self->loads.unsalted[salt_plan_home(&self->plan, key->bytes)]++;
    if (!listed)
        return send_to(self, record, 0, salt_plan_home(&self->plan, key->bytes), error);
    size_t first = self->config->replicate ? 0 : listed_key_next_salt(listed),
           count = self->config->replicate ? listed->count : 1;
    listed->records++;
    *self->copies += count - 1;
    for (size_t salt = first; salt < first + count; salt++) {
        listed->salts[salt].rows++;
        if (!send_to(self, record, salt, listed->salts[salt].partition, error))
            return false;
    }
    return true;
}

static bool has_nested_key(struct salter *self, const struct entry *entry)
{
    const struct request *request = context_requested(self->context, 0);
    for (size_t i = 0; i < request->key_count; i++) {
        const struct value *value = &entry->cells[request->keys[i]].value;
        if (LIKELY(!nested_may_be(value_spelling(value))))
            continue;
        arena_reset(&self->scratch);
        struct slice text = value_text(value, &self->scratch);
        if (nested_equal(text, text, NULL, NULL))
            return true;
    }
    return false;
}

/* An older plan must go on giving each spelling of an object the partitions that it gave. */
static bool route_as_spelled(struct salter *self, const struct entry *entry, struct error *error)
{
    const struct request *request = context_requested(self->context, 0);
    self->spelled_key.size = 0;
    for (size_t i = 0; i < request->key_count; i++) {
        const struct value *value = &entry->cells[request->keys[i]].value;
        struct slice text = value_is_null(value) ? KEY_NULL : value_text(value, &self->scratch);
        if (request->key_count == 1)
            buffer_add(&self->spelled_key, text);
        else
            key_add_text(&self->spelled_key, text);
    }
    struct map_key key = map_key_of(buffer_slice(&self->spelled_key));
    if (!slice_equal(key.bytes, entry->key.bytes))
        doubts_raise(self->context->inputs[0].time_format.doubts,
                     "%s places objects and arrays by their spelling, so equal keys may be parted; "
                     "make a new plan with --save-plan",
                     self->config->plan);
    return route(self, &entry->record, &key, error);
}

static bool take_entry(struct salter *self, const struct entry *entry, struct error *error)
{
    bool is_new_to_plan = !self->plan.has_nested_keys && has_nested_key(self, entry);
    if (self->config->plan && is_new_to_plan)
        return route_as_spelled(self, entry, error);
    if (self->config->plan)
        return route(self, &entry->record, &entry->key, error);
    self->plan.has_nested_keys |= is_new_to_plan;
    if (self->plan.partitions)
        return census_add(&self->census, entry, error);
    return sink_write(self->main, &(struct row){.edits = &stripping, .first = &entry->record},
                      error);
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    (void)input;
    for (size_t i = 0; i < entries.count; i++) {
        entries_prefetch(entries, i);
        if (!take_entry((struct salter *)base, entries_at(entries, i), error))
            return false;
    }
    return true;
}

static bool plan_and_replay(struct salter *self, struct error *error)
{
    struct salt_loads loads = self->loads;
    if (!census_count(&self->census, loads.unsalted, error))
        return false;
    memcpy(loads.salted, loads.unsalted, self->plan.partitions * sizeof *loads.salted);
    placement_choose(&self->plan, &self->census, loads.salted);
    if (self->saved_plan)
        plan_file_write(&self->plan, self->saved_plan);
    for (size_t i = 0; self->census.keeps_records && i < self->census.total; i++) {
        struct record record;
        struct map_key key;
        if (!census_next(&self->census, &record, &key, error) || !route(self, &record, &key, error))
            return false;
    }
    return true;
}

/* With few records, chance alone makes partitions uneven. */
static void warn_of_stale_plan(struct salter *self)
{
    enum {
        LEAST_MEAN = 100
    };
    uint64_t total = 0, most = 0;
    for (size_t i = 0; i < self->plan.partitions; i++) {
        total += self->loads.salted[i];
        most = MAX(most, self->loads.salted[i]);
    }
    uint64_t mean = total / MAX(self->plan.partitions, 1);
    if (mean >= LEAST_MEAN && most > mean + mean / 2)
        context_warn(
            self->context,
            "one partition got %s of %s records, so %s no longer fits the keys; make a new "
            "plan with --save-plan",
            phrase_count(most).text, phrase_count(total).text, self->config->plan);
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct salter *self = (struct salter *)base;
    if (self->plan.partitions && !self->config->plan && !plan_and_replay(self, error))
        return false;
    for (size_t i = 0; i < self->plan.count; i++)
        ++*(self->plan.keys[i]->count > 1 ? self->hot_keys : self->warm_keys);
    if (self->config->report)
        return salt_report_write(&self->plan, self->loads, self->main, error);
    if (self->config->plan && !self->config->replicate)
        warn_of_stale_plan(self);
    return self->main || split_finish(&self->split, error);
}

static void close_salter(struct stream_operator *base)
{
    struct salter *self = (struct salter *)base;
    census_release(&self->census);
    salt_plan_release(&self->plan);
    split_release(&self->split);
    buffer_release(&self->spelled_key);
    arena_release(&self->scratch);
    memory_free(self->loads.unsalted);
    memory_free(self->loads.salted);
    for (size_t i = 0; i < COUNT_OF(self->digits); i++)
        buffer_release(&self->digits[i]);
    memory_free(self);
}

static bool only_strips(const struct salt_config *config)
{
    return config->strip && !config->split;
}

static bool reads_stdin(const struct input_settings *input)
{
    return !input->command &&
           (!input->files.count || text_list_find(input->files, SLICE("-")) >= 0);
}

/* The first option that was given of those that only salting uses, or NULL. */
static const char *salting_option(const struct salt_config *config)
{
    if (config->keys.items)
        return "-k";
    if (config->partitions)
        return "-n";
    if (config->plan)
        return "--plan";
    if (config->save_plan)
        return "--save-plan";
    if (config->replicate)
        return "--replicate";
    return config->report ? "--report" : NULL;
}

static bool check(const struct salt_config *config, const struct settings *settings,
                  struct error *error)
{
    const char *salting = salting_option(config);
    if (only_strips(config) && salting)
        return error_usage(
            error, "without --split, --strip only removes _salt and _partition, so %s cannot apply",
            salting);
    if (only_strips(config))
        return true;
    if (config->report && config->split)
        return error_usage(error, "--report writes loads, not records, so --split cannot apply");
    if (config->split && settings->output)
        return error_usage(error, "--split writes into its folder, so -o cannot apply");
    if (config->plan && config->save_plan)
        return error_usage(error,
                           "--plan follows a plan and makes none, so --save-plan cannot apply");
    if (config->replicate && !config->plan)
        return error_usage(error, "--replicate needs --plan FILE, saved with --save-plan from the "
                                  "join's skewed side");
    if (config->plan && strcmp(config->plan, "-") == 0 && reads_stdin(&settings->input))
        return error_usage(error, "the plan and the records cannot both come from stdin");
    if (!config->keys.count && (config->keys.items || !config->plan))
        return error_usage(error, "name the key's fields with -k A,B");
    if (!config->partitions && !config->plan)
        return error_usage(error, "give the number of partitions with -n N");
    return true;
}

static bool read_partitions(const char *text, size_t *count, struct error *error)
{
    char *rest;
    *count = strtoul(text, &rest, 10);
    bool is_number = is_digit(*text) && !*rest;
    if (is_number && *count >= 1 && *count <= SALT_MOST_PARTITIONS)
        return true;
    return error_usage(error, "--partitions: %s is not a number from 1 to %d",
                       phrase_quoted(slice_of(text)).text, SALT_MOST_PARTITIONS);
}

/* Settles the key's fields and the number of partitions, and with --plan all the rest. */
static bool begin_plan(struct salt_plan *plan, const struct salt_config *config,
                       struct error *error)
{
    size_t partitions = 0;
    if (config->partitions && !read_partitions(config->partitions, &partitions, error))
        return false;
    if (!config->plan) {
        plan->partitions = partitions;
        for (size_t i = 0; i < config->keys.count; i++)
            arena_append(&plan->arena, &plan->fields,
                         arena_copy(&plan->arena, config->keys.items[i]));
        return true;
    }
    if (!plan_file_read(plan, config->plan, error))
        return false;
    if (partitions && partitions != plan->partitions)
        return error_usage(error, "%s was made with -n %zu, not %zu; leave out -n to follow it",
                           config->plan, plan->partitions, partitions);
    if (config->keys.count && config->keys.count != plan->fields.count)
        return error_usage(error, "%s was made for a key of %zu field%s, and -k names %zu",
                           config->plan, plan->fields.count, plan->fields.count > 1 ? "s" : "",
                           config->keys.count);
    return true;
}

static bool set_up_salting(struct salter *self, struct error *error)
{
    const struct salt_config *config = self->config;
    struct context *context = self->context;
    if (!begin_plan(&self->plan, config, error))
        return false;
    struct text_list keys = config->keys.count ? config->keys : self->plan.fields;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_list_find(keys, names[i]) >= 0)
            return error_usage(error, "%s is replaced, so it cannot be part of the key",
                               names[i].data);
    request_key(context_request(context, 0), keys, NEED_PRESENT);
    context_request(context, 0)->keeps_key_text = true;
    for (size_t i = 0; i < keys.count; i++)
        trace_dependency(context->recorder, config->report ? SLICE("key") : SLICE("_partition"), 0,
                         keys.items[i], DEPENDENCY_TRANSFORMATION, !config->report);
    self->hot_keys = stats_counter(&context->stats, "hot_keys", COUNTER_NOTE);
    self->warm_keys = stats_counter(&context->stats, "warm_keys", COUNTER_NOTE);
    self->copies = stats_counter(&context->stats, "copies", COUNTER_NOTE);
    self->loads.unsalted = memory_zeroed(self->plan.partitions, sizeof *self->loads.unsalted);
    self->loads.salted = memory_zeroed(self->plan.partitions, sizeof *self->loads.salted);
    if (!config->plan)
        census_init(&self->census, &self->plan, !config->report, &context->budget);
    if (!config->save_plan)
        return true;
    self->saved_plan = context_open_document(context, config->save_plan, error);
    return self->saved_plan != NULL;
}

static bool set_up(struct salter *self, struct error *error)
{
    const struct salt_config *config = self->config;
    struct context *context = self->context;
    if (!check(config, context->settings, error))
        return false;
    if (!only_strips(config) && !set_up_salting(self, error))
        return false;
    context_describe(context)->times = (struct time_use){.is_known = true};
    context_describe(context)->batches = (struct batch_use){
        .needs_no_state = only_strips(config) || (config->plan && !config->report),
        .advice = "save a plan from a sample with --save-plan, outside COMMAND, and give --plan"};
    context->budget.advice = only_strips(config) ? NULL : "lower -n";
    if (config->report)
        self->edits = &salt_report_edits;
    else
        self->edits = config->strip ? &stripping : &adding;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        context_declare_type(context, names[i], TYPE_LONG);
    struct row_form form = {self->edits, !config->report};
    if (config->split)
        return split_init(&self->split, context, config->split, self->plan.partitions, form, error);
    self->main = context_open_main(context, form, error);
    return self->main != NULL;
}

struct stream_operator *salt_open(struct context *context, const void *config, struct error *error)
{
    static const struct operator_type type = {
        .take = take, .finish = finish, .close = close_salter};
    struct salter *self = memory_alloc(sizeof *self);
    *self = (struct salter){.base = {.type = &type}, .context = context, .config = config};
    if (set_up(self, error))
        return &self->base;
    close_salter(&self->base);
    return NULL;
}
