/* Chooses the features: identifiers are left out, and codes become categories. */
#pragma once

#include "examples.h"
#include "roles.h"

/* Sets the `kinds` and `features` of examples that have their table and any y. */
bool features_choose(const Recipe *recipe, ColumnRoles roles, Examples *examples,
                     Warnings *warnings, Error *err);
