#include "follow/kafka/line_queue.h"

#include "base/memory.h"

void line_queue_add(struct line_queue *queue, struct slice text, int64_t timestamp,
                    struct kafka_cursor after)
{
    struct queued_line *line = memory_alloc(sizeof *line + text.size);
    *line = (struct queued_line){.after = after, .timestamp = timestamp, .size = text.size};
    slice_copy(line->text, text);
    if (queue->first)
        queue->last->next = line;
    else
        queue->first = line;
    queue->last = line;
    queue->bytes += sizeof *line + text.size;
}

void line_queue_drop_first(struct line_queue *queue)
{
    struct queued_line *line = queue->first;
    queue->first = line->next;
    queue->bytes -= sizeof *line + line->size;
    memory_free(line);
}

void line_queue_clear(struct line_queue *queue)
{
    while (queue->first)
        line_queue_drop_first(queue);
}
