/* Cuts text into blocks of whole records, once it has found out the file's dialect. One reader goes
 * through a source's text files in turn, since a log's year carries over from one to the next.
 * After the first block of a regular file it mostly deals out ranges (input/text_range.h). */
#ifndef ETIDE_INPUT_TEXT_READER_H
#define ETIDE_INPUT_TEXT_READER_H

#include "input/file_reader.h"
#include "input/plan.h"

/* `has_siblings` says that other readers have other files of the same input. */
struct file_reader *text_reader_open(const struct plan *plan, bool has_siblings);

/* Starts on another file, whose dialect it fills in. If `input` only passes on the bytes of a
 * regular file, `regular` is that file, and otherwise NULL. All are borrowed. */
void text_reader_begin(struct file_reader *reader, struct source_file *file, struct input *input,
                       struct input *regular);

#endif
