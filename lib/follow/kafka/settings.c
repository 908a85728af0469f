#include "follow/kafka/settings.h"

#include "format/dialect.h"

enum {
    LONGEST_TOPIC = 249
};

const struct kafka_fixed_setting kafka_fixed_settings[] = {
    {"enable.auto.commit", "false", "an offset is committed only once its batch is done"},
    {"auto.commit.enable", "false", "an offset is committed only once its batch is done"},
    {"enable.auto.offset.store", "false", "an offset is committed only once its batch is done"},
    {"offset.store.method", "broker", "the offsets are kept in --state"},
    {"auto.offset.reset", "error", "it would hide a loss; see --start and --accept-loss"},
    {"isolation.level", "read_committed", "only committed messages are read"},
    {"api.version.request", "true", "an older protocol would show aborted messages"},
    {"check.crcs", "true", "a damaged message must be noticed"},
    {"allow.auto.create.topics", "false", "a missing topic is an error"},
    {"enable.partition.eof", "true", "the end of a partition must be noticed"},
    /* One is the note that librdkafka queues when a partition is started. */
    {"queued.min.messages", "2", "efollow limits what is fetched ahead by itself"},
    {"log.queue", "true", "efollow shows the log by itself"},
    {"enabled_events", NULL, "efollow handles the events by itself"},
    {"topic.blacklist", NULL, "the topic is named by kafka://BROKERS/TOPIC"},
    {"bootstrap.servers", NULL, "the brokers are named by kafka://BROKERS/TOPIC"},
    {"metadata.broker.list", NULL, "the brokers are named by kafka://BROKERS/TOPIC"},
    {"test.mock.num.brokers", NULL, "the brokers are named by kafka://BROKERS/TOPIC"},
    {0}};

/* Whether it is not empty, and has only letters, digits and the given signs. */
static bool is_made_of(struct slice text, const char *signs)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (!is_letter(c) && !is_digit(c) && (!c || !strchr(signs, c)))
            return false;
    }
    return text.size > 0;
}

bool kafka_settings_set_address(struct kafka_settings *settings, struct slice url,
                                struct error *error)
{
    const struct slice scheme = SLICE("kafka://");
    if (slice_count(url, '@'))
        return error_usage(error, "a kafka:// source takes no user or password; put sasl.username "
                                  "and sasl.password in a file, and name that with -F");
    const char *slash = NULL;
    if (slice_starts_with(url, scheme))
        slash = memchr(url.data + scheme.size, '/', url.size - scheme.size);
    if (!slash)
        return error_usage(error, "a Kafka source is written kafka://BROKERS/TOPIC");
    struct slice brokers = slice_between(url.data + scheme.size, slash);
    struct slice topic = slice_between(slash + 1, slice_end(url));
    if (!is_made_of(brokers, ".-_:,[]%"))
        return error_usage(error, "in kafka://BROKERS/TOPIC, BROKERS is HOST:PORT, or several "
                                  "with commas between them");
    if (!is_made_of(topic, ".-_") || topic.size > LONGEST_TOPIC)
        return error_usage(error, "in kafka://BROKERS/TOPIC, TOPIC is one name, of up to 249 "
                                  "letters, digits, dots, hyphens and underscores");
    settings->brokers = arena_copy(&settings->arena, brokers).data;
    settings->topic = arena_copy(&settings->arena, topic).data;
    return true;
}

static bool check_not_fixed(struct slice name, struct slice value, struct error *error)
{
    /* librdkafka also takes a topic's settings with this in front. */
    const struct slice prefix = SLICE("topic.");
    struct slice bare = slice_starts_with(name, prefix) ? slice_from(name, prefix.size) : name;
    for (const struct kafka_fixed_setting *fixed = kafka_fixed_settings; fixed->name; fixed++) {
        if (!slice_equal(name, slice_of(fixed->name)) && !slice_equal(bare, slice_of(fixed->name)))
            continue;
        if (!fixed->value || !slice_equal_ignoring_case(value, slice_of(fixed->value)))
            return error_usage(error, "the setting %s cannot be changed: %s", fixed->name,
                               fixed->reason);
    }
    return true;
}

bool kafka_setting_is_secret(struct slice name)
{
    static const char *const endings[] = {"password", "secret",     ".pem",
                                          ".config",  ".user.info", ".extensions"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends_with(name, slice_of(endings[i])))
            return true;
    return false;
}

/* Whether it is one of the registry's settings, which have the names that Confluent's clients use.
 */
static bool take_for_registry(struct kafka_settings *settings, struct slice name,
                              struct slice value)
{
    if (slice_equal(name, SLICE("basic.auth.user.info")) ||
        slice_equal(name, SLICE("schema.registry.basic.auth.user.info"))) {
        settings->registry_user = value.data;
        return true;
    }
    if (slice_equal(name, SLICE("schema.registry.ssl.ca.location"))) {
        settings->registry_authority = value.data;
        return true;
    }
    return false;
}

bool kafka_settings_add(struct kafka_settings *settings, struct slice setting, struct error *error)
{
    const char *equals = memchr(setting.data, '=', setting.size);
    struct slice name = equals ? slice_trim(slice_between(setting.data, equals)) : SLICE("");
    if (!is_made_of(name, "._") || slice_count(setting, '\0'))
        return error_usage(error, "a setting is written NAME=VALUE");
    struct arena *arena = &settings->arena;
    struct slice value =
        arena_copy(arena, slice_trim(slice_between(equals + 1, slice_end(setting))));
    if (!check_not_fixed(name, value, error))
        return false;
    if (value.size && kafka_setting_is_secret(name))
        arena_append(arena, &settings->secrets, value);
    if (take_for_registry(settings, name, value))
        return true;
    arena_append(arena, &settings->names, arena_copy(arena, name));
    arena_append(arena, &settings->values, value);
    return true;
}

bool kafka_settings_add_lines(struct kafka_settings *settings, struct slice text,
                              struct error *error)
{
    const struct slice byte_order_mark = SLICE(BYTE_ORDER_MARK);
    if (slice_starts_with(text, byte_order_mark))
        text = slice_from(text, byte_order_mark.size);
    for (size_t number = 1; text.size; number++) {
        struct slice line = slice_trim(slice_take_line(&text));
        if (line.size && line.data[0] != '#' && !kafka_settings_add(settings, line, error))
            return error_prefix(error, "%zu: ", number);
    }
    return true;
}

const char *kafka_settings_find(const struct kafka_settings *settings, const char *name)
{
    for (size_t i = settings->names.count; i-- > 0;)
        if (slice_equal(settings->names.items[i], slice_of(name)))
            return settings->values.items[i].data;
    return NULL;
}

void kafka_settings_conceal(const struct kafka_settings *settings, struct slice text,
                            struct buffer *out)
{
    while (text.size) {
        size_t longest = 0;
        for (size_t i = 0; i < settings->secrets.count; i++)
            if (slice_starts_with(text, settings->secrets.items[i]))
                longest = MAX(longest, settings->secrets.items[i].size);
        buffer_add(out, longest ? SLICE("***") : (struct slice){text.data, 1});
        text = slice_from(text, MAX(longest, 1));
    }
}

void kafka_settings_release(struct kafka_settings *settings)
{
    arena_release(&settings->arena);
}
