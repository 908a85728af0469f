/* An operator that writes each record as it is. It takes no config. */
#ifndef ETIDE_TESTS_COPY_H
#define ETIDE_TESTS_COPY_H

#include "support.h"

operator_opener copy_open;

#endif
