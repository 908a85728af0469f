#include "ops/table/writing.h"

#include "io/process/followed.h"
#include "lake/rules.h"
#include "ops/table/tidying.h"

bool table_writing_check_unfollowed(struct error *error)
{
    if (followed()->job)
        return error_usage(error,
                           "under efollow this would be done again for every batch; run it by "
                           "itself, outside COMMAND");
    return true;
}

struct table_transaction *table_writing_begin(struct context *context,
                                              const struct table_config *config,
                                              enum table_operation operation, struct error *error)
{
    static const struct table_format *const formats[] = {
        [FORMAT_CHOICE_DELTA] = &delta_format, [FORMAT_CHOICE_ICEBERG] = &iceberg_format};
    if (operation == OPERATION_RESTORE && !table_writing_check_unfollowed(error))
        return NULL;
    struct table_transaction *transaction = table_transaction_new((struct transaction_options){
        .folder = config->folder,
        .format = formats[config->format],
        .partitioning = config->partitions,
        .operation = operation,
        .mode = (enum delete_mode)config->mode,
        .compression = (enum table_compression)config->compression,
        .adds_columns = config->adds_columns,
        .numbers_batches = config->txn != NULL,
        .reporter = context->reporter,
        .budget = &context->budget,
    });
    if (operation == OPERATION_APPEND || operation == OPERATION_REPLACE ||
        operation == OPERATION_MERGE || operation == OPERATION_UPDATE)
        transaction->tidy = table_tidy;
    context_add_output(context, &transaction->staged, ROLE_MAIN);
    return table_transaction_begin(transaction, error) ? transaction : NULL;
}

bool table_writing_settle_schema(const struct table_transaction *transaction,
                                 struct table_schema *schema, struct arena *arena,
                                 struct error *error)
{
    const struct table_snapshot *snapshot = &transaction->snapshot;
    if (!table_schema_settle(schema, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (snapshot->format->columns.identify)
        snapshot->format->columns.identify(snapshot, schema, arena);
    schema->rules = table_rules_for(snapshot, schema, transaction->change.replaces_schema, arena);
    return true;
}
