/* The Hungarian method, by shortest augmenting paths.
 *
 * Each vertex has a potential, u on the left and v on the right, that is never negative and is 0
 * while the vertex is unmatched. An edge's slack, u + v - weight, is never negative and is 0 if the
 * edge is matched. By duality, such a matching has the greatest weight.
 *
 * The left vertices join one at a time. Dijkstra's search over the slacks finds the shortest
 * alternating path from the new vertex, the root. It ends at a free right vertex, or at a left one
 * that gives up its match at the cost of its potential. The search goes no farther than the best
 * end so far, so it seldom sees more than a few edges. */
#include "matching.h"

#include "fitd/base/arena.h"

#define UNREACHED INT64_MAX

typedef struct {
    int64_t distance;
    uint32_t right;
} ReachedVertex;

/* A binary heap, with the nearest on top. */
typedef struct {
    ReachedVertex *items;
    size_t count;
} VertexHeap;

static void heap_push(VertexHeap *heap, ReachedVertex reached)
{
    size_t at = heap->count++;
    for (; at > 0 && reached.distance < heap->items[(at - 1) / 2].distance; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = reached;
}

static ReachedVertex heap_pop(VertexHeap *heap)
{
    ReachedVertex *items = heap->items, top = items[0], last = items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && items[child + 1].distance < items[child].distance;
        if (last.distance <= items[child].distance)
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return top;
}

typedef struct {
    BipartiteGraph graph;
    uint32_t *right_of, *left_of;
    int64_t *u, *v;

    /* The rest is the state of one search. */
    int64_t *distances;     /* to each right vertex */
    uint32_t *predecessors; /* the left vertex before it on its path */
    VertexHeap heap;
    int64_t length; /* of the shortest path so far */
    uint32_t end;   /* that path's last right vertex; UNMATCHED if the root is best left out */
} Hungarian;

static void relax_edges(Hungarian *m, uint32_t left, int64_t distance)
{
    distance += m->u[left];
    if (distance < m->length) {
        m->length = distance;
        m->end = m->right_of[left];
    }
    for (size_t e = m->graph.starts[left]; e < m->graph.starts[left + 1]; e++) {
        BipartiteEdge edge = m->graph.edges[e];
        int64_t through = distance + m->v[edge.right] - edge.weight;
        if (through >= m->length || through >= m->distances[edge.right])
            continue;
        m->distances[edge.right] = through;
        m->predecessors[edge.right] = left;
        if (m->left_of[edge.right] == UNMATCHED) {
            m->length = through;
            m->end = edge.right;
        } else {
            heap_push(&m->heap, (ReachedVertex){through, edge.right});
        }
    }
}

/* The root's potential is still 0, so the first step of a path may be negative. */
static void find_path(Hungarian *m, uint32_t root)
{
    for (size_t right = 0; right < m->graph.vertices; right++)
        m->distances[right] = UNREACHED;
    m->heap.count = 0;
    m->length = UNREACHED;
    relax_edges(m, root, 0);
    while (m->heap.count > 0 && m->heap.items[0].distance < m->length) {
        ReachedVertex reached = heap_pop(&m->heap);
        if (reached.distance == m->distances[reached.right])
            relax_edges(m, m->left_of[reached.right], reached.distance);
    }
}

/* Adjusts the potentials so that every edge of the shortest path has a slack of 0. */
static void update_potentials(Hungarian *m, uint32_t root)
{
    m->u[root] = -m->length;
    for (size_t right = 0; right < m->graph.vertices; right++) {
        if (m->distances[right] >= m->length)
            continue;
        m->v[right] += m->length - m->distances[right];
        m->u[m->left_of[right]] -= m->length - m->distances[right];
    }
}

static void augment(Hungarian *m)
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

bool max_weight_matching(BipartiteGraph graph, Progress progress, uint32_t *right_of, Error *err)
{
    g_auto(Arena) arena = {0};
    Hungarian m = {.graph = graph, .right_of = right_of};
    TRY(ARENA_NEW(&arena, m.left_of, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.u, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.v, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.distances, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.predecessors, graph.vertices, err));
    TRY(ARENA_NEW(&arena, m.heap.items, graph.starts[graph.vertices], err));
    for (size_t i = 0; i < graph.vertices; i++)
        right_of[i] = m.left_of[i] = UNMATCHED;

    for (uint32_t root = 0; root < graph.vertices; root++) {
        TRY(progress_check(progress, err));
        find_path(&m, root);
        update_potentials(&m, root);
        augment(&m);
    }
    return true;
}
