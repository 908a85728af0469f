/* Which of a join's options go together, and the rules that they make. */
#include "ops/join/core.h"

#include <assert.h>

const char *join_right_name(const struct join_config *config)
{
    struct text_list files = config->right.files;
    if (files.count == 1)
        return files.items->data;
    return files.count ? "the files of -w" : "--right-exec";
}

const char *join_how_name(const struct join_config *config)
{
    static const char *const names[] = {"left", "left", "inner", "right", "full", "semi", "anti"};
    return names[config->how];
}

const char *join_direction_name(const struct join_config *config)
{
    static const char *const names[] = {"backward", "backward", "forward", "nearest"};
    return names[config->direction];
}

static const char *option_of_stream(const struct join_config *config)
{
    if (config->idle.given)
        return "--idle";
    if (config->until)
        return "--until";
    return config->state.folder ? "--state" : NULL;
}

static bool check_shared(struct join *join, struct error *error)
{
    const struct join_config *config = join->config;
    if (config->take.items && !config->take.count)
        return error_usage(error, "--take names no field; leave it out to take them all");
    if (config->delay.given)
        return true;
    if (config->late.path || config->late.most)
        return error_usage(error, "%s needs --delay; without it nothing is late",
                           config->late.path ? "--late" : "--max-late");
    if (option_of_stream(config))
        return error_usage(error, "%s needs a watermark; add --delay D to stream both sides",
                           option_of_stream(config));
    /* This refuses the options that need --state. */
    return context_use_state(join->context, &config->state, (struct state_use){0}, error);
}

static void add_rule(struct join *join, struct rule rule)
{
    assert(join->rule_count < JOIN_MOST_RULES);
    join->rules[join->rule_count++] = rule;
}

/* They are added in the order of RULE_SAFE and its fellows in core.h. */
static void add_asof_rules(struct join *join)
{
    const struct join_config *config = join->config;
    int64_t least_gap = config->strict ? 1 : 0;
    struct rule backward = {.least = TIME_MIN, .most = -least_gap};
    struct rule forward = {.least = least_gap, .most = TIME_MAX, .forward = true};
    if (config->within.given) {
        backward.least = -config->within.nanoseconds;
        forward.most = config->within.nanoseconds;
    }
    add_rule(join, config->direction == DIRECTION_FORWARD ? forward : backward);
    if (config->direction == DIRECTION_NEAREST)
        add_rule(join, forward);
    if (config->audit) {
        struct rule current = {.least = TIME_MIN,
                               .most = TIME_MAX,
                               .ignores_availability = true,
                               .ignores_validity = true};
        struct rule event_time = backward;
        event_time.ignores_availability = true;
        add_rule(join, current);
        add_rule(join, event_time);
    }
}

static bool read_asof(struct join *join, struct error *error)
{
    const struct join_config *config = join->config;
    if (!config->time)
        return error_usage(error, "name the left side's time with -t FIELD");
    if (config->direction == DIRECTION_FORWARD &&
        (config->availability.refresh.given || config->availability.lag.nanoseconds))
        return error_usage(error,
                           "a row that is available only after its own time can never match "
                           "forward, so %s cannot apply",
                           config->availability.refresh.given ? "--refresh" : "--lag");
    if (config->sorted && config->strategy)
        return error_usage(error, "--sorted streams both sides, so --strategy cannot apply");
    if (config->delay.given && (config->strategy || config->sorted))
        return error_usage(error, "--delay streams both sides, in any order, so %s cannot apply",
                           config->sorted ? "--sorted" : "--strategy");
    if (config->audit && (config->sorted || config->delay.given))
        return error_usage(error, "--audit must see the whole history first, so %s cannot apply",
                           config->sorted ? "--sorted" : "--delay");
    if (config->audit && config->prefix)
        return error_usage(error, "--audit writes a report and no rows, so --prefix cannot apply");
    if (config->audit && (config->direction > DIRECTION_BACKWARD || config->how))
        return error_usage(
            error, "--audit reports on a backward join of every left row, so %s cannot apply",
            config->how ? "--how" : "that --direction");
    add_asof_rules(join);
    return true;
}

static bool read_bound(struct slice text, int64_t *bound, struct error *error)
{
    char *copy = memory_copy_text(text.data, text.size);
    struct duration duration;
    bool read = duration_parse(copy, &duration, error);
    memory_free(copy);
    if (!read)
        return error_prefix(error, "--between: ");
    if (duration.months)
        return error_usage(error, "--between: %s has no fixed length; give it in days, as in 30d",
                           phrase_quoted(text).text);
    *bound = duration.nanoseconds;
    return true;
}

static bool read_between(const char *text, struct rule *rule, struct error *error)
{
    const char *comma = strchr(text, ',');
    if (!comma)
        return error_usage(error, "--between: %s is not LO,HI, as in -5m,1h",
                           phrase_quoted(slice_of(text)).text);
    if (!read_bound(slice_trim(slice_between(text, comma)), &rule->least, error) ||
        !read_bound(slice_trim(slice_of(comma + 1)), &rule->most, error))
        return false;
    if (rule->least > rule->most)
        return error_usage(error, "--between: %s has LO after HI",
                           phrase_quoted(slice_of(text)).text);
    return true;
}

static bool read_equality(struct join *join, struct error *error)
{
    const struct join_config *config = join->config;
    bool has_interval = config->within.given || config->between;
    if (config->within.given && config->between)
        return error_usage(error, "give just one of --within and --between");
    if (has_interval != (config->time != NULL))
        return error_usage(
            error, "an interval join needs both -t FIELD, and --within D or --between LO,HI");
    if (!config->keys.count && !has_interval)
        return error_usage(error, "name the key's fields with -k A,B");
    if (config->unique && !config->keys.count)
        return error_usage(error, "--unique needs a key; name it with -k A,B");
    if (config->delay.given && !has_interval)
        return error_usage(
            error,
            "--delay needs an interval, or nothing could be let go; add -t FIELD --within D");
    if (config->delay.given && (config->strategy || config->unique))
        return error_usage(
            error, "--delay streams both sides and holds only the interval, so %s cannot apply",
            config->unique ? "--unique" : "--strategy");
    if ((config->take.count || config->prefix) && !writes_pairs(join))
        return error_usage(error,
                           "--how semi and anti write only the left's fields, so %s cannot apply",
                           config->take.count ? "--take" : "--prefix");
    if (keeps_lone_right(join) && text_list_find(config->keys, SLICE("_salt")) >= 0)
        context_warn(join->context,
                     "if the right side came from esalt --replicate, this join writes a "
                     "copy as unmatched even where another copy matched; see JOINS in esalt(1)");
    int64_t within = config->within.nanoseconds;
    add_rule(join, (struct rule){.least = -within, .most = within});
    return !config->between || read_between(config->between, &join->rules[0], error);
}

bool join_read_options(struct join *join, struct error *error)
{
    if (!check_shared(join, error))
        return false;
    return join->is_asof ? read_asof(join, error) : read_equality(join, error);
}
