#include "ops/cdc/stamp.h"

#include <assert.h>

enum {
    MOST_STAMPS = 8,
    HAS_SOURCE = 1 << 15 /* Among the stored flags: the commit and server are there. */
};

/* How a stamp is stored. The source may follow it, and then the position does. */
struct __attribute__((packed)) stored_stamp {
    uint16_t flags, snapshot;
    uint8_t position_size;
    int64_t time;
    uint32_t transaction, print;
};

struct __attribute__((packed)) stored_source {
    uint64_t commit;
    uint32_t server;
};

void stamp_put(struct buffer *out, const struct stamp *stamp)
{
    assert(stamp->position.size <= STAMP_MOST_POSITION);
    bool has_source = stamp->commit || stamp->server;
    struct stored_stamp head = {.flags = stamp->flags | (has_source ? HAS_SOURCE : 0),
                                .snapshot = stamp->snapshot,
                                .position_size = (uint8_t)stamp->position.size,
                                .time = stamp->time,
                                .transaction = stamp->transaction,
                                .print = stamp->print};
    struct stored_source source = {stamp->commit, stamp->server};
    char *start = buffer_reserve(out, sizeof head + sizeof source + stamp->position.size);
    char *at = mempcpy(start, &head, sizeof head);
    if (has_source)
        at = mempcpy(at, &source, sizeof source);
    out->size += (size_t)(slice_copy(at, stamp->position) - start);
}

size_t stamp_size(const struct stamp *stamp)
{
    size_t source_size = stamp->commit || stamp->server ? sizeof(struct stored_source) : 0;
    return sizeof(struct stored_stamp) + source_size + stamp->position.size;
}

ALWAYS_INLINE bool take(struct slice *list, struct stamp *stamp)
{
    struct stored_stamp head;
    struct stored_source source = {0};
    if (list->size < sizeof head)
        return false;
    memcpy(&head, list->data, sizeof head);
    size_t size = sizeof head + (head.flags & HAS_SOURCE ? sizeof source : 0);
    if (list->size < size + head.position_size)
        return false;
    if (head.flags & HAS_SOURCE)
        memcpy(&source, list->data + sizeof head, sizeof source);
    *stamp = (struct stamp){.position = {list->data + size, head.position_size},
                            .time = head.time,
                            .commit = source.commit,
                            .server = source.server,
                            .transaction = head.transaction,
                            .print = head.print,
                            .snapshot = head.snapshot,
                            .flags = head.flags & ~HAS_SOURCE};
    *list = slice_from(*list, size + head.position_size);
    return true;
}

bool stamp_take(struct slice *list, struct stamp *stamp)
{
    return take(list, stamp);
}

void stamp_of_change(struct stamp *stamp, const struct change *change, struct slice place,
                     bool is_framed)
{
    if (is_framed || change->flags & CHANGE_BY_TIME) {
        *stamp = (struct stamp){
            .position = place, .time = TIME_MIN, .flags = is_framed ? 0 : STAMP_BY_TIME};
        return;
    }
    *stamp = (struct stamp){.position = place,
                            .time = change->time,
                            .commit = change->evidence.commit,
                            .server = change->evidence.server,
                            .transaction = change_hash(change->transaction, 0),
                            .flags = (change->flags & CHANGE_SNAPSHOT ? STAMP_SNAPSHOT : 0) |
                                     (change->flags & CHANGE_INTERLEAVES ? STAMP_INTERLEAVES : 0) |
                                     (change->flags & CHANGE_NUMBERED ? STAMP_NUMBERED : 0) |
                                     (change->flags & CHANGE_IN_BINLOG ? STAMP_IN_BINLOG : 0)};
    if (stamp_is_placed(stamp) || change->message.topic)
        stamp->print = change->print ? change->print : change_print(change);
}

struct stamp stamp_of_message(const struct message *message, uint32_t print)
{
    return (struct stamp){.position = SLICE(""),
                          .time = message->time,
                          .commit = message->offset + 1,
                          .server = message->partition,
                          .print = print,
                          .flags = STAMP_MESSAGE | STAMP_NUMBERED};
}

