/* Choosing the spec. An item of --partition-by is COLUMN, TRANSFORM(COLUMN) or
 * TRANSFORM(WIDTH,COLUMN). */
#include "lake/iceberg/write/partitioning.h"

#include "lake/iceberg/snapshot.h"
#include "lake/iceberg/write/document.h"

struct item {
    struct iceberg_transform transform;
    struct slice column;
};

/* The option's list is split at every comma, so this joins what stands in parentheses again. */
static struct slice take_item(struct text_list *rest, struct buffer *text)
{
    text->size = 0;
    do {
        buffer_repeat(text, ',', text->size > 0);
        buffer_add(text, *rest->items);
        *rest = (struct text_list){rest->items + 1, rest->count - 1};
    } while (rest->count &&
             slice_count(buffer_slice(text), '(') > slice_count(buffer_slice(text), ')'));
    return buffer_slice(text);
}

/* Spark says days(ts) as well as day(ts), and Trino puts the width last. */
static struct item read_call(struct slice name, struct slice arguments)
{
    struct item item = {.column = slice_trim(arguments)};
    struct buffer spelling = {0};
    name.size -= slice_ends_with(name, SLICE("s"));
    buffer_add(&spelling, name);
    const char *comma = memchr(arguments.data, ',', arguments.size);
    if (comma) {
        struct slice first = slice_trim(slice_between(arguments.data, comma));
        struct slice second = slice_trim(slice_between(comma + 1, slice_end(arguments)));
        bool has_width_first = first.size && is_digit(*first.data);
        item.column = has_width_first ? second : first;
        buffer_printf(&spelling, "[%.*s]", SLICE_ARGS(has_width_first ? first : second));
    }
    item.transform = iceberg_transform_read(buffer_slice(&spelling));
    buffer_release(&spelling);
    return item;
}

static bool read_item(struct slice text, const struct data_type *root, struct item *item,
                      struct error *error)
{
    const char *opening = memchr(text.data, '(', text.size);
    *item = (struct item){.transform.kind = TRANSFORM_IDENTITY, .column = text};
    if (!opening || type_child(root, text))
        return true;
    item->transform.kind = TRANSFORM_UNKNOWN;
    if (slice_ends_with(text, SLICE(")")))
        *item = read_call(slice_trim(slice_between(text.data, opening)),
                          slice_between(opening + 1, slice_end(text) - 1));
    if (item->transform.kind != TRANSFORM_UNKNOWN && item->transform.kind != TRANSFORM_VOID)
        return true;
    return error_usage(error,
                       "--partition-by: %s is not a column, or one of year(C), month(C), day(C), "
                       "hour(C), bucket(N,C) and truncate(N,C)",
                       phrase_quoted(text).text);
}

static bool partition_alike(const json_t *a, const json_t *b)
{
    return json_equal(json_object_get(a, "source-id"), json_object_get(b, "source-id")) &&
           slice_equal_ignoring_case(tree_text_at(a, "transform"), tree_text_at(b, "transform"));
}

static const json_t *field_like(const json_t *fields, const json_t *field)
{
    for (size_t i = 0; i < json_array_size(fields); i++)
        if (partition_alike(json_array_get(fields, i), field))
            return json_array_get(fields, i);
    return NULL;
}

static bool specs_alike(const json_t *a, const json_t *b)
{
    bool is_alike = json_array_size(a) == json_array_size(b);
    for (size_t i = 0; is_alike && i < json_array_size(a); i++)
        is_alike = partition_alike(json_array_get(a, i), json_array_get(b, i));
    return is_alike;
}

const struct iceberg_spec *iceberg_spec_like(const struct iceberg_metadata *metadata,
                                             const json_t *fields)
{
    if (specs_alike(metadata->spec->json, fields))
        return metadata->spec;
    for (size_t i = 0; i < metadata->spec_count; i++)
        if (specs_alike(metadata->specs[i].json, fields))
            return &metadata->specs[i];
    return NULL;
}

