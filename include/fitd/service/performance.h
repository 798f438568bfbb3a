/* How right a model's served predictions were, read from its log. */
#pragma once

#include "fitd/model/performance.h"
#include "fitd/service/service.h"
#include "fitd/table/where.h"

/* Writes what performance_write does, for the logged rows that `where` selects. */
bool performance_write_log(Service *service, const char *model, const Where *where, Names by,
                           Writer *out, Error *err);

/* A model's score on its recent outcomes. */
typedef struct {
    const char *model;
    RealScore score; /* `metric` is NULL if there are no outcomes */
} RecentScore;

/* Copies the latest scores of the models whose log is on. If they are due, it has a background
 * thread find them again, and waits a moment for that. The list ends with a NULL model. */
bool recent_scores_list(Service *service, Arena *arena, const RecentScore **out, Error *err);

/* Makes the scores due, as after outcomes have arrived. */
void recent_scores_expire(Service *service);
