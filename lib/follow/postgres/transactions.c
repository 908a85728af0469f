#include "follow/postgres/transactions.h"

#include <assert.h>

#include "base/bytes.h"
#include "follow/postgres/lsn.h"

void transactions_restart(struct transactions *transactions)
{
    transactions->sent = 0;
    transactions->is_open = false;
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
    if (transactions->is_open || !find_lsn(line, SLICE("\"lsn\":\""), &commit->start) ||
        !find_lsn(line, SLICE("\"nextlsn\":\""), &commit->end) || commit->end <= commit->start)
        return refuse_message(error);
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
    if (!transactions->line_count || !offer(transactions, line))
        return pass(transactions, transactions->commit.end, error);
    transactions->ready_has_commit = true;
    transactions->sent = transactions->commit.end;
    return true;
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
    if (!transactions->line_count)
        offer(transactions, buffer_slice(&transactions->begin));
    offer(transactions, line);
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
        *progress = (struct log_progress){.lsn = transactions->ready_commit.end};
}

void transactions_release(struct transactions *transactions)
{
    buffer_release(&transactions->begin);
    buffer_release(&transactions->ready);
}
