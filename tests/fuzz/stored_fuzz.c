/* What users store: state, a table's _etide, `_partial` values and esalt's plans. Checksums are
 * made right, so that the bodies are read, and then the operator runs on with what it has loaded.
 */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/base64.h"
#include "ops/into/into.h"
#include "ops/join/join.h"
#include "ops/over/over.h"
#include "ops/salt/salt.h"
#include "ops/upsert/dedup.h"
#include "ops/watermark/marker.h"
#include "ops/window/window.h"
#include "store/segment_files.h"
#include "trial.h"

#define SECONDS(count) \
    { \
        .given = true, .nanoseconds = (count)*SECOND \
    }
#define CLICK(id, time, user) \
    "{\"id\":" #id ",\"ts\":\"2026-03-02T09:" time "Z\",\"user\":\"" user \
    "\",\"shop\":\"south\",\"page\":\"/\",\"amount\":1.50}\n"
#define CHANGE(action, lsn, rest) \
    "{\"action\":\"" action "\",\"xid\":9,\"lsn\":\"0/" lsn \
    "\",\"timestamp\":\"2026-03-02 10:00:00+00\"" rest "}\n"
#define CUSTOMER(part, id) \
    ",\"schema\":\"public\",\"table\":\"customers\",\"" part "\":[{\"name\":\"id\",\"value\":" #id \
    "}]"

static const char clicks[] =
    CLICK(1, "00:03", "u2") CLICK(2, "00:25", "u1") CLICK(3, "02:10", "u2") CLICK(4, "04:00", "u9");
static const char changes[] = CHANGE("B", "2000", "") CHANGE("U", "2010", CUSTOMER("columns", 1))
    CHANGE("D", "2020", CUSTOMER("identity", 2)) CHANGE("C", "2030", "");
static const char every_aggregate[] =
    "count sum:amount min:amount max:ts mean:amount stddev:amount first:page last:page "
    "distinct:page p95:amount collect:id";
static const char every_call[] =
    "a=arg_max(page,amount) b=bool_or(amount>50) d=approx_count_distinct(page) "
    "q=approx_quantile(amount,0.9) r=increase(amount)/count(*)filter(id>1)";

/* Takes the bytes up to the next mark, and the mark. */
static struct slice take_to_mark(struct slice *bytes)
{
    const struct slice mark = SLICE("\n--segment--\n");
    const char *end = memmem(bytes->data, bytes->size, mark.data, mark.size);
    struct slice file = end ? slice_between(bytes->data, end) : *bytes;
    *bytes = slice_from(*bytes, MIN(file.size + mark.size, bytes->size));
    return file;
}

static void write_segments(const char *folder, const char *state_path, struct slice bytes)
{
    struct buffer ids = {0};
    struct arena arena = {0};
    state_file_list_segments(state_path, &ids);
    for (size_t at = 0; at < ids.size && bytes.size; at += sizeof(uint64_t))
        write_file(segment_files_path(folder, load_word(ids.data + at), &arena),
                   take_to_mark(&bytes));
    buffer_release(&ids);
    arena_release(&arena);
}

/* `stored` is the state of batch 1, less its checksum, and then any segments, each after a mark. A
 * batch that has read all of that and succeeds must save a state that the next can read. */
static void resume(struct settings settings, operator_opener *open, const void *config,
                   struct state_config *state, struct slice stored, const char *input)
{
    static const char *const files[] = {"state/batch-1.state", "state/batch-2.state",
                                        "state/batch-3.state"};
    struct buffer file = {0};
    struct slice bytes = take_to_mark(&stored);
    uint64_t checksum = hash_checksum(bytes);
    buffer_add(&file, bytes);
    buffer_add(&file, (struct slice){(const char *)&checksum, sizeof checksum});
    state->folder = path_of("state");
    state->batch = "2";
    assert_int_equal(mkdir(state->folder, 0700), 0);
    write_file(path_of(files[0]), buffer_slice(&file));
    write_segments(state->folder, path_of(files[0]), stored);
    setenv("ETIDE_SEGMENT_BLOCK", stored.size ? "64" : "", true);
    if (trial_run(settings, open, config, slice_of(input))) {
        state->batch = "3";
        settings.rejects = NULL;
        file.size = 0;
        if (!run_operator(settings, open, config, SLICE("\n"), &file) && !stored.size)
            assert_null(strstr(buffer_text(&file), "state is damaged"));
    }
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(path_of(files[i]));
    segment_files_sweep(state->folder);
    assert_int_equal(rmdir(state->folder), 0);
    buffer_release(&file);
}

