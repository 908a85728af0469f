#include "output/partition_types.h"

#include "format/parquet/footer.h"

/* Goes down from the folder in `path`, always by the least name. False if that leads to no file. */
static bool find_first_file(struct buffer *path)
{
    enum storage_kind kind = STORAGE_FOLDER;
    while (kind == STORAGE_FOLDER) {
        struct storage_listing listing = {0};
        const struct storage_entry *first = NULL;
        bool is_listed =
            storage_list(buffer_text(path), STORAGE_STATUSES, &listing, &(struct error){0});
        for (size_t i = 0; is_listed && i < listing.count; i++) {
            const struct storage_entry *entry = &listing.entries[i];
            if (!partition_name_is_hidden(entry->name) &&
                (!first || slice_compare(entry->name, first->name) < 0))
                first = entry;
        }
        kind = first ? first->status.kind : STORAGE_ABSENT;
        if (first)
            buffer_printf(path, "/%s", first->name.data);
        storage_listing_release(&listing);
    }
    return kind == STORAGE_FILE;
}

static bool is_number(const struct data_type *type)
{
    return type->kind >= TYPE_BYTE && type->kind <= TYPE_DECIMAL;
}

static bool differ_as_numbers(const struct data_type *a, const struct data_type *b)
{
    if (a->kind != b->kind)
        return is_number(a) || is_number(b);
    return a->kind == TYPE_DECIMAL && a->scale != b->scale;
}

static void warn(const struct data_type *ours, const struct data_type *theirs, const char *path,
                 const struct file_sink *sink)
{
    struct buffer our_type = {0}, their_type = {0};
    type_write(&our_type, ours);
    type_write(&their_type, theirs);
    reporter_warn(sink->reporter,
                  "the column %s is written as %s, but is %s in %s. Other programs may misread the "
                  "folder; give every run the same --schema",
                  phrase_quoted(ours->name).text, buffer_text(&our_type), buffer_text(&their_type),
                  path);
    buffer_release(&our_type);
    buffer_release(&their_type);
}

bool partition_types_compare_file(const struct data_type *root, const char *path,
                                  const struct file_sink *sink)
{
    struct parquet_file file;
    bool is_open = parquet_file_open(&file, path, &(struct error){0});
    for (size_t i = 0; is_open && i < root->count; i++) {
        const struct data_type *ours = &root->children[i];
        const struct data_type *theirs = type_child(&file.root, ours->name);
        if (theirs && differ_as_numbers(ours, theirs))
            warn(ours, theirs, path, sink);
    }
    parquet_file_close(&file);
    return is_open;
}

void partition_types_compare(const struct data_type *root, const char *folder,
                             const struct file_sink *sink)
{
    struct buffer path = {0};
    buffer_add(&path, slice_of(folder));
    if (find_first_file(&path))
        partition_types_compare_file(root, buffer_text(&path), sink);
    buffer_release(&path);
}
