#include "support.h"

#include <fcntl.h>
#include <unistd.h>

static uint64_t random_state;
static char scratch_folder[128];

void random_seed(uint64_t round)
{
    const char *seed = getenv("ETIDE_TEST_SEED");
    random_state = (seed ? strtoull(seed, NULL, 10) << 32 : 0) + round;
}

uint64_t random_bits(void)
{
    random_state++;
    random_state *= UINT64_C(6364136223846793005);
    return hash_checksum((struct slice){(const char *)&random_state, sizeof random_state});
}

size_t random_below(size_t limit)
{
    return random_bits() % limit;
}

int64_t random_between(int64_t least, int64_t most)
{
    return (int64_t)((uint64_t)least + random_bits() % ((uint64_t)most - (uint64_t)least + 1));
}

static void remove_scratch_folder(void)
{
    rmdir(scratch_folder);
}

struct phrase scratch_path(const char *name)
{
    struct phrase path;
    if (!*scratch_folder) {
        const char *parent =
            access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm"; /* Where fsync is free. */
        snprintf(scratch_folder, sizeof scratch_folder, "%s/etide-test-XXXXXX", parent);
        assert_non_null(mkdtemp(scratch_folder));
        atexit(remove_scratch_folder);
    }
    snprintf(path.text, sizeof path.text, "%s/%s", scratch_folder, name);
    return path;
}

void write_file(const char *path, struct slice bytes)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(write(descriptor, bytes.data, bytes.size), bytes.size);
    close(descriptor);
}

void take_file(const char *path, struct buffer *out)
{
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return;
    for (ssize_t got; (got = read(descriptor, buffer_reserve(out, 4096), 4096)) > 0;)
        out->size += (size_t)got;
    close(descriptor);
    unlink(path);
}

static size_t warnings;

static void count_warning(struct reporter *reporter, const char *message)
{
    (void)reporter, (void)message;
    warnings++;
}

size_t warnings_so_far(void)
{
    return warnings;
}

static void ignore_progress(struct reporter *reporter, uint64_t records, uint64_t bytes)
{
    (void)reporter, (void)records, (void)bytes;
}

bool run_operator(struct settings settings, operator_opener *open, const void *config,
                  struct slice input, struct buffer *out)
{
    struct phrase input_path = scratch_path("input"), output_path = scratch_path("output");
    struct slice file = slice_of(input_path.text);
    struct reporter reporter = {count_warning, ignore_progress, NULL};
    struct error error = {0};
    struct job job;
    write_file(input_path.text, input);
    if (!settings.input.files.count)
        settings.input.files = (struct text_list){&file, 1};
    settings.output = output_path.text;
    settings.tool = settings.tool ? settings.tool : "test";
    bool done = job_init(&job, &settings, &reporter, &error) && job_run(&job, open, config, &error);
    job_release(&job);
    take_file(output_path.text, out);
    unlink(input_path.text);
    if (!done)
        buffer_printf(out, "failed: %s\n", error.message);
    return done;
}

void assert_same_text(struct buffer *expected, struct buffer *got, size_t round)
{
    if (slice_equal(buffer_slice(expected), buffer_slice(got)))
        return;
    const char *want = buffer_text(expected), *have = buffer_text(got);
    size_t line = 0;
    for (size_t at = 0; at < MIN(expected->size, got->size) && want[at] == have[at]; at++)
        line = want[at] == '\n' ? at + 1 : line;
    fail_msg("round %zu, byte %zu:\nexpected %.*s\n     got %.*s", round, line,
             (int)strcspn(want + line, "\n"), want + line, (int)strcspn(have + line, "\n"),
             have + line);
}
