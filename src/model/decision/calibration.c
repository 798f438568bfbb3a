#include "calibration.h"

#include "fitd/algo/softmax.h"
#include "fitd/math/sort.h"

#include <float.h>

enum { MAX_NEWTON_STEPS = 50, CURVE_DOUBLES = sizeof(CalibrationCurve) / sizeof(double) };

#define MAX_STEP 3.0 /* of a knot's value, in log odds */
#define STEP_TOLERANCE 1e-6
#define MAX_VALUE 100.0

/* Added to every curve, so that rows stay in order where it is flat. */
#define MIN_SLOPE 1e-6

/* Beyond this, log odds go on a logarithmic scale. Those of naive Bayes and of pure leaves run into
 * the hundreds, and would squeeze all the other rows into one end of a segment. */
#define LINEAR_RANGE 8.0

static size_t curve_count(size_t n_classes)
{
    return n_classes == 2 ? 1 : n_classes;
}

static double compress(double log_odds)
{
    double size = fabs(log_odds);
    return size <= LINEAR_RANGE ? log_odds
                                : copysign(LINEAR_RANGE + log1p(size - LINEAR_RANGE), log_odds);
}

/* The compressed log odds of a class. 1 - p would round to 0 for a class that is nearly certain. */
static double class_score(const double *probabilities, size_t n_classes, size_t class)
{
    double own = probabilities[class], others = own > 0.5 ? 0 : 1 - own;
    for (size_t c = 0; own > 0.5 && c < n_classes; c++)
        others += c == class ? 0 : probabilities[c];
    return compress(log(fmax(own, DBL_MIN)) - log(fmax(others, DBL_MIN)));
}

/* A score lies this fraction of the way from knot `left` to the next. */
typedef struct {
    size_t left;
    double fraction;
} SplinePosition;

static SplinePosition locate(const CalibrationCurve *curve, double score)
{
    const double *knots = curve->knots;
    size_t left = 0;
    while (left + 2 < MAX_KNOTS && score > knots[left + 1] && knots[left + 2] > knots[left + 1])
        left++;
    double width = knots[left + 1] - knots[left];
    return (SplinePosition){left, width > 0 ? fmin(fmax((score - knots[left]) / width, 0), 1) : 0};
}

static double value_at(const CalibrationCurve *curve, SplinePosition at)
{
    const double *values = curve->values + at.left;
    return values[0] + at.fraction * (values[1] - values[0]);
}

static double curve_at(const CalibrationCurve *curve, double score)
{
    return value_at(curve, locate(curve, score)) + MIN_SLOPE * score;
}

static double sigmoid(double log_odds)
{
    return 1 / (1 + exp(-log_odds));
}

/* The rows, for one class against the rest. */
typedef struct {
    const LabelledPredictions *held_out;
    uint32_t class;
    double *scores;
    double counts[2], weights[2]; /* of the other rows, and of the class's */
} OneVsRest;

/* Puts the knots at quantiles of the scores. The class and the rest count for half each, so that
 * a rare class has knots where its rows are. Returns how many are distinct. */
static size_t place_knots(const OneVsRest *rows, const uint32_t *order, CalibrationCurve *curve)
{
    const LabelledPredictions *held_out = rows->held_out;
    double segments = floor(cbrt(fmin(rows->counts[0], rows->counts[1]) / 4));
    double reached = 0, step = 2 / CLAMP(segments, 1, MAX_KNOTS - 1), next = step;
    size_t count = 1;
    curve->knots[0] = rows->scores[order[0]];
    for (size_t i = 0; i < held_out->rows && count < MAX_KNOTS; i++) {
        uint32_t row = order[i];
        reached += 1 / rows->counts[held_out->labels[row] == rows->class];
        bool is_due = (reached >= next && next < 2 - step / 2) || i + 1 == held_out->rows;
        if (is_due && rows->scores[row] > curve->knots[count - 1]) {
            curve->knots[count++] = rows->scores[row];
            next = step * (floor(reached / step) + 1);
        }
    }
    for (size_t k = count; k < MAX_KNOTS; k++)
        curve->knots[k] = curve->knots[count - 1];
    return count;
}

/* A row involves two neighbouring knots, so the Hessian is tridiagonal. */
typedef struct {
    double gradient[MAX_KNOTS], diagonal[MAX_KNOTS], beside[MAX_KNOTS];
} NewtonSystem;

