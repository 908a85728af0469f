/* The limits of control groups, read from a folder that is laid out as /proc and /sys are. */
#include <ftw.h>
#include <sys/stat.h>

#include "base/control_group.h"
#include "support.h"

#define MEMBERSHIP "proc/self/cgroup"
#define MOUNT "sys/fs/cgroup/"
#define V1_UNLIMITED "9223372036854771712\n"

/* Writes a file of the pretended machine, and makes the folders that lead to it. */
static void put(const char *name, const char *text)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/", scratch_path("machine").text);
    mkdir(buffer_text(&path), 0700);
    for (; *name; name++) {
        if (*name == '/')
            mkdir(buffer_text(&path), 0700);
        buffer_add_byte(&path, *name);
    }
    write_file(buffer_text(&path), slice_of(text));
    buffer_release(&path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int remove_machine(void **state)
{
    (void)state;
    return nftw(scratch_path("machine").text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void expect(uint64_t memory, uint64_t cores)
{
    assert_int_equal(control_group_memory(scratch_path("machine").text), memory);
    assert_int_equal(control_group_cores(scratch_path("machine").text), cores);
}

static void version_2_gives_the_tighter_of_max_and_high(void **state)
{
    (void)state;
    put(MEMBERSHIP, "0::/job\n");
    put(MOUNT "job/memory.max", "max\n");
    put(MOUNT "job/cpu.max", "max 100000\n");
    expect(UINT64_MAX, UINT64_MAX);
    put(MOUNT "job/memory.max", "8000000000\n");
    put(MOUNT "job/cpu.max", "150000 100000\n");
    expect(8000000000, 2);
    put(MOUNT "job/memory.high", "5000\n");
    expect(5000, 2);
}

static void version_1_finds_each_controller_in_its_own_group(void **state)
{
    (void)state;
    put(MEMBERSHIP, "5:cpuset:/other\n4:cpu,cpuacct:/a\n3:memory:/b\n0::/\n");
    put(MOUNT "cpu/other/cpu.cfs_quota_us", "1\n");
    put(MOUNT "cpu/other/cpu.cfs_period_us", "100000\n");
    put(MOUNT "cpu/a/cpu.cfs_quota_us", "-1\n");
    put(MOUNT "cpu/a/cpu.cfs_period_us", "100000\n");
    put(MOUNT "memory/b/memory.limit_in_bytes", "7000\n");
    expect(7000, UINT64_MAX);
    put(MOUNT "cpu/a/cpu.cfs_quota_us", "300000\n");
    expect(7000, 3);
}

static void a_limit_on_a_parent_alone_counts(void **state)
{
    (void)state;
    put(MEMBERSHIP, "0::/pod/job\n");
    put(MOUNT "pod/job/memory.max", "max\n");
    put(MOUNT "pod/memory.max", "6000\n");
    put(MOUNT "pod/cpu.max", "50000 100000\n");
    expect(6000, 1);

    put(MEMBERSHIP, "3:memory:/pod/job\n");
    put(MOUNT "memory/pod/job/memory.limit_in_bytes", V1_UNLIMITED);
    put(MOUNT "memory/pod/memory.limit_in_bytes", "4000\n");
    expect(4000, UINT64_MAX);
}

/* A container has its own group mounted as the root, under a path that is the host's. */
static void a_parent_that_a_container_cannot_see_counts(void **state)
{
    (void)state;
    put(MEMBERSHIP, "3:memory:/docker/abc\n");
    put(MOUNT "memory/memory.limit_in_bytes", V1_UNLIMITED);
    put(MOUNT "memory/memory.stat", "cache 1\nhierarchical_memory_limit 3000\n");
    expect(3000, UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(version_2_gives_the_tighter_of_max_and_high, remove_machine),
        cmocka_unit_test_teardown(version_1_finds_each_controller_in_its_own_group, remove_machine),
        cmocka_unit_test_teardown(a_limit_on_a_parent_alone_counts, remove_machine),
        cmocka_unit_test_teardown(a_parent_that_a_container_cannot_see_counts, remove_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
