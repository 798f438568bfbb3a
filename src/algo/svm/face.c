/* SMO zigzags when the kernel matrix is ill-conditioned, as it is for a large C or for columns of
 * very different sizes. While the free variables stay free, they lie on one face of the box, where
 * the change in the objective for a step d is a plain quadratic:
 *
 *     minimise  d'K d / 2 - (r + offset)'d   where  sum d = 0.
 *
 * Conjugate gradients go straight to its minimum, or until a variable reaches a bound. That
 * variable is then fixed, and the iteration restarts (Polyak, 1969). */
#include "face.h"

#include "fitd/algo/centring.h"

typedef struct {
    WorkingSet *set;
    const Dual *dual;
    size_t count;
    uint32_t members[MAX_WHOLE_PROBLEM]; /* the free ones, as indices into the working set */
    double descent[MAX_WHOLE_PROBLEM], direction[MAX_WHOLE_PROBLEM]; /* of the free members */
    double k_direction[MAX_WHOLE_PROBLEM]; /* K direction, for every member of the set */
} Face;

static void find_free(Face *face)
{
    const WorkingSet *set = face->set;
    face->count = 0;
    for (uint32_t i = 0; i < set->count; i++) {
        if (rise_offset(face->dual, set->members[i], set->values[i]) ==
            fall_offset(face->dual, set->members[i], set->values[i]))
            face->members[face->count++] = i;
    }
}

/* Finds the negative gradient, centred so that a step along it keeps the sum of the variables.
 * Returns its squared length. */
static double find_steepest_descent(Face *face)
{
    const WorkingSet *set = face->set;
    for (size_t f = 0; f < face->count; f++) {
        size_t i = face->members[f];
        face->descent[f] = set->smo_variables.residuals[i] +
                           rise_offset(face->dual, set->members[i], set->values[i]);
    }
    centre(face->descent, face->count);
    return dense_kernels()->dot(face->descent, face->descent, face->count);
}

/* Sets `k_direction`, and returns the curvature along the direction. */
static double multiply_direction(Face *face)
{
    const WorkingSet *set = face->set;
    double curvature = 0;
    memset(face->k_direction, 0, set->count * sizeof *face->k_direction);
    for (size_t f = 0; f < face->count; f++)
        dense_kernels()->axpy(face->direction[f],
                              set->block + face->members[f] * round_up_to_panels(set->count),
                              face->k_direction, set->count);
    for (size_t f = 0; f < face->count; f++)
        curvature += face->direction[f] * face->k_direction[face->members[f]];
    return curvature;
}

static double bound_ahead(const Face *face, size_t f)
{
    size_t i = face->members[f], variable = face->set->members[i];
    double value = face->set->values[i];
    return face->direction[f] > 0 ? rise_limit(face->dual, variable, value)
                                  : fall_limit(face->dual, variable, value);
}

static double step_to_bound(const Face *face, size_t f)
{
    if (face->direction[f] == 0)
        return INFINITY;
    return (bound_ahead(face, f) - face->set->values[face->members[f]]) / face->direction[f];
}

/* Takes the step, or stops short at the first bound. Returns whether it met a bound. */
static bool take_step(Face *face, double step)
{
    WorkingSet *set = face->set;
    double max_step = INFINITY;
    for (size_t f = 0; f < face->count; f++)
        max_step = MIN(step_to_bound(face, f), max_step);
    step = MIN(step, max_step);
    if (isinf(step))
        return true;
    for (size_t f = 0; f < face->count; f++) {
        size_t i = face->members[f];
        working_set_assign(set, face->dual, i,
                           step * BOUND_SNAP_FACTOR >= step_to_bound(face, f)
                               ? bound_ahead(face, f)
                               : set->values[i] + step * face->direction[f]);
    }
    dense_kernels()->axpy(-step, face->k_direction, set->smo_variables.residuals, set->count);
    return step * BOUND_SNAP_FACTOR >= max_step;
}

size_t face_optimise(WorkingSet *set, const Dual *dual, double tolerance, size_t allowed)
{
    Face face = {.set = set, .dual = dual};
    double last_squares = INFINITY; /* which makes the next direction the gradient itself */
    size_t work = 0;
    find_free(&face);
    for (; face.count > 1 && work < allowed;
         work += (face.count / 4 + 2) * (set->count + STEP_WORK)) {
        double squares = find_steepest_descent(&face);
        if (!(squares > tolerance * tolerance / 4))
            break;
        for (size_t f = 0; f < face.count; f++)
            face.direction[f] = face.descent[f] + squares / last_squares * face.direction[f];
        centre(face.direction, face.count);
        double slope = dense_kernels()->dot(face.descent, face.direction, face.count);
        double curvature = multiply_direction(&face);
        if (!(slope > 0 && isfinite(curvature)))
            break;
        last_squares = squares;
        if (take_step(&face, curvature > 0 ? slope / curvature : INFINITY)) {
            find_free(&face);
            last_squares = INFINITY;
        }
    }
    return work;
}
