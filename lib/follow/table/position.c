#include "follow/table/position.h"

#include "format/json/tree.h"

bool table_position_read(struct table_position *position, const json_t *saved, struct error *error)
{
    *position = (struct table_position){.done = NO_MARK, .copied = NO_MARK};
    if (!saved)
        return true;
    const char *id;
    size_t id_size;
    json_int_t done[2], copied[2], size, offset;
    bool is_whole = json_unpack((json_t *)saved, "{s:s%, s:[II], s:[II], s:I, s:I}", "id", &id,
                                &id_size, "done", &done[0], &done[1], "copied", &copied[0],
                                &copied[1], "size", &size, "offset", &offset) == 0;
    if (!is_whole || done[0] < -1 || copied[0] < -1 || offset < 0 || offset > size)
        return error_data(error, "the state's position in the table is damaged");
    buffer_add(&position->id, (struct slice){id, id_size});
    position->done = (struct table_mark){done[0], done[1]};
    position->copied = (struct table_mark){copied[0], copied[1]};
    position->copy =
        (struct copy_place){.size = (uint64_t)size,
                            .offset = (uint64_t)offset,
                            .checksum = (uint64_t)tree_integer_at(saved, "checksum", 0)};
    return true;
}

static json_t *mark_to_json(struct table_mark mark)
{
    return json_pack("[II]", (json_int_t)mark.version, (json_int_t)mark.stamp);
}

json_t *table_position_write(const struct table_position *position)
{
    return json_pack("{s:o, s:o, s:o, s:I, s:I, s:I}", "id",
                     tree_of_text(buffer_slice(&position->id)), "done",
                     mark_to_json(position->done), "copied", mark_to_json(position->copied), "size",
                     (json_int_t)position->copy.size, "offset", (json_int_t)position->copy.offset,
                     "checksum", (json_int_t)position->copy.checksum);
}
