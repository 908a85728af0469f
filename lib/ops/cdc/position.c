/* Each number of a position is its decimal digits after their count, so that any size compares. */
#include "ops/cdc/change.h"

#include "base/word.h"
#include "value/order.h"

enum {
    MOST_DIGITS = 100,
    MOST_BYTES = 220 /* A stamp has room for this, and for one more number. */
};

static inline uint64_t marks_non_digits(uint64_t word, char unused)
{
    (void)unused;
    return word_non_digits(word);
}

static inline uint64_t marks_others(uint64_t word, char byte)
{
    return word ^ (uint8_t)byte * EACH_BYTE;
}

/* Adds the number that `text` starts with, and takes it off. False if there is none. */
ALWAYS_INLINE bool take_decimal(struct buffer *out, struct slice *text)
{
    const char *start = text->data, *end = word_find(start, slice_end(*text), marks_non_digits, 0);
    if (end == start || end - start > MOST_DIGITS)
        return false;
    *text = slice_between(end, slice_end(*text));
    struct slice digits =
        slice_between(*start == '0' ? word_find(start, end, marks_others, '0') : start, end);
    char *to = buffer_reserve(out, digits.size + 1);
    *to = (char)(digits.size + 1);
    slice_copy(to + 1, digits);
    out->size += digits.size + 1;
    return true;
}

static bool add_decimal(struct buffer *out, struct slice digits)
{
    size_t size_before = out->size;
    if (take_decimal(out, &digits) && !digits.size)
        return true;
    out->size = size_before;
    return false;
}

/* What follows the dot in the name of a binlog's file: at least two numbers, or one and a colon. */
static bool add_binlog(struct buffer *out, struct slice text)
{
    for (bool is_first = true; text.size || is_first; is_first = false) {
        if (!take_decimal(out, &text) || (text.size ? *text.data != ':' : is_first))
            return false;
        text = slice_from(text, MIN(text.size, 1));
    }
    return out->size <= MOST_BYTES;
}

static bool read_hex(struct slice digits, size_t most_digits, uint64_t *number)
{
    for (size_t i = 0; i < digits.size; i++) {
        char letter = ascii_lower(digits.data[i]);
        if (!is_digit(letter) && (letter < 'a' || letter > 'f'))
            return false;
        int digit = is_digit(letter) ? letter - '0' : letter - 'a' + 10;
        *number = (i ? *number << 4 : 0) | (uint64_t)digit;
    }
    return digits.size && digits.size <= most_digits;
}

void position_add_number(struct buffer *out, uint64_t number)
{
    char digits[20], *at = digits + sizeof digits;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    add_decimal(out, slice_between(at, digits + sizeof digits));
}

void position_add_rank(struct buffer *out, const struct change *change)
{
    if (out->size && change->evidence.step) {
        position_add_number(out, change->evidence.step);
    } else if (!out->size && change->flags & CHANGE_BY_TIME && change_time(change) != TIME_MIN) {
        order_add_time(out, change_time(change));
        buffer_add_byte(out, (char)!(change->flags & CHANGE_SNAPSHOT));
    }
}

static struct slice take_part(struct slice *rest, char separator)
{
    const char *end = word_find(rest->data, slice_end(*rest), word_bytes_equal, separator);
    struct slice part = slice_between(rest->data, end);
    *rest = slice_from(*rest, MIN(part.size + 1, rest->size));
    return part;
}

/* PostgreSQL's 16/B374D848 is the two halves of one number. */
static bool add_halves(struct buffer *out, struct slice text)
{
    uint64_t high = 0, low = 0;
    if (!read_hex(take_part(&text, '/'), 8, &high) || !read_hex(text, 8, &low))
        return false;
    position_add_number(out, high << 32 | low);
    return true;
}

/* Informix's groups are decimal, and sort the same when they are read as hex. */
static bool add_group(struct buffer *out, struct slice digits)
{
    uint64_t number = 0;
    if (!read_hex(digits, 16, &number))
        return add_decimal(out, digits);
    position_add_number(out, number);
    return true;
}

bool position_add(struct buffer *out, struct slice text)
{
    if (!text.size)
        return false;
    if (is_digit(*text.data) && add_decimal(out, text))
        return true;
    const char *dot = memrchr(text.data, '.', text.size);
    if (dot) /* A binlog file counts by its ending. */
        return add_binlog(out, slice_between(dot + 1, slice_end(text)));
    if (memchr(text.data, '/', text.size))
        return add_halves(out, text);
    if (!memchr(text.data, ':', text.size))
        return false;
    while (text.size)
        if (!add_group(out, take_part(&text, ':')))
            return false;
    return out->size <= MOST_BYTES;
}

struct slice position_first_number(struct slice bytes)
{
    return (struct slice){bytes.data, bytes.size ? MIN((uint8_t)*bytes.data, bytes.size) : 0};
}

struct slice position_first_two_numbers(struct slice bytes)
{
    size_t first = position_first_number(bytes).size;
    return (struct slice){bytes.data, first + position_first_number(slice_from(bytes, first)).size};
}

uint64_t position_read_number(struct slice digits)
{
    uint64_t number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (!is_digit(digits.data[i]))
            return 0;
        number = number * 10 + (uint64_t)(digits.data[i] - '0');
    }
    return number;
}

/* How many transactions a set such as a:1-5:7,b:1-2 has. That only grows, whoever the server is. */
static uint64_t count_gtids(struct slice set)
{
    uint64_t count = 0;
    while (set.size) {
        struct slice ranges = take_part(&set, ',');
        take_part(&ranges, ':');
        while (ranges.size) {
            struct slice last = take_part(&ranges, ':');
            uint64_t first = position_read_number(take_part(&last, '-'));
            count += last.size ? position_read_number(last) - first + 1 : first > 0;
        }
    }
    return count;
}

/* MySQL's GTID is SERVER:NUMBER, and MariaDB's is DOMAIN-SERVER-NUMBER. Canal gives the set of all
 * so far instead. A snapshot's server_id is 0. */
void position_read_server(struct change *change, struct slice server_id, struct slice gtid)
{
    struct evidence *evidence = &change->evidence;
    evidence->server = position_read_number(server_id) ? change_hash(server_id, 0) : 0;
    if (!gtid.size)
        return;
    bool is_mysql = slice_count(gtid, ':');
    const char *last = memrchr(gtid.data, is_mysql ? ':' : '-', gtid.size);
    if (!last || change->flags & CHANGE_SNAPSHOT)
        return;
    if (!slice_count(gtid, ','))
        evidence->commit = position_read_number(slice_between(last + 1, slice_end(gtid)));
    if (evidence->commit)
        evidence->server = change_hash(slice_between(gtid.data, last), evidence->server);
    else if (is_mysql && !change->position.size)
        *evidence = (struct evidence){.commit = count_gtids(gtid), .server = 1};
    if (evidence->commit)
        change->flags |= CHANGE_NUMBERED;
}
