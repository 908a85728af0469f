#include "store/kinds.h"

#include <stdio.h>

/* A kind is stored as its place in this list, counted from 1. Zero is for none yet. */
static const int stored_kinds[] = {0, VALUE_IS_NUMBER, VALUE_IS_TIME};

void kinds_save(const struct cell_kinds *kinds, struct buffer *out)
{
    if (!kinds->decided) {
        codec_put_count(out, 0);
        return;
    }
    size_t place = 0;
    while (place + 1 < COUNT_OF(stored_kinds) && stored_kinds[place] != kinds->kind)
        place++;
    codec_put_count(out, place + 1);
    codec_put_bytes(out, slice_of(kinds->first.text));
}

void kinds_load(struct cell_kinds *kinds, struct byte_reader *reader)
{
    uint64_t number = codec_take_count(reader);
    reader->damaged |= number > COUNT_OF(stored_kinds);
    if (!number || reader->damaged)
        return;
    struct slice first = codec_take_bytes(reader);
    *kinds = (struct cell_kinds){.decided = true, .kind = stored_kinds[number - 1]};
    snprintf(kinds->first.text, sizeof kinds->first.text, "%.*s", SLICE_ARGS(first));
}
