/* The Hungarian method, by shortest augmenting paths.
 *
 * Each vertex has a potential, u on the left and v on the right, that is never negative and is 0
 * while the vertex is unmatched. An edge's slack, u + v - weight, is never negative and is 0 if the
 * edge is matched. By duality, such a matching is the heaviest.
 *
 * The left vertices join one at a time. Dijkstra's search over the slacks finds the shortest
 * alternating path from the newcomer, which ends at a free right vertex, or else at a left vertex
 * that gives up its match at the cost of its potential. The search goes no farther than the best
 * end so far, so it seldom sees more than a few edges. */
#include "matching.h"

#include "fitd/base/arena.h"

#define UNREACHED INT64_MAX

typedef struct {
    int64_t distance;
    uint32_t right;
} Visit;

/* A binary heap, with the nearest on top. */
typedef struct {
    Visit *items;
    size_t count;
} Queue;

static void queue_push(Queue *queue, Visit visit)
{
    size_t at = queue->count++;
    for (; at > 0 && visit.distance < queue->items[(at - 1) / 2].distance; at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = visit;
}

static Visit queue_pop(Queue *queue)
{
    Visit *items = queue->items, top = items[0], last = items[--queue->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && items[child + 1].distance < items[child].distance;
        if (last.distance <= items[child].distance)
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return top;
}

typedef struct {
    Bipartite graph;
    uint32_t *right_of, *left_of;
    int64_t *u, *v;

    /* Of one search. */
    int64_t *distances;     /* to each right vertex */
    uint32_t *predecessors; /* the left vertex before it on its path */
    Queue queue;
    int64_t length; /* of the shortest path so far */
    uint32_t end;   /* its last right vertex; UNMATCHED if the newcomer is best left out */
} Matching;

static void search_from(Matching *m, uint32_t left, int64_t distance)
{
    distance += m->u[left];
    if (distance < m->length) {
        m->length = distance;
        m->end = m->right_of[left];
    }
    for (size_t e = m->graph.starts[left]; e < m->graph.starts[left + 1]; e++) {
        Edge edge = m->graph.edges[e];
        int64_t through = distance + m->v[edge.right] - edge.weight;
        if (through >= m->length || through >= m->distances[edge.right])
            continue;
        m->distances[edge.right] = through;
        m->predecessors[edge.right] = left;
        if (m->left_of[edge.right] == UNMATCHED) {
            m->length = through;
            m->end = edge.right;
        } else {
            queue_push(&m->queue, (Visit){through, edge.right});
        }
    }
}

/* The newcomer's potential is 0 so far, so the first step of a path may be negative. */
static void find_path(Matching *m, uint32_t newcomer)
{
    for (size_t right = 0; right < m->graph.vertices; right++)
        m->distances[right] = UNREACHED;
    m->queue.count = 0;
    m->length = UNREACHED;
    search_from(m, newcomer, 0);
    while (m->queue.count > 0 && m->queue.items[0].distance < m->length) {
        Visit visit = queue_pop(&m->queue);
        if (visit.distance == m->distances[visit.right])
            search_from(m, m->left_of[visit.right], visit.distance);
    }
}

/* Leaves no slack along the path. */
static void update_potentials(Matching *m, uint32_t newcomer)
{
    m->u[newcomer] = -m->length;
    for (size_t right = 0; right < m->graph.vertices; right++) {
        if (m->distances[right] >= m->length)
            continue;
        m->v[right] += m->length - m->distances[right];
        m->u[m->left_of[right]] -= m->length - m->distances[right];
    }
}

static void augment(Matching *m)
{
    if (m->end != UNMATCHED && m->left_of[m->end] != UNMATCHED)
        m->right_of[m->left_of[m->end]] = UNMATCHED;
    for (uint32_t right = m->end, next; right != UNMATCHED; right = next) {
        uint32_t left = m->predecessors[right];
        next = m->right_of[left];
        m->right_of[left] = right;
        m->left_of[right] = left;
    }
}

bool match_heaviest(Bipartite graph, Progress progress, uint32_t *right_of, Error *err)
{
    g_auto(Arena) arena = {0};
    Matching m = {.graph = graph, .right_of = right_of};
    TRY(ARENA_NEW(&arena, m.left_of, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.u, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.v, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.distances, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.predecessors, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.queue.items, graph.starts[graph.vertices], err));
    for (size_t i = 0; i < graph.vertices; i++)
        right_of[i] = m.left_of[i] = UNMATCHED;

    for (uint32_t newcomer = 0; newcomer < graph.vertices; newcomer++) {
        TRY(progress_check(progress, err));
        find_path(&m, newcomer);
        update_potentials(&m, newcomer);
        augment(&m);
    }
    return true;
}
