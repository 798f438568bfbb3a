/* Trains and queries models within the test's process. What these return lasts until the test
 * ends, and any failure but try_fit's fails the test. JSON is written with ' for ". */
#pragma once

#include "fitd/model/predict.h"
#include "fitd/model/train.h"
#include "test.h"

/* CSV or JSON. */
const Table *table_from(const char *body);

/* Row-major x as the columns x0, x1..., then y as the column y unless it is NULL. */
const Table *table_from_matrix(const double *x, size_t rows, size_t columns, const double *y);

/* `request` is a training request, such as "{'algorithm':'pca','params':{'n_components':2}}". */
Model *fit(const Table *table, const char *request);
bool try_fit(const Table *table, const char *request, Progress progress, Model **out, Error *err);

/* The same for a model whose live version is `live`. */
Model *retrain(const Model *live, const Table *table, const char *request, Comparison *comparison);

const cJSON *document_of(const Model *model);
const cJSON *plots_of(const Model *model);
const Prediction *predict(const Model *model, const Table *table);

/* Predicting the rows must be refused as invalid, with these words in the message. */
void assert_unpredictable(const Model *model, const char *rows, const char *words);

/* The reply to /explain. `class_name` may be NULL. */
const cJSON *explained(const Model *model, const Table *table, const char *class_name);

/* The answer to one of the algorithm's queries; one in text comes as the member `text`. */
const cJSON *ask(const Model *model, const char *name, const char *params);

/* The model's stored form, and the model after a trip through it. */
Text stored_form(const Model *model);
Model *reloaded(const Model *model);

/* Streams in memory. */
Sink memory_sink(GByteArray **bytes);
Source memory_source(Text bytes);
