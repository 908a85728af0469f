#include "ops/table/difference.h"

#include "lake/table_format.h"
#include "store/keyed_table.h"
#include "value/key.h"

/* The payload of a key: how many rows with it were added, and how many removed rows have been
 * paired with those, and wait to be given as updates. */
struct sides {
    uint32_t added, removed;
};

struct differ {
    struct table_difference *asked;
    /* By a row's text. The payload is how often it was added, less how often it was removed, and
     * the notes are its key. */
    struct keyed_table rows;
    struct keyed_table sides;
    struct buffer text, key;
    struct arena arena;
};

static bool count_row(struct differ *differ, int sign, struct error *error)
{
    differ->text.size = differ->key.size = 0;
    arena_reset(&differ->arena);
    if (!table_projection_write(&differ->asked->source->projection, &differ->asked->source->scan,
                                &differ->text, error))
        return false;
    for (size_t i = 0; i < differ->asked->key_count; i++)
        key_add_part(&differ->key,
                     file_scan_value(&differ->asked->source->scan, differ->asked->keys[i], error),
                     &differ->arena);
    struct map_key text = map_key_of(buffer_slice(&differ->text));
    struct keyed_row *row = keyed_table_row(&differ->rows, &text, differ->key.size);
    keyed_table_set(&differ->rows, row,
                    &(struct row_contents){.notes = buffer_slice(&differ->key)});
    *(int64_t *)keyed_row_payload(row) += sign;
    return workspace_relieve(differ->rows.workspace, error);
}

/* Of a file that is on both sides, only the rows that the `other` side has deleted differ. */
static bool count_file(struct differ *differ, const struct data_file *file,
                       const struct data_file *other, int sign, struct error *error)
{
    struct file_scan *scan = &differ->asked->source->scan;
    struct row_set differing = {0};
    bool counted = file_scan_open(scan, file, error);
    if (counted && other)
        counted = other->format->files.load_deletes(other, scan->folder, scan->file.rows,
                                                    &differing, error);
    while (counted && file_scan_next(scan))
        if (!other || row_set_has(&differing, scan->row))
            counted = count_row(differ, sign, error);
    row_set_release(&differing);
    file_scan_close(scan);
    return counted;
}

static bool count_side(struct differ *differ, const struct file_set *files,
                       const struct file_set *others, int sign, struct error *error)
{
    const struct data_file *file;
    EACH_FILE (files, file)
        if (!count_file(differ, file, SAME_FILE_IN(others), sign, error))
            return false;
    return true;
}

enum pass {
    NOTE_ADDED,
    GIVE_REMOVED,
    GIVE_ADDED
};

/* A removed row and an added one with the same key are one update. */
static bool visit(struct differ *differ, struct keyed_row *row, enum pass pass, struct error *error)
{
    int64_t count = *(int64_t *)keyed_row_payload(row) * (pass == GIVE_REMOVED ? -1 : 1);
    struct map_key key = map_key_of(keyed_row_contents(row).notes);
    struct sides keyless = {0}, *sides = &keyless;
    if (count > 0 && differ->asked->key_count)
        sides = keyed_row_payload(keyed_table_row(&differ->sides, &key, 0));
    for (; count > 0; count--) {
        if (pass == NOTE_ADDED) {
            sides->added++;
        } else if (pass == GIVE_REMOVED && sides->removed < sides->added) {
            sides->removed++;
        } else {
            bool updates = pass == GIVE_ADDED && sides->removed;
            sides->removed -= updates;
            char op = updates ? 'u' : 'c';
            if (pass == GIVE_REMOVED)
                op = 'd';
            if (!differ->asked->take(differ->asked, keyed_row_key(row), op, error))
                return false;
        }
    }
    return true;
}

bool table_difference_run(struct table_difference *difference, const struct table_step *step,
                          struct error *error)
{
    struct workspace *workspace = &difference->source->context->workspace;
    struct differ differ = {
        .asked = difference,
        .rows = {.workspace = workspace, .payload_size = sizeof(int64_t)},
        .sides = {.workspace = workspace, .payload_size = sizeof(struct sides)}};
    bool done = count_side(&differ, &step->added, &step->removed, 1, error) &&
                count_side(&differ, &step->removed, &step->added, -1, error);
    for (enum pass pass = difference->key_count ? NOTE_ADDED : GIVE_REMOVED;
         done && pass <= GIVE_ADDED; pass++) {
        struct keyed_cursor cursor = {.table = &differ.rows};
        for (struct keyed_row *row; done && (row = keyed_next(&cursor));)
            done = visit(&differ, row, pass, error);
    }
    keyed_table_release(&differ.rows);
    keyed_table_release(&differ.sides);
    buffer_release(&differ.text);
    buffer_release(&differ.key);
    arena_release(&differ.arena);
    return done && workspace_relieve(workspace, error);
}
