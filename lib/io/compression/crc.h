/* The CRC-32 of gzip and Parquet, from ISA-L. zlib's is the same, but took a sixth of efollow's
 * processor time on a backlog. Any thread may use it. */
#ifndef ETIDE_IO_COMPRESSION_CRC_H
#define ETIDE_IO_COMPRESSION_CRC_H

#include "base/slice.h"

/* `crc` is that of the bytes before these, or 0. */
uint32_t crc_add(uint32_t crc, struct slice bytes);

#endif
