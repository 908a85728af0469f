#include "ops/join/crew.h"

enum {
    LEAST_ITEMS = 8192 /* For each thread. */
};

uint64_t crew_size_of(const struct join *join, struct divided_size size)
{
    return size.bytes + size.rows * indexer_cost_of_row(join->rule_count, join->is_asof);
}

size_t crew_worth_starting(uint64_t items)
{
    return MIN(tasks_threads(), items / LEAST_ITEMS + 1);
}

static void work(struct task *task)
{
    struct crew_member *member = (struct crew_member *)task;
    struct crew *crew = member->crew;
    const struct divided_rows *rights = &crew->join->rights;
    for (size_t partition; (partition = crew->next++) < rights->count;) {
        if (crew_size_of(crew->join, divided_size_of(rights, partition)) > crew->most_size)
            continue;
        struct index index;
        struct error error;
        if (!indexer_run(&member->indexer, rights, partition, &index, &error) ||
            !crew->use_index(member, partition, index, &error)) {
            member->failure = error;
            return;
        }
        crew->is_done[partition] = true;
    }
}

static bool check_unique(const struct crew *crew, struct error *error)
{
    const struct join_config *config = crew->join->config;
    const struct indexer *first = NULL;
    for (size_t i = 0; config->unique && i < crew->size; i++)
        first = indexer_with_first_repeat(first, &crew->members[i].indexer);
    if (!first)
        return true;
    outcome_repeated_key(buffer_slice(&first->repeat_key), error);
    if (crew->is_on_disk)
        return error_prefix(error, "%s: ", join_right_name(config));
    return record_locate(&(struct record){.origin = &first->repeat_place}, error);
}

bool crew_run(struct crew *crew, struct error *error)
{
    const struct join *join = crew->join;
    crew->members = memory_aligned(crew->size * sizeof *crew->members, CACHE_LINE);
    for (size_t i = 0; i < crew->size; i++) {
        crew->members[i] = (struct crew_member){.crew = crew,
                                                .number = i,
                                                .indexer = {.rules = join->rules,
                                                            .rule_count = join->rule_count,
                                                            .is_asof = join->is_asof,
                                                            .copies_rows = crew->is_on_disk}};
        if (crew->size > 1)
            task_start(&crew->members[i].task, work);
        else
            work(&crew->members[i].task);
    }
    for (size_t i = 0; i < crew->size; i++)
        task_wait(&crew->members[i].task);
    for (size_t i = 0; i < crew->size; i++) {
        if (crew->members[i].failure.kind != ERROR_NONE) {
            *error = crew->members[i].failure;
            return false;
        }
    }
    return check_unique(crew, error);
}

void crew_release(struct crew *crew)
{
    for (size_t i = 0; crew->members && i < crew->size; i++)
        indexer_release(&crew->members[i].indexer);
    memory_free(crew->members);
    crew->members = NULL;
}
