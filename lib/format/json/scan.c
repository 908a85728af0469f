#include "format/json/scan.h"

#include "base/text/utf8.h"
#include "base/word.h"
#include "format/comments.h"
#include "format/json/words.h"
#include "value/record.h"

static const char not_utf8[] = "UTF-8";

void json_scanner_init(struct json_scanner *scanner, struct text_list columns, bool *seen)
{
    *scanner = (struct json_scanner){.ranks = memory_zeroed(columns.count, sizeof *scanner->ranks)};
    json_predictor_init(&scanner->predictor, columns, seen);
}

void json_scanner_release(struct json_scanner *scanner)
{
    json_predictor_release(&scanner->predictor);
    json_skeletons_release(&scanner->skeletons);
    json_outline_release(&scanner->outline);
    memory_free(scanner->ranks);
}

NEVER_INLINE const char *expected(struct json_scanner *scanner, const char *at, const char *what)
{
    scanner->problem = what;
    scanner->problem_at = at;
    scanner->problem_field = (struct slice){0};
    return NULL;
}

/* A newline ends the record, so it is not a blank here. */
ALWAYS_INLINE const char *skip_blanks(const char *at)
{
    while (UNLIKELY(*at == ' ' || *at == '\t' || *at == '\r'))
        at++;
    return at;
}

static const char *skip_escape(struct json_scanner *scanner, const char *at)
{
    static const bool is_short[256] = {['"'] = true, ['\\'] = true, ['/'] = true, ['b'] = true,
                                       ['f'] = true, ['n'] = true,  ['r'] = true, ['t'] = true};
    if (is_short[(unsigned char)at[1]])
        return at + 2;
    /* Half of a surrogate pair is valid too, and is what cutting text in JavaScript leaves. */
    if (at[1] == 'u' && value_hex_escape(at + 2) >= 0)
        return at + 6;
    return expected(scanner, at, "a valid escape");
}

/* From a stop that is not the closing quote, to that quote. */
NEVER_INLINE const char *finish_string(struct json_scanner *scanner, const char *at, uint8_t *flags)
{
    for (; *at != '"'; at = json_next_stop(scanner->text, at)) {
        if (*at == '\\') {
            *flags = VALUE_ESCAPED;
            at = skip_escape(scanner, at);
            if (!at)
                return NULL;
        } else if (!(*at & 0x80)) {
            return expected(scanner, at,
                            *at == '\n' ? "a closing quote"
                                        : "an escape for this control character");
        }
        while (*at & 0x80) {
            size_t size = utf8_sequence(at, scanner->text->end);
            if (!size)
                return expected(scanner, at, not_utf8);
            at += size;
        }
    }
    return at;
}

ALWAYS_INLINE const char *scan_string(struct json_scanner *scanner, const struct json_text *text,
                                      const char *at, struct value *value)
{
    const char *end = json_next_stop(text, ++at);
    uint8_t flags = 0;
    if (UNLIKELY(*end != '"')) {
        uint8_t found = 0;
        end = finish_string(scanner, end, &found);
        if (!end)
            return NULL;
        flags = found;
    }
    *value = (struct value){
        .data = at, .size = (uint32_t)(end - at), .type = VALUE_STRING, .flags = flags};
    return end + 1;
}

ALWAYS_INLINE const char *scan_number(struct json_scanner *scanner, const char *start,
                                      struct value *value)
{
    const char *digits = start + (*start == '-'), *at = json_skip_digits(digits);
    if (UNLIKELY((at == digits) | ((*digits == '0') & (at > digits + 1))))
        return expected(scanner, start, "a number without leading zeros");
    if (*at == '.') {
        digits = at + 1;
        at = json_skip_digits(digits);
        if (UNLIKELY(at == digits))
            return expected(scanner, at, "a digit");
    }
    if (UNLIKELY((*at | 0x20) == 'e')) {
        digits = at + 1 + (at[1] == '+' || at[1] == '-');
        at = json_skip_digits(digits);
        if (at == digits)
            return expected(scanner, at, "a digit");
    }
    *value = value_of(VALUE_NUMBER, slice_between(start, at));
    return at;
}

NEVER_INLINE void warn_of_repeat(struct json_scanner *scanner, size_t column)
{
    scanner->has_repeat = true;
    doubts_raise(scanner->doubts, "the record has the field %s more than once, and the last counts",
                 phrase_quoted(scanner->predictor.columns.items[column]).text);
}

ALWAYS_INLINE bool has_value(const struct json_scanner *scanner, size_t column)
{
    return scanner->cells[column].value.type != VALUE_MISSING;
}

