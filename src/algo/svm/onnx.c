#include "onnx.h"

#include "probability.h"

static OnnxValue identity_matrix(OnnxGraph *g, size_t order)
{
    double *entries;
    if (!ONNX_NEW(g, entries, order * order))
        return NULL;
    for (size_t i = 0; i < order; i++)
        entries[i * order + i] = 1;
    return ONNX_DOUBLES(g, entries, order, order);
}

/* From a value for the first and for the second class of each pair, makes [N, classes, classes].
 * Entry (i, j) is the value for i in its pair with j, and the diagonal is 0. */
static OnnxValue by_opponent(OnnxGraph *g, OnnxValue of_first, OnnxValue of_second, size_t classes)
{
    int64_t pairs = (int64_t)(classes * (classes - 1) / 2), pair = 0, *places;
    if (!ONNX_NEW(g, places, classes * classes))
        return NULL;
    for (size_t i = 0; i < classes; i++) {
        for (size_t j = i + 1; j < classes; j++, pair++) {
            places[i * classes + j] = 1 + pair;
            places[j * classes + i] = 1 + pairs + pair;
        }
    }
    OnnxValue after_zero =
        ONNX(g, "Pad", onnx_append(g, of_first, of_second), ONNX_INTEGERS(g, 0, 1, 0, 0));
    return ONNX_WITH(g, "Gather", "axis", 1, after_zero,
                     ONNX_CONSTANT(g, ONNX_INT64, places, classes, classes));
}

OnnxValue svm_onnx_vote(OnnxGraph *g, OnnxValue decisions, size_t classes)
{
    OnnxValue wins = onnx_cast(g, ONNX(g, "Greater", decisions, onnx_number(g, 0)), ONNX_DOUBLE);
    OnnxValue votes =
        onnx_reduce(g, "ReduceSum", by_opponent(g, onnx_line(g, wins, -1, 1), wins, classes), 2);
    OnnxValue confidences = onnx_reduce(
        g, "ReduceSum", by_opponent(g, ONNX(g, "Neg", decisions), decisions, classes), 2);
    OnnxValue tie_break =
        ONNX(g, "Div", confidences, onnx_line(g, ONNX(g, "Abs", confidences), 3, 3));
    return ONNX(g, "Flatten", ONNX(g, "Add", votes, tie_break));
}

/* Solves A p = 1 for each row's positive definite A, by Gauss-Jordan elimination. */
static OnnxValue solve(OnnxGraph *g, OnnxValue a, OnnxValue identity, size_t order)
{
    OnnxValue augmented = ONNX(g, "Pad", a, ONNX_INTEGERS(g, 0, 0, 0, 0, 0, 1), onnx_number(g, 1));
    for (size_t k = 0; k < order; k++) {
        OnnxValue row = onnx_pick(g, augmented, 1, k);
        row = ONNX(g, "Div", row, onnx_pick(g, row, 2, k));
        OnnxValue factors =
            ONNX(g, "Sub", onnx_pick(g, augmented, 2, k), onnx_pick(g, identity, 1, k));
        augmented = ONNX(g, "Sub", augmented, ONNX(g, "Mul", factors, row));
    }
    return ONNX(g, "Flatten", onnx_pick(g, augmented, 2, order));
}

OnnxValue svm_onnx_couple(OnnxGraph *g, OnnxValue second_probabilities, size_t classes)
{
    OnnxValue second =
        onnx_clip(g, second_probabilities, MIN_PAIR_PROBABILITY, 1 - MIN_PAIR_PROBABILITY);
    OnnxValue first = onnx_line(g, second, -1, 1), identity = identity_matrix(g, classes);
    OnnxValue wins = by_opponent(g, first, second, classes);
    OnnxValue losses = by_opponent(g, second, first, classes);
    OnnxValue diagonal = onnx_reduce(g, "ReduceSum", ONNX(g, "Mul", losses, losses), 2);
    OnnxValue a = ONNX(g, "Add", onnx_line(g, ONNX(g, "Mul", wins, losses), -1, 1),
                       ONNX(g, "Mul", identity, diagonal));
    return onnx_normalise(g, ONNX(g, "Max", solve(g, a, identity, classes), onnx_number(g, 0)));
}
