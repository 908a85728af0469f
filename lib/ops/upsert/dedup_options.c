/* Which of ededup-upsert's options go together, and which its state depends on. */
#include "ops/upsert/intake.h"

#include "io/process/followed.h"

bool dedup_streams_firsts(const struct dedup_config *config)
{
    return config->merge == MERGE_FIRST && !config->order.count && !config->into &&
           !config->journal.changes && !journal_has_times(&config->journal);
}

static bool check_into(const struct dedup_config *config, const struct settings *settings,
                       struct error *error)
{
    const struct journal_config *journal = &config->journal;
    const char *replacing = config->replace_where ? "--replace-where" : NULL;
    if (config->replace)
        replacing = "--replace";
    if (replacing && !config->into)
        return error_usage(error, "%s needs --into FILE", replacing);
    if (!config->into)
        return true;
    if (config->replace && config->replace_where)
        return error_usage(error, "give just one of --replace and --replace-where");
    if (replacing && (config->state.folder || journal->changes || journal_has_times(journal)))
        return error_usage(error,
                           "%s rewrites rows of a plain file, so --state, --changes, --history and "
                           "--scd2 cannot apply",
                           replacing);
    if (config->merge == MERGE_AGGREGATE)
        return error_usage(error,
                           "a plain file cannot tell which records its sums hold, so a rerun would "
                           "double them; use --state DIR --batch ID -o FILE instead of --into");
    if (journal_has_times(journal) && config->merge > MERGE_LAST && !config->state.folder)
        return error_usage(error, "a file of versions cannot tell how its rows were merged; with "
                                  "that --merge, use --state DIR --batch ID");
    if (followed()->job && journal->changes && !config->state.folder)
        return error_usage(error, "under efollow a batch may run twice, and the second time the "
                                  "file would show no changes; add --state DIR");
    if (journal->history && config->state.folder)
        return error_usage(
            error, "--history --into keeps every version in the file, so --state cannot apply");
    if (!journal->changes && (settings->output || settings->format || settings->fields.count))
        return error_usage(error,
                           "--into FILE is the output, whole and in its own format; -o, --to "
                           "and --fields apply only beside --changes");
    return true;
}

/* Merging a batch into the file of --into a second time changes nothing. */
static struct batch_use batch_use_of(const struct dedup_config *config)
{
    const struct journal_config *journal = &config->journal;
    if (config->replace || config->replace_where)
        return (struct batch_use){.advice = "it would drop the rows of earlier batches, so merge "
                                            "by key with -k A,B instead of replacing"};
    bool streams =
        config->into ? journal->changes : journal_streams(journal) || dedup_streams_firsts(config);
    return (struct batch_use){.needs_no_state = config->into != NULL,
                              .advice = "add --state DIR",
                              .writes_whole_table = !streams,
                              .adds_up = config->merge == MERGE_AGGREGATE && config->state.folder};
}

/* With no order, a key's old records would be written as changes once more. */
static bool absorbs_repeats(const struct dedup_config *config)
{
    if (config->merge == MERGE_AGGREGATE || config->within.given)
        return false;
    return !config->journal.changes || config->order.count;
}

bool dedup_check_options(struct context *context, const struct dedup_config *config,
                         struct error *error)
{
    bool timed = journal_has_times(&config->journal);
    if (!config->keys.count && !config->replace && !config->replace_where)
        return error_usage(error, "name the key's fields with -k A,B");
    if (!config->keys.count && (config->order.count || config->merge || config->delete_when))
        return error_usage(error,
                           "--order, --merge and --delete-when need a key; name it with -k A,B");
    if ((config->merge == MERGE_AGGREGATE) != (config->aggregates.count > 0))
        return error_usage(error, "--merge aggregate and -a LIST go together");
    if (config->groups.count && config->merge < MERGE_PARTIAL)
        return error_usage(error, "--group applies to --merge partial and aggregate");
    if (config->within.given && !dedup_streams_firsts(config))
        return error_usage(error, "--within applies to --merge first while it streams: without "
                                  "--order, --into, --changes, --history or --scd2");
    if ((timed || config->within.given) && !config->time)
        return error_usage(error, "%s needs a time; name its field with -t FIELD",
                           timed ? journal_mode(&config->journal) : "--within");
    if (config->time && !timed && !config->within.given)
        return error_usage(error,
                           "-t applies to --within, --history and --scd2; to keep the newest by "
                           "time, use --order %s",
                           config->time);
    context_describe(context)->batches = batch_use_of(config);
    struct state_use use = {.saves_start = config->into != NULL,
                            .absorbs_repeats = absorbs_repeats(config)};
    return context_use_state(context, &config->state, use, error) &&
           check_into(config, context->settings, error);
}

static bool add_member(struct sequence_groups *groups, struct text_list keys, struct slice name,
                       struct arena *arena, struct error *error)
{
    bool taken = text_list_find(keys, name) >= 0;
    for (size_t i = 0; i < groups->count; i++)
        taken |= text_list_find(groups->items[i], name) >= 0;
    if (taken)
        return error_usage(error, "--group: %s is a key, or in a group already",
                           phrase_quoted(name).text);
    arena_append(arena, &groups->items[groups->count - 1], name);
    return true;
}

/* The list has been split at commas, so each item with a colon starts a group. */
bool dedup_parse_groups(const struct dedup_config *config, struct sequence_groups *groups,
                        struct arena *arena, struct error *error)
{
    groups->items = arena_zeroed(arena, config->groups.count * sizeof *groups->items);
    for (size_t i = 0; i < config->groups.count; i++) {
        struct slice item = config->groups.items[i];
        const char *colon = memchr(item.data, ':', item.size);
        if (colon ? colon == item.data || colon + 1 == slice_end(item) : !i)
            return error_usage(error, "--group: %s is not SEQUENCE:A,B", phrase_quoted(item).text);
        groups->count += colon != NULL;
        if (colon &&
            !add_member(groups, config->keys, slice_between(item.data, colon), arena, error))
            return false;
        if (!add_member(groups, config->keys,
                        colon ? slice_between(colon + 1, slice_end(item)) : item, arena, error))
            return false;
    }
    return true;
}

void dedup_depend_on_options(struct context *context, const struct dedup_config *config,
                             const struct formulas *formulas)
{
    static const char *const engines[] = {"last", "last", "first", "partial", "aggregate"};
    struct arena arena = {0};
    context_depend_on_list(context, "--key", config->keys);
    context_depend_on_list(context, "--order", config->order);
    context_depend_on_text(context, "--merge",
                           dedup_streams_firsts(config) ? "first, streaming"
                                                        : engines[config->merge]);
    context_depend_on_list(context, "--aggregate", formulas_describe(formulas, &arena));
    context_depend_on_list(context, "--group", config->groups);
    context_depend_on_cells(context);
    context_depend_on_text(context, "--time", config->time);
    context_depend_on_duration(context, "--within", &config->within);
    context_depend_on_text(context, "the versions of", journal_mode(&config->journal));
    arena_release(&arena);
}
