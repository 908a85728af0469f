/* Debezium sends a stand-in for a large value that an update left unchanged. It is the text
 * __debezium_unavailable_value, in whatever form the column's type and the connector's settings
 * give it: base64 or hex for bytes, one element of an array, the bytes as numbers, or a UUID. */
#ifndef ETIDE_OPS_CDC_LOG_PLACEHOLDER_H
#define ETIDE_OPS_CDC_LOG_PLACEHOLDER_H

#include "value/value.h"

bool is_placeholder(const struct value *value);

enum {
    PLACEHOLDER_FILTER_BITS = 1 << 15
};

/* Looks for them in a whole row, which must be quick since nearly every row has none. */
struct placeholder_filter {
    uint64_t bits[PLACEHOLDER_FILTER_BITS / 64];
};

void placeholder_filter_init(struct placeholder_filter *filter);
bool placeholder_may_be_in(const struct placeholder_filter *filter, struct slice row);

#endif
