#include "explain.h"

#include "fitd/algo/sampled_shapley.h"

static bool explain_rows(const Explainer *explainer, const Features *x, Rows rows, Explanation *out,
                         Error *err)
{
    const BlendMembers *members = explainer->estimator->state;
    const Explainer *of_members = explainer->state;
    size_t sources = x->layout->sources.count;
    for (size_t m = 0; m < members->count; m++) {
        g_auto(Arena) arena = {0};
        Explanation own[EXPLAIN_BLOCK_ROWS];
        for (size_t i = 0, row = rows.first; i < rows.count; i++, row++) {
            size_t words =
                x->layout->n_words > 0 ? x->words.starts[row + 1] - x->words.starts[row] : 0;
            own[i] = (Explanation){.label = out[i].label};
            TRY(ARENA_NEW(&arena, own[i].contributions, sources, err) &&
                ARENA_NEW(&arena, own[i].words, words, err));
        }
        TRY(explainer_run(&of_members[m], x, rows, own, err));
        double weight = members->items[m].weight;
        for (size_t i = 0; i < rows.count; i++) {
            out[i].base += weight * own[i].base;
            for (size_t source = 0; source < sources; source++)
                out[i].contributions[source] += weight * own[i].contributions[source];
        }
    }
    return true;
}

bool blend_explain(Explainer *explainer, Arena *arena, Error *err)
{
    const Estimator *blend = explainer->estimator;
    const BlendMembers *members = blend->state;
    Explainer *of_members;
    TRY(ARENA_NEW(arena, of_members, members->count, err));
    explainer->state = of_members;
    explainer->quantity = additive_quantity(&blend->shape);
    explainer->explain_rows = explain_rows;
    for (size_t m = 0; m < members->count; m++) {
        const BlendMember *member = &members->items[m];
        Explainer *own = &of_members[m];
        const Explainer given = {.estimator = &member->estimator,
                                 .background = explainer->background};
        *own = given;
        TRY(member->algorithm->explain(own, arena, err));
        if (own->quantity != explainer->quantity) {
            *own = given;
            TRY(sampled_shapley_explainer(member->algorithm->predict, own, arena, err));
        }
        explainer->is_estimated |= own->is_estimated;
        explainer->row_cost += own->row_cost;
        explainer->setup_cost += own->setup_cost;
    }
    return true;
}
