#include "input/followed_batch.h"

#include <stdlib.h>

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
        .source = getenv(is_main ? FOLLOWED_INPUT_SOURCE : FOLLOWED_WITH_SOURCE)};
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
                          struct error *error)
{
    bool has_header = dialect->syntax == SYNTAX_CSV && !dialect->options.header.count;
    if (!has_header || !batch->format || strcmp(batch->format, "txt") != 0)
        return true;
    return error_data(error,
                      "efollow took its source for plain lines, so a batch starts with no header. "
                      "Say how to read them, with --from, --pattern or --header A,B; if they are "
                      "CSV with a header, start a new job with efollow --from csv");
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
