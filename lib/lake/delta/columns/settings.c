#include "lake/delta/columns/settings.h"

#include <stdlib.h>

#include "base/text/nearest.h"
#include "base/text/search.h"
#include "base/text/utf8.h"
#include "lake/delta/protocol.h"

enum setting_kind {
    SETTING_TRUTH,
    SETTING_DURATION,
    SETTING_COUNT,
    SETTING_COUNT_OR_ALL, /* -1 stands for all. */
    SETTING_CHOICE,
    SETTING_TEXT
};

static const struct setting_rule {
    const char *name;
    enum setting_kind kind;
    const char *feature; /* It is needed where the value is true. */
    const char *choices[2];
} rules[] = {
    {"delta.appendOnly", SETTING_TRUTH, .feature = "appendOnly"},
    {DELTA_TIDYING_PROPERTY, .kind = SETTING_TRUTH},
    {"delta.checkpoint.writeStatsAsJson", .kind = SETTING_TRUTH},
    {"delta.checkpoint.writeStatsAsStruct", .kind = SETTING_TRUTH},
    {"delta.checkpointInterval", .kind = SETTING_COUNT},
    {DELTA_MAPPING_MODE, SETTING_CHOICE, .choices = {"name", "none"}},
    {"delta.dataSkippingNumIndexedCols", .kind = SETTING_COUNT_OR_ALL},
    {DELTA_STATED_COLUMNS, .kind = SETTING_TEXT},
    {DELTA_FILE_RETENTION, .kind = SETTING_DURATION},
    {"delta.enableChangeDataFeed", SETTING_TRUTH, .feature = "changeDataFeed"},
    {DELTA_VECTORS_PROPERTY, SETTING_TRUTH, .feature = "deletionVectors"},
    {"delta.enableExpiredLogCleanup", .kind = SETTING_TRUTH},
    {DELTA_TIMES_PROPERTY, SETTING_TRUTH, .feature = "inCommitTimestamp"},
    {DELTA_WIDENING_PROPERTY, SETTING_TRUTH, .feature = "typeWidening"},
    {"delta.isolationLevel", SETTING_CHOICE, .choices = {"Serializable", "WriteSerializable"}},
    {DELTA_LOG_RETENTION, .kind = SETTING_DURATION},
    {DELTA_POSITION_RETENTION, .kind = SETTING_DURATION},
    {DELTA_MODE_PROPERTY, SETTING_CHOICE, .choices = {"copy-on-write", "merge-on-read"}},
};

static bool has_prefix(struct slice name, const char *prefix)
{
    return name.size >= strlen(prefix) &&
           slice_equal_ignoring_case((struct slice){name.data, strlen(prefix)}, slice_of(prefix));
}

static const struct setting_rule *rule_for(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (slice_equal_ignoring_case(name, slice_of(rules[i].name)))
            return &rules[i];
    return NULL;
}

/* Sets *spelling to the choice that `value` is, in whatever case. */
static bool choose(const char *name, struct slice value, const char *const choices[2],
                   const char **spelling, struct error *error)
{
    for (size_t i = 0; i < 2; i++) {
        *spelling = choices[i];
        if (slice_equal_ignoring_case(value, slice_of(choices[i])))
            return true;
    }
    return error_usage(error, "%s is %s or %s, not %s", name, choices[0], choices[1],
                       phrase_quoted(value).text);
}

static bool check_count(const char *name, struct slice value, int least, struct error *error)
{
    char *end;
    long long count = strtoll(value.data, &end, 10);
    bool is_plain = (is_digit(*value.data) || *value.data == '-') && !*end;
    if (is_plain && count >= least && count <= INT32_MAX)
        return true;
    return error_usage(error, "%s is a whole number from %d up, not %s", name, least,
                       phrase_quoted(value).text);
}

/* We read months and years, but Spark fails on a table that has them. */
static bool check_duration(const char *name, struct slice value, struct error *error)
{
    int64_t unused;
    if (delta_parse_interval(value.data, &unused) && !strcasestr(value.data, "month") &&
        !strcasestr(value.data, "year"))
        return true;
    return error_usage(error, "%s is like \"interval 30 days\", in weeks or less, not %s", name,
                       phrase_quoted(value).text);
}

