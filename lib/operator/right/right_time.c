#include "operator/right/right_time.h"

#include "value/time/digits.h"

void right_time_open(struct right_time *right, struct context *context, const char *named,
                     const char *left_time)
{
    struct request *request = context_request(context, RIGHT);
    *right =
        (struct right_time){.context = context,
                            .field = time_field_request(request, named, "valid_from", COLUMN_BOUND),
                            .namesake.column = NO_COLUMN};
    if (right->field.is_named)
        return;
    /* Beside a valid_from it is just another field, so it is parsed only once it is needed. But
     * --ambiguous infer can place only the times that the decoder reads. */
    right->is_namesake_parsed = context->inputs[RIGHT].time_format.ambiguous == AMBIGUOUS_INFER;
    right->namesake = time_field_request(request, NULL, left_time,
                                         right->is_namesake_parsed ? COLUMN_BOUND : COLUMN_VALUE);
}

static bool read_namesake(struct right_time *right, const struct value *value, int64_t *time,
                          struct error *error)
{
    const struct time_format *format = &right->context->inputs[RIGHT].time_format;
    enum time_result result = time_parse(format, &right->cache, value, time);
    if (result > TIME_UNBOUNDED) {
        time_explain(format, value, result, error);
        return error_prefix(error, "%.*s: ", SLICE_ARGS(right->namesake.name));
    }
    if (UNLIKELY(!right->namesake_digits.is_cleared) && result == TIME_OK)
        time_digits_weigh(format, value, &right->namesake_digits, DOUBT_REFUSES_AT_END);
    *time = right_time_rank(right->context, value, *time);
    return true;
}

bool right_time_read(struct right_time *right, const struct entry *entry, int64_t *time,
                     bool *usable, struct error *error)
{
    const struct cell *cell = time_field_cell(&right->field, entry);
    const struct cell *namesake = cell ? NULL : time_field_cell(&right->namesake, entry);
    if (namesake && right->is_namesake_parsed)
        cell = namesake;
    else if (namesake && !value_is_null(&namesake->value))
        return read_namesake(right, &namesake->value, time, error);
    if (cell && !value_is_null(&cell->value)) {
        *time = right_time_rank(right->context, &cell->value, cell->time);
    } else {
        *time = TIME_MIN;
        *usable = false;
    }
    return true;
}

/* TIME_MIN if it has none that can be read. */
static int64_t time_of_namesake(struct right_time *right, const struct cell *cell)
{
    const struct time_format *format = &right->context->inputs[RIGHT].time_format;
    if (value_is_null(&cell->value))
        return TIME_MIN;
    if (right->is_namesake_parsed)
        return cell->time;
    int64_t time;
    return time_parse(format, &right->cache, &cell->value, &time) == TIME_OK ? time : TIME_MIN;
}

/* Rows may come in the order of their own times or of when they became known, and the lesser of the
 * two is safe for both. A far time says nothing of the rest, and nor does a bad record. */
int64_t right_time_reached(struct right_time *right, const struct time_field *available,
                           const struct entry *entry)
{
    int64_t time = TIME_MIN;
    if (time_field_is_in(&right->field, entry)) {
        const struct cell *cell = &entry->cells[right->field.column];
        time = value_is_null(&cell->value) ? TIME_MIN : cell->time;
    } else if (!right->field.is_seen && time_field_is_in(&right->namesake, entry)) {
        time = time_of_namesake(right, &entry->cells[right->namesake.column]);
    }
    if (!time_is_near(time))
        return TIME_MIN;
    if (!time_field_is_in(available, entry))
        return time;
    const struct cell *known = &entry->cells[available->column];
    if (value_is_null(&known->value) || !time_is_near(known->time))
        return time;
    return MIN(time, known->time);
}

bool right_time_check_fields(struct right_time *right, struct time_field *available,
                             const struct entry *entry, bool is_first, struct error *error)
{
    if (LIKELY(!is_first))
        return time_field_check_not_new(&right->field, entry, "--right-time", error) &&
               time_field_check_not_new(available, entry, "--available-at", error);
    right->field.is_seen |= time_field_is_in(&right->field, entry);
    available->is_seen |= time_field_is_in(available, entry);
    return true;
}
