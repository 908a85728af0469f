#include "follow/postgres/transactions.h"

#include <assert.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "follow/postgres/lsn.h"

void transactions_restart(struct transactions *transactions)
{
    transactions->sent = 0;
    transactions->is_open = false;
    transactions->passed = (struct landmark){0};
    transactions->special_values.pending.size = 0;
}

static bool refuse_message(struct error *error)
{
    return error_data(error, "the slot has sent something that is not format 2 of wal2json");
}

/* A begin has no text of the user's, so its members can be searched for. */
static bool find_lsn(struct slice begin, struct slice opening, uint64_t *lsn)
{
    const char *found = memmem(begin.data, begin.size, opening.data, opening.size);
    if (!found)
        return false;
    struct slice rest = slice_between(found + opening.size, slice_end(begin));
    const char *quote = memchr(rest.data, '"', rest.size);
    return quote && lsn_read(slice_between(rest.data, quote), lsn);
}

bool landmark_read(struct slice begin, struct landmark *landmark)
{
    /* 53 bits pass whole through any program that reads JSON. */
    landmark->checksum = (int64_t)(hash_checksum(begin) >> 11) | 1;
    return find_lsn(begin, SLICE("\"lsn\":\""), &landmark->lsn);
}

static struct landmark landmark_of(struct commit_place commit)
{
    return (struct landmark){commit.start, commit.checksum};
}

/* Notes that the stream has sent every commit before `lsn`. */
static bool pass(struct transactions *transactions, uint64_t lsn, struct error *error)
{
    const struct log_progress *progress = transactions->progress;
    if (progress->open_lines && lsn > progress->open_commit)
        return error_data(error,
                          "a batch ended within the transaction at %s, and the slot has not sent "
                          "the rest of it",
                          lsn_spell(progress->open_commit).text);
    transactions->sent = MAX(transactions->sent, lsn);
    return true;
}

static bool begin(struct transactions *transactions, struct slice line, struct error *error)
{
    struct commit_place *commit = &transactions->commit;
    struct landmark landmark;
    uint64_t end;
    if (transactions->is_open || !landmark_read(line, &landmark) ||
        !find_lsn(line, SLICE("\"nextlsn\":\""), &end) || end <= landmark.lsn)
        return refuse_message(error);
    *commit = (struct commit_place){landmark.lsn, end, landmark.checksum};
    if (commit->start < transactions->sent)
        return error_data(error, "the slot has sent the transaction at %s out of order",
                          lsn_spell(commit->start).text);
    transactions->is_open = true;
    transactions->line_count = 0;
    transactions->begin.size = 0;
    buffer_add(&transactions->begin, line);
    return pass(transactions, commit->start, error);
}

/* Makes the open transaction's next line ready, unless it has been taken before. */
static bool offer(struct transactions *transactions, struct slice line)
{
    const struct log_progress *progress = transactions->progress;
    uint64_t start = transactions->commit.start;
    transactions->line_count++;
    if (start < MAX(progress->lsn, progress->open_commit))
        return false;
    if (start == progress->open_commit && transactions->line_count <= progress->open_lines)
        return false;
    buffer_add(&transactions->ready, line);
    buffer_add_byte(&transactions->ready, '\n');
    transactions->ready_commit = transactions->commit;
    transactions->ready_has_commit = false;
    return true;
}

static bool commit(struct transactions *transactions, struct slice line, struct error *error)
{
    transactions->is_open = false;
    if (!transactions->line_count || !offer(transactions, line)) {
        transactions->passed = landmark_of(transactions->commit);
        return pass(transactions, transactions->commit.end, error);
    }
    transactions->ready_has_commit = true;
    transactions->sent = transactions->commit.end;
    return true;
}

static void offer_change(struct transactions *transactions, struct slice line)
{
    if (!transactions->line_count)
        offer(transactions, buffer_slice(&transactions->begin));
    bool is_exact = special_values_restore(&transactions->special_values, &line);
    if (!offer(transactions, line) || is_exact || transactions->inexact.size)
        return;
    /* What comes before the first list says where the change is, and has none of its values. */
    const char *list = memchr(line.data, '[', line.size);
    const char *comma = list ? memrchr(line.data, ',', (size_t)(list - line.data)) : NULL;
    buffer_add(&transactions->inexact, slice_between(line.data, comma ? comma : slice_end(line)));
    buffer_add_byte(&transactions->inexact, '}');
}

static bool take_line(struct transactions *transactions, struct slice line, struct error *error)
{
    const struct slice opening = SLICE("{\"action\":\"");
    if (line.size <= opening.size || !slice_starts_with(line, opening) ||
        memchr(line.data, '\n', line.size))
        return refuse_message(error);
    char action = line.data[opening.size];
    if (action == 'M')
        return true;
    if (action == 'B')
        return begin(transactions, line, error);
    if (!transactions->is_open)
        return refuse_message(error);
    if (action == 'C')
        return commit(transactions, line, error);
    offer_change(transactions, line);
    return true;
}

bool transactions_feed(struct transactions *transactions, struct slice message, struct error *error)
{
    assert(!transactions->ready.size);
    struct byte_reader reader = {.rest = message};
    uint64_t kind = bytes_take_number(&reader, 1);
    if (kind == 'w') {
        bytes_take(&reader, 3 * sizeof(uint64_t)); /* Two LSNs and the server's clock. */
        return take_line(transactions, reader.rest, error);
    }
    uint64_t sent = __builtin_bswap64(bytes_take_number(&reader, sizeof sent));
    bytes_take(&reader, sizeof(uint64_t)); /* The server's clock. */
    transactions->is_reply_wanted |= bytes_take_number(&reader, 1) != 0;
    if (kind != 'k' || reader.damaged)
        return refuse_message(error);
    return transactions->is_open ? true : pass(transactions, sent, error);
}

bool transactions_reach(struct transactions *transactions, uint64_t limit)
{
    struct log_progress *progress = transactions->progress;
    assert(!transactions->ready.size);
    if (progress->open_lines)
        return false;
    progress->lsn = MAX(progress->lsn, MIN(transactions->sent, limit));
    if (transactions->passed.lsn < progress->lsn && transactions->passed.lsn >= progress->last.lsn)
        progress->last = transactions->passed;
    return progress->lsn >= limit;
}

void transactions_take(struct transactions *transactions, size_t size)
{
    struct log_progress *progress = transactions->progress;
    struct buffer *ready = &transactions->ready;
    if (!size)
        return;
    for (struct slice taken = {ready->data, size}; taken.size; slice_take_line(&taken))
        progress->open_lines++;
    progress->open_commit = transactions->ready_commit.start;
    buffer_drop_front(ready, size);
    if (!ready->size && transactions->ready_has_commit)
        *progress = (struct log_progress){.lsn = transactions->ready_commit.end,
                                          .last = landmark_of(transactions->ready_commit)};
}

void transactions_release(struct transactions *transactions)
{
    buffer_release(&transactions->begin);
    buffer_release(&transactions->ready);
    special_values_release(&transactions->special_values);
    buffer_release(&transactions->inexact);
}