struct stamp stamp_of_old_version(struct slice version, bool by_time)
{
    static const uint16_t ranks[] = {STAMP_SNAPSHOT, STAMP_DELETES, 0};
    struct stamp stamp = {.position = version, .time = TIME_MIN, .flags = STAMP_BY_TIME};
    if (!by_time && version.size >= 2) {
        stamp.flags = ranks[(uint8_t)version.data[version.size - 1] % COUNT_OF(ranks)];
        stamp.position.size -= 2;
    }
    stamp.position.size = MIN(stamp.position.size, STAMP_MOST_POSITION);
    return stamp;
}

/* Comparing two stamps */

/* How a change stands to a stamp that is held. Those after AT_SAME_PLACE are not covered by it. */
enum relation {
    COVERED,
    AT_SAME_PLACE,
    AHEAD,
    LATER_BUT_LOWER, /* Only its time is ahead. */
    ELSEWHERE,       /* Their positions do not compare. */
    RESENT,          /* The same GTID in another binlog file, where it has other positions. */
};

static inline bool both_have_times(const struct stamp *a, const struct stamp *b)
{
    return a->time != TIME_MIN && b->time != TIME_MIN;
}

static inline bool is_earlier(const struct stamp *a, const struct stamp *b)
{
    return both_have_times(a, b) && a->time < b->time;
}

static inline bool on_other_servers(const struct stamp *a, const struct stamp *b)
{
    return a->server && b->server && a->server != b->server;
}

static inline bool both_are_numbered(const struct stamp *a, const struct stamp *b)
{
    return a->flags & b->flags & STAMP_NUMBERED;
}

static inline bool in_one_transaction(const struct stamp *a, const struct stamp *b)
{
    return a->transaction && a->transaction == b->transaction;
}

static inline int compare_places(const struct stamp *a, const struct stamp *b)
{
    /* One from state of format 1 has no flag for a binlog, and no print to settle a tie. */
    if (LIKELY(!(a->flags & b->flags & STAMP_IN_BINLOG)))
        return slice_compare(a->position, b->position);
    return slice_compare(stamp_place(a), stamp_place(b));
}

static inline bool in_other_files(const struct stamp *a, const struct stamp *b)
{
    return !slice_equal(position_first_number(a->position), position_first_number(b->position));
}

bool stamp_same_place(const struct stamp *a, const struct stamp *b)
{
    if (compare_places(a, b) != 0 || (a->flags ^ b->flags) & STAMP_MESSAGE ||
        on_other_servers(a, b))
        return false;
    return !both_are_numbered(a, b) || a->commit == b->commit;
}

/* An insert is written to the log before it waits on the unique index, so its position may be below
 * that of the delete that it waited for. */
static inline bool can_wait(const struct stamp *stamp)
{
    return stamp->flags & STAMP_INSERTS && stamp->flags & STAMP_INTERLEAVES;
}

/* Whether the insert may have waited for `other`, a delete. Times or commits may rule that out. */
static inline bool may_have_waited(const struct stamp *insert, const struct stamp *other)
{
    return can_wait(insert) && other->flags & STAMP_DELETES && !is_earlier(insert, other) &&
           !(insert->commit && other->commit);
}

/* At one position, a snapshot's row comes before any change. */
static enum relation relate_at_one_position(const struct stamp *held, const struct stamp *change)
{
    if ((held->flags ^ change->flags) & STAMP_SNAPSHOT)
        return held->flags & STAMP_SNAPSHOT ? AHEAD : COVERED;
    if (held->print == change->print)
        return AT_SAME_PLACE;
    if (is_earlier(change, held))
        return COVERED;
    return is_earlier(held, change) ? AHEAD : AT_SAME_PLACE;
}

