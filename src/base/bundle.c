#include "bundle_private.h"

#include "fitd/base/dictionary.h"

#include <math.h>

Bundle *bundle_new(void)
{
    Bundle *bundle = g_new0(Bundle, 1);
    bundle->arrays = g_ptr_array_new_with_free_func(g_free);
    bundle->by_name = g_hash_table_new(string_hash, g_str_equal);
    return bundle;
}

void bundle_free(Bundle *bundle)
{
    if (!bundle)
        return;
    g_hash_table_unref(bundle->by_name);
    g_ptr_array_unref(bundle->arrays);
    arena_clear(&bundle->arena);
    g_free(bundle);
}

Arena *bundle_arena(Bundle *bundle)
{
    return &bundle->arena;
}

void bundle_borrow(Bundle *bundle, const char *name, ArrayType type, const void *items,
                   size_t count)
{
    static const uint64_t nothing; /* so that an empty array is never mistaken for a failure */
    size_t name_size = strlen(name) + 1;
    Array *array = g_malloc(sizeof *array + name_size);
    *array = (Array){type, count, items ? items : &nothing};
    memcpy(array->name, name, name_size);
    g_ptr_array_add(bundle->arrays, array);
    bool is_new = g_hash_table_insert(bundle->by_name, array->name, array);
    g_assert(is_new);
}

void *bundle_add(Bundle *bundle, const char *name, ArrayType type, size_t count, Error *err)
{
    void *items = arena_alloc(&bundle->arena, count, array_item_size(type), err);
    if (items)
        bundle_borrow(bundle, name, type, items, count);
    return items;
}

bool bundle_copy(Bundle *bundle, const char *name, ArrayType type, const void *items, size_t count,
                 Error *err)
{
    void *copy = bundle_add(bundle, name, type, count, err);
    TRY(copy);
    if (count > 0)
        memcpy(copy, items, count * array_item_size(type));
    return true;
}

const void *bundle_get(const Bundle *bundle, const char *name, ArrayType type, size_t count,
                       Error *err)
{
    const Array *array = g_hash_table_lookup(bundle->by_name, name);
    bool valid = array && array->type == type && array->count == count;
    return bundle_require(valid, name, err) ? array->items : NULL;
}

size_t bundle_count(const Bundle *bundle, const char *name)
{
    const Array *array = g_hash_table_lookup(bundle->by_name, name);
    return array ? array->count : 0;
}

bool bundle_put_number(Bundle *bundle, const char *name, double value, Error *err)
{
    return BUNDLE_COPY(bundle, name, &value, 1, err);
}

bool bundle_put_size(Bundle *bundle, const char *name, size_t value, Error *err)
{
    uint64_t stored = value;
    return BUNDLE_COPY(bundle, name, &stored, 1, err);
}

bool bundle_put_text(Bundle *bundle, const char *name, Text text, Error *err)
{
    char *copy = arena_text(&bundle->arena, text, err);
    TRY(copy);
    BUNDLE_BORROW(bundle, name, copy, text.length + 1);
    return true;
}

bool bundle_number(const Bundle *bundle, const char *name, double *out, Error *err)
{
    const double *value;
    TRY(BUNDLE_GET(bundle, name, value, 1, err));
    *out = *value;
    return true;
}

bool bundle_size(const Bundle *bundle, const char *name, size_t max, size_t *out, Error *err)
{
    const uint64_t *value;
    TRY(BUNDLE_GET(bundle, name, value, 1, err));
    TRY(bundle_require(*value <= max, name, err));
    *out = *value;
    return true;
}

bool bundle_text(const Bundle *bundle, const char *name, const char **out, Error *err)
{
    size_t size = bundle_count(bundle, name);
    const char *text;
    TRY(BUNDLE_GET(bundle, name, text, size, err));
    TRY(bundle_require(size > 0 && text[size - 1] == '\0' &&
                           g_utf8_validate_len(text, size - 1, NULL),
                       name, err));
    *out = text;
    return true;
}

bool bundle_all_finite(const Bundle *bundle)
{
    for (size_t a = 0; a < bundle->arrays->len; a++) {
        const Array *array = g_ptr_array_index(bundle->arrays, a);
        const double *values = array->items;
        for (size_t i = 0; array->type == ARRAY_F64 && i < array->count; i++)
            if (!isfinite(values[i]))
                return false;
    }
    return true;
}

void bundle_borrow_all(Bundle *bundle, const char *prefix, const Bundle *from,
                       const char *from_prefix)
{
    for (size_t a = 0; a < from->arrays->len; a++) {
        const Array *array = g_ptr_array_index(from->arrays, a);
        if (!g_str_has_prefix(array->name, from_prefix))
            continue;
        g_autofree char *name = g_strconcat(prefix, array->name + strlen(from_prefix), NULL);
        if (!g_hash_table_contains(bundle->by_name, name))
            bundle_borrow(bundle, name, array->type, array->items, array->count);
    }
}

size_t bundle_bytes(const Bundle *bundle)
{
    size_t bytes = 0;
    for (size_t a = 0; a < bundle->arrays->len; a++) {
        const Array *array = g_ptr_array_index(bundle->arrays, a);
        bytes += array->count * array_item_size(array->type);
    }
    return bytes;
}