/* False if the column holds a value of a higher rank than the binding's. Otherwise the column gets
 * the binding's rank, and the caller replaces its value. */
ALWAYS_INLINE bool take_over_column(struct json_scanner *scanner,
                                    const struct json_binding *binding)
{
    if (scanner->ranks[binding->column] > binding->most)
        return false;
    if (UNLIKELY(has_value(scanner, binding->column)) &&
        scanner->ranks[binding->column] >= binding->least)
        warn_of_repeat(scanner, binding->column);
    scanner->ranks[binding->column] = binding->least;
    scanner->ranked |= binding->least > 0;
    return true;
}

ALWAYS_INLINE void bind_ranked(struct json_scanner *scanner, const struct json_member *member,
                               struct value value)
{
    const struct json_binding *binding = member->bindings, *end = binding + member->binding_count;
    bool is_object = value_is_object(&value);
    /* The bindings that lead inside an object were followed while it was scanned. */
    for (; binding < end && !(is_object && binding->rest.data); binding++)
        if (take_over_column(scanner, binding))
            scanner->cells[binding->column].value = binding->rest.data ? (struct value){0} : value;
}

/* Of two objects with one name the last counts, so this clears the columns that the first
 * filled. */
static void enter_ranked(struct json_scanner *scanner, const struct json_object *object)
{
    for (const struct json_binding *path = object->paths; path < object->paths + object->path_count;
         path++)
        if (take_over_column(scanner, path))
            scanner->cells[path->column].value = (struct value){0};
}

static const char *scan_object(struct json_scanner *scanner, struct json_object *object,
                               const char *at, int depth);
static const char *scan_array(struct json_scanner *scanner, struct json_member *member,
                              const char *at, int depth);

ALWAYS_INLINE const char *scan_nested(struct json_scanner *scanner, struct json_member *member,
                                      bool in_array, const char *at, int depth)
{
    if (depth >= RECORD_MOST_DEPTH)
        return expected(scanner, at, "nesting within the limit of 512 levels");
    if (*at == '[')
        return scan_array(scanner, member, at, depth + 1);
    struct json_object *object = in_array ? member->elements : member->inside;
    if (UNLIKELY(!object))
        object = json_predictor_object(&scanner->predictor, member, in_array);
    /* Until a path has been followed once, its column is empty and has the least rank. */
    if (UNLIKELY(scanner->entered & object->columns || scanner->ranked || object->has_ranks))
        enter_ranked(scanner, object);
    scanner->entered |= object->columns;
    return scan_object(scanner, object, at, depth + 1);
}

ALWAYS_INLINE const char *scan_any(struct json_scanner *scanner, struct json_member *member,
                                   bool in_array, const char *at, int depth, struct value *value)
{
    const char *end;
    at = skip_blanks(at);
    enum value_type type = VALUE_BOOLEAN;
    if (*at == '{' || *at == '[') {
        end = scan_nested(scanner, member, in_array, at, depth);
        if (!end)
            return NULL;
        type = VALUE_NESTED;
    } else if (memcmp(at, "null", 4) == 0) {
        end = at + 4;
        type = VALUE_NULL;
    } else if (memcmp(at, "true", 4) == 0 || memcmp(at, "false", 5) == 0) {
        end = at + (*at == 't' ? 4 : 5);
    } else if (*at == '"') {
        return scan_string(scanner, scanner->text, at, value);
    } else {
        return is_digit(*at) || *at == '-' ? scan_number(scanner, at, value)
                                           : expected(scanner, at, "a value");
    }
    *value = value_of(type, slice_between(at, end));
    return end;
}

static const char *scan_array(struct json_scanner *scanner, struct json_member *member,
                              const char *at, int depth)
{
    struct field_list *level = json_outline_level(&scanner->outline, depth);
    size_t first = level ? level->count : 0;
    struct value element;
    if (*skip_blanks(at + 1) == ']')
        return skip_blanks(at + 1) + 1;
    do {
        at = scan_any(scanner, member, true, at + 1, depth, &element);
        if (!at)
            return NULL;
        json_outline_add(level, SLICE(""), element);
        at = skip_blanks(at);
    } while (*at == ',');
    if (*at != ']')
        return expected(scanner, at, "',' or ']'");
    json_outline_close(&scanner->outline, level, first, at + 1);
    return at + 1;
}

ALWAYS_INLINE bool matches(const struct json_member *member, const char *at)
{
    return json_prefix_is_at(&member->prefix, at) &&
           (LIKELY(member->size <= sizeof member->prefix.text) ||
            json_rest_is_at(member->literal, at));
}

