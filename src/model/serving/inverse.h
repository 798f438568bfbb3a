/* Maps projections back to rows in the table's units, each category as its likeliest level. */
#pragma once

#include "outputs.h"

typedef struct {
    const Model *model;
    Names columns;
    double *projection, *features;
} Inverter;

bool inverter_init(Inverter *inverter, const Model *model, Arena *arena, Error *err);

/* Maps one row of a table that begins with the columns of model_projection_schema. */
void inverter_map(Inverter *inverter, const Table *projections, size_t row);

/* A cell of the row that was last mapped. */
OutputValue inverter_get(const Inverter *inverter, size_t column);
