/* Ranks the columns by the importances that training stored, and says which way each one acts. */
#include "fitd/model/inspection.h"

#include "dependence.h"
#include "fitd/algo/softmax.h"
#include "fitd/math/sort.h"

/* A direction needs only a coarse curve. */
static const DependenceGrid coarse_grid = {.numbers = 10, .rows = 64};

/* A curve goes one way if its net change is at least this fraction of all its changes. */
#define ONE_WAY 0.75

static const char *direction_of(const Dependence *curve)
{
    double net = 0, total = 0;
    for (size_t point = 1; point < curve->count && !isnan(curve->numbers[point]); point++) {
        net += curve->means[point] - curve->means[point - 1];
        total += fabs(curve->means[point] - curve->means[point - 1]);
    }
    return fabs(net) <= ONE_WAY * total ? "mixed" : net > 0 ? "up" : "down";
}

static void write_extreme_levels(const Dependence *curve, Writer *out)
{
    size_t lowest = 0;
    for (size_t point = 1; point < curve->count; point++)
        lowest = curve->means[point] < curve->means[lowest] ? point : lowest;
    write_object(out, "direction");
    write_string(out, "highest", curve->levels[index_of_largest(curve->means, curve->count)]);
    write_string(out, "lowest", curve->levels[lowest]);
    write_end(out);
}

static bool write_feature(const Model *model, size_t column, uint32_t class, Writer *out,
                          Error *err)
{
    Dependence curve;
    TRY(dependence_of(model, column, class, coarse_grid, &curve, err));
    write_object(out, NULL);
    write_string(out, "name", schema_names(model_schema(model)).items[column]);
    write_number(out, "importance", model->importances.means[column]);
    write_number(out, "std", model->importances.deviations[column]);
    if (curve.has_levels)
        write_extreme_levels(&curve, out);
    else
        write_string(out, "direction", curve.count > 0 ? direction_of(&curve) : NULL);
    if (model->classes.names.count > 0 && curve.count > 0)
        write_class(out, "class", &model->classes, curve.class);
    write_end(out);
    return true;
}

bool model_write_importance(const Model *model, const char *class_name, size_t offset, size_t limit,
                            Writer *out, Error *err)
{
    uint32_t class, *order;
    TRY(inspection_begin(model, "importance", class_name, &class, err));
    if (!model->importances.means)
        return fail(err, ERR_INVALID, NULL,
                    "importance is measured on held-out rows, and this version had too few or "
                    "none; train it again with the default validation, on enough rows");
    g_auto(Arena) arena = {0};
    size_t width = schema_names(model_schema(model)).count;
    double *keys;
    TRY(ARENA_NEW(&arena, keys, width, err) && ARENA_NEW(&arena, order, width, err));
    for (size_t column = 0; column < width; column++)
        keys[column] = -model->importances.means[column];
    TRY(sort_order(keys, width, order, err));

    write_string(out, "metric", model->importances.metric);
    write_count(out, "total", width);
    write_array(out, "features");
    for (size_t rank = offset; rank < width && rank - offset < limit; rank++)
        TRY(write_feature(model, order[rank], class, out, err));
    write_end(out);
    return true;
}
