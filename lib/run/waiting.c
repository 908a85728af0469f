#include "run/waiting.h"

void waiting_init(struct waiting *waiting, struct context *context)
{
    *waiting = (struct waiting){.context = context, .rows.workspace = &context->workspace};
    keyed_table_use_timers(&waiting->rows); /* It sets no timers, but it removes rows. */
}

void waiting_release(struct waiting *waiting)
{
    keyed_table_release(&waiting->rows);
    buffer_release(&waiting->notes);
    buffer_release(&waiting->packed);
    buffer_release(&waiting->unpacked);
    memory_free(waiting->draft);
    arena_release(&waiting->arena);
}

static const struct request *request_of(const struct waiting *waiting)
{
    return context_requested(waiting->context, waiting->input);
}

bool waiting_add(struct waiting *waiting, size_t input, const struct entry *entry,
                 struct error *error)
{
    assert(!waiting_has(waiting, !input));
    waiting->input = input;
    struct buffer *notes = &waiting->notes;
    notes->size = 0;
    codec_put_bytes(notes, slice_of(entry->record.origin->file));
    codec_put_count(notes, record_line(&entry->record));
    for (size_t i = 0; i < request_of(waiting)->count; i++)
        codec_put_cell(notes, &entry->cells[i]);

    uint64_t bytes;
    struct map_key key = keyed_table_key_of_number(waiting->end++, &bytes);
    struct row_contents contents = {
        .version = entry->key.bytes, .notes = buffer_slice(notes), .record = entry->record};
    struct keyed_row *row = keyed_table_row(
        &waiting->rows, &key, contents.version.size + contents.notes.size + contents.record.size);
    keyed_table_set(&waiting->rows, row, &contents);
    row->live = true;
    return workspace_relieve(&waiting->context->workspace, error);
}

/* An operator may keep a record's origin, so its file's name must last as long as the run. */
static const char *lasting_name(struct waiting *waiting, struct slice name)
{
    struct text_list *names = &waiting->file_names;
    if (!names->count || !slice_equal(names->items[names->count - 1], name))
        arena_append(&waiting->arena, names, arena_copy(&waiting->arena, name));
    return names->items[names->count - 1].data;
}

/* A copy of the oldest entry, whose row is returned in *found. NULL if the state was damaged. */
static const struct entry *read_first(struct waiting *waiting, struct keyed_row **found)
{
    uint64_t bytes;
    struct map_key key = keyed_table_key_of_number(waiting->first, &bytes);
    *found = keyed_table_find(&waiting->rows, &key);
    if (!*found || !(*found)->shape)
        return NULL;

    size_t cell_count = request_of(waiting)->count;
    struct row_contents contents = keyed_row_contents(*found);
    struct byte_reader notes = {.rest = contents.notes};
    struct origin origin = {.file = lasting_name(waiting, codec_take_bytes(&notes))};
    origin.first_line = codec_take_count(&notes);
    waiting->draft = memory_resize(waiting->draft, entry_size(cell_count));
    waiting->draft->record = contents.record;
    waiting->draft->record.origin = &origin;
    waiting->draft->key = map_key_of(contents.version);
    for (size_t i = 0; i < cell_count; i++)
        waiting->draft->cells[i] = codec_take_cell(&notes);
    if (notes.damaged)
        return NULL;
    struct slice packed = entry_pack(waiting->draft, cell_count, &waiting->packed);
    return entry_unpack(packed, cell_count, &waiting->unpacked);
}

const struct entry *waiting_take(struct waiting *waiting, struct error *error)
{
    struct keyed_row *row;
    const struct entry *entry = read_first(waiting, &row);
    if (!entry) {
        if (workspace_check(&waiting->context->workspace, error))
            error_write(error, ERROR_DATA,
                        "%s: a record that waits in the state cannot be read; restore the state "
                        "from a backup, or start a new --state",
                        waiting->context->description.state.config.folder);
        return NULL;
    }
    keyed_table_remove(&waiting->rows, row);
    waiting->first++;
    return entry;
}

