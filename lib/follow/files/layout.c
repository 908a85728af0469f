#include "follow/files/layout.h"

#include "base/machine.h"
#include "follow/files/names.h"
#include "format/log/reader.h"
#include "format/parquet/footer.h"

enum {
    SAMPLED_ROWS = 20
};

void layout_release(struct layout *layout)
{
    dialect_release(&layout->dialect);
    if (layout->kind == LAYOUT_AVRO)
        avro_header_release(&layout->avro);
    *layout = (struct layout){0};
}

static enum sniff_result adopt_lines(struct layout *layout)
{
    dialect_release(&layout->dialect);
    *layout = (struct layout){.format = "txt", .dialect.newline = '\n'};
    return SNIFF_DONE;
}

static enum sniff_result adopt_avro(struct layout *layout, struct slice start, struct error *error)
{
    enum avro_framing framing = avro_header_read(&layout->avro, start, error);
    if (framing != AVRO_WHOLE)
        return framing == AVRO_PARTIAL ? SNIFF_MORE : SNIFF_FAILED;
    layout->kind = LAYOUT_AVRO;
    layout->format = "avro";
    layout->heading_end = layout->avro.size;
    return SNIFF_DONE;
}

static bool is_said_to_be_csv(const struct layout_clues *clues)
{
    static const char *const endings[] = {".csv", ".tsv", ".psv"};
    const struct dialect_options *options = &clues->config->settings->dialect;
    const char *name = path_name(slice_of(clues->path)).data;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strcasestr(name, endings[i]))
            return true;
    return options->format == FROM_CSV || options->format == FROM_TSV ||
           dialect_delimited_option(options) || strcmp(clues->earlier_format, "csv") == 0;
}

/* A first column may have no name, as an index from pandas has none. */
static bool has_names(struct text_list names)
{
    for (size_t i = 0; i < names.count; i++) {
        struct slice name = slice_trim(names.items[i]);
        if (name.size ? is_digit(*name.data) || strchr("-[<", *name.data) : i > 0)
            return false;
    }
    return names.count > 1;
}

static bool has_plain_names(struct text_list names)
{
    for (size_t i = 0; i < names.count; i++) {
        struct slice name = slice_trim(names.items[i]);
        if (slice_count(name, ' ') || slice_count(name, ':') || slice_count(name, '='))
            return false;
    }
    return true;
}

/* Most of the first rows have a cell for each name. */
static bool has_fitting_rows(const struct dialect *dialect, struct slice rows)
{
    struct csv_lexer lexer = {.rules = dialect->heading.rules};
    struct csv_row row = {0};
    size_t count = 0, fitting = 0;
    for (const char *end; count < SAMPLED_ROWS && (end = csv_lexer_next_end(&lexer, rows));) {
        struct slice line = slice_between(rows.data, end);
        rows = slice_between(end + 1, slice_end(rows));
        if (!slice_trim(line).size)
            continue;
        csv_row_split(&row, line, lexer.rules, false);
        count++;
        fitting += row.count == dialect->shape->names.count;
    }
    csv_row_release(&row);
    return 2 * fitting >= count;
}

static enum sniff_result judge_csv(struct layout *layout, const struct layout_clues *clues,
                                   const struct sniff *sniff)
{
    struct text_list names = layout->dialect.shape->names;
    if (!is_said_to_be_csv(clues)) {
        if (!has_names(names) || sniff->title_lines ||
            !has_fitting_rows(&layout->dialect, slice_from(sniff->text, sniff->consumed)))
            return adopt_lines(layout);
        layout->is_doubtful = !has_plain_names(names);
    }
    layout->format = "csv";
    layout->heading_end += sniff->consumed;
    return SNIFF_DONE;
}

static void name_format(struct layout *layout, struct slice text)
{
    const struct dialect *dialect = &layout->dialect;
    layout->format = "txt";
    if (dialect->syntax == SYNTAX_JSON_LINES)
        layout->format = "ndjson";
    else if (dialect->syntax == SYNTAX_JSON_DOCUMENT)
        layout->format = "json";
    else if (dialect->syntax == SYNTAX_LOG && dialect->log != &log_pattern)
        layout->format = dialect->log->name;
    if (dialect->syntax == SYNTAX_JSON_DOCUMENT && *slice_trim(text).data == '[')
        layout->kind = LAYOUT_JSON_ARRAY;
}

