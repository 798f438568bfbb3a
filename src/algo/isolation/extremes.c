#include "extremes.h"

#include "fitd/algo/sample.h"
#include "fitd/math/sort.h"

#include <float.h>

enum {
    USUAL_SAMPLE = 256,   /* a value is extreme if a sample of so many rows is likely to lack it */
    QUANTILE_ROWS = 4096, /* the usual ranges are found from so many rows */
    YEAR_DAYS = 365,
    FUTURE_DAYS = 20 * YEAR_DAYS, /* time passes, so a date is usual for this long after training */
};

/* The probability that a sample holds one of `count` rows. A value that no row has counts as half a
 * row, so that it is stranger than any that was seen. */
static double survival_of_rows(size_t count, size_t rows)
{
    double fraction = fmax((double)count, 0.5) / (double)rows;
    return 1 - pow(1 - fraction, (double)MIN(rows, USUAL_SAMPLE));
}

/* The usual range leaves out one value in USUAL_SAMPLE at each end. */
static bool fit_ranges(const Problem *problem, Bundle *arrays, Error *err)
{
    const Features *x = &problem->x;
    const Layout *layout = x->layout;
    g_auto(Arena) arena = {0};
    Sample sample;
    double *lows, *highs, *widths, *values;
    uint32_t *order;
    TRY(BUNDLE_ADD(arrays, "range.lows", lows, layout->n_numbers, err));
    TRY(BUNDLE_ADD(arrays, "range.highs", highs, layout->n_numbers, err));
    TRY(BUNDLE_ADD(arrays, "range.widths", widths, layout->n_numbers, err));
    TRY(sample_evenly(x->rows, QUANTILE_ROWS, &arena, &sample, err));
    TRY(ARENA_NEW(&arena, values, sample.count, err) &&
        ARENA_NEW(&arena, order, sample.count, err));
    for (size_t j = 0; j < layout->n_numbers; j++) {
        const Moments *all = &layout->moments[j];
        size_t count = 0;
        for (size_t i = 0; i < sample.count; i++) {
            values[count] = x->numbers[j][sample.rows[i]];
            count += !isnan(values[count]);
        }
        TRY(progress_check(problem->progress, err) && sort_order(values, count, order, err));
        size_t left_out = count / USUAL_SAMPLE;
        lows[j] = left_out > 0 ? values[order[left_out]] : all->min;
        highs[j] = left_out > 0 ? values[order[count - 1 - left_out]] : all->max;

        /* In a column that is nearly constant, the few other values give the scale. */
        widths[j] = fmin(highs[j] > lows[j] ? highs[j] - lows[j] : all->max - all->min, DBL_MAX);
        if (layout->is_date[j]) {
            highs[j] += FUTURE_DAYS;
            widths[j] = fmax(widths[j], YEAR_DAYS);
        }
    }
    return true;
}

/* A level is judged by the rows of all the levels that are as rare. In a column of postal codes
 * every level is rare, and so none is strange. */
static bool fit_category(const uint32_t *codes, size_t rows, size_t levels, double *survivals,
                         double *unseen, Error *err)
{
    g_auto(Arena) arena = {0};
    double *counts;
    uint32_t *order;
    TRY(ARENA_NEW(&arena, counts, levels, err) && ARENA_NEW(&arena, order, levels, err));
    for (size_t row = 0; row < rows; row++)
        if (codes[row] != NO_CODE)
            counts[codes[row]]++;
    TRY(sort_order(counts, levels, order, err));
    size_t rows_as_rare = 0, singletons = 0;
    for (size_t first = 0, end = 0; first < levels; first = end) {
        for (; end < levels && counts[order[end]] == counts[order[first]]; end++)
            rows_as_rare += (size_t)counts[order[end]];
        for (size_t i = first; i < end; i++)
            survivals[order[i]] = survival_of_rows(rows_as_rare, rows);
        if (counts[order[first]] == 1)
            singletons = end - first;
    }
    /* Unseen levels are about as common as those seen once (Good and Turing), and count as half. */
    *unseen = survival_of_rows(singletons / 2, rows);
    return true;
}

