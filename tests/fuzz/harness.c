#include "harness.h"

#include <sys/random.h>

#include "base/text/utf8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct arena arena;

/* Stands in for libc's, so that hash tables are seeded alike and a finding can be repeated. */
ssize_t getrandom(void *buffer, size_t length, unsigned flags)
{
    (void)flags;
    memset(buffer, 1, length);
    return (ssize_t)length;
}

/* Outside a test, cmocka otherwise exits without a word. */
__attribute__((constructor)) static void abort_on_failure(void)
{
    setenv("CMOCKA_TEST_ABORT", "1", true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = {(const char *)data, size}, choices = slice_take_line(&input);
    fuzz(choices, input);
    arena_release(&arena);
    return 0;
}

size_t choose(struct slice *choices, size_t count)
{
    if (!choices->size)
        return 0;
    unsigned char byte = (unsigned char)*choices->data;
    *choices = slice_from(*choices, 1);
    return (unsigned char)(byte >= 'a' ? byte - 'a' + 10 : byte - '0') % count;
}

const char *argument_of(struct slice text)
{
    return utf8_valid(text) && !memchr(text.data, '\0', text.size) ? arena_copy(&arena, text).data
                                                                   : NULL;
}

struct text_list list_of(const char *items)
{
    struct text_list list = {0};
    while (*items) {
        size_t size = strcspn(items, " ");
        arena_append(&arena, &list, arena_copy(&arena, (struct slice){items, size}));
        items += size + (items[size] != '\0');
    }
    return list;
}

const char *path_of(const char *name)
{
    return arena_copy(&arena, slice_of(scratch_path(name).text)).data;
}