/* From the end of a value, or the opening brace, to the next value or past the closing brace. */
static const char *scan_literal(struct json_scanner *scanner, const char *at, bool first,
                                struct value *name)
{
    at = skip_blanks(at + first);
    if (*at == '}')
        return at + 1;
    if (!first && *at != ',')
        return expected(scanner, at, "',' or '}'");
    at = skip_blanks(at + !first);
    if (*at != '"')
        return expected(scanner, at, "a name in double quotes");
    at = scan_string(scanner, scanner->text, at, name);
    if (!at)
        return NULL;
    at = skip_blanks(at);
    return *at == ':' ? skip_blanks(at + 1) : expected(scanner, at, "':'");
}

struct step {
    struct json_member *member;
    const char *at;
};

/* The general path: scans the next member's literal, and finds that member or learns it. */
NEVER_INLINE struct step read_member(struct json_scanner *scanner, struct json_object *object,
                                     bool first, const char *at)
{
    struct json_predictor *predictor = &scanner->predictor;
    struct value name = {0};
    const char *end = scan_literal(scanner, at, first, &name);
    struct json_member *member =
        end ? json_predictor_find(predictor, object, slice_between(at, end)) : NULL;
    if (end && !member) {
        struct arena arena = {0};
        member = json_predictor_learn(predictor, object, slice_between(at, end),
                                      value_text(&name, &arena));
        arena_release(&arena);
    }
    return (struct step){member, end};
}

/* Where a walk through one object's members stands. */
struct walk {
    struct json_member *member; /* The last whose value has been scanned. */
    const char *at;
    uint64_t signature;
    size_t fields;
};

ALWAYS_INLINE uint64_t sign(uint64_t signature, const struct json_member *member)
{
    return (signature << 1 | signature >> 63) * 5 + member->name_hash;
}

/* The end of plain text, a plain number or null; or NULL. */
ALWAYS_INLINE const char *scan_plain(const struct json_text *text, const char *start,
                                     struct value *value)
{
    if (*start == '"') {
        const char *end = json_next_stop(text, ++start);
        *value = value_of(VALUE_STRING, slice_between(start, end));
        return LIKELY(*end == '"') ? end + 1 : NULL;
    }
    const char *end = json_skip_plain_number(start);
    if (LIKELY(end)) {
        *value = value_of(VALUE_NUMBER, slice_between(start, end));
        return end;
    }
    *value = value_of(VALUE_NULL, (struct slice){start, strlen("null")});
    return memcmp(start, "null", 4) == 0 ? start + 4 : NULL;
}

ALWAYS_INLINE struct walk past(struct walk walk, struct json_member *member, const char *end)
{
    return (struct walk){.member = member,
                         .at = end,
                         .signature = sign(walk.signature, member),
                         .fields = walk.fields + 1};
}

/* The hot path: goes on while each member is the one predicted, and plain. With no `level` of an
 * outline it calls nothing, so that all it needs stays in registers. */
ALWAYS_INLINE void walk_plain(const struct json_scanner *scanner, struct walk *walk,
                              struct field_list *level)
{
    const struct json_text text = *scanner->text;
    struct walk now = *walk;
    for (struct json_member *next = now.member->next; next->is_plain && matches(next, now.at);
         next = now.member->next) {
        struct value value;
        const char *end = scan_plain(&text, now.at + next->size, &value);
        if (UNLIKELY(!end))
            break;
        if (next->column >= 0) {
            if (UNLIKELY(has_value(scanner, (size_t)next->column)))
                break;
            if (LIKELY(!scanner->ranks[next->column]))
                scanner->cells[next->column].value = value;
        }
        json_outline_add(level, next->name, value);
        now = past(now, next, end);
    }
    *walk = now;
}

NEVER_INLINE void walk_predicted(const struct json_scanner *scanner, struct walk *walk)
{
    walk_plain(scanner, walk, NULL);
}

NEVER_INLINE void walk_outlined(const struct json_scanner *scanner, struct walk *walk,
                                struct field_list *level)
{
    walk_plain(scanner, walk, level);
}

/* The size of what starts at `at`, if that is `,"name":` or the like. */
ALWAYS_INLINE size_t guess_size(const struct json_text *text, const char *at)
{
    if (*at == '}' || UNLIKELY(at + 3 >= text->end))
        return 1;
    const char *end = json_next_stop(text, at + 3) + 2;
    return (size_t)(end - at) + (*end == ' ');
}

