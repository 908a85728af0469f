#include "follow/batch_file.h"

#include <zlib.h>

#include "base/hash.h"
#include "io/disk_space.h"
#include "io/storage.h"

enum {
    LEAST_WRITE = 64 << 10,
    RESERVE_STEP = 4 << 20,
    READ_SIZE = 256 << 10
};

bool batch_file_open(struct batch_file *file, const char *path, const char *spare,
                     struct error *error)
{
    *file = (struct batch_file){.running_checksum = checksum_start()};
    if (path)
        file->output = spare ? output_open_over(path, spare, error) : output_open(path, error);
    return file->output || !path;
}

/* Room that is asked for in large steps makes the copy cheaper on ext4. */
static void reserve_room(struct batch_file *file)
{
    if (!file->output->target || file->size <= MAX(file->reserved, (uint64_t)RESERVE_STEP))
        return;
    uint64_t from = file->reserved;
    file->reserved = file->size + RESERVE_STEP;
    disk_space_reserve(file->output->descriptor, from, file->reserved - from);
}

static bool write_out(struct batch_file *file, struct slice bytes, struct error *error)
{
    if (file->sum == SUM_XXH3)
        checksum_add(file->running_checksum, bytes);
    else if (file->sum == SUM_CRC && bytes.size)
        file->checksum = crc32_z(file->checksum, (const Bytef *)bytes.data, bytes.size);
    if (!file->output)
        return true;
    reserve_room(file);
    return output_write(file->output, bytes, error);
}

static bool write_unwritten(struct batch_file *file, struct error *error)
{
    struct slice bytes = buffer_slice(&file->unwritten);
    file->unwritten.size = 0;
    return write_out(file, bytes, error);
}

bool batch_file_add(struct batch_file *file, struct slice bytes, struct error *error)
{
    file->size += bytes.size;
    if (bytes.size >= LEAST_WRITE)
        return write_unwritten(file, error) && write_out(file, bytes, error);
    buffer_add(&file->unwritten, bytes);
    return file->unwritten.size < LEAST_WRITE || write_unwritten(file, error);
}

bool batch_file_prepare(struct batch_file *file, bool syncs, struct error *error)
{
    if (file->is_prepared)
        return true;
    file->is_prepared = true;
    if (!write_unwritten(file, error))
        return false;
    if (file->sum == SUM_XXH3)
        file->checksum = checksum_value(file->running_checksum);
    if (!file->output)
        return true;
    if (!output_cut(file->output, error))
        return false;
    return !syncs || file->output->staged.prepare(&file->output->staged, error);
}

void batch_file_set_crc(struct batch_file *file, struct slice heading, uint32_t crc_of_records)
{
    uLong crc = crc32_z(0, (const Bytef *)heading.data, heading.size);
    file->checksum = crc32_combine(crc, crc_of_records, (z_off_t)(file->size - heading.size));
}

bool batch_file_finish(struct batch_file *file, struct error *error)
{
    if (!batch_file_prepare(file, true, error))
        return false;
    return !file->output || file->output->staged.publish(&file->output->staged, error);
}

void batch_file_close(struct batch_file *file)
{
    if (file->output)
        file->output->staged.close(&file->output->staged);
    buffer_release(&file->unwritten);
    memory_free(file->running_checksum);
    *file = (struct batch_file){0};
}

/* Adds all of the file at `path`, and finishes. */
static bool fill_from(struct batch_file *file, const char *path, struct error *error)
{
    struct storage_reader *reader = storage_open_range(path, error);
    if (!reader)
        return false;
    char *block = memory_alloc(READ_SIZE);
    bool is_good = true;
    while (is_good && file->size < reader->status.size) {
        size_t size = MIN((uint64_t)READ_SIZE, reader->status.size - file->size);
        if (reader->read(reader, file->size, block, size, error))
            is_good = batch_file_add(file, (struct slice){block, size}, error);
        else
            is_good = error_prefix(error, "%s: ", path);
    }
    memory_free(block);
    reader->close(reader);
    return is_good && batch_file_finish(file, error);
}

bool batch_file_measure(const char *path, enum batch_sum sum, uint64_t *size, uint64_t *checksum,
                        struct error *error)
{
    struct batch_file file;
    bool is_read = batch_file_open(&file, NULL, NULL, error);
    file.sum = sum;
    is_read = is_read && fill_from(&file, path, error);
    *size = file.size;
    *checksum = file.checksum;
    batch_file_close(&file);
    return is_read;
}

bool batch_file_refuse_damage(const char *path, struct error *error)
{
    return error_data(error, "%s is damaged: it is not as efollow wrote it", path);
}

bool batch_file_check(const char *path, uint64_t size, enum batch_sum sum, uint64_t checksum,
                      struct error *error)
{
    uint64_t found_size, found_checksum;
    if (!batch_file_measure(path, sum, &found_size, &found_checksum, error))
        return false;
    if (found_size != size || found_checksum != checksum)
        return batch_file_refuse_damage(path, error);
    return true;
}

bool batch_file_copy(const char *from, const char *to, struct error *error)
{
    struct batch_file file;
    bool is_copied = batch_file_open(&file, to, NULL, error) && fill_from(&file, from, error);
    batch_file_close(&file);
    return is_copied;
}
