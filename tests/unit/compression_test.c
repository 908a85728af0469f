/* Compressed streams and blocks. The samples come from each codec's own program. */
#include <snappy-c.h>
#include <unistd.h>

#include "base/bytes.h"
#include "format/parquet/compression.h"
#include "io/compression/block.h"
#include "io/compression/magic.h"
#include "pieces.h"
#include "support.h"

static const struct {
    const char *command;
    const struct codec *codec;
    size_t shortest_cut; /* Less of it is ordinary text. */
} programs[] = {{"gzip", &codec_gzip, 1},   {"zstd", &codec_zstd, 2}, {"pzstd", &codec_zstd, 4},
                {"bzip2", &codec_bzip2, 4}, {"xz -1", &codec_xz, 1},  {"lz4", &codec_lz4, 1}};

static struct buffer plain, stored, out;
static struct error error;

static void make_plain(size_t lines)
{
    plain.size = stored.size = 0;
    random_seed(lines);
    for (size_t i = 0; i < lines; i++)
        buffer_printf(&plain, "{\"id\":%zu,\"shop\":\"s%zu\"}\n", i, random_below(1000));
}

/* Appends what the program makes of `text`. */
static void add_compressed(const char *program, struct slice text, struct buffer *to)
{
    struct phrase path = scratch_path("plain");
    struct buffer command = {0};
    write_file(path.text, text);
    buffer_printf(&command, "%s -q -c '%s'", program, path.text);
    FILE *pipe = popen(buffer_text(&command), "r");
    assert_non_null(pipe);
    for (size_t size = 1; size; to->size += size)
        size = fread(buffer_reserve(to, BUFSIZ), 1, BUFSIZ, pipe);
    assert_int_equal(pclose(pipe), 0);
    unlink(path.text);
    buffer_release(&command);
}

static enum read_result read_back(struct slice bytes, size_t piece, size_t room)
{
    out.size = 0;
    return decompress_in_pieces(bytes, piece, room, SIZE_MAX, &out, &error);
}

static void streams_read_the_same_however_their_bytes_arrive(void **state)
{
    static const size_t sizes[][2] = {{1, 1 << 17}, {7, 8}, {1 << 20, 9}, {5000, 70000}};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        make_plain(7000);
        add_compressed(programs[i].command, (struct slice){plain.data, 100}, &stored);
        add_compressed(programs[i].command, SLICE(""), &stored);
        add_compressed(programs[i].command, slice_from(buffer_slice(&plain), 100), &stored);
        assert_true(compression_is_recognised((struct slice){stored.data, MAGIC_MOST_BYTES}));
        for (size_t j = 0; j < COUNT_OF(sizes); j++) {
            assert_int_equal(read_back(buffer_slice(&stored), sizes[j][0], sizes[j][1]), READ_END);
            assert_same_text(&plain, &out, i);
        }
    }
}

static void a_cut_at_any_byte_is_truncation(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        make_plain(20);
        add_compressed(programs[i].command, buffer_slice(&plain), &stored);
        size_t whole = stored.size;
        add_compressed(programs[i].command, buffer_slice(&plain), &stored);
        for (size_t size = programs[i].shortest_cut; size < stored.size; size++) {
            if (size == whole)
                continue;
            assert_int_equal(read_back((struct slice){stored.data, size}, 50, 100), READ_FAILED);
            assert_non_null(strstr(error.message, "is truncated"));
        }
    }
}

/* Some bytes mean nothing, such as gzip's time. A changed magic makes it another kind of file. */
static void a_changed_byte_never_gives_other_text(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        make_plain(20);
        add_compressed(programs[i].command, buffer_slice(&plain), &stored);
        for (size_t at = 0; at < stored.size; at++) {
            char bit = (char)(1 << random_below(8));
            stored.data[at] ^= bit;
            if (compression_is_recognised(buffer_slice(&stored)) &&
                read_back(buffer_slice(&stored), 50, 100) == READ_END)
                assert_same_text(&plain, &out, at);
            stored.data[at] ^= bit;
        }
    }
}

static void text_that_starts_like_a_magic_passes_through(void **state)
{
    static const char *const texts[] = {"",        "B",           "BZh",      "BZh,a\n1,2\n", "(",
                                        "BZh91\n", "BZh91AY&S\n", "P*M,n\n1", "(a)\n",        "P"};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_false(compression_is_recognised(slice_of(texts[i])));
        for (size_t piece = 1; piece < 12; piece++) {
            assert_int_equal(read_back(slice_of(texts[i]), piece, INPUT_LEAST_ROOM), READ_END);
            assert_string_equal(buffer_text(&out), texts[i]);
        }
    }
}

static void a_block_has_just_the_size_that_is_said_or_allowed(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        const struct codec *codec = programs[i].codec;
        make_plain(5000);
        add_compressed(programs[i].command, (struct slice){plain.data, 100}, &stored);
        add_compressed(programs[i].command, slice_from(buffer_slice(&plain), 100), &stored);
        struct slice whole = buffer_slice(&stored), cut = {stored.data, stored.size - 1};
        assert_true(codec_load(codec, &error));
        buffer_release(&out);
        assert_int_equal(block_decompress_unsized(codec, cut, plain.size, &out), BLOCK_DAMAGED);
        assert_int_equal(block_decompress_unsized(codec, whole, plain.size - 1, &out),
                         BLOCK_TOO_LARGE);
        assert_int_equal(block_decompress_unsized(codec, whole, plain.size, &out), BLOCK_WHOLE);
        assert_same_text(&plain, &out, i);
        if (!codec->most_ratio)
            continue;
        buffer_release(&out);
        assert_false(block_decompress(codec, whole, plain.size - 1, &out));
        assert_false(block_decompress(codec, whole, plain.size + 1, &out));
        assert_true(block_decompress(codec, whole, plain.size, &out));
        assert_same_text(&plain, &out, i);
    }
}