bool waiting_save(struct waiting *waiting, struct state *state, struct error *error)
{
    struct buffer *out = state_body(state);
    codec_put_count(out, waiting_count(waiting));
    if (!waiting_count(waiting))
        return true;
    const struct request *request = request_of(waiting);
    codec_put_count(out, waiting->input);
    codec_put_count(out, waiting->first);
    codec_put_count(out, request->count);
    for (size_t i = 0; i < request->count; i++) {
        codec_put_bytes(out, request->columns[i].name);
        codec_put_count(out, request->columns[i].type);
    }
    return keyed_table_save(&waiting->rows, state, error);
}

/* Where the cells of this run's columns are among those that were stored. A later release may ask
 * for them in another order, and a later batch for fewer. */
struct stored_columns {
    size_t count;
    size_t *places; /* For each requested column; `count` if it was not stored. */
    struct cell *cells;
    bool has_all, is_same;
};

static struct stored_columns take_columns(struct waiting *waiting, struct byte_reader *reader)
{
    const struct request *request = request_of(waiting);
    struct stored_columns stored = {.count = codec_take_length(reader), .has_all = true};
    stored.places = arena_alloc(&waiting->arena, request->count * sizeof *stored.places);
    stored.cells = arena_alloc(&waiting->arena, stored.count * sizeof *stored.cells);
    for (size_t i = 0; i < request->count; i++)
        stored.places[i] = stored.count;
    for (size_t place = 0; place < stored.count; place++) {
        struct slice name = codec_take_bytes(reader);
        uint64_t type = codec_take_count(reader);
        for (size_t i = 0; i < request->count; i++)
            if (type == request->columns[i].type && slice_equal(name, request->columns[i].name))
                stored.places[i] = place;
    }
    stored.is_same = stored.count == request->count;
    for (size_t i = 0; i < request->count; i++) {
        stored.has_all &= stored.places[i] < stored.count;
        stored.is_same &= stored.places[i] == i;
    }
    return stored;
}

/* False if the row is damaged. */
static bool rearrange(struct waiting *waiting, const struct stored_columns *stored, uint64_t place)
{
    uint64_t bytes;
    struct map_key key = keyed_table_key_of_number(place, &bytes);
    struct keyed_row *row = keyed_table_find(&waiting->rows, &key);
    if (!row || !row->shape)
        return false;
    struct row_contents contents = keyed_row_contents(row);
    struct byte_reader old = {.rest = contents.notes};
    struct buffer *notes = &waiting->notes, *text = &waiting->packed;
    notes->size = text->size = 0;
    codec_put_bytes(notes, codec_take_bytes(&old));
    codec_put_count(notes, codec_take_count(&old));
    for (size_t i = 0; i < stored->count; i++)
        stored->cells[i] = codec_take_cell(&old);
    for (size_t i = 0; i < request_of(waiting)->count; i++)
        codec_put_cell(notes, &stored->cells[stored->places[i]]);
    buffer_add(text, record_text(&contents.record));
    contents.notes = buffer_slice(notes);
    contents.record.data = buffer_slice(text).data;
    keyed_table_set(&waiting->rows, row, &contents);
    return !old.damaged;
}

bool waiting_load(struct waiting *waiting, struct state *state, struct error *error)
{
    struct context *context = waiting->context;
    struct byte_reader *reader = state_reader(state);
    uint64_t count = codec_take_count(reader);
    if (!count)
        return true;
    waiting->input = codec_take_count(reader) != 0;
    waiting->first = codec_take_count(reader);
    waiting->end = waiting->first + count;
    struct stored_columns stored = take_columns(waiting, reader);
    if (reader->damaged)
        return true;
    if (!stored.has_all)
        return error_data(error,
                          "%s: the state was made with options that read other fields, and was "
                          "left as it is; use the same, or a new --state",
                          state->previous.path);
    keyed_table_load(&waiting->rows, state);
    if (!workspace_check(&context->workspace, error))
        return false;
    reader->damaged |= waiting->rows.count != count;
    for (size_t i = 0; !stored.is_same && !reader->damaged && i < count; i++) {
        reader->damaged = !rearrange(waiting, &stored, waiting->first + i);
        if (!workspace_relieve(&context->workspace, error))
            return false;
    }

    /* It is this run that will use them, find them late, or pass them on again. */
    stats_add_resumed(&context->stats, count);
    return true;
}
