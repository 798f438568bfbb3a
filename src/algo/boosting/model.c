#include "model.h"

#include "algo/trees/onnx.h"
#include "algo/trees/predict.h"
#include "algo/trees/quick_ensemble.h"
#include "algo/trees/shapley.h"
#include "algo/trees/tree_features.h"
#include "fitd/algo/softmax.h"
#include "settings.h"
#include "target_encoding.h"

#include <float.h>

/* A walk from root to leaf is a chain of loads. So many walks step in turn, to overlap the waits.
 */
enum { WALKS = 8 };

/* The slots of the rows that pass the trees together should stay in the L1 cache. */
enum { BLOCK_SLOTS = 1536 };

/* QuickScorer takes a whole block's time for any part of one, so fewer rows than this are walked.
 */
enum { MIN_QUICK_ROWS = 8 };

typedef struct {
    Ensemble ensemble; /* first, so that the state also serves trees/query.h */
    QuickEnsemble quick;
    TargetEncoding encoding;
    BoostingLoss loss;
    const double *intercepts;
    double learning_rate; /* NaN if another library fitted the trees */
    bool predicts_square;
} BoostedModel;

bool boosting_prepare(Estimator *estimator, Error *err)
{
    const Bundle *arrays = estimator->arrays;
    const ProblemShape *shape = &estimator->shape;
    BoostedModel *model;
    TRY(ARENA_NEW(&estimator->arena, model, 1, err));
    model->loss = boosting_loss_of(shape);
    TRY(bundle_require(model->loss.kind != LOSS_LOG || shape->classes.count > 0, "losses", err));
    bool is_foreign = bundle_count(arrays, "objective") > 0; /* see foreign_trees.h */
    model->encoding.layout = shape->layout;
    TRY(is_foreign ||
        target_encoding_open(shape, arrays, &estimator->arena, &model->encoding, err));
    ProblemShape of_trees = {TASK_REGRESSION, .layout = model->encoding.layout};
    TRY(ensemble_open(&of_trees, arrays, &estimator->arena, &model->ensemble, err));
    TRY(BUNDLE_GET(arrays, "intercepts", model->intercepts, model->loss.outputs, err));
    model->predicts_square = bundle_count(arrays, "predicts_square") > 0 &&
                             model->loss.kind != LOSS_LOG && !loss_has_log_link(model->loss.kind);

    const Ensemble *ensemble = &model->ensemble;
    estimator->rounds = ensemble->n_trees / model->loss.outputs;
    TRY(bundle_require(estimator->rounds * model->loss.outputs == ensemble->n_trees, "trees", err));
    estimator->loss_name = boosting_loss_names[model->loss.kind];
    model->learning_rate = NAN;
    TRY(is_foreign ? bundle_text(arrays, "objective", &estimator->loss_name, err)
                   : bundle_number(arrays, "learning_rate", &model->learning_rate, err) &&
                         BUNDLE_GET(arrays, "losses", estimator->losses, estimator->rounds, err));
    estimator->state = model;
    estimator->value_kind = shape->classes.count > 0 ? VALUES_PROBABILITIES : VALUES_TARGET;
    estimator->outputs = MAX(shape->classes.count, 1);
    estimator->row_cost =
        2 * ensemble->n_trees * (ensemble->depth / 2 + 1) + tree_feature_count(ensemble->layout);
    return quick_ensemble_open(ensemble, &estimator->arena, &model->quick, err);
}

bool boosting_describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const BoostedModel *model = estimator->state;
    write_string(out, "loss", estimator->loss_name);
    write_count(out, "n_iter", estimator->rounds);
    write_number(out, "learning_rate", model->learning_rate);
    write_count(out, "trees", model->ensemble.n_trees);
    ensemble_describe(&model->ensemble, out);
    return true;
}

/* Steps each walk `depth` times. One that has reached a leaf stays there. */
G_ALWAYS_INLINE static inline void walk(const PackedNode *nodes, const RowSlot *slots,
                                        size_t slot_stride, size_t depth, uint32_t at[WALKS])
{
    for (size_t step = 0; step < depth; step++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < WALKS; i++)
            at[i] = child_by_test(nodes[at[i]], slots + i * slot_stride);
    }
}

/* Adds the trees to the scores of a multiple of WALKS rows, walking several rows at once. */
static void add_trees_to_rows(const BoostedModel *model, size_t n_trees, const RowSlot *slots,
                              size_t row_slots, size_t rows, double *scores, size_t stride)
{
    const Ensemble *ensemble = &model->ensemble;
    for (size_t tree = 0, output = 0; rows > 0 && tree < n_trees; tree++) {
        uint32_t root = ensemble_root(ensemble, tree);
        for (size_t row = 0; row < rows; row += WALKS) {
            uint32_t at[WALKS] = {root, root, root, root, root, root, root, root};
            walk(ensemble->packed, slots + row * row_slots, row_slots, ensemble->depths[tree], at);
#pragma GCC unroll 8
            for (size_t i = 0; i < WALKS; i++)
                scores[(row + i) * stride + output] += ensemble->packed[at[i]].mean;
        }
        output = output + 1 < model->loss.outputs ? output + 1 : 0;
    }
}

/* The same for one row, walking several trees at once. The sums are in the same order. */
static void add_trees_to_row(const BoostedModel *model, size_t n_trees, const RowSlot *slots,
                             double *scores)
{
    const Ensemble *ensemble = &model->ensemble;
    size_t outputs = model->loss.outputs;
    for (size_t first = 0; first < n_trees; first += ROW_WALKS) {
        uint32_t leaves[ROW_WALKS];
        size_t count = MIN(ROW_WALKS, n_trees - first);
        find_row_leaves(ensemble, first, count, slots, leaves);
        for (size_t start = 0; start < count && start < outputs; start++) {
            double *score = &scores[(first + start) % outputs], sum = *score;
            for (size_t i = start; i < count; i += outputs)
                sum += ensemble->packed[leaves[i]].mean;
            *score = sum;
        }
    }
}

