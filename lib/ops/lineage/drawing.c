/* graph: the columns, in a box for each dataset, as Graphviz DOT or Mermaid. Pipes are passed
 * through, unless the lineage is broken there. Names are only ever labels. */
#include "operator/command.h"
#include "ops/lineage/config.h"
#include "ops/lineage/walk.h"

#include "base/text/utf8.h"

struct picture {
    bool is_dot;
    json_t *boxes;  /* For each label, its columns' numbers by their names. */
    json_t *arrows; /* By "FROM TO", whether it is direct. */
    json_int_t nodes;
    struct buffer *out, scratch;
};

static json_int_t node_of(struct picture *picture, const struct version *version,
                          struct slice column)
{
    picture->scratch.size = 0;
    if (version->dataset->is_pipe)
        buffer_printf(&picture->scratch, "unknown: %s", version_phrase(version).text);
    else
        buffer_add(&picture->scratch, version->dataset->name);
    const char *label = buffer_text(&picture->scratch);
    if (!json_object_get(picture->boxes, label))
        json_object_set_new_nocheck(picture->boxes, label, json_object());
    json_t *box = json_object_get(picture->boxes, label);
    if (!json_object_getn(box, column.data, column.size))
        json_object_setn_new_nocheck(box, column.data, column.size, json_integer(++picture->nodes));
    return json_integer_value(json_object_getn(box, column.data, column.size));
}

static void add_arrows(struct picture *picture, struct walk *walk, struct version *version,
                       struct slice column)
{
    walk_clear(walk);
    walk_add(walk, version, column);
    walk_run(walk);
    for (const struct reached *reached = walk->items; reached < walk->items + walk->count;
         reached++) {
        if (!reached->distance || (reached->version->dataset->is_pipe && !reached->version->broken))
            continue;
        json_int_t from = node_of(picture, reached->version, reached->column),
                   to = node_of(picture, version, column);
        picture->scratch.size = 0;
        buffer_printf(&picture->scratch, "n%lld n%lld", from, to);
        if (from != to &&
            !json_is_true(json_object_get(picture->arrows, buffer_text(&picture->scratch))))
            json_object_set_new(picture->arrows, picture->scratch.data,
                                json_boolean(reached->closeness != BY_INFLUENCE));
    }
}

/* Both take numbered characters, DOT as &#34; and Mermaid as #34;. */
static void write_label(struct picture *picture, struct slice text)
{
    picture->scratch.size = 0;
    utf8_add_printable(&picture->scratch, text);
    buffer_add_byte(picture->out, '"');
    for (const char *at = picture->scratch.data;
         at && at < picture->scratch.data + picture->scratch.size; at++) {
        if (picture->is_dot && *at == '\\')
            buffer_add(picture->out, SLICE("\\\\"));
        else if (is_letter(*at) || is_digit(*at) || *at & 0x80 ||
                 strchr(picture->is_dot ? " ./_-:*" : " ./_-", *at))
            buffer_add_byte(picture->out, *at);
        else
            buffer_printf(picture->out, picture->is_dot ? "&#%d;" : "#%d;", *at);
    }
    buffer_add(picture->out, text.size ? SLICE("\"") : SLICE(" \""));
}

static void write_box(struct picture *picture, size_t number, struct slice label, json_t *columns)
{
    const json_t *node;
    buffer_printf(picture->out,
                  picture->is_dot ? "  subgraph cluster%zu {\n    label=" : "  subgraph d%zu [",
                  number);
    write_label(picture, label);
    buffer_add(picture->out, picture->is_dot ? SLICE(";\n") : SLICE("]\n"));
    EACH_MEMBER (columns, node) {
        buffer_printf(picture->out, picture->is_dot ? "    n%lld [label=" : "    n%lld[",
                      json_integer_value(node));
        write_label(picture, MEMBER_NAME);
        buffer_add(picture->out, picture->is_dot ? SLICE("];\n") : SLICE("]\n"));
    }
    buffer_add(picture->out, picture->is_dot ? SLICE("  }\n") : SLICE("  end\n"));
}

/* `ends` is a key of `arrows`. An indirect arrow is dashed. */
static void write_arrow(struct picture *picture, const char *ends, bool is_direct)
{
    const char *space = strchr(ends, ' '), *to = space + 1;
    struct slice from = slice_between(ends, space);
    if (picture->is_dot)
        buffer_printf(picture->out, "  %.*s -> %s%s;\n", SLICE_ARGS(from), to,
                      is_direct ? "" : " [style=dashed]");
    else
        buffer_printf(picture->out, "  %.*s %s %s\n", SLICE_ARGS(from), is_direct ? "-->" : "-.->",
                      to);
}

static void write_picture(struct picture *picture)
{
    size_t number = 0;
    json_t *member;
    buffer_add(picture->out, picture->is_dot
                                 ? SLICE("digraph lineage {\n  rankdir=LR;\n  node [shape=box];\n")
                                 : SLICE("flowchart LR\n"));
    EACH_MEMBER (picture->boxes, member)
        write_box(picture, ++number, MEMBER_NAME, member);
    EACH_MEMBER (picture->arrows, member)
        write_arrow(picture, MEMBER_NAME.data, json_is_true(member));
    buffer_add(picture->out, slice_of(picture->is_dot ? "}\n" : ""));
}

static bool draw(struct command *command, struct error *error)
{
    const struct lineage_config *config = command->config;
    const char *path = context_output_path(command->context);
    bool is_mermaid = config->drawing ? config->drawing == DRAWING_MERMAID
                                      : slice_ends_with(slice_of(path), SLICE(".mmd"));
    struct picture picture = {.is_dot = !is_mermaid,
                              .boxes = json_object(),
                              .arrows = json_object(),
                              .out = context_open_document(command->context, path, error)};
    struct graph graph = {0};
    struct walk walk = {.follows = config->is_direct ? FOLLOW_DIRECT : FOLLOW_ALL,
                        .stays_near = true};
    const json_t *field;
    bool drawn = picture.out && graph_load(&graph, command->context->settings->input.files, false,
                                           command->context, error);
    for (struct dataset *dataset = graph.first; drawn && dataset; dataset = dataset->next) {
        if (dataset->is_pipe || !dataset->latest)
            continue;
        EACH_MEMBER (dataset->fields, field)
            if (!slice_equal(MEMBER_NAME, SLICE(EVERY_COLUMN)) ||
                text_list_find(dataset->latest->columns, MEMBER_NAME) >= 0)
                add_arrows(&picture, &walk, dataset->latest, MEMBER_NAME);
    }
    if (drawn)
        write_picture(&picture);
    walk_release(&walk);
    graph_release(&graph);
    json_decref(picture.boxes);
    json_decref(picture.arrows);
    buffer_release(&picture.scratch);
    return drawn;
}

struct stream_operator *lineage_graph_open(struct context *context, const void *config,
                                           struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct command), draw, NULL);
}
