#include "pipeline.h"

#include "fitd/base/clock.h"
#include "fitd/base/pool.h"

/* Multiply-adds that are worth handing to another thread. */
enum { WORK_PER_CHUNK = 1 << 20 };

static bool wants_scaling(const Recipe *recipe, const Table *features)
{
    if (recipe->keys.scale != PARAM_UNSET)
        return recipe->keys.scale;
    if (recipe->algorithm->scaling != SCALE_MIXED_TYPES)
        return recipe->algorithm->scaling == SCALE_ALWAYS;
    for (size_t c = 1; c < features->width; c++)
        if (features->columns[c].type != features->columns[0].type)
            return true;
    /* Each of these gives both a number and categories. */
    return features->columns[0].type == COLUMN_DATE || column_is_time_of_day(&features->columns[0]);
}

static EncoderOptions encoding_of(const Recipe *recipe, const Examples *examples)
{
    const Algorithm *algorithm = recipe->algorithm;
    return (EncoderOptions){
        .input = algorithm->input,
        .scaled = wants_scaling(recipe, examples->features),
        .sparse_words =
            algorithm->keeps_words_sparse && algorithm->keeps_words_sparse(recipe->params),
        .baskets = recipe_basket_options(recipe),
        .y = {examples->labels, examples->classes.names.count, examples->targets},
        .handles_missing = algorithm->handles_missing,
        .weights = examples->weights,
    };
}

/* Baskets are never searched over, so their options cannot differ. */
static bool same_encoding(EncoderOptions a, EncoderOptions b)
{
    return a.input == b.input && a.scaled == b.scaled && a.sparse_words == b.sparse_words &&
           a.handles_missing == b.handles_missing;
}

bool pipeline_encode(Pipeline *pipeline, const Recipe *recipe, const Examples *examples,
                     EncodedProblem *out, Warnings *warnings, Error *err)
{
    EncoderOptions encoding = encoding_of(recipe, examples);
    Features x = out->problem.x;
    if (!pipeline->encoder || !same_encoding(encoding, out->encoding)) {
        pipeline_clear(pipeline);
        encoded_problem_clear(out);
        int64_t started = g_get_monotonic_time();
        TRY(encoder_fit(examples->features, encoding, &pipeline->encoder, &out->scratch, &x,
                        &out->warnings, err));
        out->encoding = encoding;
        out->seconds = seconds_since(started);
    }
    warnings_extend(warnings, &out->warnings);
    pipeline->algorithm = recipe->algorithm;
    out->problem = (Problem){
        .shape = {examples->task, recipe->params, x.layout, examples->classes.names},
        .x = x,
        .classes = examples->labels,
        .targets = examples->targets,
        .weights = examples->weights,
        .seed = (uint64_t)recipe->keys.seed,
        .warnings = warnings,
    };
    return recipe->algorithm->plan(&out->problem, &out->fit_bytes, err);
}

size_t pipeline_encoded_bytes(const Pipeline *pipeline, const EncodedProblem *encoded)
{
    return pipeline->encoder ? encoder_bytes(pipeline->encoder) + arena_bytes(&encoded->scratch)
                             : 0;
}

bool pipeline_prepare(Pipeline *pipeline, ProblemShape shape, Error *err)
{
    pipeline->estimator = (Estimator){.shape = shape, .arrays = pipeline->arrays};
    return pipeline->algorithm->prepare(&pipeline->estimator, err);
}

bool pipeline_fit(Pipeline *pipeline, EncodedProblem *encoded, Progress progress, Error *err)
{
    encoded->problem.progress = progress;
    pipeline->arrays = bundle_new();
    TRY(progress_check(progress, err));
    TRY(pipeline->algorithm->fit(&encoded->problem, pipeline->arrays, err));
    if (!bundle_all_finite(pipeline->arrays))
        return fail(err, ERR_INVALID, "scale",
                    "the fit overflowed the range of numbers; set scale=true, or bring extreme "
                    "columns and parameters nearer to 1");
    return pipeline_prepare(pipeline, encoded->problem.shape, err);
}

bool pipeline_predict_block(const Pipeline *pipeline, const Features *x, Rows rows, Outputs out,
                            Error *err)
{
    TRY(pipeline->algorithm->predict(&pipeline->estimator, x, rows, out, err));
    decision_apply(&pipeline->decision, out, rows.count, pipeline->estimator.outputs);
    return true;
}

typedef struct {
    const Pipeline *pipeline;
    const Features *x;
    size_t chunk_rows;
    Outputs outputs;
    Progress progress;
} PredictJob;

static bool predict_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const PredictJob *job = context;
    const Estimator *estimator = &job->pipeline->estimator;
    Rows chunk = rows_chunk(job->x->rows, job->chunk_rows, index);
    TRY(progress_step(job->progress, chunk.first, job->x->rows, err));
    for (size_t done = 0; done < chunk.count; done += PREDICT_BLOCK_ROWS) {
        Rows rows = {chunk.first + done, MIN(PREDICT_BLOCK_ROWS, chunk.count - done)};
        Outputs out = {job->outputs.labels ? job->outputs.labels + rows.first : NULL,
                       job->outputs.values + rows.first * estimator->outputs};
        TRY(pipeline_predict_block(job->pipeline, job->x, rows, out, err));
    }
    return true;
}

bool pipeline_predict(const Pipeline *pipeline, const Features *x, Progress progress,
                      Prediction *out, Error *err)
{
    const Estimator *estimator = &pipeline->estimator;
    out->rows = x->rows;
    TRY(ARENA_NEW(&out->arena, out->outputs.values, saturating_mul(x->rows, estimator->outputs),
                  err));
    if (task_properties[estimator->shape.task].labels_rows)
        TRY(ARENA_NEW(&out->arena, out->outputs.labels, x->rows, err));

    size_t blocks = chunks_of(WORK_PER_CHUNK, PREDICT_BLOCK_ROWS * MAX(estimator->row_cost, 1));
    PredictJob job = {pipeline, x, blocks * PREDICT_BLOCK_ROWS, out->outputs, progress};
    return parallel_for(chunks_of(x->rows, job.chunk_rows), predict_chunk, &job, err);
}

void encoded_problem_clear(EncodedProblem *encoded)
{
    arena_clear(&encoded->scratch);
    warnings_clear(&encoded->warnings);
}

void pipeline_clear(Pipeline *pipeline)
{
    arena_clear(&pipeline->estimator.arena);
    g_clear_pointer(&pipeline->arrays, bundle_free);
    g_clear_pointer(&pipeline->encoder, encoder_free);
}