/* Platt's targets are a little inside 0 and 1, so that separable rows give finite log odds. */
static NewtonSystem newton_system(const OneVsRest *rows, const CalibrationCurve *curve)
{
    const LabelledPredictions *held_out = rows->held_out;
    const double targets[2] = {1 / (rows->counts[0] + 2), 1 - 1 / (rows->counts[1] + 2)};
    double unit = (rows->weights[0] + rows->weights[1]) / (double)held_out->rows;
    NewtonSystem system = {0};
    for (size_t row = 0; row < held_out->rows; row++) {
        SplinePosition at = locate(curve, rows->scores[row]);
        double p = sigmoid(value_at(curve, at)),
               weight = weight_or_one(held_out->weights, row) / unit;
        double residual = weight * (targets[held_out->labels[row] == rows->class] - p);
        double curvature = weight * p * (1 - p), right = at.fraction, left = 1 - right;
        system.gradient[at.left] += left * residual;
        system.gradient[at.left + 1] += right * residual;
        system.diagonal[at.left] += left * left * curvature;
        system.diagonal[at.left + 1] += right * right * curvature;
        system.beside[at.left] += left * right * curvature;
    }
    for (size_t k = 0; k < MAX_KNOTS; k++)
        system.diagonal[k] += 1e-9;
    return system;
}

/* Solves the system by the Thomas algorithm, and moves the values. Returns the longest move. */
static double newton_step(NewtonSystem system, size_t count, double *values)
{
    double *step = system.gradient, longest = 0;
    for (size_t k = 1; k < count; k++) {
        double factor = system.beside[k - 1] / system.diagonal[k - 1];
        system.diagonal[k] -= factor * system.beside[k - 1];
        step[k] -= factor * step[k - 1];
    }
    for (size_t k = count; k-- > 0;) {
        step[k] -= k + 1 < count ? system.beside[k] * step[k + 1] : 0;
        step[k] /= system.diagonal[k];
        longest = fmax(longest, fabs(step[k]));
    }
    for (size_t k = 0; k < count; k++)
        values[k] =
            fmin(fmax(values[k] + step[k] * fmin(1, MAX_STEP / longest), -MAX_VALUE), MAX_VALUE);
    return longest;
}

/* Isotonic regression: each value becomes the greatest, over the runs that start at or before it,
 * of the least mean of such a run that includes it. */
static void make_rising(double *values, const double *weights, size_t count)
{
    double rising[MAX_KNOTS] = {0};
    for (size_t k = 0; k < count; k++) {
        rising[k] = -INFINITY;
        for (size_t first = 0; first <= k; first++) {
            double sum = 0, weight = 0, least = INFINITY;
            for (size_t last = first; last < count; last++) {
                sum += weights[last] * values[last];
                weight += weights[last];
                least = last >= k ? fmin(least, sum / weight) : least;
            }
            rising[k] = fmax(rising[k], least);
        }
    }
    for (size_t k = 0; k < MAX_KNOTS; k++)
        values[k] = rising[MIN(k, count - 1)];
}

static bool fit_curve(const LabelledPredictions *held_out, uint32_t class, CalibrationCurve *curve,
                      Error *err)
{
    g_auto(Arena) arena = {0};
    OneVsRest rows = {held_out, class, .scores = NULL};
    uint32_t *order;
    TRY(ARENA_NEW(&arena, rows.scores, held_out->rows, err) &&
        ARENA_NEW(&arena, order, held_out->rows, err));
    for (size_t row = 0; row < held_out->rows; row++) {
        const double *probabilities = held_out->predicted.values + row * held_out->outputs;
        rows.scores[row] = class_score(probabilities, held_out->outputs, class);
        rows.counts[held_out->labels[row] == class]++;
        rows.weights[held_out->labels[row] == class] += weight_or_one(held_out->weights, row);
    }
    TRY(sort_order(rows.scores, held_out->rows, order, err));

    size_t count = place_knots(&rows, order, curve);
    NewtonSystem system;
    for (size_t step = 0; step < MAX_NEWTON_STEPS; step++) {
        system = newton_system(&rows, curve);
        if (newton_step(system, count, curve->values) < STEP_TOLERANCE)
            break;
    }
    make_rising(curve->values, system.diagonal, count);
    return true;
}

bool calibration_fit(const LabelledPredictions *held_out, Progress progress, Arena *arena,
                     Calibration *out, Error *err)
{
    size_t n_classes = held_out->outputs;
    CalibrationCurve *curves;
    TRY(ARENA_NEW(arena, curves, curve_count(n_classes), err));
    for (uint32_t c = 0; c < curve_count(n_classes); c++)
        TRY(progress_check(progress, err) &&
            fit_curve(held_out, n_classes == 2 ? 1 : c, &curves[c], err));
    *out = (Calibration){n_classes, curves};
    return true;
}

uint32_t calibration_apply(Calibration calibration, double *probabilities)
{
    size_t n_classes = calibration.n_classes;
    if (n_classes == 2) {
        double log_odds = curve_at(calibration.curves, class_score(probabilities, 2, 1));
        probabilities[0] = sigmoid(-log_odds);
        probabilities[1] = sigmoid(log_odds);
        return index_of_largest(probabilities, 2);
    }
    double scores[MAX_CLASSES];
    for (size_t c = 0; c < n_classes; c++)
        scores[c] = class_score(probabilities, n_classes, c);
    for (size_t c = 0; c < n_classes; c++)
        probabilities[c] = sigmoid(curve_at(&calibration.curves[c], scores[c]));
    return normalise_odds(probabilities, n_classes);
}

