#include "lake/iceberg/upkeep/retention.h"

#include "base/machine.h"
#include "lake/iceberg/upkeep/properties.h"
#include "value/time/calendar.h"

#define USUAL_AGE (7 * DAY / MILLISECOND)

/* Times are in milliseconds. */
struct retention {
    int64_t age, count;
};

/* What holds for each part of a table's history. */
struct rules {
    struct retention of_main, of_branches; /* A branch may override the second. */
    int64_t reference_age;
    int64_t staged_age; /* Of a snapshot that is on no branch. */
};

struct choice {
    const struct iceberg_metadata *metadata;
    enum expiry_cause cause;
    int64_t now;
    bool *is_kept, *is_on_branch; /* By commit. */
};

static struct retention retention_of(const json_t *branch, struct retention usual)
{
    int64_t age = tree_integer_at(branch, "max-snapshot-age-ms", usual.age);
    return (struct retention){MAX(age, 0),
                              tree_integer_at(branch, "min-snapshots-to-keep", usual.count)};
}

static struct retention with_options(struct retention own, const struct expiry_plan *plan)
{
    if (plan->older_than)
        own.age = *plan->older_than / MILLISECOND;
    if (plan->keep)
        own.count = (int64_t)MIN(plan->keep, INT32_MAX);
    return own;
}

/* A parent comes before its child. */
static void keep_branch(struct choice *self, const struct iceberg_commit *head,
                        struct retention retention)
{
    const struct iceberg_commit *commits = self->metadata->commits;
    int64_t wanted = head->id, replaced_at = INT64_MAX, count = 0;
    for (size_t i = (size_t)(head - commits) + 1; i--;) {
        if (commits[i].id != wanted)
            continue;
        self->is_on_branch[i] = true;
        self->is_kept[i] |= count++ < retention.count || replaced_at > self->now - retention.age;
        replaced_at = commits[i].time;
        wanted = commits[i].parent_id;
    }
}

static void keep_references(struct choice *self, const struct rules *rules, json_t *expired)
{
    const struct iceberg_metadata *metadata = self->metadata;
    const json_t *reference;
    EACH_MEMBER (json_object_get(metadata->json, "refs"), reference) {
        const struct iceberg_commit *head =
            iceberg_commit_by_id(metadata, tree_integer_at(reference, "snapshot-id", ICEBERG_NONE));
        if (!head || slice_equal(MEMBER_NAME, SLICE("main")))
            continue;
        int64_t most_age = tree_integer_at(reference, "max-ref-age-ms", rules->reference_age);
        if (self->cause == EXPIRY_ASKED_FOR && self->now - head->time > most_age)
            json_array_append_new(expired, tree_of_text(MEMBER_NAME));
        else if (slice_equal_ignoring_case(tree_text_at(reference, "type"), SLICE("tag")))
            self->is_kept[head - metadata->commits] = true;
        else
            keep_branch(self, head, retention_of(reference, rules->of_branches));
    }
}

/* A table that expires on commit keeps a number of snapshots, however young the others are. That
 * number must not outweigh --older-than; and without that option, neither a snapshot that awaits an
 * audit nor the files of a running reader may go at once. */
static bool adapt_to_short_history(struct rules *rules, const struct iceberg_metadata *metadata,
                                   enum expiry_cause cause, const struct expiry_plan *plan,
                                   struct error *error)
{
    if (plan->older_than) {
        if (!plan->keep)
            rules->of_main.count = rules->of_branches.count = 1;
        return true;
    }
    rules->staged_age = MAX(rules->staged_age, USUAL_AGE);
    if (cause == EXPIRY_ON_COMMIT)
        return true;
    int64_t spared_for;
    if (!iceberg_files_spared_for(metadata, &spared_for, error))
        return false;
    rules->of_main.age = MAX(rules->of_main.age, spared_for);
    rules->of_branches.age = MAX(rules->of_branches.age, spared_for);
    return true;
}

static bool read_rules(struct rules *rules, const struct iceberg_metadata *metadata,
                       enum expiry_cause cause, const struct expiry_plan *plan, struct error *error)
{
    struct retention usual = {-1, 1};
    rules->reference_age = INT64_MAX;
    if (!iceberg_upkeep_number(metadata, ICEBERG_SNAPSHOT_AGE, &usual.age, error) ||
        !iceberg_upkeep_number(metadata, ICEBERG_SNAPSHOTS_KEPT, &usual.count, error) ||
        !iceberg_upkeep_number(metadata, ICEBERG_REFERENCE_AGE, &rules->reference_age, error))
        return false;
    const json_t *main_branch = json_object_get(json_object_get(metadata->json, "refs"), "main");
    struct retention asked = retention_of(main_branch, usual);
    if (plan->older_than && asked.age > *plan->older_than / MILLISECOND)
        reporter_warn(
            plan->reporter,
            "%s: --older-than overrides the table's max-snapshot-age-ms of %lld; leave it "
            "out to keep that much",
            plan->snapshot->folder, (long long)asked.age);
    if (usual.age < 0)
        usual.age = USUAL_AGE;
    rules->of_main = with_options(retention_of(main_branch, usual), plan);
    rules->of_branches = with_options(usual, plan);
    rules->staged_age = rules->of_branches.age;
    return !iceberg_expires_on_commit(metadata) ||
           adapt_to_short_history(rules, metadata, cause, plan, error);
}

bool iceberg_choose_expired(const struct iceberg_metadata *metadata, enum expiry_cause cause,
                            struct expiry_plan *plan, struct expired *expired, struct error *error)
{
    struct rules rules;
    if (!read_rules(&rules, metadata, cause, plan, error))
        return false;
    int64_t now = machine_wall_clock();
    struct choice self = {metadata, cause, now / MILLISECOND,
                          arena_zeroed(&plan->arena, metadata->commit_count),
                          arena_zeroed(&plan->arena, metadata->commit_count)};
    if (metadata->current)
        keep_branch(&self, metadata->current, rules.of_main);
    keep_references(&self, &rules, expired->references);
    for (size_t i = 0; i < metadata->commit_count; i++) {
        const struct iceberg_commit *commit = &metadata->commits[i];
        bool is_staged_lately = !self.is_on_branch[i] && commit->time > self.now - rules.staged_age;
        if (!self.is_kept[i] && !is_staged_lately)
            json_array_append_new(expired->snapshots, json_integer(commit->id));
    }
    plan->cutoff = now - MIN(rules.of_main.age, self.now) * MILLISECOND;
    return true;
}
