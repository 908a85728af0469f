/* What the ending of an output's name says of its contents. */
#ifndef ETIDE_OUTPUT_ENDINGS_H
#define ETIDE_OUTPUT_ENDINGS_H

#include "base/reporter.h"
#include "format/writer.h"

/* As in .csv, for a file that the run names itself. That of TO_AUTO is .ndjson. */
const char *ending_of_format(enum output_format format);

/* Fails if the name promises a kind of file that this output is not. */
bool ending_check(const char *path, bool is_parquet, struct error *error);

/* Warns of the misleading endings that ending_check lets pass, since scripts may rely on them. */
void ending_warn(const char *path, bool is_parquet, struct reporter *reporter);

#endif
