/* Bare words where JSON has none, such as the NaN and Infinity that Python writes. */
#ifndef ETIDE_FORMAT_JSON_WORDS_H
#define ETIDE_FORMAT_JSON_WORDS_H

#include "base/buffer.h"

/* The word, with any sign, that `text` starts with. It is empty if there is none. */
struct slice json_bare_word(struct slice text);

/* Whether a word is one of the spellings of an infinity or of "not a number". */
bool json_word_is_float(struct slice word);

/* Appends `text` with null in place of each bare word that is one of `markers`. False if there was
 * none. */
bool json_replace_null_words(struct buffer *out, struct slice text, struct text_list markers);

#endif
