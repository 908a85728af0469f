/* What efollow's PostgreSQL source parses: a stream's messages, a stored position, a timeline's
 * history and wal2json's warnings. No connection is made. */
#include "follow/postgres/catalog.h"
#include "follow/postgres/lsn.h"
#include "follow/postgres/position.h"
#include "harness.h"

/* A line of JSON stands for a message with that change, one that starts with an s for a notice, and
 * any other line is the message itself. */
static bool feed_line(struct transactions *transactions, struct slice line)
{
    struct buffer message = {0};
    if (slice_starts_with(line, SLICE("s"))) {
        special_values_hear(&transactions->special_values, line);
        return true;
    }
    if (slice_starts_with(line, SLICE("{")))
        buffer_repeat(&message, 'w', 1 + 3 * sizeof(uint64_t));
    buffer_add(&message, line);
    bool is_fed = transactions_feed(transactions, buffer_slice(&message), &(struct error){0});
    buffer_release(&message);
    return is_fed;
}

/* Appends at most that many lines of a stream that starts over. The progress never goes back. */
static void take_lines(struct log_progress *progress, struct slice stream, size_t most,
                       struct buffer *out)
{
    struct transactions transactions = {.progress = progress};
    while (most) {
        uint64_t before = progress->lsn;
        struct slice ready = buffer_slice(&transactions.ready);
        if (ready.size) {
            struct slice line = slice_take_line(&ready);
            line.size++;
            buffer_add(out, line);
            transactions_take(&transactions, line.size);
            most--;
        } else if (!stream.size || !feed_line(&transactions, slice_take_line(&stream))) {
            break;
        }
        assert_true(progress->lsn >= before);
    }
    transactions_release(&transactions);
}

/* A stream that is cut after any line and sent again gives each line once. */
static void try_stream(struct slice input)
{
    struct buffer whole = {0}, cut = {0};
    struct log_progress first = {.lsn = 1}, second = {.lsn = 1};
    take_lines(&first, input, SIZE_MAX, &whole);
    take_lines(&second, input, input.size % 7, &cut);
    take_lines(&second, input, SIZE_MAX, &cut);
    assert_true(slice_equal(buffer_slice(&whole), buffer_slice(&cut)));
    buffer_release(&whole);
    buffer_release(&cut);
}

static void try_position(struct slice input)
{
    struct slot_position first, second;
    json_t *tree = json_loadb(input.data, input.size, 0, NULL);
    if (slot_position_read(&first, tree)) {
        json_t *written = slot_position_write(&first);
        assert_true(slot_position_read(&second, written));
        json_t *again = slot_position_write(&second);
        assert_true(json_equal(written, again));
        json_decref(written);
        json_decref(again);
        slot_position_release(&second);
    }
    slot_position_release(&first);
    json_decref(tree);
}

static void try_history(struct slice input)
{
    uint64_t end = lsn_of_timeline_end(input, 2), again;
    assert_true(lsn_read(slice_of(lsn_spell(end).text), &again));
    assert_int_equal(end, again);
}

static void try_warning(struct slice input)
{
    const char *warning = argument_of(input);
    struct buffer label = {0};
    if (warning && catalog_is_gap(warning))
        catalog_add_gap_label(&label, warning);
    assert_true(label.size <= 2 * input.size);
    buffer_release(&label);
}

void fuzz(struct slice choices, struct slice input)
{
    static void (*const tries[])(struct slice) = {try_stream, try_position, try_history,
                                                  try_warning};
    CHOOSE(&choices, tries)(input);
}
