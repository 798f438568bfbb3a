/* Each working set holds the worst violators of the KKT conditions (Joachims, 1999). It is solved
 * by sequential minimal optimisation, or SMO (Platt, 1998), which raises one variable i and lowers
 * another j by
 *
 *     step = (gain[i] - cost[j]) / (K[i][i] + K[j][j] - 2 K[i][j]),
 *
 * or as far as their limits allow. Pairs are chosen by the second-order rule of Fan, Chen and Lin
 * (2005).
 *
 * An indefinite kernel has many local optima. Pairs are chosen in LIBSVM's order, ties included, so
 * that a small problem tends to end at the same optimum. */
#include "working_set.h"

#include "face.h"

/* SMO runs in phases of a limited number of steps. A problem that outlasts a phase is probably
 * ill-conditioned, so conjugate gradients (face.h) run before the next. */
enum { MAX_PHASES = 4, STEPS_PER_MEMBER = 4, MIN_STEPS = 200 };

/* A step leaves its two variables tied, and rounding would choose between them next time. So each
 * member's offsets are shifted by this fraction of the tolerance for each position in the set. The
 * order of the columns then cannot change the path. */
static const double TIE_BREAK = 1e-7;

bool working_set_new(size_t variables, Arena *arena, WorkingSet *out, Error *err)
{
    size_t capacity = round_up_to_panels(MIN(variables, MAX_WHOLE_PROBLEM));
    *out = (WorkingSet){0};
    return ARENA_NEW(arena, out->members, capacity, err) &&
           ARENA_NEW(arena, out->values, capacity, err) &&
           ARENA_NEW(arena, out->block, capacity * capacity, err) &&
           ARENA_NEW(arena, out->smo_variables.residuals, capacity, err) &&
           ARENA_NEW(arena, out->smo_variables.rise, capacity, err) &&
           ARENA_NEW(arena, out->smo_variables.fall, capacity, err) &&
           ARENA_NEW(arena, out->smo_variables.diagonal, capacity, err) &&
           ARENA_NEW(arena, out->is_member, variables, err);
}

typedef struct {
    double score;
    uint32_t variable;
} Violator;

/* Replaces the top of a min-heap, which is its item of lowest score. */
static void heap_replace_min(Violator *heap, size_t count, Violator item)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].score < heap[child].score;
        if (heap[child].score >= item.score)
            break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

static void add_member(WorkingSet *set, uint32_t variable)
{
    set->members[set->count++] = variable;
    set->is_member[variable] = true;
}

/* Adds up to `wanted` more members: those for which sign * (residual + offset) is largest. */
static void add_worst_violators(WorkingSet *set, Subset active, const double *residuals,
                                const double *offsets, double sign, size_t wanted)
{
    Violator heap[WORKING_SET_SIZE];
    for (size_t i = 0; i < WORKING_SET_SIZE; i++)
        heap[i] = (Violator){.score = -INFINITY};
    for (size_t i = 0; i < active.count; i++) {
        uint32_t variable = active.items[i];
        double score = sign * (residuals[variable] + offsets[variable]);
        if (score > heap[0].score && !set->is_member[variable])
            heap_replace_min(heap, wanted, (Violator){score, variable});
    }
    for (size_t i = 0; i < wanted; i++)
        if (heap[i].score > -INFINITY)
            add_member(set, heap[i].variable);
}

/* Keeps the newest members that are still free, up to half of a working set. Without them,
 * successive sets would undo each other's work. */
static void retain_free(WorkingSet *set, const DualVariables *variables)
{
    size_t count = set->count, first = count;
    for (size_t retained = 0; first > 0 && retained < WORKING_SET_SIZE / 2;)
        retained += is_free(variables, set->members[--first]);
    set->count = 0;
    for (size_t i = first; i < count; i++)
        if (is_free(variables, set->members[i]))
            add_member(set, set->members[i]);
}

void working_set_choose(WorkingSet *set, const DualVariables *variables, Subset active)
{
    if (active.count <= MAX_WHOLE_PROBLEM) {
        memcpy(set->members, active.items, active.count * sizeof *active.items);
        set->count = active.count;
        return;
    }
    retain_free(set, variables);
    add_worst_violators(set, active, variables->residuals, variables->rise, 1,
                        (WORKING_SET_SIZE - set->count) / 2);
    add_worst_violators(set, active, variables->residuals, variables->fall, -1,
                        WORKING_SET_SIZE - set->count);
    for (size_t i = 0; i < set->count; i++)
        set->is_member[set->members[i]] = false;
}

