/* Ranks the candidates that have run, and corrects the winner's score for selection bias. */
#pragma once

#include "cross_validation.h"
#include "metric_choice.h"

typedef struct {
    ScoringMetric metric;
    Scores *each;   /* each candidate's scores; all NaN if it failed */
    double *values; /* the value by which each was ranked */
    size_t *order;  /* best first; ties go to the earlier candidate */
    Scores winner;  /* corrected for selection bias */
} Leaderboard;

/* Fails if every candidate failed, or if the metric is undefined for all. */
bool leaderboard_of(const Candidates *candidates, const CrossValidation *validation,
                    MetricChoice metrics, uint64_t seed, Progress progress, Arena *arena,
                    Leaderboard *out, Error *err);

/* Writes the members `scoring` and `leaderboard`. */
void write_leaderboard(Writer *out, const Candidates *candidates, const Leaderboard *leaderboard);
