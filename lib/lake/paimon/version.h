/* The files on disk that one version of a table has, found by replaying its manifests. */
#ifndef ETIDE_LAKE_PAIMON_VERSION_H
#define ETIDE_LAKE_PAIMON_VERSION_H

#include "lake/paimon/grouping.h"

/* Begin with `{.table = table}`, which is version 0: the table before its first commit. */
struct paimon_version {
    struct paimon_table *table; /* Borrowed. */
    struct paimon_commit commit;
    struct entry_list files; /* The oldest come first. */
    struct map vectors;
    bool index_may_be_cut; /* Its index manifest looks as if it had lost its last blocks. */
};

void paimon_version_release(struct paimon_version *version);

/* Goes from version 0 to any other. */
bool paimon_version_load(struct paimon_version *version, int64_t number, struct error *error);

/* Goes to the next. */
bool paimon_version_step(struct paimon_version *version, struct error *error);

/* Appends the files that a reader sees. */
void paimon_version_list(const struct paimon_version *version, const struct paimon_rules *rules,
                         enum paimon_side side, struct member_list *members);

#endif