void working_set_assign(WorkingSet *set, const Dual *dual, size_t member, double value)
{
    double tie_offset = TIE_BREAK * dual->tolerance * (double)(set->count - member);
    set->values[member] = value;
    set->smo_variables.rise[member] = rise_offset(dual, set->members[member], value) - tie_offset;
    set->smo_variables.fall[member] = fall_offset(dual, set->members[member], value) + tie_offset;
}

static void load(WorkingSet *set, const Dual *dual, const DualVariables *variables)
{
    SmoVariables *smo_variables = &set->smo_variables;
    smo_variables->count = chunks_of(set->count, SMO_MULTIPLE) * SMO_MULTIPLE;
    for (size_t i = 0; i < set->count; i++) {
        smo_variables->residuals[i] = variables->residuals[set->members[i]];
        smo_variables->diagonal[i] = set->block[i * round_up_to_panels(set->count) + i];
        working_set_assign(set, dual, i, variables->coefficients[set->members[i]]);
    }
    for (size_t i = set->count; i < smo_variables->count; i++) {
        smo_variables->residuals[i] = smo_variables->diagonal[i] = 0;
        smo_variables->rise[i] = -INFINITY;
        smo_variables->fall[i] = INFINITY;
    }
}

/* Raises one member and lowers another by the same amount, which it returns. The step ends at the
 * minimum of the objective along that line, at a bound, or at 0, where the slope changes. */
static double smo_step(WorkingSet *set, const Dual *dual, size_t up, size_t down, double k_up_down)
{
    const SmoVariables *smo_variables = &set->smo_variables;
    double up_value = set->values[up], down_value = set->values[down];
    double up_limit = rise_limit(dual, set->members[up], up_value);
    double down_limit = fall_limit(dual, set->members[down], down_value);
    double slope =
        (smo_variables->residuals[up] + rise_offset(dual, set->members[up], up_value)) -
        (smo_variables->residuals[down] + fall_offset(dual, set->members[down], down_value));
    double curvature = smo_variables->diagonal[up] + smo_variables->diagonal[down] - 2 * k_up_down;
    double max_step = MIN(up_limit - up_value, down_value - down_limit);
    double step = CLAMP(slope / MAX(curvature, SMO_MIN_CURVATURE), 0, max_step);
    double snapped_step = step * BOUND_SNAP_FACTOR;
    working_set_assign(set, dual, up,
                       snapped_step >= up_limit - up_value ? up_limit : up_value + step);
    working_set_assign(set, dual, down,
                       snapped_step >= down_value - down_limit ? down_limit : down_value - step);
    return step;
}

/* Takes up to `steps` SMO steps, stopping once the gap is within the tolerance. Returns the number
 * taken. */
static size_t run_smo(WorkingSet *set, const Dual *dual, double tolerance, size_t steps)
{
    const SmoKernels *smo = smo_kernels();
    size_t stride = round_up_to_panels(set->count), done = 0;
    size_t down = smo->update_residuals(&set->smo_variables, 0, set->block, set->block);
    for (; done < steps && down < set->count; done++) {
        const double *lowered = set->block + down * stride;
        double gap;
        size_t up = smo->select_partner(&set->smo_variables, down, lowered, &gap);
        if (gap < tolerance || up >= set->count)
            break;
        double step = smo_step(set, dual, up, down, lowered[up]);
        down = smo->update_residuals(&set->smo_variables, step, set->block + up * stride, lowered);
    }
    return done;
}

size_t working_set_optimise(WorkingSet *set, const Dual *dual, const DualVariables *variables,
                            double tolerance)
{
    size_t steps = MIN_STEPS + STEPS_PER_MEMBER * set->count, step_work = set->count + STEP_WORK;
    size_t work = 0;
    load(set, dual, variables);
    for (int phase = 0; phase < MAX_PHASES; phase++) {
        size_t done = run_smo(set, dual, tolerance, steps);
        work += (done + 1) * step_work;
        if (done < steps)
            break;
        work += face_optimise(set, dual, tolerance, steps * step_work);
    }
    return work;
}
