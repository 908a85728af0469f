#include "run/round.h"

struct round *round_open(size_t part_count)
{
    struct round *round = memory_zeroed(1, sizeof *round + part_count * sizeof *round->parts);
    round->part_count = part_count;
    for (size_t i = 0; i < part_count; i++)
        round->parts[i].round = round;
    ARRAY_RESERVE(round->watermarks, round->watermark_capacity, 1);
    return round;
}

void round_close(struct round *round)
{
    for (size_t i = 0; i < round->part_count; i++)
        memory_free(round->parts[i].records);
    memory_free(round->watermarks);
    memory_free(round);
}

void round_begin(struct round *round, const struct batch *batch, int64_t watermark)
{
    round->batch = batch;
    round->record_count = round->step_count = 0;
    round->watermarks[0] = watermark;
    round->ends_stream = false;
    round->next = NULL;
    for (size_t i = 0; i < round->part_count; i++) {
        round->parts[i].count = round->parts[i].entries.count = 0;
        round->parts[i].next = NULL;
    }
}
