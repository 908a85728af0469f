#include "ops/metric/lookup.h"

#include <stdlib.h>

#include "input/op_field.h"
#include "value/key.h"

/* In a source without valid_from, a row holds for all time. */
struct version {
    int64_t from, to;
    bool is_counted;      /* It passes the source's where, or is a delete. */
    struct value *values; /* NULL unless a record can be joined to it. */
    const char *file;
    uint64_t line;
};

struct history {
    struct map_key key;
    struct version *versions;
    size_t count;      /* The array has room up to the next power of two. */
    bool has_left_out; /* The source's where leaves out some version. */
};

static int request_validity(struct request *request, struct validity_field field)
{
    if (!field.name.data)
        return -1;
    enum column_need need = field.is_named ? NEED_PRESENT : NEED_OPTIONAL;
    return (int)request_column(request, (struct column){field.name, COLUMN_BOUND, need});
}

void lookup_init(struct lookup *lookup, struct context *context, size_t input,
                 const struct model_source *source, bool ignores_op)
{
    struct request *request = context_request(context, input);
    struct validity validity = source_validity(source);
    *lookup = (struct lookup){.context = context,
                              .source = source,
                              .input = input,
                              .ignores_op = ignores_op,
                              .kept_column = -1,
                              .has_versions = validity.from.is_named,
                              .file = ""};
    lookup->op_column = (int)request_op(request);
    lookup->key = arena_alloc(&lookup->arena, source->key.count * sizeof *lookup->key);
    lookup->key_columns = arena_alloc(&lookup->arena, source->key.count * sizeof(size_t));
    for (size_t i = 0; i < source->key.count; i++)
        lookup->key_columns[i] = request_column(
            request, (struct column){source->key.items[i], COLUMN_VALUE, NEED_PRESENT});
    lookup->from_column = request_validity(request, validity.from);
    lookup->to_column = request_validity(request, validity.to);
    if (!source->where.data)
        return;
    /* It is no filter, since a version that fails it must still end the one before. */
    buffer_printf(&lookup->scratch, "case when (%s) then 1 end", source->where.data);
    struct slice test = arena_copy(&lookup->arena, buffer_slice(&lookup->scratch));
    lookup->kept_column = (int)request_expression(request, test, SLICE("where"), COLUMN_VALUE);
}

void lookup_release(struct lookup *lookup)
{
    map_release(&lookup->keys);
    memory_free(lookup->columns);
    buffer_release(&lookup->scratch);
    arena_release(&lookup->arena);
    arena_release(&lookup->texts);
}

size_t lookup_field(struct lookup *lookup, struct slice name)
{
    size_t column = request_column(context_request(lookup->context, lookup->input),
                                   (struct column){name, COLUMN_VALUE, NEED_EXPECTED});
    for (size_t i = 0; i < lookup->column_count; i++)
        if (lookup->columns[i] == column)
            return i;
    ARRAY_RESERVE(lookup->columns, lookup->column_capacity, lookup->column_count + 1);
    lookup->columns[lookup->column_count] = column;
    return lookup->column_count++;
}

struct phrase lookup_key_phrase(const struct lookup *lookup, const struct value *key)
{
    struct buffer text = {0};
    for (size_t i = 0; i < lookup->source->key.count; i++)
        buffer_printf(&text, "%s%.*s", i ? ", " : "", SLICE_ARGS(value_spelling(&key[i])));
    struct phrase phrase = phrase_quoted(buffer_slice(&text));
    buffer_release(&text);
    return phrase;
}

/* The result lasts until the next call. */
static struct map_key key_of(struct lookup *lookup, const struct value *values)
{
    if (lookup->texts.used)
        arena_reset(&lookup->texts);
    return map_key_of(
        key_of_values(values, lookup->source->key.count, &lookup->scratch, &lookup->texts));
}

static struct history *history_of(struct lookup *lookup)
{
    struct map_key key = key_of(lookup, lookup->key);
    struct history *history = map_find(&lookup->keys, &key);
    if (history)
        return history;
    history = arena_zeroed(&lookup->arena, sizeof *history);
    history->key = (struct map_key){arena_copy(&lookup->arena, key.bytes), key.hash};
    map_insert(&lookup->keys, &history->key);
    return history;
}

