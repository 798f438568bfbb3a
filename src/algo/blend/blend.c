/* Fits and serves a blend. Each member's arrays are stored in the blend's, under a prefix. */
#include "fitd/algo/blend.h"

#include "explain.h"
#include "fitd/algo/softmax.h"
#include "fitd/base/pool.h"

/* Up to this size members are fitted side by side. A larger fit keeps the threads busy by itself.
 */
enum { MAX_SIDE_BY_SIDE_ROWS = 50000 };

static const Param param_rows[] = {
    PARAM_TREE(
        BlendParams, members,
        .help = "A list of {algorithm, params, weight, rounds}. By default, gradient_boosting and "
                "random_forest with equal weights."),
};

static Problem member_problem(const Problem *problem, const BlendMembers *members, size_t m)
{
    const BlendMember *member = &members->items[m];
    Problem own = *problem;
    own.shape.params = member->params;
    own.rounds = member->rounds;
    own.progress = progress_part(problem->progress, (double)m / (double)members->count,
                                 (double)(m + 1) / (double)members->count);
    return own;
}

static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    g_auto(Arena) arena = {0};
    BlendMembers members;
    TRY(blend_members_of(&problem->shape, &arena, &members, err));
    *bytes = 0;
    for (size_t m = 0; m < members.count; m++) {
        Problem own = member_problem(problem, &members, m);
        size_t own_bytes;
        TRY(members.items[m].algorithm->plan(&own, &own_bytes, err));
        *bytes += MIN(own_bytes, SIZE_MAX / MAX_BLEND_MEMBERS);
    }
    return true;
}

typedef struct {
    const Problem *problem;
    BlendMembers members;
    Bundle *arrays[MAX_BLEND_MEMBERS];
    Warnings warnings[MAX_BLEND_MEMBERS];
} BlendFitJob;

static bool fit_member(void *context, size_t m, size_t lane G_GNUC_UNUSED, Error *err)
{
    BlendFitJob *job = context;
    Problem own = member_problem(job->problem, &job->members, m);
    own.warnings = &job->warnings[m];
    return job->members.items[m].algorithm->fit(&own, job->arrays[m], err);
}

static bool fit_members(BlendFitJob *job, Error *err)
{
    if (job->problem->x.rows <= MAX_SIDE_BY_SIDE_ROWS)
        return parallel_for(job->members.count, fit_member, job, err);
    for (size_t m = 0; m < job->members.count; m++)
        TRY(fit_member(job, m, 0, err));
    return true;
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    BlendFitJob job = {.problem = problem};
    g_auto(Arena) arena = {0};
    TRY(blend_members_of(&problem->shape, &arena, &job.members, err));
    for (size_t m = 0; m < job.members.count; m++) {
        job.arrays[m] = bundle_new();
        arena_adopt(bundle_arena(arrays), job.arrays[m], (GDestroyNotify)bundle_free);
        arena_adopt(&arena, &job.warnings[m], (GDestroyNotify)warnings_clear);
    }
    TRY(fit_members(&job, err));
    for (size_t m = 0; m < job.members.count; m++) {
        const char *prefix = blend_member_prefix(m, &arena, err);
        TRY(prefix);
        bundle_borrow_all(arrays, prefix, job.arrays[m], "");
        warnings_extend(problem->warnings, &job.warnings[m]);
    }
    return true;
}

static bool prepare_member(Estimator *blend, size_t m, BlendMember *member, Error *err)
{
    const char *prefix = blend_member_prefix(m, &blend->arena, err);
    TRY(prefix);
    Bundle *arrays = bundle_new();
    arena_adopt(&blend->arena, arrays, (GDestroyNotify)bundle_free);
    bundle_borrow_all(arrays, "", blend->arrays, prefix);

    /* The member allocates in the blend's arena, so that its memory counts as the model's. */
    member->estimator = (Estimator){blend->shape, arrays, .arena = blend->arena};
    member->estimator.shape.params = member->params;
    bool prepared = member->algorithm->prepare(&member->estimator, err);
    blend->arena = member->estimator.arena;
    member->estimator.arena = (Arena){0};
    return prepared && bundle_require(member->estimator.value_kind == blend->value_kind &&
                                          member->estimator.outputs == blend->outputs,
                                      prefix, err);
}

