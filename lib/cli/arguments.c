/* From an option's argument to what its kind stores. */
#include "cli/command.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text/utf8.h"
#include "format/csv/header.h"
#include "io/storage.h"
#include "io/url.h"

enum {
    MOST_THREADS = 1024
};

static bool refuse(const char *argument, const char *complaint, struct error *error)
{
    return error_usage(error, "%s %s", phrase_quoted(slice_of(argument)).text, complaint);
}

/* `\,` is a comma within a name. An empty argument gives a list with no items. */
static bool store_list(struct arena *arena, struct text_list *list, const char *argument,
                       struct error *error)
{
    char *item = arena_alloc(arena, strlen(argument) + 1), *to = item;
    if (!list->items)
        list->items = arena_alloc(arena, sizeof *list->items);
    if (!*argument)
        return true;
    for (const char *at = argument;; at++) {
        if (*at && *at != ',') {
            at += at[0] == '\\' && at[1] == ',';
            *to++ = *at;
            continue;
        }
        struct slice name = slice_trim(slice_between(item, to));
        if (!name.size)
            return refuse(argument, "has an empty item; separate them with single commas", error);
        arena_append(arena, list, name);
        item = to;
        if (!*at)
            break;
    }
    return true;
}

static void store_unsplit_list(struct arena *arena, struct text_list *list, const char *argument)
{
    if (!list->items)
        list->items = arena_alloc(arena, sizeof *list->items);
    if (*argument)
        arena_append(arena, list, slice_of(argument));
}

void command_add_choices(struct buffer *out, const struct cli_option *option, const char *separator)
{
    for (const char *const *choice = option->choices; *choice; choice++)
        buffer_printf(out, "%s%s", choice == option->choices ? "" : separator, *choice);
}

static bool store_choice(const struct cli_option *option, int *target, const char *argument,
                         struct error *error)
{
    for (int i = 0; option->choices[i]; i++) {
        if (strcmp(argument, option->choices[i]) == 0) {
            *target = i + 1; /* 0 means that the option was not given. */
            return true;
        }
    }
    struct buffer complaint = {0};
    buffer_add(&complaint, SLICE("is not one of "));
    command_add_choices(&complaint, option, ", ");
    refuse(argument, buffer_text(&complaint), error);
    buffer_release(&complaint);
    return false;
}

static bool store_delimiter(char *target, const char *argument, struct error *error)
{
    bool tab = strcmp(argument, "tab") == 0 || strcmp(argument, "\\t") == 0;
    *target = (char)(tab ? '\t' : argument[0]);
    bool is_one_byte = tab || strlen(argument) == 1;
    if (!is_one_byte || !csv_is_delimiter(*target))
        return refuse(argument, "cannot separate cells; give one character such as ';', or tab",
                      error);
    return true;
}

/* The power of two that a suffix such as K, MB or GiB stands for, or -1. */
static int suffix_bits(const char *suffix)
{
    static const char letters[] = "kmgt";
    const char *letter = *suffix ? strchr(letters, ascii_lower(*suffix)) : NULL;
    struct slice rest = slice_of(suffix + (letter != NULL));
    bool known = !rest.size || slice_equal_ignoring_case(rest, SLICE("B")) ||
                 (letter && slice_equal_ignoring_case(rest, SLICE("iB")));
    if (!known)
        return -1;
    return letter ? 10 * (int)(letter - letters + 1) : 0;
}

static bool store_number(enum cli_kind kind, uint64_t *target, const char *argument,
                         struct error *error)
{
    char *rest;
    errno = 0;
    *target = strtoull(argument, &rest, 10);
    bool read = is_digit(*argument) && !errno;
    bool is_whole = read && !*rest;
    if (kind == CLI_KIND_COUNT) {
        if (!is_whole)
            return refuse(argument, "is not a whole number", error);
        return true;
    }
    if (kind == CLI_KIND_THREADS) {
        if (!is_whole || !*target || *target > MOST_THREADS)
            return refuse(argument, "is not a number from 1 to 1024", error);
        return true;
    }
    int bits = suffix_bits(rest);
    if (!read || !*target || bits < 0 || *target > UINT64_MAX >> bits)
        return refuse(argument, "is not a size, such as 512M or 2G", error);
    *target <<= bits;
    return true;
}

