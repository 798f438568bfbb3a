#include "model/validation/roc.h"

#include "fitd/math/rng.h"
#include "support/test.h"

enum { MAX_ROWS = 3000 };

typedef struct {
    size_t rows;
    double scores[MAX_ROWS], positives;
    uint32_t labels[MAX_ROWS];
    Roc roc;
} TracedCurve;

static Roc roc_of(size_t rows, const double *scores, const uint32_t *labels, const uint32_t *splits)
{
    g_auto(Arena) arena = {0};
    Roc roc;
    Error err;
    assert_ok(roc_trace((RankedRows){rows, scores, labels, 1, NULL, splits}, &arena,
                        &(OperatingCurve){0}, &roc, &err));
    return roc;
}

/* Odd seeds give scores that tie. */
static const TracedCurve *traced(size_t rows, uint64_t seed)
{
    TracedCurve *curve = test_keep(g_new0(TracedCurve, 1), g_free);
    Rng rng = rng_stream(seed, 0);
    double lead = 3 * rng_uniform(&rng) - 0.5, share = 0.1 + 0.8 * rng_uniform(&rng);
    curve->rows = rows;
    for (size_t row = 0; row < rows; row++) {
        curve->labels[row] = row < 2 ? (uint32_t)row : rng_uniform(&rng) < share;
        curve->positives += curve->labels[row];
        double score = lead * curve->labels[row] + rng_normal(&rng);
        curve->scores[row] = seed % 2 ? round(2 * score) : score;
    }
    curve->roc = roc_of(rows, curve->scores, curve->labels, NULL);
    return curve;
}

static double area_under(const Roc *roc)
{
    double area = 0;
    for (const RocPoint *point = roc->points + 1; point < roc->points + roc->count; point++)
        area += (point->fpr - point[-1].fpr) * (point->tpr + point[-1].tpr) / 2;
    return area;
}

static double fraction_of_pairs_won(const TracedCurve *curve)
{
    double wins = 0;
    for (size_t a = 0; a < curve->rows; a++)
        for (size_t b = 0; curve->labels[a] && b < curve->rows; b++)
            if (!curve->labels[b])
                wins += curve->scores[a] == curve->scores[b] ? 0.5
                                                             : curve->scores[a] > curve->scores[b];
    return wins / (curve->positives * ((double)curve->rows - curve->positives));
}

static RocPoint rates_at(const TracedCurve *curve, double threshold)
{
    double reached[2] = {0};
    for (size_t row = 0; row < curve->rows; row++)
        reached[curve->labels[row]] += curve->scores[row] >= threshold;
    return (RocPoint){reached[0] / ((double)curve->rows - curve->positives),
                      reached[1] / curve->positives};
}

TEST_EACH(the_curve_of_few_rows_is_whole_and_its_area_is_the_auc, 20)
{
    const TracedCurve *curve = traced(2 + 10 * (size_t)_i, (uint64_t)_i);
    assert_near(curve->roc.auc, fraction_of_pairs_won(curve), 0);
    assert_near(area_under(&curve->roc), curve->roc.auc, 1e-14);
}

TEST_EACH(a_thinned_curve_keeps_to_the_true_one, 4)
{
    const TracedCurve *curve = traced(MAX_ROWS, (uint64_t)_i);
    const Roc *roc = &curve->roc;
    ck_assert_uint_le(roc->count, MAX_ROC_POINTS);
    assert_near(roc->auc, fraction_of_pairs_won(curve), 0);
    assert_near(area_under(roc), roc->auc, 0.002);
    ck_assert(roc->points[0].fpr == 0 && roc->points[0].tpr == 0);
    ck_assert(roc->points[roc->count - 1].fpr == 1 && roc->points[roc->count - 1].tpr == 1);

    bool on_curve[MAX_ROC_POINTS] = {true};
    for (size_t row = 0; row < curve->rows; row++) {
        RocPoint rates = rates_at(curve, curve->scores[row]);
        for (size_t i = 0; i < roc->count; i++)
            on_curve[i] |= roc->points[i].fpr == rates.fpr && roc->points[i].tpr == rates.tpr;
    }
    for (size_t i = 0; i < roc->count; i++)
        ck_assert_msg(on_curve[i], "no threshold gives point %zu", i);
}

/* Tied groups of two rows of each class make a diagonal of the largest count of segments. */
TEST_EACH(no_curve_has_too_many_points, 5)
{
    size_t rows = 4 * (198 + (size_t)_i);
    double scores[MAX_ROWS];
    uint32_t labels[MAX_ROWS];
    for (size_t row = 0; row < rows; row++) {
        scores[row] = (double)(row - row % 4);
        labels[row] = row % 2;
    }
    Roc roc = roc_of(rows, scores, labels, NULL);
    ck_assert_uint_le(roc.count, MAX_ROC_POINTS);
    assert_near(area_under(&roc), 0.5, 1e-14);
}

TEST(rows_of_one_class_have_no_curve)
{
    Roc roc = roc_of(2, (double[]){1, 2}, (uint32_t[]){1, 1}, NULL);
    ck_assert(roc.count == 0 && isnan(roc.auc));
}

TEST(an_average_compares_only_rows_of_one_split)
{
    /* The first split ranks both its pairs rightly, and the second 2 of its 4, with one more tied.
     */
    const double scores[] = {1, 2, 3, 20, 10, 20, 5};
    const uint32_t labels[] = {0, 0, 1, 0, 1, 1, 0}, splits[] = {0, 0, 0, 1, 1, 1, 1};
    Roc roc = roc_of(G_N_ELEMENTS(scores), scores, labels, splits);
    assert_near(roc.auc, (2 + 2.5) / 6, 1e-15);
    assert_near(area_under(&roc), roc.auc, 0.005);

    const uint32_t alone[] = {0, 1, 2, 3, 4, 5, 6};
    roc = roc_of(G_N_ELEMENTS(scores), scores, labels, alone);
    assert_near(roc.auc, 8.5 / 12, 1e-15);
}
