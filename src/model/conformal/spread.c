/* Terms are added by forward selection, the prediction first, and fitted by backfitting. Each step
 * works on the ratios of the errors to the spread so far, and moves a knot's factor towards making
 * their mean near that knot equal to their mean over all rows. */
#include "spread.h"

#include "fitd/algo/sample.h"
#include "fitd/math/sort.h"

enum {
    MIN_SAMPLE_ROWS = 1000,
    MAX_SAMPLE_ROWS = 10000,
    MAX_SAMPLE_CELLS = 500000,
    ROWS_PER_KNOT = 200,
    MIN_KNOTS = 3,
    MAX_KNOTS = 16,
    QUANTILE_ROWS = 256, /* the values from which the knots are chosen */
    ROWS_PER_LEVEL = 20, /* a category with fewer, on average, is not tried */
    MAX_LEVELS = MAX_SAMPLE_ROWS / ROWS_PER_LEVEL,
    BACKFITTING_PASSES = 4,
};

/* The fraction of the values that lies beyond each outer knot, where a term is flat. */
#define TAIL 0.02

/* A ratio counts as at most this many times the mean, so that a few outliers do not make a term. */
#define MAX_RATIO 4.0

/* A factor's logarithm is shrunk towards 0, as if this many more rows had the usual error. */
#define PRIOR_ROWS 5.0

/* A term must be significant at this level, after a Bonferroni correction. It must also move the
 * spread by MIN_EFFECT, as a root mean square. */
#define SIGNIFICANCE 0.05
#define MIN_EFFECT 0.05

#define MAX_FACTOR 1e6

static size_t count_inputs(const Layout *layout)
{
    return 1 + layout->n_numbers + layout->n_categories;
}

static double input_value(size_t input, double predicted, const Features *x, size_t row)
{
    if (input == 0)
        return predicted;
    if (input <= x->layout->n_numbers)
        return x->numbers[input - 1][row];
    uint32_t code = x->codes[input - 1 - x->layout->n_numbers][row];
    return code == NO_CODE ? (double)NAN : (double)code;
}

/* A value lies `fraction` of the way from `knot` to the next. */
typedef struct {
    size_t knot;
    double fraction;
} Position;

static Position position_of(const SpreadTerm *term, double value)
{
    const double *knots = term->knots;
    if (isnan(value))
        return (Position){term->n_knots, 0};
    size_t knot = 0;
    for (size_t span = term->n_knots; span > 1; span -= span / 2)
        knot += knots[knot + span / 2] <= value ? span / 2 : 0;
    if (knot + 1 == term->n_knots || value <= knots[knot])
        return (Position){knot, 0};
    /* The differences may overflow, and fmin turns the resulting NaN into 1. */
    return (Position){knot, fmin((value - knots[knot]) / (knots[knot + 1] - knots[knot]), 1)};
}

static double factor_at(const SpreadTerm *term, Position at)
{
    const double *factors = term->factors + at.knot;
    return at.fraction > 0 ? factors[0] + at.fraction * (factors[1] - factors[0]) : factors[0];
}

double spread_at(const Spread *spread, double predicted, const Features *x, size_t row)
{
    double product = 1;
    for (const SpreadTerm *term = spread->terms; term < spread->terms + spread->n_terms; term++)
        product *= factor_at(term, position_of(term, input_value(term->input, predicted, x, row)));
    return product;
}

typedef struct {
    const HeldOutErrors *held_out;
    Sample sample;
    double *weights; /* of the sample; they add up to its effective count */
    double total_weight;
    double *ratios;  /* of the errors to the spread, capped, and scaled to a mean of 1 */
    double variance; /* of the ratios */

    Spread spread;
    double *factors[MAX_SPREAD_TERMS];
    Position *positions[MAX_SPREAD_TERMS];
    Arena arena;
} SpreadFit;

