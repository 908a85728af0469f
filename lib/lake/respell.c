#include "lake/respell.h"

#include "base/text/utf8.h"

void respeller_clear(struct respeller *respeller)
{
    if (respeller->caster.arena.used)
        arena_reset(&respeller->caster.arena);
}

void respeller_release(struct respeller *respeller)
{
    datum_caster_release(&respeller->caster);
    datum_speller_release(&respeller->speller);
}

bool respell_datum(struct respeller *respeller, const struct data_type *column, struct slice bytes,
                   struct value *result, struct error *error)
{
    if (!datum_spell(&respeller->speller, column, bytes, result, error))
        return false;
    result->data = arena_copy(&respeller->caster.arena, value_spelling(result)).data;
    return true;
}

bool respell(struct respeller *respeller, const struct data_type *column, const struct value *value,
             struct value *result, struct error *error)
{
    struct datum datum;
    if (value_is_null(value) || type_is_nested(column)) {
        *result = *value;
        return true;
    }
    if (datum_cast(&respeller->caster, column, value, &datum, error) &&
        respell_datum(respeller, column, datum_bytes(&datum), result, error))
        return true;
    return error_prefix(error, "%.*s: ", SLICE_ARGS(column->name));
}

static bool check_partition_text(struct slice bytes, struct error *error)
{
    if (!bytes.size)
        return error_data(error, "empty text cannot name a partition, since it would be read as "
                                 "null; make it null with --null ''");
    if (!utf8_valid(bytes))
        return error_data(error, "bytes that are not UTF-8 cannot name a partition");
    return true;
}

bool respell_for_partition(struct respeller *respeller, const struct data_type *column,
                           struct slice bytes, struct slice *text, struct error *error)
{
    struct value value;
    *text = bytes;
    if (column->kind == TYPE_STRING || column->kind == TYPE_BINARY)
        return check_partition_text(bytes, error);
    if (!respell_datum(respeller, column, bytes, &value, error))
        return false;
    *text = value_spelling(&value);
    if (column->kind == TYPE_LOCAL_TIMESTAMP)
        *strchr(text->data, 'T') = ' ';
    return true;
}
