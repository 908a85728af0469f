/* The keys of a run of records (format/run.h). Private to the decoder. */
#ifndef ETIDE_INPUT_DECODE_RUN_KEYS_H
#define ETIDE_INPUT_DECODE_RUN_KEYS_H

#include "format/run.h"
#include "input/decoder.h"

/* Does what set_key would for each entry. The plan must have no `key_forms`. */
void set_keys_of_run(struct decoder *decoder, struct batch *batch, struct run run);

#endif
