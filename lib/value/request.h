/* The fields that an operator needs from one input. Workers extract and parse these and nothing
 * else. The operator fills the request while it opens, and keeps the indexes that it is given. */
#ifndef ETIDE_VALUE_REQUEST_H
#define ETIDE_VALUE_REQUEST_H

#include "base/arena.h"

/* These numbers are stored. */
enum column_type {
    COLUMN_VALUE,
    COLUMN_NUMBER,
    COLUMN_TIME,
    COLUMN_WRITTEN_TIME, /* One that a tool may have written: RFC 3339 will do too. */
    COLUMN_ORDERED,      /* A number, a time or text. */
    COLUMN_BOUND,        /* A written time, or infinity or a year such as 9999. */
    COLUMN_SORTED,       /* The same as ordered, but what might be a number or a time only warns. */
};

enum column_need {
    NEED_OPTIONAL, /* May be absent, and nothing is said. */
    NEED_EXPECTED, /* If no record has it, that is a warning, or an error if it looks misspelt. */
    NEED_PRESENT,  /* Some record must have it. */
    NEED_VALUE,    /* A record in which it is null is bad. */
};

struct column {
    struct slice name; /* Borrowed. */
    enum column_type type;
    enum column_need need;
};

/* A column that is no field. Its name is an expression, which the workers evaluate after --set and
 * --where, and then parse as the column's type. The record stays as it is. */
struct computed_column {
    size_t column;
    struct slice label; /* What a message calls its value. Borrowed. */
};

struct entry;
struct scanner;

/* Work on each entry that depends on no other, and that the workers can therefore do. Each thread
 * opens its own. What `digest` returns is put in the entry's first cell, which must be of type
 * COLUMN_VALUE, and lasts as long as the entry if it is in `arena`. */
struct digester {
    void *(*open)(const struct digester *digester);
    const void *(*digest)(void *own, const struct entry *entry, struct arena *arena);
    void (*close)(void *own);
    /* Optional: gives it its thread's scanner, which knows the fields of the record at hand. */
    void (*use_scanner)(void *own, struct scanner *scanner);
    bool uses_up_cells; /* Only it reads the cells, so an entry may keep just the first. */
};

struct request {
    struct column *columns;
    size_t count, capacity;
    bool *is_shared; /* For each column: it has been asked for more than once. */
    struct computed_column *computed;
    size_t computed_count, computed_capacity;
    size_t *keys; /* The columns that make up each entry's key. */
    size_t key_count;
    const struct digester *digester; /* Or NULL. */
    /* If there are any: of the text, the operator uses only these fields. With `ignores_text`, it
     * looks at them only in a block's first entry. Borrowed. */
    struct text_list picked;
    /* Fields that a file asks for, not the command line, and the FILE:LINE of each. Borrowed. */
    struct text_list written, places;
    /* Fields that may have been meant as something else, and what to say of each if the input lacks
     * it. Borrowed. */
    struct text_list doubted, advice;
    size_t envelope_column, bare_time_column, watermark_column, op_column; /* See below. */
    /* A bit for each of the first columns whose bytes the operator reads, and not just what they
     * were parsed as. Those are fetched ahead. */
    uint32_t read_spellings;

    bool keeps_key_text; /* Keys are matched with some from elsewhere, so none may be respelled. */
    /* With --unwrap, the cell of `envelope_column` gets the record as it was read, as JSON. */
    bool wants_envelope;
    bool writes_records; /* Most records are written out, so their shapes are worth listing. */
    bool ignores_text;   /* The operator uses only the cells, so --set need not rebuild a record. */
    /* With that: of `bare_time_column` only the instant is used, so a typed file need not spell it.
     * cell_time_phrase quotes it either way. */
    bool has_bare_time;
    /* The time in `watermark_column` counts even in a record that --where drops. */
    bool follows_watermark;
    /* The input's assignments are the operator's own, and only make columns: they come after the
     * conditions, and records stay as they are. */
    bool computes;
    /* A record whose `_op`, in `op_column`, says that it changes another is neither tested nor
     * computed, so that the operator gets to refuse it. */
    bool skips_changes;
    /* A delete there passes the conditions, and an update that fails them becomes one. */
    bool keeps_changes;
    /* The operator merges records' text field by field, so a marker of --null must not stay there.
     */
    bool merges_fields;
};

/* The index of the column in each entry's cells. Equal columns are shared. */
size_t request_column(struct request *request, struct column column);

/* Adds a computed column after all the others; it is never shared. The caller has checked that the
 * expression parses. Both texts are borrowed. */
size_t request_expression(struct request *request, struct slice expression, struct slice label,
                          enum column_type type);

bool request_has_column(const struct request *request, struct slice name);

/* NULL if the column is a field. */
const struct computed_column *request_computed(const struct request *request, size_t column);

/* Gives each entry a key. With no names, all have the same empty one. */
void request_key(struct request *request, struct text_list names, enum column_need need);

void request_release(struct request *request);

#endif
