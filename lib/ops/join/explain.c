/* --explain: the plan, as lines of "name: value", once the right side has been measured. */
#include "ops/join/core.h"

#include "base/text/utf8.h"

static void add_line(struct buffer *out, const char *label, struct text_list names)
{
    buffer_printf(out, "%s:%s", label, names.count ? "" : " none");
    for (size_t i = 0; i < names.count; i++) {
        buffer_printf(out, i ? ", " : " ");
        utf8_add_printable(out, names.items[i]);
    }
    buffer_add_byte(out, '\n');
}

static void add_bound(struct buffer *out, int64_t bound)
{
    buffer_printf(out, "%s",
                  bound == TIME_MIN || bound == TIME_MAX ? "any" : duration_phrase(bound).text);
}

static void add_times(const struct join *join, struct buffer *out)
{
    const struct join_config *config = join->config;
    const struct rule *last =
        &join->rules[config->direction == DIRECTION_NEAREST ? RULE_FORWARD : RULE_SAFE];
    buffer_printf(out, "left time: %s\n", config->time);
    intake_describe(join, out);
    if (config->availability.refresh.given || config->availability.lag.given)
        buffer_printf(out, "available at: %s, plus %s\n",
                      config->availability.refresh.given ? "the next refresh after the right time"
                                                         : "the right time",
                      duration_phrase(config->availability.lag.nanoseconds).text);
    buffer_printf(out, "right time less left time: ");
    add_bound(out, join->rules->least);
    buffer_printf(out, " to ");
    add_bound(out, last->most);
    buffer_add_byte(out, '\n');
}

static void add_strategy(const struct join *join, struct buffer *out)
{
    const struct join_config *config = join->config;
    const struct budget *budget = &join->context->budget;
    if (config->delay.given) {
        buffer_printf(out, "strategy: stream, holding %s and %s of delay\n",
                      join->is_asof ? "the right rows that can still match" : "the interval",
                      duration_phrase(config->delay.nanoseconds).text);
        return;
    }
    buffer_printf(out, "right rows: %s\n", phrase_count(join->sides[RIGHT].records).text);
    if (config->sorted)
        buffer_printf(out, "strategy: stream, holding only the right rows that can still match\n");
    else if (join->type == &broadcast_type)
        buffer_printf(out,
                      "strategy: broadcast, since the right side takes %s of the %s bytes that "
                      "--memory allows\n",
                      phrase_count((uint64_t)MAX(budget->meter.now, 0)).text,
                      phrase_count((uint64_t)budget->limit).text);
    else if (join->rows_at_changeover)
        buffer_printf(out,
                      "strategy: shuffle, since the right side outgrew the %s bytes that --memory "
                      "allows at row %s\n",
                      phrase_count((uint64_t)budget->limit).text,
                      phrase_count(join->rows_at_changeover).text);
    else
        buffer_printf(out, "strategy: shuffle, as asked\n");
}

void explain_plan(const struct join *join, struct buffer *out)
{
    const struct join_config *config = join->config;
    const struct right_columns *columns = &join->columns;
    if (join->is_asof)
        buffer_printf(out, "join: %s, as of, %s\n", join_how_name(config),
                      join_direction_name(config));
    else
        buffer_printf(out, "join: %s, %s\n", join_how_name(config),
                      config->time ? "interval" : "equality");
    add_line(out, "left key", config->keys);
    add_line(out, "right key", join->right_keys);
    if (config->time)
        add_times(join, out);
    if (!config->delay.given || config->take.count)
        add_line(out, "right fields",
                 (struct text_list){columns->names.items + columns->key_count,
                                    columns->names.count - columns->key_count});
    add_strategy(join, out);
}
