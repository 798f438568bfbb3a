#include "fit.h"

#include "algo/trees/binning.h"
#include "algo/trees/tree_features.h"
#include "fitd/algo/class_weight.h"
#include "fitd/base/pool.h"
#include "settings.h"
#include "target_encoding.h"
#include "tree_writer.h"

#include <float.h>

#define BINNING_END 0.05 /* of the progress */

/* The rounds times the learning rate at which a fit usually stops. */
#define USUAL_STEPS 25.0

/* A fall of less than this fraction of the first loss does not put off stopping. Outliers add any
 * amount to a pinball loss that no round can remove, so there it is a fraction of the fall so far.
 */
#define MIN_IMPROVEMENT 1e-4

/* Each array has the training rows, and then any held-out rows. */
typedef struct {
    const Problem *problem;
    BoostingSettings settings;
    size_t training_rows, rows;

    /* Targets are divided by a power of two, so that their gradients fit single precision. */
    double target_unit;
    double *targets;
    double *weights; /* of each row and its class together */
    const double *class_weights;

    double *scores;      /* by output and row */
    GradientPair *pairs; /* the same */

    size_t chunk_rows, training_chunks, chunks;
    double *chunk_losses;
} Booster;

static void read_rows(Booster *booster, const Problem *from, size_t first, double weight_scale)
{
    for (size_t row = 0; row < from->x.rows; row++) {
        double weight = from->weights ? weight_scale * from->weights[row] : 1;
        booster->targets[first + row] =
            from->classes ? from->classes[row] : from->targets[row] / booster->target_unit;
        booster->weights[first + row] =
            from->classes ? weight * booster->class_weights[from->classes[row]] : weight;
    }
}

static double target_unit_of(const Problem *problem, LossKind loss)
{
    if (!problem->targets)
        return 1;
    Moments moments = weighted_moments(problem->targets, problem->weights, problem->x.rows);
    double size = loss_has_log_link(loss) ? moments.mean : moments.deviation;
    return size > 0 && isfinite(size) ? ldexp(1, ilogb(size)) : 1;
}

static bool booster_init(Booster *booster, const Problem *problem, Arena *arena, Error *err)
{
    const BoostingParams *params = problem->shape.params;
    size_t held_out = problem->held_out ? problem->held_out->x.rows : 0;
    *booster =
        (Booster){problem, .training_rows = problem->x.rows, .rows = problem->x.rows + held_out};
    TRY(boosting_settings_of(problem, arena, &booster->settings, err));
    size_t outputs = booster->settings.loss.outputs;
    booster->target_unit = target_unit_of(problem, booster->settings.loss.kind);
    booster->chunk_rows = LOSS_SCRATCH / outputs;
    booster->training_chunks = chunks_of(problem->x.rows, booster->chunk_rows);
    booster->chunks = booster->training_chunks + chunks_of(held_out, booster->chunk_rows);
    if (problem->classes)
        TRY(class_weights(problem, params->class_weight, arena, &booster->class_weights, err));
    TRY(ARENA_NEW(arena, booster->targets, booster->rows, err));
    TRY(ARENA_NEW(arena, booster->weights, booster->rows, err));
    TRY(ARENA_NEW(arena, booster->scores, booster->rows * outputs, err));
    TRY(ARENA_NEW(arena, booster->pairs, booster->rows * outputs, err));
    TRY(ARENA_NEW(arena, booster->chunk_losses, booster->chunks, err));

    double weight_scale = problem_size(problem) / problem_weight(problem);
    read_rows(booster, problem, 0, weight_scale);
    if (problem->held_out)
        read_rows(booster, problem->held_out, problem->x.rows, weight_scale);
    return true;
}

static LossRows loss_rows(const Booster *booster, Rows rows)
{
    return (LossRows){rows.count, booster->rows, booster->scores + rows.first,
                      booster->targets + rows.first, booster->weights + rows.first};
}

static Rows training_rows(const Booster *booster)
{
    return (Rows){0, booster->training_rows};
}

static Rows held_out_rows(const Booster *booster)
{
    return (Rows){booster->training_rows, booster->rows - booster->training_rows};
}

static Rows chunk_at(const Booster *booster, size_t index)
{
    if (index < booster->training_chunks)
        return rows_within(training_rows(booster), booster->chunk_rows, index);
    return rows_within(held_out_rows(booster), booster->chunk_rows,
                       index - booster->training_chunks);
}

static bool evaluate_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                           Error *err G_GNUC_UNUSED)
{
    const Booster *booster = context;
    const BoostingParams *params = booster->problem->shape.params;
    Rows rows = chunk_at(booster, index);
    BoostingLoss loss = booster->settings.loss;
    booster->chunk_losses[index] =
        boosting_loss_evaluate(loss, loss_rows(booster, rows), booster->pairs + rows.first);

    /* The learner applies the weights of the rows, which also count towards the size of a leaf. */
    for (size_t k = 0; params->class_weight && booster->class_weights && k < loss.outputs; k++) {
        for (size_t row = rows.first; row < rows.first + rows.count; row++) {
            GradientPair *pair = &booster->pairs[k * booster->rows + row];
            float weight = (float)booster->class_weights[(size_t)booster->targets[row]];
            *pair = (GradientPair){weight * pair->gradient, weight * pair->hessian};
        }
    }
    return true;
}