/* Like class_score, for every class. */
static OnnxValue onnx_class_scores(OnnxGraph *g, OnnxValue probabilities)
{
    OnnxValue tiny = onnx_number(g, DBL_MIN);
    OnnxValue is_likely = ONNX(g, "Greater", probabilities, onnx_number(g, 0.5));
    OnnxValue unlikely = ONNX(g, "Where", is_likely, onnx_number(g, 0), probabilities);
    OnnxValue others = ONNX(g, "Where", is_likely, onnx_reduce(g, "ReduceSum", unlikely, 1),
                            onnx_line(g, probabilities, -1, 1));
    OnnxValue log_odds = ONNX(g, "Sub", ONNX(g, "Log", ONNX(g, "Max", probabilities, tiny)),
                              ONNX(g, "Log", ONNX(g, "Max", others, tiny)));
    OnnxValue linear = onnx_clip(g, log_odds, -LINEAR_RANGE, LINEAR_RANGE);
    OnnxValue excess = ONNX(g, "Abs", ONNX(g, "Sub", log_odds, linear));
    OnnxValue compressed = ONNX(g, "Log", ONNX(g, "Add", excess, onnx_number(g, 1)));
    return ONNX(g, "Add", linear, ONNX(g, "Mul", ONNX(g, "Sign", log_odds), compressed));
}

/* Like curve_at, with a curve for each column of the scores. Each segment adds its rise, times the
 * fraction of it that lies below the score. */
static OnnxValue onnx_curves(const CalibrationCurve *curves, size_t count, OnnxGraph *g,
                             OnnxValue scores)
{
    enum { SEGMENTS = MAX_KNOTS - 1 };
    double *firsts, *knots, *widths, *rises;
    if (!ONNX_NEW(g, firsts, count) || !ONNX_NEW(g, knots, count * SEGMENTS) ||
        !ONNX_NEW(g, widths, count * SEGMENTS) || !ONNX_NEW(g, rises, count * SEGMENTS))
        return NULL;
    for (size_t c = 0, at = 0; c < count; c++) {
        firsts[c] = curves[c].values[0];
        for (size_t k = 0; k < SEGMENTS; k++, at++) {
            double width = curves[c].knots[k + 1] - curves[c].knots[k];
            knots[at] = curves[c].knots[k];
            widths[at] = width > 0 ? width : INFINITY;
            rises[at] = curves[c].values[k + 1] - curves[c].values[k];
        }
    }
    OnnxValue past =
        ONNX(g, "Sub", onnx_unsqueeze(g, scores, 2), ONNX_DOUBLES(g, knots, count, SEGMENTS));
    OnnxValue fractions =
        onnx_clip(g, ONNX(g, "Div", past, ONNX_DOUBLES(g, widths, count, SEGMENTS)), 0, 1);
    OnnxValue risen = ONNX(g, "Mul", fractions, ONNX_DOUBLES(g, rises, count, SEGMENTS));
    return ONNX(g, "Sum", ONNX_DOUBLES(g, firsts, count),
                ONNX(g, "Flatten", onnx_reduce(g, "ReduceSum", risen, 2)),
                ONNX(g, "Mul", scores, onnx_number(g, MIN_SLOPE)));
}

OnnxValue calibration_onnx(Calibration calibration, OnnxGraph *g, OnnxValue probabilities)
{
    OnnxValue scores = onnx_class_scores(g, probabilities);
    if (calibration.n_classes > 2)
        return onnx_normalise(
            g, onnx_sigmoid(g, onnx_curves(calibration.curves, calibration.n_classes, g, scores)));
    OnnxValue log_odds = onnx_curves(calibration.curves, 1, g, onnx_pick(g, scores, 1, 1));
    return onnx_sigmoid(g, onnx_append(g, ONNX(g, "Neg", log_odds), log_odds));
}

double calibrated_log_odds(Calibration calibration, uint32_t class, double log_odds)
{
    double sign = class == 1 ? 1 : -1;
    return sign * curve_at(calibration.curves, compress(sign * log_odds));
}

bool calibration_store(Calibration calibration, Bundle *record, Error *err)
{
    return calibration.n_classes == 0 ||
           BUNDLE_COPY(record, "calibration", (const double *)calibration.curves,
                       curve_count(calibration.n_classes) * CURVE_DOUBLES, err);
}

bool calibration_load(const Bundle *record, const Estimator *estimator, Calibration *out,
                      Error *err)
{
    size_t count = bundle_count(record, "calibration"), n_classes = estimator->shape.classes.count;
    const double *stored;
    *out = (Calibration){0};
    if (count == 0)
        return true;
    TRY(BUNDLE_GET(record, "calibration", stored, curve_count(n_classes) * CURVE_DOUBLES, err));
    bool valid = estimator->value_kind == VALUES_PROBABILITIES;
    for (size_t i = 0; i < count; i++)
        valid &= fabs(stored[i]) <= 2 * MAX_VALUE;
    *out = (Calibration){n_classes, (const CalibrationCurve *)stored};
    return bundle_require(valid, "calibration", err);
}
