/* A table that has no catalog commits by making vN.metadata.json, which only one writer can, so the
 * highest is current. A table in a catalog has N-UUID.metadata.json, which is written before the
 * catalog accepts it. There the highest may be a commit that failed, and N may come twice. */
#include "lake/iceberg/current.h"

#include "base/hash.h"
#include "base/text/path.h"
#include "base/uuid.h"
#include "io/storage.h"
#include "lake/iceberg/catalog/table.h"
#include "lake/iceberg/parsing/json.h"
#include "lake/iceberg/path.h"

enum naming {
    NAMED_BY_VERSION,
    NAMED_FOR_CATALOG,
    NAMED_FREELY,
    NAMED_FOR_STAGING, /* UUID.metadata.json has yet to be renamed. */
    NAMING_COUNT
};

struct metadata_name {
    struct slice whole, stem;
    enum naming naming;
    int64_t number;
};

/* The highest file of one naming, and another with its number if there is one. */
struct highest {
    struct metadata_name name;
    struct slice rival;
};

struct search {
    const char *folder;
    struct buffer path;
    struct storage_listing listing;
    struct buffer hint;
    struct metadata_name hinted; /* The file that the hint names. */
    struct highest highest[NAMING_COUNT];
    size_t creations; /* Files of a catalog's that have the number 0. */
    struct error doubt;
};

#define NAME_THE_FILE "name the metadata file that the table's catalog has, or use the catalog"

/* What stands before the ending; it has no data if the name has no such ending. */
static struct slice stem_of(struct slice name)
{
    static const char *const endings[] = {".gz.metadata.json", ".metadata.json.gz",
                                          ".metadata.json"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends_with(name, slice_of(endings[i])))
            return (struct slice){name.data, name.size - strlen(endings[i])};
    return (struct slice){0};
}

bool iceberg_is_metadata_name(struct slice name)
{
    return stem_of(name).data != NULL;
}

/* Takes the digits that `text` starts with. -1 if there are none, or too many. */
static int64_t take_number(struct slice *text)
{
    size_t size = 0;
    int64_t number = 0;
    for (; size < text->size && is_digit(text->data[size]) && size < 18; size++)
        number = number * 10 + (text->data[size] - '0');
    *text = slice_from(*text, size);
    return size && size < 18 ? number : -1;
}

static struct metadata_name read_name(struct slice whole)
{
    struct metadata_name name = {.whole = whole, .stem = stem_of(whole), .naming = NAMED_FREELY};
    bool has_letter = slice_starts_with(name.stem, SLICE("v"));
    struct slice rest = slice_from(name.stem, has_letter);
    int64_t number = take_number(&rest);
    if (uuid_read(name.stem, (char[UUID_SIZE]){0}))
        name.naming = NAMED_FOR_STAGING;
    else if (number >= 0 && has_letter && !rest.size)
        name.naming = NAMED_BY_VERSION;
    else if (number >= 0 && !has_letter && slice_starts_with(rest, SLICE("-")))
        name.naming = NAMED_FOR_CATALOG;
    name.number = name.naming <= NAMED_FOR_CATALOG ? number : 0;
    return name;
}

int64_t iceberg_version_of_name(struct slice name)
{
    if (!iceberg_is_metadata_name(name))
        return -1;
    struct metadata_name read = read_name(name);
    return read.naming == NAMED_BY_VERSION ? read.number : -1;
}

static bool is_metadata_entry(const struct storage_entry *entry)
{
    return *entry->name.data != '.' && iceberg_is_metadata_name(entry->name);
}

static const char *path_in_metadata(struct search *search, struct slice name)
{
    search->path.size = 0;
    buffer_add(&search->path, slice_of(search->folder));
    buffer_repeat(&search->path, '/', !slice_ends_with(buffer_slice(&search->path), SLICE("/")));
    buffer_add(&search->path, SLICE(ICEBERG_METADATA));
    buffer_repeat(&search->path, '/', name.size > 0);
    buffer_add(&search->path, name);
    return buffer_text(&search->path);
}

static bool list(struct search *search, struct error *error)
{
    return storage_list(path_in_metadata(search, SLICE("")), STORAGE_NAMES, &search->listing,
                        error);
}

static void release(struct search *search)
{
    buffer_release(&search->path);
    buffer_release(&search->hint);
    storage_listing_release(&search->listing);
}

bool iceberg_is_in_folder(const char *folder)
{
    struct search search = {.folder = folder};
    bool is_found = false;
    list(&search, &(struct error){0});
    for (size_t i = 0; i < search.listing.count; i++)
        is_found |= is_metadata_entry(&search.listing.entries[i]);
    release(&search);
    return is_found;
}

/* It is read before the listing, so that it cannot be ahead of that. Writers replace it at any
 * time, and one that cannot be read is no hint. */
