/* All that an operator sees of the run that it is part of.
 *
 * While it opens, an operator describes what it needs (operator/description.h), and opens its sinks
 * and counters. After that it emits rows to its sinks, and rejects, warns and counts through the
 * context. The runtime owns the context, and it outlives the operator. */
#ifndef ETIDE_OPERATOR_CONTEXT_H
#define ETIDE_OPERATOR_CONTEXT_H

#include <assert.h>

#include "input/input_facts.h"
#include "operator/description.h"
#include "operator/key_spellings.h"
#include "operator/late.h"
#include "operator/operator.h"
#include "operator/stats.h"
#include "output/commit.h"
#include "output/merger.h"
#include "store/workspace.h"
#include "value/time/write.h"

/* What the operator has said of its columns. See operator/output/column_types.h. */
struct column_types {
    const struct column_typer *typer;
    const void *owner;
    const struct declared_type *declared;
};

/* What shards have been given, and have yet to pass on. See context_catch_up. */
struct pending_work {
    bool (*catch_up)(struct pending_work *work, struct error *error);
};

struct context {
    /* What the options say. */
    const struct settings *settings;
    struct time_style time_style; /* Its zone is --tz. */
    struct zone *input_zone;

    /* Only to be read. */
    struct description description;
    struct input_facts inputs[MOST_INPUTS];
    int64_t watermark;  /* W as it stands for the call at hand, or TIME_MIN if there is none. */
    bool has_watermark; /* From the first record on: there is a W, or there is going to be. */
    bool is_resumed;    /* From `start` on: an earlier batch's state has been loaded. */
    bool is_ending;     /* The stream is over, and not just this batch. Every timer fires. */
    bool reads_batch;   /* From `start` on: its input may be one of efollow's batches. */

    /* For the operator to use. */
    struct arena arena; /* For what lasts as long as the run, such as the operator itself. */
    struct stats stats;
    struct budget budget;
    struct workspace workspace;
    struct shape_table shapes;
    struct merger merger;
    struct plot *plot;         /* NULL without --plot. */
    struct recorder *recorder; /* Of lineage; NULL unless that is wanted. */
    struct reporter *reporter;
    struct matching *matching; /* See operator/matching.h. */
    uint64_t rows_stored;      /* By the operator itself, and not through a sink. */
    size_t write_size; /* If set: the most that files opened from now on hold before writing. */
    /* The condition for --partition-by. An operator with a --replace-where of its own may set it.
     */
    const char *replace_where;

    /* Private to this folder and the runtime. */
    struct context *whole;        /* In a shard's context; else NULL. */
    struct pending_work *pending; /* In the whole one, while shards may be behind; else NULL. */
    bool is_frozen;
    struct commit *commit;
    struct sink *main, *rejects;
    struct batch_files *batch_files; /* Under efollow; see output/batch_files.h. */
    struct buffer *plot_file;
    struct late_records late;
    struct keyed_table own_table;
    struct value *key_values;
    struct error first_reject;
    bool has_dead_letter_file;
    struct column_types types;
    bool has_parquet_output;
    uint64_t *rejected_rows; /* The counter of unfit rows that are not counted as records. */
    uint64_t last_unfit;     /* A hash of the place of the last that was. */
    struct key_spellings spellings;
    struct doubts doubts;           /* Raised outside the workers. */
    struct suspicion stored_digits; /* About the times that are read outside the workers. */
};

/* For the runtime. `commit` is borrowed. Call context_release even if this fails. */
bool context_init(struct context *context, const struct settings *settings,
                  struct reporter *reporter, struct commit *commit, struct error *error);
void context_release(struct context *context);

/* In shard_context.c. It is released in the same way, and before the whole one. */
void context_init_shard(struct context *context, struct context *whole, size_t shard_count);

/* Call this before the whole context reports anything, or changes what shards read: the earlier
 * records then have had all their effects. If it fails, the run will, so the result may be ignored.
 */
static inline bool context_catch_up(struct context *context, struct error *error)
{
    return !context->pending || context->pending->catch_up(context->pending, error);
}

/* Also there: in a shard's context, these stand in for the functions of the same names. */
bool shard_context_reject(struct context *context, const struct record *record,
                          const struct error *error);
void shard_context_warn(struct context *context, bool *has_warned, const char *format,
                        va_list arguments) __attribute__((format(printf, 3, 0)));
void shard_context_drop_late(struct context *context, const struct arrival *arrival,
                             int64_t late_from);

/* Has the whole context raise, in their turn, the doubts that a shard has raised in its own. */
void shard_context_pass_on_doubts(struct context *context);

/* Shapes outlast any shard. */
static inline struct shape_table *context_shapes(struct context *context)
{
    return context->whole ? &context->whole->shapes : &context->shapes;
}

/* Describing */

static inline struct description *context_describe(struct context *context)
{
    assert(!context->is_frozen);
    return &context->description;
}

static inline struct request *context_request(struct context *context, size_t input)
{
    return &context_describe(context)->inputs[input].request;
}

/* The same request, to be read at any time. */
static inline const struct request *context_requested(const struct context *context, size_t input)
{
    return &context->description.inputs[input].request;
}

/* Input 0 is the main one; a join adds its other side. */
bool context_add_input(struct context *context, const struct input_settings *settings,
                       struct error *error);

