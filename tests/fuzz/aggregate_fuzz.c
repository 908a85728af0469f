/* The list of -a. The first line is one, and the rest is a file to compute it over. */
#include "ops/upsert/dedup.h"
#include "ops/window/window.h"
#include "trial.h"

static void check_upsert(struct slice choices, struct text_list list, struct slice input)
{
    struct settings settings = trial_settings(&choices);
    struct dedup_config config = {.keys = list_of("k"),
                                  .merge = MERGE_AGGREGATE,
                                  .aggregates = list,
                                  .journal.changes = choose(&choices, 2)};
    trial_run(settings, dedup_open, &config, input);
}

/* What --partial stores of the list must read back as the same list. */
static void check_combining(struct window_config config, struct slice input)
{
    struct settings settings = {.format = TO_NDJSON, .jobs = 1, .memory = 1 << 30};
    struct buffer whole = {0}, partials = {0}, combined = {0};
    bool has_whole = run_operator(settings, window_open, &config, input, &whole);
    config.partial = true;
    if (has_whole && whole.size && run_operator(settings, window_open, &config, input, &partials)) {
        run_operator(settings, window_open, &(struct window_config){.combine = true},
                     buffer_slice(&partials), &combined);
        assert_same_text(&whole, &combined, 0);
    }
    buffer_release(&whole);
    buffer_release(&partials);
    buffer_release(&combined);
}

static void check_windows(struct slice choices, struct text_list list, struct slice input)
{
    struct settings settings = trial_settings(&choices);
    struct window_config config = {.aggregates = list};
    if (choose(&choices, 2)) {
        config.watermark.time = "t";
        config.tumble = (struct duration){.given = true, .nanoseconds = 60 * SECOND};
    }
    /* The clock would differ between two runs. */
    if (trial_run(settings, window_open, &config, input) && !strcasestr(list.items->data, "now"))
        check_combining(config, input);
}

void fuzz(struct slice choices, struct slice input)
{
    const char *text = argument_of(slice_take_line(&input));
    if (!text || !*text)
        return;
    struct slice argument = slice_of(text);
    struct text_list list = {&argument, 1};
    if (choose(&choices, 2))
        check_upsert(choices, list, input);
    else
        check_windows(choices, list, input);
}
