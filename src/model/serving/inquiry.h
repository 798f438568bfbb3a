/* The explanations of a table's rows, as cells: any class, the base, each column's contribution
 * and the output. */
#pragma once

#include "outputs.h"

typedef struct Inquiry Inquiry;

/* Explains every row. The inquiry lives in the arena, and borrows the model and the table. */
bool inquiry_open(const Model *model, const Table *table, const char *class_name, Arena *arena,
                  Inquiry **out, Warnings *warnings, Error *err);

/* What the output is, such as "log_odds". */
const char *inquiry_quantity(const Inquiry *inquiry);

bool inquiry_name_columns(const Inquiry *inquiry, Arena *arena, Names *out, Error *err);
Datum inquiry_get(const Inquiry *inquiry, size_t row, size_t column);
