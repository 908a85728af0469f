/* The functions of text. Any other argument is taken as it is spelled. Positions count characters,
 * from 1. A result that is part of an argument borrows from it. */
#include "expr/sql.h"

#include "base/libraries/sha256.h"
#include "base/text/utf8.h"
#include "expr/functions/characters.h"

static bool concatenate(const struct expr_call *call, struct typed_value *result)
{
    struct slice left = expr_text(call, 0), right = expr_text(call, 1);
    size_t size = left.size + right.size;
    char *joined = arena_alloc(call->context->arena, size + 1);
    memcpy(joined, left.data, left.size);
    memcpy(joined + left.size, right.data, right.size);
    joined[size] = '\0';
    typed_set_value(result, value_of(VALUE_TEXT, (struct slice){joined, size}));
    return true;
}

static bool change_case(const struct expr_call *call, enum letter_case wanted,
                        struct typed_value *result)
{
    struct slice text = expr_text(call, 0);
    utf8_add_in_case(expr_begin_result(call), text, wanted);
    return expr_finish_result(call, VALUE_TEXT, result);
}

static bool lower(const struct expr_call *call, struct typed_value *result)
{
    return change_case(call, CASE_LOWER, result);
}

static bool upper(const struct expr_call *call, struct typed_value *result)
{
    return change_case(call, CASE_UPPER, result);
}

/* Unlike ||, it takes null for no text. */
static bool concat(const struct expr_call *call, struct typed_value *result)
{
    struct expr_context *context = call->context;
    size_t count = call->expr->count, size = 0;
    struct slice *parts = arena_alloc(context->arena, count * sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        struct typed_value part;
        if (!expr_compute(call->expr->operands[i], context, &part, call->error))
            return false;
        parts[i] = SLICE("");
        if (!typed_is_null(&part))
            parts[i] = value_text(typed_value(&part, context), context->arena);
        size += parts[i].size;
    }
    if (!expr_check_size(call, size))
        return false;
    char *joined = arena_alloc(context->arena, size + 1), *end = joined;
    for (size_t i = 0; i < count; i++)
        end = slice_copy(end, parts[i]);
    *end = '\0';
    typed_set_text(result, slice_between(joined, end));
    return true;
}

/* Unicode's spaces, which are what DuckDB's ltrim and rtrim remove. */
#define SPACES \
    " \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F" \
    "\u3000"

static bool is_among(struct slice character, struct slice characters)
{
    return memmem(characters.data, characters.size, character.data, character.size) != NULL;
}

static struct slice without_leading(struct slice text, struct slice unwanted)
{
    while (text.size && is_among(first_characters(text, 1), unwanted))
        text = skip_characters(text, 1);
    return text;
}

static struct slice without_trailing(struct slice text, struct slice unwanted)
{
    while (text.size) {
        size_t last = text.size - 1;
        while (last > 0 && continues_character(text.data[last]))
            last--;
        if (!is_among(slice_from(text, last), unwanted))
            break;
        text.size = last;
    }
    return text;
}

static struct slice unwanted_characters(const struct expr_call *call)
{
    return call->count > 1 ? expr_text(call, 1) : SLICE(SPACES);
}

static bool ltrim(const struct expr_call *call, struct typed_value *result)
{
    typed_set_text(result, without_leading(expr_text(call, 0), unwanted_characters(call)));
    return true;
}

static bool rtrim(const struct expr_call *call, struct typed_value *result)
{
    typed_set_text(result, without_trailing(expr_text(call, 0), unwanted_characters(call)));
    return true;
}

static bool trim(const struct expr_call *call, struct typed_value *result)
{
    struct slice text = expr_text(call, 0);
    if (call->count == 1) {
        typed_set_text(result, slice_trim(text));
        return true;
    }
    struct slice unwanted = expr_text(call, 1);
    typed_set_text(result, without_trailing(without_leading(text, unwanted), unwanted));
    return true;
}

