#include "strata.h"

#include "fitd/algo/sample.h"
#include "fitd/math/sort.h"

enum { MIN_CLASS_ROWS = 20, MIN_BIN_ROWS = 50, MAX_BINS = 5, MAX_SAMPLE_ROWS = 20000 };

/* Classes with too few rows for a cutoff of their own share one. */
static bool store_classes(const LabelledPredictions *held_out, Bundle *record, Error *err)
{
    size_t n_classes = held_out->classes->names.count, rows[MAX_CLASSES] = {0};
    uint32_t of_class[MAX_CLASSES], count = 0, rare = NO_CODE;
    for (size_t row = 0; row < held_out->rows; row++)
        rows[held_out->labels[row]]++;
    for (size_t c = 0; c < n_classes; c++) {
        if (rows[c] < MIN_CLASS_ROWS && rare == NO_CODE)
            rare = count++;
        of_class[c] = rows[c] < MIN_CLASS_ROWS ? rare : count++;
    }
    return count == 1 || BUNDLE_COPY(record, "conformal.strata.classes", of_class, n_classes, err);
}

/* Cuts the predictions into bins of about equal size, keeping equal predictions together. Returns
 * the number of bins. */
static size_t find_edges(const LabelledPredictions *held_out, const uint32_t *by_prediction,
                         double *edges)
{
    const double *predicted = held_out->predicted.values;
    size_t rows = held_out->rows, count = 0, start = 0;
    size_t bins = MIN((size_t)effective_count(held_out->weights, rows) / MIN_BIN_ROWS, MAX_BINS);
    for (size_t bin = 1; bin < bins; bin++) {
        size_t end = rows * bin / bins;
        double edge = predicted[by_prediction[end - 1]];
        while (end < rows && predicted[by_prediction[end]] == edge)
            end++;
        if (isfinite(edge) && end >= start + MIN_BIN_ROWS && end + MIN_BIN_ROWS <= rows) {
            edges[count++] = edge;
            start = end;
        }
    }
    return count + 1;
}

/* A chi-squared test, at the 5% level, of whether one cutoff covers the bins unequally. */
static bool covers_unequally(const LabelledPredictions *held_out, const double *scores,
                             const ConformalStrata *bins, double cutoff)
{
    static const double critical_values[MAX_BINS + 1] = {[2] = 3.84, 5.99, 7.81, 9.49};
    double weights[MAX_BINS] = {0}, squared_weights[MAX_BINS] = {0}, covered[MAX_BINS] = {0};
    for (size_t row = 0; row < held_out->rows; row++) {
        size_t bin = stratum_of(bins, 0, held_out->predicted.values[row]);
        double weight = weight_or_one(held_out->weights, row);
        weights[bin] += weight;
        squared_weights[bin] += weight * weight;
        covered[bin] += scores[row] <= cutoff ? weight : 0;
    }
    double coverage = total_weight(covered, MAX_BINS) / total_weight(weights, MAX_BINS), sum = 0;
    for (size_t bin = 0; bin < bins->count; bin++) {
        double excess = covered[bin] - coverage * weights[bin];
        sum += excess * excess / squared_weights[bin];
    }
    return sum > critical_values[bins->count] * coverage * (1 - coverage);
}

/* The spread follows the size of the errors, but not the shape of their distribution. Bins follow
 * both, at the price of a noisier cutoff. So they are used only if the spread is not enough. */
static bool store_bins(const LabelledPredictions *held_out, const double *all_scores,
                       Bundle *record, Error *err)
{
    static const double coverages[] = {0.5, 0.8, 0.9};
    g_auto(Arena) arena = {0};
    Sample sample;
    LabelledPredictions sampled;
    double edges[MAX_BINS - 1], *scores;
    uint32_t *order;
    TRY(sample_evenly(held_out->rows, MAX_SAMPLE_ROWS, &arena, &sample, err) &&
        predictions_take(held_out, sample.rows, sample.count, &arena, &sampled, err));
    TRY(scores = arena_gather(&arena, all_scores, sizeof *scores, sample.rows, sample.count, err));
    TRY(ARENA_NEW(&arena, order, sample.count, err) &&
        sort_order(sampled.predicted.values, sample.count, order, err));
    ConformalStrata bins = {find_edges(&sampled, order, edges), .edges = edges};
    TRY(sort_order(scores, sample.count, order, err));
    for (size_t i = 0; bins.count > 1 && i < G_N_ELEMENTS(coverages); i++) {
        double cutoff = scores[order[(size_t)(coverages[i] * (double)sample.count)]];
        if (covers_unequally(&sampled, scores, &bins, cutoff))
            return BUNDLE_COPY(record, "conformal.strata.edges", bins.edges, bins.count - 1, err);
    }
    return true;
}

bool conformal_strata_store(const LabelledPredictions *held_out, const double *scores,
                            Bundle *record, Error *err)
{
    return held_out->labels ? store_classes(held_out, record, err)
                            : store_bins(held_out, scores, record, err);
}

bool conformal_strata_load(const Bundle *record, size_t n_classes, ConformalStrata *out, Error *err)
{
    const char *name = n_classes > 0 ? "conformal.strata.classes" : "conformal.strata.edges";
    size_t count = bundle_count(record, name);
    *out = (ConformalStrata){0};
    if (count == 0)
        return true;
    if (n_classes > 0) {
        TRY(BUNDLE_GET(record, name, out->of_class, n_classes, err));
        for (size_t c = 0; c < n_classes; c++) {
            TRY(bundle_require(out->of_class[c] < n_classes, name, err));
            out->count = MAX(out->count, out->of_class[c] + 1);
        }
        return true;
    }
    TRY(BUNDLE_GET(record, name, out->edges, count, err));
    for (size_t i = 0; i < count; i++)
        TRY(bundle_require(out->edges[i] > (i > 0 ? out->edges[i - 1] : -HUGE_VAL), name, err));
    out->count = count + 1;
    return true;
}
