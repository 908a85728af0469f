/* --check: what the pattern of a difference points to. Rows that differ are `marked`. */
#include "ops/diff/sides.h"

#include "base/text/utf8.h"

enum {
    MOST_COLUMNS = 64,
    MOST_PARTITIONS = 3
};

static const char *const side_names[] = {"OLD", "NEW"};

/* What one column says of the idea that side `ahead` has what the other lacks. */
struct evidence {
    struct slice name;
    bool is_time;           /* It holds a time in every unshared or differing row of `ahead`. */
    int64_t least_unshared; /* The least of those times. */
    int64_t behind_newest;  /* The greatest time on the other side. */
    bool always_newer;      /* In the rows that differ, `ahead` has the later time. */
    struct slice values[MOST_PARTITIONS]; /* Of the rows that only `ahead` has; dates, for times. */
    size_t value_count;
    bool too_many; /* Those rows have more values than fit. */
    bool shared;   /* The other side has one of the values too. */
};

/* A test of the idea that side `ahead` has newer or more data than the other, which is behind. */
struct inquiry {
    struct sides *sides;
    enum side ahead;
    struct time_format format;
    struct evidence columns[MOST_COLUMNS];
    size_t count;
    uint64_t unshared, differing; /* Rows that only `ahead` has, and rows that differ. */
    struct field_list fields[2];  /* Of the row at hand, and of the other side's with its key. */
    struct arena arena;
};

static void load(struct field_list *fields, const struct keyed_row *row)
{
    struct record record = keyed_row_contents(row).record;
    fields_clear(fields);
    fields_add_record(fields, &record);
}

static bool read_time(const struct inquiry *inquiry, const struct value *value, int64_t *time)
{
    return time_parse(&inquiry->format, NULL, value, time) == TIME_OK;
}

static struct slice partition_of(const struct value *value, struct arena *arena)
{
    struct slice text = value_is_null(value) ? SLICE("null") : value_text(value, arena);
    bool dated = text.size > 10 && text.data[4] == '-' && text.data[7] == '-' &&
                 (text.data[10] == 'T' || text.data[10] == ' ');
    return (struct slice){text.data, dated ? 10 : text.size};
}

static bool lists(const struct evidence *column, struct slice value)
{
    return text_list_find((struct text_list){(struct slice *)column->values, column->value_count},
                          value) >= 0;
}

static void weigh_ahead(struct inquiry *inquiry, const struct keyed_row *other)
{
    if (other) {
        load(&inquiry->fields[1], other);
        inquiry->differing++;
    } else {
        inquiry->unshared++;
    }
    for (struct evidence *column = inquiry->columns; column < inquiry->columns + inquiry->count;
         column++) {
        struct value value = fields_at_path(&inquiry->fields[0], column->name),
                     before = other ? fields_at_path(&inquiry->fields[1], column->name) : value;
        int64_t time = TIME_MIN, earlier = TIME_MAX;
        column->is_time &= read_time(inquiry, &value, &time);
        column->least_unshared = MIN(column->least_unshared, time);
        if (other)
            column->always_newer &= read_time(inquiry, &before, &earlier) && time > earlier;
        struct slice partition = partition_of(&value, &inquiry->fields[0].arena);
        if (other || lists(column, partition))
            continue;
        column->too_many |= column->value_count == MOST_PARTITIONS;
        if (!column->too_many)
            column->values[column->value_count++] = arena_copy(&inquiry->arena, partition);
    }
}

static void weigh_behind(struct inquiry *inquiry)
{
    for (struct evidence *column = inquiry->columns; column < inquiry->columns + inquiry->count;
         column++) {
        struct value value = fields_at_path(&inquiry->fields[0], column->name);
        int64_t time;
        if (column->is_time && read_time(inquiry, &value, &time))
            column->behind_newest = MAX(column->behind_newest, time);
        column->shared |=
            !column->too_many && lists(column, partition_of(&value, &inquiry->fields[0].arena));
    }
}

/* The columns that are weighed are those of the row at hand. That of --filename is left out, since
 * each side has its own values there. */
