/* Every algorithm ends cleanly when it is cancelled, is refused memory, is given an extreme table,
 * or loads a model whose arrays have been altered. */
#include "subject.h"

#include "base/bundle_private.h"
#include "fitd/base/budget.h"
#include "fitd/math/rng.h"
#include "model/training/training.h"

enum { ROWS = 120 };

static Training *planned(Subject subject, const Table *table, const char *more)
{
    return plan_training(table, subject_request(subject, more));
}

static bool run(Training *training, Error *err)
{
    g_autoptr(Model) model = NULL;
    return training_run(training, (LiveLoader){0}, (Progress){0}, &model, &(Comparison){0}, err);
}

/* Lets jobs allocate this many more bytes. An eighth of the limit is reserved for predictions. */
static void limit_jobs_to(size_t bytes)
{
    budget_set_limit((budget_used() + bytes) / 7 * 8 + 8);
}

TEST_EACH_SUBJECT(the_fit_itself_notices_cancellation, NULL)
{
    g_autoptr(Training) training = planned(subject, sample_table(ROWS, 1), "");
    g_autoptr(Bundle) arrays = bundle_new();
    Problem *problem = &training->encoded.problem;
    Error err;
    problem->progress = (Progress){&(ProgressMonitor){.cancelled = true}, 0, 1};
    assert_fails(training->request->algorithm->fit(problem, arrays, &err), ERR_CANCELLED,
                 "cancelled");
}

TEST_EACH_SUBJECT(training_reports_progress, NULL)
{
    ProgressMonitor monitor = {0};
    Model *model;
    Error err;
    assert_ok(try_fit(sample_table(ROWS, 1), subject_request(subject, ""),
                      (Progress){&monitor, 0, 1}, &model, &err));
    ck_assert(monitor.fraction == 1 && monitor.stage);
}

TEST_EACH_SUBJECT(a_refused_allocation_fails_only_the_job, NULL)
{
    size_t refusals = 0;
    const Table *table = sample_table(ROWS, 1);
    const char *request = subject_request(subject, ",'validation':{'folds':2}");
    g_autoptr(Recipe) recipe = NULL;
    Error err;
    assert_ok(recipe_parse(test_json(request), &recipe, &err));
    size_t before = budget_used();
    for (size_t bytes = 0;; bytes += 3000 + bytes / 16, refusals++) {
        budget_set_limit(SIZE_MAX / 8);
        Training *training = NULL;
        assert_ok(training_plan(recipe, table, NULL, (LiveTarget){0}, &training, &err));
        limit_jobs_to(bytes);
        bool trained = run(training, &err);
        training_free(training);
        if (trained)
            break;
        ck_assert_msg(err.kind == ERR_MEMORY, "%s", err.message);
        ck_assert_uint_eq(budget_used(), before);
    }
    ck_assert_uint_gt(refusals, 10);
}

TEST_EACH_SUBJECT(the_planned_memory_is_enough, NULL)
{
    const Table *table = sample_table(1500, 1);
    size_t before = budget_used();
    g_autoptr(Training) training = planned(subject, table, ",'validation':{'holdout':0.2}");
    Error err;
    limit_jobs_to(training->peak_bytes - (budget_used() - before));
    assert_ok(run(training, &err));
}

static const char *const extreme_tables[] = {
    "a,y\n1,1\n",
    "a,y\n1,0\n1,1\n",
    "a,b,y\n5,k,0\n5,k,1\n5,k,0\n5,k,1\n5,k,1\n5,k,0\n5,k,1\n5,k,0\n5,k,1\n5,k,1\n5,k,0\n",
    "a,b,y\n1e308,1,0\n-1e308,2,1\n1.7e308,3,0\n0,4,1\n1,5,1\n2,6,0\n3,7,1\n4,8,0\n5,9,1\n6,1,0\n",
    "a,b,y\n1e-320,,0\n2e-320,,1\n3e-320,,0\n0,1,1\n0,,1\n5e-324,,0\n1e-310,,1\n2e-310,,0\n3e-310,,"
    "1\n",
    "a,y\n1,1e308\n2,-1e308\n3,1e308\n4,-1e308\n5,1e308\n6,1e308\n7,-1e308\n8,1e308\n9,1e308\n0,-"
    "1e308\n",
};