static void read_hint(struct search *search)
{
    iceberg_path_read(path_in_metadata(search, SLICE("version-hint.text")), &search->hint,
                      &(struct error){0});
}

/* A hint is a file's name, or its stem, or that without the v. */
static bool is_hinted(struct slice hint, struct metadata_name name)
{
    if (slice_equal(hint, name.whole) || slice_equal(hint, name.stem))
        return hint.size > 0;
    return slice_starts_with(name.stem, SLICE("v")) && slice_equal(hint, slice_from(name.stem, 1));
}

static void survey(struct search *search)
{
    struct slice hint = slice_trim(buffer_slice(&search->hint));
    for (size_t i = 0; i < search->listing.count; i++) {
        if (!is_metadata_entry(&search->listing.entries[i]))
            continue;
        struct metadata_name name = read_name(search->listing.entries[i].name);
        struct highest *highest = &search->highest[name.naming];
        if (is_hinted(hint, name))
            search->hinted = name;
        search->creations += name.naming == NAMED_FOR_CATALOG && !name.number;
        if (!highest->name.whole.data || name.number > highest->name.number)
            *highest = (struct highest){.name = name};
        else if (name.number == highest->name.number)
            highest->rival = name.whole;
    }
}

static bool refuse_choice(struct search *search, struct slice one, struct slice other,
                          struct error *error)
{
    bool is_in_order = slice_compare(one, other) < 0;
    return error_data(error, "%s: either %s or %s may be the table's metadata; " NAME_THE_FILE,
                      search->folder, phrase_quoted(is_in_order ? one : other).text,
                      phrase_quoted(is_in_order ? other : one).text);
}

static bool check_hint_is_not_ahead(struct search *search, int64_t highest, struct error *error)
{
    struct slice hint = slice_trim(buffer_slice(&search->hint));
    int64_t number = take_number(&hint);
    if (number <= highest || hint.size)
        return true;
    return error_data(error,
                      "%s: the metadata is damaged: version-hint.text names version %lld, and the "
                      "newest file is of version %lld",
                      search->folder, (long long)number, (long long)highest);
}

/* Whether the hint names a file that no other of its naming has followed. */
static bool hint_settles(const struct search *search)
{
    const struct metadata_name *hinted = &search->hinted;
    if (!hinted->whole.data || hinted->number < search->highest[hinted->naming].name.number)
        return false;
    /* A table that has since been put in a catalog keeps its last hint. */
    return hinted->naming != NAMED_BY_VERSION ||
           !search->highest[NAMED_FOR_CATALOG].name.whole.data;
}

/* *chosen has no data if there is none. */
static bool choose(struct search *search, struct slice *chosen, struct error *error)
{
    const struct highest *plain = &search->highest[NAMED_BY_VERSION];
    const struct highest *catalog = &search->highest[NAMED_FOR_CATALOG];
    const struct highest *other = &search->highest[NAMED_FREELY];
    const struct highest *best = plain->name.whole.data ? plain : catalog;
    if (!best->name.whole.data)
        best = other;
    *chosen = hint_settles(search) ? search->hinted.whole : best->name.whole;
    if (hint_settles(search) || !chosen->data)
        return true;
    if (best == plain && catalog->name.whole.data)
        return refuse_choice(search, *chosen, catalog->name.whole, error);
    if (best->rival.data)
        return refuse_choice(search, *chosen, best->rival, error);
    if (search->creations > 1)
        return error_data(error, "%s: more than one table has been made here; " NAME_THE_FILE,
                          search->folder);
    if (best == catalog)
        error_write(&search->doubt, ERROR_DATA,
                    "%s: reading %s, which is the newest metadata but may be of a commit that "
                    "failed; to be sure, " NAME_THE_FILE,
                    search->folder, phrase_quoted(*chosen).text);
    else if (best != other && other->name.whole.data)
        error_write(&search->doubt, ERROR_DATA,
                    "%s: reading %s, though %s may be newer; to choose, name the metadata file",
                    search->folder, phrase_quoted(*chosen).text,
                    phrase_quoted(other->name.whole).text);
    return best == other || check_hint_is_not_ahead(search, best->name.number, error);
}

/* To parse takes long where there are many snapshots, and a run looks at its table several times.
 */
static struct iceberg_metadata *take_file(struct search *search, struct slice bytes,
                                          struct iceberg_metadata *known, struct error *error)
{
    const char *path = buffer_text(&search->path);
    uint64_t checksum = hash_checksum(bytes);
    if (known && known->checksum == checksum && strcmp(known->path, path) == 0)
        return iceberg_metadata_share(known);
    struct iceberg_metadata *metadata = iceberg_metadata_parse(bytes, path, search->folder, error);
    if (!metadata)
        return NULL;
    metadata->checksum = checksum;
    if (search->doubt.kind)
        metadata->doubt = arena_copy(&metadata->arena, slice_of(search->doubt.message)).data;
    return metadata;
}

