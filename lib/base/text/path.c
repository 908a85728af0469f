#include "base/text/path.h"

const char *const compressed_endings[] = {".gz", ".zst", ".xz", ".bz2", ".lz4", NULL};

struct slice path_folder(struct slice path)
{
    const char *slash = memrchr(path.data, '/', path.size);
    return slice_between(path.data, slash ? slash + 1 : path.data);
}

struct slice path_name(struct slice path)
{
    return slice_from(path, path_folder(path).size);
}

struct slice path_without_compression(struct slice path)
{
    for (const char *const *ending = compressed_endings; *ending; ending++)
        if (slice_ends_with(path, slice_of(*ending)))
            return (struct slice){path.data, path.size - strlen(*ending)};
    return path;
}
