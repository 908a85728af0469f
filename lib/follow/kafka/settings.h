/* What the user has said about a topic: its address, and the settings of -F and -X. No message from
 * here shows a value, since any may be a password. */
#ifndef ETIDE_FOLLOW_KAFKA_SETTINGS_H
#define ETIDE_FOLLOW_KAFKA_SETTINGS_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/* Zero it to begin. All its text is in the arena, and ends in NUL. */
struct kafka_settings {
    const char *brokers, *topic;
    struct text_list names, values; /* For librdkafka, in order. A later one wins. */
    const char *registry_user;      /* USER:PASSWORD, or NULL. */
    const char *registry_authority; /* A file of certificates, or NULL. */
    struct text_list secrets;
    struct arena arena;
};

/* A setting that efollow makes itself, and that the user may only repeat. */
struct kafka_fixed_setting {
    const char *name;
    const char *value; /* NULL if it must be left alone. */
    const char *reason;
};

extern const struct kafka_fixed_setting kafka_fixed_settings[]; /* The last has no name. */

/* kafka://BROKERS/TOPIC */
bool kafka_settings_set_address(struct kafka_settings *settings, struct slice url,
                                struct error *error);

/* NAME=VALUE */
bool kafka_settings_add(struct kafka_settings *settings, struct slice setting, struct error *error);

/* A setting on each line, but for blank lines and those that start with #. */
bool kafka_settings_add_lines(struct kafka_settings *settings, struct slice text,
                              struct error *error);

/* The user's value, or NULL. */
const char *kafka_settings_find(const struct kafka_settings *settings, const char *name);

bool kafka_setting_is_secret(struct slice name);

/* Appends something that librdkafka has said, with stars in place of each secret. */
void kafka_settings_conceal(const struct kafka_settings *settings, struct slice text,
                            struct buffer *out);

void kafka_settings_release(struct kafka_settings *settings);

#endif
