/* An event's row, which --state keeps:
 *
 *     key       its role, its record's time and its arrival, which order the events of one timer
 *     version   the key of its history
 *     notes     the cells of a fact; for a subject, whether it has _watermark, and if the plan has
 *               formulas its place and the fields that they name
 *     record    that of a subject
 *
 * Without --state, most records that are both fact and subject have just the subject's row. Its key
 * then has one more byte, and its notes have the cells. */
#include "ops/over/stream.h"

#include "ops/over/packing.h"
#include "store/sorter.h"

/* These numbers are stored. */
enum role {
    ROLE_FACT,
    ROLE_SUBJECT,
    ROLE_BOTH /* It sorts as a subject, and is never stored. */
};

enum {
    EVENT_KEY_SIZE = 17,
    TIME_SLOT_BITS = 12,
    TIME_SLOTS = 1 << TIME_SLOT_BITS
};

/* Without -w a subject has the cells too, if it is to enter the frames or the sequence itself. */
static bool has_cells(const struct over_plan *plan, enum role role)
{
    return role != ROLE_SUBJECT || plan->ends_at_record || (!plan->has_right && plan->call_count);
}

/* Whether a subject is also a fact, which enters the frames before it is answered. */
static bool has_two_roles(const struct over_plan *plan)
{
    return !plan->has_right && !plan->ends_at_record && plan->aggregates.count;
}

static void pack_subject(struct over_stream *stream, const struct entry *entry, struct buffer *out)
{
    codec_put_count(out, entry->cells[stream->watermark_column].value.type != VALUE_MISSING);
    if (!stream->plan->has_formula)
        return;
    const char *file = entry->record.origin->file;
    codec_put_bytes(out, (struct slice){file, strlen(file) + 1});
    codec_put_count(out, record_line(&entry->record));
    pack_fields(stream->plan, entry, out);
}

/* Records of the same time may still come while W is at `at`, so it is due just after that. */
static void hold(struct over_stream *stream, const struct entry *entry, enum role role,
                 int64_t time, int64_t at)
{
    struct buffer *notes = &stream->notes;
    notes->size = 0;
    buffer_add_byte(notes, (char)(role != ROLE_FACT));
    sort_key_add_time(notes, time);
    sort_key_add_number(notes, (uint64_t)stream->arrivals);
    if (role == ROLE_BOTH)
        buffer_add_byte(notes, 0);
    size_t key_size = notes->size;
    if (has_cells(stream->plan, role))
        pack_cells(stream->plan, entry, notes);
    if (role != ROLE_FACT)
        pack_subject(stream, entry, notes);

    struct map_key key = map_key_of((struct slice){notes->data, key_size});
    struct row_contents contents = {.version = entry->key.bytes,
                                    .notes = slice_from(buffer_slice(notes), key_size)};
    if (role != ROLE_FACT)
        contents.record = entry->record;
    size_t size = contents.version.size + contents.notes.size + contents.record.size;
    struct keyed_row *row = keyed_table_row(&stream->events, &key, size);
    keyed_table_set(&stream->events, row, &contents);
    row->live = true;
    row->marked = true; /* Its notes are this run's own, and need no checking. */
    keyed_table_set_timer(&stream->events, row, at + 1);
}

/* A record's history will be needed soon. Its slot, its row and its facts each lead to the next, so
 * their cache misses are started a record or two apart. */
static void prefetch_histories(struct over_stream *stream, uint64_t hash)
{
    const struct row_map *map = &stream->keys.map;
    uint64_t *hashes = stream->recent_hashes;
    if (!keyed_table_is_large(&stream->keys))
        return;
    for (size_t i = RECENT_KEYS - 1; i; i--)
        hashes[i] = hashes[i - 1];
    hashes[0] = hash;
    row_map_prefetch(map, hash);
    struct keyed_row *row = row_map_guess(map, hashes[1]);
    if (row)
        keyed_row_prefetch_all(&stream->keys, row);
    row = row_map_guess(map, hashes[RECENT_KEYS - 1]);
    if (row)
        history_prefetch_facts(stream->histories, keyed_row_payload(row));
}

