#include "dependence.h"

#include "fitd/algo/sample.h"
#include "fitd/base/pool.h"
#include "fitd/math/sort.h"
#include "fitd/model/inspection.h"
#include "fitd/table/date.h"

static const DependenceGrid full_grid = {.numbers = 20, .rows = SIZE_MAX};

typedef struct {
    const Model *model;
    size_t column;
    Features x;      /* the rows to average over */
    Features donors; /* rows that have the values to try, with all the features that they give */
    uint32_t donor_rows[MAX_DEPENDENCE_POINTS];
    double *means; /* by point and output */
} DependenceJob;

/* A column that is nearly always the same, such as a rare flag, may not vary in the background. Its
 * one value then gives way to the least and the greatest in training. */
static bool use_extremes(DependenceJob *job, size_t number, Arena *arena, Dependence *out,
                         Error *err)
{
    Moments moments = job->donors.layout->moments[number];
    uint32_t rows[] = {job->donor_rows[0], job->donor_rows[0], job->donor_rows[out->count - 1]};
    Features donors;
    out->count++;
    TRY(sample_features(&job->donors, (Sample){rows, out->count}, arena, &donors, err));
    double *numbers = (double *)donors.numbers[number];
    numbers[0] = moments.min;
    numbers[1] = moments.max;
    job->donors = donors;
    for (uint32_t i = 0; i < out->count; i++) {
        job->donor_rows[i] = i;
        out->numbers[i] = numbers[i];
    }
    return true;
}

/* Takes evenly spaced quantiles of the distinct values, or all if there are few. Quantiles of the
 * rows would all be 0 in a column that is mostly 0. */
static bool choose_numbers(DependenceJob *job, size_t number, size_t max_count, Arena *arena,
                           Dependence *out, Error *err)
{
    const Layout *layout = job->donors.layout;
    const double *numbers = job->donors.numbers[number];
    size_t rows = job->donors.rows, present = moments_of(numbers, rows).count, distinct = 0;
    uint32_t *order;
    TRY(ARENA_NEW(arena, order, rows, err) && sort_order(numbers, rows, order, err));
    for (size_t i = 0; i < present; i++)
        if (distinct == 0 || numbers[order[i]] != numbers[order[distinct - 1]])
            order[distinct++] = order[i];
    size_t steps = MIN(distinct, max_count);
    for (size_t step = 0; step < steps + (present < rows); step++) {
        uint32_t row = order[step < steps ? (2 * step + 1) * distinct / (2 * steps) : present];
        job->donor_rows[out->count] = row;
        out->numbers[out->count++] = numbers[row];
    }
    return distinct != 1 || layout->is_date[number] || layout->moments[number].deviation == 0 ||
           use_extremes(job, number, arena, out, err);
}

/* Takes the commonest levels first. */
static bool choose_levels(DependenceJob *job, size_t category, Arena *arena, Dependence *out,
                          Error *err)
{
    const Layout *layout = job->donors.layout;
    size_t n_levels = layout_levels(layout, category);
    double *rarity;
    uint32_t *order;
    const uint32_t **codes;
    TRY(ARENA_NEW(arena, rarity, n_levels, err) && ARENA_NEW(arena, order, n_levels, err));
    for (size_t row = 0; row < job->donors.rows; row++)
        if (job->donors.codes[category][row] != NO_CODE)
            rarity[job->donors.codes[category][row]]--;
    TRY(sort_order(rarity, n_levels, order, err));

    TRY(ARENA_NEW(arena, codes, layout->n_categories, err));
    memcpy(codes, job->donors.codes, layout->n_categories * sizeof *codes);
    codes[category] = order;
    job->donors.codes = codes;
    out->has_levels = true;
    out->count = MIN(n_levels, MAX_DEPENDENCE_POINTS);
    for (uint32_t i = 0; i < out->count; i++) {
        job->donor_rows[i] = i;
        out->levels[i] = layout->values[layout->level_starts[category] + order[i]];
    }
    return true;
}

static bool choose_values(DependenceJob *job, size_t max_numbers, Arena *arena, Dependence *out,
                          Error *err)
{
    const Layout *layout = job->donors.layout;
    size_t category;
    for (size_t j = 0; j < layout->n_numbers; j++)
        if (layout->source_of[j] == job->column)
            return choose_numbers(job, j, max_numbers, arena, out, err);
    const char *name = layout->sources.items[job->column];
    return !encoder_find_category(job->model->pipeline.encoder, name, &category) ||
           choose_levels(job, category, arena, out, err);
}