/* Both have a GTID or an offset from one server, and those are in the order of the commits. */
static enum relation relate_numbered(const struct stamp *held, const struct stamp *change)
{
    if (change->commit > held->commit)
        return AHEAD;
    if (change->commit < held->commit)
        return is_earlier(held, change) ? LATER_BUT_LOWER : COVERED;
    if (in_other_files(held, change))
        return RESENT;
    if (is_earlier(held, change) && held->print != change->print)
        return AHEAD;
    int order = compare_places(change, held);
    if (!order)
        return relate_at_one_position(held, change);
    return order > 0 ? AHEAD : COVERED;
}

/* The change has a lower position than `held`, so it is covered unless something else is ahead. */
static enum relation relate_from_below(const struct stamp *held, const struct stamp *change)
{
    /* A transaction that is open at a snapshot has positions below the snapshot's. But in state of
     * format 1, which has no prints, a snapshot's row took the place of the changes before it. */
    bool is_below_snapshot = held->flags & ~change->flags & STAMP_SNAPSHOT;
    if (is_below_snapshot && change->flags & STAMP_INTERLEAVES && held->print)
        return ELSEWHERE;
    /* PostgreSQL's first transaction after a connector starts has no commit before it. */
    bool could_follow = can_wait(change) && held->flags & STAMP_DELETES;
    bool commits_later =
        change->commit > held->commit && (held->commit || (could_follow && held->print));
    if (is_earlier(held, change))
        return commits_later || may_have_waited(change, held) ? AHEAD : LATER_BUT_LOWER;
    /* After a restart, the connector may give a replay a greater sequence than it had. */
    if (in_one_transaction(held, change) || (is_earlier(change, held) && !could_follow))
        return COVERED;
    bool has_waited = may_have_waited(change, held) && held->flags & STAMP_REMOVED_ROW &&
                      held->transaction && change->transaction;
    return commits_later || has_waited ? AHEAD : COVERED;
}

ALWAYS_INLINE enum relation relate(const struct stamp *held, const struct stamp *change)
{
    if (UNLIKELY(on_other_servers(held, change)))
        return ELSEWHERE;
    if (both_are_numbered(held, change))
        return relate_numbered(held, change);
    int order = compare_places(change, held);
    /* A replica's files have other numbers, so a later one does not outweigh an earlier time. */
    if (UNLIKELY(order > 0 && change->flags & STAMP_IN_BINLOG && is_earlier(change, held) &&
                 in_other_files(held, change)))
        return ELSEWHERE;
    if (order > 0)
        return AHEAD;
    return order ? relate_from_below(held, change) : relate_at_one_position(held, change);
}

static inline bool are_comparable(const struct stamp *a, const struct stamp *b)
{
    if ((a->flags ^ b->flags) & STAMP_MESSAGE)
        return false;
    return (a->position.size && b->position.size) || both_are_numbered(a, b);
}

/* Whether the log would have shown it, had this change been new. */
static bool is_proven_old(const struct stamp *held, const struct stamp *change)
{
    if (change->flags & STAMP_BY_TIME || in_one_transaction(held, change))
        return true;
    if (may_have_waited(change, held))
        return false;
    bool servers_show_it = held->server && change->server && !(change->flags & STAMP_INTERLEAVES);
    return both_have_times(held, change) || (held->commit && change->commit) || servers_show_it;
}