static void put_big_endian(struct buffer *to, size_t number)
{
    bytes_put_number(to, __builtin_bswap32((uint32_t)number), 4);
}

/* lz4's legacy format is a magic, a size and one bare block. */
static void add_lz4_block(struct slice text, bool is_sized)
{
    struct buffer legacy = {0};
    add_compressed("lz4 -l", text, &legacy);
    struct slice block = slice_from(buffer_slice(&legacy), 8);
    if (is_sized)
        put_big_endian(&stored, block.size);
    buffer_add(&stored, block);
    buffer_release(&legacy);
}

static void assert_page_is_plain(enum parquet_codec codec)
{
    out.size = 0;
    assert_false(page_decompress(codec, buffer_slice(&stored), plain.size + 1, &out, &error));
    assert_false(page_decompress(codec, (struct slice){stored.data, stored.size - 1}, plain.size,
                                 &out, &error));
    assert_true(page_decompress(codec, buffer_slice(&stored), plain.size, &out, &error));
    assert_same_text(&plain, &out, codec);
    stored.size = 0;
}

static void an_lz4_page_may_be_bare_or_in_either_framing(void **state)
{
    (void)state;
    make_plain(300);
    add_lz4_block(buffer_slice(&plain), false);
    assert_page_is_plain(CODEC_LZ4_RAW);
    add_lz4_block(buffer_slice(&plain), false);
    assert_page_is_plain(CODEC_LZ4);
    add_compressed("lz4", buffer_slice(&plain), &stored);
    assert_page_is_plain(CODEC_LZ4);

    /* Hadoop's: a run of one block, and then a run of two. */
    put_big_endian(&stored, 1000);
    add_lz4_block((struct slice){plain.data, 1000}, true);
    put_big_endian(&stored, plain.size - 1000);
    add_lz4_block((struct slice){plain.data + 1000, 2000}, true);
    add_lz4_block(slice_from(buffer_slice(&plain), 3000), true);
    assert_page_is_plain(CODEC_LZ4);
}

/* Literals and repeats of all lengths, some of which overlap themselves. */
static void make_repetitive(size_t size)
{
    plain.size = stored.size = 0;
    while (plain.size < size) {
        size_t length = 1 + random_below(random_chance(8) ? 300 : 12);
        size_t reach = random_chance(2) ? MIN(plain.size, 20) : plain.size;
        size_t distance = reach && !random_chance(3) ? 1 + random_below(reach) : 0;
        while (length--)
            buffer_add_byte(
                &plain, (char)(distance ? plain.data[plain.size - distance] : (char)random_bits()));
    }
}

/* Each side has just the room that it needs, so that a sanitizer sees any step beyond. */
static void assert_snappy_is_read_as_by_its_library(size_t size)
{
    static __typeof__(snappy_uncompress) *decompress;
    static const struct library_function functions[] = {{"snappy_uncompress", &decompress}, {0}};
    static struct library library = {
        .file = "libsnappy.so.1", .package = "libsnappy1v5", .functions = functions};
    assert_true(library_load(&library, &error));
    char *from = memcpy(memory_alloc(stored.size), stored.data, stored.size);
    char *ours = memory_alloc(size), *theirs = memory_alloc(size);
    size_t written = size;
    bool is_sound = decompress(from, stored.size, theirs, &written) == SNAPPY_OK && written == size;
    assert_int_equal(codec_snappy.fill(NULL, (struct slice){from, stored.size}, ours, size),
                     is_sound);
    if (is_sound)
        assert_memory_equal(ours, theirs, size);
    memory_free(from);
    memory_free(ours);
    memory_free(theirs);
}

static void snappy_is_read_as_by_its_library_even_when_damaged(void **state)
{
    (void)state;
    assert_true(codec_load(&codec_snappy, &error));
    for (size_t round = 0; round < 400; round++) {
        random_seed(round);
        make_repetitive(1 + random_below(round % 50 ? 3000 : 100000));
        codec_snappy.compress(buffer_slice(&plain), &stored);
        assert_snappy_is_read_as_by_its_library(plain.size);
        for (size_t i = 0; i < 20; i++) {
            char *at = &stored.data[random_below(stored.size)], before = *at;
            *at = (char)random_bits();
            assert_snappy_is_read_as_by_its_library(plain.size);
            *at = before;
        }
        stored.size = random_below(stored.size);
        assert_snappy_is_read_as_by_its_library(plain.size);
    }
    /* The library never writes a distance in four bytes. */
    out.size = 0;
    assert_true(block_decompress(&codec_snappy, SLICE("\5\4ab\13\2\0\0\0"), 5, &out));
    assert_string_equal(buffer_text(&out), "ababa");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_read_the_same_however_their_bytes_arrive),
        cmocka_unit_test(a_cut_at_any_byte_is_truncation),
        cmocka_unit_test(a_changed_byte_never_gives_other_text),
        cmocka_unit_test(text_that_starts_like_a_magic_passes_through),
        cmocka_unit_test(a_block_has_just_the_size_that_is_said_or_allowed),
        cmocka_unit_test(snappy_is_read_as_by_its_library_even_when_damaged),
        cmocka_unit_test(an_lz4_page_may_be_bare_or_in_either_framing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