/* Finds the derivatives for the next round. `out` receives the summed loss of the held-out rows or,
 * if there are none, of the training rows. */
static bool evaluate(Booster *booster, double *out, Error *err)
{
    TRY(parallel_for(booster->chunks, evaluate_chunk, booster, err));
    *out = 0;
    for (size_t chunk = booster->problem->held_out ? booster->training_chunks : 0;
         chunk < booster->chunks; chunk++)
        *out += booster->chunk_losses[chunk];
    return true;
}

typedef struct {
    BoostedTree tree;
    double learning_rate;
    double *scores;
    size_t rows;
} ScoreUpdateJob;

enum { UPDATE_CHUNK_ROWS = 16384 };

static bool update_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                         Error *err G_GNUC_UNUSED)
{
    const ScoreUpdateJob job = *(const ScoreUpdateJob *)context;
    Rows rows = rows_chunk(job.rows, UPDATE_CHUNK_ROWS, index);
    for (size_t row = rows.first; row < rows.first + rows.count; row++)
        job.scores[row] += job.learning_rate * job.tree.nodes[job.tree.leaf_of_row[row]].value;
    return true;
}

static bool run_round(Booster *booster, TreeLearner *learner, BoostedTreeWriter *writer, Error *err)
{
    BoostingLoss loss = booster->settings.loss;
    double rate = booster->settings.learning_rate;
    double stored_unit = loss_has_log_link(loss.kind) ? 1 : booster->target_unit;
    for (size_t k = 0; k < loss.outputs; k++) {
        ScoreUpdateJob job = {
            .learning_rate = rate, booster->scores + k * booster->rows, booster->rows};
        TRY(progress_check(booster->problem->progress, err));
        TRY(tree_learner_grow(learner, booster->pairs + k * booster->rows, &job.tree, err));
        if (loss_is_pinball(loss.kind))
            TRY(boosting_loss_refit_leaves(loss, loss_rows(booster, training_rows(booster)),
                                           job.tree, err));
        TRY(parallel_for(chunks_of(job.rows, UPDATE_CHUNK_ROWS), update_chunk, &job, err));
        TRY(tree_writer_add(writer, job.tree, rate * stored_unit, err));
    }
    return true;
}

static bool start_scores(Booster *booster, Bundle *arrays, Error *err)
{
    BoostingLoss loss = booster->settings.loss;
    double *intercepts;
    TRY(BUNDLE_ADD(arrays, "intercepts", intercepts, loss.outputs, err));
    TRY(boosting_loss_intercepts(loss, loss_rows(booster, training_rows(booster)), intercepts,
                                 err));
    for (size_t k = 0; k < loss.outputs; k++) {
        for (size_t row = 0; row < booster->rows; row++)
            booster->scores[k * booster->rows + row] = intercepts[k];
        if (loss_has_log_link(loss.kind))
            intercepts[k] += log(booster->target_unit);
        else
            intercepts[k] *= booster->target_unit;
    }
    return true;
}

/* Stores the mean loss after each round, in the target's own units. */
static bool store_losses(const Booster *booster, double *losses, size_t rounds, Bundle *arrays,
                         Error *err)
{
    LossKind kind = booster->settings.loss.kind;
    Rows rows = booster->problem->held_out ? held_out_rows(booster) : training_rows(booster);
    double weight = 0, unit = kind == LOSS_GAMMA ? 1 : booster->target_unit;
    for (size_t row = rows.first; row < rows.first + rows.count; row++)
        weight += booster->weights[row];
    for (size_t round = 0; round < rounds; round++) {
        double mean = weight > 0 ? losses[round] / weight * unit : 0;
        losses[round] = fmin(kind == LOSS_SQUARED_ERROR ? mean * unit : mean, DBL_MAX);
    }
    return BUNDLE_COPY(arrays, "losses", losses, rounds, err);
}

/* Small steps move the loss slowly, and a long descent ends on a long plateau. */
static size_t patience(double learning_rate, size_t best_round)
{
    return (size_t)fmin(fmax(2 / learning_rate, 10), 200) + best_round / 10;
}

/* Nobody knows when a fit will stop early, so its progress slows as the usual point passes. */
static bool report_progress(const Booster *booster, size_t rounds, Error *err)
{
    const BoostingSettings *settings = &booster->settings;
    double done = (double)rounds / (double)settings->max_rounds,
           usual = USUAL_STEPS / settings->learning_rate;
    if (booster->problem->held_out)
        done = fmax(done, (double)rounds / ((double)rounds + usual));
    Progress progress = progress_part(booster->problem->progress, BINNING_END, 1);
    return progress_step(progress_part(progress, 0, done), 1, 1, err);
}

