/* The bounds, the screening and the sparse arithmetic must change nothing: on hand-made features,
 * k-means has to follow a plain Lloyd's iteration over the full matrix. */
#include "algo/kmeans/restarts.h"

#include "fitd/math/rng.h"
#include "support/test.h"

enum { LEVELS = 5, ITERATIONS = 8 };

typedef struct {
    size_t rows, numbers, words, clusters;
    double offset, separation; /* of all the numbers, and between two halves of the rows */
    bool has_no_category;
} Case;

static const Case cases[] = {
    {.rows = 900, .numbers = 3, .clusters = 5},
    {.rows = 700, .numbers = 9, .words = 12, .clusters = 70},
    {.rows = 500, .numbers = 2, .clusters = 8, .separation = 3000}, /* too close to screen */
    {.rows = 500, .numbers = 4, .clusters = 4, .offset = 1000},
    {.rows = 60, .numbers = 0, .words = 3000, .clusters = 3},
    {.rows = 600, .numbers = 11, .clusters = 6, .has_no_category = true}, /* copied row by row */
};

typedef struct {
    Layout layout;
    Features x;
    double *matrix;
} Data;

static void *keep(size_t count, size_t size)
{
    return test_keep(g_malloc0_n(count + 1, size), g_free);
}

static void make_numbers(const Case *test, Rng *rng, Data *data)
{
    const double **columns = keep(test->numbers, sizeof *columns);
    Moments *moments = keep(test->numbers, sizeof *moments);
    Affine *scales = keep(test->numbers, sizeof *scales);
    for (size_t j = 0; j < test->numbers; j++) {
        double *column = keep(test->rows, sizeof *column);
        for (size_t row = 0; row < test->rows; row++)
            data->matrix[row * data->layout.width + j] = column[row] =
                test->offset + test->separation * (double)(row % 2) + rng_normal(rng);
        columns[j] = column;
        moments[j] = moments_of(column, test->rows);
        scales[j] = (Affine){moments[j].mean, 0, 1};
    }
    data->x.numbers = columns;
    data->layout.moments = moments;
    data->x.scales = data->layout.scales = scales;
}

static void make_category(const Case *test, Rng *rng, Data *data)
{
    const uint32_t **columns = keep(1, sizeof *columns);
    uint32_t *codes = keep(test->rows, sizeof *codes), *starts = keep(2, sizeof *starts);
    for (size_t row = 0; !test->has_no_category && row < test->rows; row++) {
        codes[row] = (uint32_t)rng_below(rng, LEVELS);
        data->matrix[row * data->layout.width + test->numbers + codes[row]] = 1;
    }
    columns[0] = codes;
    starts[0] = (uint32_t)test->numbers;
    starts[1] = starts[0] + LEVELS;
    data->x.codes = columns;
    data->layout.level_starts = starts;
}

/* The first words are common and the rest ever rarer. */
static void make_words(const Case *test, Rng *rng, Data *data)
{
    uint64_t *starts = keep(test->rows, sizeof *starts), entry = 0;
    uint32_t *columns = keep(test->rows * test->words, sizeof *columns);
    double *values = keep(test->rows * test->words, sizeof *values);
    for (size_t row = 0; row < test->rows; starts[++row] = entry) {
        double *words = data->matrix + row * data->layout.width + test->numbers + LEVELS;
        for (uint32_t word = 0; word < test->words; word++) {
            if (rng_below(rng, word + 3) >= 2)
                continue;
            columns[entry] = word;
            values[entry++] = words[word] = 0.5 + rng_uniform(rng);
        }
    }
    data->x.words = (Sparse){starts, columns, values};
}