/* The records of one key and time share their frames, so all must have entered those before any is
 * answered. The first of them is answered first, and so may enter just before that.
 *
 * Each slot has the latest time of all the records that have hashed to it. A record that is past
 * that is surely the first; for any other this is false, which costs only a second row. */
static bool is_first_of_peers(struct over_stream *stream, const struct arrival *arrival)
{
    const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t mixed = (arrival->entry->key.hash ^ (uint64_t)arrival->time) * golden_ratio;
    int64_t *latest = &stream->latest_times[mixed >> (64 - TIME_SLOT_BITS)];
    if (arrival->time <= *latest)
        return false;
    *latest = arrival->time;
    return true;
}

bool over_stream_add_subject(struct over_stream *stream, struct arrival *arrival,
                             struct error *error)
{
    const struct over_plan *plan = stream->plan;
    if (arrival->time < arrival->watermark)
        return context_drop_late(plan->context, arrival, arrival->time + 1, error);
    prefetch_histories(stream, arrival->entry->key.hash);
    /* A shard cannot count the records that others have had. */
    stream->arrivals =
        plan->has_right ? stream->arrivals + 1 : stream->arrivals_before + (int64_t)arrival->number;
    if (stream->latest_times && is_first_of_peers(stream, arrival)) {
        hold(stream, arrival->entry, ROLE_BOTH, arrival->time, arrival->time);
        return true;
    }
    if (has_two_roles(plan))
        hold(stream, arrival->entry, ROLE_FACT, arrival->time,
             arrival->time + plan->config->strict);
    hold(stream, arrival->entry, ROLE_SUBJECT, arrival->time, arrival->time);
    return true;
}

bool over_stream_add_fact(struct over_stream *stream, struct arrival *arrival, int64_t time,
                          int64_t known, struct error *error)
{
    if (known < arrival->watermark)
        return context_drop_late(stream->plan->context, arrival, known + 1, error);
    prefetch_histories(stream, arrival->entry->key.hash);
    stream->arrivals++;
    hold(stream, arrival->entry, ROLE_FACT, time, known);
    return true;
}

/* What a row's notes and record say. The cells go in the draft, and the fields in the answers. */
struct unpacked_event {
    enum role role;
    struct record record;
    struct origin place;
    bool has_watermark;
    bool is_of_earlier_batch;
};

static void unpack_cells(struct over_stream *stream, struct byte_reader *notes, bool is_own)
{
    const struct over_plan *plan = stream->plan;
    struct cell *cells = stream->histories->draft->cells;
    if (is_own) {
        notes->rest =
            slice_between(take_own_cells(notes->rest.data, plan, cells), slice_end(notes->rest));
        return;
    }
    for (size_t i = 0; i < plan->cell_count; i++)
        cells[i] = codec_take_cell(notes);
    notes->damaged |= !frame_layout_accepts(&plan->layout, cells);
}

/* What a shard writes or rejects is played after the event's row has gone, and names its file. */
static struct slice lasting_file_name(struct over_stream *stream, struct slice name)
{
    struct map_key key = map_key_of(name);
    const struct map_key *kept = map_find(&stream->files, &key);
    if (!kept)
        kept = map_add_copy(&stream->files, key, sizeof *kept);
    return kept->bytes;
}

static void unpack_subject(struct over_stream *stream, struct byte_reader *notes, bool is_own,
                           struct unpacked_event *event)
{
    event->has_watermark = codec_take_count(notes);
    notes->damaged |= !event->record.shape;
    if (!stream->plan->has_formula)
        return;
    struct slice file = codec_take_bytes(notes);
    notes->damaged |= !file.size || file.data[file.size - 1];
    if (stream->plan->context->whole)
        file = lasting_file_name(stream, file);
    event->place = (struct origin){.file = file.data, .first_line = codec_take_count(notes)};
    event->record.origin = &event->place;
    for (size_t i = 0; i < stream->plan->formulas.fields.count; i++)
        stream->answers->fields[i] = is_own ? codec_take_own_value(notes) : codec_take_value(notes);
}

