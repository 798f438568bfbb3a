/* Picks the best of the candidates that have run, and says how good it is without flattery. */
#pragma once

#include "metric_choice.h"

typedef struct {
    Metric metric;
    Scores *each;   /* as validation found them; all NAN for one that failed */
    double *values; /* what each was ranked by */
    size_t *order;  /* best first; of equals, the earlier candidate */
    Scores winner;  /* corrected for the luck of having been picked */
} Leaderboard;

/* Fails if every candidate failed, or if the measure is undefined for all. */
bool leaderboard_of(const Candidates *candidates, MetricChoice metrics, uint64_t seed,
                    Progress progress, Arena *arena, Leaderboard *out, Error *err);

/* The members `scoring` and `leaderboard`. */
void write_leaderboard(Writer *out, const Candidates *candidates, const Leaderboard *leaderboard);
