#include "input/followed_batch.h"

#include <stdlib.h>

#include "format/log/reader.h"
#include "format/log/recognise.h"
#include "input/place.h"
#include "io/process/followed.h"
#include "io/process/followed_scope.h"
#include "io/storage.h"
#include "io/url.h"

struct followed_batch followed_batch_of(int descriptor)
{
    const char *variable = followed()->job ? scope_batch_variable(descriptor) : NULL;
    const char *path = variable ? getenv(variable) : NULL;
    if (!path)
        return (struct followed_batch){0};
    const char *dot = strrchr(path, '.');
    bool is_main = strcmp(variable, FOLLOWED_INPUT) == 0;
    return (struct followed_batch){
        .format = dot ? dot + 1 : NULL,
        .source = getenv(is_main ? FOLLOWED_INPUT_SOURCE : FOLLOWED_WITH_SOURCE),
        .heading_lines = getenv(is_main ? FOLLOWED_INPUT_HEADING : FOLLOWED_WITH_HEADING)};
}

void followed_batch_advise(const struct followed_batch *batch, struct dialect_options *options)
{
    static const struct {
        const char *ending;
        enum input_format format;
    } formats[] = {{"ndjson", FROM_NDJSON},
                   {"access-log", FROM_ACCESS_LOG},
                   {"logfmt", FROM_LOGFMT},
                   {"syslog", FROM_SYSLOG},
                   {"w3c", FROM_W3C}};
    if (!batch->format || options->pattern || !log_may_be_guessed(options))
        return;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(batch->format, formats[i].ending) == 0)
            options->format = formats[i].format;
}

bool followed_batch_check(const struct followed_batch *batch, const struct dialect *dialect,
                          uint64_t lines, struct error *error)
{
    if (!batch->heading_lines || dialect->log == &log_w3c)
        return true;
    uint64_t heading = strtoull(batch->heading_lines, NULL, 10);
    bool reads_header = dialect->syntax == SYNTAX_CSV && !dialect->options.header.count;
    if (dialect->options.skip > heading)
        return error_data(error, "--skip would drop records from every batch of efollow's, and not "
                                 "only from the first; leave such lines out with --comment");
    if (dialect->syntax && lines < heading)
        return error_data(
            error,
            "efollow takes its source's first line for a header, and repeats it in "
            "every batch, but here it is a record. If it is a header, add --skip %llu; "
            "if not, start the job anew, and give efollow --header or --lines",
            (unsigned long long)heading);
    if (reads_header && !heading)
        return error_data(error,
                          "efollow takes its source to have no header, so a batch starts with a "
                          "record. Say how to read those, with --from, --pattern or --header A,B; "
                          "or if there is a header, start the job anew with efollow --from csv");
    if (reads_header && lines > heading)
        return error_data(error,
                          "efollow takes an earlier line for the header, so later batches would "
                          "lack this one; start the job anew, and give efollow --comment for the "
                          "lines above it, or -t with one of its columns");
    return true;
}

/* OpenLineage has the scheme and the servers for the namespace, and the rest for the name. */
json_t *followed_batch_place(const struct followed_batch *batch)
{
    const char *source = batch->source, *servers = strstr(source, "://");
    if (!url_scheme(slice_of(source)).size || !servers || storage_is_remote(source))
        return place_without_stamp(source);
    const char *slash = strchrnul(servers + strlen("://"), '/');
    return json_pack("{s:o, s:o}", "namespace", tree_of_text(slice_between(source, slash)), "name",
                     tree_of_text(slice_of(*slash && slash[1] ? slash + 1 : "/")));
}
