/* Settles each feature's name and levels, from the file and the options. */
#include "library_model.h"

#include "fitd/math/sort.h"
#include "fitd/table/limits.h"

#include <stdlib.h>

/* Gives the first name that is repeated or is not UTF-8, or else NULL. */
static bool find_bad_name(Names names, const char **out, Error *err)
{
    g_auto(Dictionary) seen = {0};
    *out = NULL;
    for (uint32_t i = 0, code; i < names.count && !*out; i++) {
        TRY(dictionary_add(&seen, text_of(names.items[i]), &code, err));
        if (code != i || !g_utf8_validate(names.items[i], -1, NULL))
            *out = names.items[i];
    }
    return true;
}

static bool name_features(LibraryModel *model, Names given, Names *out, Error *err)
{
    const char **names, *bad;
    if (given.items && given.count != model->n_features)
        return fail(err, ERR_INVALID, "features",
                    "the model has %zu features, and features names %zu; name them all, in order",
                    model->n_features, given.count);
    TRY(ARENA_NEW(&model->arena, names, model->n_features, err));
    for (size_t j = 0; j < model->n_features; j++)
        names[j] = given.items ? given.items[j] : model->features[j].name;
    *out = (Names){names, model->n_features};
    TRY(find_bad_name(*out, &bad, err));
    for (size_t j = 0; j < out->count; j++)
        if (!*names[j] || strlen(names[j]) > TABLE_MAX_NAME_BYTES)
            bad = names[j];
    return !bad || fail(err, ERR_INVALID, "features",
                        "the feature name \"%.*s\" is repeated, empty or too long; give the "
                        "columns' names as features",
                        TEXT_EXCERPT(text_of(bad)));
}

static bool read_given_levels(const ParamTree *list, Arena *arena, Names *out, Error *err)
{
    const char **levels;
    size_t count = 0;
    TRY(ARENA_NEW(arena, levels, tree_count(list), err));
    for (const ParamTree *item = tree_first(list); item; item = tree_next(item)) {
        char digits[NUMBER_TEXT_SIZE];
        const char *level = tree_spelling(item, digits);
        TRY(!level || (levels[count++] = arena_text(arena, text_of(level), err)));
    }
    *out = (Names){levels, count};
    return (tree_is_list(list) && count > 0 && count == tree_count(list)) ||
           fail(err, ERR_INVALID, "categories",
                "categories must give a list of levels for a column, as in "
                "{\"plan\":[\"basic\",\"plus\"]}");
}

/* For each feature, a buffer of the codes in its sets, with repeats. */
static bool gather_codes(LibraryModel *model, Arena *arena, Buffer **out, Error *err)
{
    Buffer *codes;
    TRY(ARENA_NEW(&model->arena, codes, model->n_features, err));
    for (size_t j = 0; j < model->n_features; j++)
        arena_adopt(arena, &codes[j], (GDestroyNotify)buffer_clear);
    for (size_t i = 0; i < COUNT(ForeignNode, model->nodes); i++) {
        const ForeignNode *node = &ITEMS(ForeignNode, model->nodes)[i];
        if (node->kind != NODE_SET || node->feature >= model->n_features || node->set_count == 0)
            continue;
        model->features[node->feature].is_category = true;
        TRY(buffer_append(&codes[node->feature], ITEMS(uint32_t, model->sets) + node->set,
                          node->set_count * sizeof(uint32_t), err));
    }
    *out = codes;
    return true;
}

/* Without names, the levels are the codes that the trees test. Any other code is in no set. */
static bool levels_from_codes(Buffer *tested, Arena *arena, DeclaredColumn *column,
                              ForeignFeature *feature, Error *err)
{
    TRY(buffer_append(tested, &(uint32_t){0}, sizeof(uint32_t), err));
    uint32_t *codes = ITEMS(uint32_t, *tested);
    size_t count = 0;
    qsort(codes, COUNT(uint32_t, *tested), sizeof *codes, compare_u32);
    for (size_t i = 0; i < COUNT(uint32_t, *tested); i++)
        if (count == 0 || codes[i] != codes[count - 1])
            codes[count++] = codes[i];
    const char **levels;
    TRY(ARENA_NEW(arena, levels, count + 1, err));
    for (size_t i = 0; i < count; i++)
        TRY(levels[i] = arena_printf(arena, err, "%u", codes[i]));
    levels[count] = "";
    tested->length = count * sizeof *codes;
    column->levels = (Names){levels, count + 1};
    column->has_codes = true;
    *feature = (ForeignFeature){.codes = buffer_give_to(tested, arena), .n_codes = count};
    return true;
}

