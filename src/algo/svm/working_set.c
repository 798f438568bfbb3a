/* Working sets of the worst violators (Joachims, 1999), each optimised two variables at a time
 * (Platt, 1998) with the second-order choice of pairs of Fan, Chen and Lin (2005).
 *
 * An indefinite kernel has many local optima. Pairs are chosen in LIBSVM's order, ties included, so
 * that a small problem tends to end at the same one. */
#include "working_set.h"

#include "face.h"

/* Steps on pairs come in bouts. A problem that outlasts a bout is probably ill-conditioned. */
enum { BOUTS = 4, STEPS_PER_MEMBER = 4, MIN_STEPS = 200 };

/* A step leaves its two variables tied, and rounding would choose between them next time. This
 * share of the tolerance for each place in the set chooses instead, so that the order of the
 * columns does not change the path. */
static const double tie_break = 1e-7;

bool working_set_new(size_t variables, Arena *arena, WorkingSet *out, Error *err)
{
    size_t room = whole_panels(MIN(variables, WHOLE_PROBLEM));
    *out = (WorkingSet){0};
    return ARENA_NEW(arena, out->members, room, err) && ARENA_NEW(arena, out->values, room, err) &&
           ARENA_NEW(arena, out->block, room * room, err) &&
           ARENA_NEW(arena, out->scan.residuals, room, err) &&
           ARENA_NEW(arena, out->scan.rise, room, err) &&
           ARENA_NEW(arena, out->scan.fall, room, err) &&
           ARENA_NEW(arena, out->scan.diagonal, room, err) &&
           ARENA_NEW(arena, out->taken, variables, err);
}

typedef struct {
    double score;
    uint32_t variable;
} Candidate;

/* In a heap with the least score on top. */
static void replace_least(Candidate *heap, size_t count, Candidate newcomer)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].score < heap[child].score;
        if (heap[child].score >= newcomer.score)
            break;
        heap[at] = heap[child];
    }
    heap[at] = newcomer;
}

static void admit(WorkingSet *set, uint32_t variable)
{
    set->members[set->count++] = variable;
    set->taken[variable] = true;
}

/* Admits up to `wanted` more: those with the largest sign (residual + offset). */
static void admit_best(WorkingSet *set, Subset active, const double *residuals,
                       const double *offsets, double sign, size_t wanted)
{
    Candidate heap[WORKING_SET];
    for (size_t i = 0; i < WORKING_SET; i++)
        heap[i] = (Candidate){.score = -INFINITY};
    for (size_t i = 0; i < active.count; i++) {
        uint32_t variable = active.items[i];
        double score = sign * (residuals[variable] + offsets[variable]);
        if (score > heap[0].score && !set->taken[variable])
            replace_least(heap, wanted, (Candidate){score, variable});
    }
    for (size_t i = 0; i < wanted; i++)
        if (heap[i].score > -INFINITY)
            admit(set, heap[i].variable);
}

/* Up to half the room goes to the newest members that are still free. Without them, successive
 * sets would undo each other's work. */
static void retain_free(WorkingSet *set, const Variables *variables)
{
    size_t count = set->count, first = count;
    for (size_t retained = 0; first > 0 && retained < WORKING_SET / 2;)
        retained += is_free(variables, set->members[--first]);
    set->count = 0;
    for (size_t i = first; i < count; i++)
        if (is_free(variables, set->members[i]))
            admit(set, set->members[i]);
}

void working_set_choose(WorkingSet *set, const Variables *variables, Subset active)
{
    if (active.count <= WHOLE_PROBLEM) {
        memcpy(set->members, active.items, active.count * sizeof *active.items);
        set->count = active.count;
        return;
    }
    retain_free(set, variables);
    admit_best(set, active, variables->residuals, variables->rise, 1,
               (WORKING_SET - set->count) / 2);
    admit_best(set, active, variables->residuals, variables->fall, -1, WORKING_SET - set->count);
    for (size_t i = 0; i < set->count; i++)
        set->taken[set->members[i]] = false;
}

void working_set_place(WorkingSet *set, const Dual *dual, size_t member, double value)
{
    double handicap = tie_break * dual->tolerance * (double)(set->count - member);
    set->values[member] = value;
    set->scan.rise[member] = rise_offset(dual, set->members[member], value) - handicap;
    set->scan.fall[member] = fall_offset(dual, set->members[member], value) + handicap;
}

static void load(WorkingSet *set, const Dual *dual, const Variables *variables)
{
    SmoVariables *scan = &set->scan;
    scan->count = chunks_of(set->count, SMO_MULTIPLE) * SMO_MULTIPLE;
    for (size_t i = 0; i < set->count; i++) {
        scan->residuals[i] = variables->residuals[set->members[i]];
        scan->diagonal[i] = set->block[i * whole_panels(set->count) + i];
        working_set_place(set, dual, i, variables->coefficients[set->members[i]]);
    }
    for (size_t i = set->count; i < scan->count; i++) {
        scan->residuals[i] = scan->diagonal[i] = 0;
        scan->rise[i] = -INFINITY;
        scan->fall[i] = INFINITY;
    }
}

/* Raises one member and lowers another by the amount that it returns: to the least of the objective
 * along that line, or to a bound, or to 0, where the slope changes. */
static double step_pair(WorkingSet *set, const Dual *dual, size_t up, size_t down, double between)
{
    const SmoVariables *scan = &set->scan;
    double rising = set->values[up], falling = set->values[down];
    double ceiling = rise_limit(dual, set->members[up], rising);
    double bottom = fall_limit(dual, set->members[down], falling);
    double slope = (scan->residuals[up] + rise_offset(dual, set->members[up], rising)) -
                   (scan->residuals[down] + fall_offset(dual, set->members[down], falling));
    double curvature = scan->diagonal[up] + scan->diagonal[down] - 2 * between;
    double room = MIN(ceiling - rising, falling - bottom);
    double step = CLAMP(slope / MAX(curvature, SMO_FLATTEST), 0, room);
    double reach = step * PAST_ROUNDING;
    working_set_place(set, dual, up, reach >= ceiling - rising ? ceiling : rising + step);
    working_set_place(set, dual, down, reach >= falling - bottom ? bottom : falling - step);
    return step;
}

/* Returns how many of the steps it took: fewer than all, once the gap is within the tolerance. */
static size_t step_pairs(WorkingSet *set, const Dual *dual, double tolerance, size_t steps)
{
    const SmoKernels *smo = smo_kernels();
    size_t stride = whole_panels(set->count), taken = 0;
    size_t down = smo->advance(&set->scan, 0, set->block, set->block);
    for (; taken < steps && down < set->count; taken++) {
        const double *lowered = set->block + down * stride;
        double gap;
        size_t up = smo->partner(&set->scan, down, lowered, &gap);
        if (gap < tolerance || up >= set->count)
            break;
        double step = step_pair(set, dual, up, down, lowered[up]);
        down = smo->advance(&set->scan, step, set->block + up * stride, lowered);
    }
    return taken;
}

size_t working_set_optimise(WorkingSet *set, const Dual *dual, const Variables *variables,
                            double tolerance)
{
    size_t steps = MIN_STEPS + STEPS_PER_MEMBER * set->count, step_work = set->count + STEP_WORK;
    size_t work = 0;
    load(set, dual, variables);
    for (int bout = 0; bout < BOUTS; bout++) {
        size_t taken = step_pairs(set, dual, tolerance, steps);
        work += (taken + 1) * step_work;
        if (taken < steps)
            break;
        work += face_optimise(set, dual, tolerance, steps * step_work);
    }
    return work;
}