/* The place in `recent` for those bytes. Whatever is found there is then checked. */
ALWAYS_INLINE size_t recent_place(const struct json_object *object, const char *at, size_t size)
{
    static const uint64_t window[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char *mask = (const char *)window + 16 - size;
    uint64_t bytes = LIKELY(size <= 16) ? (load_word(at) & load_word(mask)) +
                                              (load_word(at + 8) & load_word(mask + 8)) * 3
                                        : load_word(at) + load_word(at + size - 8) * 3;
    return (bytes + (uintptr_t)object) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - JSON_RECENT_BITS);
}

/* For records whose members change places. This looks up each member among the recent ones, goes on
 * for as long as they are plain, and returns the one at which it stopped. A branch on which member
 * was found would be mispredicted, and late. So the value's position comes from guess_size, and a
 * value that no column wants is stored too, in `unwanted`. */
NEVER_INLINE struct step walk_moving(struct json_scanner *scanner, struct json_object *object,
                                     struct walk *walk, struct field_list *level)
{
    struct json_predictor *predictor = &scanner->predictor;
    const struct json_text text = *scanner->text;
    struct walk now = *walk;
    struct cell unwanted, *cells[] = {scanner->cells, &unwanted};
    struct json_member *unlearnt, **place;
    struct json_member **link =
        json_member_is_learnt(predictor, now.member) ? &now.member->next : &unlearnt;
    for (;; link = &now.member->next) {
        size_t size = guess_size(&text, now.at);
        place = &predictor->recent[recent_place(object, now.at, size)];
        struct json_member *next = *place;
        if (UNLIKELY(next->object != object || !matches(next, now.at) ||
                     (*now.at == '{') != !now.fields))
            break;
        *link = next;
        struct value value;
        const char *end = scan_plain(&text, now.at + size, &value);
        bool is_unwanted = next->column < 0;
        struct value *target = &cells[is_unwanted][next->column + is_unwanted].value;
        unwanted.value.type = VALUE_MISSING;
        if (!end || !next->is_plain || next->binding_count || next->size != size ||
            target->type != VALUE_MISSING) {
            *walk = now;
            return (struct step){next, now.at + next->size};
        }
        *target = value;
        json_outline_add(level, next->name, value);
        now = past(now, next, end);
    }
    *walk = now;
    struct step step = read_member(scanner, object, !now.fields, now.at);
    if (step.member && json_member_is_learnt(predictor, step.member))
        *place = *link = step.member;
    return step;
}

static const char *scan_object(struct json_scanner *scanner, struct json_object *object,
                               const char *at, int depth)
{
    struct walk walk = {.member = &object->start, .at = at, .signature = 0, .fields = 0};
    struct field_list *level = json_outline_level(&scanner->outline, depth);
    size_t first = level ? level->count : 0;
    for (bool predicts = true;; walk.fields++) {
        if (predicts && walk.member->next->is_plain && !level)
            walk_predicted(scanner, &walk);
        else if (predicts && walk.member->next->is_plain)
            walk_outlined(scanner, &walk, level);
        struct step step = {walk.member->next, walk.at + walk.member->next->size};
        predicts = matches(step.member, walk.at);
        if (UNLIKELY(!predicts)) {
            step = walk_moving(scanner, object, &walk, level);
            if (!step.member)
                return NULL;
        }
        struct json_member *member = walk.member = step.member;
        if (member->closes) {
            scanner->signature = walk.signature;
            if (walk.fields > RECORD_MOST_FIELDS && depth == 1)
                return expected(scanner, step.at - 1, "at most 65,536 fields");
            json_outline_close(&scanner->outline, level, first, step.at);
            return step.at;
        }
        walk.signature = sign(walk.signature, member);
        struct value value = {0};
        if (*step.at == '"')
            walk.at = scan_string(scanner, scanner->text, step.at, &value);
        else if (is_digit(*step.at))
            walk.at = scan_number(scanner, step.at, &value);
        else
            walk.at = scan_any(scanner, member, false, step.at, depth, &value);
        if (UNLIKELY(!walk.at)) {
            scanner->problem_field = member->name;
            return NULL;
        }
        json_outline_add(level, member->name, value);
        if (member->binding_count) {
            bind_ranked(scanner, member, value);
        } else if (member->column >= 0) {
            if (UNLIKELY(has_value(scanner, (size_t)member->column)))
                warn_of_repeat(scanner, (size_t)member->column);
            scanner->cells[member->column].value = value;
        }
    }
}

