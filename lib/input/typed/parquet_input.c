/* A Parquet file, or one of a table's, cut into parts.
 *
 * A row group is too large to be a batch, and its pages cannot be entered in the middle. So a lead
 * cursor for each leaf skips through the pages, which costs far less than decoding them, and each
 * part gets a copy of the cursors from before its rows. Pages are decompressed once and shared:
 * each leaf's next page is asked for early, and whoever decodes a part loads one of those, as idle
 * threads do. So the serial step seldom has to. */
#include "input/typed/format.h"

#include "format/parquet/page_queue.h"
#include "input/pruner.h"
#include "input/typed/layout.h"
#include "lake/scan.h"

enum {
    PART_BYTES = 512 << 10,
    MOST_BYTES_AHEAD = 32 << 20
};

struct lead {
    struct page_cursor cursor;
    const struct page_source *source;
    const struct column_plan *plan;
    struct page *upcoming;    /* Before its chunk in the next row group to be read, or NULL. */
    const struct page *asked; /* The queue has been asked for the page after this one. */
};

/* A row group that --where does not rule out. */
struct kept_group {
    uint64_t start, end;
    uint64_t part_rows, stored_bytes;
};

struct parquet_input {
    struct file_reader base;
    atomic_size_t references; /* The reader's own, and one for each part. */
    const struct source_file *file;
    struct file_scan scan; /* Of a file that is no table's, only `file` is used. */
    struct typed_layout layout;
    struct column_plan *plans; /* By slot, as is the next. */
    size_t *first_leads;
    struct page_queue queue;
    struct arena arena;

    /* For the reader alone. */
    struct lead *leads;
    size_t lead_count;
    struct pruner pruner;
    bool prunes;
    const struct thrift *next_group;
    uint64_t row;
    struct kept_group group, upcoming; /* If none is left, the second starts at the file's end. */
    struct error failure;
    const struct column_plan *failed;
};

struct parquet_part {
    struct typed_part base;
    struct parquet_input *input;
    size_t cursor_count;
    struct page_cursor cursors[];
};

static void release_input(struct parquet_input *self)
{
    if (--self->references)
        return;
    if (self->queue.places)
        page_queue_release(&self->queue);
    typed_layout_release(&self->layout);
    file_scan_release(&self->scan);
    arena_release(&self->arena);
    memory_free(self);
}

/* Parts */

static size_t read_column(struct typed_part *base, size_t slot, struct column_selection selection,
                          struct error *error)
{
    struct parquet_part *part = (struct parquet_part *)base;
    const struct parquet_input *input = part->input;
    size_t column = input->layout.read[slot];
    if (input->layout.columns->children[column].is_omitted) {
        for (size_t i = 0; i < selection.count; i++)
            selection.cells[i].value = input->scan.constants[column];
        return selection.count;
    }
    struct column_reader reader;
    column_reader_init(&reader, &input->plans[slot], error);
    for (size_t i = 0; i < input->plans[slot].root.leaf_count; i++)
        page_cursor_copy(&reader.cursors[i], &part->cursors[input->first_leads[slot] + i]);
    size_t filled = column_reader_fill(&reader, selection);
    column_reader_release(&reader);
    return filled;
}

static size_t load_ahead(struct typed_part *base, size_t first, struct error *error)
{
    (void)first;
    (void)error;
    page_queue_work(&((struct parquet_part *)base)->input->queue);
    return base->rows;
}

static void close_part(struct typed_part *base)
{
    struct parquet_part *part = (struct parquet_part *)base;
    for (size_t i = 0; i < part->cursor_count; i++)
        page_cursor_release(&part->cursors[i]);
    release_input(part->input);
    memory_free(part);
}

static struct typed_part *cut_part(struct parquet_input *self, uint64_t rows, bool is_pruned)
{
    size_t count = is_pruned ? 0 : self->lead_count;
    struct parquet_part *part = memory_zeroed(1, sizeof *part + count * sizeof *part->cursors);
    part->base =
        (struct typed_part){.prepare = load_ahead,
                            .read = read_column,
                            .close = close_part,
                            .layout = &self->layout,
                            .first_row = self->row,
                            .rows = rows,
                            .is_pruned = is_pruned,
                            .deleted = self->scan.deleted.count ? &self->scan.deleted : NULL};
    part->input = self;
    part->cursor_count = count;
    self->references++;
    for (size_t i = 0; i < count; i++) {
        struct lead *lead = &self->leads[i];
        page_cursor_copy(&part->cursors[i], &lead->cursor);
        if (self->row + rows < self->group.end)
            page_cursor_skip_rows(&lead->cursor, rows);
        if (self->failure.kind && !self->failed)
            self->failed = lead->plan;
    }
    self->row += rows;
    return &part->base;
}

