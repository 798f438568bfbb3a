#include "model/validation/roc.h"

#include "fitd/math/rng.h"
#include "support/test.h"

enum { MAX_ROWS = 3000 };

typedef struct {
    size_t rows;
    double scores[MAX_ROWS], positives;
    uint32_t labels[MAX_ROWS];
    Roc roc;
} Trial;

/* Odd seeds give scores that tie. */
static const Trial *traced(size_t rows, uint64_t seed)
{
    Trial *trial = test_keep(g_new0(Trial, 1), g_free);
    Rng rng = rng_stream(seed, 0);
    double lead = 3 * rng_uniform(&rng) - 0.5, share = 0.1 + 0.8 * rng_uniform(&rng);
    trial->rows = rows;
    for (size_t row = 0; row < rows; row++) {
        trial->labels[row] = row < 2 ? (uint32_t)row : rng_uniform(&rng) < share;
        trial->positives += trial->labels[row];
        double score = lead * trial->labels[row] + rng_normal(&rng);
        trial->scores[row] = seed % 2 ? round(2 * score) : score;
    }
    Error err;
    assert_ok(roc_trace(trial->scores, trial->labels, rows, 1, &trial->roc, &err));
    return trial;
}

static double area_under(const Roc *roc)
{
    double area = 0;
    for (const RocPoint *point = roc->points + 1; point < roc->points + roc->count; point++)
        area += (point->false_rate - point[-1].false_rate) *
                (point->true_rate + point[-1].true_rate) / 2;
    return area;
}

static double share_of_pairs_won(const Trial *trial)
{
    double wins = 0;
    for (size_t a = 0; a < trial->rows; a++)
        for (size_t b = 0; trial->labels[a] && b < trial->rows; b++)
            if (!trial->labels[b])
                wins += trial->scores[a] == trial->scores[b] ? 0.5
                                                             : trial->scores[a] > trial->scores[b];
    return wins / (trial->positives * ((double)trial->rows - trial->positives));
}

static RocPoint rates_at(const Trial *trial, double threshold)
{
    double reached[2] = {0};
    for (size_t row = 0; row < trial->rows; row++)
        reached[trial->labels[row]] += trial->scores[row] >= threshold;
    return (RocPoint){reached[0] / ((double)trial->rows - trial->positives),
                      reached[1] / trial->positives};
}

TEST_EACH(the_curve_of_few_rows_is_whole_and_its_area_is_the_auc, 20)
{
    const Trial *trial = traced(2 + 10 * (size_t)_i, (uint64_t)_i);
    assert_near(trial->roc.auc, share_of_pairs_won(trial), 0);
    assert_near(area_under(&trial->roc), trial->roc.auc, 1e-14);
}

TEST_EACH(a_thinned_curve_keeps_to_the_true_one, 4)
{
    const Trial *trial = traced(MAX_ROWS, (uint64_t)_i);
    const Roc *roc = &trial->roc;
    ck_assert_uint_le(roc->count, MAX_ROC_POINTS);
    assert_near(roc->auc, share_of_pairs_won(trial), 0);
    assert_near(area_under(roc), roc->auc, 0.002);
    ck_assert(roc->points[0].false_rate == 0 && roc->points[0].true_rate == 0);
    ck_assert(roc->points[roc->count - 1].false_rate == 1 &&
              roc->points[roc->count - 1].true_rate == 1);

    bool on_curve[MAX_ROC_POINTS] = {true};
    for (size_t row = 0; row < trial->rows; row++) {
        RocPoint rates = rates_at(trial, trial->scores[row]);
        for (size_t i = 0; i < roc->count; i++)
            on_curve[i] |= roc->points[i].false_rate == rates.false_rate &&
                           roc->points[i].true_rate == rates.true_rate;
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
    Roc roc;
    Error err;
    assert_ok(roc_trace(scores, labels, rows, 1, &roc, &err));
    ck_assert_uint_le(roc.count, MAX_ROC_POINTS);
    assert_near(area_under(&roc), 0.5, 1e-14);
}

TEST(rows_of_one_class_have_no_curve)
{
    Roc roc;
    Error err;
    assert_ok(roc_trace((double[]){1, 2}, (uint32_t[]){1, 1}, 2, 1, &roc, &err));
    ck_assert(roc.count == 0 && isnan(roc.auc));
}

TEST(an_average_compares_only_rows_of_one_split)
{
    /* The first split ranks both its pairs rightly, and the second 2 of its 4, with one more tied.
     */
    const double scores[] = {1, 2, 3, 20, 10, 20, 5};
    const uint32_t labels[] = {0, 0, 1, 0, 1, 1, 0}, splits[] = {0, 0, 0, 1, 1, 1, 1};
    Roc roc;
    Error err;
    assert_ok(roc_average(scores, labels, splits, G_N_ELEMENTS(scores), 1, &roc, &err));
    assert_near(roc.auc, (2 + 2.5) / 6, 1e-15);
    assert_near(area_under(&roc), roc.auc, 0.005);

    const uint32_t alone[] = {0, 1, 2, 3, 4, 5, 6};
    assert_ok(roc_average(scores, labels, alone, G_N_ELEMENTS(scores), 1, &roc, &err));
    assert_near(roc.auc, 8.5 / 12, 1e-15);
}
