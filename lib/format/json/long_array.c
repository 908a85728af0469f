#include "format/json/long_array.h"

#include "format/json/write.h"

enum {
    PART_BYTES = 128 << 10,
    MOST_HEAD_BYTES = 4096,
    IN_RECORD = 1, /* Depths. */
    IN_ARRAY = 2
};

bool long_array_open(struct long_array *array, struct slice text, struct slice name)
{
    struct buffer head = array->head, start = {0};
    head.size = 0;
    buffer_add_byte(&head, '{');
    json_write_text(&head, name);
    buffer_add(&head, SLICE(":["));
    json_compact(&start, (struct slice){text.data, MIN(text.size, MOST_HEAD_BYTES)});
    *array = (struct long_array){
        .is_open = slice_starts_with(buffer_slice(&start), buffer_slice(&head)), .head = head};
    buffer_release(&start);
    return array->is_open;
}

/* `size` bytes come before the comma at which it is cut, or are all that is left of the record. */
static void end_part(struct long_array *array, size_t size, struct long_array_part *part)
{
    bool is_last = !array->framer.depth;
    *part =
        (struct long_array_part){.head = array->elements ? buffer_slice(&array->head) : SLICE(""),
                                 .tail = is_last ? SLICE("") : SLICE("]}"),
                                 .size = size,
                                 .used = size + !is_last,
                                 .elements_before = array->elements};
    array->is_open = !is_last;
    array->elements += array->commas;
    array->followed = array->commas = 0;
}

bool long_array_cut(struct long_array *array, struct slice text, struct long_array_part *part,
                    struct error *error)
{
    struct json_framer *framer = &array->framer;
    const char *at = text.data + array->followed, *end = slice_end(text);
    part->used = 0;
    while (at < end) {
        if (framer->in_string || *at == '"') {
            at = json_framer_past_string(framer, at, end);
            continue;
        }
        char byte = *at++;
        size_t size = (size_t)(at - text.data);
        if (byte == '{' || byte == '[') {
            framer->depth++;
        } else if ((byte == '}' || byte == ']') && !--framer->depth) {
            end_part(array, size, part);
            return true;
        } else if (byte == ',' && framer->depth == IN_RECORD) {
            return error_data(error, "a record over the limit of 64 MiB can be read only if the "
                                     "array of --unwrap is its one field, and this has another");
        } else if (byte == ',' && framer->depth == IN_ARRAY) {
            array->commas++;
            if (size > PART_BYTES) {
                end_part(array, size - 1, part);
                return true;
            }
        }
    }
    array->followed = text.size;
    return true;
}
