/* The settings that a request asks to have tried: its own, each point of its search, or for `auto`
 * a few of each algorithm that suits the task and the size of the table. */
#pragma once

#include "model/pipeline.h"
#include "validate.h"

enum { MAX_CANDIDATES = 256 };

typedef struct {
    size_t count;           /* at least one */
    Trial *trials;          /* planned, and yet to run; their recipes name one algorithm */
    const cJSON **settings; /* of each, the parameters that set it apart */
} Candidates;

/* Plans each one, by encoding the examples into `pipeline` and `encoded`, which keep the last
 * features made. A setting that the request spelt out is refused if it cannot run. One that `auto`
 * thought of is skipped instead, with a warning. */
bool candidates_list(const Recipe *recipe, const Examples *examples, const Splits *splits,
                     Pipeline *pipeline, EncodedProblem *encoded, Arena *arena, Candidates *out,
                     Warnings *warnings, Error *err);
