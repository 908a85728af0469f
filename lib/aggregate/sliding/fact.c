#include "aggregate/sliding/fact.h"

struct fact *fact_copy(const struct fact *fact, size_t cell_count)
{
    size_t size = fact_size(cell_count);
    for (size_t i = 0; i < cell_count; i++)
        size += fact->cells[i].value.size;
    struct fact *copy = memory_alloc(size);
    copy->moment = fact->moment;
    copy->holders = 1;
    char *bytes = (char *)copy + fact_size(cell_count);
    for (size_t i = 0; i < cell_count; i++) {
        copy->cells[i] = fact->cells[i];
        copy->cells[i].value.data = bytes;
        bytes = slice_copy(bytes, value_spelling(&fact->cells[i].value));
    }
    return copy;
}