static bool boost(Booster *booster, TreeLearner *learner, BoostedTreeWriter *writer, Arena *arena,
                  Bundle *arrays, Error *err)
{
    const Problem *problem = booster->problem;
    const BoostingSettings *settings = &booster->settings;
    double *losses, first_loss;
    size_t rounds = 0, best = 0;
    TRY(ARENA_NEW(arena, losses, settings->max_rounds, err));
    TRY(start_scores(booster, arrays, err) && evaluate(booster, &first_loss, err));
    while (rounds < settings->max_rounds) {
        size_t end = problem->held_out ? best + patience(settings->learning_rate, best)
                                       : settings->max_rounds;
        if (rounds > end)
            break;
        TRY(report_progress(booster, rounds, err));
        TRY(run_round(booster, learner, writer, err) && evaluate(booster, &losses[rounds], err));
        double scale =
            loss_is_pinball(settings->loss.kind) ? fabs(first_loss - losses[best]) : first_loss;
        if (losses[rounds] < losses[best] - MIN_IMPROVEMENT * scale)
            best = rounds;
        rounds++;
    }
    return store_losses(booster, losses, rounds, arrays, err);
}

static bool bin_rows(const Booster *booster, Bundle *arrays, Arena *arena, TargetEncoding *encoding,
                     BinnedTable *out, Error *err)
{
    const Problem *problem = booster->problem, *held_out = problem->held_out;
    Features x, held_out_x;
    TRY(target_encoding_fit(problem, booster->targets, booster->weights, arrays, arena, encoding,
                            &x, err));
    if (held_out)
        TRY(target_encoding_apply(encoding, &held_out->x, (Rows){0, held_out->x.rows}, arena,
                                  &held_out_x, err));
    return binned_table_new(&x, problem->weights, held_out ? &held_out_x : NULL,
                            booster->settings.max_bins,
                            progress_part(problem->progress, 0, BINNING_END), arena, out, err);
}

bool boosting_fit(const Problem *problem, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(BoostedTreeWriter) writer = {0};
    Booster booster;
    TargetEncoding encoding;
    BinnedTable table;
    IntegerWeights weights;
    TreeLearner *learner;
    TRY(booster_init(&booster, problem, &arena, err));
    TRY(bin_rows(&booster, arrays, &arena, &encoding, &table, err));
    TRY(integer_weights_of(problem, &arena, &weights, err));
    TRY(tree_learner_new(&table, weights, booster.settings.learner, problem->seed, &arena, &learner,
                         err));
    TRY(tree_writer_init(&writer, &table, encoding.layout, arrays, err));
    TRY(boost(&booster, learner, &writer, &arena, arrays, err));
    return bundle_put_number(arrays, "learning_rate", booster.settings.learning_rate, err) &&
           bundle_put_number(arrays, "weight_unit", weights.unit, err) &&
           tree_writer_finish(&writer, arrays, err);
}

bool boosting_plan(const Problem *problem, size_t *bytes, Error *err)
{
    enum { ROW_BYTES = 46, OUTPUT_BYTES = 16, NODE_BYTES = 64 };
    const BoostingParams *params = problem->shape.params;
    const Layout *layout = problem->shape.layout;
    g_auto(Arena) arena = {0};
    BoostingSettings settings;
    const double *unused;
    bool stops_early = params->early_stopping != EARLY_STOPPING_OFF;
    Problem longest = *problem; /* validation may choose any number of rounds */
    if (stops_early && problem->rounds == 0)
        longest.rounds = SIZE_MAX;
    TRY(boosting_settings_of(&longest, &arena, &settings, err));
    if (problem->classes)
        TRY(class_weights(problem, params->class_weight, &arena, &unused, err));

    double rows = (double)problem->x.rows, outputs = (double)settings.loss.outputs;
    double encoded = (double)target_encoding_width(&problem->shape);
    double features = (double)tree_feature_count(layout) + encoded;
    double leaves = fmin((double)settings.learner.max_leaves,
                         problem_size(problem) / settings.learner.min_samples_leaf + 1);
    double bins = ((double)layout->n_numbers + encoded) * fmin((double)settings.max_bins, rows) +
                  8 * (double)(layout->n_categories + layout->n_words);
    double rounds = (double)settings.max_rounds;
    if (stops_early)
        rounds = fmin(rounds, USUAL_STEPS / settings.learning_rate);

    double of_rows =
        rows * (ROW_BYTES + OUTPUT_BYTES * outputs + features + encoded * sizeof(double));
    double binning = binned_features_bytes(&problem->x, settings.max_bins);
    double sums = settings.learner.sums_on_demand ? 2 * rows + bins : leaves * bins;
    double growing = rows * features + sums * sizeof(GradientSums);
    double trees = rounds * outputs * 2 * leaves * NODE_BYTES;
    *bytes = (size_t)fmin(of_rows + fmax(binning, growing + trees), 0x1p60);
    return true;
}