static void choose_columns(struct inquiry *inquiry)
{
    const struct field_list *fields = &inquiry->fields[0];
    const char *filename = inquiry->sides->context->settings->input.filename;
    for (size_t i = 0; i < fields->count && inquiry->count < MOST_COLUMNS; i++) {
        if (filename && slice_equal_ignoring_case(fields->items[i].name, slice_of(filename)))
            continue;
        inquiry->columns[inquiry->count++] =
            (struct evidence){.name = arena_copy(&inquiry->arena, fields->items[i].name),
                              .is_time = true,
                              .behind_newest = TIME_MIN,
                              .least_unshared = TIME_MAX,
                              .always_newer = true};
    }
}

static void gather(struct inquiry *inquiry)
{
    struct sides *sides = inquiry->sides;
    struct keyed_cursor cursor = {.table = &sides->tables[inquiry->ahead]};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        const struct keyed_row *other = other_row(sides, inquiry->ahead, row);
        if (other && !row->marked)
            continue;
        load(&inquiry->fields[0], row);
        if (!inquiry->count)
            choose_columns(inquiry);
        weigh_ahead(inquiry, other);
    }
    cursor = (struct keyed_cursor){.table = &sides->tables[!inquiry->ahead]};
    for (const struct keyed_row *row; inquiry->count && (row = keyed_next(&cursor));) {
        load(&inquiry->fields[0], row);
        weigh_behind(inquiry);
    }
}

static void add_quoted(struct buffer *out, struct slice text)
{
    utf8_add_printable(out, slice_of(phrase_quoted(text).text));
}

static void name_partition(const struct inquiry *inquiry, struct buffer *out)
{
    const struct evidence *best = NULL;
    /* A column with a new value in each row, like an id, proves nothing unless it has dates. */
    for (const struct evidence *column = inquiry->columns;
         column < inquiry->columns + inquiry->count; column++) {
        bool fits = column->value_count && !column->too_many && !column->shared &&
                    (column->value_count < inquiry->unshared || column->is_time);
        if (fits && (!best || column->value_count < best->value_count))
            best = column;
    }
    if (!best)
        return;
    buffer_printf(out, "an extra partition: only %s has rows whose ", side_names[inquiry->ahead]);
    add_quoted(out, best->name);
    for (size_t i = 0; i < best->value_count; i++) {
        buffer_printf(out, i ? " or " : " is ");
        add_quoted(out, best->values[i]);
    }
    buffer_add_byte(out, '\n');
}

static void name_stale_side(const struct inquiry *inquiry, struct buffer *out)
{
    for (const struct evidence *column = inquiry->columns;
         column < inquiry->columns + inquiry->count; column++) {
        bool all_later = column->least_unshared > column->behind_newest ||
                         (inquiry->differing && !inquiry->unshared);
        if (!column->is_time || !column->always_newer || !all_later ||
            column->behind_newest == TIME_MIN)
            continue;
        struct time_text text = {0};
        struct value newest =
            time_write(&inquiry->sides->context->time_style, column->behind_newest, &text);
        buffer_printf(out, "a stale side: all that %s lacks is newer by ",
                      side_names[!inquiry->ahead]);
        add_quoted(out, column->name);
        buffer_printf(out, ", and its own newest is %.*s\n", (int)newest.size, newest.data);
        return;
    }
}

void find_causes(struct sides *sides, struct buffer *out)
{
    for (int side = OLD; side <= NEW; side++)
        if (sides->records[side] > sides->tables[side].count)
            buffer_printf(
                out,
                "unmerged versions: %s has %s records for %s keys; ededup-upsert merges them\n",
                side_names[side], phrase_count(sides->records[side]).text,
                phrase_count(sides->tables[side].count).text);
    for (int side = OLD; side <= NEW; side++) {
        struct inquiry inquiry = {.sides = sides,
                                  .ahead = (enum side)side,
                                  .format = sides->context->inputs[OLD].time_format};
        inquiry.format.doubts = NULL; /* Every field is tried as a time. */
        gather(&inquiry);
        name_stale_side(&inquiry, out);
        name_partition(&inquiry, out);
        fields_release(&inquiry.fields[0]);
        fields_release(&inquiry.fields[1]);
        arena_release(&inquiry.arena);
    }
}
