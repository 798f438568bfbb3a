/* The settings that a request asks to have tried: its own, each point of its search, or for `auto`
 * a few of each algorithm that suits the task and the size of the table. */
#pragma once

#include "model/pipeline.h"
#include "validate.h"

enum { MAX_CANDIDATES = 256 };

typedef struct {
    size_t count;           /* at least one */
    Trial *trials;          /* planned but not run; each recipe names a real algorithm */
    const cJSON **settings; /* for each trial, the parameters that were varied */
} Candidates;

/* Lists and plans the candidates. Planning encodes the examples into `pipeline` and `encoded`,
 * which keep the last features that were made. If a setting cannot run, that is an error when the
 * request named it, and a warning when `auto` chose it. */
bool candidates_list(const Recipe *recipe, const Examples *examples, const Splits *splits,
                     Pipeline *pipeline, EncodedProblem *encoded, Arena *arena, Candidates *out,
                     Warnings *warnings, Error *err);
