#include "lake/paimon/records.h"

#include "format/avro/records.h"

enum {
    FULL_BLOCK = 64000 /* Avro's Java library closes a block once it has so many bytes. */
};

void metadata_refuse(const struct metadata_record *record, const char *name)
{
    if (!record->failure->kind)
        error_write(record->failure, ERROR_DATA, "an entry has no valid %s", name);
}

/* NULL if it is missing or null. */
static const struct avro_datum *find_field(const struct metadata_record *record, const char *name)
{
    struct slice wanted = slice_of(name);
    for (size_t i = 0; record->type && i < record->type->count; i++)
        if (slice_equal(record->type->members[i].name, wanted))
            return record->fields[i].type->kind == AVRO_NULL ? NULL : &record->fields[i];
    return NULL;
}

static const struct avro_datum *need_field(const struct metadata_record *record, const char *name,
                                           enum avro_kind first, enum avro_kind last)
{
    const struct avro_datum *field = find_field(record, name);
    if (field && field->type->kind >= first && field->type->kind <= last)
        return field;
    metadata_refuse(record, name);
    return NULL;
}

bool metadata_has(const struct metadata_record *record, const char *name)
{
    return find_field(record, name) != NULL;
}

int64_t metadata_number(const struct metadata_record *record, const char *name)
{
    const struct avro_datum *field = need_field(record, name, AVRO_INT, AVRO_LONG);
    return field ? field->number : 0;
}

struct slice metadata_bytes(const struct metadata_record *record, const char *name)
{
    const struct avro_datum *field = need_field(record, name, AVRO_BYTES, AVRO_STRING);
    return field ? field->bytes : SLICE("");
}

struct metadata_record metadata_item(const struct metadata_record *record, const char *name,
                                     const struct avro_datum *item)
{
    struct metadata_record inner = {.arena = record->arena, .failure = record->failure};
    if (item && item->type->kind == AVRO_RECORD) {
        struct byte_reader reader = {.rest = item->bytes};
        inner.fields = arena_alloc(record->arena, item->type->count * sizeof *inner.fields);
        if (avro_take_fields(&reader, item->type, inner.fields, &(struct error){0}))
            inner.type = item->type;
    }
    if (!inner.type)
        metadata_refuse(record, name);
    return inner;
}

struct metadata_record metadata_inner(const struct metadata_record *record, const char *name)
{
    return metadata_item(record, name, find_field(record, name));
}

/* Stores them too, if there are `items`. Each takes a byte at least, which bounds the count. */
static bool count_items(const struct avro_datum *array, struct avro_datum *items, size_t *count)
{
    struct item_cursor cursor = {.reader.rest = array->bytes};
    struct avro_datum passed;
    struct error ignored;
    for (*count = 0; item_cursor_next(&cursor); ++*count)
        if (*count >= array->bytes.size || !avro_take(&cursor.reader, array->type->members[0].type,
                                                      items ? &items[*count] : &passed, &ignored))
            return false;
    return !cursor.reader.damaged;
}

const struct avro_datum *metadata_items(const struct metadata_record *record, const char *name,
                                        size_t *count)
{
    const struct avro_datum *array = need_field(record, name, AVRO_ARRAY, AVRO_ARRAY);
    if (!array || !count_items(array, NULL, count)) {
        metadata_refuse(record, name);
        *count = 0;
        return NULL;
    }
    struct avro_datum *items = arena_alloc(record->arena, *count * sizeof *items);
    count_items(array, items, count);
    return items;
}

static bool take_all(struct avro_records *records, record_taker *take, void *context,
                     struct error *error)
{
    struct arena arena = {0};
    struct metadata_record record = {
        .type = records->header.schema.record, .arena = &arena, .failure = error};
    error->kind = ERROR_NONE;
    for (uint64_t i = 0; i < records->count && !error->kind; i++) {
        arena_reset(&arena);
        record.fields = arena_alloc(&arena, record.type->count * sizeof *record.fields);
        if (!avro_take_fields(&records->reader, record.type, record.fields, error))
            break;
        /* Before version 1.0 an entry was a union of null and its record, and so is a `value`. */
        bool is_wrapped = record.type->count == 1 && metadata_has(&record, "value");
        struct metadata_record entry = is_wrapped ? metadata_inner(&record, "value") : record;
        take(context, &entry);
    }
    arena_release(&arena);
    return !error->kind && avro_block_check_end(records->reader.rest, error);
}

bool metadata_each_record(struct slice file, record_taker *take, void *context, bool *may_be_cut,
                          struct error *error)
{
    struct avro_records records;
    struct arena arena = {0};
    bool is_read = avro_records_open(&records, file, &arena, error) &&
                   take_all(&records, take, context, error);
    *may_be_cut = !records.count || records.last_block_size >= FULL_BLOCK;
    avro_records_release(&records);
    arena_release(&arena);
    return is_read;
}
