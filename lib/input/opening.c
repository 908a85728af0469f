#include "input/opening.h"

#include "input/followed_batch.h"
#include "input/place.h"
#include "input/typed/format.h"
#include "io/compression/magic.h"

static const struct typed_format *const typed_formats[] = {&parquet_stream_format, &avro_format,
                                                           NULL};

void opening_begin(struct opening *opening, const struct plan *plan,
                   const struct input_file *listed)
{
    struct source_file *file = memory_alloc(sizeof *file);
    *file = (struct source_file){.name = listed->path, .listed = listed, .next_line = 1};
    *opening = (struct opening){.plan = plan, .file = file};
}

void source_file_free(struct source_file *file)
{
    json_decref(file->place);
    dialect_release(&file->dialect);
    arena_release(&file->layouts);
    doubts_release(&file->doubts);
    csv_units_check_release(&file->units);
    memory_free(file);
}

static void close_input(struct opening *opening)
{
    if (opening->input)
        opening->input->close(opening->input);
    opening->input = opening->backlog = opening->regular = opening->inflated = opening->early =
        NULL;
}

void opening_close(struct opening *opening)
{
    if (opening->typed)
        opening->typed->close(opening->typed);
    close_input(opening);
    memory_free(opening->failure);
    *opening = (struct opening){0};
}

/* A table is one dataset, whose place only its first file in a source needs. */
static void note_place(struct opening *opening)
{
    const struct input_file *listed = opening->file->listed;
    if (!opening->plan->notes_places || listed->table || opening->file->place)
        return;
    int descriptor = opening->input ? opening->input->descriptor : -1;
    struct followed_batch batch = followed_batch_of(descriptor);
    if (batch.source)
        opening->file->place = followed_batch_place(&batch);
    else if (descriptor >= 0)
        opening->file->place = place_of_descriptor(descriptor);
    else
        opening->file->place = place_of_path(listed->path);
}

/* Parquet in place */

static bool open_parquet(struct opening *opening, struct storage_reader *stored,
                         struct error *error)
{
    note_place(opening);
    close_input(opening);
    opening->file->dialect.syntax = SYNTAX_TYPED;
    opening->typed = parquet_input_open(opening->plan, opening->file, stored, error);
    return opening->typed != NULL;
}

static bool open_merged(struct opening *opening, struct error *error)
{
    opening->file->dialect.syntax = SYNTAX_TYPED;
    opening->typed = merged_input_open(opening->plan, opening->file, error);
    return opening->typed != NULL;
}

/* NULL unless the file is Parquet, and is not compressed or a pipe. */
static struct storage_reader *find_parquet(const struct input_file *listed)
{
    if (listed->status.kind != STORAGE_FILE)
        return NULL;
    struct storage_reader *stored = storage_open_range(listed->path, &(struct error){0});
    if (!stored || parquet_is_in(stored))
        return stored;
    stored->close(stored);
    return NULL;
}

/* Streams */

static bool starts_compressed(struct input *early)
{
    struct slice start;
    input_early_peek(early, &start);
    return compression_is_recognised(start);
}

static bool open_stream(struct opening *opening, struct error *error)
{
    const struct input_file *listed = opening->file->listed;
    struct input *input;
    if (listed->generator)
        input = input_open_generated(listed->generator);
    else if (listed->command)
        input = input_open_command(listed->command, opening->plan->is_right, error);
    else
        input = input_open_file(listed->path, error);
    if (!input)
        return false;
    opening->input = input;
    opening->file->name = input->name;
    note_place(opening);
    if (input->may_block)
        input = opening->backlog = input_backlog(input);
    bool is_costly = storage_is_remote(listed->path);
    if (input_is_regular(input)) {
        struct input *regular = input;
        input = input_early(regular);
        is_costly = starts_compressed(input);
        opening->regular = is_costly || opening->plan->encoding ? NULL : regular;
    }
    opening->inflated = input_decompress(input);
    opening->input = input_early(opening->inflated);
    opening->early = is_costly ? opening->input : NULL;
    return true;
}

/* The format whose magic `start` begins with, or is the beginning of; or NULL. */
static const struct typed_format *format_of(struct slice start)
{
    for (size_t i = 0; typed_formats[i]; i++) {
        struct slice magic = slice_of(typed_formats[i]->magic);
        if (slice_starts_with(start, magic) || slice_starts_with(magic, start))
            return typed_formats[i];
    }
    return NULL;
}

/* It reads only as far as it must, since a live stream's first record may be short. Sets *format to
 * NULL for text, and is false if it must wait. */
static bool find_format(struct input *early, const struct typed_format **format)
{
    for (;;) {
        struct slice start;
        enum read_result result = input_early_peek(early, &start);
        *format = format_of(start);
        if (!*format || start.size >= strlen((*format)->magic))
            return true;
        if (result == READ_END)
            *format = NULL;
        if (result != READ_DATA)
            return result == READ_END;
    }
}

/* With nothing of its magic, or only a part, a file would pass for text with no records. */
static bool check_not_cut(const struct input_file *listed, struct error *error)
{
    struct slice path = slice_of(listed->path);
    bool is_named_typed =
        slice_ends_with(path, SLICE(".parquet")) || slice_ends_with(path, SLICE(".avro"));
    if (!is_named_typed || listed->status.kind != STORAGE_FILE ||
        listed->status.size >= strlen(PARQUET_START))
        return true;
    return error_data(error,
                      "%s is cut short, at %llu bytes; fetch it again, or wait until it is written",
                      listed->path, (unsigned long long)listed->status.size);
}

static bool adopt_format(struct opening *opening, const struct typed_format *format,
                         struct error *error)
{
    const struct plan *plan = opening->plan;
    struct storage_reader *stored =
        format == &parquet_stream_format ? find_parquet(opening->file->listed) : NULL;
    if (stored)
        return open_parquet(opening, stored, error);
    if (format) {
        opening->file->dialect.syntax = SYNTAX_TYPED;
        opening->typed = format->open(plan, opening->file, opening->input);
    } else if (plan->encoding) {
        opening->input = input_transcode(opening->input, plan->encoding, error);
    }
    return opening->input != NULL;
}

/* The name only spares opening a remote file twice. */
static bool open_file(struct opening *opening, struct error *error)
{
    const struct input_file *listed = opening->file->listed;
    if (listed->data_file && listed->data_file->merged_columns)
        return open_merged(opening, error);
    if (listed->table && !listed->generator)
        return open_parquet(opening, NULL, error);
    if (!check_not_cut(listed, error))
        return false;
    bool is_named_so = slice_ends_with(slice_of(listed->path), SLICE(".parquet"));
    struct storage_reader *stored = is_named_so ? find_parquet(listed) : NULL;
    return stored ? open_parquet(opening, stored, error) : open_stream(opening, error);
}

bool opening_recognise(struct opening *opening)
{
    struct error error;
    if (opening->is_recognised)
        return true;
    bool is_good = opening->input || open_file(opening, &error);
    if (is_good && !opening->typed) {
        const struct typed_format *format;
        if (!find_format(opening->input, &format))
            return false;
        is_good = adopt_format(opening, format, &error);
    }
    if (!is_good) {
        opening->failure = memcpy(memory_alloc(sizeof error), &error, sizeof error);
        close_input(opening);
    }
    opening->is_recognised = true;
    return true;
}

bool opening_work_ahead(struct opening *opening, struct early_pool *pool)
{
    if (!opening->is_recognised)
        return opening_recognise(opening) && opening->early;
    return opening->early && input_early_fill(opening->early, pool);
}
