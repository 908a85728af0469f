/* --max-jump: stands in front of an operator and keeps a lone record from the far future away from
 * it, since one wrong clock would otherwise make every later record late. */
#ifndef ETIDE_OPS_WATERMARK_JUMP_H
#define ETIDE_OPS_WATERMARK_JUMP_H

#include "ops/watermark/watermark.h"

/* Takes over `inner`, and returns it as it is if the option was not given. */
struct stream_operator *jump_guard(struct stream_operator *inner, struct context *context,
                                   const struct watermark_config *config,
                                   struct watermark *watermark);

#endif
