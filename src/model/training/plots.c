#include "plots.h"

#include "effects.h"
#include "fitd/algo/sample.h"
#include "fitd/model/plots.h"
#include "model/decision/curves.h"
#include "training.h"

size_t plots_bytes(const Examples *examples)
{
    enum { WORKING_BYTES = 128 << 10, POINT_BYTES = 256 }; /* as text, in three copies */
    size_t points = MIN(examples->features->rows, MAX_PLOTTED_ROWS);
    if (examples
            ->labels) /* four curves of about a hundred points for each class, and the thresholds */
        return WORKING_BYTES +
               (MIN(examples->classes.names.count, MAX_PLOTTED_CLASSES) + 1) * 400 * POINT_BYTES;
    return task_takes_rows(examples->task) ? WORKING_BYTES + points * POINT_BYTES : 0;
}

static void choose_classes(Plots *plots, const Model *model, const Problem *problem)
{
    size_t n_classes = problem->shape.classes.count, rows[MAX_CLASSES] = {0};
    if (n_classes == 2) {
        plots->classes[plots->n_classes++] = model->classes.positive;
        return;
    }
    for (size_t row = 0; n_classes > MAX_PLOTTED_CLASSES && row < problem->x.rows; row++)
        rows[problem->classes[row]]++;
    for (uint32_t c = 0; c < n_classes; c++) {
        size_t ahead = 0;
        for (uint32_t other = 0; other < n_classes; other++)
            ahead += rows[other] > rows[c] || (rows[other] == rows[c] && other < c);
        if (ahead < MAX_PLOTTED_CLASSES)
            plots->classes[plots->n_classes++] = c;
    }
}

/* The rows go through the estimator in blocks, as it may have thousands of outputs. */
static bool write_projections(const Pipeline *pipeline, const Problem *problem, Writer *out,
                              Error *err)
{
    enum { BLOCK_ROWS = 64 };
    g_auto(Arena) arena = {0};
    size_t outputs = pipeline->estimator.outputs;
    Sample sample;
    TRY(sample_evenly(problem->x.rows, MAX_PLOTTED_ROWS, &arena, &sample, err));
    write_array(out, "points");
    for (size_t done = 0; done < sample.count; done += BLOCK_ROWS) {
        g_auto(Prediction) block = {0};
        Sample block_rows = {sample.rows + done, MIN(BLOCK_ROWS, sample.count - done)};
        TRY(sample_features(&problem->x, block_rows, &block.arena, &block.x, err));
        TRY(pipeline_predict(pipeline, &block.x, problem->progress, &block, err));
        for (size_t i = 0; i < block_rows.count; i++) {
            const double *values = block.outputs.values + i * outputs;
            write_numbers(out, NULL, (double[]){values[0], outputs > 1 ? values[1] : 0}, 2);
        }
    }
    write_end(out);
    return true;
}

static bool write_projection(const Pipeline *pipeline, const Problem *problem, Writer *out,
                             Error *err)
{
    write_object(out, "projection");
    if (pipeline->estimator.value_kind == VALUES_PROJECTIONS)
        TRY(write_projections(pipeline, problem, out, err));
    if (pipeline->algorithm->plot)
        TRY(pipeline->algorithm->plot(&pipeline->estimator, problem, out, err));
    write_end(out);
    return true;
}

static void write_learning_curve(const Estimator *estimator, const Trial *validated, Writer *out)
{
    write_object(out, "learning_curve");
    write_string(out, "loss", estimator->loss_name);
    write_numbers(out, "training", estimator->losses, estimator->rounds);
    if (validated->losses)
        write_numbers(out, "validation", validated->losses, validated->n_losses);
    write_end(out);
}

bool plots_add_fit(Plots *plots, const Model *model, const Problem *problem, const Trial *validated,
                   Error *err)
{
    Writer *out = &plots->of_fit;
    choose_classes(plots, model, problem);
    write_object(out, NULL);
    if (model_estimator(model)->losses)
        write_learning_curve(model_estimator(model), validated, out);
    if (task_is_supervised(problem->shape.task))
        TRY(effects_write(model, problem, plots->classes, plots->n_classes, out, err));
    else if (task_properties[problem->shape.task].transforms)
        TRY(write_projection(&model->pipeline, problem, out, err));
    write_end(out);
    return writer_finish(out, err);
}

static bool write_pairs(const LabelledPredictions *predictions, const char *scored_on, Writer *out,
                        Error *err)
{
    g_auto(Arena) arena = {0};
    Sample sample;
    TRY(sample_evenly(predictions->rows, MAX_PLOTTED_ROWS, &arena, &sample, err));
    write_string(out, "scored_on", scored_on);
    write_array(out, "predicted_against_actual");
    for (const uint32_t *row = sample.rows; row < sample.rows + sample.count; row++)
        write_numbers(out, NULL,
                      (double[]){predictions->targets[*row], predictions->predicted.values[*row]},
                      2);
    write_end(out);
    return true;
}