/* A line that is still being written might mislead. An array may never have a line end, though. */
static struct slice whole_lines(struct slice text)
{
    size_t size = text.size;
    while (size && text.data[size - 1] != '\n' && text.data[size - 1] != '\r')
        size--;
    /* A CR at the very end may be half of a CRLF. */
    if (size == text.size && size && text.data[size - 1] == '\r' && slice_count(text, '\r') == 1)
        size = 0;
    if (!size && slice_starts_with(text, SLICE("[{")))
        return text;
    return (struct slice){text.data, size};
}

/* A W3C log is known by its #Fields line, which other directives come before. */
static bool has_only_directives(struct slice text)
{
    while (text.size) {
        struct slice line = slice_take_line(&text);
        if (line.size < 2 || line.data[0] != '#' || !is_letter(line.data[1]))
            return false;
    }
    return true;
}

static enum sniff_result sniff_text(struct layout *layout, const struct layout_clues *clues,
                                    struct slice text, struct error *error)
{
    struct dialect_options options = clues->config->settings->dialect;
    options.is_change_log = true;
    if (!options.format && strcmp(clues->earlier_format, "csv") == 0)
        options.format = FROM_CSV;
    struct sniff sniff = {.options = &options,
                          .kernels = kernels_for(machine_instructions()),
                          .shapes = clues->shapes,
                          .text = clues->is_all ? text : whole_lines(text)};
    struct slice time_field = slice_of(clues->config->time_field ? clues->config->time_field : "");
    sniff.expected = (struct text_list){&time_field, time_field.size > 0};
    /* The first line of an object that is spread over several must wait for the next. */
    sniff.ended = clues->is_all || !slice_starts_with(slice_trim(text), SLICE("{"));
    enum sniff_result result = dialect_sniff(&sniff, &layout->dialect, error);
    if (!clues->is_all && layout->dialect.syntax != SYNTAX_LOG && has_only_directives(sniff.text))
        return SNIFF_MORE;
    if (result == SNIFF_FAILED) {
        bool is_other_text = !is_said_to_be_csv(clues) && !options.format && !options.pattern;
        return is_other_text ? adopt_lines(layout) : SNIFF_FAILED;
    }
    if (result == SNIFF_MORE || !layout->dialect.syntax)
        return SNIFF_MORE;
    if (layout->dialect.syntax == SYNTAX_CSV)
        return judge_csv(layout, clues, &sniff);
    name_format(layout, text);
    return SNIFF_DONE;
}

enum sniff_result layout_find(struct layout *layout, const struct layout_clues *clues,
                              struct error *error)
{
    const struct dialect_options *options = &clues->config->settings->dialect;
    struct slice text = clues->start;
    *layout = (struct layout){0};
    if (clues->config->lines)
        return adopt_lines(layout);
    if (slice_starts_with(text, SLICE(AVRO_MAGIC)))
        return adopt_avro(layout, text, error);
    if (slice_starts_with(text, SLICE(PARQUET_START))) {
        *layout = (struct layout){.kind = LAYOUT_PARQUET, .format = "parquet"};
        return SNIFF_DONE;
    }
    const char *foreign = dialect_foreign_kind(text);
    if (foreign) {
        error_write(error, ERROR_DATA, "this is %s", foreign);
        return SNIFF_FAILED;
    }
    bool has_options = options->format || options->pattern || dialect_delimited_option(options);
    if (strcmp(clues->earlier_format, "txt") == 0 && !has_options)
        return adopt_lines(layout);
    if (slice_starts_with(text, SLICE(BYTE_ORDER_MARK)))
        layout->heading_start = layout->heading_end = strlen(BYTE_ORDER_MARK);
    return sniff_text(layout, clues, slice_from(text, layout->heading_start), error);
}
