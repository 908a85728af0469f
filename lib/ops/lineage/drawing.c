/* graph: the columns, in a box for each dataset, as Graphviz DOT or Mermaid. Pipes are passed
 * through, unless the lineage is broken there. Names are only ever labels. */
#include "operator/command.h"
#include "ops/lineage/config.h"
#include "ops/lineage/partitions.h"
#include "ops/lineage/subject.h"

#include "base/text/utf8.h"

struct picture {
    bool is_dot;
    json_t *boxes;  /* For each label, its columns' numbers by their names. */
    json_t *arrows; /* By "FROM TO", whether it is direct. */
    json_int_t nodes;
    json_t *subjects; /* The nodes of --around, by name: one, or one for each partition. */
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

/* The walk went from the node `near` to `far`. An arrow that is both direct and not is direct. */
static void add_arrow(struct picture *picture, const struct walk *walk, json_int_t near,
                      json_int_t far, bool is_direct)
{
    if (near == far)
        return;
    picture->scratch.size = 0;
    buffer_printf(&picture->scratch, "n%lld n%lld", walk->goes_down ? near : far,
                  walk->goes_down ? far : near);
    const char *ends = buffer_text(&picture->scratch);
    if (!json_is_true(json_object_get(picture->arrows, ends)))
        json_object_set_new(picture->arrows, ends, json_boolean(is_direct));
}

/* A removed partition is still drawn if something was made from it. */
static bool is_forgotten(const struct version *version)
{
    return !version->out && partition_is_removed(version->dataset);
}

/* Pipes are passed through, and what has been written over since depends on nothing any more. */
static bool is_drawn(const struct walk *walk, const struct version *version)
{
    if (version->dataset->is_pipe)
        return version->broken != NULL;
    return !walk->goes_down || (version == version->dataset->latest && !is_forgotten(version));
}

/* Joins the column to those that are one step from it, in the walk's direction. */
static void add_arrows(struct picture *picture, struct walk *walk, struct version *version,
                       struct slice column)
{
    walk_clear(walk);
    walk_add(walk, version, column);
    walk_run(walk);
    for (const struct reached *reached = walk->items; reached < walk->items + walk->count;
         reached++) {
        if (!reached->distance || !is_drawn(walk, reached->version))
            continue;
        json_int_t far = node_of(picture, reached->version, reached->column),
                   near = node_of(picture, version, column);
        add_arrow(picture, walk, near, far, reached->closeness != BY_INFLUENCE);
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
    EACH_MEMBER (picture->subjects, member)
        buffer_printf(picture->out,
                      picture->is_dot ? "  %s [style=\"bold,filled\", fillcolor=gold];\n"
                                      : "  style %s fill:gold,color:black,stroke-width:3px\n",
                      MEMBER_NAME.data);
    buffer_add(picture->out, slice_of(picture->is_dot ? "}\n" : ""));
}

static void add_everything(struct picture *picture, const struct graph *graph, struct walk *step)
{
    const json_t *field;
    for (struct dataset *dataset = graph->first; dataset; dataset = dataset->next) {
        if (dataset->is_pipe || !dataset->latest || is_forgotten(dataset->latest))
            continue;
        EACH_MEMBER (dataset->fields, field)
            if (!slice_equal(MEMBER_NAME, SLICE(EVERY_COLUMN)) ||
                text_list_find(dataset->latest->columns, MEMBER_NAME) >= 0)
                add_arrows(picture, step, dataset->latest, MEMBER_NAME);
    }
}

/* The user may have written the column in another case than its dataset has it. */
static struct slice own_spelling(const struct dataset *dataset, struct slice column)
{
    const json_t *field;
    if (json_object_getn(dataset->fields, column.data, column.size))
        return column;
    EACH_MEMBER (dataset->fields, field)
        if (slice_equal_ignoring_case(MEMBER_NAME, column))
            return MEMBER_NAME;
    return column;
}

/* Where the lineage is broken, the drawing would otherwise seem to be complete. */
static void add_gaps(struct picture *picture, const struct walk *step, struct version *version,
                     struct slice column)
{
    const struct gap *gap = step->goes_down ? version->gaps_out : version->gaps_in;
    for (; gap; gap = step->goes_down ? gap->next_out : gap->next_in) {
        if (gap->described)
            continue;
        json_int_t near = node_of(picture, version, column),
                   far =
                       node_of(picture, step->goes_down ? gap->to : gap->from, SLICE("(unknown)"));
        add_arrow(picture, step, near, far, false);
    }
}

static void highlight(struct picture *picture, json_int_t node)
{
    picture->scratch.size = 0;
    buffer_printf(&picture->scratch, "n%lld", node);
    json_object_set_new(picture->subjects, buffer_text(&picture->scratch), json_true());
}

/* Adds all that the subject comes from, or goes into, as `step` does. */
static bool add_side(struct picture *picture, struct graph *graph, const char *subject,
                     struct walk *step, struct error *error)
{
    struct walk walk = {.goes_down = step->goes_down, .follows = step->follows};
    bool found = subject_walk(graph, subject, &walk, error);
    for (size_t i = 0; found && i < walk.count; i++) {
        const struct reached *reached = &walk.items[i];
        struct slice column = reached->column;
        if (!reached->distance)
            column = own_spelling(reached->version->dataset, column);
        bool is_start = !reached->distance && !reached->is_same;
        if (is_start && (i == 0 || is_drawn(step, reached->version)))
            highlight(picture, node_of(picture, reached->version, column));
        if (reached->version->dataset->is_pipe)
            continue;
        add_arrows(picture, step, reached->version, column);
        add_gaps(picture, step, reached->version, column);
    }
    walk_release(&walk);
    return found;
}

static bool add_around(struct picture *picture, struct graph *graph, const char *subject,
                       struct walk *step, struct error *error)
{
    if (!add_side(picture, graph, subject, step, error))
        return false;
    step->goes_down = true;
    return add_side(picture, graph, subject, step, error);
}

static bool check_not_image(const char *path, struct error *error)
{
    static const char *const kinds[] = {".png", ".svg", ".pdf"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (slice_ends_with(slice_of(path), slice_of(kinds[i])))
            return error_usage(error,
                               "%s: graph writes text, and not an image; pipe it into Graphviz's "
                               "`dot -T%s`",
                               path, kinds[i] + 1);
    return true;
}

static bool draw(struct command *command, struct error *error)
{
    const struct lineage_config *config = command->config;
    const char *path = context_output_path(command->context);
    if (!check_not_image(path, error))
        return false;
    bool is_mermaid = config->drawing ? config->drawing == DRAWING_MERMAID
                                      : slice_ends_with(slice_of(path), SLICE(".mmd"));
    struct picture picture = {.is_dot = !is_mermaid,
                              .boxes = json_object(),
                              .arrows = json_object(),
                              .subjects = json_object(),
                              .out = context_open_document(command->context, path, error)};
    struct graph graph = {0};
    struct walk walk = {.follows = config->is_direct ? FOLLOW_DIRECT : FOLLOW_ALL,
                        .stays_near = true};
    bool drawn = picture.out && graph_load(&graph, command->context->settings->input.files, false,
                                           command->context, error);
    if (drawn && config->column)
        drawn = add_around(&picture, &graph, config->column, &walk, error);
    else if (drawn)
        add_everything(&picture, &graph, &walk);
    if (drawn)
        write_picture(&picture);
    walk_release(&walk);
    graph_release(&graph);
    json_decref(picture.boxes);
    json_decref(picture.arrows);
    json_decref(picture.subjects);
    buffer_release(&picture.scratch);
    return drawn;
}

struct stream_operator *lineage_graph_open(struct context *context, const void *config,
                                           struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct command), draw, NULL);
}
