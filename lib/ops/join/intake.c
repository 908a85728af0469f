/* From the right side's entries to rows: which fields are its times, and which are taken. */
#include "ops/join/core.h"

#include "input/field_check.h"
#include "input/op_field.h"
#include "trace/recorder.h"
#include "value/time/digits.h"
#include "value/time/far.h"

/* A field that holds one of a row's times. Either an option names it, or it has the usual name,
 * such as valid_from, and counts only if the records have it. */
struct time_field {
    struct slice name;
    int column;
    bool is_named; /* By an option. */
    bool is_seen;  /* In any record so far. */
};

struct right_intake {
    struct time_field time, valid_to, available;
    struct time_field namesake; /* Named like the left's time, and used if `time` is absent. */
    struct time_cache cache;
    struct suspicion namesake_digits;
    struct grid refresh;
    size_t *taken; /* The cell of each field in --take. */
    bool *has_key; /* For each field of the key, whether any record has had it. */
};

/* `named` is the option's value and `usual` the default; either may be NULL. Where there is a
 * default, "none" turns it off. */
static struct time_field request_field(struct request *request, const char *named,
                                       const char *usual, enum column_type type)
{
    const char *name = named ? named : usual;
    struct time_field field = {.name = slice_of(name ? name : ""), .column = NO_COLUMN};
    if (named && usual && strcmp(named, "none") == 0)
        return field;
    field.is_named = named != NULL;
    if (field.name.size) {
        struct column column = {
            .name = field.name, .type = type, .need = named ? NEED_PRESENT : NEED_OPTIONAL};
        field.column = (int)request_column(request, column);
    }
    return field;
}

static void request_times(struct join *join, struct request *request)
{
    const struct join_config *config = join->config;
    struct right_intake *self = join->intake;
    self->time = self->namesake = self->valid_to = self->available =
        (struct time_field){.column = NO_COLUMN};
    if (!join->is_asof) {
        self->time = request_field(request, config->right_time ? config->right_time : config->time,
                                   NULL, COLUMN_TIME);
        return;
    }
    self->time = request_field(request, config->right_time, "valid_from", COLUMN_BOUND);
    self->valid_to = request_field(request, config->valid_to, "valid_to", COLUMN_BOUND);
    self->available = request_field(request, config->available_at, "available_at", COLUMN_BOUND);
    /* Beside a valid_from it is just another field, so it is parsed only once it is needed. */
    if (!self->time.is_named)
        self->namesake = request_field(request, NULL, config->time, COLUMN_VALUE);
}

bool intake_open(struct join *join, struct error *error)
{
    const struct join_config *config = join->config;
    struct request *request = context_request(join->context, RIGHT);
    struct right_intake *self = memory_zeroed(1, sizeof *self);
    join->intake = self;
    request_key(request, join->right_keys, NEED_PRESENT);
    request_times(join, request);
    join->sides[RIGHT].op =
        join->is_asof || !config->ignore_op ? (int)request_op(request) : NO_COLUMN;
    self->has_key = memory_zeroed(request->key_count, sizeof *self->has_key);
    self->taken = memory_alloc(config->take.count * sizeof *self->taken);
    right_columns_init(&join->columns, request->key_count);
    for (size_t i = 0; i < config->take.count; i++) {
        self->taken[i] = request_column(
            request, (struct column){config->take.items[i], COLUMN_VALUE, NEED_EXPECTED});
        right_columns_add(&join->columns, config->take.items[i]);
    }
    for (size_t i = 0; i < request->key_count; i++)
        right_columns_omit(&join->columns, join->right_keys.items[i]);
    if (join->is_asof) /* A joined row is a fact, whichever change its values came from. */
        right_columns_omit(&join->columns, SLICE("_op"));
    return !config->refresh.given ||
           grid_init(&self->refresh, config->refresh, config->refresh, (struct duration){0},
                     join->context->time_style.zone, error);
}

int intake_time_column(const struct join *join)
{
    return join->intake->time.column;
}

void intake_close(struct right_intake *intake)
{
    if (!intake)
        return;
    memory_free(intake->taken);
    memory_free(intake->has_key);
    memory_free(intake);
}

/* NULL if no option names the field, and no record up to this one has had it. */
static const struct cell *cell_of(struct time_field *field, const struct entry *entry)
{
    const struct cell *cell = field->column == NO_COLUMN ? NULL : &entry->cells[field->column];
    bool has = cell && cell->value.type != VALUE_MISSING;
    field->is_seen |= has;
    return field->is_seen || field->is_named ? cell : NULL;
}

/* Refuses a field with the usual name that first appears after the first record. Had the first
 * record shown it, the records without it would have matched nothing. */
