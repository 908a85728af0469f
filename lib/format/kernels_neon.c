#include "format/kernels.h"

#if defined(__aarch64__)

#include <arm_neon.h>

/* NEON has no move-mask: weigh each lane by its bit, then add neighbours until 64 bits are left. */
static inline uint64_t gather(uint8x16x4_t lanes)
{
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    uint8x16_t low = vpaddq_u8(vandq_u8(lanes.val[0], weights), vandq_u8(lanes.val[1], weights));
    uint8x16_t high = vpaddq_u8(vandq_u8(lanes.val[2], weights), vandq_u8(lanes.val[3], weights));
    uint8x16_t sums = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static inline uint8x16_t equal(uint8x16_t bytes, char byte)
{
    return vceqq_u8(bytes, vdupq_n_u8((uint8_t)byte));
}

/* The comparison is signed, so non-ASCII bytes are below every limit. */
static inline uint8x16_t below(uint8x16_t bytes, int8_t limit)
{
    return vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(limit));
}

static inline uint64_t gather_equal(uint8x16x4_t bytes, char byte)
{
    for (int i = 0; i < 4; i++)
        bytes.val[i] = equal(bytes.val[i], byte);
    return gather(bytes);
}

static void json_stops(const char *text, size_t chunks, uint64_t *stops)
{
    for (size_t chunk = 0; chunk < chunks; chunk++, text += 64) {
        uint8x16x4_t bytes = vld1q_u8_x4((const uint8_t *)text);
        for (int i = 0; i < 4; i++)
            bytes.val[i] = vorrq_u8(below(bytes.val[i], ' '),
                                    vorrq_u8(equal(bytes.val[i], '"'), equal(bytes.val[i], '\\')));
        stops[chunk] = gather(bytes);
    }
}

static void csv_masks(const char *text, size_t chunks, char delimiter, char newline,
                      struct csv_masks *masks)
{
    for (size_t chunk = 0; chunk < chunks; chunk++, text += 64) {
        uint8x16x4_t bytes = vld1q_u8_x4((const uint8_t *)text);
        masks[chunk].quotes = gather_equal(bytes, '"');
        masks[chunk].delimiters = gather_equal(bytes, delimiter);
        masks[chunk].newlines = gather_equal(bytes, newline);
        for (int i = 0; i < 4; i++)
            bytes.val[i] = below(bytes.val[i], 0);
        masks[chunk].non_ascii = gather(bytes);
    }
}

const struct kernels kernels_neon = {.json_stops = json_stops,
                                     .csv_masks = csv_masks,
                                     .list_bits = kernels_list_bits,
                                     .find_lines = kernels_find_lines};

#endif
