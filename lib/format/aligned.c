#include "format/aligned.h"

#include "base/text/utf8.h"
#include "value/number.h"

/* One very long cell runs over rather than pushing every other row apart. */
enum {
    PAGE_ROWS = 1000,
    WIDEST = 120,
    GAP = 2
};

struct table_column {
    size_t width;
    bool has_number, has_text;
};

struct table_cell {
    size_t start, size, width;
};

void text_table_add(struct text_table *table, const struct value *values, size_t count,
                    struct buffer *out)
{
    bool header = !table->layout;
    struct arena arena = {0};
    if (header) {
        table->columns = count;
        table->layout = memory_zeroed(count, sizeof *table->layout);
    }
    ARRAY_RESERVE(table->cells, table->capacity, table->count + count);
    for (size_t i = 0; i < count; i++) {
        struct table_column *column = &table->layout[i];
        size_t start = table->text.size;
        if (!value_is_null(&values[i])) {
            utf8_add_printable(&table->text, value_text(&values[i], &arena));
            if (!header)
                *(number_is_json(&values[i]) ? &column->has_number : &column->has_text) = true;
        }
        struct slice text = slice_from(buffer_slice(&table->text), start);
        size_t width = utf8_width(text);
        table->cells[table->count++] = (struct table_cell){start, text.size, width};
        column->width = MAX(column->width, MIN(width, WIDEST));
    }
    arena_release(&arena);
    if (table->count >= PAGE_ROWS * count)
        text_table_flush(table, out);
}

void text_table_flush(struct text_table *table, struct buffer *out)
{
    if (!table->columns)
        return;
    size_t owed = 0; /* Spaces, written only if text follows them. */
    for (size_t i = 0; i < table->count; i++) {
        const struct table_column *column = &table->layout[i % table->columns];
        const struct table_cell *cell = &table->cells[i];
        size_t padding = column->width - MIN(cell->width, column->width);
        bool right = column->has_number && !column->has_text;
        owed += right ? padding : 0;
        if (cell->size) {
            buffer_repeat(out, ' ', owed);
            buffer_add(out,
                       (struct slice){buffer_slice(&table->text).data + cell->start, cell->size});
            owed = 0;
        }
        owed += (right ? 0 : padding) + GAP;
        if ((i + 1) % table->columns == 0) {
            buffer_add_byte(out, '\n');
            owed = 0;
        }
    }
    table->count = table->text.size = 0;
}

void text_table_release(struct text_table *table)
{
    memory_free(table->layout);
    memory_free(table->cells);
    buffer_release(&table->text);
}
