#include "tree_view.h"

#include "tree_features.h"

/* Gives each child of a category split the names of the levels that lead to it. */
static bool name_levels(const Layout *layout, const StoredNode *split, ViewNode *children,
                        Arena *arena, Error *err)
{
    const char *const *values = layout->values + tree_feature_column(layout, split->feature);
    PairList routes = split->routes;
    const char **names;
    TRY(ARENA_NEW(arena, names, routes.count, err));
    for (size_t i = 0; i < routes.count; i++)
        children[routes.items[i][1]].levels.count++;
    for (size_t branch = 0, first = 0; branch < split->n_children; branch++) {
        size_t count = children[branch].levels.count;
        children[branch].levels = (Names){names + first, 0};
        first += count;
    }
    for (size_t i = 0; i < routes.count; i++) {
        Names *levels = &children[routes.items[i][1]].levels;
        names[(size_t)(levels->items - names) + levels->count++] = values[routes.items[i][0]];
    }
    return true;
}

bool tree_view_new(const Estimator *estimator, size_t tree, size_t depth, Arena *arena,
                   TreeView *out, Error *err)
{
    const Ensemble *ensemble = estimator->state;
    size_t total = ensemble_root(ensemble, tree + 1) - ensemble_root(ensemble, tree);
    StreamCursor cursor = ensemble->starts[tree];
    ViewNode *nodes;
    TRY(ARENA_NEW(arena, nodes, total, err));
    uint32_t count = 0;
    for (uint32_t next = 1; count < total && nodes[count].depth <= depth; count++) {
        ViewNode *node = &nodes[count];
        TRY(ensemble_read(ensemble, &cursor, &node->stored, err));
        node->first_child = next;
        for (size_t i = 0; i < node->stored.n_children; i++)
            nodes[next++] = (ViewNode){.parent = count, .depth = node->depth + 1};
        if (node->stored.routes.count > 0)
            TRY(name_levels(ensemble->layout, &node->stored, nodes + node->first_child, arena,
                            err));
    }
    *out = (TreeView){&estimator->shape, ensemble, nodes, count};
    return true;
}

const char *view_class(const TreeView *view, const StoredNode *node, double *probability)
{
    uint32_t best = 0;
    *probability = -1;
    for (size_t i = 0; i < node->class_counts.count; i++) {
        double candidate = view_probability(view, node, i);
        if (candidate > *probability) {
            best = node->class_counts.items[i][0];
            *probability = candidate;
        }
    }
    return view->shape->classes.items[best];
}
