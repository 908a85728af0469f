#include "ops/lineage/tags.h"

#include <stdlib.h>
#include <strings.h>

#include "input/place.h"
#include "io/input.h"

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
    const struct dataset *dataset = reached->version->dataset;
    if (!dataset->is_tagged || (tag->only && tag->only != dataset))
        return COVERS_NOTHING;
    enum cover cover = COVERS_ALL;
    /* Where no schema says otherwise, email_2 may be what a tool made of a second email. */
    if (!slice_equal(tag->column, SLICE(EVERY_COLUMN)) && !slice_equal(path, SLICE(EVERY_COLUMN)))
        cover = path_cover(tag->column, path, !dataset->has_schema);
    if (!cover || (tag->is_exact && cover != COVERS_ALL) || !tag_is_on(tag, dataset))
        return COVERS_NOTHING;
    return cover == COVERS_PART && reached->closeness != BY_IDENTITY ? COVERS_ALL : cover;
}

/* Where the column ends in a line. The tags are its last word, and any words before that which end
 * in a comma, as in "people.csv:first name pii, gdpr". */
static const char *end_of_column(struct slice line)
{
    const char *end = slice_end(line);
    do {
        while (end > line.data && !is_blank(end[-1]))
            end--;
        end = slice_end(slice_trim(slice_between(line.data, end)));
    } while (end > line.data && end[-1] == ',');
    return end;
}

/* DATASET:COLUMN, blanks, and tags with commas between them. The column may have blanks. */
static bool add_line(struct graph *graph, struct slice line, struct slice place,
                     struct error *error)
{
    const char *names = end_of_column(line);
    const char *colon = memrchr(line.data, ':', (size_t)(names - line.data));
    if (!colon || colon == line.data || colon + 1 == names)
        return error_data(error,
                          "%s: %s is not DATASET:COLUMN and a tag, as in customers.csv:email pii",
                          place.data, phrase_quoted(line).text);
    struct slice column = slice_trim(slice_between(colon + 1, names));
    while (names < slice_end(line)) {
        const char *comma = memchr(names, ',', (size_t)(slice_end(line) - names));
        const char *end = comma ? comma : slice_end(line);
        graph_add_tag(graph, (struct tag){.dataset = slice_between(line.data, colon),
                                          .column = column,
                                          .name = slice_trim(slice_between(names, end)),
                                          .place = place});
        names = end + 1;
    }
    return true;
}

