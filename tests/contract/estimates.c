/* A job is admitted and queued by its planned memory, so the plan must be near the real peak. */
#include "subject.h"

#include "fitd/base/budget.h"
#include "support/samples.h"

/* The plan may exceed the peak by this much: the first blocks of a job's arenas, and the workspace
 * that solvers reserve whatever the data. */
enum { FIXED_BYTES = 1 << 20 };

static void assert_planned_well(const Table *table, const char *request)
{
    g_autoptr(Model) model = NULL;
    MemoryAccount account = {0};
    Error err;
    budget_charge_to(&account);
    g_autoptr(Training) training = plan_training(table, request);
    size_t planned = training_peak_bytes(training) - table_bytes(table);
    assert_ok(
        training_run(training, (LiveLoader){0}, (Progress){0}, &model, &(Comparison){0}, &err));
    budget_charge_to(NULL);
    size_t peak = (size_t)account.peak;
    ck_assert_msg(planned <= 2 * peak + FIXED_BYTES && peak <= planned + planned / 2,
                  "%s was planned at %zu bytes, and peaked at %zu", request, planned, peak);
}

TEST_EACH_SUBJECT(the_plan_is_within_twice_the_peak, NULL)
{
    assert_planned_well(sample_table(3000, 1),
                        subject_request(subject, ",'validation':{'folds':2}"));
}

static void separate_classes_row(GString *csv, size_t row, Rng *rng)
{
    size_t across = row % 10, down = row / 10 % 10;
    g_string_append_printf(csv, "%.3f,%.3f,c%zu", (double)across + 1.05 * rng_uniform(rng),
                           (double)down + 1.05 * rng_uniform(rng), 10 * down + across);
}

static void (*const row_writers[])(GString *, size_t, Rng *) = {separate_classes_row, circle_row,
                                                                noise_row};

TEST_EACH(a_forest_is_planned_by_how_much_there_is_to_learn, G_N_ELEMENTS(row_writers))
{
    assert_planned_well(table_from(generated_csv("a,b,y", 8000, 1, row_writers[_i])),
                        "{'algorithm':'random_forest','target':'y','validation':{'holdout':0.2},"
                        "'params':{'n_estimators':40}}");
}