static Data *make_data(const Case *test)
{
    Rng rng = rng_stream(6, 0);
    Data *data = keep(1, sizeof *data);
    size_t categories = !test->has_no_category;
    data->layout = (Layout){test->numbers, categories, test->words,
                            .width = test->numbers + categories * LEVELS + test->words};
    data->x = (Features){.layout = &data->layout, .rows = test->rows};
    data->matrix = keep(test->rows * data->layout.width, sizeof(double));
    make_numbers(test, &rng, data);
    make_category(test, &rng, data);
    make_words(test, &rng, data);
    return data;
}

static void normalise(double *row, size_t width)
{
    double squares = 0;
    for (size_t j = 0; j < width; j++)
        squares += row[j] * row[j];
    for (size_t j = 0; j < width; j++)
        row[j] /= sqrt(squares);
}

/* Returns the total cost. */
static double assign_plainly(const KMeansSettings *settings, const Data *data,
                             const double *centres, size_t *labels)
{
    size_t width = data->layout.width;
    double total = 0;
    for (size_t row = 0; row < data->x.rows; row++) {
        double min_cost = INFINITY;
        for (size_t c = 0; c < settings->clusters; c++) {
            double cost = 0;
            for (size_t j = 0; j < width; j++) {
                double step = fabs(data->matrix[row * width + j] - centres[c * width + j]);
                cost += settings->space.metric == METRIC_MANHATTAN ? step : step * step;
            }
            labels[row] = cost < min_cost ? c : labels[row];
            min_cost = fmin(cost, min_cost);
        }
        total += min_cost;
    }
    return total;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double middle_of(double *values, size_t count, Metric metric)
{
    if (count == 0)
        ck_abort_msg("the case leaves a cluster empty");
    if (metric != METRIC_MANHATTAN)
        return moments_of(values, count).mean;
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void recentre_plainly(const KMeansSettings *settings, const Data *data, const size_t *labels,
                             double *centres)
{
    size_t width = data->layout.width;
    double *values = keep(data->x.rows, sizeof *values);
    for (size_t c = 0; c < settings->clusters; c++) {
        for (size_t j = 0; j < width; j++) {
            size_t count = 0;
            for (size_t row = 0; row < data->x.rows; row++)
                if (labels[row] == c)
                    values[count++] = data->matrix[row * width + j];
            centres[c * width + j] = middle_of(values, count, settings->space.metric);
        }
        if (settings->space.metric == METRIC_COSINE)
            normalise(centres + c * width, width);
    }
}

TEST_EACH(it_follows_a_plain_iteration, 3 * G_N_ELEMENTS(cases))
{
    const Case *test = &cases[_i / 3];
    Metric metric = _i % 3;
    Data *data = make_data(test);
    size_t width = data->layout.width, values = test->clusters * width;
    for (size_t row = 0; metric == METRIC_COSINE && row < test->rows; row++)
        normalise(data->matrix + row * width, width);
    KMeansSettings settings = {.space = space_for(&data->layout, metric),
                               .clusters = test->clusters,
                               .runs = 1,
                               .max_iterations = ITERATIONS,
                               .init = INIT_GIVEN,
                               .init_centres = data->matrix};

    double *expected = test_keep(g_memdup2(data->matrix, values * sizeof(double)), g_free);
    size_t *labels = keep(test->rows, sizeof *labels);
    double cost = assign_plainly(&settings, data, expected, labels);
    for (size_t i = 0; i < ITERATIONS; i++) {
        recentre_plainly(&settings, data, labels, expected);
        cost = assign_plainly(&settings, data, expected, labels);
    }

    for (Isa isa = 0; isa < ISA_COUNT && isa_supported(isa); isa++) {
        isa_select(isa);
        Error err;
        double *centres = keep(values, sizeof *centres);
        KMeansResult result = {.sizes = keep(test->clusters, sizeof(uint64_t))};
        assert_ok(best_of_restarts(&settings, &(Problem){.x = data->x}, centres, &result, &err));
        assert_near(result.cost, cost, 1e-10 * cost);
        for (size_t i = 0; i < values; i++)
            assert_near(centres[i], expected[i], 1e-10);
    }
}