static bool check_not_new(const struct join *join, const struct time_field *field,
                          const struct entry *entry, const char *option, struct error *error)
{
    if (LIKELY(field->is_seen || field->is_named || field->column == NO_COLUMN) ||
        !join->sides[RIGHT].records || entry->cells[field->column].value.type == VALUE_MISSING)
        return true;
    error_write(error, ERROR_DATA,
                "this record has %.*s, and the earlier ones do not; say whether it counts with %s "
                "%.*s or %s none",
                SLICE_ARGS(field->name), option, SLICE_ARGS(field->name), option);
    return record_locate(&entry->record, error);
}

/* The rank of a time that was parsed as TIME_MIN or TIME_MAX. Infinity stays one of those. */
static int64_t rank_far(const struct join *join, const struct value *value, int64_t parsed)
{
    struct time_format format = join->context->inputs[RIGHT].time_format;
    format.also_auto = true;
    int128 time;
    time_parse_exact(&format, value, &time);
    return time == TIME_INFINITY || time == -TIME_INFINITY ? parsed : time_rank(time);
}

static inline int64_t rank_of(const struct join *join, const struct value *value, int64_t parsed)
{
    return LIKELY(parsed != TIME_MIN && parsed != TIME_MAX) ? parsed
                                                            : rank_far(join, value, parsed);
}

static bool read_time(struct join *join, const struct entry *entry, struct right_row *head,
                      bool *usable, struct error *error)
{
    struct right_intake *self = join->intake;
    const struct cell *cell = cell_of(&self->time, entry),
                      *namesake = cell ? NULL : cell_of(&self->namesake, entry);
    const struct time_format *format = &join->context->inputs[RIGHT].time_format;
    if (!join->config->time)
        return true;
    int64_t time = TIME_MIN;
    if (cell && !value_is_null(&cell->value)) {
        time = rank_of(join, &cell->value, cell->time);
    } else if (namesake && !value_is_null(&namesake->value)) {
        enum time_result result = time_parse(format, &self->cache, &namesake->value, &time);
        if (result > TIME_UNBOUNDED) {
            time_explain(format, &namesake->value, result, error);
            return error_prefix(error, "%s: ", join->config->time);
        }
        if (UNLIKELY(!self->namesake_digits.is_cleared) && result == TIME_OK)
            time_digits_weigh(format, &namesake->value, &self->namesake_digits,
                              DOUBT_REFUSES_AT_END);
        time = rank_of(join, &namesake->value, time);
    } else {
        *usable = false;
    }
    head->time = time;
    return true;
}

/* Sets `until` and `available`. A row whose time of availability is null is not usable, since it
 * cannot be shown to have been known at any left time. */
static void read_validity(struct join *join, const struct entry *entry, struct right_row *head,
                          bool *usable)
{
    const struct join_config *config = join->config;
    struct right_intake *self = join->intake;
    const struct cell *until = cell_of(&self->valid_to, entry),
                      *available = cell_of(&self->available, entry);
    if (until && !value_is_null(&until->value))
        head->until = until->time;
    if (available && value_is_null(&available->value)) {
        if (*usable && !self->available.is_named)
            doubts_raise(
                join->context->inputs[RIGHT].time_format.doubts,
                "%s:%llu: available_at has no value, so such records match nothing; if "
                "that is meant, add --available-at available_at, and else --available-at none",
                entry->record.origin->file, (unsigned long long)record_line(&entry->record));
        *usable = false;
    } else if (available) {
        head->available = rank_of(join, &available->value, available->time);
    }
    if ((config->refresh.given || config->lag.given) && head->time >= -TIME_RANKS_FAR) {
        int64_t refreshed = config->refresh.given && !time_rank_is_far(head->time)
                                ? grid_end(&self->refresh, grid_last(&self->refresh, head->time))
                                : head->time;
        head->available = MAX(head->available, time_add(refreshed, config->lag.nanoseconds));
    }
}

bool intake_row(struct join *join, const struct entry *entry, struct right_row **row, bool *usable,
                struct error *error)
{
    const struct join_config *config = join->config;
    const struct request *request = context_requested(join->context, RIGHT);
    struct right_intake *self = join->intake;
    struct right_columns *columns = &join->columns;
    struct right_row head = {
        .available = TIME_MIN, .until = TIME_MAX, .number = join->sides[RIGHT].records};
    *row = NULL;
    *usable = entry_has_key(entry, request);
    if (!check_not_new(join, &self->time, entry, "--right-time", error) ||
        !check_not_new(join, &self->available, entry, "--available-at", error))
        return false;
    const struct value *op = join->is_asof ? &entry->cells[join->sides[RIGHT].op].value : NULL;
    if ((op && !check_op(op, error)) || !read_time(join, entry, &head, usable, error))
        return context_reject(join->context, &entry->record, error);
    read_validity(join, entry, &head, usable);
    head.deletes = op && op_is(op, 'd');