static void spread_fit_clear(SpreadFit *fit)
{
    arena_clear(&fit->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SpreadFit, spread_fit_clear)

static double sampled_value(const SpreadFit *fit, size_t input, size_t i)
{
    const HeldOutErrors *held_out = fit->held_out;
    size_t at = fit->sample.rows[i];
    return input_value(input, held_out->predicted[at], held_out->x, held_out->rows[at]);
}

/* Caps the ratios at `limit` times their mean, and divides them by that mean. */
static void rescale_ratios(SpreadFit *fit, double limit)
{
    double mean = 0;
    for (size_t i = 0; i < fit->sample.count; i++)
        mean += fit->weights[i] * fit->ratios[i];
    mean /= fit->total_weight;
    for (size_t i = 0; i < fit->sample.count; i++)
        fit->ratios[i] = isnormal(mean) ? MIN(fit->ratios[i] / mean, limit) : 1;
}

static void update_ratios(SpreadFit *fit)
{
    for (size_t i = 0; i < fit->sample.count; i++) {
        double spread = 1;
        for (size_t t = 0; t < fit->spread.n_terms; t++)
            spread *= factor_at(&fit->spread.terms[t], fit->positions[t][i]);
        fit->ratios[i] = fit->held_out->errors[fit->sample.rows[i]] / spread;
    }
    rescale_ratios(fit, MAX_RATIO);
    rescale_ratios(fit, INFINITY);
    fit->variance = 0;
    for (size_t i = 0; i < fit->sample.count; i++)
        fit->variance += fit->weights[i] * (fit->ratios[i] - 1) * (fit->ratios[i] - 1);
    fit->variance /= fit->total_weight;
}

/* Gives a candidate term its knots: a number's distinct quantiles, or a category's codes. An input
 * that is not worth trying gets none. */
static bool place_knots(SpreadFit *fit, uint32_t input, SpreadTerm *out, Error *err)
{
    const Layout *layout = fit->held_out->x->layout;
    size_t rows = fit->sample.count, count = 0;
    double *knots;
    *out = (SpreadTerm){.input = input};
    if (input > layout->n_numbers) {
        size_t levels = layout_levels(layout, input - 1 - layout->n_numbers);
        if (levels * ROWS_PER_LEVEL > rows)
            return true;
        TRY(ARENA_NEW(&fit->arena, knots, levels, err));
        for (; out->n_knots < levels; out->n_knots++)
            knots[out->n_knots] = out->n_knots;
        out->knots = knots;
        return true;
    }

    g_auto(Arena) arena = {0};
    double values[QUANTILE_ROWS];
    uint32_t order[QUANTILE_ROWS];
    Sample few;
    TRY(sample_evenly(rows, QUANTILE_ROWS, &arena, &few, err));
    for (size_t i = 0; i < few.count; i++) {
        values[count] = sampled_value(fit, input, few.rows[i]);
        count += isfinite(values[count]) != 0;
    }
    size_t wanted = CLAMP((size_t)fit->total_weight / ROWS_PER_KNOT, MIN_KNOTS, MAX_KNOTS);
    TRY(sort_order(values, count, order, err) && ARENA_NEW(&fit->arena, knots, wanted, err));
    for (size_t k = 0; count > 0 && k < wanted; k++) {
        double level = TAIL + (1 - 2 * TAIL) * (double)k / (double)(wanted - 1);
        double knot = values[order[(size_t)(level * (double)count)]];
        if (k == 0 || knot > knots[out->n_knots - 1])
            knots[out->n_knots++] = knot;
    }
    out->knots = knots;
    return true;
}

/* Tests whether the mean ratio differs between the rows nearest to each knot. The result is how far
 * the chi-squared statistic exceeds its critical value, which is bounded as by Laurent and Massart
 * (2000). It is not above 0 for a term that should be left out. */
static double evidence_for(const SpreadFit *fit, const SpreadTerm *term, size_t n_tests)
{
    double sums[MAX_LEVELS + 1] = {0}, squared_weights[MAX_LEVELS + 1] = {0};
    if (term->n_knots == 0 || !(fit->variance > 0))
        return 0;
    for (size_t i = 0; i < fit->sample.count; i++) {
        Position at = position_of(term, sampled_value(fit, term->input, i));
        size_t nearest = at.knot + (at.fraction > 0.5);
        sums[nearest] += fit->weights[i] * (fit->ratios[i] - 1);
        squared_weights[nearest] += fit->weights[i] * fit->weights[i];
    }
    double statistic = 0, degrees = -1, log_odds = log((double)n_tests / SIGNIFICANCE);
    for (size_t k = 0; k <= term->n_knots; k++)
        if (squared_weights[k] > 0) {
            statistic += sums[k] * sums[k] / (squared_weights[k] * fit->variance);
            degrees++;
        }
    if ((statistic - degrees) * fit->variance < MIN_EFFECT * MIN_EFFECT * fit->total_weight)
        return 0;
    return statistic - (degrees + 2 * sqrt(degrees * log_odds) + 2 * log_odds);
}

static void refit_term(SpreadFit *fit, size_t t)
{
    double sums[MAX_LEVELS + 2] = {0}, weights[MAX_LEVELS + 2] = {0};
    for (size_t i = 0; i < fit->sample.count; i++) {
        Position at = fit->positions[t][i];
        double upper = fit->weights[i] * at.fraction, lower = fit->weights[i] - upper;
        sums[at.knot] += lower * fit->ratios[i];
        weights[at.knot] += lower;
        sums[at.knot + 1] += upper * fit->ratios[i];
        weights[at.knot + 1] += upper;
    }
    for (size_t k = 0; k <= fit->spread.terms[t].n_knots; k++) {
        /* One more row with the usual error keeps the mean above 0. */
        double mean = (fit->factors[t][k] * sums[k] + 1) / (weights[k] + 1);
        double factor = pow(mean, weights[k] / (weights[k] + PRIOR_ROWS));
        fit->factors[t][k] = CLAMP(factor, 1 / MAX_FACTOR, MAX_FACTOR);
    }
    update_ratios(fit);
}

/* Moves a candidate into the spread, and refits all the terms. */
static bool add_term(SpreadFit *fit, SpreadTerm *candidate, Error *err)
{
    size_t t = fit->spread.n_terms++;
    TRY(ARENA_NEW(&fit->arena, fit->factors[t], candidate->n_knots + 1, err) &&
        ARENA_NEW(&fit->arena, fit->positions[t], fit->sample.count, err));
    for (size_t k = 0; k <= candidate->n_knots; k++)
        fit->factors[t][k] = 1;
    for (size_t i = 0; i < fit->sample.count; i++)
        fit->positions[t][i] = position_of(candidate, sampled_value(fit, candidate->input, i));
    fit->spread.terms[t] = *candidate;
    fit->spread.terms[t].factors = fit->factors[t];
    candidate->n_knots = 0;

    for (size_t pass = 0; pass < BACKFITTING_PASSES; pass++)
        for (size_t other = t + 1; other-- > 0;)
            refit_term(fit, other);
    return true;
}

static bool select_terms(SpreadFit *fit, Error *err)
{
    size_t n_inputs = count_inputs(fit->held_out->x->layout);
    SpreadTerm *candidates;
    TRY(ARENA_NEW(&fit->arena, candidates, n_inputs, err));
    for (uint32_t input = 0; input < n_inputs; input++)
        TRY(place_knots(fit, input, &candidates[input], err));
    if (evidence_for(fit, &candidates[0], 1) > 0)
        TRY(add_term(fit, &candidates[0], err));

    while (fit->spread.n_terms < MAX_SPREAD_TERMS) {
        SpreadTerm *best = NULL;
        double most = 0;
        for (SpreadTerm *term = candidates; term < candidates + n_inputs; term++) {
            double evidence = evidence_for(fit, term, n_inputs);
            if (evidence > most) {
                best = term;
                most = evidence;
            }
        }
        if (!best)
            break;
        TRY(add_term(fit, best, err));
    }
    return true;
}

static bool draw_sample(SpreadFit *fit, Error *err)
{
    const HeldOutErrors *held_out = fit->held_out;
    size_t affordable = MAX_SAMPLE_CELLS / count_inputs(held_out->x->layout);
    TRY(sample_evenly(held_out->count, CLAMP(affordable, MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS),
                      &fit->arena, &fit->sample, err));
    size_t rows = fit->sample.count;
    TRY(ARENA_NEW(&fit->arena, fit->weights, rows, err) &&
        ARENA_NEW(&fit->arena, fit->ratios, rows, err));
    for (size_t i = 0; i < rows; i++)
        fit->weights[i] = weight_or_one(held_out->weights, fit->sample.rows[i]);
    fit->total_weight = effective_count(fit->weights, rows);
    double scale = fit->total_weight / total_weight(fit->weights, rows);
    for (size_t i = 0; i < rows; i++)
        fit->weights[i] *= scale;
    update_ratios(fit);
    return true;
}

bool spread_store(const HeldOutErrors *held_out, Bundle *record, Error *err)
{
    g_auto(SpreadFit) fit = {.held_out = held_out};
    TRY(draw_sample(&fit, err) && select_terms(&fit, err));
    size_t n_terms = fit.spread.n_terms, n_knots = 0;
    if (n_terms == 0)
        return true;
    for (size_t t = 0; t < n_terms; t++)
        n_knots += fit.spread.terms[t].n_knots;

    uint32_t *inputs, *counts;
    double *knots, *factors;
    TRY(BUNDLE_ADD(record, "conformal.spread.inputs", inputs, n_terms, err) &&
        BUNDLE_ADD(record, "conformal.spread.counts", counts, n_terms, err) &&
        BUNDLE_ADD(record, "conformal.spread.knots", knots, n_knots, err) &&
        BUNDLE_ADD(record, "conformal.spread.factors", factors, n_knots + n_terms, err));
    for (size_t t = 0, first = 0; t < n_terms; first += counts[t++]) {
        const SpreadTerm *term = &fit.spread.terms[t];
        inputs[t] = term->input;
        counts[t] = term->n_knots;
        memcpy(knots + first, term->knots, counts[t] * sizeof *knots);
        memcpy(factors + first + t, term->factors, (counts[t] + 1) * sizeof *factors);
    }
    return true;
}

static bool check_term(const SpreadTerm *term, const Layout *layout, Error *err)
{
    TRY(bundle_require(term->input < count_inputs(layout), "conformal.spread.inputs", err));
    TRY(bundle_require(term->n_knots > 0, "conformal.spread.counts", err));
    for (size_t k = 0; k < term->n_knots; k++)
        TRY(bundle_require(isfinite(term->knots[k]) &&
                               (k == 0 || term->knots[k] > term->knots[k - 1]),
                           "conformal.spread.knots", err));
    for (size_t k = 0; k <= term->n_knots; k++)
        TRY(bundle_require(term->factors[k] >= 1 / MAX_FACTOR && term->factors[k] <= MAX_FACTOR,
                           "conformal.spread.factors", err));
    return true;
}

bool spread_load(const Bundle *record, const Layout *layout, Spread *out, Error *err)
{
    size_t n_terms = bundle_count(record, "conformal.spread.inputs"), n_knots = 0;
    const uint32_t *inputs, *counts;
    const double *knots, *factors;
    *out = (Spread){0};
    if (n_terms == 0)
        return true;
    TRY(bundle_require(n_terms <= MAX_SPREAD_TERMS, "conformal.spread.inputs", err));
    TRY(BUNDLE_GET(record, "conformal.spread.inputs", inputs, n_terms, err) &&
        BUNDLE_GET(record, "conformal.spread.counts", counts, n_terms, err));
    for (size_t t = 0; t < n_terms; t++)
        n_knots += counts[t];
    TRY(BUNDLE_GET(record, "conformal.spread.knots", knots, n_knots, err) &&
        BUNDLE_GET(record, "conformal.spread.factors", factors, n_knots + n_terms, err));
    for (size_t t = 0, first = 0; t < n_terms; first += counts[t++]) {
        out->terms[t] = (SpreadTerm){inputs[t], counts[t], knots + first, factors + first + t};
        TRY(check_term(&out->terms[t], layout, err));
    }
    out->n_terms = n_terms;
    return true;
}
