#include "run/stray_files.h"

#include <stdlib.h>

#include "operator/right/right_input.h"

/* In rising order. */
enum likeness {
    LACKS_RIGHT_FIELDS,
    HAS_MORE_FIELDS,
    HAS_SAME_FIELDS
};

void stray_files_init(struct stray_files *strays, struct context *context)
{
    const struct input_settings *right = context->inputs[RIGHT].settings;
    size_t right_files = right && right->is_right ? right->files.count : 0;
    *strays = (struct stray_files){.context = context,
                                   .is_watching = right_files &&
                                                  context->inputs[LEFT].settings->files.count > 1,
                                   .is_watching_right = right_files > 1};
}

void stray_files_release(struct stray_files *strays)
{
    memory_free(strays->lefts);
    arena_release(&strays->arena);
}

/* Its names are sorted. */
static struct seen_file describe(struct stray_files *strays, const struct batch *batch)
{
    struct seen_file seen = {.file = batch->file};
    struct field_list fields = {0};
    fields_add_record(&fields, &batch->first_as_read);
    for (size_t i = 0; i < fields.count; i++)
        arena_append(&strays->arena, &seen.names, arena_copy(&strays->arena, fields.items[i].name));
    fields_release(&fields);
    if (seen.names.count)
        qsort(seen.names.items, seen.names.count, sizeof *seen.names.items, slice_compare_at);
    return seen;
}

static enum likeness likeness_of(struct text_list left, struct text_list right)
{
    size_t found = 0;
    for (size_t i = 0; i < left.count && found < right.count; i++)
        found += slice_equal(left.items[i], right.items[found]);
    if (found < right.count)
        return LACKS_RIGHT_FIELDS;
    return left.count == right.count ? HAS_SAME_FIELDS : HAS_MORE_FIELDS;
}

static void warn(struct stray_files *strays, const struct seen_file *stray,
                 const struct seen_file *other)
{
    strays->is_watching = false;
    context_warn(strays->context,
                 "%s is read as a left file, but unlike %s it has the fields of the right side, "
                 "%s; if the shell expanded a pattern after -w, give each right file a -w of its "
                 "own",
                 stray->file->name, other->file->name, strays->right.file->name);
}

/* Until there is a warning all the left files are alike, so each is compared with the first. */
static void judge(struct stray_files *strays)
{
    for (; strays->is_watching && strays->judged < strays->count; strays->judged++) {
        const struct seen_file *first = &strays->lefts[0], *next = &strays->lefts[strays->judged];
        enum likeness of_first = likeness_of(first->names, strays->right.names);
        enum likeness of_next = likeness_of(next->names, strays->right.names);
        if (of_first > of_next)
            warn(strays, first, next);
        else if (of_next > of_first)
            warn(strays, next, first);
    }
}

/* A file that only has more fields, or fewer, is a newer or an older part of the same table. */
static void judge_right(struct stray_files *strays, const struct batch *batch)
{
    struct text_list first = strays->right.names, next = describe(strays, batch).names;
    strays->last_right = batch->file;
    if (likeness_of(first, next) != LACKS_RIGHT_FIELDS ||
        likeness_of(next, first) != LACKS_RIGHT_FIELDS)
        return;
    strays->is_watching_right = false;
    context_warn(strays->context,
                 "%s and %s have different fields, but are read as parts of one right side; to add "
                 "the fields of two tables, pipe one join into another",
                 strays->right.file->name, batch->file->name);
}

void stray_files_see(struct stray_files *strays, size_t input, const struct batch *batch)
{
    if ((!strays->is_watching && !strays->is_watching_right) || !batch->first_as_read.data)
        return;
    if (input == RIGHT && !strays->right.file) {
        strays->right = describe(strays, batch);
        strays->last_right = batch->file;
    } else if (input == RIGHT && strays->is_watching_right && batch->file != strays->last_right) {
        judge_right(strays, batch);
    } else if (input == LEFT && strays->is_watching &&
               (!strays->count || strays->lefts[strays->count - 1].file != batch->file)) {
        ARRAY_RESERVE(strays->lefts, strays->capacity, strays->count + 1);
        strays->lefts[strays->count++] = describe(strays, batch);
    }
    if (strays->right.file)
        judge(strays);
}
