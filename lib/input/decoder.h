/* A worker's half of the hot path: scans a batch's block, or reads its part; applies --unwrap,
 * --explode, --set and --where, and parses the requested columns. It decides nothing that depends
 * on other records. */
#ifndef ETIDE_INPUT_DECODER_H
#define ETIDE_INPUT_DECODER_H

#include "expr/run.h"
#include "format/rebuild.h"
#include "format/scanner.h"
#include "input/batch.h"
#include "input/clock_watcher.h"
#include "input/constants.h"
#include "input/plan.h"
#include "input/spread.h"
#include "input/typed/rows.h"

/* One for each thread and input. */
struct decoder {
    const struct plan *plan;
    struct scanner scanner;
    struct typed_rows rows;
    struct constant_adder adder;
    struct map_key no_key;
    bool *seen; /* For each scanned column, whether a JSON record has had it. */
    struct time_format written_format;
    struct time_cache *time_caches;
    struct clock_watcher watcher;
    struct expr_context context;
    struct value *set_values;
    struct expr_numbers *set_numbers;          /* For a run: the results of each assignment, */
    const struct expr_numbers **set_variables; /* and those that each variable has, or NULL. */
    bool has_kept_in_block;
    struct rebuilder rebuilder;
    struct spreader spreader;
    size_t spread_bytes; /* What the pieces in this share of the batch take. */
    void *digester;      /* This thread's own. */

    struct field_list fields;
    struct buffer scratch;
};

/* Whether a record's text must follow its cells. Messages get their idea of the fields from a
 * block's first record, and --rejects has the text. */
static inline bool decoder_needs_text(const struct decoder *decoder)
{
    const struct plan *plan = decoder->plan;
    return !plan->request.ignores_text || plan->request.writes_records || plan->sets_aside ||
           !decoder->has_kept_in_block;
}

struct decoder *decoder_open(const struct plan *plan);

/* This also reads the block, if the source has only dealt the batch a range of its file. */
void decoder_decode(struct decoder *decoder, struct batch *batch);

/* Call it in the ordered stage, for each batch in turn, before its entries are used. A worker
 * cannot know of a repeated header in a batch that is still being decoded, so it goes by the last
 * that was settled. If that was wrong, or so was its guess at where a range's records start, or a
 * local time depends on earlier ones, this decodes the batch again.
 *
 * If the batch then `has_more`, call this again for the next share once its entries are used. */
void decoder_settle(struct decoder *decoder, struct batch *batch);

void decoder_close(struct decoder *decoder);

#endif