static bool unpack(struct over_stream *stream, const struct keyed_row *row,
                   struct unpacked_event *event)
{
    struct slice key = keyed_row_key(row);
    bool is_both = stream->latest_times && key.size == EVENT_KEY_SIZE + 1;
    if (key.size != EVENT_KEY_SIZE && !is_both)
        return false;
    struct row_contents contents = keyed_row_contents(row);
    struct byte_reader notes = {.rest = contents.notes};
    *event = (struct unpacked_event){.role = key.data[0] ? ROLE_SUBJECT : ROLE_FACT,
                                     .record = contents.record};
    if (is_both)
        event->role = ROLE_BOTH;
    stream->histories->draft->moment =
        (struct moment){.time = sort_key_time(key.data + 1),
                        .arrival = sort_key_number(key.data + 1 + sizeof(int64_t))};
    event->is_of_earlier_batch = !row->marked;
    if (has_cells(stream->plan, event->role))
        unpack_cells(stream, &notes, row->marked);
    if (event->role != ROLE_FACT)
        unpack_subject(stream, &notes, row->marked, event);
    return !notes.damaged;
}

/* The output is in order of time, so a record's own time is a watermark. The one that it came with
 * may be past records that are written after it. */
static bool write_subject(struct over_stream *stream, struct history *history,
                          const struct unpacked_event *event, int64_t now, struct error *error)
{
    struct buffer *answer = &stream->answer;
    answer->size = 0;
    if (stream->plan->ends_at_record)
        history_add_and_answer_frames(stream->histories, history, answer);
    else
        history_answer_frames(stream->histories, history, now, answer);
    history_answer_calls(stream->histories, history, answer);

    struct answers *answers = stream->answers;
    const struct row_edits *edits = &stream->whole_answers->edits;
    if (event->has_watermark) {
        answers->watermark = time_write(&(struct time_style){0}, now, &stream->watermark_text);
        edits = &stream->whole_answers->watermark_edits;
    }
    struct stats *stats = &stream->plan->context->stats;
    uint64_t rejected = stats->rejected;
    bool written = answers_write(answers, &event->record, buffer_slice(answer), edits, error);
    if (stats->rejected > rejected && event->is_of_earlier_batch)
        stats_add_resumed(stats, 1);
    return written;
}

static void forget_keys(struct over_stream *stream, int64_t now)
{
    int64_t due;
    if (now < stream->keys.next_due)
        return;
    for (struct keyed_row *row; (row = keyed_table_take_due(&stream->keys, now, &due));)
        keyed_table_remove(&stream->keys, row);
}

static struct history *history_of(struct over_stream *stream, struct slice key_bytes, int64_t now)
{
    struct map_key key = map_key_of(key_bytes);
    struct keyed_row *row = keyed_table_row(&stream->keys, &key, 0);
    if (stream->lifetime != NO_RANGE)
        keyed_table_set_timer(&stream->keys, row, time_add(now, stream->lifetime + 1));
    return keyed_row_payload(row);
}

static bool fire(void *owner, struct keyed_row *row, int64_t due, struct error *error)
{
    struct over_stream *stream = owner;
    struct unpacked_event event;
    if (!unpack(stream, row, &event))
        return error_data(error, "the state is damaged: a record that waits cannot be read");
    int64_t now = due - 1;
    stream->last_due = due;
    if (event.is_of_earlier_batch && stream->inherited)
        stream->inherited--;
    forget_keys(stream, now);
    struct history *history = history_of(stream, keyed_row_contents(row).version, now);
    bool written = true;
    if (event.role != ROLE_SUBJECT)
        history_add(stream->histories, history, now);
    if (event.role != ROLE_FACT)
        written = write_subject(stream, history, &event, now, error);
    keyed_table_remove(&stream->events, row);
    return written;
}

