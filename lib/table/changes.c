/* changes: what each commit did to the rows. A file that is written again holds mostly the rows
 * that it held, so where a commit removes any, equal rows on its two sides cancel. */
#include "table/verbs.h"

#include "format/json/write.h"
#include "store/table.h"
#include "table/source.h"
#include "table/vector.h"
#include "value/key.h"

/* The payload of a key. */
struct sides {
    uint32_t added, removed;
};

struct differ {
    struct delta_source *source;
    const struct delta_config *config;
    struct delta_snapshot past;
    size_t *keys, key_count;
    struct keyed_table
        rows; /* By their text. The payload is added less removed; the notes the key. */
    struct keyed_table sides;
    struct buffer text, key;
    struct arena arena;
};

static struct slice ending_of(struct differ *differ, char op)
{
    struct buffer *out = &differ->text;
    out->size = 0;
    buffer_printf(out, ",\"_op\":\"%c\"", op);
    if (differ->config->version_field) {
        buffer_add_byte(out, ',');
        json_write_text(out, slice_of(differ->config->version_field));
        buffer_printf(out, ":%lld", (long long)differ->past.version);
    }
    return buffer_slice(out);
}

/* Those of -k, or else those that a merge has recorded, if the table still has them. */
static bool find_keys(struct differ *differ, const json_t *info, struct error *error)
{
    const struct delta_schema *schema = &differ->source->snapshot.schema;
    struct slice recorded = tree_text_at(json_object_get(info, "operationParameters"), "keys");
    json_t *names = differ->config->keys.count ? tree_of_texts(differ->config->keys)
                                               : json_loadb(recorded.data, recorded.size, 0, NULL);
    size_t count = json_array_size(names);
    differ->keys = memory_resize(differ->keys, count * sizeof *differ->keys);
    int column = 0;
    for (size_t i = 0; column >= 0 && i < count; i++)
        differ->keys[i] = (size_t)(column = delta_schema_find(
                                       schema, "-k", tree_text(json_array_get(names, i)), error));
    differ->key_count = column < 0 ? 0 : count;
    json_decref(names);
    return column >= 0 || !differ->config->keys.count;
}

static bool count_row(struct differ *differ, int sign, struct error *error)
{
    differ->text.size = differ->key.size = 0;
    arena_reset(&differ->arena);
    if (!delta_source_write_row(differ->source, &differ->text, error))
        return false;
    for (size_t i = 0; i < differ->key_count; i++)
        key_add_part(&differ->key, delta_scan_value(&differ->source->scan, differ->keys[i], error),
                     &differ->arena);
    struct map_key text = map_key_of(buffer_slice(&differ->text));
    struct keyed_row *row = keyed_table_row(&differ->rows, &text, differ->key.size);
    keyed_table_set(&differ->rows, row,
                    &(struct row_contents){.notes = buffer_slice(&differ->key)});
    *(int64_t *)keyed_row_payload(row) += sign;
    return budget_relieve(differ->rows.budget, error);
}

/* Of a file that is on both sides, only the rows that the `other` side has deleted differ. */
static bool count_file(struct differ *differ, const json_t *add, const json_t *other, int sign,
                       struct error *error)
{
    struct delta_scan *scan = &differ->source->scan;
    struct row_set differing = {0};
    bool counted = delta_scan_open(scan, add, error) &&
                   delta_vector_load(&differing, scan->folder, other, scan->file.rows, error);
    while (counted && delta_scan_next(scan))
        counted = (other && !row_set_has(&differing, scan->row)) || count_row(differ, sign, error);
    row_set_release(&differing);
    delta_scan_close(scan);
    return counted;
}

static bool count_side(struct differ *differ, json_t *files, const json_t *others, int sign,
                       struct error *error)
{
    const json_t *add;
    EACH_MEMBER (files, add)
        if (!count_file(differ, add, SAME_MEMBER_OF(others), sign, error))
            return false;
    return true;
}

enum pass {
    NOTE_ADDED,
    QUEUE_REMOVED,
    QUEUE_ADDED
};

