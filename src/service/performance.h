/* The part of performance.c that recent_scores.c uses, and the state of the latter. */
#pragma once

#include "fitd/service/performance.h"

/* Fails with ERR_NOT_FOUND unless the model has a target and its log is on. */
bool performance_score_recent(Service *service, const char *model, RealScore *out, Error *err);

typedef struct RecentScores RecentScores;

RecentScores *recent_scores_new(void);

/* Ends the thread. The scores may then still be expired, but not listed. */
void recent_scores_stop(RecentScores *scores);
void recent_scores_free(RecentScores *scores);