/* Row groups */

static void prepare_upcoming(struct parquet_input *self, const struct thrift *const *chunks)
{
    struct storage_reader *stored = self->scan.file.stored;
    uint64_t plain_bytes = 0, rows = self->upcoming.end - self->upcoming.start;
    for (struct lead *lead = self->leads; lead < self->leads + self->lead_count; lead++) {
        const struct thrift *chunk = chunks[lead->source->leaf.leaf];
        const struct thrift *column = thrift_field(chunk, CHUNK_COLUMN);
        uint64_t size =
            MIN((uint64_t)thrift_number(column, COLUMN_STORED_SIZE), stored->status.size);
        lead->upcoming = page_before_chunk(lead->source, chunk, &self->failure);
        if (!lead->upcoming && !self->failed)
            self->failed = lead->plan;
        if (stored->will_read)
            stored->will_read(stored, page_chunk_offset(chunk), size);
        self->upcoming.stored_bytes += size;
        plain_bytes += MIN((uint64_t)thrift_number(column, COLUMN_PLAIN_SIZE), UINT64_C(1) << 40);
    }
    self->upcoming.part_rows =
        MIN(self->layout.part_rows, PART_BYTES / (plain_bytes / rows + 1) + 1);
}

static void find_upcoming(struct parquet_input *self)
{
    struct arena arena = {0};
    uint64_t start = self->upcoming.end, end = start;
    for (; self->next_group && start == end; self->next_group = self->next_group->next) {
        end += (uint64_t)thrift_number(self->next_group, GROUP_ROWS);
        arena_reset(&arena);
        struct row_group group = {&self->scan.file, self->layout.columns,
                                  parquet_group_chunks(self->next_group, &arena)};
        if (start < end && self->prunes &&
            !pruner_keeps_group(&self->pruner, self->file->listed, group))
            start = end;
        self->upcoming = (struct kept_group){.start = start, .end = end};
        if (start < end)
            prepare_upcoming(self, group.chunks);
    }
    if (start == end)
        self->upcoming = (struct kept_group){.start = start, .end = end};
    arena_release(&arena);
}

static void enter_upcoming(struct parquet_input *self)
{
    self->group = self->upcoming;
    for (struct lead *lead = self->leads; lead < self->leads + self->lead_count; lead++) {
        page_cursor_open(&lead->cursor, lead->upcoming);
        lead->upcoming = NULL;
    }
    find_upcoming(self);
}

/* The next pages are likely as large as these, so a wide file is not read far ahead. */
static void ask_for_next_pages(struct parquet_input *self)
{
    size_t bytes = 0;
    for (size_t i = 0; i < self->lead_count && bytes < MOST_BYTES_AHEAD; i++) {
        struct lead *lead = &self->leads[i];
        bool goes_on = lead->cursor.chunk_left && self->row < self->group.end;
        struct page *before = goes_on ? lead->cursor.page : lead->upcoming;
        if (before && before != lead->asked)
            page_queue_ask(&self->queue, i, before);
        lead->asked = before;
        bytes += lead->cursor.page ? lead->cursor.page->size : 0;
    }
}

/* The reader */

/* A part that meets the failure itself gives it the row too. */
static bool read_part(struct file_reader *base, struct batch *batch)
{
    struct parquet_input *self = (struct parquet_input *)base;
    const struct kept_group *group = &self->group;
    if (self->row >= group->end && self->row == self->upcoming.start && !self->failure.kind)
        enter_upcoming(self);
    if (self->row < group->end) {
        uint64_t rows = MIN(group->part_rows, group->end - self->row);
        batch->part = cut_part(self, rows, false);
        batch->part->stored_bytes =
            (uint64_t)((int128)group->stored_bytes * rows / (group->end - group->start));
    } else {
        batch->part = cut_part(self, self->upcoming.start - self->row, true);
    }
    ask_for_next_pages(self);
    base->is_done = self->row == self->scan.file.rows;
    if (self->failed) {
        batch->failure = self->failure;
        error_write_prefix(&batch->failure, "%s: %.*s: ", self->file->name,
                           SLICE_ARGS(self->failed->name));
    }
    return true;
}

