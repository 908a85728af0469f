/* This CPU's vector kernels against the portable ones, and those against their definitions. */
#include "support.h"

#include "base/word.h"
#include "format/kernels.h"

enum {
    CHUNKS = 5,
    SIZE = CHUNKS * 64
};

struct marks {
    uint64_t stops[CHUNKS];
    struct csv_masks masks[CHUNKS];
    uint32_t positions[SIZE + 8];
    size_t count;
};

static void run_kernels(const struct kernels *kernels, const char *text, char delimiter,
                        struct marks *marks)
{
    kernels->json_stops(text, CHUNKS, marks->stops);
    kernels->csv_masks(text, CHUNKS, delimiter, '\n', marks->masks);
    marks->count = kernels->list_bits(marks->stops, CHUNKS, marks->positions);
}

/* Any bytes, at any alignment, from nearly all plain to nearly all special. */
static const char *random_text(size_t round, char *delimiter)
{
    static char bytes[SIZE + 64];
    random_seed(round);
    size_t rarity = 1 + random_below(30);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(!random_chance(rarity) ? 'x'
                          : random_chance(2)     ? (int)random_below(256)
                                                 : "\"\\,;\t|\n\x1F "[random_below(9)]);
    *delimiter = ",;\t|"[random_below(4)];
    return bytes + random_below(64);
}

static void portable_kernels_mark_exactly_the_bytes_defined(void **state)
{
    (void)state;
    for (size_t round = 0; round < 1000; round++) {
        struct marks marks;
        char delimiter;
        const char *text = random_text(round, &delimiter);
        size_t listed = 0;
        run_kernels(kernels_for(INSTRUCTIONS_PORTABLE), text, delimiter, &marks);
        for (size_t i = 0; i < SIZE; i++) {
            unsigned char byte = (unsigned char)text[i];
            bool stops = byte == '"' || byte == '\\' || byte < 0x20 || byte >= 0x80;
            assert_int_equal(marks.stops[i / 64] >> i % 64 & 1, stops);
            assert_int_equal(marks.masks[i / 64].quotes >> i % 64 & 1, byte == '"');
            assert_int_equal(marks.masks[i / 64].delimiters >> i % 64 & 1, text[i] == delimiter);
            assert_int_equal(marks.masks[i / 64].newlines >> i % 64 & 1, byte == '\n');
            assert_int_equal(marks.masks[i / 64].non_ascii >> i % 64 & 1, byte >= 0x80);
            if (stops)
                assert_int_equal(marks.positions[listed++], i);
        }
        assert_int_equal(marks.count, listed);
        uint32_t few[COUNT_OF(marks.positions)];
        assert_int_equal(kernels_list_few_bits(marks.stops, CHUNKS, few), listed);
        assert_memory_equal(few, marks.positions, listed * sizeof *few);
    }
}

static void vector_kernels_equal_the_portable_ones(void **state)
{
    (void)state;
    if (machine_instructions() == INSTRUCTIONS_PORTABLE)
        skip();
    assert_ptr_not_equal(kernels_for(machine_instructions()), kernels_for(INSTRUCTIONS_PORTABLE));
    for (size_t round = 0; round < 5000; round++) {
        struct marks portable, vector;
        char delimiter;
        const char *text = random_text(round, &delimiter);
        run_kernels(kernels_for(INSTRUCTIONS_PORTABLE), text, delimiter, &portable);
        run_kernels(kernels_for(machine_instructions()), text, delimiter, &vector);
        assert_memory_equal(portable.stops, vector.stops, sizeof portable.stops);
        assert_memory_equal(portable.masks, vector.masks, sizeof portable.masks);
        assert_int_equal(portable.count, vector.count);
        assert_memory_equal(portable.positions, vector.positions,
                            portable.count * sizeof *portable.positions);
    }
}

static void every_kernel_finds_the_lines_that_a_loop_does(void **state)
{
    (void)state;
    for (size_t round = 0; round < 2000; round++) {
        char text[1000 + SCAN_PADDING];
        const char *starts[65];
        random_seed(round);
        size_t size = 1 + random_below(999), length = 1 + random_below(200),
               most = 1 + random_below(64);
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = i == size || random_chance(length) ? '\n' : 'x';
        const struct kernels *kernels =
            kernels_for(round % 4 ? machine_instructions() : INSTRUCTIONS_PORTABLE);
        size_t count = kernels->find_lines(text, text + size, most, starts), line = 0;
        const char *at = text;
        for (; line < most && at < text + size; line++) {
            assert_ptr_equal(starts[line], at);
            while (*at++ != '\n')
                continue;
        }
        assert_int_equal(count, line);
        assert_ptr_equal(starts[count], at);
    }
}

/* Each text has an allocation of its own size, so the sanitizer sees a read past it. */
static void a_search_by_words_finds_what_memchr_does(void **state)
{
    (void)state;
    for (size_t round = 0; round < 5000; round++) {
        char delimiter;
        const char *source = random_text(round, &delimiter);
        size_t size = 1 + random_below(40);
        char *text = memcpy(memory_alloc(size), source, size), *end = text + size;
        char wanted = (char)(random_chance(8) ? 0 : source[random_below(50)]);
        for (const char *at = text; at <= end; at++) {
            const char *found = memchr(at, wanted, (size_t)(end - at));
            assert_ptr_equal(word_find(at, end, word_bytes_equal, wanted), found ? found : end);
        }
        memory_free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(portable_kernels_mark_exactly_the_bytes_defined),
        cmocka_unit_test(vector_kernels_equal_the_portable_ones),
        cmocka_unit_test(every_kernel_finds_the_lines_that_a_loop_does),
        cmocka_unit_test(a_search_by_words_finds_what_memchr_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
