#include "cross_validation.h"

bool cross_validation_open(const Examples *examples, Splits splits, Arena *arena,
                           CrossValidation *out, Error *err)
{
    *out = (CrossValidation){.splits = splits};
    const ScoredRows *scored = &out->scored;
    TRY(scored_rows_of(examples, &splits, arena, &out->scored, err));
    for (size_t split = 0; split < splits.count; split++)
        if (scored->starts[split] == scored->starts[split + 1])
            out->splits.count = 0;
    if (!is_validated(out))
        return true;
    if (splits.groups.of_row)
        TRY(out->groups = arena_gather(arena, splits.groups.of_row, sizeof *out->groups,
                                       scored->rows, scored->truth.rows, err));
    return baseline_of(examples, &splits, scored, arena, &out->baseline, err) &&
           baseline_scores_of(&out->baseline, &out->baseline_scores, err);
}

bool cross_validation_adopt(CrossValidation *validation, const Trial *trial, Error *err)
{
    if (trial->failure) {
        validation->splits.count = 0;
        return true;
    }
    validation->held_out = trial->held_out;
    return scores_of(&trial->held_out, true, &validation->scores, err);
}

bool gain_over_baseline(const CrossValidation *validation, ScoringMetric metric, Progress progress,
                        Difference *out, Error *err)
{
    Scores errors;
    TRY(standard_errors(&validation->held_out, &validation->baseline, validation->groups, progress,
                        &errors, err));
    *out = (Difference){metric, validation->scores.of[metric],
                        validation->baseline_scores.of[metric], errors.of[metric]};
    return true;
}

bool score_errors(const CrossValidation *validation, Progress progress, Scores *out, Error *err)
{
    enum { RUNS = 10 }; /* errors at neighbouring times are correlated */
    g_auto(Arena) arena = {0};
    const LabelledPredictions *predictions = &validation->held_out;
    uint32_t *run_of_row;
    if (!predictions->by_time)
        return standard_errors(predictions, NULL, validation->groups, progress, out, err);
    TRY(ARENA_NEW(&arena, run_of_row, predictions->rows, err));
    for (size_t row = 0; row < predictions->rows; row++)
        run_of_row[row] = (uint32_t)(row * RUNS / predictions->rows);
    return standard_errors(predictions, NULL, run_of_row, progress, out, err);
}

bool scored_positions(const CrossValidation *validation, size_t rows, Arena *arena, uint32_t **out,
                      Error *err)
{
    TRY(ARENA_NEW(arena, *out, rows, err));
    memset(*out, 0xFF, rows * sizeof **out);
    for (uint32_t position = 0; is_validated(validation) && position < validation->held_out.rows;
         position++)
        (*out)[validation->scored.rows[position]] = position;
    return true;
}

bool scores_clearly_worse(const CrossValidation *validation, const CrossValidation *reference,
                          size_t rows, ScoringMetric metric, Progress progress, bool *out,
                          Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *positions, *own_positions, *reference_positions, *groups = NULL;
    size_t count = 0;
    *out = false;
    if (!is_validated(validation))
        return true;
    TRY(scored_positions(reference, rows, &arena, &positions, err));
    TRY(ARENA_NEW(&arena, own_positions, validation->held_out.rows, err));
    TRY(ARENA_NEW(&arena, reference_positions, validation->held_out.rows, err));
    for (uint32_t position = 0; position < validation->held_out.rows; position++) {
        own_positions[count] = position;
        reference_positions[count] = positions[validation->scored.rows[position]];
        count += reference_positions[count] != NO_CODE;
    }
    if (count == 0)
        return true;

    LabelledPredictions predictions, other;
    Difference difference;
    TRY(predictions_pair(&validation->held_out, own_positions, &reference->held_out,
                         reference_positions, count, &arena, &predictions, &other, err));
    if (validation->groups)
        TRY(groups = arena_gather(&arena, validation->groups, sizeof *groups, own_positions, count,
                                  err));
    TRY(difference_of(&predictions, &other, groups, metric, progress, &difference, err));
    *out = is_clearly_worse(difference, reference->baseline_scores.of[metric]);
    return true;
}