/* The main input is these files. The list is borrowed, and must be whole once the operator has
 * opened. */
void context_supply_files(struct context *context, const struct file_list *files);

/* Records lineage even if no file is to get it, for an operator that acts on it. */
void context_observe_lineage(struct context *context);

/* A time that an option gives. Without a zone of its own it is in --tz, or else in --input-tz. */
bool context_read_time(const struct context *context, const char *option, const char *text,
                       int64_t *time, struct error *error);

static inline bool context_has_state(const struct context *context)
{
    return context->description.state.config.folder != NULL;
}

/* For `settle`: the next batch is to start with W at least this high. */
static inline void context_raise_watermark(struct context *context, int64_t watermark)
{
    context->watermark = MAX(context->watermark, watermark);
}

/* Writes a row that comes of the record or the timer at hand. */
static inline bool context_emit(struct context *context, struct sink *sink, const struct row *row,
                                struct error *error)
{
    return merger_emit(&context->merger, sink, row, error);
}

/* Outputs, in output/outputs.c. Each returns NULL on failure. */

static inline const char *context_output_path(const struct context *context)
{
    return context->settings->output ? context->settings->output : "-";
}

struct sink *context_open_main(struct context *context, struct row_form form, struct error *error);

/* Its format follows its name, or else the input. */
struct sink *context_open_dead_letters(struct context *context, const char *path,
                                       struct row_form form, struct error *error);

/* One of several main outputs, or a report in rows: it too follows --to and --fields. */
struct sink *context_open_output(struct context *context, const char *path, enum output_role role,
                                 struct row_form form, struct error *error);

/* A main output that tells of the rows instead of holding them, so that --fields is not for it. */
struct sink *context_open_report(struct context *context, const struct row_edits *edits,
                                 struct error *error);

/* The new version of a carried table. It keeps the format of `input`, if there is that input. */
struct sink *context_open_carried(struct context *context, size_t input, const char *path,
                                  struct row_form form, struct error *error);

/* A file that gets what the returned buffer holds at the end, such as a plot. */
struct buffer *context_open_document(struct context *context, const char *path,
                                     struct error *error);

/* Takes over an output of any other kind, and publishes it with the rest. */
void context_add_output(struct context *context, struct staged *output, enum output_role role);

/* Leaves the file that `sink` would have replaced as it is. */
void context_withdraw_output(struct context *context, const struct sink *sink);

/* Publishes the dead letters so far, for an operator that is about to commit a table itself. */
bool context_show_dead_letters(struct context *context, struct error *error);

/* Whether an earlier run's dead letters are set aside, and not replaced. */
bool context_keeps_dead_letters(const struct context *context);

/* Makes that so, for a run that goes on where an earlier one stopped. */
void context_continue_dead_letters(struct context *context);

/* The name of a main output that has no rows, and would replace a file that has; or NULL. */
const char *context_erased_output(const struct context *context);

/* Whether a report or a file of dead letters would replace this file. */
bool context_replaces_file(const struct context *context, const char *path);

/* The runtime does this, for --rejects. */
bool context_open_rejects(struct context *context, struct error *error);

/* In output/gathering.c, for the runtime. The first is for once the operator has started, and the
 * second for once it has finished: the outputs write what they hold, which may show some rows to be
 * bad.
 */
bool context_check_outputs(struct context *context, struct error *error);
bool context_settle_outputs(struct context *context, struct error *error);

/* Fails if a folder or glob that the input has listed would bring a last run's partitions back in.
 */
bool context_check_found_files(const struct context *context, size_t input,
                               const struct file_list *list, struct error *error);

/* In output/gathering.c too: what a main output needs if it is Parquet, or has partitions. */
bool context_prepare_gathering(struct context *context, const char *path, struct file_sink *draft,
                               struct error *error);

/* Refusing and warning */

/* `error` says what is wrong with `record`. Sets the record aside under --rejects; otherwise fails,
 * adding its file and line, and the advice to use that option. */
bool context_reject(struct context *context, const struct record *record, struct error *error);

/* The same, but it counts in `count`, and not among the input's records. */
bool context_set_aside(struct context *context, const struct record *record, uint64_t *count,
                       struct error *error);

/* As context_reject, unless it is `fatal`, which --rejects does not help. */
static inline bool context_refuse(struct context *context, const struct entry *entry, bool fatal,
                                  struct error *error)
{
    if (fatal)
        return record_locate(&entry->record, error);
    return context_reject(context, &entry->record, error);
}

/* Warns of options for times that cannot apply; a script may give them to every stage alike. The
 * runtime does this from the description, so only an operator that learns it from its input must.
 */
void context_check_time_options(struct context *context, struct time_use use);

/* Call this when `what` would lose rows because an input had no bytes. It fails without
 * --allow-empty. */
bool context_allows_empty(const struct context *context, const char *what, struct error *error);

/* `error` says what is wrong with the input as a whole. That fails the run; but under efollow,
 * where the input is only a part, it is a warning and this returns true. */
bool context_refuse_input(struct context *context, const struct error *error);

void context_warn(struct context *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same unless *has_warned, which it sets. A shard names the whole operator's, and never reads
 * it. */
void context_warn_once(struct context *context, bool *has_warned, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
