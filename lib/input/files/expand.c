#include "input/files/expand.h"

#include <errno.h>
#include <fnmatch.h>

#include "format/hive.h"
#include "input/files/folder_fields.h"
#include "input/files/folder_tree.h"
#include "io/url.h"
#include "lake/recognise.h"

/* The folders on the way to the one at hand, to notice a link that leads back to one of them. */
struct ancestor {
    const struct storage_status *status;
    const struct ancestor *parent;
};

struct expansion {
    struct file_list *list;
    struct reporter *reporter;
    struct error *error;
    struct folder_tree tree;
    struct buffer path; /* Of the file or folder at hand. */
    size_t base_size;
    bool has_warned;
};

/* Returns the size to cut the path back to. */
static size_t descend(struct expansion *self, struct slice name)
{
    size_t size = self->path.size;
    if (size && self->path.data[size - 1] != '/')
        buffer_add_byte(&self->path, '/');
    buffer_add(&self->path, name);
    return size;
}

static const char *path_at_hand(struct expansion *self)
{
    return self->path.size ? buffer_text(&self->path) : ".";
}

static bool is_hidden(struct slice name)
{
    return *name.data == '.' || *name.data == '_';
}

/* Gives the list's files from `first` on the fields of the folders in the path at hand. */
static bool add_folder_fields(struct expansion *self, size_t first, bool is_folder)
{
    struct slice folders = slice_from(buffer_slice(&self->path), self->base_size);
    while (!is_folder && folders.size && folders.data[folders.size - 1] != '/')
        folders.size--;
    for (size_t i = first; i < self->list->count; i++) {
        self->list->items[i].was_found = true;
        if (!folder_fields_add(self->list, &self->list->items[i], folders, self->error))
            return false;
    }
    return true;
}

static bool add_found_file(struct expansion *self, const struct storage_status *status)
{
    if (status->kind != STORAGE_FILE)
        return error_data(self->error,
                          "%s is not a plain file; name it by itself, or leave it out with a glob",
                          path_at_hand(self));
    struct slice path = buffer_slice(&self->path);
    file_list_add(self->list, slice_equal(path, SLICE("-")) ? SLICE("./-") : path)->status =
        *status;
    self->list->dataset_count++;
    return add_folder_fields(self, self->list->count - 1, false);
}

static bool add_table(struct expansion *self)
{
    return file_list_add_table(self->list, path_at_hand(self), self->reporter, self->error);
}

/* Within each partition, a Paimon table has folders such as bucket-0. */
static struct slice strip_bucket(struct slice path)
{
    size_t end = path.size;
    while (end && path.data[end - 1] == '/')
        end--;
    size_t start = end;
    while (start && path.data[start - 1] != '/')
        start--;
    bool is_bucket = slice_starts_with(slice_from(path, start), SLICE("bucket-"));
    return is_bucket ? (struct slice){path.data, start} : path;
}

/* An Iceberg table has its files somewhere below a folder called data. */
static struct slice strip_data(struct slice path)
{
    for (size_t start = path.size; start--;) {
        struct slice rest = slice_from(path, start);
        bool is_data = slice_equal(rest, SLICE("data")) || slice_starts_with(rest, SLICE("data/"));
        if (is_data && (!start || path.data[start - 1] == '/'))
            return (struct slice){path.data, start};
    }
    return path;
}

static void warn_if_table(struct expansion *self, struct slice path)
{
    struct buffer folder = {0};
    buffer_add(&folder, path);
    const char *root = folder.size ? buffer_text(&folder) : ".";
    if (!self->has_warned && table_is_at(root)) {
        struct error warning;
        error_write(&warning, ERROR_DATA,
                    "%.300s is a table, and reading its files directly brings back rows that were "
                    "deleted or replaced; name the table itself, and pick partitions with --where",
                    root);
        self->reporter->warn(self->reporter, warning.message);
        self->has_warned = true;
    }
    buffer_release(&folder);
}

/* Only a table's log knows which of its files and rows are current. The folder at hand is looked
 * into for plain files; this warns if it is a table, or is where one keeps them. With `is_no_table`
 * the folder itself has been looked at. */
static void warn_if_in_table(struct expansion *self, bool is_no_table)
{
    struct slice path = buffer_slice(&self->path);
    struct slice above = folder_fields_strip(strip_bucket(path));
    if (!is_no_table || above.size < path.size)
        warn_if_table(self, above);
    if (strip_data(path).size < above.size)
        warn_if_table(self, strip_data(path));
}

/* Fails on a partition that has both its new file and the old ones, whose rows would be doubled. */
static bool check_not_half_replaced(struct expansion *self, const struct storage_listing *listing)
{
    struct slice mark = {0};
    size_t visible = 0;
    for (size_t i = 0; i < listing->count; i++) {
        visible += !is_hidden(listing->entries[i].name);
        if (slice_starts_with(listing->entries[i].name, SLICE(HIVE_REPLACING)))
            mark = listing->entries[i].name;
    }
    for (size_t i = 0; mark.data && visible > 1 && i < listing->count; i++) {
        struct slice name = listing->entries[i].name;
        if (slice_equal(name, slice_from(mark, strlen(HIVE_REPLACING))))
            return error_data(
                self->error,
                "%s is half replaced by a run that has not finished, and has old files "
                "beside the new %s; run that job again, or if it reads this folder, "
                "first remove the other files and %s",
                path_at_hand(self), name.data, mark.data);
    }
    return true;
}

