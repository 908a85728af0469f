/* A tool is a table of options and the operator that they configure. The table drives parsing,
 * --help and completions; cli_run does the rest, and alone prints and chooses the exit status. */
#ifndef ETIDE_CLI_CLI_H
#define ETIDE_CLI_CLI_H

#include "operator/context.h"
#include "value/time/duration.h"

enum cli_kind {
    CLI_KIND_FLAG,
    CLI_KIND_TEXT,
    CLI_KIND_FILE,
    CLI_KIND_FILES,        /* One each time that it is given. */
    CLI_KIND_LIST,         /* Split at commas; may be repeated. */
    CLI_KIND_UNSPLIT_LIST, /* The same, but the tool splits it. An empty one is left out. */
    CLI_KIND_REPEATED,
    CLI_KIND_CHOICE, /* Counts from 1. */
    CLI_KIND_DELIMITER,
    CLI_KIND_COUNT,
    CLI_KIND_THREADS,
    CLI_KIND_BYTES,
    CLI_KIND_SHIFT,  /* A duration of either sign, perhaps in months. */
    CLI_KIND_DELAY,  /* Zero or more. */
    CLI_KIND_PERIOD, /* More than zero. */
    CLI_KIND_WINDOW, /* More than zero, perhaps in months. */
};

struct cli_option {
    char letter;
    enum cli_kind kind;
    const char *name, *argument;
    size_t offset;
    const char *help;
    const char *const *choices;
};

/* The offset of `member`, which fails to compile unless it has the type that the kind stores. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CLI_AT(type, member, stored) _Generic(((type *)0)->member, stored : offsetof(type, member))
#define CLI_OPTION(letter, name, argument, kind, offset, help) \
    { \
        letter, CLI_KIND_##kind, name, argument, offset, help, NULL \
    }

#define CLI_FLAG(letter, name, type, member, help) \
    CLI_OPTION(letter, name, NULL, FLAG, CLI_AT(type, member, bool), help)
#define CLI_TEXT(letter, name, argument, type, member, help) \
    CLI_OPTION(letter, name, argument, TEXT, CLI_AT(type, member, const char *), help)
#define CLI_FILE(letter, name, type, member, help) \
    CLI_OPTION(letter, name, "FILE", FILE, CLI_AT(type, member, const char *), help)
#define CLI_LIST(letter, name, argument, type, member, help) \
    CLI_OPTION(letter, name, argument, LIST, CLI_AT(type, member, struct text_list), help)
/* -a, for formulas_parse. */
#define CLI_AGGREGATES(type, member, help) \
    CLI_OPTION('a', "aggregate", "LIST", UNSPLIT_LIST, CLI_AT(type, member, struct text_list), help)
#define CLI_REPEATED(name, argument, type, member, help) \
    CLI_OPTION(0, name, argument, REPEATED, CLI_AT(type, member, struct text_list), help)
#define CLI_NUMBER(kind, letter, name, argument, type, member, help) \
    CLI_OPTION(letter, name, argument, kind, CLI_AT(type, member, uint64_t), help)
#define CLI_DURATION(kind, name, argument, type, member, help) \
    CLI_OPTION(0, name, argument, kind, CLI_AT(type, member, struct duration), help)
#define CLI_CHOICE(name, argument, choices, type, member, help) \
    { \
        0, CLI_KIND_CHOICE, name, argument, CLI_AT(type, member, int), help, choices \
    }
#define CLI_END \
    { \
        0 \
    }

/* Options under one heading of --help. A group with no title continues the one before. The options'
 * offsets count from `offset` bytes into the tool's config. */
struct cli_group {
    const char *title;
    const struct cli_option *options;
    size_t offset;
};

struct cli_tool {
    const char *name, *summary;
    const char *operands;           /* If not [FILE...]. */
    const char *examples, *notes;   /* The start and end of --help. */
    const struct cli_group *groups; /* Ended by CLI_END. */
    size_t config_size;
    /* Optional. It may complete the config, before the run has any threads. */
    bool (*prepare)(void *config, struct error *error);
    /* Given the config, which started zeroed and outlives the operator. NULL on failure. */
    struct stream_operator *(*open)(struct context *context, const void *config,
                                    struct error *error);

    /* In place of `open`, for a tool that is no filter. Its operands are in the settings, and are
     * not checked; `words` are the arguments after --. */
    bool (*run)(void *config, const struct settings *settings, struct text_list words,
                struct reporter *reporter, struct error *error);

    bool is_untraced; /* It reads lineage, and adds no event of its own run. */

    /* A tool with verbs has only `name` to `notes`, and this list, ended by NULL. A verb is a tool
     * whose name has the verb after a space. */
    const struct cli_tool *const *verbs;
    /* If set, what the first operand is called. It is stored at the start of the config, as a
     * `const char *`. Any more are files, and are allowed only if `operands` is set. */
    const char *subject;
    const char *omitted; /* Shared options that cannot apply, each with a space on both sides. */
};

/* For `omitted`: the options for reading files, for picking among records, and for writing rows. */
#define CLI_READING \
    " from delimiter quote escape comment header skip null totals encoding exec unwrap " \
    "explode filename year pattern allow-empty "
#define CLI_RECORDS " set where time-format input-tz ambiguous rejects progress "
#define CLI_WRITING " output to time-output "

/* For a `struct watermark_config`, and a `struct late_config`. */
extern const struct cli_option cli_watermark_options[], cli_late_options[];

/* For a `struct state_config`. The second is for an operator that waits for the watermark. */
extern const struct cli_option cli_state_options[], cli_flush_options[];

/* For a `struct journal_config`. */
extern const struct cli_option cli_journal_options[];

/* For a `struct right_config`, and a `struct availability_config`. */
extern const struct cli_option cli_right_options[], cli_availability_options[];

/* Both are for a `struct join_config`. */
extern const struct cli_option cli_join_options[], cli_join_stream_options[];

/* Returns the exit status. */
int cli_run(const struct cli_tool *tool, int argc, char **argv);

#endif
