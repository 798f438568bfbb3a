/* Keeps the log's column names apart. Columns are found in any letter case, so a dictionary of
 * taken names holds them folded. */
#pragma once

#include "fitd/model/log_columns.h"

#define OWN_PREFIX "log_"
#define INPUT_PREFIX "input_"

bool names_taken_add(Dictionary *taken, Names names, Error *err);
bool name_is_taken(const Dictionary *taken, const char *name);

/* The name, with the prefix as often as it takes to make it free. NULL on failure. */
const char *name_avoiding(const Dictionary *taken, const char *prefix, const char *name,
                          Arena *arena, Error *err);

/* The features, and any target after them. */
const Schema *log_inputs(const Model *model);

/* Adds the key and, unless the model is NULL, its inputs. */
bool log_add_input_names(const LogSetting *setting, const Model *model, Dictionary *taken,
                         Error *err);
