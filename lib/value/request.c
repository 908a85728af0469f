#include "value/request.h"

#include "base/memory.h"

size_t request_column(struct request *request, struct column column)
{
    for (size_t i = 0; i < request->count; i++) {
        struct column *known = &request->columns[i];
        bool serves = known->type == column.type || column.type == COLUMN_VALUE;
        if (serves && slice_equal(known->name, column.name)) {
            known->need = MAX(known->need, column.need);
            return i;
        }
    }
    ARRAY_RESERVE(request->columns, request->capacity, request->count + 1);
    request->columns[request->count] = column;
    return request->count++;
}

void request_key(struct request *request, struct text_list names, enum column_need need)
{
    request->keys = memory_resize(request->keys, names.count * sizeof *request->keys);
    request->key_count = names.count;
    for (size_t i = 0; i < names.count; i++)
        request->keys[i] =
            request_column(request, (struct column){names.items[i], COLUMN_VALUE, need});
}

void request_release(struct request *request)
{
    memory_free(request->columns);
    memory_free(request->keys);
}