static bool store_duration(enum cli_kind kind, struct duration *target, const char *argument,
                           struct error *error)
{
    if (!duration_parse(argument, target, error))
        return false;
    int64_t amount = target->months ? target->months : target->nanoseconds;
    if (target->months && kind != CLI_KIND_WINDOW && kind != CLI_KIND_SHIFT)
        return refuse(argument, "has no fixed length; give it in days, as in 30d", error);
    if (kind == CLI_KIND_DELAY && amount < 0)
        return refuse(argument, "is negative", error);
    if ((kind == CLI_KIND_PERIOD || kind == CLI_KIND_WINDOW) && amount <= 0)
        return refuse(argument, "is not more than zero", error);
    return true;
}

bool command_check_path(const char *placeholder, const char *argument, struct error *error)
{
    static const char *const paths[] = {"FILE", "DIR", "MODEL", "TABLE"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (strcmp(placeholder, paths[i]) == 0)
            return url_check_is_path(slice_of(argument), error);
    return true;
}

bool command_check_is_local(const char *argument, const char *need, struct error *error)
{
    if (!storage_is_remote(argument))
        return true;
    return error_usage(error, "this cannot be on S3, because it needs %s; give a local path", need);
}

/* A run locks the path of one of these options, so that no other run changes it between the read
 * and the replacement. A table needs no lock. */
static bool needs_lock(const struct cli_option *option)
{
    static const char *const names[] = {"state", "into", "split"};
    if (option->argument && strcmp(option->argument, "TABLE") == 0)
        return false;
    for (size_t i = 0; command_takes_file(option) && i < COUNT_OF(names); i++)
        if (strcmp(option->name, names[i]) == 0)
            return true;
    return false;
}

bool command_store(struct command *command, const struct command_option *entry,
                   const char *argument, struct error *error)
{
    enum cli_kind kind = entry->option->kind;
    if (kind == CLI_KIND_FLAG) {
        *(bool *)entry->target = true;
        return true;
    }
    if (!command_check_path(entry->option->argument, argument, error))
        return false;
    if (needs_lock(entry->option) && !command_check_is_local(argument, "a lock", error))
        return false;
    /* The value is not shown, since it may hold a password, as that of efollow's -X does. */
    if (!command_takes_file(entry->option) && !utf8_valid(slice_of(argument)))
        return error_usage(error, "the value is not UTF-8");
    if (!*argument && (kind == CLI_KIND_TEXT || command_takes_file(entry->option)))
        return error_usage(error, "the value is empty");
    switch (kind) {
    case CLI_KIND_TEXT:
    case CLI_KIND_FILE:
        *(const char **)entry->target = argument;
        return true;
    case CLI_KIND_LIST:
        return store_list(&command->arena, entry->target, argument, error);
    case CLI_KIND_UNSPLIT_LIST:
        store_unsplit_list(&command->arena, entry->target, argument);
        return true;
    case CLI_KIND_FILES:
    case CLI_KIND_REPEATED:
        arena_append(&command->arena, entry->target, slice_of(argument));
        return true;
    case CLI_KIND_CHOICE:
        return store_choice(entry->option, entry->target, argument, error);
    case CLI_KIND_DELIMITER:
        return store_delimiter(entry->target, argument, error);
    case CLI_KIND_COUNT:
    case CLI_KIND_THREADS:
    case CLI_KIND_BYTES:
        return store_number(kind, entry->target, argument, error);
    default:
        return store_duration(kind, entry->target, argument, error);
    }
}
