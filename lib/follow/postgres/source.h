/* efollow's source for postgres:// and --slot. slot_source.h says how it works. */
#ifndef ETIDE_FOLLOW_POSTGRES_SOURCE_H
#define ETIDE_FOLLOW_POSTGRES_SOURCE_H

#include "follow/source.h"

extern const struct follow_source_type postgres_source_type;

#endif
