#include "format/framer.h"

#include "format/test_decoding.h"

void framer_init(struct framer *framer, const struct dialect *dialect,
                 const struct kernels *kernels)
{
    *framer = (struct framer){.syntax = dialect->syntax, .lexer.rules = dialect->heading.rules};
    if (dialect->syntax == SYNTAX_CSV)
        framer->csv = csv_framer_start(kernels, dialect->shape->delimiter, dialect->newline);
}

static const char *frame_test_decoding(struct framer *framer, struct slice text)
{
    const char *start = text.data - framer->unfinished, *at = start, *end = slice_end(text);
    for (const char *newline; (newline = test_decoding_end(slice_between(at, end)));)
        at = newline + 1;
    framer->unfinished = (size_t)(end - at);
    return at > start ? at : NULL;
}

static const char *frame_with_lexer(struct csv_lexer *lexer, struct slice text)
{
    const char *boundary = NULL;
    for (const char *newline; (newline = csv_lexer_next_end(lexer, text));) {
        boundary = newline + 1;
        text = slice_between(boundary, slice_end(text));
    }
    return boundary;
}

const char *framer_advance(struct framer *framer, struct slice text)
{
    if (framer->syntax == SYNTAX_TEST_DECODING)
        return frame_test_decoding(framer, text);
    if (!csv_rules_are_usual(framer->lexer.rules))
        return frame_with_lexer(&framer->lexer, text);
    if (framer->syntax == SYNTAX_CSV)
        return csv_frame(&framer->csv, text);
    if (framer->syntax == SYNTAX_JSON_DOCUMENT)
        return json_frame(&framer->json, text);
    const char *newline = memrchr(text.data, '\n', text.size);
    return newline ? newline + 1 : NULL;
}

bool framer_check(const struct framer *framer, struct error *error)
{
    return !json_framer_is_too_deep(&framer->json) ||
           error_data(error,
                      "arrays are nested past the limit of 512 levels; records must be objects");
}

bool framer_finish(const struct framer *framer, struct error *error)
{
    return !framer->json.open_arrays ||
           error_data(error, "the JSON array's brackets do not match; is the file cut short?");
}
