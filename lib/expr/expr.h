/* The expression language of --where and --set: SQL's operators, three-valued logic and exact
 * arithmetic. A parsed expression lives in its arena and may be evaluated on any thread. */
#ifndef ETIDE_EXPR_EXPR_H
#define ETIDE_EXPR_EXPR_H

#include "value/cell.h"

struct expr;

/* For checking or describing an expression; one that is to meet records comes from binder.h. Each
 * field that `text` names is looked up in `fields`, and added if it is new. NULL on failure. */
const struct expr *expr_parse(struct slice text, struct text_list *fields, struct arena *arena,
                              struct error *error);

enum {
    EXPR_MOST_ARGUMENTS = 4
};

/* A flag for the value of a field: it is a time that --set has computed, spelled as a number of the
 * context's `time_unit`, so it is not in the input's format. No result has the flag. */
enum {
    EXPR_WRITTEN_TIME = 1 << 14
};

struct expr_context {
    const struct cell *fields;      /* One for each name in the binder's list. */
    struct time_format time_format; /* Of fields. */
    struct zone *zone;              /* Of calendars, and of times in the expression itself. */
    struct arena *arena;            /* Holds the results. */
    struct doubts *doubts;          /* Where to raise warnings, or NULL. */
    bool is_filtering;              /* Set during expr_test. */
    struct time_cache time_caches[EXPR_MOST_ARGUMENTS];
    struct buffer scratch; /* The owner releases it. */
    int64_t time_unit;     /* Of --time-output, for a result that is a computed time; or 0. */
};

bool expr_evaluate(const struct expr *expr, struct expr_context *context, struct value *result,
                   struct error *error);

/* The same. If the result is a computed time in the years of event time it sets *time to that, and
 * otherwise to TIME_MIN. */
bool expr_evaluate_timed(const struct expr *expr, struct expr_context *context,
                         struct value *result, int64_t *time, struct error *error);

/* Sets *holds if the result is true, and not false or null. */
bool expr_test(const struct expr *expr, struct expr_context *context, bool *holds,
               struct error *error);

/* Its name if it is just a field; else a slice whose data is NULL. */
struct slice expr_field_name(const struct expr *expr);

/* Whether its outermost part is a cast. */
bool expr_is_cast(const struct expr *expr);

/* Whether some part of it computes a time, and whether some part calls now(). */
bool expr_computes_time(const struct expr *expr);
bool expr_reads_clock(const struct expr *expr);

/* Whether it surely gives a time or a date, given that these fields hold them. */
bool expr_gives_time(const struct expr *expr, struct text_list time_fields);

/* In sql.c: SQL that PostgreSQL and DuckDB both run, given columns of fitting types. */
struct expr_sql {
    struct buffer *out;
    const char *zone; /* Of calendars. */
    /* Optional: writes what a field stands for, in place of its name. */
    void (*write_field)(struct expr_sql *sql, size_t index);
    /* Optional: the same for a field of the records, whose times may then be epoch numbers. */
    void (*write_name)(struct expr_sql *sql, struct slice name);
    struct text_list time_fields;   /* Those that are known to hold timestamps or dates. */
    struct time_format time_format; /* If it has a unit, other fields hold times as such numbers. */
    const char *only_in_duckdb; /* Is set to the name of a function that PostgreSQL cannot run. */
    /* Once this has a kind, something had no such SQL, and what was written must not be used. */
    struct error refusal;
};

void expr_write_sql(struct expr_sql *sql, const struct expr *expr);

/* The name of the zone, in quotes; and a field that holds times, as a TIMESTAMPTZ. */
void sql_write_zone(struct expr_sql *sql);
void sql_write_time_field(struct expr_sql *sql, struct slice name);

/* In double quotes, or with '\'' in single ones; and a path, each of whose parts is a name. */
void sql_write_quoted(struct buffer *out, struct slice text, char quote);
void sql_write_path(struct buffer *out, struct slice path);

/* The rest is for those who would rather not read every record. */

/* Calls `visit` for each of the conditions that `and` joins at the top. */
void expr_split(const struct expr *expr, void (*visit)(void *context, const struct expr *part),
                void *context);

/* A condition that compares one field with a small number, such as `amount >= 250`. */
struct expr_threshold {
    struct number limit;
    bool holds[3]; /* For a number that is less, equal and greater. */
};

/* Whether it is such a condition, and expr_test would do no more for a number than compare it. */
bool expr_find_threshold(const struct expr *expr, struct expr_threshold *threshold);

/* Sets `used` for each field that it names. */
void expr_mark_fields(const struct expr *expr, bool *used);

/* What is known of one field in a set of records. Zero says nothing. */
struct expr_range {
    enum {
        RANGE_UNKNOWN,
        RANGE_EXACT, /* Every record has the value in the context's cell. */
        RANGE_NUMBERS,
        RANGE_TIMES,
        RANGE_TEXTS /* By their bytes, and `most` may be only the start of the greatest. */
    } kind;
    struct value least, most; /* Null where there is no bound. */
    bool has_no_nulls;
    const struct range_test *test; /* Optional. */
};

/* Rules out single values within a range, as a hash bucket does. */
struct range_test {
    bool (*may_have)(const struct range_test *test, const struct value *value,
                     const struct time_format *format);
};

/* False only if no such record can make it true. */
bool expr_may_hold(const struct expr *expr, struct expr_context *context,
                   const struct expr_range *ranges);

#endif
