/* How an operator asks for a second input, the right side, which -w names. */
#ifndef ETIDE_OPERATOR_RIGHT_RIGHT_INPUT_H
#define ETIDE_OPERATOR_RIGHT_RIGHT_INPUT_H

#include "operator/context.h"

/* The numbers of the two inputs. */
enum side {
    LEFT,
    RIGHT
};

/* The options that say how the right side is read and keyed: cli_right_options. */
struct right_config {
    struct text_list files;
    const char *command;
    struct text_list keys;
    const char *time, *time_format;
    struct text_list assignments, conditions;
};

static inline bool right_is_given(const struct right_config *config)
{
    return config->files.count || config->command;
}

/* The fields of the right side's key. */
static inline struct text_list right_key_names(const struct right_config *config,
                                               struct text_list left_keys)
{
    return config->keys.count ? config->keys : left_keys;
}

/* An option of these that was given, other than the input itself; or NULL. It is for a tool that
 * can do without a right side, and must then refuse them. */
const char *right_stray_option(const struct right_config *config);

/* Checks the options against the left's -k and -t, which may be NULL; adds input RIGHT; and
 * requests its key. The operator requests its time. --state then depends on --right-key and
 * --right-time. What `config` points at is borrowed. */
bool context_add_right_input(struct context *context, const struct right_config *config,
                             struct text_list left_keys, const char *left_time,
                             struct error *error);

#endif
