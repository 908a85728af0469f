#include "trial.h"

#include <ftw.h>
#include <stdio.h>

#include "../unit/json_oracle.h"
#include "base/text/utf8.h"
#include "format/writer.h"
#include "io/process/interrupt.h"

struct settings trial_settings(struct slice *choices)
{
    static const int formats[] = {TO_NDJSON, TO_CSV, TO_TABLE, TO_AUTO};
    struct settings settings = {.format = CHOOSE(choices, formats), .jobs = 1, .memory = 1 << 30};
    settings.rejects = choose(choices, 2) ? NULL : path_of("rejects.ndjson");
    return settings;
}

static void assert_json_lines(struct slice text)
{
    while (text.size)
        assert_json(slice_take_line(&text));
}

/* Appends the output, any message, and the rejects. */
static bool run(struct settings settings, operator_opener *open, const void *config,
                struct slice input, struct buffer *out)
{
    bool done = run_operator(settings, open, config, input, out);
    /* The job took over from libFuzzer's handlers. */
    if (interrupt_signal())
        _Exit(128 + interrupt_signal());
    if (done && settings.format == TO_NDJSON)
        assert_json_lines(buffer_slice(out));
    if (done)
        assert_true(utf8_valid(buffer_slice(out)));
    size_t written = out->size;
    if (settings.rejects)
        take_file(settings.rejects, out);
    assert_json_lines(slice_from(buffer_slice(out), written));
    return done;
}

bool trial_run(struct settings settings, operator_opener *open, const void *config,
               struct slice input)
{
    struct buffer out = {0};
    bool done = run(settings, open, config, input, &out);
    buffer_release(&out);
    return done;
}

void trial_run_in_blocks(struct slice *choices, struct settings settings, operator_opener *open,
                         const void *config, struct slice input)
{
    struct buffer whole = {0}, cut = {0};
    run(settings, open, config, input, &whole);
    settings.block_size = choose(choices, 80);
    if (settings.block_size) {
        run(settings, open, config, input, &cut);
        assert_same_text(&whole, &cut, settings.block_size);
    }
    buffer_release(&whole);
    buffer_release(&cut);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_folder(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