static bool list_at_hand(struct expansion *self, bool goes_deeper, struct storage_listing *listing)
{
    return folder_tree_list(&self->tree, path_at_hand(self), goes_deeper, listing, self->error) &&
           check_not_half_replaced(self, listing);
}

/* Folders */

static bool walk(struct expansion *self, struct ancestor here);

static bool add_entry(struct expansion *self, const struct storage_entry *entry,
                      const struct ancestor *parent)
{
    struct storage_status status = entry->status;
    if (self->list->is_live && status.kind == STORAGE_OTHER &&
        !storage_stat(path_at_hand(self), &status, self->error))
        return false;
    if (self->list->is_live && status.kind != STORAGE_FILE && status.kind != STORAGE_FOLDER)
        return true;
    if (status.kind == STORAGE_OTHER && !storage_require(path_at_hand(self), &status, self->error))
        return false;
    if (status.kind == STORAGE_FOLDER)
        return walk(self, (struct ancestor){&status, parent});
    return add_found_file(self, &status);
}

static bool leads_back(const struct ancestor *here)
{
    const uint64_t *identity = here->status->identity;
    for (const struct ancestor *other = here->parent; other; other = other->parent)
        if (memcmp(other->status->identity, identity, sizeof here->status->identity) == 0)
            return identity[0] || identity[1];
    return false;
}

static bool add_entries(struct expansion *self, const struct storage_listing *listing,
                        const struct ancestor *here)
{
    if (table_is_in(path_at_hand(self), listing)) {
        size_t first = self->list->count;
        return add_table(self) && add_folder_fields(self, first, true);
    }
    const char *foreign = table_unread_kind(path_at_hand(self), listing);
    if (foreign)
        return error_data(self->error, "%s is %s", path_at_hand(self), foreign);
    for (size_t i = 0; i < listing->count; i++) {
        if (is_hidden(listing->entries[i].name))
            continue;
        size_t size = descend(self, listing->entries[i].name);
        if (!add_entry(self, &listing->entries[i], here))
            return false;
        self->path.size = size;
    }
    return true;
}

static bool walk(struct expansion *self, struct ancestor here)
{
    if (leads_back(&here))
        return error_data(self->error, "%s is a link to a folder that it is in",
                          path_at_hand(self));
    struct storage_listing listing = {0};
    bool is_added = list_at_hand(self, true, &listing) && add_entries(self, &listing, &here);
    storage_listing_release(&listing);
    return is_added;
}

/* Globs */

static bool has_wildcard(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (strchr("*?[\\", text.data[i]))
            return true;
    return false;
}

static struct slice take_component(struct slice *pattern)
{
    const char *slash = memchr(pattern->data, '/', pattern->size);
    struct slice component = slash ? slice_between(pattern->data, slash) : *pattern;
    *pattern = slice_from(*pattern, component.size);
    while (slice_starts_with(*pattern, SLICE("/")))
        *pattern = slice_from(*pattern, 1);
    return component;
}

static bool is_folder_at_hand(struct expansion *self, const struct storage_entry *entry)
{
    if (entry->status.kind == STORAGE_OTHER)
        return storage_kind_at(path_at_hand(self)) == STORAGE_FOLDER;
    return entry->status.kind == STORAGE_FOLDER;
}

/* As in the shell, a wildcard passes over names that start with a dot. It also passes over folders
 * such as _temporary, which hold no finished data. */
static bool matches(const char *component, const struct storage_entry *entry, bool is_folder)
{
    if (is_folder && *entry->name.data == '_' && *component != '_')
        return false;
    return fnmatch(component, entry->name.data, FNM_PERIOD) == 0;
}

/* What is left of a glob, below the folder at hand. */
struct pattern {
    struct slice rest;
    bool wants_folder; /* It ends in a slash. */
};

static bool match_listing(struct expansion *self, const struct storage_listing *listing,
                          struct pattern pattern);

static bool match(struct expansion *self, struct pattern pattern)
{
    struct storage_listing listing = {0};
    bool is_done = list_at_hand(self, slice_count(pattern.rest, '/') > 0, &listing);
    if (is_done && table_is_in(path_at_hand(self), &listing))
        warn_if_in_table(self, false);
    is_done = is_done && match_listing(self, &listing, pattern);
    storage_listing_release(&listing);
    return is_done;
}

