#include "format/log/state.h"

void log_state_save(struct saved_log_state *saved, const struct log_state *state)
{
    struct saved_log_state copy = {.state = *state};
    for (size_t i = 0; i < KEPT_COUNT; i++)
        buffer_add(&copy.text, state->kept[i]);
    const char *at = copy.text.data;
    for (size_t i = 0; i < KEPT_COUNT; at += state->kept[i++].size)
        copy.state.kept[i].data = at;
    buffer_release(&saved->text);
    *saved = copy;
}

void log_state_begin_file(struct log_state *state)
{
    memset(state->kept, 0, sizeof state->kept);
    year_tracker_begin_file(&state->year);
}