static bool length(const struct expr_call *call, struct typed_value *result)
{
    typed_set_small(result, count_characters(expr_text(call, 0)), 0);
    return true;
}

/* A negative start counts from the end, and a negative length takes what is before the start. */
static bool substr(const struct expr_call *call, struct typed_value *result)
{
    struct slice text = expr_text(call, 0);
    int64_t start, count = INT64_MAX / 2;
    if (!expr_read_whole(call, 1, &start))
        return false;
    if (call->count > 2 && !expr_read_whole(call, 2, &count))
        return false;
    int64_t skipped = start < 0 ? count_characters(text) + start : start - 1;
    int64_t from = MAX(MIN(skipped, skipped + count), 0), until = MAX(skipped, skipped + count);
    text = skip_characters(text, from);
    if (until - from < (int64_t)text.size)
        text = first_characters(text, until - from);
    typed_set_text(result, text);
    return true;
}

/* In left and right, a negative count says how many to leave out at the other end. */
static bool left(const struct expr_call *call, struct typed_value *result)
{
    struct slice text = expr_text(call, 0);
    int64_t count;
    if (!expr_read_whole(call, 1, &count))
        return false;
    typed_set_text(result,
                   first_characters(text, count < 0 ? count_characters(text) + count : count));
    return true;
}

static bool right(const struct expr_call *call, struct typed_value *result)
{
    struct slice text = expr_text(call, 0);
    int64_t count;
    if (!expr_read_whole(call, 1, &count))
        return false;
    typed_set_text(result,
                   skip_characters(text, count < 0 ? -count : count_characters(text) - count));
    return true;
}

/* NULL if it is not there. */
static const char *find(struct slice text, struct slice wanted)
{
    return memmem(text.data, text.size, wanted.data, wanted.size);
}

static bool contains(const struct expr_call *call, struct typed_value *result)
{
    typed_set_truth(result, find(expr_text(call, 0), expr_text(call, 1)) != NULL);
    return true;
}

static bool starts_with(const struct expr_call *call, struct typed_value *result)
{
    typed_set_truth(result, slice_starts_with(expr_text(call, 0), expr_text(call, 1)));
    return true;
}

static bool ends_with(const struct expr_call *call, struct typed_value *result)
{
    typed_set_truth(result, slice_ends_with(expr_text(call, 0), expr_text(call, 1)));
    return true;
}

static bool strpos(const struct expr_call *call, struct typed_value *result)
{
    struct slice text = expr_text(call, 0);
    const char *found = find(text, expr_text(call, 1));
    typed_set_small(result, found ? count_characters(slice_between(text.data, found)) + 1 : 0, 0);
    return true;
}

static bool replace(const struct expr_call *call, struct typed_value *result)
{
    struct slice text = expr_text(call, 0), from = expr_text(call, 1), to = expr_text(call, 2);
    struct buffer *out = expr_begin_result(call);
    for (const char *found; from.size && (found = find(text, from));) {
        buffer_add(out, slice_between(text.data, found));
        buffer_add(out, to);
        if (!expr_check_size(call, out->size))
            return false;
        text = slice_between(found + from.size, slice_end(text));
    }
    buffer_add(out, text);
    return expr_finish_result(call, VALUE_TEXT, result);
}

/* Removes the first part from `text`, and its separator. False if it was the last. An empty
 * separator makes a part of each character. */
static bool take_part(struct slice *text, struct slice separator, struct slice *part)
{
    if (!separator.size) {
        *part = first_characters(*text, 1);
        *text = slice_from(*text, part->size);
        return text->size > 0;
    }
    const char *found = find(*text, separator);
    *part = found ? slice_between(text->data, found) : *text;
    *text = slice_from(*text, part->size + (found ? separator.size : 0));
    return found != NULL;
}

