/* Turns rows into the bytes of one output. When a row only adds fields to a record that is
 * already in the output's syntax, the record's text is spliced and not parsed again. */
#ifndef ETIDE_FORMAT_WRITER_H
#define ETIDE_FORMAT_WRITER_H

#include "format/aligned.h"
#include "format/csv/protect.h"
#include "format/json/write.h"
#include "format/row.h"

/* In the order of the choices of --to. */
enum output_format {
    TO_AUTO,
    TO_NDJSON,
    TO_CSV,
    TO_TSV,
    TO_TABLE,
    TO_SPREADSHEET,
    TO_PARQUET /* It is no text, so of the functions below only writer_fields is for it. */
};

struct writer {
    enum output_format format;
    struct csv_style style;
    struct text_list pick; /* --fields. Borrowed. */
    bool *picked;          /* For each of those, whether any row has had it. */

    /* Optional, and set after writer_init: fields that are left out, and room for the values that
     * the last row had for them. Both are borrowed. */
    struct text_list omitted;
    struct value *omitted_values;

    /* The first cell such as 1.234 that has left a file with semicolons. */
    struct phrase ambiguous;

    bool has_header;
    struct text_list header;
    struct map header_index;
    struct buffer folded;
    struct value *cells;
    struct csv_protector protector;

    const struct row_edits *edits; /* What the plan below was made for. */
    uint64_t revision;
    const struct shape *shape;
    bool splices;
    struct json_prefixes prefixes; /* For the fields that are set. */

    /* For JSON that is not spliced. Rows with the same header or --fields have the same names,
     * which are spelled once a few such have come. */
    struct json_prefixes names;
    size_t alike_rows;
    const struct shape *second_shape;

    struct field_list fields, chosen;
    struct text_table table;
    struct arena arena;
};

/* `delimiter` is for TO_CSV, and `decimal`, an enum decimal_sign, for any delimited format. */
void writer_init(struct writer *writer, enum output_format format, char delimiter, int decimal,
                 struct text_list pick);
void writer_release(struct writer *writer);

/* Whether the bytes of a row no longer depend on the rows before it. If so, writer_init_copy makes
 * a writer that gives the same bytes, for another thread. */
bool writer_is_settled(const struct writer *writer);
void writer_init_copy(struct writer *copy, const struct writer *settled);

bool writer_add(struct writer *writer, const struct row *row, struct buffer *out,
                struct error *error);

/* The fields that would be written for a row. They last until the writer's next use. */
const struct field_list *writer_fields(struct writer *writer, const struct row *row);

/* Makes room in the header for the fields of rows like this one. False if there is no need. */
bool writer_expect(struct writer *writer, const struct row *row);

/* Writes the header that rows like this one would have, if there is none yet. */
void writer_add_header(struct writer *writer, const struct row *row, struct buffer *out);

/* Writes any rows that are being held for alignment. */
void writer_flush(struct writer *writer, struct buffer *out);

/* The format that a file's name asks for, or TO_AUTO. */
enum output_format output_format_of_path(const char *path);

/* `chosen` is the format of --to. If that is TO_AUTO the name decides, unless `path` is NULL. */
enum output_format output_format_asked_for(int chosen, const char *path);

#endif