TEST_EACH(an_extreme_table_trains_or_is_refused_with_a_reason,
          subject_count(NULL) * G_N_ELEMENTS(extreme_tables))
{
    Subject subject = subject_at(NULL, _i / G_N_ELEMENTS(extreme_tables));
    const Table *table = table_from(extreme_tables[_i % G_N_ELEMENTS(extreme_tables)]);
    for (int scale = 0; scale < 2; scale++) {
        const char *request = test_format("{'algorithm':'%s','task':'%s','target':'y','scale':%s}",
                                          subject.algorithm->name, task_names[subject.task],
                                          scale ? "true" : "false");
        Model *model;
        Error err;
        if (try_fit(table, request, (Progress){0}, &model, &err))
            ck_assert_str_eq(behaviour_of(reloaded(model), table), behaviour_of(model, table));
        else
            ck_assert_msg(err.kind == ERR_INVALID, "%s: %s", request, err.message);
    }
}

/* Changes one item or shortens one array. Saving the bundle then gives it valid checksums. */
static void tamper(Bundle *bundle, Rng *rng)
{
    Array *array = g_ptr_array_index(bundle->arrays, rng_below(rng, bundle->arrays->len));
    if (array->count == 0)
        return;
    const uint64_t integers[] = {
        0, 1, 2, rng_below(rng, 300), UINT32_MAX, UINT64_MAX, UINT64_C(1) << 61};
    const double numbers[] = {0, -1, 1e308, NAN};
    size_t size = array_item_size(array->type);
    char *item = (char *)array->items + size * rng_below(rng, array->count);
    if (rng_below(rng, 8) == 0)
        array->count--;
    else if (array->type == ARRAY_F64)
        memcpy(item, &numbers[rng_below(rng, G_N_ELEMENTS(numbers))], size);
    else
        memcpy(item, &integers[rng_below(rng, G_N_ELEMENTS(integers))], size);
}

static Source tampered(Text stored, Rng *rng)
{
    enum { BUNDLES = 3 };
    Source source = memory_source(stored);
    GByteArray *bytes;
    Sink sink = memory_sink(&bytes);
    size_t chosen = MIN(rng_below(rng, 5), BUNDLES - 1); /* most often the estimator */
    for (size_t i = 0; i < BUNDLES; i++) {
        g_autoptr(Bundle) bundle = NULL;
        Error err;
        assert_ok(bundle_load(source, &bundle, &err));
        if (i == chosen)
            tamper(bundle, rng);
        assert_ok(bundle_save(bundle, sink, &err));
    }
    return memory_source((Text){(const char *)bytes->data, bytes->len});
}

/* A huge weight is well formed, but a prediction that overflows with it is refused. */
static bool overflows(const Model *model, const Table *table)
{
    g_auto(Prediction) prediction = {0};
    Error err;
    if (!model_algorithm(model)->predict || model_predict(model, table, &prediction, NULL, &err))
        return false;
    assert_contains(err.message, "too large");
    return true;
}

TEST_EACH_SUBJECT(a_tampered_model_is_refused_or_harmless, NULL)
{
    Text stored = stored_form(subject_fit(subject, 60));
    const Table *table = sample_table(60, 2);
    Rng rng = rng_stream(1, 0);
    size_t refused = 0;
    for (int round = 0; round < 200; round++) {
        g_autoptr(Model) model = NULL;
        g_autoptr(Table) conformed = NULL;
        Error err;
        if (!model_load(tampered(stored, &rng), &model, &err))
            refused++;
        else if (table_conform(table, model_schema(model), (Names){0}, &conformed, &err) &&
                 !overflows(model, conformed))
            behaviour_of(model, table);
    }
    ck_assert_uint_gt(refused, 40);
}
