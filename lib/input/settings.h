/* What the options that every tool shares have said. All text is borrowed. */
#ifndef ETIDE_INPUT_SETTINGS_H
#define ETIDE_INPUT_SETTINGS_H

#include "base/reporter.h"
#include "format/dialect.h"

enum {
    MOST_SIDES = 2,  /* The inputs that one watermark can follow, and that a state can hold. */
    MOST_INPUTS = 32 /* Of an operator that has neither, and reads one after another. */
};

/* One input: the main one, or a join's right side. Its slices end in NUL. */
struct input_settings {
    struct text_list files; /* None means stdin. */
    const char *command;
    const char *time_format;
    const char *unwrap, *explode, *filename;
    struct text_list assignments, conditions;
    /* The input is a table that an earlier run left and this one updates, such as that of --into.
     * It is read as the tools write it, its records are not counted, and a bad one is never set
     * aside. */
    bool is_carried;
    /* Such a table, but one that another program may have written, such as that of --base. The
     * options for quotes, escapes, comments and totals apply to it. */
    bool is_export;
    bool is_right; /* Its options start with --right-. */
};

static inline bool input_reads_stdin(const struct input_settings *input)
{
    if (input->command)
        return false;
    return !input->files.count || text_list_find(input->files, SLICE("-")) >= 0 ||
           text_list_find(input->files, SLICE("/dev/stdin")) >= 0;
}

struct settings {
    struct input_settings input;
    struct dialect_options dialect;
    int totals; /* enum totals_choice */
    const char *encoding;
    const char *zone, *input_zone;
    int ambiguous; /* enum ambiguous_choice */

    const char *output;
    int format;      /* enum output_format */
    int time_output; /* Counts from 1 in time_output_names. */
    struct text_list fields;
    const char *schema, *replace_where;
    struct text_list partition_by;
    const char *rejects, *stats, *timing;
    bool offers_rejects; /* The tool has that option. */
    bool allow_empty;

    const char *tool, *lineage; /* Its name, and the file for its event, if any. */

    uint64_t jobs, memory;
    size_t block_size;    /* 0 for the default. */
    uint64_t shard_after; /* The records before shards may start; 0 for the default. */
};

extern const char *const time_output_names[];

#endif
