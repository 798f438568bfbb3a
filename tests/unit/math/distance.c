#include "fitd/math/distance.h"

#include "support/test.h"

enum { NUMBERS = 7, WIDTH = 12, ENTRIES = 2, STRIDE = 160, ROWS = 101 };

static const size_t centre_counts[] = {1, 2, 7, 16, 17, 33, 50, 64, 65, 100, 150};

static double cost_of(DistanceCost cost, double difference)
{
    return cost == COST_SQUARE ? difference * difference : fabs(difference);
}

static void check_costs(DistanceCost cost)
{
    Rng rng = rng_stream(1, 0);
    double values[WIDTH * STRIDE], sparse_costs[STRIDE] = {0}, x[WIDTH] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        bool dense = i / STRIDE < NUMBERS;
        values[i] = rng_normal(&rng) + (dense ? 1e12 : 0);
        sparse_costs[i % STRIDE] += dense ? 0 : cost_of(cost, values[i]);
    }
    for (size_t j = 0; j < NUMBERS; j++)
        x[j] = 1e12 + rng_normal(&rng);
    uint32_t columns[ENTRIES] = {8, 11};
    double entries[ENTRIES] = {x[8] = 1, x[11] = 3};
    MixedRow row = {x, NUMBERS, columns, entries, ENTRIES};
    DoubleCentres centres = {values, sparse_costs, STRIDE};

    for (size_t n = 0; n < G_N_ELEMENTS(centre_counts); n++) {
        double together[STRIDE], alone[STRIDE];
        distance_kernels()->costs(cost, &row, &centres, 0, centre_counts[n], together);
        for (size_t c = 0; c < centre_counts[n]; c++) {
            double expected = 0;
            for (size_t j = 0; j < WIDTH; j++)
                expected += cost_of(cost, x[j] - values[j * STRIDE + c]);
            assert_near(together[c], expected, 1e-13 * expected);
            distance_kernels()->costs(cost, &row, &centres, c, 1, alone);
            assert_near(alone[c], together[c], 0);
        }
    }
}

TEST_EACH_ISA(costs_match_plain_loops_and_ignore_their_neighbours)
{
    check_costs(COST_SQUARE);
    check_costs(COST_ABSOLUTE);
}

static void check_lowest(const LowestScores *lowest, const float *scores, size_t count)
{
    float best = scores[lowest->centre], second = INFINITY;
    for (size_t c = 0; c < MAX(count, 2); c++)
        second = c == lowest->centre ? second : fminf(second, scores[c]);
    float ulps = FLOAT_SCORE_ULPS * 0x1p-23f;
    ck_assert_uint_lt(lowest->centre, count);
    ck_assert(lowest->best <= lowest->second);
    assert_near(lowest->best, best, ulps * fabsf(best));
    assert_near(lowest->second, second, ulps * fabsf(second));
}

TEST_EACH_ISA(lowest_scores_match_plain_loops)
{
    Rng rng = rng_stream(2, 0);
    float numbers[ROWS * NUMBERS], values[ROWS], weights[WIDTH * STRIDE], biases[STRIDE];
    uint64_t starts[ROWS + 1] = {0};
    uint32_t columns[ROWS], listed[ROWS];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        numbers[i] = (float)rng_normal(&rng);
    for (size_t i = 0; i < G_N_ELEMENTS(weights); i++)
        weights[i] = (float)rng_normal(&rng);
    for (uint32_t r = 0; r < ROWS; r++) {
        starts[r + 1] = starts[r] + r % 3;
        columns[r] = NUMBERS + r % (WIDTH - NUMBERS);
        values[r] = (float)rng_normal(&rng);
        listed[r] = r * 5 % ROWS;
    }
    FloatRows rows = {numbers, NUMBERS, starts, columns, values};

    for (size_t n = 0; n < G_N_ELEMENTS(centre_counts); n++) {
        size_t count = centre_counts[n];
        for (size_t c = 0; c < STRIDE; c++)
            biases[c] = c < count ? (float)rng_normal(&rng) : 1e30f;
        LowestScores lowest[ROWS];
        float scores[ROWS][STRIDE] = {0};
        FloatCentres centres = {weights, biases, count, STRIDE};
        distance_kernels()->lowest(&rows, listed, ROWS, &centres, lowest, scores[0]);
        for (size_t i = 0; i < ROWS; i++) {
            size_t r = listed[i];
            for (size_t c = 0; c < count; c++) {
                double expected = biases[c];
                for (size_t j = 0; j < NUMBERS; j++)
                    expected += (double)numbers[r * NUMBERS + j] * weights[j * STRIDE + c];
                for (size_t e = starts[r]; e < starts[r + 1]; e++)
                    expected += (double)values[e] * weights[(size_t)columns[e] * STRIDE + c];
                assert_near(scores[i][c], expected, 1e-5);
            }
            check_lowest(&lowest[i], scores[i], count);
        }
    }
}

TEST_EACH_ISA(accumulate_loses_nothing_to_a_huge_term)
{
    double small[WIDTH], huge[WIDTH], sums[WIDTH] = {0}, errors[WIDTH] = {0};
    for (size_t j = 0; j < WIDTH; j++) {
        small[j] = 0.1 * (double)(j + 1);
        huge[j] = 1e30;
    }
    distance_kernels()->accumulate(1, small, WIDTH - 1, sums, errors);
    distance_kernels()->accumulate(1, huge, WIDTH - 1, sums, errors);
    distance_kernels()->accumulate(-1, huge, WIDTH - 1, sums, errors);
    for (size_t j = 0; j < WIDTH; j++)
        assert_near(sums[j] + errors[j], j < WIDTH - 1 ? small[j] : 0, 0);
}
