/* Conformal prediction (Vovk, Gammerman and Shafer, 2005). An answer's score says how badly it fits
 * the prediction: its distance from it, or minus the value given to its class (Sadinle, Lei and
 * Wasserman, 2019). Of n held-out scores, that of rank ceil((n + 1) coverage) is the cutoff, and a
 * row is given every answer that scores no worse. */
#include "conformal.h"

#include "fitd/math/rng.h"
#include "fitd/math/sort.h"
#include "model_private.h"

#include <float.h>

enum { MOST_SCORES = 2000 };

/* Ties at the cutoff are all let in while they add no more coverage than this. */
#define HARMLESS_EXCESS 0.01

/* Keeps a product that should be whole, such as 100 * 0.55, from being rounded up past it. */
#define ROUNDING_SLACK 1e-9

static double class_score(const double *values, size_t outputs, size_t class)
{
    if (outputs == 1) /* the score of the second of two */
        return class == 1 ? -values[0] : values[0];
    return -values[class];
}

static double held_out_score(const Scorecard *card, size_t row)
{
    const double *values = card->predicted.values + row * card->outputs;
    double score = card->targets ? fabs(card->targets[row] - values[0])
                                 : class_score(values, card->outputs, card->labels[row]);
    return fmin(score, DBL_MAX);
}

bool calibration_store(const Scorecard *held_out, Bundle *record, Error *err)
{
    if (!held_out)
        return true;
    g_auto(Arena) arena = {0};
    size_t rows = held_out->rows, count = MIN(rows, MOST_SCORES);
    double *scores, *kept;
    uint32_t *order;
    TRY(ARENA_NEW(&arena, scores, rows, err) && ARENA_NEW(&arena, order, rows, err));
    for (size_t row = 0; row < rows; row++)
        scores[row] = held_out_score(held_out, row);
    TRY(sort_order(scores, rows, order, err));

    /* Each stands for a run of ranks and is the worst of them, so thinning only adds coverage. */
    TRY(BUNDLE_ADD(record, "conformal.scores", kept, count, err));
    for (size_t i = 0; i < count; i++)
        kept[i] = scores[order[chunks_of((i + 1) * rows, count) - 1]];
    return bundle_put_size(record, "conformal.rows", rows, err);
}

bool calibration_load(const Bundle *record, Calibration *out, Error *err)
{
    Calibration loaded = {.count = bundle_count(record, "conformal.scores")};
    if (loaded.count > 0) {
        TRY(BUNDLE_GET(record, "conformal.scores", loaded.scores, loaded.count, err));
        TRY(bundle_size(record, "conformal.rows", UINT32_MAX, &loaded.rows, err));
        TRY(bundle_require(loaded.count <= loaded.rows, "conformal.rows", err));
    }
    for (size_t i = 0; i < loaded.count; i++)
        TRY(bundle_require(loaded.scores[i] >= (i > 0 ? loaded.scores[i - 1] : -DBL_MAX),
                           "conformal.scores", err));
    *out = loaded;
    return true;
}

/* Where many scores tie at the cutoff, as a tree's do, only a share of rows may take in the tie. */
typedef struct {
    double score, share;
    double below; /* the next lower score; the same if there is none */
} Cutoff;

static Cutoff cutoff_at(const Calibration *calibration, size_t rank)
{
    const double *scores = calibration->scores;
    size_t count = calibration->count, at = (rank - 1) * count / calibration->rows;
    size_t first = at, end = at + 1;
    while (first > 0 && scores[first - 1] == scores[at])
        first--;
    while (end < count && scores[end] == scores[at])
        end++;
    bool harmless = (double)(end - at - 1) <= HARMLESS_EXCESS * (double)count;
    return (Cutoff){scores[at], harmless ? 1 : (double)(at + 1 - first) / (double)(end - first),
                    scores[first > 0 ? first - 1 : at]};
}

static bool find_cutoff(const Model *model, double coverage, Cutoff *out, Error *err)
{
    const Calibration *calibration = &model->calibration;
    if (!model_target(model))
        return fail(err, ERR_INVALID, "coverage",
                    "coverage applies only to a model with a target; leave it out");
    if (!(coverage > 0 && coverage < 1))
        return fail(err, ERR_INVALID, "coverage",
                    "coverage must be above 0 and below 1; for 90%%, send coverage=0.9");
    if (calibration->rows == 0)
        return fail(err, ERR_INVALID, "coverage",
                    "coverage is worked out from validation, and this version was not validated; "
                    "train it again with validation on, and with enough rows to set some aside");
    double rank = fmax(1, ceil((double)(calibration->rows + 1) * coverage - ROUNDING_SLACK));
    if (rank > (double)calibration->rows)
        return fail(err, ERR_INVALID, "coverage",
                    "this coverage needs %.0f validated rows, and the version has %zu; ask for "
                    "less, or train on more rows",
                    ceil((coverage - ROUNDING_SLACK) / (1 - coverage)), calibration->rows);
    *out = cutoff_at(calibration, (size_t)rank);
    return true;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    Rng rng = rng_stream(hash, value);
    return rng_next(&rng);
}

/* A draw from [0, 1) that depends on the row's features alone, so it is the same on every call. */
static double lot_of(const Features *x, size_t row)
{
    const Layout *layout = x->layout;
    uint64_t hash = 0;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        double number = isnan(x->numbers[j][row]) ? INFINITY : x->numbers[j][row] + 0.0;
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        hash = mix(hash, bits);
    }
    for (size_t c = 0; c < layout->n_categories; c++)
        hash = mix(hash, x->codes[c][row]);
    if (layout->n_words > 0)
        for (uint64_t i = x->words.starts[row]; i < x->words.starts[row + 1]; i++)
            hash = mix(hash, x->words.columns[i]);
    Rng rng = rng_stream(hash, 0);
    return rng_uniform(&rng);
}

bool prediction_apply_coverage(const Model *model, Prediction *prediction, double coverage,
                               Error *err)
{
    Cutoff cutoff = {0};
    size_t n_classes = model->classes.names.count, width = n_classes > 0 ? n_classes : 2;
    size_t outputs = model_estimator(model)->outputs;
    TRY(find_cutoff(model, coverage, &cutoff, err));
    TRY(ARENA_NEW(&prediction->arena, prediction->cover, size_times(prediction->rows, width), err));

    for (size_t row = 0; row < prediction->rows; row++) {
        const double *values = prediction->outputs.values + row * outputs;
        double *cover = prediction->cover + row * width;
        bool takes_ties = cutoff.share == 1 || lot_of(&prediction->x, row) < cutoff.share;
        if (n_classes == 0) {
            double reach = takes_ties ? cutoff.score : cutoff.below;
            cover[0] = values[0] - reach;
            cover[1] = values[0] + reach;
        }
        for (size_t c = 0; c < n_classes; c++) {
            /* Chance never removes the predicted class, so an empty set always means doubt. */
            bool wins_tie = takes_ties || c == prediction->outputs.labels[row];
            double score = class_score(values, outputs, c);
            cover[c] = score < cutoff.score || (score == cutoff.score && wins_tie);
        }
    }
    return true;
}
