#include "follow/kinds.h"

#include "follow/files/source.h"
#include "follow/kafka/source.h"
#include "follow/postgres/source.h"
#include "follow/table/source.h"
#include "io/url.h"
#include "lake/recognise.h"
#include "lake/table_format.h"

static const struct {
    const char *scheme;
    const struct follow_source_type *type;
} servers[] = {
    {"postgres", &postgres_source_type},
    {"postgresql", &postgres_source_type},
    {"kafka", &kafka_source_type},
    {NULL, NULL},
};

static const struct follow_source_type *kind_of_name(struct slice name, struct error *error)
{
    for (size_t i = 0; servers[i].scheme; i++)
        if (slice_equal_ignoring_case(url_scheme(name), slice_of(servers[i].scheme)))
            return servers[i].type;
    if (url_scheme(name).size && !storage_is_remote(name.data)) {
        error_write(error, ERROR_USAGE,
                    "cannot follow a URL of the scheme %s; a SOURCE is a path, or starts with "
                    "s3://, kafka:// or postgres://",
                    phrase_quoted(url_scheme(name)).text);
        return NULL;
    }
    if (!url_check_is_path(name, error))
        return NULL;
    if (table_is_at(name.data))
        return &table_source_type;
    /* A store that does not answer may have a table. */
    return table_format_at(name.data, error) ? &files_source_type : NULL;
}

const struct follow_source_type *follow_kind_of(struct text_list names, struct error *error)
{
    const struct follow_source_type *kind = NULL;
    for (size_t i = 0; i < names.count; i++) {
        kind = kind_of_name(names.items[i], error);
        if (!kind)
            return NULL;
        if (names.count > 1 && kind != &files_source_type) {
            error_write(error, ERROR_USAGE,
                        "only files can be several SOURCEs; give a second source to -w, or follow "
                        "it with another efollow");
            return NULL;
        }
    }
    return kind;
}

static bool is_of_kind(const struct follow_source_type *type, const char *name)
{
    return type && strcmp(type->name, name) == 0;
}

bool follow_check_options(const struct follow_config *config, const struct follow_source_type *main,
                          const struct follow_source_type *with, struct error *error)
{
    const struct {
        bool is_given;
        const char *option, *kind, *source;
    } options[] = {
        {config->lines, "--lines", "files", "files"},
        {config->rereads, "--reread", "files", "files"},
        {config->whole_files, "--whole-files", "files", "files"},
        {config->kafka_settings.count > 0, "-X", "kafka", "kafka://"},
        {config->kafka_file != NULL, "-F", "kafka", "kafka://"},
        {config->schema_registry != NULL, "--schema-registry", "kafka", "kafka://"},
        {config->slot != NULL, "--slot", "postgres", "postgres://"},
        {config->tables.count > 0, "--tables", "postgres", "postgres://"},
        {config->keys.count > 0, "-k", "table", "a table"},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_given && !is_of_kind(main, options[i].kind) &&
            !is_of_kind(with, options[i].kind))
            return error_usage(error, "%s applies only to %s", options[i].option,
                               options[i].source);
    return true;
}
