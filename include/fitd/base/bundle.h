/* Named, typed arrays: the stored form of estimators, encoders and tables, so that saving,
 * loading, checksumming and freeing are written once. docs/storage.md has the byte layout. */
#pragma once

#include "fitd/base/buffer.h"

/* These values are written to disk, so they must not change. */
typedef enum { ARRAY_BYTES = 1, ARRAY_U32 = 2, ARRAY_U64 = 3, ARRAY_F64 = 4 } ArrayType;

typedef struct Bundle Bundle;

typedef struct {
    bool (*write)(void *context, const void *bytes, size_t count, Error *err);
    void *context;
} Sink;

typedef struct {
    /* Fills all `count` bytes or fails. */
    bool (*read)(void *context, void *bytes, size_t count, Error *err);
    void *context;
    size_t length; /* 0 if unknown. An array that claims to be longer is refused unallocated */
    void (*skip)(void *context, size_t count); /* or NULL */
} Source;

/* A source that reads from memory, and advances `rest` as it does. */
Source source_from(Text *rest);

/* A sink that appends to the buffer. */
Sink buffer_sink(Buffer *buffer);

Bundle *bundle_new(void);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

/* clang-format off */
#define ARRAY_TYPE(pointer) _Generic(*(pointer), char: ARRAY_BYTES, uint8_t: ARRAY_BYTES,          \
                                     uint32_t: ARRAY_U32, uint64_t: ARRAY_U64, double: ARRAY_F64)
/* clang-format on */

/* Adds a zeroed array and points `pointer` at it, to be filled. */
#define BUNDLE_ADD(bundle, name, pointer, count, err)                                              \
    (((pointer) = bundle_add(bundle, name, ARRAY_TYPE(pointer), count, err)) != NULL)
void *bundle_add(Bundle *bundle, const char *name, ArrayType type, size_t count, Error *err);

/* Adds a copy of an array. */
#define BUNDLE_COPY(bundle, name, pointer, count, err)                                             \
    bundle_copy(bundle, name, ARRAY_TYPE(pointer), pointer, count, err)
bool bundle_copy(Bundle *bundle, const char *name, ArrayType type, const void *items, size_t count,
                 Error *err);

/* Adds an array that outlives the bundle, or that bundle_arena owns. */
#define BUNDLE_BORROW(bundle, name, pointer, count)                                                \
    bundle_borrow(bundle, name, ARRAY_TYPE(pointer), pointer, count)
void bundle_borrow(Bundle *bundle, const char *name, ArrayType type, const void *items,
                   size_t count);
Arena *bundle_arena(Bundle *bundle);

/* Borrows each array of `from` whose name starts with `from_prefix`, with `prefix` in its place.
 * An array that the bundle already has is kept. */
void bundle_borrow_all(Bundle *bundle, const char *prefix, const Bundle *from,
                       const char *from_prefix);

/* Points `pointer` at an array. ERR_DAMAGED unless it has just that type and count. */
#define BUNDLE_GET(bundle, name, pointer, count, err)                                              \
    (((pointer) = bundle_get(bundle, name, ARRAY_TYPE(pointer), count, err)) != NULL)
const void *bundle_get(const Bundle *bundle, const char *name, ArrayType type, size_t count,
                       Error *err);

/* 0 if there is no such array. */
size_t bundle_count(const Bundle *bundle, const char *name);

/* Single values. A size above `max` is damage; text is terminated and valid UTF-8. */
bool bundle_put_number(Bundle *bundle, const char *name, double value, Error *err);
bool bundle_put_size(Bundle *bundle, const char *name, size_t value, Error *err);
bool bundle_put_text(Bundle *bundle, const char *name, Text text, Error *err);
bool bundle_number(const Bundle *bundle, const char *name, double *out, Error *err);
bool bundle_size(const Bundle *bundle, const char *name, size_t max, size_t *out, Error *err);
bool bundle_text(const Bundle *bundle, const char *name, const char **out, Error *err);

/* For checks on what was loaded: ERR_DAMAGED, naming the array, unless `valid`. */
static inline bool bundle_require(bool valid, const char *name, Error *err)
{
    return valid || fail(err, ERR_DAMAGED, NULL, "the stored array \"%s\" is damaged", name);
}

bool bundle_all_finite(const Bundle *bundle);

/* Memory that the arrays occupy. */
size_t bundle_bytes(const Bundle *bundle);

/* Bundles can follow one another in a stream. */
bool bundle_save(const Bundle *bundle, Sink sink, Error *err);
bool bundle_load(Source source, Bundle **out, Error *err);

/* Reads past a bundle and tests its checksums, without allocating. If the source can skip, the
 * arrays' items are not read or tested. */
bool bundle_verify(Source source, Error *err);
