#include "trace/event.h"

#include "base/bytes.h"
#include "base/machine.h"
#include "base/text/utf8.h"
#include "base/uuid.h"
#include "base/version.h"
#include "io/shared_lines.h"
#include "value/time/write.h"

#define PRODUCER "urn:etide:" ETIDE_VERSION
#define SPECIFICATION "https://openlineage.io/spec/"

const char *const dependency_names[] = {
    "IDENTITY", "TRANSFORMATION", "AGGREGATION", "CONDITIONAL", "WINDOW",
    "JOIN",     "GROUP_BY",       "FILTER",      "SORT",        NULL};

static json_t *string_of(struct slice text)
{
    if (utf8_valid(text))
        return tree_of_text(text);
    struct buffer shown = {0};
    utf8_add_printable(&shown, text);
    json_t *string = tree_of_text(buffer_slice(&shown));
    buffer_release(&shown);
    return string;
}

json_t *event_new(struct slice job, const char *type)
{
    struct time_text text = {0};
    int64_t now = machine_wall_clock();
    struct value time = time_write(&(struct time_style){0}, now - now % MICROSECOND, &text);
    return json_pack("{s:s*,s:o,s:s,s:s+,s:o*,s:{s:s,s:o},s:[],s:[]}", "eventType", type,
                     "eventTime", tree_of_text(value_spelling(&time)), "producer", PRODUCER,
                     "schemaURL", SPECIFICATION "2-0-2/OpenLineage.json#/$defs/",
                     type ? "RunEvent" : "JobEvent", "run",
                     type ? json_pack("{s:s}", "runId", uuid_random().text) : NULL, "job",
                     "namespace", "etide", "name", string_of(job), "inputs", "outputs");
}

struct indexed_member {
    struct map_key key;
    json_t *member;
};

void event_index_release(struct event_index *index)
{
    map_release_items(&index->members);
    buffer_release(&index->key);
    *index = (struct event_index){0};
}

/* Takes over `item`. Returns the one in the array that has the same namespace, name and any field,
 * which is `item` if there was none. */
static json_t *include_named(struct event_index *index, json_t *array, json_t *item)
{
    static const char *const names[] = {"namespace", "name", "field"};
    index->key.size = 0;
    bytes_put_varint(&index->key, (uintptr_t)array);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct slice text = tree_text_at(item, names[i]);
        bytes_put_varint(&index->key, text.size);
        buffer_add(&index->key, text);
    }
    struct map_key key = map_key_of(buffer_slice(&index->key));
    struct indexed_member *found = map_find(&index->members, &key);
    if (found) {
        json_decref(item);
        return found->member;
    }
    found = map_add_copy(&index->members, key, sizeof *found);
    found->member = item;
    json_array_append_new(array, item);
    return item;
}

json_t *event_dataset(struct event_index *index, json_t *event, const char *list, const char *space,
                      struct slice name)
{
    return include_named(index, json_object_get(event, list),
                         json_pack("{s:o,s:o,s:{}}", "namespace", string_of(slice_of(space)),
                                   "name", string_of(name), "facets"));
}

/* The object's member `name`, which becomes `fresh` if there is none yet. Takes over `fresh`. */
static json_t *member_of(json_t *object, const char *name, json_t *fresh)
{
    if (json_object_get(object, name))
        json_decref(fresh);
    else
        json_object_set_new(object, name, fresh);
    return json_object_get(object, name);
}

json_t *event_facet(json_t *dataset, const char *name)
{
    static const char *const schemas[][2] = {
        {"schema", SPECIFICATION "facets/1-2-0/SchemaDatasetFacet.json#/$defs/SchemaDatasetFacet"},
        {"columnLineage", SPECIFICATION
         "facets/1-2-0/ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet"},
        {"tags", SPECIFICATION "facets/1-0-0/TagsDatasetFacet.json#/$defs/TagsDatasetFacet"},
        {EVENT_FACET, SPECIFICATION "2-0-2/OpenLineage.json#/$defs/DatasetFacet"},
    };
    json_t *facets = json_object_get(dataset, "facets"), *facet = json_object_get(facets, name);
    for (size_t i = 0; !facet && i < COUNT_OF(schemas); i++)
        if (strcmp(schemas[i][0], name) == 0)
            facet = member_of(
                facets, name,
                json_pack("{s:s,s:s}", "_producer", PRODUCER, "_schemaURL", schemas[i][1]));
    return facet;
}

void event_add_field(json_t *dataset, struct slice column)
{
    json_array_append_new(member_of(event_facet(dataset, "schema"), "fields", json_array()),
                          json_pack("{s:o}", "name", string_of(column)));
}

void event_add_tag(json_t *dataset, struct slice column, struct slice tag)
{
    json_array_append_new(member_of(event_facet(dataset, "tags"), "tags", json_array()),
                          json_pack("{s:o,s:s,s:o}", "key", string_of(tag), "value", "true",
                                    "field", string_of(column)));
}

void event_add_label(json_t *dataset, struct slice column, struct slice label)
{
    json_array_append_new(
        member_of(event_facet(dataset, EVENT_FACET), "labels", json_array()),
        json_pack("{s:o,s:o}", "key", string_of(label), "field", string_of(column)));
}

/* The list of the fields on which a column depends, or all the rows. */
static json_t *inputs_of(json_t *output, struct slice column)
{
    json_t *facet = event_facet(output, "columnLineage"),
           *columns = member_of(facet, "fields", json_object());
    if (!column.data)
        return member_of(facet, "dataset", json_array());
    json_t *name = string_of(column);
    json_t *inputs = json_object_get(
        member_of(columns, json_string_value(name), json_pack("{s:[]}", "inputFields")),
        "inputFields");
    json_decref(name);
    return inputs;
}

void event_add_column(json_t *output, struct slice column)
{
    inputs_of(output, column);
}

/* Takes over `item`. The array is short. */
static void include(json_t *array, json_t *item)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (json_equal(json_array_get(array, i), item)) {
            json_decref(item);
            return;
        }
    }
    json_array_append_new(array, item);
}

void event_add_dependency(struct event_index *index, json_t *output, struct slice column,
                          const json_t *input, struct slice field, enum dependency dependency,
                          bool masks)
{
    json_t *source =
        json_pack("{s:O,s:O,s:o,s:[]}", "namespace", json_object_get(input, "namespace"), "name",
                  json_object_get(input, "name"), "field", string_of(field), "transformations");
    json_t *how = json_pack("{s:s,s:s,s:b}", "type",
                            dependency <= DEPENDENCY_AGGREGATION ? "DIRECT" : "INDIRECT", "subtype",
                            dependency_names[dependency], "masking", masks);
    json_t *listed = include_named(index, inputs_of(output, column), source);
    include(json_object_get(listed, "transformations"), how);
}

void event_mark_broken(json_t *output, const char *reason)
{
    json_object_set_new(event_facet(output, EVENT_FACET), "broken", string_of(slice_of(reason)));
    json_object_set_new(event_facet(output, EVENT_FACET), "inputsListed", json_true());
}

int events_open(const char *path, struct error *error)
{
    int descriptor = shared_lines_open(path);
    if (descriptor < 0)
        error_write_system(error, path, "add lineage to it");
    return descriptor;
}

bool events_append(int descriptor, struct slice lines, const char *path, struct error *error)
{
    if (!shared_lines_append(descriptor, lines))
        return error_system(error, path, "add lineage to it");
    return true;
}