static bool load_a_page(struct file_reader *base)
{
    return page_queue_work(&((struct parquet_input *)base)->queue);
}

static void close_reader(struct file_reader *base)
{
    struct parquet_input *self = (struct parquet_input *)base;
    for (size_t i = 0; i < self->lead_count; i++) {
        page_cursor_release(&self->leads[i].cursor);
        page_release(self->leads[i].upcoming);
    }
    pruner_release(&self->pruner);
    release_input(self);
}

static bool plan_columns(struct parquet_input *self, const struct plan *plan, struct error *error)
{
    const struct typed_layout *layout = &self->layout;
    struct column_planner planner = {&self->scan.file, layout->columns, plan->files->style,
                                     &self->arena};
    size_t leaves = 0;
    self->plans = arena_zeroed(&self->arena, layout->slot_count * sizeof *self->plans);
    self->first_leads = arena_alloc(&self->arena, layout->slot_count * sizeof *self->first_leads);
    for (size_t slot = 0; slot < layout->slot_count; slot++) {
        const struct data_type *column = &layout->columns->children[layout->read[slot]];
        if (self->scan.file.rows && !column->is_omitted &&
            !column_plan_make(&self->plans[slot], &planner, layout->read[slot],
                              layout->targets[slot], error))
            return error_prefix(error, "%.*s: ", SLICE_ARGS(column->name));
        if ((int)slot == layout->key_slot && self->plans[slot].root.leaf_count &&
            !self->plans[slot].root.children)
            self->plans[slot].leaves->is_key = true;
        self->first_leads[slot] = leaves;
        leaves += self->plans[slot].root.leaf_count;
    }
    self->leads = arena_alloc(&self->arena, leaves * sizeof *self->leads);
    for (const struct column_plan *column = self->plans; column < self->plans + layout->slot_count;
         column++)
        for (size_t i = 0; i < column->root.leaf_count; i++)
            self->leads[self->lead_count++] = (struct lead){
                .cursor = {.leaf = &column->leaves[i].leaf, .failure = &self->failure},
                .source = &column->leaves[i],
                .plan = column};
    return true;
}

static bool open_file(struct parquet_input *self, const struct plan *plan,
                      struct storage_reader *stored, struct error *error)
{
    const struct input_file *listed = self->file->listed;
    struct file_scan *scan = &self->scan;
    if (listed->table) {
        *scan = (struct file_scan){.folder = listed->table->folder,
                                   .columns = &listed->table->schema.root,
                                   .fitted = &listed->table->schema.root,
                                   .style = plan->files->style};
        if (listed->data_file && !file_scan_open(scan, listed->data_file, error))
            return false;
    } else {
        scan->fitted = &scan->file.root;
        if (!parquet_file_adopt(&scan->file, stored, error))
            return error_prefix(error, "%s: ", self->file->name);
    }
    if (!typed_layout_make(&self->layout, plan, self->file, scan->fitted, READS_FIELDS, error) ||
        !plan_columns(self, plan, error))
        return error_prefix(error, "%s: ", self->file->name);
    return true;
}

struct file_reader *parquet_input_open(const struct plan *plan, const struct source_file *file,
                                       struct storage_reader *stored, struct error *error)
{
    struct parquet_input *self = memory_alloc(sizeof *self);
    *self = (struct parquet_input){
        .base = {.read = read_part, .work_ahead = load_a_page, .close = close_reader},
        .references = 1,
        .file = file};
    if (!open_file(self, plan, stored, error)) {
        release_input(self);
        return NULL;
    }
    self->base.columns = self->layout.columns;
    page_queue_init(&self->queue, self->lead_count);
    pruner_init(&self->pruner, plan, NULL);
    self->prunes = pruner_applies_to(plan, self->layout.columns);
    self->next_group = plan->is_survey ? NULL : self->scan.file.groups;
    find_upcoming(self);
    ask_for_next_pages(self);
    return &self->base;
}
