/* Writes part of a JSON object that is too large to write whole. The object is produced twice, once
 * to measure its parts and once to write those that are wanted; the rest is never formatted. */
#pragma once

#include "fitd/base/writer.h"

/* A callback that writes the object's members. It must write the same ones each time. */
typedef struct {
    bool (*write)(const void *context, Writer *out, Error *err);
    const void *context;
} JsonProducer;

/* Writes the object as `key`. If it is over about 1 MB, its large arrays and objects are left
 * empty, and `cut` is given their names, as strings to be freed. */
bool excerpt_write_brief(JsonProducer producer, Writer *out, const char *key, GPtrArray *cut,
                         Error *err);

/* Writes `items`, `total` and `next_offset` for a page of the array or object that a JSON Pointer
 * (RFC 6901) names. A page ends early at about 4 MB, though never before its first item. */
bool excerpt_write_page(JsonProducer producer, const char *pointer, size_t offset, size_t limit,
                        Writer *out, Error *err);
