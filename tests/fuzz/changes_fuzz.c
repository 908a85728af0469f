/* Change logs of every dialect, test_decoding's text among them, folded by ecdc-apply. */
#include "ops/into/into.h"
#include "trial.h"

static int count_dialects(void)
{
    int count = 0;
    while (cdc_dialect_names[count])
        count++;
    return count;
}

/* The log's first half, its second, and then all of it again, go into one table. */
static void run_into_table(struct settings settings, struct cdc_config config, struct slice input)
{
    struct into_config into = {.cdc = config, .table.folder = path_of("table")};
    struct slice second = slice_from(input, input.size / 2);
    slice_take_line(&second);
    settings.format = 0;
    trial_run(settings, into_open, &into, slice_between(input.data, second.data));
    trial_run(settings, into_open, &into, second);
    trial_run(settings, into_open, &into, input);
    remove_folder(into.table.folder);
}

void fuzz(struct slice choices, struct slice input)
{
    static const char *const keys[] = {"id", "", "id v"};
    static const struct cdc_config configs[] = {
        {.table = NULL},
        {.table = "t"},
        {.journal.changes = true},
        {.journal.history = true},
        {.journal.scd2 = true},
        {.journal.history = true, .time = "v"},
        {.as_of = "2026-03-02 09:10"},
        {.until_position = "0/10FF"},
        {.until_position = "b.1:15"},
        {.resnapshot = RESNAPSHOT_REPLACE},
        {.resnapshot = RESNAPSHOT_REPLACE, .journal.history = true},
        {.resnapshot = RESNAPSHOT_MERGE, .journal.scd2 = true},
    };
    struct cdc_config config = CHOOSE(&choices, configs);
    config.keys = list_of(CHOOSE(&choices, keys));
    config.dialect = (int)choose(&choices, 1 + (size_t)count_dialects());
    struct settings settings = trial_settings(&choices);
    if (slice_starts_with(input, SLICE("{\"topic\"")))
        settings.input.unwrap = "payload";
    trial_run_in_blocks(&choices, settings, cdc_open, &config, input);
    if (choose(&choices, 8) == 1)
        run_into_table(settings, config, input);
}
