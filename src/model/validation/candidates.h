/* The settings that a request asks to have tried: its own, each point of its search, or for `auto`
 * a few of each algorithm that suits the task and the size of the table. */
#pragma once

#include "validate.h"

enum { MAX_CANDIDATES = 256 };

typedef struct {
    size_t count;           /* at least one */
    Trial *trials;          /* planned, and yet to run; their recipes name one algorithm */
    const cJSON **settings; /* of each, the parameters that set it apart */
} Candidates;

/* Refuses a setting that the request spelt out and that cannot run. Those that `auto` thought of
 * are skipped instead, with a warning. */
bool candidates_list(const Recipe *recipe, const Examples *examples, const Splits *splits,
                     Arena *arena, Candidates *out, Warnings *warnings, Error *err);

/* The recipe with other keys, and the members of `settings` replacing those of its `params`. It
 * belongs to the arena. */
bool recipe_vary(RecipeKeys keys, const cJSON *settings, Arena *arena, const Recipe **out,
                 Error *err);