static void add_version(struct lookup *lookup, struct history *history, struct version version)
{
    size_t count = history->count;
    if (!(count & (count - 1))) {
        struct version *more = arena_alloc(&lookup->arena, MAX(count * 2, 1) * sizeof *more);
        for (size_t i = 0; i < count; i++)
            more[i] = history->versions[i];
        history->versions = more;
    }
    history->versions[history->count++] = version;
}

static struct value *copy_values(struct lookup *lookup, const struct entry *entry)
{
    struct value *values = arena_alloc(&lookup->arena, lookup->column_count * sizeof *values);
    for (size_t i = 0; i < lookup->column_count; i++) {
        struct value value = entry->cells[lookup->columns[i]].value;
        values[i] = value_null();
        if (value_is_null(&value))
            continue;
        value.data = arena_copy(&lookup->arena, value_spelling(&value)).data;
        value.flags &= (uint16_t) ~(VALUE_IS_NUMBER | VALUE_IS_TIME);
        values[i] = value;
    }
    return values;
}

static bool has_field(const struct entry *entry, int column)
{
    return column >= 0 && entry->cells[column].value.type != VALUE_MISSING;
}

static bool has_value(const struct entry *entry, int column)
{
    return column >= 0 && !value_is_null(&entry->cells[column].value);
}

static bool refuse_repeat(const struct lookup *lookup, const struct entry *entry,
                          const struct version *earlier, struct error *error)
{
    error_write(error, ERROR_DATA,
                "%s has the key %s twice, also at %s:%llu, so a join to it would multiply rows; "
                "give it a key that tells its rows apart, or a where, or if they are versions a "
                "valid_from",
                lookup->source->name.data, lookup_key_phrase(lookup, lookup->key).text,
                earlier->file, (unsigned long long)earlier->line);
    return record_locate(&entry->record, error);
}

static bool refuse_backward(const struct lookup *lookup, const struct entry *entry,
                            struct error *error)
{
    error_write(error, ERROR_DATA,
                "this version of %s ends before it begins; correct it, or if that stands for no "
                "end, put `valid_to: none` in the model",
                lookup->source->name.data);
    return record_locate(&entry->record, error);
}

/* No record can be joined to a row whose key has a null. */
static bool take_key(struct lookup *lookup, const struct entry *entry)
{
    for (size_t i = 0; i < lookup->source->key.count; i++) {
        lookup->key[i] = entry->cells[lookup->key_columns[i]].value;
        if (value_is_null(&lookup->key[i]))
            return false;
    }
    return true;
}

/* What is wrong here ends the run even with --rejects, since without the row another one would be
 * joined in its place. */
static bool check_row(struct lookup *lookup, const struct entry *entry, struct error *error)
{
    const char *name = lookup->source->name.data;
    if (!lookup->keys.count)
        lookup->has_versions |= has_field(entry, lookup->from_column);
    if (lookup->has_versions && !has_value(entry, lookup->from_column))
        return error_data(error, "%s has no value, so it is not known when this row of %s holds",
                          source_validity(lookup->source).from.name.data, name);
    if (!lookup->has_versions && has_field(entry, lookup->from_column))
        return error_data(error,
                          "this row of %s has valid_from, and the earlier ones do not; give it to "
                          "all, or put `valid_from: none` in the model",
                          name);
    if (lookup->has_versions || lookup->ignores_op ||
        op_is_fact(&entry->cells[lookup->op_column].value))
        return true;
    return error_data(error,
                      "%s is a change log (its _op is not c) without valid_from; apply it with "
                      "ecdc-apply or etable merge, and join the result",
                      name);
}

static bool take_row(struct lookup *lookup, const struct entry *entry, struct error *error)
{
    if (!check_row(lookup, entry, error))
        return record_locate(&entry->record, error);
    struct version version = {.from = TIME_MIN,
                              .to = TIME_MAX,
                              .file = lookup->file,
                              .line = record_line(&entry->record)};
    bool is_delete = lookup->has_versions && op_is(&entry->cells[lookup->op_column].value, 'd');
    bool is_kept = lookup->kept_column < 0 || has_value(entry, lookup->kept_column);
    version.is_counted = is_kept || is_delete;
    if (is_kept && !is_delete)
        version.values = copy_values(lookup, entry);
    struct history *history = history_of(lookup);
    if (lookup->has_versions) {
        lookup->has_ends |= has_field(entry, lookup->to_column);
        history->has_left_out |= !version.is_counted;
        version.from = entry->cells[lookup->from_column].time;
        if (has_value(entry, lookup->to_column))
            version.to = entry->cells[lookup->to_column].time;
        if (version.is_counted && version.to < version.from)
            return refuse_backward(lookup, entry, error);
    } else if (!is_kept) {
        return true;
    } else if (history->count) {
        return refuse_repeat(lookup, entry, history->versions, error);
    }
    add_version(lookup, history, version);
    return true;
}

