#include "ops/cdc/change.h"

void change_encode(const struct change *change, struct buffer *out)
{
    codec_put_count(out, change->op);
    codec_put_count(out, change->flags);
    codec_put_bytes(out, change->schema);
    codec_put_bytes(out, change->table);
    codec_put_bytes(out, record_text(&change->after));
    codec_put_bytes(out, record_text(&change->before));
    codec_put_texts(out, change->key);
    codec_put_bytes(out, change->position);
    codec_put_integer(out, change->time);
    codec_put_integer(out, change->seen);
    codec_put_count(out, change->evidence.commit);
    codec_put_count(out, change->evidence.server);
    codec_put_count(out, change->message.topic);
    codec_put_count(out, change->message.partition);
    codec_put_count(out, change->message.offset);
    codec_put_integer(out, change->message.time);
    if (change->flags & CHANGE_TYPED)
        codec_put_bytes(out, change->types);
}

static struct record take_record(struct byte_reader *reader)
{
    struct slice text = codec_take_bytes(reader);
    return text.size ? record_of_json(text) : (struct record){0};
}

struct change change_decode(struct byte_reader *reader, uint64_t format, struct arena *arena)
{
    struct change change = {.op = (enum change_op)(codec_take_count(reader) % CHANGE_BEGIN)};
    change.flags = (unsigned)codec_take_count(reader);
    change.schema = codec_take_text(reader);
    change.table = codec_take_text(reader);
    change.after = take_record(reader);
    change.before = take_record(reader);
    change.key = codec_take_texts(reader, arena);
    change.position = codec_take_text(reader);
    change.time = codec_take_integer(reader);
    change.seen = codec_take_integer(reader);
    if (format == 1)
        return change;
    change.evidence.commit = codec_take_count(reader);
    change.evidence.server = (uint32_t)codec_take_count(reader);
    change.message.topic = (uint32_t)codec_take_count(reader);
    change.message.partition = (uint32_t)codec_take_count(reader);
    change.message.offset = codec_take_count(reader);
    change.message.time = codec_take_integer(reader);
    if (change.flags & CHANGE_TYPED)
        change.types = codec_take_bytes(reader);
    return change;
}

void change_encode_whole(const struct change *change, struct buffer *out)
{
    change_encode(change, out);
    codec_put_count(out, change->op);
    codec_put_bytes(out, change->database);
    codec_put_count(out, change->connector);
    codec_put_bytes(out, change->patch);
    codec_put_count(out, change->print);
    codec_put_bytes(out, change->transaction);
    codec_put_bytes(out, change->commit_start);
    codec_put_count(out, change->evidence.step);
    codec_put_count(out, change->evidence.detail);
}

struct change change_decode_whole(struct byte_reader *reader, struct arena *arena)
{
    const uint64_t format = 2;
    struct change change = change_decode(reader, format, arena);
    change.op = (enum change_op)(codec_take_count(reader) % (CHANGE_DROP + 1));
    change.database = codec_take_bytes(reader);
    change.connector = (uint32_t)codec_take_count(reader);
    change.patch = codec_take_bytes(reader);
    change.print = (uint32_t)codec_take_count(reader);
    change.transaction = codec_take_bytes(reader);
    change.commit_start = codec_take_bytes(reader);
    change.evidence.step = codec_take_count(reader);
    change.evidence.detail = codec_take_count(reader);
    return change;
}

uint32_t change_print(const struct change *change)
{
    uint64_t sum = change->op + change->evidence.detail * UINT64_C(0x9E3779B97F4A7C15);
    struct slice after = record_text(&change->after), before = record_text(&change->before);
    uint64_t after_hash = after.size ? hash_checksum(after) : 0;
    bool is_same_text = before.data == after.data && before.size == after.size;
    sum += after_hash;
    if (before.size)
        sum += (is_same_text ? after_hash : hash_checksum(before)) * 3;
    if (change->patch.size)
        sum += hash_checksum(change->patch) * 5;
    uint32_t print = (uint32_t)(sum ^ sum >> 32);
    return print ? print : 1;
}
