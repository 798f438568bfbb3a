/* The properties of any model that loads. */
#pragma once

#include "fitd/model/model.h"

/* It can be described and can answer queries. If it can read the rows, it serves them. */
void check_model(const Model *model, const char *rows);
