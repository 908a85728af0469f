/* What a writer may choose about how a table is stored. */
#ifndef ETIDE_LAKE_CHOICES_H
#define ETIDE_LAKE_CHOICES_H

/* How rows are deleted. After the first, these are in the order of delete_mode_names. */
enum delete_mode {
    MODE_UNSAID,
    MODE_COPY_ON_WRITE,
    MODE_MERGE_ON_READ
};

/* After the first, in the order of the choices of --compression. */
enum table_compression {
    COMPRESSION_UNSAID,
    COMPRESSION_SNAPPY,
    COMPRESSION_ZSTD
};

/* After the first, in the order of the choices of --format. */
enum format_choice {
    FORMAT_CHOICE_UNSAID,
    FORMAT_CHOICE_DELTA,
    FORMAT_CHOICE_ICEBERG
};

/* Each ends in NULL. */
extern const char *const delete_mode_names[];
extern const char *const table_compression_names[];
extern const char *const table_format_names[];

#endif
