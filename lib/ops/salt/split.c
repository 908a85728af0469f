#include "ops/salt/split.h"

#include <stdio.h>
#include <sys/resource.h>

enum {
    OTHER_FILES = 32, /* Inputs, spools, side files and locks. */
    LEAST_WRITE_SIZE = 4 << 10
};

/* A staged file has no name, so it cannot be closed and opened again. */
static bool allow_files(size_t count, struct error *error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= count + OTHER_FILES)
        return true;
    limit.rlim_cur = count + OTHER_FILES;
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
        return true;
    return error_data(error,
                      "--split into %s parts needs %s open files, and the limit is %s; lower -n, "
                      "or raise the limit (ulimit -Hn)",
                      phrase_count(count).text, phrase_count(limit.rlim_cur).text,
                      phrase_count(limit.rlim_max).text);
}

bool split_init(struct split *split, struct context *context, const char *folder, size_t count,
                struct row_form form, struct error *error)
{
    *split = (struct split){.context = context, .folder = folder, .form = form, .count = count};
    if (!allow_files(count, error))
        return false;
    /* Each file's buffer is twice this, so together they take at most half of the memory. */
    context->write_size = budget_share(&context->budget, 4) / count;
    if (context->write_size < LEAST_WRITE_SIZE)
        return budget_exceeded(&context->budget, "lower -n, since each part has a buffer", error);
    context_request(context, 0)->writes_records = true;
    split->parts = split_folder_open(context, folder, error);
    return split->parts != NULL;
}

void split_release(struct split *split)
{
    memory_free(split->sinks);
}

/* Each is shown the `first` row of all, if there is one, so that their columns agree. */
static bool open_files(struct split *split, const struct row *first, struct error *error)
{
    split->sinks = memory_zeroed(split->count, sizeof(void *));
    for (size_t i = 0; i < split->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "part-%05zu", i);
        split->sinks[i] = split_folder_add(split->parts, slice_of(name), split->form, error);
        if (!split->sinks[i])
            return false;
        if (first)
            split->sinks[i]->expect(split->sinks[i], first);
    }
    return true;
}

bool split_write(struct split *split, size_t partition, const struct row *row, struct error *error)
{
    if (!split->sinks && !open_files(split, row, error))
        return false;
    return sink_write(split->sinks[partition], row, error);
}

bool split_finish(struct split *split, struct error *error)
{
    if (!split->context->inputs[0].has_content && split_folder_has_old_rows(split->parts) &&
        !context_allows_empty(split->context, split->folder, error))
        return false;
    return split->sinks || open_files(split, NULL, error);
}
