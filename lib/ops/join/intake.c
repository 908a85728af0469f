/* From the right side's entries to rows: which fields are its times, and which are taken. */
#include "ops/join/core.h"

#include "input/field_check.h"
#include "input/op_field.h"
#include "operator/right/right_time.h"
#include "trace/recorder.h"

struct right_intake {
    struct right_time time;
    struct time_field valid_to;
    struct availability availability;
    size_t *taken; /* The cell of each field in --take. */
    bool *has_key; /* For each field of the key, whether any record has had it. */
};

static bool request_times(struct join *join, struct request *request, struct error *error)
{
    const struct join_config *config = join->config;
    struct right_intake *self = join->intake;
    const struct time_field none = {.column = NO_COLUMN};
    self->valid_to = self->availability.field = none;
    if (!join->is_asof) {
        const char *name = config->right.time ? config->right.time : config->time;
        self->time =
            (struct right_time){.context = join->context,
                                .field = time_field_request(request, name, NULL, COLUMN_TIME),
                                .namesake = none};
        return true;
    }
    right_time_open(&self->time, join->context, config->right.time, config->time);
    self->valid_to = time_field_request(request, config->valid_to, "valid_to", COLUMN_BOUND);
    if (!availability_open(&self->availability, join->context, &config->availability, error))
        return false;
    if (config->direction <= DIRECTION_BACKWARD)
        availability_check_time(&self->availability, config->time, config->right.time);
    return true;
}

static bool takes_all_fields(const struct join *join)
{
    return !join->config->take.count && writes_pairs(join);
}

bool intake_open(struct join *join, struct error *error)
{
    const struct join_config *config = join->config;
    struct request *request = context_request(join->context, RIGHT);
    struct right_intake *self = memory_zeroed(1, sizeof *self);
    join->intake = self;
    join->sides[RIGHT].request = request;
    if (!request_times(join, request, error))
        return false;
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
    /* A stream may hold a record of this side whole, or write it to --late. */
    request->ignores_text = !config->delay.given && !takes_all_fields(join);
    request->writes_records = takes_all_fields(join);
    for (size_t i = 0; i < request->key_count; i++)
        right_columns_omit(&join->columns, join->right_keys.items[i]);
    if (join->is_asof) /* A joined row is a fact, whichever change its values came from. */
        right_columns_omit(&join->columns, SLICE("_op"));
    return true;
}

int intake_time_column(const struct join *join)
{
    return join->intake->time.field.column;
}

void intake_close(struct right_intake *intake)
{
    if (!intake)
        return;
    memory_free(intake->taken);
    memory_free(intake->has_key);
    memory_free(intake);
}

int64_t intake_time_reached(void *owner, const struct entry *entry)
{
    const struct join *join = owner;
    struct right_intake *self = join->intake;
    struct error ignored;
    if (!check_op(&entry->cells[join->sides[RIGHT].op].value, &ignored))
        return TIME_MIN;
    return right_time_reached(&self->time, &self->availability.field, entry);
}

/* Sets `until` and `available`. */
static void read_validity(struct right_intake *self, const struct entry *entry,
                          struct right_row *head, bool *usable)
{
    const struct cell *until = time_field_cell(&self->valid_to, entry);
    if (until && !value_is_null(&until->value))
        head->until = until->time;
    head->available = availability_of(&self->availability, entry, head->time, usable);
}

bool intake_check_fields(struct join *join, const struct entry *entry, bool is_first,
                         struct error *error)
{
    struct right_intake *self = join->intake;
    return right_time_check_fields(&self->time, &self->availability.field, entry, is_first, error);
}

/* intake_end refuses this, but a live side may never end, and W would stand still meanwhile. */
static void warn_of_no_time(const struct join *join, const struct entry *first)
{
    const struct right_intake *self = join->intake;
    if (join->is_asof && join->config->delay.given && !self->time.field.is_named &&
        !self->time.field.is_seen && !self->time.namesake.is_seen)
        context_warn(join->context,
                     "%s:%llu: this record has neither valid_from nor %s; name the right side's "
                     "time with --right-time",
                     first->record.origin->file, record_line(&first->record), join->config->time);
}