/* The component ** stands for any number of folders. It follows no links, which might loop. */
static bool match_any_depth(struct expansion *self, const struct storage_listing *listing,
                            struct pattern pattern, struct pattern after)
{
    if (!match_listing(self, listing, after))
        return false;
    for (size_t i = 0; i < listing->count; i++) {
        const struct storage_entry *entry = &listing->entries[i];
        if (entry->status.kind != STORAGE_FOLDER || is_hidden(entry->name))
            continue;
        size_t size = descend(self, entry->name);
        if (!match(self, pattern))
            return false;
        self->path.size = size;
    }
    return true;
}

static bool match_listing(struct expansion *self, const struct storage_listing *listing,
                          struct pattern pattern)
{
    struct pattern after = pattern;
    struct slice component = take_component(&after.rest);
    if (slice_equal(component, SLICE("**")) && after.rest.size)
        return match_any_depth(self, listing, pattern, after);
    char *wildcard = memory_copy_text(component.data, component.size);
    bool is_done = true;
    for (size_t i = 0; is_done && i < listing->count; i++) {
        const struct storage_entry *entry = &listing->entries[i];
        size_t size = descend(self, entry->name);
        bool is_folder = is_folder_at_hand(self, entry);
        bool is_match = matches(wildcard, entry, is_folder);
        if (is_match && is_folder && after.rest.size)
            is_done = match(self, after);
        else if (is_match && !after.rest.size && (is_folder || !after.wants_folder))
            is_done = add_entry(self, entry, NULL);
        self->path.size = size;
    }
    memory_free(wildcard);
    return is_done;
}

/* A glob with two ** may reach a file in two ways, and one with ** may match a file and a folder
 * that it is in. Each file is still read once. */
static void drop_repeats(struct file_list *list, size_t first)
{
    struct map paths = {0};
    size_t kept = first;
    for (size_t i = first; i < list->count; i++) {
        struct input_file *file = &list->items[i];
        struct map_key path = map_key_of(slice_of(file->path));
        if (!map_find(&paths, &path)) {
            map_add_copy(&paths, path, sizeof path);
            list->items[kept++] = *file;
        } else if (file->data_file) {
            data_file_release(file->data_file);
        }
    }
    list->count = kept;
    map_release_items(&paths);
}

/* The folders before the first wildcard need no listing. */
static bool add_matches(struct expansion *self, struct slice glob)
{
    size_t first = self->list->count;
    struct pattern pattern = {glob, slice_ends_with(glob, SLICE("/"))};
    for (struct slice after = glob; !has_wildcard(take_component(&after));)
        pattern.rest = after;
    self->path.size = self->base_size;
    buffer_add(&self->path, slice_between(glob.data, pattern.rest.data));
    warn_if_in_table(self, false);
    if (!match(self, pattern))
        return false;
    drop_repeats(self->list, first);
    self->path.size = self->base_size;
    buffer_add(&self->path, glob);
    return self->list->count > first || self->list->is_live ||
           error_data(self->error,
                      "%s: cannot open: no file has that name, or matches it as a glob",
                      path_at_hand(self));
}

/* Names */

static bool add_folder(struct expansion *self, const struct storage_status *status)
{
    size_t first = self->list->count;
    if (table_is_at(path_at_hand(self)))
        return add_table(self);
    warn_if_in_table(self, true);
    if (!walk(self, (struct ancestor){status, NULL}))
        return false;
    return self->list->count > first || self->list->is_live ||
           error_data(self->error,
                      "%s has no files to read; those whose names start with . or _ are skipped",
                      path_at_hand(self));
}

static bool add_named(struct expansion *self, struct slice name, struct slice base)
{
    bool is_relative = *name.data != '/' && !url_scheme(name).size;
    self->path.size = 0;
    self->base_size = is_relative ? base.size : 0;
    buffer_add(&self->path, (struct slice){base.data, self->base_size});
    buffer_add(&self->path, name);
    const char *path = buffer_text(&self->path);
    struct storage_status status = {.kind = STORAGE_OTHER};
    if (strcmp(path, "-") != 0 && !storage_stat(path, &status, self->error))
        return false;
    if (status.kind == STORAGE_FOLDER)
        return add_folder(self, &status);
    if (status.kind == STORAGE_ABSENT && has_wildcard(name))
        return add_matches(self, name);
    if (status.kind == STORAGE_ABSENT && self->list->is_live)
        return true;
    if (status.kind == STORAGE_ABSENT) {
        errno = ENOENT;
        return error_system(self->error, path, "open");
    }
    if (status.kind == STORAGE_FILE && table_is_named_by(path))
        return add_table(self);
    file_list_add(self->list, buffer_slice(&self->path))->status = status;
    self->list->dataset_count++;
    return true;
}

bool file_list_expand(struct file_list *list, struct text_list names, struct slice base,
                      struct reporter *reporter, struct error *error)
{
    struct expansion self = {.list = list, .reporter = reporter, .error = error};
    bool is_done = true;
    for (size_t i = 0; is_done && i < names.count; i++)
        is_done = add_named(&self, names.items[i], base);
    folder_fields_settle(list);
    folder_tree_release(&self.tree);
    buffer_release(&self.path);
    return is_done;
}
