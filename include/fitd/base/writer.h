/* Streams JSON into a buffer. Each call takes the member's key, or NULL inside an array. The writer
 * remembers a failure to grow, so calls need no checks until writer_finish. {0} is ready to use. */
#pragma once

#include "fitd/base/buffer.h"

typedef enum { FORM_SCALAR, FORM_ARRAY, FORM_OBJECT } ValueForm;

/* Decides what is written. `value` is called for each value, with its approximate size, and `end`
 * for the end of each container. Each returns whether to write it. See excerpt.h. */
typedef struct WriterFilter {
    bool (*value)(struct WriterFilter *filter, const char *key, ValueForm form, size_t bytes);
    bool (*end)(struct WriterFilter *filter);
} WriterFilter;

typedef struct {
    Buffer buffer;
    WriterFilter *filter; /* NULL to write everything */
    uint64_t open_arrays; /* a stack of bits, set for an array and clear for an object */
    bool needs_comma;
    bool failed;
    char delimiter;     /* of CSV; 0 for a comma */
    bool decimal_comma; /* for CSV */
} Writer;

void write_object(Writer *out, const char *key);
void write_array(Writer *out, const char *key);
void write_end(Writer *out);

void write_null(Writer *out, const char *key);
void write_bool(Writer *out, const char *key, bool value);
void write_count(Writer *out, const char *key, uint64_t value);

/* Reads back as the same double; null unless finite. */
void write_number(Writer *out, const char *key, double value);

/* null for NULL. Bytes that are not UTF-8 become U+FFFD. */
void write_string(Writer *out, const char *key, const char *string);
void write_text(Writer *out, const char *key, Text text);

void write_strings(Writer *out, const char *key, Names strings);
void write_numbers(Writer *out, const char *key, const double *values, size_t count);
void write_matrix(Writer *out, const char *key, const double *values, size_t rows, size_t columns);

/* {name: value, ...} */
void write_named_numbers(Writer *out, const char *key, Names names, const double *values);

/* Copies in JSON that a Writer made: a value, or the members of an object into the open one. */
void write_raw(Writer *out, const char *key, Text json);
void write_raw_members(Writer *out, Text object);

/* Writes the members of an error reply: error, code, and any field, line, column and remedies. */
void write_error(Writer *out, const Error *error);

/* ERR_MEMORY if anything was lost. On success the buffer is terminated. */
bool writer_finish(Writer *out, Error *err);

void writer_clear(Writer *out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)
