#include "lineage/tags.h"

#include <stdlib.h>

#include "io/input.h"
#include "stream/place.h"

bool tag_is_on(const struct tag *tag, const struct dataset *dataset)
{
    return tag->only ? tag->only == dataset : dataset_answers_to(dataset, tag->dataset);
}

bool is_trusted(const struct lineage_config *config, const struct dataset *dataset)
{
    for (size_t i = 0; i < config->trusted.count; i++)
        if (dataset_answers_to(dataset, config->trusted.items[i]))
            return true;
    return false;
}

enum cover tag_covers(const struct tag *tag, const struct reached *reached)
{
    struct slice path = reached->column;
    bool covers = slice_equal(tag->column, SLICE(EVERY_COLUMN)) ||
                  slice_equal(path, SLICE(EVERY_COLUMN)) || column_holds(tag->column, path);
    if (!(covers || column_holds(path, tag->column)) || !tag_is_on(tag, reached->version->dataset))
        return COVERS_NOTHING;
    return covers || reached->closeness != BY_IDENTITY ? COVERS_ALL : COVERS_PART;
}

/* DATASET:COLUMN, blanks, and tags with commas between them. The column may have blanks. */
static bool add_line(struct graph *graph, struct slice line, struct slice place,
                     struct error *error)
{
    const char *names = slice_end(line);
    for (bool is_first = true; names > line.data && (is_first || names[-1] == ',');
         is_first = false) {
        while (names > line.data && !is_blank(names[-1]))
            names--;
        names = slice_end(slice_trim(slice_between(line.data, names)));
    }
    const char *colon = memrchr(line.data, ':', (size_t)(names - line.data));
    if (!colon || colon == line.data || colon + 1 == names)
        return error_data(error,
                          "%s: %s is not DATASET:COLUMN and a tag, as in customers.csv:email pii",
                          place.data, phrase_quoted(line).text);
    struct slice column = slice_trim(slice_between(colon + 1, names));
    for (const char *end; names < slice_end(line); names = end + 1) {
        end = memchr(names, ',', (size_t)(slice_end(line) - names));
        end = end ? end : slice_end(line);
        graph_add_tag(graph, (struct tag){slice_between(line.data, colon), column,
                                          slice_trim(slice_between(names, end)), .place = place});
    }
    return true;
}

static bool read_file(struct graph *graph, const char *path, struct error *error)
{
    struct buffer text = {0}, place = {0};
    bool read = input_read_all(input_open_file(path, error), &text, error);
    for (size_t i = 0; i + 1 < text.size; i++)
        if (text.data[i] == '\r' && text.data[i + 1] != '\n')
            text.data[i] = '\n';
    struct slice rest = arena_copy(&graph->arena, buffer_slice(&text));
    if (slice_starts_with(rest, SLICE(BYTE_ORDER_MARK)))
        rest = slice_from(rest, strlen(BYTE_ORDER_MARK));
    read = read && (strlen(rest.data) == rest.size ||
                    error_data(error, "%s is not UTF-8 text; save it so", path));
    for (size_t number = 1; read && rest.size; number++, place.size = 0) {
        struct slice line = slice_take_line(&rest);
        const char *comment = memchr(line.data, '#', line.size);
        while (comment && comment > line.data && !is_blank(comment[-1]))
            comment = memchr(comment + 1, '#', (size_t)(slice_end(line) - comment - 1));

        line = slice_trim(comment ? slice_between(line.data, comment) : line);
        buffer_printf(&place, "%s:%zu", path, number);
        read = !line.size ||
               add_line(graph, line, arena_copy(&graph->arena, buffer_slice(&place)), error);
    }
    buffer_release(&text);
    buffer_release(&place);
    return read;
}

/* Where change logs and kcat keep a row. wal2json lists its values apart from their names. */
static const char *const envelopes[] = {"after.",         "before.",         "payload.",
                                        "payload.after.", "payload.before.", "data.",
                                        "old.",           "columns.",        "change.",
                                        "columns.value",  "identity.value",  "change.columnvalues",
                                        "change.oldkeys"};