struct judgement stamps_judge(struct slice list, const struct stamp *stamp)
{
    struct judgement judgement;
    judgement.verdict = VERDICT_NEW;
    judgement.is_unproven = judgement.goes_back = judgement.is_earlier = false;
    bool follows_one = false;
    for (struct stamp held; take(&list, &held);) {
        if (!are_comparable(&held, stamp))
            continue;
        enum relation relation = relate(&held, stamp);
        if (relation == RESENT && follows_one)
            continue; /* The new file has got further with this key than the old one did. */
        if ((relation == AT_SAME_PLACE || relation == RESENT) && held.print == stamp->print)
            return (struct judgement){.verdict = VERDICT_SAME, .held = held};
        if (judgement.verdict == VERDICT_OLD)
            continue;
        if (relation == COVERED) {
            judgement = (struct judgement){
                .verdict = VERDICT_OLD, .held = held, .is_unproven = !is_proven_old(&held, stamp)};
        } else if (relation == AT_SAME_PLACE) {
            judgement = (struct judgement){.verdict = VERDICT_TIE, .held = held};
        } else if (relation == RESENT) {
            if (judgement.verdict == VERDICT_NEW)
                judgement = (struct judgement){.verdict = VERDICT_RESENT, .held = held};
        } else if (relation == AHEAD) {
            follows_one = true;
        } else if (judgement.verdict == VERDICT_NEW && !follows_one) {
            judgement.held = held;
            judgement.goes_back = relation == LATER_BUT_LOWER;
            judgement.is_earlier = is_earlier(stamp, &held);
            follows_one = true;
        }
    }
    return judgement;
}

bool stamp_succeeds(struct slice list, const struct stamp *stamp)
{
    struct stamp held;
    bool is_only_stamp = take(&list, &held) && !list.size;
    if (!is_only_stamp || is_earlier(stamp, &held))
        return false;
    unsigned flags = held.flags | stamp->flags;
    if (flags & (STAMP_SNAPSHOT | STAMP_MESSAGE))
        return false;
    if (!stamp_is_placed(&held))
        return true;
    /* Unless the times differ, the stamp of an insert that can wait is still needed. */
    if (held.server != stamp->server || (can_wait(&held) && !is_earlier(&held, stamp)))
        return false;
    if (flags & STAMP_NUMBERED)
        return both_are_numbered(&held, stamp) && held.commit < stamp->commit;
    return held.commit <= stamp->commit && compare_places(&held, stamp) < 0;
}

/* Keeping a list */

ALWAYS_INLINE bool is_still_needed(const struct stamp *held, const struct stamp *newest)
{
    if (!are_comparable(held, newest))
        return stamp_is_placed(held) || newest->flags & STAMP_MESSAGE;
    enum relation relation = relate(newest, held);
    if (relation == AT_SAME_PLACE)
        return false;
    /* Sent again, an insert must not be taken for one that waited for a later delete. */
    bool guards_insert = can_wait(held) && !can_wait(newest) && !is_earlier(held, newest);
    return relation != COVERED || guards_insert;
}

/* One stamp that covers all that either does. */
static struct stamp merge(struct stamp a, const struct stamp *b)
{
    if (slice_compare(b->position, a.position) > 0)
        a.position = b->position;
    a.time = MAX(a.time, b->time);
    a.commit = a.server == b->server ? MAX(a.commit, b->commit) : 0;
    a.flags &= b->flags & (a.commit ? STAMP_MESSAGE | STAMP_NUMBERED : STAMP_MESSAGE);
    a.server = a.server == b->server ? a.server : 0;
    a.transaction = a.print = 0;
    return a;
}

void stamps_add(struct buffer *out, struct slice list, const struct stamp *stamp)
{
    out->size = 0;
    stamp_put(out, stamp);
    size_t count = 1;
    struct stamp held, oldest;
    while (take(&list, &held)) {
        if (LIKELY(!is_still_needed(&held, stamp)))
            continue;
        /* The stamps that do not fit are merged into the last place. A message's cannot be merged
         * with the others, so it gives way to them. */
        count++;
        if (count < MOST_STAMPS)
            stamp_put(out, &held);
        else if (count == MOST_STAMPS || oldest.flags & STAMP_MESSAGE)
            oldest = held;
        else if (!(held.flags & STAMP_MESSAGE))
            oldest = merge(oldest, &held);
    }
    if (count >= MOST_STAMPS)
        stamp_put(out, &oldest);
}

bool stamps_newest(struct slice list, bool of_message, struct stamp *stamp)
{
    while (take(&list, stamp))
        if ((bool)(stamp->flags & STAMP_MESSAGE) == of_message)
            return true;
    return false;
}
