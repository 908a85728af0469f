/* A batch is one block of one file on its way through the pipeline: a source fills the block, a
 * worker decodes it into entries, and the ordered stage hands those on. Batches are reused. */
#ifndef ETIDE_INPUT_BATCH_H
#define ETIDE_INPUT_BATCH_H

#include "base/doubts.h"
#include "format/csv/layout.h"
#include "format/csv/units.h"
#include "format/dialect.h"
#include "format/log/state.h"
#include "input/block.h"
#include "input/files/list.h"
#include "input/text_range.h"
#include "input/typed/part.h"
#include "value/entry.h"

/* One file of a source, which owns it. Only the ordered stage may touch `next_line`, and change
 * the fields from `layout` to `units`. */
struct source_file {
    const char *name;
    const struct input_file *listed;
    struct dialect dialect;
    size_t title_lines;
    uint64_t next_line;
    _Atomic(const struct csv_layout *) layout; /* At the end of the last batch that was settled. */
    struct arena layouts;
    struct doubts doubts; /* About its header, until the first batch takes them. */
    struct csv_units_check units;
    struct json_t *place;               /* This and `noted` are only for lineage. */
    struct source_file *first_of_table; /* If it is an earlier file, that has those two. */
    struct noted_input *noted;
    struct source_file *previous;
};

/* A bad record, which came just before entry number `before`. */
struct fault {
    size_t before;
    struct record record;
    const char *reason;
};

/* The watermark of a record that --where dropped, which came just before entry number `before`. */
struct dropped_watermark {
    size_t before;
    int64_t time;
};

/* One of the pieces that a record is spread into; see input/spread.h. */
struct spread_place {
    uint64_t copy;
    size_t unwrapped, exploded;
};

/* A zeroed batch is ready for use. */
struct batch {
    struct block block;
    struct text_range range; /* If it has a file, the decoder reads the block from there. */
    struct typed_part *part; /* For a typed file, its rows in place of a block; else NULL. */
    struct source_file *file;
    struct saved_log_state log; /* If the file is a log: at the start of the block. */
    struct error failure;  /* Unless its kind is ERROR_NONE, ends the run after these records. */
    bool failure_has_line; /* The failure is at the line after the block. */
    /* The block is a part of a long array (format/json/long_array.h), and ends no line. */
    bool is_part_of_record;
    size_t elements_before;

    /* A block that makes very many entries is decoded and handed on a share at a time. The next
     * share starts at `next_place`, in the record that is `rest_offset` bytes into the block, or
     * rows into the part. */
    bool has_more;
    bool is_settled; /* This share has been to the ordered stage. */
    size_t rest_offset;
    size_t first_row; /* Of this share, in the part. */
    struct spread_place first_place, next_place;

    struct origin origin;
    char *entries;
    size_t count, capacity, cell_count;
    struct fault *faults;
    size_t fault_count, fault_capacity;
    struct dropped_watermark *watermarks; /* Each is later than the one before. */
    size_t watermark_count, watermark_capacity;
    bool may_have_pointed_key;  /* Such as 1.0; see operator/key_spellings.h. */
    bool is_near_repeated_hour; /* See input/clock_watcher.h. */
    struct doubts doubts;
    const struct csv_layout *first_layout, *last_layout; /* As it was decoded. */
    size_t filtered, totals, empty_arrays, lines;
    size_t later_pieces; /* Of all that are counted here, those that are not a record's first. */
    struct record first; /* The first well-formed record, even if --where drops it. */
    struct record first_as_read; /* Before --unwrap and --set. */
    struct arena arena;
};

static inline struct entries batch_entries(const struct batch *batch)
{
    return (struct entries){batch->entries, batch->count, batch->cell_count};
}

/* Lets go of the pages and the file that its entries borrow from. */
static inline void batch_drop_part(struct batch *batch)
{
    if (batch->part)
        batch->part->close(batch->part);
    batch->part = NULL;
    ranged_file_release(batch->range.file);
    batch->range.file = NULL;
}

/* Fails at the record that follows the block. */
static inline void batch_refuse_long_record(struct batch *batch)
{
    error_write(&batch->failure, ERROR_DATA,
                "a record is longer than the limit of 64 MiB; look for a missing line end or an "
                "unclosed quote");
    batch->failure_has_line = true;
}

static inline void batch_release(struct batch *batch)
{
    batch_drop_part(batch);
    memory_free(batch->block.memory);
    buffer_release(&batch->log.text);
    memory_free(batch->entries);
    memory_free(batch->faults);
    memory_free(batch->watermarks);
    doubts_release(&batch->doubts);
    arena_release(&batch->arena);
}

#endif