bool intake_row(struct join *join, const struct entry *entry, uint64_t number,
                struct right_row **row, bool *usable, struct error *error)
{
    const struct join_config *config = join->config;
    const struct request *request = join->sides[RIGHT].request;
    struct right_intake *self = join->intake;
    struct right_columns *columns = &join->columns;
    struct right_row head = {.available = TIME_MIN, .until = TIME_MAX, .number = number};
    bool is_first = !right_records_so_far(join);
    *row = NULL;
    *usable = entry_has_key(entry, request);
    if (!is_first && !intake_check_fields(join, entry, false, error))
        return false;
    if (join->is_asof) {
        const struct value *op = &entry->cells[join->sides[RIGHT].op].value;
        if (!check_op(op, error))
            return context_reject(join->context, &entry->record, error);
        head.deletes = op_is(op, 'd');
    }
    int64_t time = 0;
    if (config->time && !right_time_read(&self->time, entry, &time, usable, error))
        return context_reject(join->context, &entry->record, error);
    head.time = time;
    if (UNLIKELY(is_first))
        warn_of_no_time(join, entry);
    if (join->is_asof)
        read_validity(self, entry, &head, usable);

    right_row_begin(columns, head);
    for (size_t i = 0; i < request->key_count; i++) {
        const struct value *value = &entry->cells[request->keys[i]].value;
        self->has_key[i] |= value->type != VALUE_MISSING;
        if (keeps_lone_right(join))
            right_row_add_value(columns, i, value);
    }
    for (size_t i = 0; i < config->take.count; i++)
        right_row_add_value(columns, request->key_count + i, &entry->cells[self->taken[i]].value);
    if (takes_all_fields(join) && !right_row_add_record(columns, &entry->record, error))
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
    field_check_judge(join->context->inputs[RIGHT].plan, name, NEED_PRESENT, &fields, &finding);
    fields_release(&fields);
    return error_data(error, "%s: %.600s%s Name the right side's with %s", sample->origin->file,
                      finding.message,
                      slice_ends_with(slice_of(finding.message), SLICE("?")) ? "" : ".", option);
}

