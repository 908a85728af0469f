/* kafka://BROKERS/TOPIC: a topic's committed messages, with a lane for each partition. */
#ifndef ETIDE_FOLLOW_KAFKA_SOURCE_H
#define ETIDE_FOLLOW_KAFKA_SOURCE_H

#include "follow/source.h"

extern const struct follow_source_type kafka_source_type;

#endif