static bool average_at(void *context, size_t point, size_t lane G_GNUC_UNUSED, Error *err)
{
    const DependenceJob *job = context;
    size_t outputs = model_estimator(job->model)->outputs, rows = job->x.rows;
    g_auto(Prediction) prediction = {0};
    uint32_t *donor_rows;
    TRY(ARENA_NEW(&prediction.arena, donor_rows, rows, err));
    for (size_t row = 0; row < rows; row++)
        donor_rows[row] = job->donor_rows[point];
    TRY(features_replace_column(&job->x, job->column, &job->donors, donor_rows, &prediction.arena,
                                &prediction.x, err));
    TRY(pipeline_predict(&job->model->pipeline, &prediction.x, (Progress){0}, &prediction, err));
    for (size_t i = 0; i < rows * outputs; i++)
        job->means[point * outputs + i % outputs] += prediction.outputs.values[i] / (double)rows;
    return true;
}

static uint32_t class_moved_most(const double *means, size_t count, size_t outputs)
{
    uint32_t best = 0;
    double widest = 0;
    for (uint32_t c = 0; c < outputs; c++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t point = 0; point < count; point++) {
            low = fmin(low, means[point * outputs + c]);
            high = fmax(high, means[point * outputs + c]);
        }
        best = high - low > widest ? c : best;
        widest = fmax(widest, high - low);
    }
    return best;
}

bool dependence_of(const Model *model, size_t column, uint32_t class, DependenceGrid grid,
                   Dependence *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t outputs = model_estimator(model)->outputs;
    DependenceJob job = {model, column, .donors = model->background};
    Sample sample;
    *out = (Dependence){0};
    TRY(sample_evenly(model->background.rows, grid.rows, &arena, &sample, err) &&
        sample_features(&model->background, sample, &arena, &job.x, err));
    TRY(choose_values(&job, grid.numbers, &arena, out, err));
    TRY(ARENA_NEW(&arena, job.means, out->count * outputs, err));
    TRY(parallel_for(out->count, average_at, &job, err));

    out->class = class == NO_CODE ? class_moved_most(job.means, out->count, outputs) : class;
    for (size_t point = 0; point < out->count; point++) {
        const double *means = job.means + point * outputs;
        out->means[point] =
            model->classes.names.count > 0 ? class_output(means, outputs, out->class) : means[0];
    }
    return true;
}

bool inspection_begin(const Model *model, const char *call, const char *class_name, uint32_t *class,
                      Error *err)
{
    if (!model_target(model))
        return fail(err, ERR_INVALID, NULL,
                    "a model of %s has no target, so it has no /%s; GET the model for its details",
                    model_algorithm(model)->name, call);
    TRY(model_check_trained(model, call, err));
    if (!model->has_background)
        return fail(err, ERR_INVALID, NULL,
                    "this version was trained by a release that kept nothing for /%s; train it "
                    "again",
                    call);
    return classes_choose(&model->classes, class_name, class, err);
}

size_t model_inspection_cost(const Model *model, size_t columns)
{
    size_t predictions = full_grid.numbers * model->background.rows;
    return saturating_mul(MIN(columns, schema_names(model_schema(model)).count) * predictions,
                          model_estimator(model)->row_cost);
}

static void write_points(const Dependence *dependence, bool has_dates, Writer *out)
{
    write_array(out, "points");
    for (size_t point = 0; point < dependence->count; point++) {
        char date[DATE_TEXT_SIZE];
        double number = dependence->numbers[point];
        write_object(out, NULL);
        if (dependence->has_levels)
            write_string(out, "value", dependence->levels[point]);
        else if (has_dates && !isnan(number))
            write_text(out, "value", (Text){date, date_format_days(number, date)});
        else
            write_number(out, "value", number);
        write_number(out, "prediction", dependence->means[point]);
        write_end(out);
    }
    write_end(out);
}

bool model_write_dependence(const Model *model, const char *feature, const char *class_name,
                            Writer *out, Error *err)
{
    static const char *const averaged[] = {[VALUES_TARGET] = "target",
                                           [VALUES_PROBABILITIES] = "probability",
                                           [VALUES_SCORES] = "score"};
    const Schema *schema = model_schema(model);
    uint32_t class;
    size_t column;
    TRY(inspection_begin(model, "dependence", class_name, &class, err));
    if (!feature)
        return fail(err, ERR_INVALID, "feature", "name a column to follow, as in ?feature=%s",
                    schema_names(schema).items[0]);
    TRY(schema_find(schema, feature, "feature", &column, err));
    ColumnType type = schema_type(schema, column);
    if (type == COLUMN_TEXT)
        return fail(err, ERR_INVALID, "feature",
                    "\"%s\" is text, which has no values to follow; use /explain on some rows",
                    schema_names(schema).items[column]);
    Dependence dependence;
    TRY(dependence_of(model, column, class, full_grid, &dependence, err));
    write_string(out, "feature", schema_names(schema).items[column]);
    write_string(out, "type", column_type_names[type]);
    write_string(out, "averages", averaged[model_estimator(model)->value_kind]);
    if (model->classes.names.count > 0)
        write_class(out, "class", &model->classes, dependence.class);
    write_points(&dependence, type == COLUMN_DATE, out);
    return true;
}