static bool prepare(Estimator *estimator, Error *err)
{
    BlendMembers *members;
    size_t n_classes = estimator->shape.classes.count;
    TRY(ARENA_NEW(&estimator->arena, members, 1, err));
    TRY(blend_members_of(&estimator->shape, &estimator->arena, members, err));
    estimator->state = members;
    estimator->value_kind = n_classes > 0 ? VALUES_PROBABILITIES : VALUES_TARGET;
    estimator->outputs = MAX(n_classes, 1);
    for (size_t m = 0; m < members->count; m++) {
        TRY(prepare_member(estimator, m, &members->items[m], err));
        estimator->row_cost += members->items[m].estimator.row_cost;
    }
    return true;
}

static bool describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const BlendMembers *members = estimator->state;
    write_array(out, "members");
    for (const BlendMember *member = members->items; member < members->items + members->count;
         member++) {
        write_object(out, NULL);
        write_string(out, "algorithm", member->algorithm->name);
        write_number(out, "weight", member->weight);
        params_write(&member->algorithm->params, member->params, out, "params");
        if (member->estimator.rounds > 0)
            write_count(out, "rounds", member->estimator.rounds);
        write_end(out);
    }
    write_end(out);
    return true;
}

static bool predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                    Error *err)
{
    enum { STACK_VALUES = 512 };
    const BlendMembers *members = estimator->state;
    size_t outputs = estimator->outputs, count = rows.count * outputs;
    g_auto(Arena) arena = {0};
    double few_values[STACK_VALUES], *values = few_values;
    if (count > STACK_VALUES)
        TRY(ARENA_NEW(&arena, values, count, err));

    memset(out.values, 0, count * sizeof *out.values);
    for (const BlendMember *member = members->items; member < members->items + members->count;
         member++) {
        TRY(member->algorithm->predict(&member->estimator, x, rows, (Outputs){out.labels, values},
                                       err));
        for (size_t i = 0; i < count; i++)
            out.values[i] +=
                member->weight *
                (out.labels ? blend_log_probability(values[i], member->estimator.min_probability)
                            : values[i]);
    }
    for (size_t row = 0; out.labels && row < rows.count; row++)
        out.labels[row] = softmax(out.values + row * outputs, outputs);
    return true;
}

/* Like blend_log_probability. ONNX Runtime would drop an Add of DBL_MIN, which is 0 as a float. */
static OnnxValue onnx_log_probability(OnnxGraph *g, OnnxValue probabilities, double min_probability)
{
    return ONNX(g, "Log",
                ONNX(g, "Sum", probabilities, onnx_number(g, fmax(min_probability, DBL_MIN))));
}

static OnnxOutputs onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const BlendMembers *members = estimator->state;
    size_t classes = estimator->shape.classes.count;
    OnnxValue terms[MAX_BLEND_MEMBERS];
    for (size_t m = 0; m < members->count; m++) {
        const BlendMember *member = &members->items[m];
        OnnxValue values = member->algorithm->onnx(&member->estimator, g, x).values;
        if (classes > 0)
            values = onnx_log_probability(g, values, member->estimator.min_probability);
        terms[m] = ONNX(g, "Mul", values, onnx_number(g, member->weight));
    }
    OnnxValue sum = onnx_node(g, "Sum", NULL, 0, terms, members->count);
    return (OnnxOutputs){.values = classes > 0 ? onnx_softmax(g, sum, classes) : sum};
}

const Algorithm blend_algorithm = {
    .name = "blend",
    .help = "A weighted sum of other models. auto makes one where that beats any single model.",
    .tasks = {[TASK_CLASSIFICATION] = true, [TASK_REGRESSION] = true},
    .input = INPUT_BOTH,
    .scaling = SCALE_ALWAYS,
    .params = PARAM_TABLE(BlendParams, param_rows),
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = describe,
    .predict = predict,
    .onnx = onnx,
    .explain = blend_explain,
};
