/* Decides the task of a request, from its algorithm and its target's values. */
#pragma once

#include "fitd/model/train.h"
#include "roles.h"

/* `guessed` is set where the target is whole numbers that could be either classes or counts. */
bool task_choose(const Recipe *recipe, const Table *table, const ColumnRoles *roles,
                 LiveTarget live, Task *out, bool *guessed, Warnings *warnings, Error *err);