static void declare_lineage(const struct join *join)
{
    const struct right_intake *self = join->intake;
    const struct time_field fields[] = {self->time.field.is_seen ? self->time.field
                                                                 : self->time.namesake,
                                        self->valid_to, self->availability.field};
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

/* Delimited text, or a typed file, with no records still gives the output its columns. */
static bool add_columns_of_header(struct join *join, struct error *error)
{
    const struct input_facts *side = &join->context->inputs[RIGHT];
    const struct shape *header = side->first_shape;
    bool takes_all = takes_all_fields(join);
    right_row_begin(&join->columns, (struct right_row){0});
    if (takes_all && side->is_sample_header)
        return right_row_add_record(&join->columns, &side->sample->record, error);
    if (!takes_all || !header || !header->delimiter)
        return true;
    return right_row_add_record(&join->columns, &(struct record){.data = "", .shape = header},
                                error);
}

/* Under --state a whole batch may wait unread. It is judged by its first record now, while the
 * options can still be put right. */
static bool check_waiting_has_time(const struct join *join, struct error *error)
{
    const struct right_intake *self = join->intake;
    const struct input_facts *side = &join->context->inputs[RIGHT];
    if (!side->kept || join->earlier_right_records || !join->is_asof || self->time.field.is_named)
        return true;
    struct field_list fields = {0};
    fields_add_record(&fields, &side->sample->record);
    bool has_time = fields_at_path(&fields, self->time.field.name).type != VALUE_MISSING ||
                    fields_at_path(&fields, self->time.namesake.name).type != VALUE_MISSING;
    fields_release(&fields);
    if (has_time)
        return true;
    return refuse_missing(join, self->time.namesake.name, "--right-time", error);
}

/* A misspelt name is found here, and not only after every left row has gone out unmatched. */
bool intake_end(struct join *join, struct error *error)
{
    const struct right_intake *self = join->intake;
    declare_lineage(join);
    if (!join->sides[RIGHT].records) {
        if (context_has_state(join->context) && !check_waiting_has_time(join, error))
            return false;
        return add_columns_of_header(join, error);
    }
    if (join->earlier_right_records || !join->context->inputs[RIGHT].sample)
        return true; /* An earlier batch has been through these checks, or had these records. */
    for (size_t i = 0; i < join->right_keys.count; i++)
        if (!self->has_key[i])
            return refuse_missing(join, join->right_keys.items[i], "--right-key", error);
    if (join->config->time && !self->time.field.is_seen && !self->time.namesake.is_seen)
        return refuse_missing(
            join, self->time.field.is_named ? self->time.field.name : self->time.namesake.name,
            "--right-time", error);
    if (self->valid_to.is_named && !self->valid_to.is_seen)
        return refuse_missing(join, self->valid_to.name, "--valid-to", error);
    if (self->availability.field.is_named && !self->availability.field.is_seen)
        return refuse_missing(join, self->availability.field.name, "--available-at", error);
    return true;
}

bool intake_is_time(const struct join *join, struct slice name)
{
    const struct right_intake *self = join->intake;
    const struct time_field *fields[] = {&self->time.field, &self->time.namesake, &self->valid_to,
                                         &self->availability.field, NULL};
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
    describe_field(out, "right time", &join->intake->time.field);
    describe_field(out, "right time", &join->intake->time.namesake);
    describe_field(out, "valid until", &join->intake->valid_to);
    describe_field(out, "available at", &join->intake->availability.field);
}

bool intake_has_availability(const struct join *join)
{
    return join->is_asof && availability_applies(&join->intake->availability);
}

bool intake_has_field_of_availability(const struct join *join)
{
    const struct time_field *field = &join->intake->availability.field;
    return field->is_seen || field->is_named;
}

/* Shards */

bool intake_can_share(const struct join *join)
{
    const struct right_time *time = &join->intake->time;
    /* A suspicion is known by its address, so a shard's copy must have no more to say. */
    bool may_suspect = time->namesake.column != NO_COLUMN && !time->field.is_seen &&
                       !time->namesake_digits.is_cleared;
    return right_records_so_far(join) && !may_suspect;
}

bool intake_knows_all(struct join *join, struct entries entries)
{
    const struct shape *last = NULL;
    for (size_t i = 0; takes_all_fields(join) && i < entries.count; i++) {
        const struct shape *shape = entries_at(entries, i)->record.shape;
        if (shape != last && !right_columns_know(&join->columns, shape))
            return false;
        last = shape;
    }
    return true;
}

/* It reads times as the whole one does, but raises its doubts in its own context. */
void intake_share(struct join *shard, const struct join *whole)
{
    struct context *context = shard->context;
    struct right_intake *self = memory_alloc(sizeof *self);
    size_t taken_size = whole->config->take.count * sizeof *self->taken;
    *self = *whole->intake;
    self->time.context = self->availability.context = context;
    self->taken = memcpy(memory_alloc(taken_size), whole->intake->taken, taken_size);
    self->has_key = memory_zeroed(whole->sides[RIGHT].request->key_count, sizeof *self->has_key);
    context->inputs[RIGHT].time_format = whole->context->inputs[RIGHT].time_format;
    context->inputs[RIGHT].time_format.doubts = &context->doubts;
    shard->intake = self;
    shard->columns.whole = &whole->columns;
}

void intake_absorb(struct join *whole, const struct join *shard)
{
    struct right_intake *self = whole->intake;
    const struct right_intake *other = shard->intake;
    self->time.field.is_seen |= other->time.field.is_seen;
    self->time.namesake.is_seen |= other->time.namesake.is_seen;
    self->valid_to.is_seen |= other->valid_to.is_seen;
    self->availability.field.is_seen |= other->availability.field.is_seen;
    for (size_t i = 0; i < whole->sides[RIGHT].request->key_count; i++)
        self->has_key[i] |= other->has_key[i];
}

/* State */

void intake_save(const struct right_intake *intake, struct buffer *out)
{
    codec_put_count(out, intake->time.field.is_seen);
    codec_put_count(out, intake->time.namesake.is_seen);
    codec_put_count(out, intake->valid_to.is_seen);
    codec_put_count(out, intake->availability.field.is_seen);
}

void intake_load(struct right_intake *intake, struct byte_reader *reader)
{
    time_field_load(&intake->time.field, reader);
    time_field_load(&intake->time.namesake, reader);
    time_field_load(&intake->valid_to, reader);
    time_field_load(&intake->availability.field, reader);
}
