#include "examples.h"

#include "feature_choice.h"
#include "fitd/table/target.h"
#include "task_choice.h"
#include "weight_column.h"

bool rows_with_target(const Table *table, size_t target, Table **out, Warnings *warnings,
                      Error *err)
{
    const Column *column = &table->columns[target];
    size_t present = column_count_present(column, table->rows, table->rows);
    if (present == table->rows) {
        *out = table_ref(table);
        return true;
    }
    g_auto(Arena) arena = {0};
    uint32_t *rows;
    TRY(ARENA_NEW(&arena, rows, present, err));
    for (size_t row = 0, kept = 0; row < table->rows; row++)
        if (column_is_present(column, row))
            rows[kept++] = (uint32_t)row;
    warn(warnings, "missing_target", "%zu of %zu rows have no value for \"%s\" and were dropped",
         table->rows - present, table->rows, column->name);
    return table_take(table, rows, present, out, err);
}

static bool read_target(ColumnRoles roles, Examples *out, Error *err)
{
    const Table *table = out->table;
    const Column *target = &table->columns[roles.target];
    out->target = target->name;
    out->time = roles.time == NOT_FOUND ? NULL : &table->columns[roles.time];
    out->group = roles.group == NOT_FOUND ? NULL : &table->columns[roles.group];
    if (!task_properties[out->task].has_classes) {
        out->y = out->targets = target->numbers;
        return true;
    }
    double *y;
    TRY(classes_of(target, table->rows, &out->arena, &out->classes, &out->labels, err));
    TRY(ARENA_NEW(&out->arena, y, table->rows, err));
    for (size_t row = 0; row < table->rows; row++)
        y[row] = out->labels[row];
    out->y = y;
    return true;
}

bool examples_of(const Recipe *recipe, const Table *table, LiveTarget live, Examples *out,
                 Warnings *warnings, Error *err)
{
    if (recipe->keys.weight) {
        size_t column;
        Table *weighted;
        TRY(table_find(table, recipe->keys.weight, "weight", &column, err));
        TRY(rows_with_weight(table, column, &weighted, err));
        arena_adopt(&out->arena, weighted, (GDestroyNotify)table_unref);
        table = weighted;
    }
    ColumnRoles roles;
    TRY(roles_assign(recipe, table, &out->arena, &roles, warnings, err));
    if (roles.target != NOT_FOUND) {
        Table *labelled;
        TRY(table_with_target(table, roles.target, (Names){0}, &labelled, warnings, err));
        arena_adopt(&out->arena, labelled, (GDestroyNotify)table_unref);
        table = labelled;
    }
    TRY(task_choose(recipe, table, &roles, live, &out->task, &out->task_guessed, warnings, err));
    out->table = table;
    if (roles.target != NOT_FOUND) {
        Table *complete;
        TRY(rows_with_target(table, roles.target, &complete, warnings, err));
        arena_adopt(&out->arena, complete, (GDestroyNotify)table_unref);
        out->table = complete;
        TRY(read_target(roles, out, err));
    }
    if (roles.weight != NOT_FOUND)
        TRY(weights_of(out->table, roles.weight, &out->arena, &out->weights, err));
    return features_choose(recipe, roles, out, warnings, err);
}

bool examples_gather_y(const Examples *all, const uint32_t *rows, size_t count, Arena *arena,
                       const uint32_t **labels, const double **targets, Error *err)
{
    if (all->labels)
        return (*labels = arena_gather(arena, all->labels, sizeof **labels, rows, count, err));
    return (*targets = arena_gather(arena, all->targets, sizeof **targets, rows, count, err));
}

bool examples_take(const Examples *all, const uint32_t *rows, size_t count, Examples *out,
                   Error *err)
{
    *out = (Examples){.task = all->task, .target = all->target, .classes = all->classes};
    if (all->weights)
        TRY(out->weights =
                arena_gather(&out->arena, all->weights, sizeof(double), rows, count, err));
    return table_take(all->features, rows, count, &out->features, err) &&
           examples_gather_y(all, rows, count, &out->arena, &out->labels, &out->targets, err);
}

void examples_clear(Examples *examples)
{
    g_clear_pointer(&examples->features, table_unref);
    arena_clear(&examples->arena);
}
