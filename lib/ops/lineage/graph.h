/* The lineage of many events. Each write of a dataset makes a version, and edges join the columns
 * of versions, so a file that has been written again does not change what was made from it before.
 */
#ifndef ETIDE_OPS_LINEAGE_GRAPH_H
#define ETIDE_OPS_LINEAGE_GRAPH_H

#include "operator/context.h"
#include "trace/event.h"

/* `column` of the version `to` depends on `field` of the version `from`. */
struct edge {
    struct version *from, *to;
    struct slice field;
    struct slice column; /* It has no data if `field` affects whole rows, as in a filter. */
    enum dependency dependency;
    bool masks;
    bool is_same;    /* The rows of `from` are rows of `to`, so a walk adds no distance here. */
    bool has_failed; /* Its run failed, and may or may not have written rows. */
    bool may_rename_members; /* Any member of `field` may become any member of `column`. */
    struct edge *next_in, *next_out;
};

/* A job made `to` from `from`, but it is not known which columns went where. */
struct gap {
    struct version *from, *to;
    const char *reason;
    const json_t *described; /* If set, only the columns that are not its members are unknown. */
    struct gap *next_in, *next_out;
};

/* The contents of a dataset after one write, or as a reader found them. */
struct version {
    struct dataset *dataset;
    struct version *older;
    struct slice job;   /* The job that wrote it. It has no data for an original source. */
    struct slice stamp; /* Identifies a file's contents, even after a rename. It may be empty. */
    const char *broken; /* Why it is not known where its rows come from; or NULL. */
    struct text_list columns;
    struct text_list displaced; /* Names that --header puts elsewhere than the file does. */
    struct edge *in, *out;
    int64_t began, ended; /* Of the run that wrote a folder, in milliseconds since 1970. */
    struct gap *gaps_in, *gaps_out;
    bool has_unknown_inputs; /* It is broken, and its event does not say what it reads. */
    bool is_renamed;         /* An original source, read with --header, --skip or --comment. */
    int64_t rows, until;     /* For a pipe: how many rows were written, and until when. */
    bool is_static;          /* It comes from a job's description, such as SQL, not from a run. */
    bool is_defined;         /* A scan has read its definition, so it has no other `columns`. */
    bool is_joined;          /* It is what one reader got, as from all the writers of a pipe. */
};

struct dataset {
    struct map_key key;
    struct slice name;
    struct slice url; /* s3://BUCKET/KEY, if it is on S3; else empty. */
    /* Where we may look at it as it is now: the name of a file, or the URL of what an etide tool
     * has used on S3. Otherwise NULL. */
    const char *path;
    bool is_file, is_pipe, has_schema;
    struct version *latest;
    json_t *fields;      /* All that it has been seen to have, as the names of members. */
    json_t *schema;      /* Those of them that a schema has listed. */
    json_t *last_schema; /* The `fields` of the last schema facet. */
    bool is_tagged;      /* Set when the tags are loaded. */
    bool is_inspected;   /* Its commits have been searched for those that left no lineage. */
    struct dataset *next;
};

/* The caller frees `items`. */
struct datasets {
    struct dataset **items;
    size_t count, capacity;
};

struct tag {
    struct slice dataset, column, name;
    const struct dataset *only; /* If set, it is on just this one. */
    struct slice place;         /* FILE:LINE, where it is from a file of tags. */
    bool is_implied;            /* The user gave it for another column, which this one may hold. */
    bool is_exact; /* Its column is seldom there, so what may be around that is not covered. */
    bool is_label; /* From dbt's meta, or a whole model's tags. It may not count. */
};

/* A zeroed graph is empty. */
struct graph {
    struct map datasets, stamps;
    struct dataset *first, *last;
    json_t *described; /* The events of scans: the last of each job. */
    json_t *foreign;   /* Other producers' events; once it has settled, every description. */
    /* FILE:LINE of an event that is cut short, and whose absence would not show. */
    const char *loss;
    struct tag *tags;
    size_t tag_count, tag_capacity;
    struct buffer scratch;
    struct arena arena;
};

/* In events.c. With no `files` it reads the one that $ETIDE_LINEAGE names. It fails if there is
 * none either, unless the graph `may_be_empty`. */
bool graph_load(struct graph *graph, struct text_list files, bool may_be_empty,
                struct context *context, struct error *error);
void graph_release(struct graph *graph);

/* Add each event, and then settle. */
void graph_add_event(struct graph *graph, json_t *event);
void graph_settle(struct graph *graph);

/* What a run got from one of the inputs in its event. */
struct version *graph_read(struct graph *graph, const json_t *input, struct slice job);

void graph_add_tag(struct graph *graph, struct tag tag);

/* In names.c, as is the rest. Whether a user's name for a dataset, which may leave out folders or a
 * database in front, or have wildcards, fits this one or its folder of partitions. */
bool dataset_answers_to(const struct dataset *dataset, struct slice name);
bool dataset_folder_answers_to(const struct dataset *dataset, struct slice name);

/* The path or URL of its folder of partitions. It is empty if the dataset is not a partition. */
struct slice dataset_folder(const struct dataset *dataset);

/* Whether it is the one at this place (input/place.h). */
bool dataset_is_at(const struct dataset *dataset, const json_t *place);

/* Whether a name that does not fit looks meant for it. */
bool dataset_resembles(const struct dataset *dataset, struct slice name);

/* As with t and public.t, which are one relation or two by the search path. */
bool datasets_may_be_one(const struct dataset *a, const struct dataset *b);

void datasets_add(struct datasets *list, struct dataset *dataset);

/* Fills an empty list with the one dataset that is meant, or with the partitions of the one folder.
 * On failure it stays empty. */
bool graph_find_all(struct graph *graph, struct slice name, struct datasets *found,
                    struct error *error);

/* Its version as it is now, which for a file may be one that no event knows. */
struct version *graph_present(struct graph *graph, struct dataset *dataset);

/* Whether `inner` is `outer`, in any case, or a path inside it. */
bool column_holds(struct slice outer, struct slice inner);

/* Whether either column holds the other. */
static inline bool columns_overlap(struct slice a, struct slice b)
{
    return column_holds(a, b) || column_holds(b, a);
}

/* Whether it has the column, or may have. If not, `error` suggests another. */
bool dataset_has_column(const struct dataset *dataset, struct slice column, struct error *error);

/* False if the runs that wrote it listed all its columns, and this is not among them. */
bool version_may_have(const struct version *version, struct slice column);

/* Whether the definitions that were scanned show that it has no such column. */
bool version_lacks(const struct version *version, struct slice column);

/* Whether the gap leaves this column of its output unexplained. */
bool gap_affects(const struct gap *gap, struct slice column);

/* For messages: its name, or for a pipe which tool reads or writes it. */
struct phrase version_phrase(const struct version *version);

#endif
