#include "lake/iceberg/catalog/table.h"

#include "base/back_off.h"
#include "base/text/utf8.h"
#include "io/s3/settings.h"
#include "io/url.h"
#include "lake/iceberg/catalog/session.h"
#include "lake/iceberg/path.h"

static struct {
    struct catalog_session session;
    const char *name;
    json_t *levels;         /* Of its namespace. */
    struct slice last_name; /* Within that. */
    json_t *defaults, *overrides;
    struct buffer namespaces_path, tables_path, table_path;
    struct buffer location, folder;
    json_t *unused_document; /* That which attaching loaded, until the first load takes it. */
} table;

static bool fail(const char *action, struct error *error)
{
    return error_prefix(error, "%s: cannot %s %.*s: ", table.name, action,
                        SLICE_ARGS(table.session.url));
}

static bool split_name(const char *name, struct error *error)
{
    const char *last_dot = strrchr(name, '.');
    if (!last_dot || *name == '.' || !last_dot[1] || strstr(name, "..") || strchr(name, '/') ||
        !utf8_valid(slice_of(name)))
        return error_usage(error, "with --catalog, a table is named as NAMESPACE.TABLE, not as %s",
                           phrase_quoted(slice_of(name)).text);
    table.name = name;
    table.last_name = slice_of(last_dot + 1);
    table.levels = json_array();
    for (const char *level = name; level < last_dot; level = strchr(level, '.') + 1)
        json_array_append_new(table.levels, json_stringn(level, strcspn(level, ".")));
    return true;
}

/* `own` is the table's configuration, or NULL. */
static struct slice setting(const json_t *own, const char *name)
{
    struct slice value = tree_text_at(own, name);
    if (!value.size)
        value = tree_text_at(table.overrides, name);
    return value.size ? value : tree_text_at(table.defaults, name);
}

static void make_paths(void)
{
    struct slice prefix = setting(NULL, "prefix"), separator = setting(NULL, "namespace-separator");
    struct buffer *path = &table.namespaces_path;
    buffer_add(path, SLICE("/v1/"));
    url_add_escaped_except(path, prefix, "-._~/%:="); /* It has its own escapes. */
    if (prefix.size && !slice_ends_with(prefix, SLICE("/")))
        buffer_add_byte(path, '/');
    buffer_add(path, SLICE("namespaces"));

    path = &table.tables_path;
    buffer_printf(path, "%s/", buffer_text(&table.namespaces_path));
    for (size_t i = 0; i < json_array_size(table.levels); i++) {
        if (i)
            url_add_escaped_except(path, separator.size ? separator : SLICE("%1F"), "-._~%");
        url_add_escaped_except(path, tree_text(json_array_get(table.levels, i)), "-_~");
    }
    buffer_add(path, SLICE("/tables"));

    buffer_printf(&table.table_path, "%s/", buffer_text(path));
    url_add_escaped_except(&table.table_path, table.last_name, "-_~");
}

static bool configure(const char *warehouse, struct error *error)
{
    struct buffer path = {0};
    struct catalog_reply reply;
    buffer_add(&path, SLICE("/v1/config"));
    if (warehouse) {
        buffer_add(&path, SLICE("?warehouse="));
        url_add_escaped_except(&path, slice_of(warehouse), "-._~");
    }
    bool is_read = catalog_send(
        &table.session, (struct catalog_request){.path = buffer_text(&path)}, &reply, error);
    buffer_release(&path);
    if (!is_read)
        return fail("get the configuration of", error);
    table.defaults = json_incref(json_object_get(reply.body, "defaults"));
    table.overrides = json_incref(json_object_get(reply.body, "overrides"));
    json_decref(reply.body);
    make_paths();
    return true;
}

/* The keys that are for the longest start of the table's location, or else its configuration. */
static const json_t *choose_keys(const json_t *reply, struct slice location)
{
    const json_t *all = json_object_get(reply, "storage-credentials");
    const json_t *chosen = json_object_get(reply, "config");
    size_t longest = 0;
    for (size_t i = 0; i < json_array_size(all); i++) {
        struct slice prefix = tree_text_at(json_array_get(all, i), "prefix");
        if (slice_ends_with(prefix, SLICE("/")))
            prefix.size--;
        if (prefix.size > longest && slice_starts_with(location, prefix)) {
            chosen = json_object_get(json_array_get(all, i), "config");
            longest = prefix.size;
        }
    }
    return chosen;
}

