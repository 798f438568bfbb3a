#include "feature_choice.h"

#include "fitd/base/remedy.h"
#include "fitd/table/derive.h"
#include "model/baskets/baskets.h"
#include "name_hints.h"

/* In a table of baskets every value is a name. So a column is an identifier only if it labels the
 * rows and does not hold items. */
static bool find_row_labels(const Recipe *recipe, const Table *table, ColumnKind *kinds, Error *err)
{
    g_auto(Arena) arena = {0};
    bool *holds_items;
    TRY(ARENA_NEW(&arena, holds_items, table->width, err));
    TRY(baskets_mark_slots(recipe, table, holds_items, err));
    for (size_t c = 0; c < table->width; c++) {
        bool labels_rows;
        TRY(column_is_row_label(&table->columns[c], table->rows, &labels_rows, err));
        kinds[c] = labels_rows && !holds_items[c] ? KIND_IDENTIFIER : KIND_PLAIN;
    }
    return true;
}

/* Reclassifies an identifier that is kept as a feature. It is a group if its values repeat, and
 * otherwise plain. */
static bool admit_identifier(const Table *table, size_t c, ColumnKind *kinds, Error *err)
{
    size_t distinct;
    TRY(column_distinct(&table->columns[c], table->rows, table->rows, &distinct, err));
    kinds[c] = distinct > table->rows / 2 ? KIND_PLAIN : KIND_GROUP;
    return true;
}

/* Whether the only feature looks like an identifier just because it determines y. The table is then
 * a lookup table, and the feature is kept. */
static bool is_lookup(const Table *table, ColumnRoles roles, bool *out, Error *err)
{
    const Column *column = &table->columns[roles.features[0]];
    bool labels_rows;
    TRY(column_is_row_label(column, table->rows, &labels_rows, err));
    *out = roles.n_features == 1 && !labels_rows && !name_suggests(column->name, HINT_IDENTIFIER);
    return true;
}

/* The remedy lists the default features too, because `features` replaces them. */
static void warn_of_identifier(const Table *table, ColumnRoles roles, const char *identifier,
                               Warnings *warnings)
{
    Warning *warning = warn(
        warnings, "identifier",
        "column \"%s\" looks like an identifier and was left out; list it in features to use it",
        identifier);
    if (!warning)
        return;
    g_autofree const char **names = g_new(const char *, roles.n_features + 1);
    g_autofree char *label = g_strdup_printf("Train with %s", identifier);
    for (size_t i = 0; i < roles.n_features; i++)
        names[i] = table->columns[roles.features[i]].name;
    names[roles.n_features] = identifier;
    suggest(warning,
            REMEDY(label, list_option("features", ((Names){names, roles.n_features + 1}))));
}

static bool drop_identifiers(const Table *table, ColumnKind *kinds, ColumnRoles *roles,
                             Warnings *warnings, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t *dropped, n_dropped = 0, kept = 0;
    bool keeps_all = roles->listed;
    TRY(ARENA_NEW(&arena, dropped, roles->n_features, err));
    TRY(keeps_all || roles->n_features == 0 || is_lookup(table, *roles, &keeps_all, err));
    for (size_t i = 0; i < roles->n_features; i++) {
        size_t c = roles->features[i];
        if (keeps_all && kinds[c] == KIND_IDENTIFIER)
            TRY(admit_identifier(table, c, kinds, err));
        if (kinds[c] == KIND_IDENTIFIER)
            dropped[n_dropped++] = c;
        else
            roles->features[kept++] = c;
    }
    roles->n_features = kept;
    for (size_t i = 0; i < n_dropped; i++)
        warn_of_identifier(table, *roles, table->columns[dropped[i]].name, warnings);
    return kept > 0 ||
           fail(err, ERR_INVALID, "features",
                "no column is left to learn from, once the target, excluded columns, empty "
                "ones and identifiers are set aside; list some in features");
}

static void warn_of_code(const char *column, Warnings *warnings)
{
    g_autofree char *label = g_strdup_printf("Read %s as a number", column);
    suggest(warn(warnings, "code_as_category",
                 "the numbers in column \"%s\" look like codes, and were taken as categories; if "
                 "they are quantities, send the table with types=%s:number",
                 column, column),
            REMEDY(label, entry_option("types", column, "number")));
}

/* Reclassifies the codes that are not features. If the request left out a code with few rows for
 * each value, it is taken to be an identifier. */
static bool review_unused_codes(const Table *table, const bool *is_feature, ColumnKind *kinds,
                                Error *err)
{
    for (size_t c = 0; c < table->width; c++) {
        size_t distinct;
        if (is_feature[c] || kinds[c] != KIND_CODE)
            continue;
        TRY(column_distinct(&table->columns[c], table->rows, table->rows, &distinct, err));
        kinds[c] = distinct * MANY_ROWS > table->rows && distinct >= MANY_ROWS ? KIND_IDENTIFIER
                                                                               : KIND_PLAIN;
    }
    return true;
}

bool features_choose(const Recipe *recipe, ColumnRoles roles, Examples *examples,
                     Warnings *warnings, Error *err)
{
    g_auto(Arena) arena = {0};
    const Table *table = examples->table;
    bool baskets = recipe->algorithm->input == INPUT_BASKETS, *is_feature, *as_category;
    TRY(ARENA_NEW(&examples->arena, examples->kinds, table->width, err));
    TRY(ARENA_NEW(&arena, is_feature, table->width, err));
    TRY(ARENA_NEW(&arena, as_category, table->width, err));

    ColumnKind *kinds = examples->kinds;
    TRY(baskets ? find_row_labels(recipe, table, kinds, err)
                : identifiers_find(table, roles.target, examples->y, examples->labels != NULL,
                                   kinds, err));
    if (roles.weight != NOT_FOUND) /* rows of equal weight are no group */
        kinds[roles.weight] = KIND_PLAIN;
    TRY(drop_identifiers(table, kinds, &roles, warnings, err));
    for (size_t i = 0; i < roles.n_features; i++) {
        size_t c = roles.features[i];
        const Column *column = &table->columns[c];
        is_feature[c] = true;
        as_category[c] = !baskets && kinds[c] != KIND_PLAIN && column->type == COLUMN_NUMBER &&
                         !column_type_is_declared(column);
        if (as_category[c])
            warn_of_code(column->name, warnings);
    }
    TRY(review_unused_codes(table, is_feature, kinds, err));
    return table_select_categorized(table, roles.features, roles.n_features, as_category,
                                    &examples->features, err);
}
