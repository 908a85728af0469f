/* The quickest way to scan a line of JSON: by the skeleton of an earlier one.
 *
 * A skeleton is a line without its strings, numbers, words and arrays. What is left are the gaps
 * between those, such as `{"id":`, `,"user":{"name":` and `}}` with the newline. A line that has
 * the same gaps, and a valid value after each, is valid too. It also has its columns in the same
 * places, so nothing need be looked up or nested into.
 *
 * The general scanner (format/json/scan.h) reads every other line, and shows it to the skeletons.
 * They form a tree, which forks at the first gap in which two of them differ. Where too few lines
 * fit, as when keys are data, the skeletons rest for a while, and so cost next to nothing.
 *
 * Once two lines in a row have one skeleton, the rest of their run is scanned abreast (abreast.c).
 */
#ifndef ETIDE_FORMAT_JSON_SKELETON_H
#define ETIDE_FORMAT_JSON_SKELETON_H

#include "base/arena.h"
#include "format/run.h"

enum {
    JSON_MOST_GAPS = 1024
};

struct json_gap;
struct json_scanner;

/* Zero it to begin. */
struct json_skeletons {
    struct json_gap *first;
    struct arena arena;
    size_t bytes;
    bool opens_arrays; /* Brackets and commas belong to the gaps too, for the outline's sake. */
    uint32_t layouts;  /* How many parts have been numbered. */
    size_t debt;       /* Lines that do not fit add to this, and those that do take from it. */
    size_t resting;    /* How many more lines are not to be tried. */
    const char *starts[JSON_MOST_GAPS + 1]; /* Of each gap in the line at hand. */

    size_t pause, pause_length; /* The runs that are not to be scanned abreast: left, and in all. */
    const char **abreast;       /* Room for that. */
    size_t abreast_capacity;
};

void json_skeletons_release(struct json_skeletons *skeletons);

/* As json_scan_line, in the scanner's text. NULL means only that no skeleton fits. */
const char *json_skeletons_scan(struct json_scanner *scanner, const char *at, struct cell *cells,
                                struct slice *object);

/* Fills a run with the lines from `at` on, for as long as they fit, and returns the next line. It
 * sets only each record's text and cells, and its signature in `signatures`. */
const char *json_skeletons_scan_run(struct json_scanner *scanner, const char *at, struct run *run,
                                    uint64_t *signatures);

/* Notes a line that did not fit, which the general scanner has just found to be valid. `object`
 * starts the line. */
void json_skeletons_learn(struct json_scanner *scanner, struct slice object,
                          const struct cell *cells);

#endif