/* Only a range lets go of a key's last record. */
static int64_t lifetime_of(const struct over_plan *plan)
{
    int64_t longest = 0;
    for (size_t i = 0; i < plan->frame_count; i++)
        longest = MAX(longest, plan->frames[i].range);
    return plan->call_count || plan->step_count ? NO_RANGE : longest;
}

void over_stream_init(struct over_stream *stream, struct histories *histories,
                      struct answers *answers)
{
    const struct over_plan *plan = histories->plan;
    struct context *context = plan->context;
    struct column watermark = {SLICE(WATERMARK_FIELD), COLUMN_VALUE, NEED_OPTIONAL};
    *stream = (struct over_stream){.plan = plan,
                                   .histories = histories,
                                   .answers = answers,
                                   .whole_answers = answers,
                                   .events = {.workspace = &context->workspace,
                                              .version_is_record_key = true,
                                              .second_table = &stream->keys},
                                   .lifetime = lifetime_of(plan),
                                   .last_due = TIME_MIN,
                                   .watermark_column =
                                       request_column(context_request(context, LEFT), watermark)};
    histories_fill_table(histories, &stream->keys);
    keyed_table_use_timers(&stream->keys);
    keyed_table_use_timers(&stream->events);
    context_use_table(context, &stream->events, fire, stream);
    context_keep_integer(context, &stream->arrivals);
    context_keep_table(context, &stream->events);
    context_keep_table(context, &stream->keys);
}

/* The first of some peers then enters after the others. Only frames that keep their facts put that
 * right, and increase would already have taken its steps. */
static bool can_share_rows(const struct over_plan *plan)
{
    return has_two_roles(plan) && !plan->config->strict && plan->layout.keeps_facts &&
           !plan->step_count && !context_has_state(plan->context);
}

void over_stream_start(struct over_stream *stream)
{
    stream->arrivals_before = stream->arrivals;
    stream->inherited = stream->events.count;
    if (!can_share_rows(stream->plan))
        return;
    stream->latest_times = memory_alloc(TIME_SLOTS * sizeof *stream->latest_times);
    for (size_t i = 0; i < TIME_SLOTS; i++)
        stream->latest_times[i] = TIME_MIN;
}

/* Only the whole one can check the events of an earlier batch, and count those that it rejects. */
bool over_stream_can_divide(const struct over_stream *stream)
{
    return !stream->plan->has_right && !stream->inherited;
}

void over_stream_follow(struct over_stream *stream, const struct over_stream *whole)
{
    stream->whole_answers = whole->answers;
    stream->arrivals_before = whole->arrivals_before;
    if (!whole->latest_times)
        return;
    size_t size = TIME_SLOTS * sizeof *stream->latest_times;
    stream->latest_times = memcpy(memory_alloc(size), whole->latest_times, size);
}

void over_stream_absorb(struct over_stream *whole, const struct over_stream *shard)
{
    whole->arrivals = MAX(whole->arrivals, shard->arrivals);
    whole->last_due = MAX(whole->last_due, shard->last_due);
    for (size_t i = 0; whole->latest_times && i < TIME_SLOTS; i++)
        whole->latest_times[i] = MAX(whole->latest_times[i], shard->latest_times[i]);
}

void over_stream_release(struct over_stream *stream)
{
    keyed_table_release(&stream->events);
    keyed_table_release(&stream->keys);
    memory_free(stream->latest_times);
    map_release_items(&stream->files);
    buffer_release(&stream->notes);
    buffer_release(&stream->answer);
}

/* After --flush the histories have had every event, so a record from before the last is late. */
bool over_stream_settle(struct over_stream *stream, struct error *error)
{
    struct context *context = stream->plan->context;
    if (!context_has_state(context))
        return true;
    context_raise_watermark(context, stream->last_due);
    forget_keys(stream, context->watermark);
    return workspace_check(&context->workspace, error);
}