    right_row_begin(columns, head);
    for (size_t i = 0; i < request->key_count; i++) {
        const struct value *value = &entry->cells[request->keys[i]].value;
        self->has_key[i] |= value->type != VALUE_MISSING;
        if (keeps_lone_right(join))
            right_row_add_value(columns, i, value);
    }
    for (size_t i = 0; i < config->take.count; i++)
        right_row_add_value(columns, request->key_count + i, &entry->cells[self->taken[i]].value);
    if (!config->take.count && writes_pairs(join) &&
        !right_row_add_record(columns, &entry->record, error))
        return record_locate(&entry->record, error);
    *row = right_row_end(columns);
    return true;
}

static bool refuse_missing(const struct join *join, struct slice name, const char *option,
                           struct error *error)
{
    const struct record *sample = &join->context->inputs[RIGHT].sample->record;
    struct field_list fields = {0};
    struct error finding;
    fields_add_record(&fields, sample);
    field_check_judge(name, NEED_PRESENT, &fields, &finding);
    fields_release(&fields);
    return error_data(error, "%s: %.600s%s Name the right side's with %s", sample->origin->file,
                      finding.message,
                      slice_ends_with(slice_of(finding.message), SLICE("?")) ? "" : ".", option);
}

static void declare_lineage(const struct join *join)
{
    const struct right_intake *self = join->intake;
    const struct time_field fields[] = {self->time.is_seen ? self->time : self->namesake,
                                        self->valid_to, self->available};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].is_seen)
            trace_dependency(join->context->recorder, ALL_ROWS, RIGHT, fields[i].name,
                             DEPENDENCY_JOIN, false);
    for (size_t i = 0; i < join->right_keys.count; i++) {
        trace_dependency(join->context->recorder, ALL_ROWS, RIGHT, join->right_keys.items[i],
                         DEPENDENCY_JOIN, false);
        if (keeps_lone_right(join))
            trace_dependency(join->context->recorder, join->config->keys.items[i], RIGHT,
                             join->right_keys.items[i], DEPENDENCY_IDENTITY, false);
    }
}

/* Delimited text with no records still gives the output its columns. */
static bool add_columns_of_header(struct join *join, struct error *error)
{
    const struct shape *header = join->context->inputs[RIGHT].first_shape;
    bool has_header = header && header->delimiter;
    bool takes_all = !join->config->take.count && writes_pairs(join);
    right_row_begin(&join->columns, (struct right_row){0});
    if (!has_header || !takes_all)
        return true;
    return right_row_add_record(&join->columns, &(struct record){.data = "", .shape = header},
                                error);
}

/* A misspelt name is found here, and not only after every left row has gone out unmatched. */
bool intake_end(struct join *join, struct error *error)
{
    const struct right_intake *self = join->intake;
    declare_lineage(join);
    if (!join->sides[RIGHT].records)
        return add_columns_of_header(join, error);
    for (size_t i = 0; i < join->right_keys.count; i++)
        if (!self->has_key[i])
            return refuse_missing(join, join->right_keys.items[i], "--right-key", error);
    if (join->config->time && !self->time.is_seen && !self->namesake.is_seen)
        return refuse_missing(join, self->time.is_named ? self->time.name : self->namesake.name,
                              "--right-time", error);
    if (self->valid_to.is_named && !self->valid_to.is_seen)
        return refuse_missing(join, self->valid_to.name, "--valid-to", error);
    if (self->available.is_named && !self->available.is_seen)
        return refuse_missing(join, self->available.name, "--available-at", error);
    return true;
}

bool intake_is_time(const struct join *join, struct slice name)
{
    const struct right_intake *self = join->intake;
    const struct time_field *fields[] = {&self->time, &self->namesake, &self->valid_to,
                                         &self->available, NULL};
    for (size_t i = 0; fields[i]; i++)
        if (fields[i]->is_seen && slice_equal_ignoring_case(fields[i]->name, name))
            return true;
    return false;
}

static void describe_field(struct buffer *out, const char *label, const struct time_field *field)
{
    if (field->is_seen || field->is_named)
        buffer_printf(out, "%s: %.*s\n", label, SLICE_ARGS(field->name));
}

void intake_describe(const struct join *join, struct buffer *out)
{
    describe_field(out, "right time", &join->intake->time);
    describe_field(out, "right time", &join->intake->namesake);
    describe_field(out, "valid until", &join->intake->valid_to);
    describe_field(out, "available at", &join->intake->available);
}

bool intake_has_availability(const struct join *join)
{
    return join->intake->available.is_seen || join->config->refresh.given ||
           join->config->lag.given;
}
