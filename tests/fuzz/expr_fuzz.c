/* Expressions. The first line is one, and any further lines are a file to compute it over. */
#include "../unit/copy.h"
#include "../unit/evaluation.h"
#include "../unit/json_oracle.h"
#include "trial.h"

static void check_alone(struct slice text)
{
    struct buffer result = {0}, enclosed = {0}, again = {0};
    if (evaluate(text, &result)) {
        assert_json(buffer_slice(&result));
        buffer_printf(&enclosed, "(%.*s)", SLICE_ARGS(text));
        if (evaluate(buffer_slice(&enclosed), &again) || !strstr(buffer_text(&again), "too deep"))
            assert_same_text(&result, &again, 0);
    }
    buffer_release(&result);
    buffer_release(&enclosed);
    buffer_release(&again);
}

static void check_over_file(struct slice choices, const char *text, struct slice input)
{
    struct settings settings = trial_settings(&choices);
    struct buffer assignment = {0};
    buffer_printf(&assignment, "result=%s", text);
    struct slice option = slice_of(choose(&choices, 2) ? text : buffer_text(&assignment));
    *(option.data == text ? &settings.input.conditions : &settings.input.assignments) =
        (struct text_list){&option, 1};
    trial_run(settings, copy_open, NULL, input);
    buffer_release(&assignment);
}

void fuzz(struct slice choices, struct slice input)
{
    const char *text = argument_of(slice_take_line(&input));
    if (text && input.size)
        check_over_file(choices, text, input);
    else if (text)
        check_alone(slice_of(text));
}