static void offer_storage_settings(const json_t *reply, struct slice location)
{
    if (!slice_starts_with(location, SLICE("s3")))
        return;
    const json_t *config = json_object_get(reply, "config"), *keys = choose_keys(reply, location);
    struct s3_settings offer = {.key_id = tree_text_at(keys, "s3.access-key-id"),
                                .secret = tree_text_at(keys, "s3.secret-access-key"),
                                .token = tree_text_at(keys, "s3.session-token"),
                                .region = setting(config, "client.region"),
                                .endpoint = setting(config, "s3.endpoint")};
    if (!offer.region.size)
        offer.region = setting(config, "s3.region");
    s3_settings_offer(&offer);
}

/* Takes over a LoadTableResult. */
static bool take_metadata(json_t *reply, json_t **document, struct error *error)
{
    json_t *metadata = json_object_get(reply, "metadata");
    struct slice location = tree_text_at(metadata, "location");
    bool is_planned_here = !slice_equal(
        setting(json_object_get(reply, "config"), "scan-planning-mode"), SLICE("server"));
    if (location.size && is_planned_here) {
        offer_storage_settings(reply, location);
        *document = json_incref(metadata);
    }
    json_decref(reply);
    if (!is_planned_here)
        return error_data(error, "it has scan-planning-mode set to server, which is not supported");
    if (!*document)
        return error_data(error, "the reply has no metadata with a location");
    return true;
}

/* A reply with the status `harmless` is no failure, and leaves *document NULL. */
static bool request_metadata(struct catalog_request request, long harmless, json_t **document,
                             struct error *error)
{
    struct catalog_reply reply;
    *document = NULL;
    if (!catalog_send(&table.session, request, &reply, error))
        return reply.status == harmless;
    return take_metadata(reply.body, document, error);
}

static bool fetch_document(json_t **document, struct error *error)
{
    struct catalog_request request = {.path = buffer_text(&table.table_path),
                                      .wants_keys = !s3_settings_have_own_keys()};
    if (!request_metadata(request, CATALOG_NOT_FOUND, document, error))
        return fail("load it from", error);
    return true;
}

static struct slice location_in(const json_t *document)
{
    struct slice location = tree_text_at(document, "location");
    while (slice_ends_with(location, SLICE("/")))
        location.size--;
    return location;
}

bool catalog_table_load(json_t **document, struct error *error)
{
    *document = table.unused_document;
    table.unused_document = NULL;
    if (!*document && !fetch_document(document, error))
        return false;
    if (!*document || slice_equal(location_in(*document), buffer_slice(&table.location)))
        return true;
    json_decref(*document);
    *document = NULL;
    return error_data(error,
                      "%s: another program has made or moved it meanwhile, and it is not at %s; "
                      "run this again",
                      table.name, buffer_text(&table.location));
}

struct slice catalog_table_new_location(void)
{
    return buffer_slice(&table.location);
}

/* A refusal is left for the making of the table to explain: the namespace may be there already. */
static void make_namespaces(void)
{
    json_t *levels = json_array();
    json_t *body = json_pack("{s:o,s:{}}", "namespace", levels, "properties");
    struct catalog_request request = {.path = buffer_text(&table.namespaces_path), .body = body};
    for (size_t i = 0; i < json_array_size(table.levels); i++) {
        struct catalog_reply reply;
        json_array_append(levels, json_array_get(table.levels, i));
        catalog_send(&table.session, request, &reply, &(struct error){0});
        json_decref(reply.body);
    }
    json_decref(body);
}

bool catalog_table_stage(json_t *members, json_t **document, struct error *error)
{
    json_object_set_new(members, "name", tree_of_text(table.last_name));
    json_object_set_new(members, "stage-create", json_true());
    struct catalog_request request = {.path = buffer_text(&table.tables_path),
                                      .body = members,
                                      .wants_keys = !s3_settings_have_own_keys()};
    if (!request_metadata(request, CATALOG_CONFLICT, document, error))
        return fail("make it in", error);
    return true;
}

