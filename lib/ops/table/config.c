#include "ops/table/config.h"

#include <errno.h>
#include <stdlib.h>

#include "lake/catalog.h"

static bool find_folder(struct table_config *config, bool may_create, struct error *error)
{
    if (!config->catalog && config->warehouse)
        return error_usage(error, "--warehouse goes with --catalog URL");
    if (!config->catalog)
        return true;
    if (config->format == FORMAT_CHOICE_DELTA)
        return error_usage(error, "a catalog has Iceberg tables, so --format delta cannot apply");
    struct catalog_address address = {config->catalog, config->warehouse, config->folder,
                                      may_create};
    return table_catalog_attach(address, &config->folder, error);
}

bool table_config_find_table(void *config, struct error *error)
{
    return find_folder(config, false, error);
}

bool table_config_find_place(void *config, struct error *error)
{
    return find_folder(config, true, error);
}

bool table_config_number(const char *option, const char *text, int64_t least, int64_t *number,
                         struct error *error)
{
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    bool is_number = end > text && !*end && !errno;
    if (is_number && *number >= least)
        return true;
    return error_usage(error, "%s: %s is not a whole number from %lld up", option,
                       phrase_quoted(slice_of(text)).text, (long long)least);
}