static bool check_value(const struct setting_rule *rule, struct slice value, const char **spelling,
                        struct error *error)
{
    static const char *const truths[] = {"true", "false"};
    *spelling = value.data;
    switch (rule->kind) {
    case SETTING_TRUTH:
        return choose(rule->name, value, truths, spelling, error);
    case SETTING_CHOICE:
        return choose(rule->name, value, rule->choices, spelling, error);
    case SETTING_DURATION:
        return check_duration(rule->name, value, error);
    case SETTING_COUNT:
        return check_count(rule->name, value, 1, error);
    case SETTING_COUNT_OR_ALL:
        return check_count(rule->name, value, -1, error);
    default:
        return true;
    }
}

static bool refuse_unknown(struct slice name, struct error *error)
{
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        nearest_offer(&nearest, slice_of(rules[i].name));
    return error_usage(error, "etable would not honour %s%s", phrase_quoted(name).text,
                       nearest_is_slip(&nearest) ? nearest_advice(&nearest).text
                                                 : "; etide-table(5) lists those that it does");
}

/* A label such as "owner" means nothing to any engine. Anything may be removed, but for what the
 * protocol keeps for itself. */
static bool apply_without_rule(const struct property_setting *setting, json_t *metadata,
                               struct error *error)
{
    struct slice name = setting->name;
    if (has_prefix(name, "delta.columnMapping.") || has_prefix(name, "delta.inCommitTimestamp"))
        return error_usage(error, "%s is kept by the table itself", phrase_quoted(name).text);
    if (setting->value.data && (has_prefix(name, "delta.") || has_prefix(name, "etide.")))
        return refuse_unknown(name, error);
    delta_property_set(metadata, name.data, setting->value.data);
    return true;
}

/* The planner holds the table's rows against it. */
static bool apply_constraint(const struct property_setting *setting, json_t *metadata,
                             json_t *protocol, struct error *error)
{
    struct slice name = slice_from(setting->name, strlen(DELTA_CONSTRAINT_PREFIX));
    if (!name.size)
        return error_usage(error,
                           "a constraint needs a name, as in " DELTA_CONSTRAINT_PREFIX "positive");
    struct buffer property = {0};
    buffer_add(&property, SLICE(DELTA_CONSTRAINT_PREFIX));
    buffer_add(&property, name);
    delta_property_set(metadata, buffer_text(&property), setting->value.data);
    buffer_release(&property);
    if (setting->value.data)
        delta_protocol_require(protocol, "checkConstraints");
    return true;
}

bool delta_settings_apply(const struct property_setting *setting, json_t *metadata,
                          json_t *protocol, struct error *error)
{
    if (has_prefix(setting->name, DELTA_CONSTRAINT_PREFIX))
        return apply_constraint(setting, metadata, protocol, error);
    const struct setting_rule *rule = rule_for(setting->name);
    if (!rule)
        return apply_without_rule(setting, metadata, error);
    const char *value = NULL;
    if (setting->value.data && !check_value(rule, setting->value, &value, error))
        return false;
    enum delta_mapping mapping = delta_property_mapping(metadata);
    delta_property_set(metadata, rule->name, value);
    if (mapping != MAPPING_NONE && mapping != delta_property_mapping(metadata))
        return error_data(error, "column mapping cannot be changed once it is on; pipe etable read "
                                 "into a new table");
    if (rule->feature && delta_property_is_on(metadata, rule->name))
        delta_protocol_require(protocol, rule->feature);
    return true;
}

/* It may be within a string of the SQL, which only makes this cautious. */
static bool mentions(struct slice sql, struct slice word)
{
    for (size_t at = 0; at + word.size <= sql.size; at++) {
        size_t end = at + word.size;
        bool stands_alone = (!at || !is_word_character(sql.data[at - 1])) &&
                            (end == sql.size || !is_word_character(sql.data[end]));
        if (stands_alone &&
            utf8_equal_ignoring_case((struct slice){sql.data + at, word.size}, word))
            return true;
    }
    return false;
}

static bool refuse_column(struct slice column, struct slice property, struct error *error)
{
    return error_data(error, "%s is named in the property %s; remove that with --property %.*s=",
                      phrase_quoted(column).text, phrase_quoted(property).text,
                      SLICE_ARGS(property));
}

bool delta_settings_spare_column(const json_t *metadata, struct slice column, bool loses_name,
                                 struct error *error)
{
    const json_t *value;
    EACH_MEMBER (json_object_get(metadata, "configuration"), value) {
        bool lists_columns = slice_equal_ignoring_case(MEMBER_NAME, SLICE(DELTA_STATED_COLUMNS));
        bool matters =
            has_prefix(MEMBER_NAME, DELTA_CONSTRAINT_PREFIX) || (lists_columns && loses_name);
        if (matters && mentions(tree_text(value), column))
            return refuse_column(column, MEMBER_NAME, error);
    }
    return true;
}
