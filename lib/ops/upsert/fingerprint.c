#include "ops/upsert/fingerprint.h"

#include "base/bytes.h"
#include "format/scanner.h"
#include "value/entry.h"
#include "value/key.h"

static void add_field(struct fingerprinter *printer, const struct field *field, bool as_spelled)
{
    struct buffer *bytes = &printer->bytes;
    const struct value *value = &field->value;
    bytes_put_varint(bytes, field->name.size);
    buffer_add(bytes, field->name);
    if (value->type > VALUE_STRING && number_is_json(value))
        number_write_json(bytes, value);
    else if (as_spelled)
        buffer_add(bytes, value_text(value, &printer->fields.arena));
    else
        buffer_add(bytes, key_of_value(value, &printer->fields.arena));
}

/* All are spelled before any is hashed, since reading what has only just been written is slow. */
static uint64_t hash_fields(struct fingerprinter *printer, const struct record *record,
                            bool as_spelled)
{
    struct field_list fields;
    size_t count = 0;
    fields_clear(&printer->fields);
    scanner_list_fields(printer->scanner, record, &printer->fields, &fields);
    if (UNLIKELY(printer->nulls.count) && !as_spelled)
        printer->has_marker = fields_apply_nulls(&fields, printer->nulls);
    ARRAY_RESERVE(printer->ends, printer->capacity, fields.count);
    printer->bytes.size = 0;
    for (size_t i = 0; i < fields.count; i++) {
        if (value_is_null(&fields.items[i].value))
            continue;
        add_field(printer, &fields.items[i], as_spelled);
        printer->ends[count++] = printer->bytes.size;
    }
    uint64_t sum = 1;
    for (size_t i = 0, start = 0; i < count; start = printer->ends[i++])
        sum += hash_checksum((struct slice){printer->bytes.data + start, printer->ends[i] - start});
    return sum;
}

struct fingerprint fingerprint_of(struct fingerprinter *printer, const struct record *record)
{
    uint64_t hash = hash_fields(printer, record, false);
    /* The arena holds something only if a value had to be respelled. */
    bool is_respelled = printer->fields.arena.used > 0 || printer->has_marker;
    return (struct fingerprint){.hash = hash, .is_respelled = is_respelled};
}

uint64_t fingerprint_as_spelled(struct fingerprinter *printer, const struct record *record)
{
    return hash_fields(printer, record, true);
}

void fingerprinter_release(struct fingerprinter *printer)
{
    fields_release(&printer->fields);
    buffer_release(&printer->bytes);
    memory_free(printer->ends);
}

static void *open_printer(const struct digester *digester)
{
    (void)digester;
    return memory_zeroed(1, sizeof(struct fingerprinter));
}

static void use_scanner(void *printer, struct scanner *scanner)
{
    ((struct fingerprinter *)printer)->scanner = scanner;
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
    .open = open_printer, .digest = digest, .close = close_printer, .use_scanner = use_scanner};