/* A comment starts with a # that opens the line or follows a blank. */
static struct slice without_comment(struct slice line)
{
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] == '#' && (i == 0 || is_blank(line.data[i - 1])))
            return (struct slice){line.data, i};
    return line;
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
    if (read && strlen(rest.data) != rest.size)
        read = error_data(error, "%s is not UTF-8 text; save it so", path);
    for (size_t number = 1; read && rest.size; number++) {
        struct slice line = slice_trim(without_comment(slice_take_line(&rest)));
        if (!line.size)
            continue;
        place.size = 0;
        buffer_printf(&place, "%s:%zu", path, number);
        read = add_line(graph, line, arena_copy(&graph->arena, buffer_slice(&place)), error);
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

/* Where change logs may repeat any column's value: in the statement, or in a list of key values. */
static const char *const statements[] = {"source.query", "payload.source.query", "query",
                                         "primary_key"};

/* The fields of a file of rejects, and those of them that quote a record. */
static const char *const reject_fields[] = {"file", "line", "reason", "raw"};
static const char *const reject_quotes[] = {"reason", "raw", "raw_base64"};

/* Whether it has the field that the path starts with. */
static bool has_start_of(const struct dataset *dataset, const char *path)
{
    return json_object_getn(dataset->fields, path, strcspn(path, "."));
}

/* Whether the column can only be inside an envelope. If it is nearly a field's name, it is more
 * likely a slip, which is for the user to correct. */
static bool is_enveloped(const struct dataset *dataset, struct slice column)
{
    struct nearest nearest = {.wanted = column};
    const json_t *field;
    EACH_MEMBER (dataset->has_schema ? dataset->schema : dataset->fields, field) {
        if (columns_overlap(MEMBER_NAME, column))
            return false;
        if (path_unwrapped(MEMBER_NAME).size)
            nearest_offer(&nearest, MEMBER_NAME);
    }
    return !nearest_is_slip(&nearest) && !slice_equal(column, SLICE(EVERY_COLUMN));
}

static void add_tag_at(struct graph *graph, struct tag tag, struct slice column)
{
    tag.column = arena_copy(&graph->arena, column);
    tag.is_implied = true;
    graph_add_tag(graph, tag);
}

static void spread_to_envelopes(struct graph *graph, struct tag tag)
{
    struct buffer path = {0};
    size_t before = graph->tag_count;
    for (size_t i = 0; i < COUNT_OF(envelopes); i++) {
        if (!has_start_of(tag.only, envelopes[i]))
            continue;
        path.size = 0;
        buffer_add(&path, slice_of(envelopes[i]));
        if (slice_ends_with(slice_of(envelopes[i]), SLICE(".")))
            buffer_add(&path, tag.column);
        add_tag_at(graph, tag, buffer_slice(&path));
    }
    buffer_release(&path);
    tag.is_exact = true;
    for (size_t i = 0; graph->tag_count > before && i < COUNT_OF(statements); i++)
        if (has_start_of(tag.only, statements[i]))
            add_tag_at(graph, tag, slice_of(statements[i]));
}

static void spread_to_rejects(struct graph *graph, struct tag tag)
{
    for (size_t i = 0; i < COUNT_OF(reject_fields); i++)
        if (!has_start_of(tag.only, reject_fields[i]))
            return;
    for (size_t i = 0; i < COUNT_OF(reject_quotes); i++)
        add_tag_at(graph, tag, slice_of(reject_quotes[i]));
}

/* Adds the tag again for the file that its name leads to, and for what may wrap its column. */
static void spread(struct graph *graph, struct tag tag)
{
    json_t *place = place_without_stamp(arena_copy(&graph->arena, tag.dataset).data);
    for (const struct dataset *dataset = graph->first; dataset; dataset = dataset->next) {
        struct tag own = tag;
        own.only = dataset;
        if (!tag_is_on(&tag, dataset)) {
            struct slice path = tree_text_at(place, "name");
            bool is_namesake = !dataset->url.size && (slice_equal(dataset->name, path) ||
                                                      slice_equal(dataset_folder(dataset), path));
            if (!is_namesake && !dataset_is_at(dataset, place))
                continue;
            graph_add_tag(graph, own);
        }
        if (!is_enveloped(dataset, tag.column))
            continue;
        spread_to_envelopes(graph, own);
        spread_to_rejects(graph, own);
    }
    json_decref(place);
}

bool tag_has_column(const struct graph *graph, const struct tag *tag, struct error *error)
{
    bool is_from_events = !tag->place.data;
    if (is_from_events) {
        if (!tag->only->has_schema || dataset_has_column(tag->only, tag->column, error))
            return true;
        return error_prefix(error, "the events' tag %s: ", phrase_quoted(tag->name).text);
    }

    /* The tags that came from one line share its place, and it is enough that one of them fits. */
    bool is_judged = false;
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
    if (is_judged)
        return error_prefix(error, "%s: ", tag->place.data);
    return true;
}

bool tag_is_placed(const struct graph *graph, const struct tag *tag)
{
    for (const struct tag *other = graph->tags; other < graph->tags + graph->tag_count; other++) {
        if (other->place.data != tag->place.data)
            continue;
        for (const struct dataset *dataset = graph->first; dataset; dataset = dataset->next)
            if (tag_is_on(other, dataset))
                return true;
    }
    return false;
}

static bool sounds_personal(struct slice name)
{
    static const char *const words[] = {"pii", "personal", "sensitive"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name.data, words[i]))
            return strncasecmp(name.data, "no", 2) != 0; /* As in no_pii and non-sensitive. */
    return false;
}

/* Most of dbt's labels say nothing of privacy, as when a model is tagged nightly. One counts if
 * --tag names it, a column has a tag of that name, or its name says what it is. On a whole model
 * it often means only that some columns have the tag, and then those say more exactly which. */
static bool label_counts(const struct graph *graph, const struct lineage_config *config,
                         const struct tag *label)
{
    bool is_whole = slice_equal(label->column, SLICE(EVERY_COLUMN));
    bool is_derived = label->only->latest && label->only->latest->in;
    bool is_in_use = false;
    for (const struct tag *tag = graph->tags; tag < graph->tags + graph->tag_count; tag++) {
        bool is_on_model = tag->is_label && slice_equal(tag->column, SLICE(EVERY_COLUMN));
        if (is_on_model || !slice_equal(tag->name, label->name))
            continue;
        if (is_whole && (is_derived || tag_is_on(tag, label->only)))
            return false;
        is_in_use |= !tag->is_label;
    }
    return is_in_use || text_list_find(config->tags, label->name) >= 0 ||
           sounds_personal(label->name);
}

static void drop_idle_labels(struct graph *graph, const struct lineage_config *config)
{
    bool *counts = arena_alloc(&graph->arena, graph->tag_count + 1);
    size_t kept = 0;
    for (size_t i = 0; i < graph->tag_count; i++)
        counts[i] = !graph->tags[i].is_label || label_counts(graph, config, &graph->tags[i]);
    for (size_t i = 0; i < graph->tag_count; i++)
        if (counts[i])
            graph->tags[kept++] = graph->tags[i];
    graph->tag_count = kept;
}

static void mark_tagged_datasets(struct graph *graph)
{
    for (struct dataset *dataset = graph->first; dataset; dataset = dataset->next)
        for (size_t i = 0; !dataset->is_tagged && i < graph->tag_count; i++)
            dataset->is_tagged = tag_is_on(&graph->tags[i], dataset);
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
    drop_idle_labels(graph, config);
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
    mark_tagged_datasets(graph);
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

bool names_include(const json_t *fields, struct slice name)
{
    const json_t *field;
    EACH_MEMBER ((json_t *)fields, field)
        if (path_name_is(MEMBER_NAME, name, false))
            return true;
    return false;
}
