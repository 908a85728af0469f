#include "ops/upsert/upgrade.h"

#include "value/order.h"

struct upgrade {
    const struct upsert *upsert;
    const struct intake *intake;
    struct time_format format;
    struct field_list fields; /* Of the row. */
    struct slice old_version;
    struct buffer version, notes, stamp;
};

static struct value order_value(void *context, size_t index)
{
    struct upgrade *self = context;
    if (index >= self->intake->order_count)
        return (struct value){0};
    return fields_at_path(&self->fields, self->intake->ordered.items[index]);
}

/* Only the row's own version can be made again from its fields. */
static void add_stamp(struct upgrade *self, struct buffer *out, struct slice stored)
{
    if (slice_equal(stored, self->old_version))
        buffer_add(out, buffer_slice(&self->version));
    else
        order_upgrade(out, stored, &self->format, NULL, NULL);
}

/* The engines that merge field by field keep a list of versions, and the others one or none. */
static void upgrade_notes(struct upgrade *self, struct slice stored)
{
    self->notes.size = 0;
    if (self->upsert->engine <= MERGE_FIRST) {
        add_stamp(self, &self->notes, stored);
        return;
    }
    for (struct byte_reader reader = {stored, false}; reader.rest.size && !reader.damaged;) {
        self->stamp.size = 0;
        add_stamp(self, &self->stamp, codec_take_bytes(&reader));
        codec_put_bytes(&self->notes, buffer_slice(&self->stamp));
    }
}

static void upgrade_row(void *context, struct row_contents *contents)
{
    struct upgrade *self = context;
    fields_clear(&self->fields);
    if (contents->record.shape)
        fields_add_record(&self->fields, &contents->record);
    self->old_version = contents->version;
    self->version.size = 0;
    order_upgrade(&self->version, contents->version, &self->format, order_value, self);
    upgrade_notes(self, contents->notes);
    contents->version = buffer_slice(&self->version);
    contents->notes = buffer_slice(&self->notes);
}

void upgrade_load_rows(struct upsert *upsert, const struct intake *intake, struct state *state)
{
    struct context *context = intake->context;
    struct upgrade upgrade = {
        .upsert = upsert, .intake = intake, .format = context->inputs[0].time_format};
    upgrade.format.doubts = NULL;
    if (intake->ordered.count)
        upsert->table.upgrader =
            (struct row_upgrader){.contents = upgrade_row, .context = &upgrade};
    upsert_load(upsert, state);
    upsert->table.upgrader = (struct row_upgrader){0};
    fields_release(&upgrade.fields);
    buffer_release(&upgrade.version);
    buffer_release(&upgrade.notes);
    buffer_release(&upgrade.stamp);
}
