#include "operator/stats.h"

#include <assert.h>

#include "format/json/tree.h"

uint64_t *stats_counter(struct stats *stats, const char *name, enum counter_kind kind)
{
    assert(stats->count < COUNT_OF(stats->counters));
    stats->counters[stats->count].name = name;
    stats->counters[stats->count].kind = kind;
    return &stats->counters[stats->count++].value;
}

void stats_absorb(struct stats *stats, const struct stats *shard)
{
    for (size_t i = 0; i < shard->count; i++)
        for (size_t j = 0; j < stats->count; j++)
            if (strcmp(shard->counters[i].name, stats->counters[j].name) == 0)
                stats->counters[j].value += shard->counters[i].value;
}

static void put(json_t *object, const char *name, uint64_t count)
{
    json_object_set_new(object, name, json_integer((json_int_t)count));
}

uint64_t stats_used(const struct stats *stats)
{
    uint64_t used = stats->records - stats->filtered - stats->rejected - stats->empty_arrays;
    for (size_t i = 0; i < stats->count; i++)
        used -= stats->counters[i].kind == COUNTER_REASON ? stats->counters[i].value : 0;
    return used;
}

void stats_write(const struct stats *stats, uint64_t rows_written, struct buffer *out)
{
    json_t *object = json_object();
    put(object, "records_in", stats->records);
    put(object, "records_out", rows_written);
    put(object, "used", stats_used(stats));
    put(object, "filtered", stats->filtered);
    put(object, "rejected", stats->rejected);
    if (stats->explodes || stats->empty_arrays)
        put(object, "empty_arrays", stats->empty_arrays);
    for (size_t i = 0; i < stats->count; i++)
        put(object, stats->counters[i].name, stats->counters[i].value);
    tree_write(out, object);
    buffer_add_byte(out, '\n');
    json_decref(object);
}