/* Adds the tag again for the file that its name leads to, and within each envelope. */
static void spread(struct graph *graph, struct tag tag)
{
    struct buffer path = {0};
    json_t *place = place_of_path(arena_copy(&graph->arena, tag.dataset).data);
    for (const struct dataset *dataset = graph->first; dataset; dataset = dataset->next) {
        struct tag own = {tag.dataset, tag.column, tag.name, dataset, tag.place};
        bool is_linked =
            !tag_is_on(&tag, dataset) && slice_equal(dataset->name, tree_text_at(place, "name"));
        if (is_linked)
            graph_add_tag(graph, own);
        for (size_t i = 0; (is_linked || tag_is_on(&tag, dataset)) && i < COUNT_OF(envelopes);
             i++, path.size = 0) {
            if (!json_object_getn(dataset->fields, envelopes[i], strcspn(envelopes[i], ".")) ||
                dataset_has_column(dataset, tag.column, &(struct error){0}))
                continue;
            buffer_printf(&path, "%s%.*s", envelopes[i],
                          slice_ends_with(slice_of(envelopes[i]), SLICE(".")) ? (int)tag.column.size
                                                                              : 0,
                          tag.column.data);
            own.column = arena_copy(&graph->arena, buffer_slice(&path));
            graph_add_tag(graph, own);
        }
    }
    json_decref(place);
    buffer_release(&path);
}

bool tag_has_column(const struct graph *graph, const struct tag *tag, struct error *error)
{
    bool is_judged = false;
    if (!tag->place.data)
        return !tag->only->has_schema || dataset_has_column(tag->only, tag->column, error) ||
               error_prefix(error, "the events' tag %s: ", phrase_quoted(tag->name).text);
    for (const struct tag *other = graph->tags; other < graph->tags + graph->tag_count; other++) {
        if (other->place.data != tag->place.data)
            continue;
        for (const struct dataset *dataset = graph->first; dataset; dataset = dataset->next) {
            if (!tag_is_on(other, dataset))
                continue;
            if (dataset_has_column(dataset, other->column, error))
                return true;
            is_judged |= dataset->has_schema;
        }
    }
    return !is_judged || error_prefix(error, "%s: ", tag->place.data);
}

bool tag_is_placed(const struct graph *graph, const struct tag *tag)
{
    for (const struct tag *other = graph->tags; other < graph->tags + graph->tag_count; other++)
        for (const struct dataset *dataset = other->place.data == tag->place.data ? graph->first
                                                                                  : NULL;
             dataset; dataset = dataset->next)
            if (tag_is_on(other, dataset))
                return true;
    return false;
}

bool tags_load(struct graph *graph, const struct lineage_config *config, struct error *error)
{
    const char *usual = getenv("ETIDE_TAGS");
    struct text_list names = {0};
    if (!config->tag_files.count && usual && *usual && !read_file(graph, usual, error))
        return false;
    for (size_t i = 0; i < config->tag_files.count; i++)
        if (!read_file(graph, config->tag_files.items[i].data, error))
            return false;
    for (size_t i = 0, given = graph->tag_count; i < given; i++)
        if (graph->tags[i].place.data)
            spread(graph, graph->tags[i]);
    size_t kept = 0;
    for (size_t i = 0; i < graph->tag_count; i++) {
        if (text_list_find(names, graph->tags[i].name) < 0)
            arena_append(&graph->arena, &names, graph->tags[i].name);
        if (!config->tags.count || text_list_find(config->tags, graph->tags[i].name) >= 0)
            graph->tags[kept++] = graph->tags[i];
    }
    graph->tag_count = kept;
    if (!names.count)
        return error_usage(
            error,
            "no column has a tag; give --tags FILE, with lines such as: customers.csv:email pii");
    for (size_t i = 0; i < config->tags.count; i++)
        if (text_list_find(names, config->tags.items[i]) < 0)
            return error_usage(error, "--tag: no column has the tag %s%s",
                               phrase_quoted(config->tags.items[i]).text,
                               nearest_among(config->tags.items[i], names).text);
    return true;
}
