/* In the trunk, threads share a node's attributes. Below it, each takes whole limbs. Where the
 * trunk ends depends on the data alone, so the tree is the same on any number of threads. */
#include "crew.h"

#include "fitd/base/pool.h"
#include "grower.h"

enum { LEAST_TRUNK_ROWS = 512, BOUGHS_WANTED = 8, LIMBS_WANTED = 64 };

/* The trunk's share of the progress. */
#define TRUNK_SHARE 0.4

typedef struct {
    size_t root; /* in the trunk */
    Tree tree;
} Limb;

typedef struct {
    Lesson *lesson;
    Progress progress;
    Tree *tree;
    Grower *growers;
    Split *splits;      /* of the node in hand, in order of name */
    _Atomic double bar; /* out of reach of some split, so a thread may hear of it late */
    bool scores_all;
    Limb *limbs;
    size_t n_limbs;
} Crew;

static bool try_attribute(void *context, size_t place, size_t lane, Error *err)
{
    Crew *crew = context;
    TRY(progress_check(crew->progress, err));
    const Group *group = &crew->growers[0].group;
    Split split =
        split_find(&crew->growers[lane].splitter, group, crew->lesson->by_name[place], crew->bar);
    double bar = split.score - OUT_OF_REACH * group->risk;
    if (!crew->scores_all && bar > crew->bar)
        crew->bar = bar;
    crew->splits[place] = split;
    return true;
}

static bool grow_trunk_node(Crew *crew, size_t index, double *scores, Error *err)
{
    Grower *leader = &crew->growers[0];
    bool may_split;
    TRY(grower_visit(leader, crew->tree, index, crew->lesson->samples, &may_split, err));
    if (!may_split)
        return true;
    crew->bar = NO_SPLIT;
    crew->scores_all = scores != NULL;
    TRY(parallel_for(crew->lesson->n_attributes, try_attribute, crew, err));
    const Split *best = crew->splits;
    for (const Split *split = best; split < crew->splits + crew->lesson->n_attributes; split++) {
        if (split->score > split_bar(best, &leader->group))
            best = split;
        if (scores)
            scores[split->attribute] = fmax(split->score, 0) / leader->group.weight;
    }
    return best->score == NO_SPLIT || grower_divide(leader, crew->tree, index, best, err);
}

/* Grows the trunk until it has about so many limbs. These have not been visited, and so have no
 * `times`. */
static bool extend_trunk(Crew *crew, size_t wanted, Error *err)
{
    size_t least = MAX(LEAST_TRUNK_ROWS, crew->lesson->n_samples / wanted);
    Progress progress = progress_part(crew->progress, 0, TRUNK_SHARE);
    crew->n_limbs = 0;
    for (size_t index = 1; index < tree_size(crew->tree); index++) {
        const Node *node = &tree_nodes(crew->tree)[index];
        size_t size = tree_size(crew->tree);
        if (node->times > 0)
            continue;
        TRY(progress_step(progress, size, size + LIMBS_WANTED, err));
        if (node->count >= least || node->depth == crew->lesson->settings.max_depth)
            TRY(grow_trunk_node(crew, index, NULL, err));
        else
            crew->n_limbs++;
    }
    return crew->n_limbs == 0 || lesson_renumber(crew->lesson, err);
}

/* In two stages, so that the rows of a node are never spread thinly. */
static bool grow_trunk(Crew *crew, double *root_scores, Error *err)
{
    return tree_plant(crew->tree, (Node){.count = (uint32_t)crew->lesson->n_samples}, err) &&
           grow_trunk_node(crew, 0, root_scores, err) && extend_trunk(crew, BOUGHS_WANTED, err) &&
           extend_trunk(crew, LIMBS_WANTED, err);
}

static bool grow_limb(void *context, size_t index, size_t lane, Error *err)
{
    Crew *crew = context;
    Limb *limb = &crew->limbs[index];
    TRY(progress_step(progress_part(crew->progress, TRUNK_SHARE, 1), index, crew->n_limbs, err));
    return tree_plant(&limb->tree, tree_nodes(crew->tree)[limb->root], err) &&
           grower_grow(&crew->growers[lane], &limb->tree, crew->lesson->samples, NULL, err);
}

/* The limb's root takes its place in the trunk, and its other nodes go at the end. */
static bool graft(const Lesson *lesson, Tree *tree, Limb *limb, Error *err)
{
    Node *nodes = tree_nodes(&limb->tree);
    size_t count = tree_size(&limb->tree), list_shift = tree->lists.length / sizeof(uint32_t);
    for (Node *node = nodes; node < nodes + count; node++) {
        node->first_child += (uint32_t)tree_size(tree) - 1;
        node->tally_at += list_shift;
        if (node->n_children > 0 && lesson->ranks[node->attribute].is_category)
            node->routes_at += list_shift;
    }
    tree_nodes(tree)[limb->root] = nodes[0];
    TRY(buffer_append(&tree->nodes, nodes + 1, (count - 1) * sizeof *nodes, err));
    TRY(buffer_append(&tree->lists, limb->tree.lists.bytes, limb->tree.lists.length, err));
    tree_clear(&limb->tree);
    return true;
}

bool crew_grow(Lesson *lesson, Progress progress, Tree *tree, double *root_scores, Error *err)
{
    g_auto(Arena) arena = {0};
    Crew crew = {.lesson = lesson, .progress = progress, .tree = tree};
    TRY(growers_new(lesson, parallel_lanes(), &arena, &crew.growers, err));
    TRY(ARENA_NEW(&arena, crew.splits, lesson->n_attributes, err));
    TRY(grow_trunk(&crew, root_scores, err));

    TRY(ARENA_NEW(&arena, crew.limbs, crew.n_limbs, err));
    for (size_t index = 0, next = 0; next < crew.n_limbs; index++) {
        if (tree_nodes(tree)[index].times == 0) {
            crew.limbs[next].root = index;
            arena_adopt(&arena, &crew.limbs[next++].tree, (GDestroyNotify)tree_clear);
        }
    }
    TRY(parallel_for(crew.n_limbs, grow_limb, &crew, err));
    for (size_t i = 0; i < crew.n_limbs; i++)
        TRY(graft(lesson, tree, &crew.limbs[i], err));
    return true;
}
