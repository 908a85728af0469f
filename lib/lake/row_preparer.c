#include "lake/row_preparer.h"

#include "base/bytes.h"
#include "lake/rules.h"

bool row_preparer_open(struct row_preparer *preparer, const struct table_schema *schema,
                       const struct partitioner *partitioner, struct error *error)
{
    if (schema->rules.count) {
        preparer->checker = rule_checker_open(schema->rules, &schema->root,
                                              &preparer->shredder.caster.time_format, error);
        if (!preparer->checker)
            return false;
    }
    preparer->schema = schema;
    preparer->partitioner = partitioner;
    return true;
}

void row_preparer_release(struct row_preparer *preparer)
{
    rule_checker_close(preparer->checker);
    shredder_release(&preparer->shredder);
    buffer_release(&preparer->key);
}

static bool make_key(struct row_preparer *preparer, const struct value *row, struct error *error)
{
    const struct table_schema *schema = preparer->schema;
    preparer->key.size = 0;
    if (preparer->partitioner)
        return preparer->partitioner->add_key(preparer->partitioner, &preparer->shredder,
                                              &preparer->key, error);
    for (size_t i = 0; i < schema->partitions.count; i++) {
        const struct data_type *column = type_child(&schema->root, schema->partitions.items[i]);
        const struct value *value = &row[column - schema->root.children];
        struct datum datum = {0};
        bool fits = true;
        if (!value_is_null(value))
            fits = datum_cast(&preparer->shredder.caster, column, value, &datum, error);
        else if (column->is_required)
            fits = shredder_refuse_null(error);
        if (!fits)
            return error_prefix(error, "%.*s: ", SLICE_ARGS(column->name));
        bytes_put_varint(&preparer->key, datum.size + !value_is_null(value));
        buffer_add(&preparer->key, datum_bytes(&datum));
    }
    return true;
}

bool row_preparer_take(struct row_preparer *preparer, const struct value *row, struct error *error)
{
    const struct data_type *root = &preparer->schema->root;
    shredder_begin(&preparer->shredder);
    for (size_t i = 0; i < root->count; i++)
        if (!root->children[i].is_omitted &&
            !shredder_add(&preparer->shredder, &root->children[i], &row[i], error))
            return false;
    if (UNLIKELY(preparer->checker) && !rule_checker_test(preparer->checker, row, NULL, error))
        return false;
    return make_key(preparer, row, error);
}

const struct prepared_row *row_preparer_keep(const struct row_preparer *preparer,
                                             struct arena *arena)
{
    size_t leaves = preparer->schema->root.leaf_count;
    size_t size = leaf_row_size(&preparer->shredder, leaves);
    struct prepared_row *row = arena_alloc(arena, sizeof *row + preparer->key.size + size);
    prefetch_to_write((char *)row + 8 * CACHE_LINE,
                      3 * CACHE_LINE); /* Another core read it last. */
    char *key = (char *)(row + 1), *packed = slice_copy(key, buffer_slice(&preparer->key));
    leaf_row_write(&preparer->shredder, leaves, packed);
    *row = (struct prepared_row){{key, preparer->key.size}, {packed, size}};
    return row;
}
