/* The release. */
#ifndef ETIDE_BASE_VERSION_H
#define ETIDE_BASE_VERSION_H

#define ETIDE_VERSION "0.2.0"

#endif
