#include "format/log/stamp.h"

#include "base/buffer.h"
#include "format/log/text.h"

/* In a form, 9 stands for any digit, and _ for a space or a T. */
static bool take_form(struct slice *rest, struct slice form)
{
    if (rest->size < form.size)
        return false;
    for (size_t i = 0; i < form.size; i++) {
        char byte = rest->data[i];
        bool fits = byte == form.data[i];
        if (form.data[i] == '9')
            fits = is_digit(byte);
        if (form.data[i] == '_')
            fits = byte == ' ' || byte == 'T';
        if (!fits)
            return false;
    }
    text_take(rest, form.size);
    return true;
}

/* Takes one of the three-letter `names` and the blanks after it. Counts from 1; 0 is none. */
static int take_name(struct slice *rest, struct slice names)
{
    if (rest->size < 4 || rest->data[3] != ' ' || !is_letter(rest->data[0]))
        return 0;
    const char name[] = {ascii_lower(rest->data[0]), ascii_lower(rest->data[1]),
                         ascii_lower(rest->data[2])};
    for (size_t i = 0; i < names.size; i += sizeof name) {
        if (memcmp(name, names.data + i, sizeof name) == 0) {
            text_take(rest, sizeof name);
            text_take_blanks(rest);
            return (int)(i / sizeof name) + 1;
        }
    }
    return 0;
}

static bool take_clock(struct slice *rest)
{
    if (!take_form(rest, SLICE("99:99:99")))
        return false;
    if (take_form(rest, SLICE(".9")) || take_form(rest, SLICE(",9")))
        text_take_digits(rest);
    return true;
}

/* Takes a space and a year, which some devices put before the clock and some after it. */
static void take_year(struct slice *rest, int *year)
{
    struct slice ahead = *rest;
    int number = text_take_byte(&ahead, ' ') ? text_take_number(&ahead) : -1;
    bool is_whole_word = text_starts_with(ahead, ' ') || text_starts_with(ahead, ':');
    if (!*year && is_whole_word && number >= 1970 && number < 2100) {
        *year = number;
        *rest = ahead;
    }
}

/* What follows the month in "Mar  2 09:00:01". */
static bool take_day_and_clock(struct slice *rest, struct syslog_stamp *stamp)
{
    stamp->date.day = text_take_number(rest);
    take_year(rest, &stamp->date.year);
    if (stamp->date.day < 1 || stamp->date.day > 31 || !text_take_blanks(rest).size)
        return false;
    const char *start = rest->data;
    if (!take_clock(rest))
        return false;
    stamp->clock = slice_between(start, rest->data);
    take_year(rest, &stamp->date.year);
    return true;
}

static bool take_offset(struct slice *rest)
{
    if (!take_form(rest, SLICE("+99")) && !take_form(rest, SLICE("-99")))
        return false;
    if (!take_form(rest, SLICE(":99")))
        take_form(rest, SLICE("99"));
    return true;
}

/* RFC 3339, and journalctl's short-iso. Its short-full has a weekday before, and a zone after. */
static bool take_numeric_date(struct slice *rest, bool has_weekday)
{
    if (!take_form(rest, SLICE("9999-99-99_")) || !take_clock(rest))
        return false;
    if (text_take_byte(rest, 'Z') || take_offset(rest))
        return true;
    struct slice ahead = *rest;
    if (!text_take_byte(&ahead, ' '))
        return true;
    if (has_weekday)
        text_take(rest, 1 + text_take_until(&ahead, ' ').size);
    else if (take_offset(&ahead))
        *rest = ahead;
    return true;
}

/* journalctl's short-unix. */
static bool take_epoch(struct slice *rest)
{
    return take_form(rest, SLICE("9999999999.999999"));
}

bool syslog_stamp_take(struct slice *rest, struct syslog_stamp *stamp)
{
    struct slice ahead = *rest;
    bool has_weekday = take_name(&ahead, SLICE("montuewedthufrisatsun"));
    const char *start = ahead.data;
    *stamp = (struct syslog_stamp){
        .date.month = take_name(&ahead, SLICE("janfebmaraprmayjunjulaugsepoctnovdec"))};
    bool is_taken;
    if (stamp->date.month)
        is_taken = take_day_and_clock(&ahead, stamp);
    else
        is_taken = take_epoch(&ahead) || take_numeric_date(&ahead, has_weekday);
    stamp->text = slice_between(start, ahead.data);
    text_take_byte(&ahead, ':');
    if (!is_taken || (ahead.size && !text_starts_with(ahead, ' ')))
        return false;
    text_take_blanks(&ahead);
    *rest = ahead;
    return true;
}

static char *put_pair(char *to, int number)
{
    return mempcpy(to, digit_pairs + (size_t)number * 2, 2);
}

struct slice syslog_stamp_spell(const struct syslog_stamp *stamp, struct arena *arena)
{
    char *start = arena_alloc(arena, strlen("2026-03-02T") + stamp->clock.size);
    char *to = put_pair(put_pair(start, stamp->date.year / 100), stamp->date.year % 100);
    *to++ = '-';
    to = put_pair(to, stamp->date.month);
    *to++ = '-';
    to = put_pair(to, stamp->date.day);
    *to++ = 'T';
    return slice_between(start, slice_copy(to, stamp->clock));
}
