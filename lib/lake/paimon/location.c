#include "lake/paimon/location.h"

#include "lake/paimon/binary_row.h"
#include "lake/paimon/text.h"

bool paimon_partition_read(const struct paimon_schema *schema, const struct paimon_entry *entry,
                           struct paimon_value *values, struct error *error)
{
    struct binary_row row;
    bool is_read = binary_row_open(&row, entry->partition) && row.count == schema->partitions.count;
    for (size_t i = 0; is_read && i < row.count; i++)
        is_read = binary_row_field(&row, i, &schema->row.children[schema->partitions.items[i]],
                                   &values[i]);
    if (!is_read)
        return error_data(error, "the manifest's _PARTITION for %s is damaged", entry->name.data);
    return true;
}

static void add_escaped(struct buffer *out, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ' || strchr("\"#%'*/:=?[\\]^{}\x7F", byte))
            buffer_printf(out, "%%%02X", byte);
        else
            buffer_add_byte(out, (char)byte);
    }
}

static void add_folder(struct buffer *out, const struct paimon_schema *schema,
                       const struct paimon_type *column, const struct paimon_value *value,
                       bool is_legacy)
{
    struct buffer text = {0};
    if (value->is_set && is_legacy)
        paimon_text_add_legacy(&text, column, value);
    else if (value->is_set)
        paimon_text_add_cast(&text, column, value);
    struct slice name = buffer_slice(&text);
    if (paimon_text_is_blank(name))
        name = slice_of(paimon_option(schema, "partition.default-name", "__DEFAULT_PARTITION__"));
    add_escaped(out, column->name);
    buffer_add_byte(out, '=');
    add_escaped(out, name);
    buffer_add_byte(out, '/');
    buffer_release(&text);
}

bool paimon_bucket_add_path(struct buffer *out, const struct paimon_schema *schema,
                            const struct paimon_value *partition, int64_t bucket,
                            struct error *error)
{
    bool is_legacy = !paimon_option_is(schema, "partition.legacy-name", "false");
    const char *directory = paimon_option(schema, "data-file.path-directory", NULL);
    if (directory)
        buffer_printf(out, "%s/", directory);
    for (size_t i = 0; i < schema->partitions.count; i++) {
        const struct paimon_type *column = &schema->row.children[schema->partitions.items[i]];
        /* Java names such a folder after the address of the bytes in its memory. */
        if (column->kind == TYPE_BINARY && is_legacy)
            return error_data(error,
                              "the partition column %s is binary, so its folders can be found only "
                              "with partition.legacy-name=false",
                              phrase_quoted(column->name).text);
        add_folder(out, schema, column, &partition[i], is_legacy);
    }
    buffer_printf(out, "bucket-%lld", (long long)bucket);
    return true;
}
