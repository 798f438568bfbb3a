#include "probability.h"

#include "fitd/math/moments.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

enum { MAX_NEWTON_STEPS = 100, MAX_HALVINGS = 40 };

double sigmoid_at(Sigmoid sigmoid, double decision)
{
    return 1 / (1 + exp(-(sigmoid.slope * decision + sigmoid.offset)));
}

typedef struct {
    const double *decisions, *signs, *weights;
    size_t count;
    double scale;      /* of the weights, so that their mean is at least 1 */
    double targets[2]; /* the target probability for the rows of each class */
} PlattProblem;

static double platt_weight(const PlattProblem *data, size_t i)
{
    return data->scale * weight_or_one(data->weights, i);
}

static double cross_entropy(const PlattProblem *data, Sigmoid sigmoid)
{
    double sum = 0;
    for (size_t i = 0; i < data->count; i++) {
        double z = sigmoid.slope * data->decisions[i] + sigmoid.offset;
        sum += platt_weight(data, i) *
               (fmax(z, 0) + log1p(exp(-fabs(z))) - data->targets[data->signs[i] > 0] * z);
    }
    return sum;
}

static Sigmoid newton_step(const PlattProblem *data, Sigmoid sigmoid)
{
    const double ridge = 1e-12;
    double by_slope = 0, by_offset = 0, squares = 0, cross = 0, weights = ridge;
    for (size_t i = 0; i < data->count; i++) {
        double decision = data->decisions[i], p = sigmoid_at(sigmoid, decision);
        double error = platt_weight(data, i) * (data->targets[data->signs[i] > 0] - p);
        double weight = platt_weight(data, i) * p * (1 - p);
        by_slope += error * decision;
        by_offset += error;
        squares += weight * decision * decision;
        cross += weight * decision;
        weights += weight;
    }
    squares += ridge * (1 + squares);
    double determinant = squares * weights - cross * cross;
    return (Sigmoid){(weights * by_slope - cross * by_offset) / determinant,
                     (squares * by_offset - cross * by_slope) / determinant};
}

/* Takes a Newton step, halved until the loss does not rise. Returns false once the loss has stopped
 * falling. */
static bool line_search(const PlattProblem *data, Sigmoid *sigmoid, double *loss)
{
    Sigmoid step = newton_step(data, *sigmoid);
    for (int halvings = 0; halvings < MAX_HALVINGS; halvings++) {
        Sigmoid trial = {sigmoid->slope + ldexp(step.slope, -halvings),
                         sigmoid->offset + ldexp(step.offset, -halvings)};
        double trial_loss = cross_entropy(data, trial), decrease = *loss - trial_loss;
        if (decrease >= 0) {
            *sigmoid = trial;
            *loss = trial_loss;
            return decrease > 1e-12 * trial_loss;
        }
    }
    return false;
}

/* Platt scaling ("Probabilistic outputs for support vector machines", 1999) is logistic regression
 * on the decision value:
 *
 *     minimise  -sum of t log p + (1 - t) log(1 - p),   where  p = sigmoid_at(decision).
 *
 * The target t is (N+ + 1) / (N+ + 2) for the N+ rows of the second class, and 1 / (N- + 2) for the
 * N- rows of the first. */
Sigmoid sigmoid_fit(const double *decisions, const double *signs, const double *weights,
                    size_t count)
{
    PlattProblem data = {decisions, signs, weights, count,
                         .scale = fmax((double)count / total_weight(weights, count), 1)};
    double n_first = 0, n_second = 0;
    for (size_t i = 0; i < count; i++)
        *(signs[i] > 0 ? &n_second : &n_first) += platt_weight(&data, i);
    data.targets[0] = 1 / (n_first + 2);
    data.targets[1] = (n_second + 1) / (n_second + 2);
    Sigmoid prior = {0, log((n_second + 1) / (n_first + 1))}, sigmoid = prior;
    double loss = cross_entropy(&data, sigmoid);
    for (int step = 0; step < MAX_NEWTON_STEPS; step++)
        if (!line_search(&data, &sigmoid, &loss))
            break;

    /* A negative slope would reverse the machine's decisions because of mere noise in the folds. */
    return sigmoid.slope > 0 ? sigmoid : prior;
}

/* Replaces x by A^-1 x for a positive definite A, which needs no pivoting. It runs for each
 * predicted row, and prediction keeps to our own fixed order of sums, so it is not LAPACK's. */
static void gaussian_elimination(double *a, size_t order, double *x)
{
    for (size_t k = 0; k < order; k++) {
        for (size_t i = k + 1; i < order; i++) {
            double factor = a[k * order + i] / a[k * order + k];
            for (size_t j = i; j < order; j++)
                a[i * order + j] -= factor * a[k * order + j];
            x[i] -= factor * x[k];
        }
    }
    for (size_t k = order; k-- > 0;) {
        for (size_t j = k + 1; j < order; j++)
            x[k] -= a[k * order + j] * x[j];
        x[k] /= a[k * order + k];
    }
}

/* The second method of Wu, Lin and Weng (2004). With r[i][j] the chance of i against j,
 *
 *     minimise  p'Q p = sum over pairs of (r[j][i] p[i] - r[i][j] p[j])^2   where  sum p = 1,
 *
 * so p is proportional to (Q + 11')^-1 1. Only the upper triangle is filled. */
void couple_pairs(const double *second_probabilities, size_t classes, double *scratch,
                  double *probabilities)
{
    for (size_t i = 0; i < classes; i++)
        scratch[i * classes + i] = probabilities[i] = 1;
    for (size_t i = 0; i < classes; i++) {
        for (size_t j = i + 1; j < classes; j++, second_probabilities++) {
            double second =
                CLAMP(*second_probabilities, MIN_PAIR_PROBABILITY, 1 - MIN_PAIR_PROBABILITY);
            double first = 1 - second;
            scratch[i * classes + i] += second * second;
            scratch[j * classes + j] += first * first;
            scratch[i * classes + j] = 1 - first * second;
        }
    }
    gaussian_elimination(scratch, classes, probabilities);
    double total = 0;
    for (size_t i = 0; i < classes; i++)
        total += probabilities[i] = fmax(probabilities[i], 0);
    for (size_t i = 0; i < classes; i++)
        probabilities[i] /= total;
}
