#include "ops/metric/choice.h"

static bool has_members(const struct stored *stored, const struct question *question,
                        struct error *reason)
{
    for (const struct measure *measure = question->measures.items;
         measure < question->measures.items + question->measures.count; measure++)
        if (measure->metric->source == stored->rollup->source &&
            measures_find(&stored->measures, measure) < 0)
            return error_data(reason, "it lacks the metric %s%s", measure->metric->name.data,
                              text_list_find(stored->rollup->metrics, measure->metric->name) < 0
                                  ? ""
                                  : " with the filter that is asked for");
    for (size_t i = 0; i < question->by.count; i++)
        if (text_list_find(stored->rollup->by, question->by.items[i]) < 0)
            return error_data(reason, "it lacks the dimension %.*s",
                              SLICE_ARGS(question->by.items[i]));
    for (size_t i = 0; i < question->tested.count; i++)
        if (text_list_find(stored->rollup->by, question->tested.items[i]) < 0)
            return error_data(reason, "it lacks the dimension %.*s, which the filter needs",
                              SLICE_ARGS(question->tested.items[i]));
    return true;
}

/* `times` are the first and last that the rollup covers, or NULL before it has been opened. */
static bool fits_time(struct stored *stored, struct question *question, const json_t *times,
                      struct error *reason)
{
    const char *grain = grain_name(stored->grain.number);
    int64_t first =
        json_array_size(times) ? json_integer_value(json_array_get(times, 0)) : TIME_MAX;
    int64_t last = json_integer_value(json_array_get(times, 1));
    if (!grain_nests(&stored->grain, &question->grain, first, last))
        return error_data(reason, "its grain, %s, does not nest in a %s%s", grain,
                          grain_name(question->grain.number), times ? " of that zone" : "");
    const char *option = NULL;
    if (!grain_has_edge(&stored->grain, question->read_since))
        option = "--since";
    else if (!grain_has_edge(&stored->grain, question->until))
        option = "--until";
    if (option)
        return error_data(reason, "the range does not nest: %s is not on an edge of its grain, %s",
                          option, grain);
    return true;
}

static bool open_if_fresh(struct stored *stored, struct reading *reading, struct error *reason)
{
    if (stored_open(stored, reason) != STORED_USABLE)
        return false;
    if (stored_compare(stored, reading, reason) != ORIGIN_SAME)
        return error_prefix(reason, "it is stale: ");
    return true;
}

bool rollup_answers(struct stored *stored, struct question *question, struct reading *reading,
                    struct error *reason)
{
    if (!has_members(stored, question, reason) || !fits_time(stored, question, NULL, reason))
        return false;
    if (open_if_fresh(stored, reading, reason))
        return fits_time(stored, question, stored_part(stored, "times"), reason);
    struct error cause = *reason;
    return error_data(reason, "%.900s; run emetric refresh", cause.message);
}
