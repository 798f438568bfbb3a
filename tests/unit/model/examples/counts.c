#include "support/fitting.h"
#include "support/samples.h"

static void poisson_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double x = rng_normal(rng), limit = exp(-exp(1.3 + 0.3 * x));
    int count = 0;
    double product = rng_uniform(rng);
    for (; product > limit; count++)
        product *= rng_uniform(rng);
    g_string_append_printf(csv, "%.4f,%.4f,%d", x, rng_normal(rng), count);
}

static void class_at_its_own_place(GString *csv, size_t class, Rng *rng)
{
    Rng place = rng_stream(4, class);
    double a = 3 * rng_normal(&place), b = 3 * rng_normal(&place);
    g_string_append_printf(csv, "%.4f,", a + rng_normal(rng));
    g_string_append_printf(csv, "%.4f,%zu", b + rng_normal(rng), class);
}

static void digit_row(GString *csv, size_t row, Rng *rng)
{
    class_at_its_own_place(csv, row % 10, rng);
}

/* Classes that are numbered from the commonest trail off as counts do. */
static void ranked_class_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    size_t class = 0;
    while (class < 7 && rng_uniform(rng) < 0.6)
        class ++;
    class_at_its_own_place(csv, class, rng);
}

static void cultivar_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%.4f,0,%zu", (double)(row % 3) + rng_normal(rng), row % 3);
}

static void rating_row(GString *csv, size_t row, Rng *rng)
{
    g_string_append_printf(csv, "%.4f,0,%zu", (double)(row % 5) + rng_normal(rng), 1 + row % 5);
}

static const struct {
    void (*row)(GString *csv, size_t row, Rng *rng);
    const char *target, *task, *remedy;
} targets[] = {
    {poisson_row, "units_sold", "regression", "classification"},
    {poisson_row, "y", "regression", "classification"},
    {poisson_row, "label", "classification", NULL},
    {digit_row, "y", "classification", NULL},
    {ranked_class_row, "y", "classification", "regression"},
    {cultivar_row, "y", "classification", NULL},
    {rating_row, "y", "classification", "regression"},
};

TEST_EACH(counts_are_a_regression_and_a_doubtful_guess_has_its_remedy, G_N_ELEMENTS(targets))
{
    const char *target = targets[_i].target;
    const Table *table =
        table_from(generated_csv(test_format("a,b,%s", target), 800, 1, targets[_i].row));
    const cJSON *model =
        document_of(fit(table, test_format("{'algorithm':'decision_tree','target':'%s'}", target)));
    ck_assert_str_eq(string_at(model, "task"), targets[_i].task);
    ck_assert_str_eq(string_at(model, "request.task"), targets[_i].task);
    if (targets[_i].remedy)
        ck_assert_str_eq(string_at(model, "warnings.0.remedies.0.options.task"),
                         targets[_i].remedy);
    else
        ck_assert_ptr_null(warning_in(model, "task_guessed"));
}
