#include "roles.h"

#include "model/baskets/long_table.h"

bool numbers_are_sorted(const double *numbers, size_t count)
{
    bool rises = false, falls = false;
    for (size_t i = 1; i < count && !(rises && falls); i++) {
        rises |= numbers[i] > numbers[i - 1];
        falls |= numbers[i] < numbers[i - 1];
    }
    return !(rises && falls);
}

bool column_is_whole(const Column *column, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        if (column->numbers[row] > floor(column->numbers[row]))
            return false;
    return true;
}

size_t column_count_present(const Column *column, size_t rows, size_t cap)
{
    size_t present = 0;
    for (size_t row = 0; row < rows && present < cap; row++)
        present += column_is_present(column, row);
    return present;
}

static void default_features(const Table *table, const bool *left_out, size_t *features,
                             size_t *count, Warnings *warnings)
{
    for (size_t c = 0; c < table->width; c++) {
        const Column *column = &table->columns[c];
        if (left_out[c] || column->not_feature)
            continue;
        if (column_count_present(column, table->rows, 1) == 0)
            warn(warnings, "empty_column", "column \"%s\" is empty and was left out", column->name);
        else
            features[(*count)++] = c;
    }
}

static bool named_features(const Table *table, Names names, const char *field, size_t target,
                           size_t weight, const bool *left_out, size_t *features, size_t *count,
                           Error *err)
{
    g_autofree bool *seen = g_new0(bool, table->width);
    for (size_t i = 0; i < names.count; i++) {
        size_t c;
        TRY(table_find(table, names.items[i], field, &c, err));
        if (c == target || c == weight || seen[c])
            return fail(err, ERR_INVALID, field, "\"%s\" is %s; take it out of %s",
                        table->columns[c].name,
                        seen[c]       ? "named twice"
                        : c == target ? "the target"
                                      : "the weight",
                        field);
        seen[c] = true;
        if (!left_out[c])
            features[(*count)++] = c;
    }
    return true;
}

static bool find_time(const Table *table, const char *name, size_t *out, Error *err)
{
    TRY(table_find(table, name, "validation", out, err));
    const Column *column = &table->columns[*out];
    return column->type == COLUMN_DATE || column->type == COLUMN_NUMBER ||
           fail(err, ERR_INVALID, "validation",
                "column \"%s\" cannot order the rows in time; name one of dates or numbers",
                column->name);
}

bool roles_assign(const Recipe *recipe, const Table *table, Arena *arena, ColumnRoles *out,
                  Warnings *warnings, Error *err)
{
    const RecipeKeys *keys = &recipe->keys;
    if (table->columns[0].type == COLUMN_BASKET && recipe->algorithm->input != INPUT_BASKETS)
        return fail(err, ERR_INVALID, "algorithm",
                    "%s needs a table with columns; for baskets, use association_rules",
                    recipe->algorithm->name);

    size_t *features, count = 0, target = NOT_FOUND, time = NOT_FOUND, group = NOT_FOUND,
                      weight = NOT_FOUND;
    bool *left_out;
    TRY(ARENA_NEW(arena, features, table->width + 1, err));
    TRY(ARENA_NEW(arena, left_out, table->width, err));
    for (size_t i = 0, c; i < keys->exclude.count; i++) {
        TRY(table_find(table, keys->exclude.items[i], "exclude", &c, err));
        left_out[c] = true;
    }
    if (keys->target) {
        TRY(table_find(table, keys->target, "target", &target, err));
        left_out[target] = true;
    }
    if (keys->weight) {
        TRY(table_find(table, keys->weight, "weight", &weight, err));
        if (weight == target)
            return fail(err, ERR_INVALID, "weight",
                        "the target cannot be the weight; name another column");
        left_out[weight] = true;
    }
    if (recipe->validation.method == VALIDATE_TIME)
        TRY(find_time(table, recipe->validation.time, &time, err));

    if (recipe->validation.group) {
        TRY(table_find(table, recipe->validation.group, "validation", &group, err));
        if (group == target)
            return fail(err, ERR_INVALID, "validation",
                        "the target cannot be the group; name a column such as a customer's id");
        left_out[group] |= !keys->features.items;
    }

    BasketOptions baskets = recipe_basket_options(recipe);
    if (is_long_table(baskets)) {
        TRY(long_table_columns(table, baskets, features, err));
        count = 2;
    }
    bool listed = count > 0 || keys->features.items;
    if (!listed && recipe->algorithm->input == INPUT_BASKETS)
        TRY(long_table_suggest(table, baskets, left_out, warnings, err));
    if (!listed)
        default_features(table, left_out, features, &count, warnings);
    else if (count == 0)
        TRY(named_features(table, keys->features, "features", target, weight, left_out, features,
                           &count, err));

    if (target != NOT_FOUND && !algorithm_is_supervised(recipe->algorithm)) {
        warn(warnings, "unused_target", "%s has no target, so column \"%s\" was left out",
             recipe->algorithm->name, table->columns[target].name);
        target = NOT_FOUND;
    }
    *out = (ColumnRoles){target, time, group, weight, features, count, listed};
    return true;
}