/* pandas makes a value that is not among the levels missing. A level that is the empty string is
 * given a name, since an empty cell is missing. */
static bool levels_from_names(Names names, const Buffer *tested, Arena *arena,
                              DeclaredColumn *column, ForeignFeature *feature, Error *err)
{
    const char **levels, *bad;
    uint32_t *codes;
    for (size_t i = 0; i < COUNT(uint32_t, *tested); i++)
        if (ITEMS(uint32_t, *tested)[i] >= names.count)
            return fail(err, ERR_INVALID, "categories",
                        "the trees test the code %u of \"%.*s\", which has only %zu levels; give "
                        "all its levels in categories, in the order of their codes",
                        ITEMS(uint32_t, *tested)[i], TEXT_EXCERPT(text_of(column->name)),
                        names.count);
    TRY(ARENA_NEW(arena, levels, names.count + 1, err) &&
        ARENA_NEW(arena, codes, names.count, err));
    for (uint32_t code = 0; code < names.count; code++) {
        codes[code] = code;
        levels[code] = *names.items[code] ? names.items[code] : "(empty)";
    }
    levels[names.count] = "";
    column->levels = (Names){levels, names.count + 1};
    *feature = (ForeignFeature){.codes = codes, .n_codes = names.count, .unseen_is_missing = true};
    TRY(find_bad_name(column->levels, &bad, err));
    return !bad || fail(err, ERR_INVALID, "categories",
                        "the level \"%.*s\" of \"%.*s\" is repeated or is not UTF-8; give that "
                        "column's levels in categories",
                        TEXT_EXCERPT(text_of(bad)), TEXT_EXCERPT(text_of(column->name)));
}

bool columns_settle(LibraryModel *model, const ImportOptions *options, DeclaredColumn **columns,
                    ForeignFeature **features, Warnings *warnings, Error *err)
{
    g_auto(Arena) scratch = {0};
    Arena *arena = &model->arena;
    Names names;
    const ParamTree **given;
    Buffer *tested;
    TRY(name_features(model, options->features, &names, err));
    TRY(ARENA_NEW(arena, *columns, names.count, err) &&
        ARENA_NEW(arena, *features, names.count, err) &&
        ARENA_NEW(&scratch, given, names.count, err));
    TRY(tree_children(options->categories, names, "categories", given, err) &&
        gather_codes(model, &scratch, &tested, err));
    for (size_t j = 0; j < names.count; j++) {
        LibraryFeature *found = &model->features[j];
        DeclaredColumn *column = &(*columns)[j];
        *column = (DeclaredColumn){names.items[j], .missing_within = found->missing_within};
        TRY(!given[j] || read_given_levels(given[j], arena, &found->levels, err));
        if (found->levels.count > 0) {
            TRY(levels_from_names(found->levels, &tested[j], arena, column, &(*features)[j], err));
        } else if (found->is_category) {
            TRY(levels_from_codes(&tested[j], arena, column, &(*features)[j], err));
            warn(warnings, "levels_unnamed",
                 "the file does not name the levels of \"%.*s\", so rows must give their codes; to "
                 "send names, import it with categories",
                 TEXT_EXCERPT(text_of(column->name)));
        }
        (*features)[j].zero_is_missing = found->missing_within > 0;
    }
    uint32_t position = 0;
    for (int categories = false; categories <= true; categories++)
        for (size_t j = 0; j < names.count; j++)
            if (((*features)[j].codes != NULL) == categories)
                (*features)[j].position = position++;
    return true;
}