static bool split_part(const struct expr_call *call, struct typed_value *result)
{
    struct slice text = expr_text(call, 0), separator = expr_text(call, 1), part;
    int64_t wanted;
    if (!expr_read_whole(call, 2, &wanted))
        return false;
    if (wanted < 0) {
        int64_t count = 1;
        for (struct slice rest = text; take_part(&rest, separator, &part);)
            count++;
        wanted += count + 1;
    }
    typed_set_text(result, SLICE(""));
    for (bool has_more = true; has_more && wanted > 0; wanted--) {
        has_more = take_part(&text, separator, &part);
        if (wanted == 1)
            typed_set_text(result, part);
    }
    return true;
}

/* Text that is longer than the width is cut to it. */
static bool pad(const struct expr_call *call, bool is_in_front, struct typed_value *result)
{
    struct slice text = expr_text(call, 0), filler = expr_text(call, 2);
    int64_t width, filler_width = count_characters(filler);
    if (!expr_read_whole(call, 1, &width))
        return false;
    int64_t missing = width - count_characters(text);
    if (missing <= 0) {
        typed_set_text(result, first_characters(text, width));
        return true;
    }
    if (!filler_width)
        return expr_refuse(call, 2, "has no character to pad with; give one, as in '0'");
    if (!expr_check_size(call, (size_t)width))
        return false;
    struct buffer *out = expr_begin_result(call);
    if (!is_in_front)
        buffer_add(out, text);
    for (; missing > 0; missing -= filler_width)
        buffer_add(out, first_characters(filler, missing));
    if (is_in_front)
        buffer_add(out, text);
    return expr_check_size(call, out->size) && expr_finish_result(call, VALUE_TEXT, result);
}

static bool lpad(const struct expr_call *call, struct typed_value *result)
{
    return pad(call, true, result);
}

static bool rpad(const struct expr_call *call, struct typed_value *result)
{
    return pad(call, false, result);
}

static bool prepare_sha256(struct expr *call, struct arena *arena, struct error *error)
{
    (void)call, (void)arena;
    return sha256_load(error);
}

static bool sha256(const struct expr_call *call, struct typed_value *result)
{
    struct slice text = expr_text(call, 0);
    sha256_add_hex(expr_begin_result(call), text);
    return expr_finish_result(call, VALUE_TEXT, result);
}

static void write_concat(struct expr_sql *sql, const struct expr *call)
{
    for (size_t i = 0; i < call->count; i++) {
        buffer_add(sql->out, i ? SLICE(", ") : SLICE("concat("));
        sql_write_text(sql, call->operands[i]);
    }
    buffer_add_byte(sql->out, ')');
}

/* Left to itself, PostgreSQL removes only plain spaces. */
static void write_one_sided_trim(struct expr_sql *sql, const struct expr *call)
{
    buffer_add(sql->out, slice_of(call->function->name));
    sql_write_pattern(sql, call, call->count > 1 ? "($s1, $s2)" : "($s1, '" SPACES "')");
}

static void write_trim(struct expr_sql *sql, const struct expr *call)
{
    sql_write_pattern(sql, call, call->count > 1 ? "trim(BOTH $s2 FROM $s1)" : "trim($1)");
}

/* The sign of a constant operand, and 2 for one that is not a constant number. */
static int sign_of_constant(const struct expr *operand)
{
    if (!operand->is_constant || operand->constant.form != TYPED_NUMBER)
        return 2;
    return COMPARE(operand->constant.number.coefficient, 0);
}

/* PostgreSQL does not count a negative start from the end, so right() does. A negative length that
 * only a record gives is an error there. Multiplying by 0 keeps a null, which greatest() drops. */