static const char *scan_any_line(struct json_scanner *scanner, const char *at, struct cell *cells,
                                 struct slice *object)
{
    size_t columns = scanner->predictor.columns.count;
    for (size_t i = 0; i < columns; i++)
        cells[i].value = (struct value){0};
    if (scanner->ranked)
        memset(scanner->ranks, 0, columns * sizeof *scanner->ranks);
    scanner->ranked = scanner->has_repeat = false;
    scanner->entered = 0;
    if (UNLIKELY(scanner->predictor.full))
        json_predictor_trim(&scanner->predictor);
    scanner->cells = cells;
    const char *start = skip_blanks(at);
    if (UNLIKELY(*start != '{'))
        return expected(scanner, start, "an object");
    at = scan_object(scanner, scanner->predictor.top, start, 1);
    if (!at)
        return NULL;
    if (UNLIKELY(scanner->predictor.full)) /* Some members were scanned without their names. */
        json_outline_clear(&scanner->outline);
    *object = slice_between(start, at);
    at = skip_blanks(at);
    return LIKELY(*at == '\n') ? at : expected(scanner, at, "the end of the line");
}

const char *json_scan_line(struct json_scanner *scanner, const struct json_text *text,
                           const char *at, struct cell *cells, struct slice *object)
{
    scanner->text = text;
    bool is_outline_wanted = scanner->outline.is_wanted;
    scanner->outline.is_wanted =
        false; /* The skeletons scan some values, which are no part of it. */
    scanner->outline.count = 0;
    const char *newline = json_skeletons_scan(scanner, at, cells, object);
    if (!newline) {
        json_outline_clear(&scanner->outline);
        scanner->outline.is_wanted = is_outline_wanted;
        newline = scan_any_line(scanner, at, cells, object);
        scanner->outline.is_wanted = false;
        if (newline && object->data == at)
            json_skeletons_learn(scanner, *object, cells);
    }
    scanner->outline.is_wanted = is_outline_wanted;
    return newline;
}

const char *json_scan_value(struct json_scanner *scanner, const char *at, int depth,
                            struct value *value)
{
    const char *end = scan_any(scanner, &scanner->predictor.top->start, false, at, depth, value);
    if (UNLIKELY(scanner->predictor.full)) {
        json_predictor_trim(&scanner->predictor);
        json_outline_clear(&scanner->outline); /* It borrows the predictor's names. */
    }
    return end;
}

bool json_scanner_explain(const struct json_scanner *scanner, struct slice line,
                          struct error *error)
{
    const char *at = scanner->problem_at;
    struct slice rest = slice_between(at, MAX(at, slice_end(line)));
    struct slice word = json_bare_word(rest);
    if (json_word_is_float(word))
        error_write(error, ERROR_DATA, "%.*s is not JSON; read it as null with --null %.*s",
                    SLICE_ARGS(word), SLICE_ARGS(word));
    else if (scanner->problem == not_utf8)
        error_write(error, ERROR_DATA,
                    "%s is not UTF-8; name the file's encoding, as in --encoding WINDOWS-1252",
                    phrase_quoted(rest).text);
    else
        error_write(error, ERROR_DATA, "bad JSON at byte %zu: expected %s, found %s; %s",
                    (size_t)(at - line.data) + 1, scanner->problem,
                    rest.size ? phrase_quoted(rest).text : "the end of the line",
                    comment_is_likely(rest) ? "correct it, or skip whole lines with --comment TEXT"
                                            : "correct it");
    struct slice field = scanner->problem_field;
    if (field.size)
        error_write_prefix(error, "%.*s: ", (int)MIN(field.size, 80), field.data);
    return false;
}

void json_checker_init(struct json_checker *checker)
{
    *checker = (struct json_checker){.kernels = kernels_for(machine_instructions())};
    json_scanner_init(&checker->scanner, (struct text_list){0}, NULL);
}

void json_checker_release(struct json_checker *checker)
{
    json_scanner_release(&checker->scanner);
    json_text_release(&checker->text);
    buffer_release(&checker->padded);
}

bool json_checker_accepts(struct json_checker *checker, struct slice text)
{
    struct json_scanner *scanner = &checker->scanner;
    struct value value;
    checker->padded.size = 0;
    buffer_add(&checker->padded, text);
    buffer_repeat(&checker->padded, '\n', 1 + SCAN_PADDING);
    json_text_set(&checker->text, checker->kernels,
                  (struct slice){checker->padded.data, text.size});
    scanner->text = &checker->text;
    return json_scan_value(scanner, checker->text.start, 0, &value) == checker->text.end;
}
