#include "evaluation.h"

#include "format/json/members.h"
#include "format/json/write.h"

static const char record[] =
    "{\"n\":19.90,\"zip\":\"007\",\"name\":\"Zo\\u00eb\",\"none\":null,"
    "\"yes\":true,\"ts\":\"2026-03-01T23:30:00-02:00\","
    "\"epoch\":1772415000,\"user\":{\"id\":7},\"odd "
    "name\":\"n/a\",\"big\":123456789012345678901234567890,"
    "\"items\":[{\"sku\":\"a\",\"of\":{\"x y\":[5, 6]}}, null,{\"sku\":\"]\\\"\"}],"
    "\"interval\":5,\"cast\":6,\"left\":7,\"year\":8,\"date\":9,\"ilike\":10}";

bool evaluate(struct slice text, struct buffer *out)
{
    struct arena arena = {0};
    struct text_list names = {0};
    struct field_list fields = {0};
    struct error error;
    struct value result;
    const struct expr *expr = expr_parse(text, &names, &arena, &error);
    struct cell *cells = arena_zeroed(&arena, names.count * sizeof *cells);
    struct expr_context context = {.fields = cells, .arena = &arena};
    json_add_members(&fields, SLICE(record));
    for (size_t i = 0; i < names.count; i++)
        cells[i].value = fields_at_path(&fields, names.items[i]);
    bool done = expr && expr_evaluate(expr, &context, &result, &error);
    if (done)
        json_write_value(out, &result);
    else
        buffer_printf(out, "%s", error.message);
    buffer_release(&context.scratch);
    fields_release(&fields);
    arena_release(&arena);
    return done;
}
