#include "output/endings.h"

#include "io/compressor.h"

static const char *const refused[] = {".xlsx", ".zip", ".xz", ".bz2", ".png", ".pdf", NULL};
static const char *const compressions[] = {".gz", ".zst", ".lz4", ".br", ".snappy", NULL};
static const char *const other_formats[] = {".avro", ".orc", ".arrow", ".feather", ".xls", NULL};

const char *ending_of_format(enum output_format format)
{
    static const char *const endings[] = {
        [TO_AUTO] = ".ndjson",    [TO_NDJSON] = ".ndjson", [TO_CSV] = ".csv",
        [TO_TSV] = ".tsv",        [TO_TABLE] = ".txt",     [TO_SPREADSHEET] = ".csv",
        [TO_PARQUET] = ".parquet"};
    return endings[format];
}

static bool check_parquet(const char *path, bool is_parquet, struct error *error)
{
    if (is_parquet && compressor_strip_ending(slice_of(path)).size < strlen(path))
        return error_usage(
            error, "%s: Parquet is compressed already, and no reader would unpack it", path);
    if (!is_parquet && output_format_of_path(path) == TO_PARQUET)
        return error_usage(error,
                           "%s: this would not be a .parquet file; only the rows of -o, --into and "
                           "--split can be, and not with another --to",
                           path);
    return true;
}

bool ending_check(const char *path, bool is_parquet, struct error *error)
{
    for (const char *const *ending = refused; *ending; ending++)
        if (slice_ends_with(slice_of(path), slice_of(*ending)))
            return error_usage(error,
                               "%s: this would not be a %s file; rows are .ndjson, .csv or .tsv, "
                               "perhaps with .gz or .zst, or .parquet, and a plot is .svg",
                               path, *ending);
    return check_parquet(path, is_parquet, error);
}

/* Capitals match too. */
static bool ends_in_any(struct slice name, const char *const *endings)
{
    const char *dot = memrchr(name.data, '.', name.size);
    for (; dot && *endings; endings++)
        if (slice_equal_ignoring_case(slice_between(dot, slice_end(name)), slice_of(*endings)))
            return true;
    return false;
}

void ending_warn(const char *path, bool is_parquet, struct reporter *reporter)
{
    struct slice name = compressor_strip_ending(slice_of(path));
    bool is_compressed = name.size < strlen(path);
    if (!is_compressed && !is_parquet && ends_in_any(name, compressions))
        reporter_warn(reporter,
                      "%s will be plain text; only .gz and .zst compress, in small letters", path);
    else if (ends_in_any(name, other_formats) || (!is_compressed && ends_in_any(name, refused)))
        reporter_warn(reporter,
                      "%s will be %s, whatever its ending says; the formats are .ndjson, .csv, "
                      ".tsv and .parquet",
                      path, is_parquet ? "Parquet" : "text");
}
