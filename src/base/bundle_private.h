/* The inside of a Bundle, for bundle.c and bundle_stream.c. */
#pragma once

#include "fitd/base/bundle.h"

typedef struct {
    ArrayType type;
    size_t count;
    const void *items;
    char name[];
} Array;

struct Bundle {
    GPtrArray *arrays; /* in order of addition, which is the stored order */
    GHashTable *by_name;
    Arena arena;
};

static inline size_t array_item_size(ArrayType type)
{
    return type == ARRAY_BYTES ? 1 : type == ARRAY_U32 ? 4 : 8;
}