static bool fit_levels(const Problem *problem, const IsolationColumns *columns, Bundle *arrays,
                       Error *err)
{
    const Features *x = &problem->x;
    const Layout *layout = x->layout;
    double *survivals, *unseen;
    TRY(BUNDLE_ADD(arrays, "survival.levels", survivals,
                   layout_first_word(layout) - layout->n_numbers, err));
    TRY(BUNDLE_ADD(arrays, "survival.unseen", unseen, layout->n_categories, err));
    for (size_t c = 0; c < layout->n_categories; c++) {
        size_t levels = layout_levels(layout, c);
        TRY(progress_check(problem->progress, err));
        if (columns->is_stationary[layout->n_numbers + c]) {
            TRY(fit_category(x->codes[c], x->rows, levels, survivals, &unseen[c], err));
        } else {
            unseen[c] = 1;
            for (size_t level = 0; level < levels; level++)
                survivals[level] = 1;
        }
        survivals += levels;
    }
    return true;
}

static bool fit_missing(const Features *x, Bundle *arrays, Error *err)
{
    const Layout *layout = x->layout;
    const uint32_t *source_of_word = layout->source_of + layout_first_word(layout);
    double *survivals; /* at first, the count of the rows that have a value */
    TRY(BUNDLE_ADD(arrays, "survival.missing", survivals, layout->sources.count, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        survivals[layout->source_of[j]] = (double)layout->moments[j].count;
    for (size_t row = 0; layout->n_words > 0 && row < x->rows; row++) {
        uint32_t previous = NO_CODE;
        for (size_t entry = x->words.starts[row]; entry < x->words.starts[row + 1]; entry++) {
            uint32_t source = source_of_word[x->words.columns[entry]];
            survivals[source] += source != previous;
            previous = source;
        }
    }
    for (size_t source = 0; source < layout->sources.count; source++)
        survivals[source] = survival_of_rows(x->rows - (size_t)survivals[source], x->rows);
    return true;
}

size_t extremes_fit_bytes(const Features *x)
{
    enum { BYTES_PER_SORTED_VALUE = 48 };
    return (MIN(x->rows, QUANTILE_ROWS) + x->layout->width) * BYTES_PER_SORTED_VALUE;
}

bool extremes_fit(const Problem *problem, const IsolationColumns *columns, Bundle *arrays,
                  Error *err)
{
    return fit_ranges(problem, arrays, err) && fit_levels(problem, columns, arrays, err) &&
           fit_missing(&problem->x, arrays, err);
}

/* Finds an array whose items must lie from 0 to `max`. */
static bool get_bounded(const Bundle *arrays, const char *name, size_t count, double max,
                        const double **out, Error *err)
{
    TRY(BUNDLE_GET(arrays, name, *out, count, err));
    for (size_t i = 0; i < count; i++)
        TRY(bundle_require((*out)[i] >= 0 && (*out)[i] <= max, name, err));
    return true;
}

bool extremes_open(const Layout *layout, const Bundle *arrays, Arena *arena, Extremes *out,
                   Error *err)
{
    Extremes extremes = {0};
    size_t first_word = layout_first_word(layout);
    TRY(BUNDLE_GET(arrays, "range.lows", extremes.lows, layout->n_numbers, err));
    TRY(BUNDLE_GET(arrays, "range.highs", extremes.highs, layout->n_numbers, err));
    TRY(get_bounded(arrays, "range.widths", layout->n_numbers, DBL_MAX, &extremes.widths, err));
    TRY(get_bounded(arrays, "survival.levels", first_word - layout->n_numbers, 1,
                    &extremes.level_survivals, err));
    TRY(get_bounded(arrays, "survival.unseen", layout->n_categories, 1, &extremes.unseen_survivals,
                    err));
    TRY(get_bounded(arrays, "survival.missing", layout->sources.count, 1,
                    &extremes.missing_survivals, err));
    uint32_t *texts;
    TRY(ARENA_NEW(arena, texts, layout->n_words, err));
    for (size_t word = first_word; word < layout->width; word++)
        if (word == first_word || layout->source_of[word] != layout->source_of[word - 1])
            texts[extremes.n_texts++] = layout->source_of[word];
    extremes.text_sources = texts;
    *out = extremes;
    return true;
}

static inline double add_risk(double survival, uint32_t source, double *risks)
{
    if (risks)
        risks[source] += 1 - survival;
    return survival;
}

static double survival_of_texts(const Extremes *extremes, const Features *x, size_t row,
                                double *risks)
{
    const uint32_t *source_of_word = x->layout->source_of + layout_first_word(x->layout);
    size_t entry = x->words.starts[row], end = x->words.starts[row + 1];
    double survival = 1;
    for (size_t text = 0; text < extremes->n_texts; text++) {
        uint32_t source = extremes->text_sources[text];
        size_t first = entry;
        while (entry < end && source_of_word[x->words.columns[entry]] == source)
            entry++;
        if (entry == first)
            survival *= add_risk(extremes->missing_survivals[source], source, risks);
    }
    return survival;
}

double extremes_survival(const Extremes *extremes, const Features *x, size_t row, double *risks)
{
    const Layout *layout = x->layout;
    double survival = layout->n_words > 0 ? survival_of_texts(extremes, x, row, risks) : 1;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        double value = x->numbers[j][row], low = extremes->lows[j], high = extremes->highs[j];
        if (value >= low && value <= high)
            continue;
        uint32_t source = layout->source_of[j];
        double excess = value < low ? low - value : value - high;
        survival *= add_risk(isnan(value) ? extremes->missing_survivals[source]
                                          : 1 / (1 + excess / extremes->widths[j]),
                             source, risks);
    }
    for (size_t c = 0; c < layout->n_categories; c++) {
        uint32_t code = x->codes[c][row], first = layout->level_starts[c];
        survival *=
            add_risk(code == NO_CODE ? extremes->unseen_survivals[c]
                                     : extremes->level_survivals[first - layout->n_numbers + code],
                     layout->source_of[first], risks);
    }
    return survival;
}

static OnnxValue onnx_number_survivals(const Extremes *extremes, OnnxGraph *g,
                                       const OnnxFeatures *x)
{
    size_t count = x->layout->n_numbers;
    double *of_missing;
    if (!ONNX_NEW(g, of_missing, count))
        return NULL;
    for (size_t j = 0; j < count; j++)
        of_missing[j] = extremes->missing_survivals[x->layout->source_of[j]];
    OnnxValue one = onnx_number(g, 1);
    OnnxValue excess =
        ONNX(g, "Max", ONNX(g, "Sub", ONNX_DOUBLES(g, extremes->lows, count), x->numbers),
             ONNX(g, "Sub", x->numbers, ONNX_DOUBLES(g, extremes->highs, count)));
    OnnxValue in_widths = ONNX(g, "Div", excess, ONNX_DOUBLES(g, extremes->widths, count));
    OnnxValue of_present = ONNX(g, "Where", ONNX(g, "Greater", excess, onnx_number(g, 0)),
                                ONNX(g, "Reciprocal", ONNX(g, "Add", one, in_widths)), one);
    return ONNX(g, "Where", ONNX(g, "IsNaN", x->numbers), ONNX_DOUBLES(g, of_missing, count),
                of_present);
}

OnnxValue extremes_onnx(const Extremes *extremes, OnnxGraph *g, const OnnxFeatures *x)
{
    const Layout *layout = x->layout;
    OnnxValue survivals = layout->n_numbers > 0 ? onnx_number_survivals(extremes, g, x) : NULL;
    for (size_t c = 0; c < layout->n_categories; c++) {
        const double *of_levels =
            extremes->level_survivals + layout->level_starts[c] - layout->n_numbers;
        survivals = onnx_append(
            g, survivals, onnx_by_level(g, x, c, of_levels, 1, extremes->unseen_survivals[c]));
    }
    return onnx_reduce(g, "ReduceProd", survivals, 1);
}