/* A removed row and an added one with the same key are one update. */
static bool visit(struct differ *differ, struct keyed_row *row, enum pass pass, struct error *error)
{
    int64_t count = *(int64_t *)keyed_row_payload(row) * (pass == QUEUE_REMOVED ? -1 : 1);
    struct map_key key = map_key_of(keyed_row_contents(row).notes);
    struct sides *sides = count > 0 && differ->key_count
                              ? keyed_row_payload(keyed_table_row(&differ->sides, &key, 0))
                              : &(struct sides){0};
    for (; count > 0; count--) {
        if (pass == NOTE_ADDED) {
            sides->added++;
        } else if (pass == QUEUE_REMOVED && sides->removed < sides->added) {
            sides->removed++;
        } else {
            bool updates = pass == QUEUE_ADDED && sides->removed;
            sides->removed -= updates;
            if (!delta_source_add_row(differ->source, row->key.bytes,
                                      ending_of(differ, (char)(pass == QUEUE_REMOVED ? 'd'
                                                               : updates             ? 'u'
                                                                                     : 'c')),
                                      error))
                return false;
        }
    }
    return true;
}

static bool queue_commit(struct differ *differ, const struct delta_step *step, struct error *error)
{
    json_t *add;
    if (!json_object_size(step->removed)) {
        EACH_MEMBER (step->added, add)
            if (!delta_source_add_file(differ->source, add, ending_of(differ, 'c'), error))
                return false;
        return true;
    }
    delta_source_take_all(differ->source);
    bool queued = find_keys(differ, step->info, error) &&
                  count_side(differ, step->added, step->removed, 1, error) &&
                  count_side(differ, step->removed, step->added, -1, error);
    for (enum pass pass = differ->key_count ? NOTE_ADDED : QUEUE_REMOVED;
         queued && pass <= QUEUE_ADDED; pass++) {
        struct keyed_cursor cursor = {.table = &differ->rows};
        for (struct keyed_row *row; queued && (row = keyed_next(&cursor));)
            queued = visit(differ, row, pass, error);
    }
    keyed_table_release(&differ->rows);
    keyed_table_release(&differ->sides);
    return queued && budget_relieve(differ->rows.budget, error);
}

static bool queue_changes(struct differ *differ, struct error *error)
{
    const struct delta_config *config = differ->config;
    struct delta_source *source = differ->source;
    struct slice extra[] = {SLICE("_op"),
                            slice_of(config->version_field ? config->version_field : "")};
    struct text_list extras = {extra, config->version_field ? 2 : 1};
    int64_t since;
    if (!config->since)
        return error_usage(
            error,
            "give the last version that you have seen with --since N, or --since -1 for all");
    if (config->version_field && (!extra[1].size || slice_equal(extra[0], extra[1])))
        return error_usage(error, "--version-field needs a name of its own");
    if (!delta_config_number("--since", config->since, -1, &since, error) ||
        !delta_snapshot_choose(&source->snapshot, config, source->job, error) ||
        !delta_snapshot_load(&differ->past, since, error) ||
        !delta_source_plan(source, extras, error) || !find_keys(differ, NULL, error))
        return false;
    for (size_t i = 0; i < extras.count; i++)
        if (type_child(source->scan.columns, extra[i]))
            return error_data(error, "%s has a column %s, which would be written twice",
                              config->folder, phrase_quoted(extra[i]).text);
    bool queued = since <= source->snapshot.version ||
                  error_usage(error, "--since is after the last version that is asked for");
    while (queued && differ->past.version < source->snapshot.version) {
        struct delta_step step;
        queued =
            delta_snapshot_step(&differ->past, &step, error) && queue_commit(differ, &step, error);
        delta_step_release(&step);
    }
    return queued;
}

struct stream_operator *delta_changes_open(struct job *job, const void *config, struct error *error)
{
    const char *folder = ((const struct delta_config *)config)->folder;
    struct differ differ = {
        delta_source_new(job, folder),
        config,
        {.folder = folder},
        .rows = {.budget = &job->budget, .payload_size = sizeof(int64_t)},
        .sides = {.budget = &job->budget, .payload_size = sizeof(struct sides)}};
    bool queued = queue_changes(&differ, error);
    delta_snapshot_release(&differ.past);
    memory_free(differ.keys);
    buffer_release(&differ.text);
    buffer_release(&differ.key);
    arena_release(&differ.arena);
    if (queued)
        return relay_open(job, &differ.source->base, error);
    differ.source->base.close(&differ.source->base);
    return NULL;
}