static bool add_trees_by_walking(const BoostedModel *model, size_t n_trees, const Features *x,
                                 Rows rows, double *scores, size_t stride, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t row_slots = slots_per_row(x->layout);
    size_t block_rows = MAX(BLOCK_SLOTS / row_slots / WALKS, 2) * WALKS;
    RowSlot few_slots[BLOCK_SLOTS], *slots = few_slots;
    if (MIN(block_rows, rows.count) * row_slots > BLOCK_SLOTS)
        TRY(ARENA_NEW(&arena, slots, MIN(block_rows, rows.count) * row_slots, err));

    for (size_t done = 0; done < rows.count; done += block_rows) {
        size_t count = MIN(block_rows, rows.count - done);
        /* Only a row's own walks can search, as imported trees do for a category of many levels. */
        size_t together = model->ensemble.n_searches > 0 ? 0 : count / WALKS * WALKS;
        double *block = scores + done * stride;
        for (size_t row = 0; row < count; row++)
            fill_row_slots(x, rows.first + done + row, slots + row * row_slots);
        add_trees_to_rows(model, n_trees, slots, row_slots, together, block, stride);
        for (size_t row = together; row < count; row++)
            add_trees_to_row(model, n_trees, slots + row * row_slots, block + row * stride);
    }
    return true;
}

/* Turns a row's raw scores into its values, in place. */
static void apply_link(const Estimator *estimator, size_t row, Outputs out)
{
    const BoostedModel *model = estimator->state;
    double *values = out.values + row * estimator->outputs;
    if (loss_has_log_link(model->loss.kind))
        values[0] = fmin(exp(values[0]), DBL_MAX);
    if (model->predicts_square)
        values[0] *= fabs(values[0]);
    if (model->loss.kind != LOSS_LOG)
        return;
    if (model->loss.outputs == 1) {
        values[1] = values[0];
        values[0] = 0;
    }
    out.labels[row] = softmax(values, estimator->outputs);
}

bool boosting_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                      Error *err)
{
    const BoostedModel *model = estimator->state;
    g_auto(Arena) arena = {0};
    Features encoded;
    if (model->encoding.count > 0) {
        TRY(target_encoding_apply(&model->encoding, x, rows, &arena, &encoded, err));
        x = &encoded;
        rows.first = 0;
    }
    size_t rounds = estimator->rounds, outputs = model->loss.outputs, stride = estimator->outputs;
    for (size_t row = 0; row < rows.count; row++)
        memcpy(out.values + row * stride, model->intercepts, outputs * sizeof *out.values);
    TRY(model->quick.trees && rows.count >= MIN_QUICK_ROWS
            ? quick_ensemble_add(&model->quick, rounds, outputs, x, rows, out.values, stride, err)
            : add_trees_by_walking(model, rounds * outputs, x, rows, out.values, stride, err));
    for (size_t row = 0; row < rows.count; row++)
        apply_link(estimator, row, out);
    return true;
}

OnnxOutputs boosting_onnx(const Estimator *estimator, OnnxGraph *g, const OnnxFeatures *x)
{
    const BoostedModel *model = estimator->state;
    size_t outputs = model->loss.outputs;
    OnnxFeatures encoded = target_encoding_onnx(&model->encoding, g, x);
    OnnxValue scores = ONNX(g, "Add", ensemble_onnx_sum(&model->ensemble, g, &encoded, outputs),
                            ONNX_DOUBLES(g, model->intercepts, outputs));
    if (loss_has_log_link(model->loss.kind))
        scores = ONNX(g, "Min", ONNX(g, "Exp", scores), onnx_number(g, DBL_MAX));
    if (model->predicts_square)
        scores = ONNX(g, "Mul", scores, ONNX(g, "Abs", scores));
    return (OnnxOutputs){.values = model->loss.kind == LOSS_LOG ? onnx_softmax(g, scores, outputs)
                                                                : scores};
}

static bool explain_rows(const Explainer *explainer, const Features *x, Rows rows, Explanation *out,
                         Error *err)
{
    const BoostedModel *model = explainer->estimator->state;
    g_auto(Arena) arena = {0};
    Features encoded;
    TRY(target_encoding_apply(&model->encoding, x, rows, &arena, &encoded, err));
    TRY(tree_shap_explain(explainer, &encoded, (Rows){0, rows.count}, out, err));
    for (Explanation *row = out; row < out + rows.count; row++) {
        double sign = explained_sign(explainer, row->label);
        row->base = sign * (model->intercepts[row->label % model->loss.outputs] + row->base);
        for (size_t source = 0; source < x->layout->sources.count; source++)
            row->contributions[source] = sign * row->contributions[source] + 0.0; /* never -0 */
    }
    return true;
}

bool boosting_explain(Explainer *explainer, Arena *arena, Error *err)
{
    const BoostedModel *model = explainer->estimator->state;
    LossKind kind = model->loss.kind;
    TRY(tree_shap_prepare(&model->ensemble, (TreeSum){model->loss.outputs, 1}, explainer, arena,
                          err));
    explainer->explain_rows = explain_rows;
    if (kind == LOSS_LOG)
        explainer->quantity = model->loss.outputs > 1 ? QUANTITY_LOGIT : QUANTITY_LOG_ODDS;
    else if (model->predicts_square)
        explainer->quantity = QUANTITY_SQRT_TARGET;
    else
        explainer->quantity = loss_has_log_link(kind) ? QUANTITY_LOG_TARGET : QUANTITY_TARGET;
    return true;
}