/* Files are written before the columns are final, so the place is asked for with stand-ins. */
static bool ask_for_location(json_t **document, struct error *error)
{
    make_namespaces();
    json_t *members =
        json_pack("{s:{s:s,s:i,s:[{s:i,s:s,s:b,s:s}]}}", "schema", "type", "struct", "schema-id", 0,
                  "fields", "id", 1, "name", "unknown", "required", false, "type", "string");
    bool is_answered = catalog_table_stage(members, document, error);
    json_decref(members);
    return is_answered && (*document || fetch_document(document, error));
}

static bool find_location(bool may_create, struct error *error)
{
    if (!fetch_document(&table.unused_document, error))
        return false;
    json_t *document = json_incref(table.unused_document);
    if (!document && may_create && !ask_for_location(&document, error))
        return false;
    if (!document)
        return error_data(
            error, "%s: %.*s has no such table; the first append, replace or merge makes one",
            table.name, SLICE_ARGS(table.session.url));
    buffer_add(&table.location, location_in(document));
    json_decref(document);
    return iceberg_path_locate(&(struct iceberg_metadata){.path = table.name},
                               buffer_slice(&table.location), &table.folder, error);
}

bool table_catalog_attach(struct catalog_address address, const char **folder, struct error *error)
{
    if (!catalog_session_open(&table.session, address.url, error) ||
        !split_name(address.name, error))
        return false;
    if (!configure(address.warehouse, error) || !find_location(address.may_create, error))
        return false;
    *folder = buffer_text(&table.folder);
    return true;
}

bool table_catalog_keeps(const char *folder)
{
    return table.folder.size && slice_equal(slice_of(folder), buffer_slice(&table.folder));
}

static enum commit_fate find_fate(const struct catalog_commit *commit)
{
    json_t *document;
    if (!fetch_document(&document, &(struct error){0}))
        return FATE_UNKNOWN;
    enum commit_fate fate = commit->fate(commit, document);
    json_decref(document);
    return fate;
}

/* SeaweedFS may accept two conflicting commits that arrive together, and keep only the later one.
 * This catches most such losses of ours. Only the catalog can rule them out. */
static enum commit_fate fate_once_accepted(const struct catalog_commit *commit)
{
    back_off(1);
    return find_fate(commit) == FATE_BEATEN ? FATE_BEATEN : FATE_LANDED;
}

/* A request whose reply is lost may still be on its way, so not to see it in the table proves
 * nothing. The same request is sent again, and its requirements let at most one of them land. */
static bool send_commit(const struct catalog_commit *commit, const json_t *body,
                        struct storage_receipt *receipt, struct error *error)
{
    struct catalog_request request = {
        .path = buffer_text(&table.table_path), .body = body, .is_commit = true};
    for (unsigned attempt = 1;; attempt++) {
        struct catalog_reply reply;
        bool is_accepted = catalog_send(&table.session, request, &reply, error);
        json_decref(reply.body);
        receipt->is_in_doubt |= reply.may_have_happened;
        if (!is_accepted && !receipt->is_in_doubt) {
            receipt->is_taken = reply.status == CATALOG_CONFLICT;
            return receipt->is_taken;
        }
        enum commit_fate fate = is_accepted ? fate_once_accepted(commit) : find_fate(commit);
        if (fate == FATE_LANDED || fate == FATE_BEATEN) {
            *receipt = (struct storage_receipt){.is_visible = fate == FATE_LANDED,
                                                .is_taken = fate == FATE_BEATEN};
            return true;
        }
        if (fate == FATE_UNKNOWN || attempt >= table.session.attempts)
            return false;
        back_off(attempt);
    }
}

bool catalog_table_commit(const struct catalog_commit *commit, struct storage_receipt *receipt,
                          struct error *error)
{
    json_t *body = json_pack("{s:{s:O,s:o},s:O,s:O}", "identifier", "namespace", table.levels,
                             "name", tree_of_text(table.last_name), "requirements",
                             commit->requirements, "updates", commit->updates);
    bool is_settled = send_commit(commit, body, receipt, error);
    json_decref(body);
    if (!is_settled)
        return fail("commit to", error);
    return true;
}