/* *has_gone is set if it fails because the file that it chose is no longer there. */
static bool search_folder(const char *folder, struct iceberg_metadata *known,
                          struct iceberg_metadata **metadata, bool *has_gone, struct error *error)
{
    struct search search = {.folder = folder};
    struct slice chosen = {0};
    struct buffer bytes = {0};
    read_hint(&search);
    bool is_sound = list(&search, error);
    survey(&search);
    is_sound = is_sound && choose(&search, &chosen, error);
    if (is_sound && chosen.data) {
        const char *path = path_in_metadata(&search, chosen);
        if (iceberg_path_read(path, &bytes, error))
            *metadata = take_file(&search, buffer_slice(&bytes), known, error);
        else
            *has_gone = storage_kind_at(path) == STORAGE_ABSENT;
        is_sound = *metadata != NULL;
    }
    buffer_release(&bytes);
    release(&search);
    return is_sound;
}

/* Busy writers may remove the newest file of a listing before it has been read. */
static bool find_in_folder(const char *folder, struct iceberg_metadata *known,
                           struct iceberg_metadata **metadata, struct error *error)
{
    enum {
        MOST_SEARCHES = 5
    };
    bool has_gone = true;
    for (int i = 0; has_gone && i < MOST_SEARCHES; i++) {
        has_gone = false;
        if (search_folder(folder, known, metadata, &has_gone, error))
            return true;
    }
    return false;
}

/* The table is taken to be around the folder of its metadata, if that has the usual name. */
static const char *folder_around(const char *path, struct buffer *folder)
{
    const char *slash = strrchr(path, '/');
    struct slice parent = slash ? slice_between(path, slash) : SLICE(".");
    if (slice_equal(parent, SLICE(ICEBERG_METADATA)))
        return ".";
    buffer_add(folder, parent);
    if (slice_ends_with(parent, SLICE("/" ICEBERG_METADATA))) {
        folder->size = MAX(folder->size - strlen("/" ICEBERG_METADATA), 1);
        return buffer_text(folder);
    }
    if (storage_is_remote(path))
        return NULL;
    struct buffer usual = {0};
    buffer_printf(&usual, "%s/../" ICEBERG_METADATA, buffer_text(folder));
    bool is_usual = storage_is_same_file(buffer_text(&usual), buffer_text(folder));
    buffer_release(&usual);
    buffer_add(folder, SLICE("/.."));
    return is_usual ? buffer_text(folder) : NULL;
}

static bool find_in_catalog(const char *folder, struct iceberg_metadata **metadata,
                            struct error *error)
{
    json_t *document;
    if (!catalog_table_load(&document, error))
        return false;
    if (!document)
        return true;
    *metadata = iceberg_metadata_new(document, folder, NULL, error);
    json_decref(document);
    return *metadata != NULL;
}

/* Other programs give their JSON such names too. A file with a number in the usual place is taken
 * for a table's even if it is damaged. */
static bool is_of_table(const char *path, bool is_in_usual_folder)
{
    if (is_in_usual_folder && read_name(path_name(slice_of(path))).naming <= NAMED_FOR_CATALOG)
        return true;
    struct buffer bytes = {0};
    struct error ignored;
    json_t *json = NULL;
    if (iceberg_path_read(path, &bytes, &ignored))
        json = iceberg_json_parse(buffer_slice(&bytes), path, &ignored);
    bool is_table =
        json_object_get(json, "format-version") && json_object_get(json, "last-column-id");
    json_decref(json);
    buffer_release(&bytes);
    return is_table;
}

bool iceberg_is_named_by(const char *path, struct buffer *folder)
{
    if (!iceberg_is_metadata_name(slice_of(path)))
        return false;
    struct buffer text = {0};
    const char *around = folder_around(path, &text);
    bool is_table = is_of_table(path, around != NULL);
    if (is_table)
        buffer_add(folder, slice_of(around ? around : path));
    buffer_release(&text);
    return is_table;
}

bool iceberg_find_current(const char *table, struct iceberg_metadata *known,
                          struct iceberg_metadata **metadata, struct error *error)
{
    *metadata = NULL;
    if (table_catalog_keeps(table))
        return find_in_catalog(table, metadata, error);
    if (!iceberg_is_metadata_name(slice_of(table)))
        return find_in_folder(table, known, metadata, error);
    struct buffer folder = {0};
    *metadata = iceberg_metadata_read(table, folder_around(table, &folder), error);
    buffer_release(&folder);
    return *metadata != NULL;
}