static json_t *field_for(struct iceberg_transform transform, const struct data_type *source)
{
    struct buffer spelling = {0}, name = {0};
    iceberg_transform_write(&spelling, transform);
    const char *text = buffer_text(&spelling);
    buffer_add(&name, source->name);
    if (transform.kind == TRANSFORM_TRUNCATE)
        buffer_add(&name, SLICE("_trunc"));
    else if (transform.kind != TRANSFORM_IDENTITY)
        buffer_printf(&name, "_%.*s", (int)strcspn(text, "["), text);
    json_t *field = json_pack("{s:o,s:s,s:i}", "name", tree_of_text(buffer_slice(&name)),
                              "transform", text, "source-id", source->id);
    buffer_release(&spelling);
    buffer_release(&name);
    return field;
}

static bool is_by_time(struct iceberg_transform transform)
{
    return transform.kind >= TRANSFORM_YEAR && transform.kind <= TRANSFORM_HOUR;
}

/* Other engines refuse a spec with two fields of one name, or two of time on one column. */
static bool repeats(const json_t *fields, const json_t *field, struct iceberg_transform transform)
{
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *other = json_array_get(fields, i);
        bool has_same_source =
            json_equal(json_object_get(other, "source-id"), json_object_get(field, "source-id"));
        if (slice_equal(tree_text_at(other, "name"), tree_text_at(field, "name")))
            return true;
        if (has_same_source && is_by_time(transform) &&
            is_by_time(iceberg_transform_read(tree_text_at(other, "transform"))))
            return true;
    }
    return false;
}

static bool add_field(json_t *fields, struct slice text, const struct data_type *root,
                      struct error *error)
{
    struct item item;
    if (!read_item(text, root, &item, error))
        return false;
    int index = table_schema_find(&(struct table_schema){.root = *root}, "--partition-by",
                                  item.column, error);
    if (index < 0)
        return false;
    const struct data_type *source = &root->children[index];
    if (source->kind == TYPE_JSON || !iceberg_transform_accepts(item.transform, source))
        return error_data(error,
                          "--partition-by: %s cannot apply to a column of the type %s; --schema "
                          "gives a new column another",
                          phrase_quoted(text).text, type_kind_name(source->kind));
    json_t *field = field_for(item.transform, source);
    bool is_repeat = repeats(fields, field, item.transform);
    json_array_append_new(fields, field);
    if (is_repeat)
        return error_data(error, "--partition-by: %s repeats an earlier item",
                          phrase_quoted(text).text);
    return true;
}

/* A field that some spec has had keeps its id. */
static void number_fields(json_t *fields, const struct iceberg_metadata *metadata)
{
    int64_t last_id = tree_integer_at(metadata ? metadata->json : NULL, "last-partition-id", 0);
    last_id = MIN(MAX(last_id, BEFORE_PARTITION_IDS), INT32_MAX / 2);
    for (size_t i = 0; i < json_array_size(fields); i++) {
        json_t *field = json_array_get(fields, i);
        const json_t *former = NULL;
        for (size_t j = 0; metadata && !former && j < metadata->spec_count; j++)
            former = field_like(metadata->specs[j].json, field);
        int64_t id = tree_integer_at(former, "field-id", -1);
        json_object_set_new(field, "field-id", json_integer(id < 0 ? ++last_id : id));
    }
}

static json_t *read_option(struct text_list items, const struct data_type *root,
                           struct error *error)
{
    json_t *fields = json_array();
    struct buffer text = {0};
    bool is_read = true;
    while (is_read && items.count)
        is_read = add_field(fields, take_item(&items, &text), root, error);
    buffer_release(&text);
    if (is_read)
        return fields;
    json_decref(fields);
    return NULL;
}

json_t *iceberg_spec_fields(const struct table_snapshot *snapshot,
                            const struct table_change *change, const struct data_type *root,
                            struct error *error)
{
    const struct iceberg_metadata *metadata = iceberg_metadata_of(snapshot);
    json_t *fields = read_option(change->partitioning, root, error);
    if (!fields)
        return NULL;
    if (!metadata || change->replaces_schema) {
        number_fields(fields, metadata);
        return fields;
    }
    bool agrees = !change->partitioning.items || specs_alike(fields, metadata->spec->json);
    json_decref(fields);
    if (agrees)
        return json_incref((json_t *)metadata->spec->json);
    error_write(error, ERROR_DATA,
                "--partition-by: the table is partitioned otherwise; etable info shows how");
    return NULL;
}
