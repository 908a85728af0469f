#include "ops/upsert/fingerprint.h"

#include "store/codec.h"
#include "value/entry.h"
#include "value/key.h"

static uint64_t hash_fields(struct fingerprinter *printer, const struct record *record,
                            bool as_spelled)
{
    struct field_list *fields = &printer->fields;
    struct buffer *bytes = &printer->field;
    uint64_t sum = 1;
    fields_clear(fields);
    fields_add_record(fields, record);
    for (const struct field *field = fields->items; field < fields->items + fields->count;
         field++) {
        if (value_is_null(&field->value))
            continue;
        bytes->size = 0;
        codec_put_bytes(bytes, field->name);
        if (number_is_json(&field->value))
            number_write_json(bytes, &field->value);
        else if (as_spelled)
            buffer_add(bytes, value_text(&field->value, &fields->arena));
        else
            buffer_add(bytes, key_of_value(&field->value, &fields->arena));
        sum += hash_checksum(buffer_slice(bytes));
    }
    return sum;
}

struct fingerprint fingerprint_of(struct fingerprinter *printer, const struct record *record)
{
    uint64_t hash = hash_fields(printer, record, false);
    /* The arena holds something only if a value had to be respelled. */
    return (struct fingerprint){.hash = hash, .is_respelled = printer->fields.arena.used > 0};
}

uint64_t fingerprint_as_spelled(struct fingerprinter *printer, const struct record *record)
{
    return hash_fields(printer, record, true);
}

void fingerprinter_release(struct fingerprinter *printer)
{
    fields_release(&printer->fields);
    buffer_release(&printer->field);
}

static void *open_printer(const struct digester *digester)
{
    (void)digester;
    return memory_zeroed(1, sizeof(struct fingerprinter));
}

static const void *digest(void *printer, const struct entry *entry, struct arena *arena)
{
    struct fingerprint *print = arena_alloc(arena, sizeof *print);
    *print = fingerprint_of(printer, &entry->record);
    return print;
}

static void close_printer(void *printer)
{
    fingerprinter_release(printer);
    memory_free(printer);
}

const struct digester fingerprint_digester = {
    .open = open_printer, .digest = digest, .close = close_printer};
