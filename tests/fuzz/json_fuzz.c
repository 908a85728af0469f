/* The JSON scanner against jansson; and whole files of lines and documents. */
#include "../unit/copy.h"
#include "../unit/json_oracle.h"
#include "trial.h"

static void check_scanner(struct slice input)
{
    struct json_bench *bench = json_bench_open();
    struct buffer block = {0};
    /* The second time the lines are predicted, and the third they are scanned in runs. */
    for (int pass = 0; pass < 3; pass++, block.size = 0) {
        buffer_add(&block, input);
        buffer_add_byte(&block, '\n');
        bench->takes_runs = pass == 2;
        json_bench_check(bench, &block);
    }
    buffer_release(&block);
    json_bench_close(bench);
}

static void check_file(struct slice choices, struct slice input)
{
    static const int formats[] = {FROM_AUTO, FROM_NDJSON};
    int format = CHOOSE(&choices, formats);
    struct settings settings = trial_settings(&choices);
    settings.dialect.format = format;
    settings.dialect.nulls = list_of(choose(&choices, 2) ? "x NaN -Infinity" : "");
    settings.input.unwrap = choose(&choices, 2) ? "a" : NULL;
    settings.dialect.comments = list_of(choose(&choices, 2) ? "# //" : "");
    settings.input.explode = choose(&choices, 2) ? "b" : NULL;
    trial_run_in_blocks(&choices, settings, copy_open, NULL, input);
}

void fuzz(struct slice choices, struct slice input)
{
    if (choose(&choices, 2))
        check_file(choices, input);
    else
        check_scanner(input);
}