static void write_roc(const Roc *roc, Writer *out)
{
    write_number(out, "auc", roc->auc);
    write_array(out, "points");
    for (const RocPoint *point = roc->points; point < roc->points + roc->count; point++)
        write_numbers(out, NULL, (double[]){point->fpr, point->tpr}, 2);
    write_end(out);
}

/* Each of these plots is a list, with an entry for each class. */
enum { ROC, PRECISION_RECALL, CUMULATIVE_GAIN, CALIBRATION, CLASS_PLOTS };

typedef struct {
    const LabelledPredictions *predictions;
    const Recipe *recipe;
    Writer entries[MAX_PLOTTED_CLASSES][CLASS_PLOTS]; /* empty for a class with no curves */
    Writer thresholds; /* an object; only for the single plotted class of two */
} ClassPlots;

static void class_plots_clear(ClassPlots *plots)
{
    for (size_t i = 0; i < MAX_PLOTTED_CLASSES; i++)
        for (size_t plot = 0; plot < CLASS_PLOTS; plot++)
            writer_clear(&plots->entries[i][plot]);
    writer_clear(&plots->thresholds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClassPlots, class_plots_clear)

static bool plot_class(void *context, size_t index, const OperatingCurve *curve, const Roc *roc,
                       Error *err)
{
    ClassPlots *plots = context;
    const LabelledPredictions *predictions = plots->predictions;
    Writer *entries = plots->entries[index];
    bool has_probabilities = predictions->value_kind == VALUES_PROBABILITIES;
    for (size_t plot = 0; plot < CLASS_PLOTS; plot++) {
        write_object(&entries[plot], NULL);
        write_class(&entries[plot], "class", predictions->classes, roc->class);
    }
    write_roc(roc, &entries[ROC]);
    write_number(&entries[PRECISION_RECALL], "average_precision", roc->average_precision);
    write_precision_recall(curve, &entries[PRECISION_RECALL]);
    write_cumulative_gain(curve, &entries[CUMULATIVE_GAIN]);
    if (has_probabilities)
        write_reliability(curve, &entries[CALIBRATION]);
    for (size_t plot = 0; plot < CLASS_PLOTS; plot++) {
        write_end(&entries[plot]);
        TRY(writer_finish(&entries[plot], err));
    }
    if (predictions->classes->names.count != 2)
        return true;
    write_object(&plots->thresholds, NULL);
    write_thresholds(curve, has_probabilities, plots->recipe, &plots->thresholds);
    write_end(&plots->thresholds);
    return writer_finish(&plots->thresholds, err);
}

static void write_curves(const ClassPlots *plots, const char *scored_on, Writer *out)
{
    static const char *const names[CLASS_PLOTS] = {"roc", "precision_recall", "cumulative_gain",
                                                   "calibration"};
    const Writer *drawn[MAX_PLOTTED_CLASSES];
    size_t count = 0;
    for (size_t i = 0; i < MAX_PLOTTED_CLASSES; i++)
        if (plots->entries[i][ROC].buffer.length > 0)
            drawn[count++] = plots->entries[i];
    if (count == 0)
        return;
    write_string(out, "scored_on", scored_on);
    write_raw_members(out, buffer_text(&plots->thresholds.buffer));
    for (size_t plot = 0; plot < CLASS_PLOTS; plot++) {
        if (plot == CALIBRATION && plots->predictions->value_kind != VALUES_PROBABILITIES)
            continue;
        write_array(out, names[plot]);
        for (size_t i = 0; i < count; i++)
            write_raw(out, NULL, buffer_text(&drawn[i][plot].buffer));
        write_end(out);
    }
}

bool plots_add_scores(Plots *plots, const LabelledPredictions *predictions, const Recipe *recipe,
                      const char *scored_on, Scores *out, Error *err)
{
    Writer *json = &plots->of_scores;
    g_auto(ClassPlots) of_classes = {.predictions = predictions, .recipe = recipe};
    CurvePlotter plotter = {plots->classes, plots->n_classes, plot_class, &of_classes};
    write_object(json, NULL);
    TRY(scores_with_curves(predictions, plotter, out, err));
    if (predictions->targets)
        TRY(write_pairs(predictions, scored_on, json, err));
    else
        write_curves(&of_classes, scored_on, json);
    write_end(json);
    return writer_finish(json, err);
}

bool plots_store(const Plots *plots, Bundle *record, Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_raw_members(&json, buffer_text(&plots->of_scores.buffer));
    write_raw_members(&json, buffer_text(&plots->of_fit.buffer));
    write_end(&json);
    return record_json(record, "plots", &json, err);
}

void plots_clear(Plots *plots)
{
    writer_clear(&plots->of_fit);
    writer_clear(&plots->of_scores);
}

void model_write_plots(const Model *model, Writer *out)
{
    g_auto(Warnings) warnings = {0};
    Error why;
    if (!model_check_trained(model, "plotting", &why))
        warn(&warnings, "no_plots", "%s", why.message);
    else if (!model->plots.bytes && task_takes_rows(model_task(model)))
        warn(
            &warnings, "no_plots",
            "this version was trained by a release that kept no plots; train it again to get them");
    write_raw_members(out, model->plots);
    write_warnings(out, &warnings);
}