bool lookup_take(struct lookup *lookup, struct entries entries, struct error *error)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries_at(entries, i);
        if (!i && strcmp(lookup->file, entry->record.origin->file) != 0)
            lookup->file = arena_copy(&lookup->arena, slice_of(entry->record.origin->file)).data;
        if (take_key(lookup, entry) && !take_row(lookup, entry, error))
            return false;
    }
    return true;
}

/* Of versions that start together, the one that counts comes last, and so is found. */
static int by_start(const void *first, const void *second)
{
    const struct version *a = first, *b = second;
    if (a->from != b->from)
        return COMPARE(a->from, b->from);
    if (a->is_counted != b->is_counted)
        return COMPARE(a->is_counted, b->is_counted);
    return COMPARE(a->line, b->line);
}

/* Where versions have their own ends, one that fails the where is not needed to end another. */
static void drop_needless(const struct lookup *lookup, struct history *history)
{
    size_t kept = 0;
    for (size_t i = 0; i < history->count; i++) {
        const struct version *version = &history->versions[i];
        if (version->from < version->to && (version->is_counted || !lookup->has_ends))
            history->versions[kept++] = *version;
    }
    history->count = kept;
}

/* The first version that holds at some time when the one before it does too, or NULL. One that has
 * no end is ended by the next. */
static const struct version *first_overlap(const struct history *history)
{
    for (size_t i = 1; i < history->count; i++) {
        const struct version *earlier = &history->versions[i - 1], *later = &history->versions[i];
        bool runs_on = earlier->to != TIME_MAX && earlier->to > later->from;
        if (earlier->is_counted && (earlier->from == later->from || runs_on))
            return later;
    }
    return NULL;
}

bool lookup_settle(struct lookup *lookup, struct error *error)
{
    const struct input_facts *input = &lookup->context->inputs[lookup->input];
    if (lookup->has_versions && input->kept < input->records)
        return error_data(error,
                          "%s has a bad record, and without it an earlier version could be joined "
                          "in its place; correct it, since --rejects cannot set a version aside",
                          lookup->source->name.data);
    const struct version *clash = NULL;
    struct history *history;
    for (size_t cursor = 0; lookup->has_versions && (history = map_next(&lookup->keys, &cursor));) {
        drop_needless(lookup, history);
        qsort(history->versions, history->count, sizeof *history->versions, by_start);
        /* The map's order differs from run to run, and the message should not. */
        const struct version *overlap = first_overlap(history);
        if (overlap && (!clash || overlap->line < clash->line))
            clash = overlap;
    }
    if (!clash)
        return true;
    return error_data(error,
                      "%s:%llu: this row of %s holds at the same time as the one at %s:%llu, which "
                      "has the same key, so a join to it would multiply rows; remove one, or "
                      "correct their times",
                      clash->file, (unsigned long long)clash->line, lookup->source->name.data,
                      clash[-1].file, (unsigned long long)clash[-1].line);
}

const struct value *lookup_find(struct lookup *lookup, const struct value *key, int64_t time,
                                bool *is_unknown)
{
    struct map_key wanted = key_of(lookup, key);
    const struct history *history = map_find(&lookup->keys, &wanted);
    size_t begun = 0; /* How many of its versions start by `time`. */
    for (size_t high = history ? history->count : 0; begun < high;) {
        size_t middle = (begun + high) / 2;
        if (history->versions[middle].from <= time)
            begun = middle + 1;
        else
            high = middle;
    }
    *is_unknown = !history || (!begun && history->count);
    if (!begun)
        return NULL;
    const struct version *version = &history->versions[begun - 1];
    if (time < version->to)
        return version->values;
    *is_unknown = begun < history->count && version->values && !history->has_left_out;
    return NULL;
}