static void resume_window(struct slice choices, struct settings settings, struct slice bytes)
{
    const struct window_config configs[] = {
        {.session = SECONDS(20),
         .watermark.source = "shop",
         .aggregates = list_of("count median:amount last:page")},
        {.tumble = SECONDS(60), .lateness = SECONDS(60), .aggregates = list_of(every_aggregate)},
        {.slide = SECONDS(60), .every = SECONDS(20), .watermark.max_jump = SECONDS(3600)},
        {.session = SECONDS(20), .lateness = SECONDS(60), .early = SECONDS(10)},
        {.tumble = SECONDS(60), .aggregates = list_of(every_call)},
    };
    struct window_config config = CHOOSE(&choices, configs);
    config.keys = list_of("user");
    config.watermark.time = "ts";
    config.watermark.delay = (struct duration)SECONDS(30);
    config.late.most = "9";
    config.state.flush = !choose(&choices, 2);
    settings.tool = "ewindow";
    resume(settings, window_open, &config, &config.state, bytes, clicks);
}

static void resume_marker(struct slice choices, struct settings settings, struct slice bytes)
{
    struct marker_config config = {
        .watermark = {.time = "ts", .delay = SECONDS(30)}, .sort = true, .behind = "/dev/null"};
    config.state.flush = !choose(&choices, 2);
    settings.tool = "ewatermark";
    settings.input_zone = "Europe/Paris";
    settings.ambiguous = AMBIGUOUS_INFER;
    resume(settings, marker_open, &config, &config.state, bytes,
           "{\"ts\":\"2026-10-25 02:20\"}\n{\"ts\":\"2026-10-25 03:00\"}\n");
}

static void resume_dedup(struct slice choices, struct settings settings, struct slice bytes)
{
    const struct dedup_config configs[] = {
        {.merge = MERGE_AGGREGATE, .order = list_of("ts"), .aggregates = list_of("sum:amount")},
        {.merge = MERGE_PARTIAL, .order = list_of("ts"), .groups = list_of("id:page")},
        {.merge = MERGE_FIRST, .time = "ts", .within = SECONDS(60)},
        {.time = "ts", .journal.scd2 = true},
        {.order = list_of("id"), .time = "ts", .journal.history = true},
    };
    struct dedup_config config = CHOOSE(&choices, configs);
    config.keys = list_of("user");
    settings.tool = "ededup-upsert";
    resume(settings, dedup_open, &config, &config.state, bytes, clicks);
}

static void resume_cdc(struct slice choices, struct settings settings, struct slice bytes)
{
    static const struct journal_config journals[] = {{0}, {.scd2 = true}, {.history = true}};
    struct cdc_config config = {.table = "customers", .journal = CHOOSE(&choices, journals)};
    settings.tool = "ecdc-apply";
    resume(settings, cdc_open, &config, &config.state, bytes, changes);
}

static void write_ledger_file(const char *name, struct slice bytes)
{
    struct buffer path = {0}, sealed = {0};
    buffer_printf(&path, "%s/%s", path_of("table/_etide"), name);
    buffer_add(&sealed, bytes);
    codec_seal(&sealed);
    write_file(buffer_text(&path), buffer_slice(&sealed));
    buffer_release(&path);
    buffer_release(&sealed);
}

/* `bytes` is the head of run 1 of --into, and then its other files, each after a mark and less its
 * checksum. The log has marks around its transactions, or else needs stamps. */
