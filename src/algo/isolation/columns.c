#include "columns.h"

#include "algo/trees/tree_features.h"

static uint32_t source_of(const Layout *layout, size_t feature)
{
    return layout->source_of[tree_feature_column(layout, feature)];
}

/* Whether the dates span the cycle of a feature such as "sold.month". */
static bool spans_cycle(const Layout *layout, size_t feature, const Moments *dates)
{
    size_t column_length = strlen(layout->sources.items[source_of(layout, feature)]);
    const char *part = tree_feature_name(layout, feature).bytes + column_length;
    double days = g_str_has_prefix(part, ".month")     ? 364
                  : g_str_has_prefix(part, ".weekday") ? 6
                                                       : 1;
    return dates->max - dates->min >= days;
}

static int compare_names(const void *a, const void *b, void *context)
{
    const Layout *layout = context;
    const char *const *names = layout->sources.items;
    return strcmp(names[source_of(layout, ((const IsolationColumn *)a)->first)],
                  names[source_of(layout, ((const IsolationColumn *)b)->first)]);
}

bool isolation_columns_list(const Layout *layout, Arena *arena, IsolationColumns *out, Error *err)
{
    IsolationColumns columns = {0};
    const Moments **dates; /* by column; NULL unless it is a date */
    TRY(ARENA_NEW(arena, columns.items, layout->sources.count, err));
    TRY(ARENA_NEW(arena, columns.is_stationary, tree_feature_count(layout), err));
    TRY(ARENA_NEW(arena, dates, layout->sources.count, err));
    for (uint32_t feature = 0; feature < tree_feature_count(layout); feature++) {
        uint32_t source = source_of(layout, feature);
        if (feature < layout->n_numbers && layout->is_date[feature]) {
            dates[source] = &layout->moments[feature];
        } else if (!dates[source] || spans_cycle(layout, feature, dates[source])) {
            IsolationColumn *column = &columns.items[source];
            column->first = column->count == 0 ? feature : column->first;
            column->count = feature + 1 - column->first;
            columns.is_stationary[feature] = true;
        }
    }
    for (size_t source = 0; source < layout->sources.count; source++)
        if (columns.items[source].count > 0)
            columns.items[columns.count++] = columns.items[source];
    qsort_r(columns.items, columns.count, sizeof *columns.items, compare_names, (void *)layout);
    *out = columns;
    return true;
}
