#include "ops/metric/model/document.h"

#include "base/text/nearest.h"
#include "io/input.h"

#define QUOTING \
    "put quotes around a value that has a comma, a colon or #, or starts with * or a quote"

static bool explain(const struct document *document, const yaml_parser_t *parser, struct slice text)
{
    if (parser->error == YAML_READER_ERROR)
        return error_data(
            document->error, "%s:%zu: %s; save it as UTF-8 text", document->path,
            slice_count((struct slice){text.data, MIN(parser->problem_offset, text.size)}, '\n') +
                1,
            parser->problem);
    const char *problem = parser->problem ? parser->problem : "";
    const char *context = parser->context ? parser->context : "";
    /* A bracket or quote that is never closed is reported where it opens. */
    bool is_unclosed = strstr(context, "flow") || strstr(context, "quoted");
    size_t line = (is_unclosed ? parser->context_mark.line : parser->problem_mark.line) + 1;
    return error_data(document->error,
                      "%s:%zu: this is not YAML: %s%s%s; use plain spaces, not tabs or no-break "
                      "ones, and " QUOTING,
                      document->path, line, problem, parser->context ? " " : "", context);
}

/* The tree has been loaded. It must not be empty, and nothing may follow it. */
static bool check_single(struct document *document, yaml_parser_t *parser, struct slice text)
{
    yaml_document_t next;
    if (!yaml_parser_load(parser, &next))
        return explain(document, parser, text);
    const yaml_node_t *second = yaml_document_get_root_node(&next);
    bool is_single = second == NULL;
    if (!is_single)
        (void)document_fail(document, second,
                            "a second document starts here; keep each model in its own file");
    yaml_document_delete(&next);
    if (!is_single)
        return false;
    if (!yaml_document_get_root_node(&document->tree))
        return error_data(document->error, "%s:1: the file is empty; see emetric(5)",
                          document->path);
    return true;
}

static bool parse(struct document *document, struct slice text)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        memory_exhausted();
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    bool parsed;
    if (yaml_parser_load(&parser, &document->tree)) {
        parsed = check_single(document, &parser, text);
        if (!parsed)
            yaml_document_delete(&document->tree);
    } else {
        parsed = explain(document, &parser, text);
    }
    yaml_parser_delete(&parser);
    return parsed;
}

const yaml_node_t *document_open(struct document *document, const char *path, struct arena *arena,
                                 struct error *error)
{
    struct buffer text = {0};
    *document = (struct document){.path = path, .arena = arena, .error = error};
    bool parsed = input_read_all(input_open_file(path, error), &text, error) &&
                  parse(document, buffer_slice(&text));
    buffer_release(&text);
    return parsed ? yaml_document_get_root_node(&document->tree) : NULL;
}

void document_close(struct document *document)
{
    yaml_document_delete(&document->tree);
}

bool document_locate(struct document *document, const yaml_node_t *node)
{
    document->error->kind = ERROR_DATA;
    return error_prefix(document->error, "%s:%zu: ", document->path, node_line(node));
}

bool document_text(struct document *document, const yaml_node_t *node, const char *what,
                   struct slice *text)
{
    if (!node)
        return true;
    if (node->type != YAML_SCALAR_NODE || node_is_empty(node))
        return document_fail(document, node, "%s needs one value; " QUOTING, what);
    *text = arena_copy(document->arena, (struct slice){(const char *)node->data.scalar.value,
                                                       node->data.scalar.length});
    if (strlen(text->data) != text->size)
        return document_fail(document, node, "%s has a NUL character; remove it", what);
    return true;
}

const yaml_node_t *document_item(struct document *document, const yaml_node_t *list, size_t index)
{
    return list->type == YAML_SEQUENCE_NODE
               ? yaml_document_get_node(&document->tree, list->data.sequence.items.start[index])
               : list;
}

bool document_list(struct document *document, const yaml_node_t *node, const char *what,
                   struct text_list *list)
{
    if (!node || node_is_empty(node))
        return true;
    size_t count = 1; /* A single name stands for a list of one. */
    if (node->type == YAML_SEQUENCE_NODE)
        count = node_item_count(node);
    for (size_t i = 0; i < count; i++) {
        const yaml_node_t *item = document_item(document, node, i);
        struct slice text = {0};
        if (item->type != YAML_SCALAR_NODE)
            return document_fail(document, item, "%s is a list of names, as in [a, b]", what);
        if (!document_text(document, item, what, &text))
            return false;
        if (item == node && slice_count(text, ','))
            return document_fail(document, item, "%s is a list, so put it in brackets: [%s]", what,
                                 text.data);
        arena_append(document->arena, list, text);
    }
    return true;
}

bool document_pairs(struct document *document, const yaml_node_t *node, const char *what,
                    struct document_pairs *pairs)
{
    *pairs = (struct document_pairs){0};
    if (!node || node_is_empty(node))
        return true;
    if (node->type != YAML_MAPPING_NODE)
        return document_fail(document, node,
                             "%s is made of `key: value` lines, or {key: value}; see emetric(5)",
                             what);
    const yaml_node_pair_t *first = node->data.mapping.pairs.start;
    size_t count = (size_t)(node->data.mapping.pairs.top - first);
    pairs->key_nodes = arena_alloc(document->arena, count * sizeof(void *));
    pairs->values = arena_alloc(document->arena, count * sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        struct slice key = {0};
        pairs->values[i] = yaml_document_get_node(&document->tree, first[i].value);
        pairs->key_nodes[i] = yaml_document_get_node(&document->tree, first[i].key);
        if (!document_text(document, pairs->key_nodes[i], "a key", &key))
            return false;
        int earlier = text_list_find(pairs->keys, key);
        if (earlier >= 0)
            return document_fail(document, pairs->key_nodes[i],
                                 "%s is on line %zu too; remove or rename one",
                                 phrase_quoted(key).text, node_line(pairs->key_nodes[earlier]));
        arena_append(document->arena, &pairs->keys, key);
    }
    return true;
}

static bool refuse_key(struct document *document, const struct document_pairs *pairs, size_t index,
                       const char *what, struct text_list names)
{
    struct nearest nearest = {.wanted = pairs->keys.items[index]};
    struct buffer all = {0};
    for (size_t i = 0; i < names.count; i++) {
        nearest_offer(&nearest, names.items[i]);
        buffer_printf(&all, "%s%s", i ? ", " : "; it takes ", names.items[i].data);
    }
    struct phrase suggestion = nearest_advice(&nearest);
    const char *advice = buffer_text(&all);
    if (nearest_is_slip(&nearest))
        advice = suggestion.text;
    else if (node_is_empty(pairs->values[index]))
        advice = "; put a space after a key's colon, and " QUOTING;
    error_write(document->error, ERROR_DATA, "%s has no key %s%s", what,
                phrase_quoted(nearest.wanted).text, advice);
    buffer_release(&all);
    return document_locate(document, pairs->key_nodes[index]);
}

bool document_members(struct document *document, const yaml_node_t *node, const char *what,
                      const char *const *names, const yaml_node_t **values)
{
    struct document_pairs pairs;
    struct text_list known = {0};
    for (size_t i = 0; names[i]; i++) {
        arena_append(document->arena, &known, slice_of(names[i]));
        values[i] = NULL;
    }
    if (!document_pairs(document, node, what, &pairs))
        return false;
    for (size_t i = 0; i < pairs.keys.count; i++) {
        int index = text_list_find(known, pairs.keys.items[i]);
        if (index < 0)
            return refuse_key(document, &pairs, i, what, known);
        values[index] = pairs.values[i];
    }
    return true;
}
