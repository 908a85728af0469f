#include "lake/iceberg/reading/facts.h"

#include "lake/iceberg/upkeep/properties.h"

static void write_partition_field(struct buffer *out, const struct iceberg_metadata *metadata,
                                  const struct iceberg_partition_field *field)
{
    const struct data_type *source = iceberg_find_field(&metadata->schema->root, field->source_id);
    struct slice column = source ? source->name : field->name;
    if (field->transform.kind == TRANSFORM_IDENTITY) {
        buffer_add(out, column);
        return;
    }
    buffer_printf(out, "%.*s(", (int)strcspn(field->spelling.data, "["), field->spelling.data);
    if (field->transform.width)
        buffer_printf(out, "%d,", field->transform.width);
    buffer_printf(out, "%.*s)", SLICE_ARGS(column));
}

struct table_facts iceberg_facts(const struct table_snapshot *snapshot, struct arena *arena)
{
    const struct iceberg_state *state = iceberg_state_of(snapshot);
    const struct iceberg_metadata *metadata = state->metadata;
    if (!metadata)
        return (struct table_facts){.id = SLICE("")};
    struct table_facts facts = {.id = metadata->uuid};
    struct buffer text = {0};
    for (size_t i = 0; i < metadata->spec->count; i++) {
        if (metadata->spec->fields[i].transform.kind == TRANSFORM_VOID)
            continue;
        text.size = 0;
        write_partition_field(&text, metadata, &metadata->spec->fields[i]);
        arena_append(arena, &facts.partitions, arena_copy(arena, buffer_slice(&text)));
    }
    for (size_t i = 0; i < metadata->spec_count; i++)
        facts.may_name_values |= !metadata->specs[i].is_unpartitioned;
    text.size = 0;
    buffer_printf(&text, "iceberg-v%d", metadata->format_version);
    arena_append(arena, &facts.features, arena_copy(arena, buffer_slice(&text)));
    text.size = 0;
    iceberg_upkeep_describe(metadata, &text);
    facts.retention = arena_copy(arena, buffer_slice(&text));
    buffer_release(&text);
    return facts;
}

void iceberg_name_definition(const struct table_snapshot *snapshot, struct buffer *out)
{
    const struct iceberg_metadata *metadata = iceberg_state_of(snapshot)->metadata;
    if (!metadata)
        return;
    tree_write_sorted(out, metadata->schema->json);
    tree_write_sorted(out, metadata->spec->json);
}

void iceberg_warn_of_assumptions(const struct table_snapshot *snapshot, struct reporter *reporter)
{
    const struct iceberg_metadata *metadata = iceberg_state_of(snapshot)->metadata;
    if (metadata && metadata->doubt)
        reporter_warn(reporter, "%s", metadata->doubt);
    if (metadata && metadata->current && !snapshot->version)
        reporter_warn(reporter,
                      "%s: version 0 is the table before its first snapshot, and has no rows",
                      snapshot->folder);
}

enum delete_mode iceberg_mode(const struct table_snapshot *snapshot, enum delete_mode wanted)
{
    const struct iceberg_metadata *metadata = iceberg_state_of(snapshot)->metadata;
    if (wanted != MODE_UNSAID)
        return wanted;
    struct slice stated = tree_text_at(metadata ? metadata->properties : NULL, "write.delete.mode");
    return slice_equal(stated, slice_of(delete_mode_names[MODE_MERGE_ON_READ - 1]))
               ? MODE_MERGE_ON_READ
               : MODE_COPY_ON_WRITE;
}