static void write_substr(struct expr_sql *sql, const struct expr *call)
{
    int sign = sign_of_constant(call->operands[1]);
    if (call->count > 2 && sign_of_constant(call->operands[2]) < 0)
        sql_refuse(sql, "substr with a negative length");
    if (sign == 0 || sign == 1)
        sql_write_pattern(sql, call, "substr($s1, $i2{, $i3})");
    else
        sql_write_pattern(
            sql, call,
            "(CASE WHEN $i2 >= 0 THEN substr($s1, $i2{, $i3}) "
            "WHEN -$i2 <= length($s1) THEN substr(right($s1, -$i2), 1{, $i3}) "
            "ELSE substr($s1, 0 * $i2 + 1{, CAST(greatest($i3 + $i2 + length($s1), 0) "
            "AS INTEGER) + 0 * $i3}) END)");
}

static void write_split_part(struct expr_sql *sql, const struct expr *call)
{
    struct slice separator;
    if (expr_constant_text(call, 1, &separator) && !separator.size)
        sql_refuse(sql, "split_part with an empty separator");
    if (sign_of_constant(call->operands[2]) == 0)
        sql_refuse(sql, "split_part of part 0");
    sql_write_pattern(sql, call, "split_part($s1, $s2, $i3)");
}

const struct expr_function expr_texts[] = {
    {"||", 2, 2, concatenate, GIVES_TEXT, .sql = "(CAST($1 AS TEXT) || CAST($2 AS TEXT))",
     .is_operator = true, .is_pure = true},
    {"concat", 1, SIZE_MAX, concat, GIVES_TEXT, .write_sql = write_concat, .is_lazy = true,
     .is_pure = true},
    {"contains", 2, 2, contains, GIVES_TRUTH, .sql = "(strpos($s1, $s2) > 0)", .is_pure = true},
    {"ends_with", 2, 2, ends_with, GIVES_TRUTH,
     .sql = "(right($s1, CAST(length($s2) AS INTEGER)) = $s2)", .is_pure = true},
    {"left", 2, 2, left, GIVES_TEXT, .sql = "left($s1, $i2)", .is_pure = true},
    {"length", 1, 1, length, GIVES_NUMBER, .sql = "length(CAST($1 AS TEXT))", .is_pure = true},
    {"lower", 1, 1, lower, GIVES_TEXT, .sql = "lower($1)", .is_pure = true},
    {"lpad", 3, 3, lpad, GIVES_TEXT, .sql = "lpad($s1, $i2, $s3)", .is_pure = true},
    {"ltrim", 1, 2, ltrim, GIVES_TEXT, .write_sql = write_one_sided_trim, .is_pure = true},
    {"replace", 3, 3, replace, GIVES_TEXT, .sql = "replace($s1, $s2, $s3)", .is_pure = true},
    {"right", 2, 2, right, GIVES_TEXT, .sql = "right($s1, $i2)", .is_pure = true},
    {"rpad", 3, 3, rpad, GIVES_TEXT, .sql = "rpad($s1, $i2, $s3)", .is_pure = true},
    {"rtrim", 1, 2, rtrim, GIVES_TEXT, .write_sql = write_one_sided_trim, .is_pure = true},
    /* In PostgreSQL it takes and gives bytes. */
    {"sha256", 1, 1, sha256, GIVES_TEXT, .prepare = prepare_sha256, .sql = "sha256($s1)",
     .is_only_in_duckdb = true, .is_pure = true},
    {"split_part", 3, 3, split_part, GIVES_TEXT, .write_sql = write_split_part, .is_pure = true},
    {"starts_with", 2, 2, starts_with, GIVES_TRUTH, .sql = "starts_with($s1, $s2)",
     .is_pure = true},
    {"strpos", 2, 2, strpos, GIVES_NUMBER, .sql = "strpos($s1, $s2)", .is_pure = true},
    {"substr", 2, 3, substr, GIVES_TEXT, .write_sql = write_substr, .is_pure = true},
    {"trim", 1, 2, trim, GIVES_TEXT, .write_sql = write_trim, .is_pure = true},
    {"upper", 1, 1, upper, GIVES_TEXT, .sql = "upper($1)", .is_pure = true},
    {0},
};
