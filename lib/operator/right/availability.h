/* When a record of the right side became known. Nothing may rest on it before then.
 *
 * That time is in a field, or follows from the record's own time by --refresh and --lag; where
 * there are both, the later counts. The times here are ranks, as in value/time/far.h. */
#ifndef ETIDE_OPERATOR_RIGHT_AVAILABILITY_H
#define ETIDE_OPERATOR_RIGHT_AVAILABILITY_H

#include "operator/right/right_input.h"
#include "value/time/grid.h"

enum {
    NO_COLUMN = -1
};

/* A field that holds one of a right record's times. Either an option names it, or it has the usual
 * name, such as valid_from, and counts only if the records have it. */
struct time_field {
    struct slice name;
    int column;    /* Or NO_COLUMN. */
    bool is_named; /* By an option. */
    bool is_seen;  /* In any record so far. */
};

/* `named` is the option's value and `usual` the default; either may be NULL. Where there is a
 * default, "none" turns it off. */
struct time_field time_field_request(struct request *request, const char *named, const char *usual,
                                     enum column_type type);

static inline bool time_field_is_in(const struct time_field *field, const struct entry *entry)
{
    return field->column != NO_COLUMN && entry->cells[field->column].value.type != VALUE_MISSING;
}

/* NULL if no option names the field, and no record up to this one has had it. */
static inline const struct cell *time_field_cell(struct time_field *field,
                                                 const struct entry *entry)
{
    if (field->column == NO_COLUMN)
        return NULL;
    const struct cell *cell = &entry->cells[field->column];
    field->is_seen |= cell->value.type != VALUE_MISSING;
    return field->is_seen || field->is_named ? cell : NULL;
}

/* Takes `is_seen` from a state, where it is a count. Damage is left for the caller to find. */
void time_field_load(struct time_field *field, struct byte_reader *reader);

/* The slow parts of the two functions below. */
bool time_field_refuse_new(const struct time_field *field, const struct entry *entry,
                           const char *option, struct error *error);
int64_t right_time_rank_far(const struct context *context, const struct value *value,
                            int64_t parsed);

/* For each record but the first. It ends the run if a field with the usual name appears only now:
 * had the first record shown it, the records without it would have matched nothing. */
static inline bool time_field_check_not_new(const struct time_field *field,
                                            const struct entry *entry, const char *option,
                                            struct error *error)
{
    if (LIKELY(field->is_seen || field->is_named || !time_field_is_in(field, entry)))
        return true;
    return time_field_refuse_new(field, entry, option, error);
}

/* The rank of a right record's time, which was parsed as `parsed`. Infinity stays TIME_MAX. */
static inline int64_t right_time_rank(const struct context *context, const struct value *value,
                                      int64_t parsed)
{
    if (LIKELY(parsed != TIME_MIN && parsed != TIME_MAX))
        return parsed;
    return right_time_rank_far(context, value, parsed);
}

/* The options: cli_availability_options. */
struct availability_config {
    const char *field;
    struct duration refresh, lag;
};

/* Between batches, keep `field.is_seen`. */
struct availability {
    struct context *context;
    const struct availability_config *config;
    struct time_field field; /* available_at, unless the option names another. */
    struct grid refresh;
};

/* Once the right input has been added. --state then depends on the options, which are borrowed. */
bool availability_open(struct availability *availability, struct context *context,
                       const struct availability_config *config, struct error *error);

/* For an operator that looks back: warns if the right side's time is the start of ewindow's
 * windows, whose results were not known until their ends. */
void availability_check_time(const struct availability *availability, const char *left_time,
                             const char *right_time);

/* Whether any record so far may have become known after its own time. */
static inline bool availability_applies(const struct availability *availability)
{
    return availability->field.is_seen || availability->config->refresh.given ||
           availability->config->lag.given;
}

/* When the record of this `time` became known, or TIME_MIN if the side does not say. If its field
 * is null, it cannot be shown to have been known at any time, and *usable is cleared. */
int64_t availability_of(struct availability *availability, const struct entry *entry, int64_t time,
                        bool *usable);

#endif
