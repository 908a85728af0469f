/* What the names of rotated logs say. Names never decide alone that two files are one; they only
 * say which contents are worth comparing, and break ties in age. */
#ifndef ETIDE_FOLLOW_FILES_NAMES_H
#define ETIDE_FOLLOW_FILES_NAMES_H

#include "base/arena.h"
#include "base/text/path.h"

/* Appends the paths that this one may have been rotated or compressed from. For app.log.1.gz they
 * include app.log.1 and app.log, and for old/app-20260301.log they include app.log. */
void names_add_origins(struct slice path, struct text_list *origins, struct arena *arena);

bool name_is_rotation_of(struct slice path, struct slice origin);

/* Whether both are rotations of one log, or one is of the other, or only their folders differ. */
bool names_are_kin(struct slice a, struct slice b);

/* For files of one age: app.log.2.gz comes before app.log.1, and that before app.log. Any others
 * are equal. */
int names_compare_rotations(struct slice a, struct slice b);

#endif