static void resume_into(struct slice choices, struct settings settings, struct slice bytes)
{
    static const char *const logs[] = {
        CHANGE("C", "1F00", "") CHANGE("B", "2000", "") CHANGE("I", "2010", CUSTOMER("columns", 1))
            CHANGE("C", "2030", ""),
        CHANGE("I", "2010", CUSTOMER("columns", 1)) CHANGE("D", "2020", CUSTOMER("identity", 2))};
    struct into_config config = {.cdc.keys = list_of("id"), .table.folder = path_of("table")};
    assert_int_equal(mkdir(config.table.folder, 0700), 0);
    assert_int_equal(mkdir(path_of("table/_etide"), 0700), 0);
    write_ledger_file("start", SLICE("\1"));
    for (int index = 0; bytes.size && index < 4; index++) {
        char name[16];
        snprintf(name, sizeof name, "1-%d", index);
        write_ledger_file(name, take_to_mark(&bytes));
    }
    settings.tool = "ecdc-apply";
    settings.format = 0;
    trial_run(settings, into_open, &config, slice_of(CHOOSE(&choices, logs)));
    remove_folder(config.table.folder);
}

static void resume_join(struct slice choices, struct settings settings, struct slice bytes)
{
    bool is_asof = choose(&choices, 2);
    struct join_config config = {.right.files = list_of(path_of("right")),
                                 .keys = list_of("user"),
                                 .time = "ts",
                                 .delay = SECONDS(30),
                                 .late.most = "100%",
                                 .state.flush = !choose(&choices, 2)};
    if (is_asof) {
        config.direction = DIRECTION_NEAREST;
        config.strict = true;
    } else {
        config.between = "1s,20s";
        config.how = HOW_FULL;
    }
    settings.tool = is_asof ? "easof-join" : "ejoin";
    write_file(path_of("right"), slice_of(clicks));
    resume(settings, is_asof ? asof_join_open : equality_join_open, &config, &config.state, bytes,
           clicks);
    unlink(path_of("right"));
}

static void resume_over(struct slice choices, struct settings settings, struct slice bytes)
{
    const struct over_config configs[] = {
        {.ranges = list_of("20s 1m"), .aggregates = list_of(every_aggregate)},
        {.rows = "3", .aggregates = list_of("increase:id gap=id-lag(id) e=ewma(amount,0.5)")},
        {.aggregates = list_of("max:page stddev:amount collect:id distinct:page")},
    };
    struct over_config config = CHOOSE(&choices, configs);
    config.keys = list_of("user");
    config.watermark.time = "ts";
    config.watermark.delay = (struct duration)SECONDS(30);
    config.late.most = "9";
    config.state.flush = !choose(&choices, 2);
    settings.tool = "eover";
    resume(settings, over_open, &config, &config.state, bytes, clicks);
}

/* `bytes` is a value before its checksum and base64. Two rows have it, so that it is merged. */
static void combine(struct slice choices, struct settings settings, struct slice bytes)
{
    struct window_config config = {.combine = true, .partial = choose(&choices, 2)};
    struct buffer sealed = {0}, rows = {0};
    buffer_add(&sealed, bytes);
    codec_seal(&sealed);
    for (int row = 0; row < 2; row++) {
        buffer_add(&rows, SLICE("{\"shop\":\"south\",\"_partial\":\"v1:"));
        base64_encode(&rows, buffer_slice(&sealed));
        buffer_add(&rows, SLICE("\"}\n"));
    }
    trial_run(settings, window_open, &config, buffer_slice(&rows));
    buffer_release(&sealed);
    buffer_release(&rows);
}

static void follow_plan(struct slice choices, struct settings settings, struct slice bytes)
{
    struct salt_config config = {.plan = path_of("plan"), .replicate = choose(&choices, 2)};
    write_file(config.plan, bytes);
    trial_run(settings, salt_open, &config,
              SLICE("{\"a\":\"hot\",\"b\":\"\\u0000\\u0001\\u00e9\"}\n{\"b\":\"\"}\n{\"a\":1}\n"));
    unlink(config.plan);
}

void fuzz(struct slice choices, struct slice input)
{
    static void (*const readers[])(struct slice, struct settings, struct slice) = {
        resume_window, resume_dedup, resume_cdc,    combine,    follow_plan,
        resume_join,   resume_over,  resume_marker, resume_into};
    size_t reader = choose(&choices, COUNT_OF(readers));
    struct settings settings = trial_settings(&choices);
    readers[reader](choices, settings, input);
}
