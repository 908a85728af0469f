/* Tags on columns, from small files or from the events, and which columns they cover. */
#ifndef ETIDE_OPS_LINEAGE_TAGS_H
#define ETIDE_OPS_LINEAGE_TAGS_H

#include "ops/lineage/config.h"
#include "ops/lineage/paths.h"
#include "ops/lineage/walk.h"

/* Adds those of --tags, or else of $ETIDE_TAGS, to the graph's; and keeps only those of --tag. It
 * fails if there are none. */
bool tags_load(struct graph *graph, const struct lineage_config *config, struct error *error);

bool tag_is_on(const struct tag *tag, const struct dataset *dataset);

/* Whether its line's name fits any dataset. */
bool tag_is_placed(const struct graph *graph, const struct tag *tag);

/* False if its datasets' columns are known, and none has the one that it is on. */
bool tag_has_column(const struct graph *graph, const struct tag *tag, struct error *error);

enum cover tag_covers(const struct tag *tag, const struct reached *reached);

/* Whether the name of a member of `fields` is one that a tag would take `name` for. */
bool names_include(const json_t *fields, struct slice name);

/* Whether --trust says to take the dataset as an original source. */
bool is_trusted(const struct lineage_config *config, const struct dataset *dataset);

#endif
