/* The CSV scanner against libcsv; and whole files, whose encoding and header must be found. */
#include "../unit/copy.h"
#include "../unit/csv_oracle.h"
#include "format/kernels.h"
#include "trial.h"

static void check_scanner(struct slice choices, struct slice input)
{
    struct buffer padded = {0};
    buffer_add(&padded, input);
    buffer_repeat(&padded, '\n', 1 + SCAN_PADDING);
    csv_check((struct slice){padded.data, input.size}, ",;\t|"[choose(&choices, 4)], 0);
    buffer_release(&padded);
}

static void check_file(struct slice choices, struct slice input)
{
    static const struct {
        int format, skip;
        char delimiter;
    } dialects[] = {
        {0}, {.format = FROM_CSV}, {.format = FROM_TSV}, {.delimiter = ' '}, {.skip = 2}};
    size_t index = choose(&choices, COUNT_OF(dialects));
    struct settings settings = trial_settings(&choices);
    settings.dialect.format = dialects[index].format;
    settings.dialect.skip = dialects[index].skip;
    settings.dialect.delimiter = dialects[index].delimiter;
    switch (choose(&choices, 5)) {
    case 1:
        settings.dialect.header = list_of("a b c");
        break;
    case 2:
        settings.dialect.nulls = list_of("NA");
        break;
    case 3: /* A name to look for, which tells the header from a title. */
        settings.input.conditions = list_of("coalesce(a,1)<>'x'");
        break;
    case 4:
        settings.encoding = "WINDOWS-1252";
    }
    settings.dialect.quote = choose(&choices, 2) ? QUOTE_NONE : QUOTE_UNSAID;
    settings.dialect.escape = choose(&choices, 2) ? ESCAPE_BACKSLASH : ESCAPE_UNSAID;
    settings.dialect.comments = list_of(choose(&choices, 2) ? "# //" : "");
    settings.totals = (int)choose(&choices, TOTALS_KEEP + 1);
    settings.input.explode = choose(&choices, 4) == 3 ? "b" : NULL;
    trial_run_in_blocks(&choices, settings, copy_open, NULL, input);
}

void fuzz(struct slice choices, struct slice input)
{
    if (choose(&choices, 2))
        check_file(choices, input);
    else
        check_scanner(choices, input);
}
