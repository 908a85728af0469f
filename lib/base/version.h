/* The release. */
#ifndef ETIDE_BASE_VERSION_H
#define ETIDE_BASE_VERSION_H

#define ETIDE_VERSION "0.1.0"

#endif
