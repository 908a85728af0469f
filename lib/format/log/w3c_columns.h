/* The columns of a W3C extended log or of one of Zeek's, as the directives so far describe them. */
#ifndef ETIDE_FORMAT_LOG_W3C_COLUMNS_H
#define ETIDE_FORMAT_LOG_W3C_COLUMNS_H

#include "format/log/state.h"
#include "value/value.h"

struct w3c_column {
    struct slice name;
    enum value_type type; /* VALUE_CELL, unless Zeek's #types says that it is text or a truth. */
    bool is_list;
};

struct w3c_columns {
    struct w3c_column *items;
    size_t count;
    char separator; /* 0 if each row shows whether it is tabs or spaces. */
    char set_separator;
    bool has_quotes;
    struct slice unset, empty; /* How null is spelled; and empty text, if it has a spelling. */
    /* If there is a `time` to add a timestamp for, these are columns, and else -1. Without a column
     * for the date, it is that of #Date. */
    int date_column, time_column;
    struct slice date;
    bool is_local;
    struct arena arena;
};

/* If `line` is a directive that matters, keeps its value and returns true. */
bool w3c_take_directive(struct log_state *state, struct slice line);

/* `header` names the columns until a directive does. The result borrows from both arguments. */
struct w3c_columns *w3c_columns_make(const struct log_state *state, struct text_list header);

/* Frees them if there are any, and sets the pointer to NULL. */
void w3c_columns_discard(struct w3c_columns **columns);

#endif
