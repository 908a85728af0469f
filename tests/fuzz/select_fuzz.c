/* eselect. The input's first four lines are --sort, --rename, --drop and -k, with semicolons
 * between their items, and the rest is its records. */
#include "ops/select/select.h"
#include "trial.h"

static struct text_list take_list(struct slice *input, struct arena *arena)
{
    struct text_list list = {0};
    struct slice line = slice_take_line(input);
    while (line.size) {
        const char *end = memchr(line.data, ';', line.size);
        struct slice item = slice_between(line.data, end ? end : slice_end(line));
        line = slice_from(line, item.size + (end != NULL));
        const char *argument = argument_of(slice_trim(item));
        if (argument && *argument)
            arena_append(arena, &list, slice_of(argument));
    }
    return list;
}

void fuzz(struct slice choices, struct slice input)
{
    static const char *const limits[] = {NULL, "0", "1", "3"};
    struct arena arena = {0};
    struct settings settings = trial_settings(&choices);
    struct select_config config = {.limit = CHOOSE(&choices, limits)};
    config.sort = take_list(&input, &arena);
    config.renames = take_list(&input, &arena);
    config.drops = take_list(&input, &arena);
    config.keys = take_list(&input, &arena);
    config.grouped = choose(&choices, 2);
    if (choose(&choices, 2)) {
        settings.input.assignments = list_of("w=v");
        settings.input.conditions = list_of("v<>2");
    }
    trial_run(settings, select_open, &config, input);
    arena_release(&arena);
}
