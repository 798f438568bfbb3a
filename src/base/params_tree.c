/* Reads nested parameter values, which may be laid out as lists or keyed by name. */
#include "fitd/base/params.h"

#include "fitd/base/dictionary.h"
#include "fitd/base/document.h"

const char *tree_word(const cJSON *tree)
{
    return cJSON_GetStringValue(tree);
}

const char *tree_spelling(const cJSON *tree, char storage[NUMBER_TEXT_SIZE])
{
    return document_spelling(tree, storage);
}

bool tree_is_list(const cJSON *tree)
{
    return cJSON_IsArray(tree);
}

bool tree_is_object(const cJSON *tree)
{
    return cJSON_IsObject(tree);
}

bool tree_is_bool(const cJSON *tree)
{
    return cJSON_IsBool(tree);
}

double tree_number(const cJSON *tree)
{
    return document_number(tree);
}

const char *tree_key(const cJSON *member)
{
    return member->string;
}

bool tree_parse(Text json, const char *field, Arena *arena, const cJSON **out, Error *err)
{
    cJSON *tree;
    if (!document_parse(json, &tree, err))
        return fail(err, err->kind, field, "in %s, %s", field, err->message);
    arena_adopt(arena, tree, (GDestroyNotify)cJSON_Delete);
    *out = tree;
    return true;
}

bool tree_has(const cJSON *tree, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(tree, key) != NULL;
}

size_t tree_count(const cJSON *tree)
{
    return (size_t)cJSON_GetArraySize(tree);
}

const cJSON *tree_first(const cJSON *tree)
{
    return tree ? tree->child : NULL;
}

const cJSON *tree_next(const cJSON *branch)
{
    return branch->next;
}

static bool branches_by_name(const cJSON *object, Names names, const char *field, const cJSON **out,
                             Error *err)
{
    g_autoptr(GHashTable) slots = g_hash_table_new(string_hash, g_str_equal);
    for (size_t i = 0; i < names.count; i++) {
        out[i] = NULL;
        g_hash_table_insert(slots, (char *)names.items[i], &out[i]);
    }
    const cJSON *branch;
    cJSON_ArrayForEach (branch, object) {
        const cJSON **slot = g_hash_table_lookup(slots, branch->string);
        if (!slot) {
            g_autofree char *known = names_join(names);
            return fail(err, ERR_INVALID, field, "%s has the key \"%.*s\"; use these: %s", field,
                        TEXT_EXCERPT(text_of(branch->string)), known);
        }
        *slot = branch;
    }
    return true;
}

bool tree_children(const cJSON *tree, Names names, const char *field, const cJSON **out, Error *err)
{
    if (!tree || cJSON_IsObject(tree))
        return branches_by_name(tree, names, field, out, err);
    if (!cJSON_IsArray(tree) || tree_count(tree) != names.count) {
        g_autofree char *known = names_join(names);
        return fail(err, ERR_INVALID, field,
                    "%s needs a list of %zu, or an object, with an entry for each of: %s", field,
                    names.count, known);
    }
    const cJSON *branch;
    cJSON_ArrayForEach (branch, tree)
        *out++ = branch;
    return true;
}

bool tree_numbers(const cJSON *tree, Names names, const char *field, double *values, Error *err)
{
    if (document_is_number(tree) && names.count == 1) {
        *values = document_number(tree);
        return true;
    }
    g_auto(Arena) arena = {0};
    const cJSON **branches = arena_alloc(&arena, names.count, sizeof(cJSON *), err);
    TRY(branches && tree_children(tree, names, field, branches, err));
    for (size_t i = 0; i < names.count; i++) {
        if (document_is_number(branches[i]))
            values[i] = document_number(branches[i]);
        else if (branches[i])
            return fail(err, ERR_INVALID, field, "%s needs a number for \"%.*s\"", field,
                        TEXT_EXCERPT(text_of(names.items[i])));
    }
    return true;
}
