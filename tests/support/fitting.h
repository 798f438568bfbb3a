/* Trains and queries models within the test's process. Results last until the test ends.
 * An error fails the test, except in try_fit and try_plan. JSON is written with ' for ". */
#pragma once

#include "fitd/model/predict.h"
#include "fitd/model/train.h"
#include "test.h"

/* Reads a table from CSV or JSON. */
const Table *table_from(const char *body);

/* Makes the columns x0, x1... from the row-major matrix x, and the column y unless y is NULL. */
const Table *table_from_matrix(const double *x, size_t rows, size_t columns, const double *y);

/* `request` is a training request, such as "{'algorithm':'pca','params':{'n_components':2}}". */
Model *fit(const Table *table, const char *request);
bool try_fit(const Table *table, const char *request, Progress progress, Model **out, Error *err);

/* Trains a new version of a model whose live version is `live`, and compares the two. */
Model *retrain(const Model *live, const Table *table, const char *request, Comparison *comparison);

const cJSON *document_of(const Model *model);
const cJSON *plots_of(const Model *model);
const Prediction *predict(const Model *model, const Table *table);

/* Predicting the rows must be refused as invalid, with these words in the message. */
void assert_unpredictable(const Model *model, const char *rows, const char *words);

/* The reply to /explain. `class_name` may be NULL. */
const cJSON *explained(const Model *model, const Table *table, const char *class_name);

/* The answer to one of the algorithm's queries. A plain-text answer is the member `text`. */
const cJSON *ask(const Model *model, const char *name, const char *params);

/* The model's stored form, and a copy of the model that is loaded from that form. */
Text stored_form(const Model *model);
Model *reloaded(const Model *model);

/* A sink that appends to a new byte array, and a source that reads from bytes in memory. */
Sink memory_sink(GByteArray **bytes);
Source memory_source(Text bytes);

/* The caller frees the training. */
Training *plan_training(const Table *table, const char *request);
bool try_plan(const Table *table, const char *request, Training **out, Error *err);

/* Writes the members of a call's JSON reply, for a table that has the call's columns. */
void write_results(const Model *model, ModelCall call, const Table *table, const char *class_name,
                   Writer *json);
