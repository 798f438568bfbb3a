/* A trained model: an encoder, an estimator and the report of its training. It is
 * reference-counted, and immutable except for the counter in drift.h. It knows neither its name nor
 * its version. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/table/schema.h"

typedef struct Model Model;

Model *model_ref(Model *model);
void model_unref(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_unref)

const Algorithm *model_algorithm(const Model *model);
Task model_task(const Model *model);

/* The estimator gives the classes and the cost of a row, and answers queries. */
const Estimator *model_estimator(const Model *model);

/* The name of the target column, or NULL if the task has none. */
const char *model_target(const Model *model);

/* The schema of the feature columns, in which rows must be read for the model. */
const Schema *model_schema(const Model *model);

/* The classes as numbers, if they came from a number column; else NULL. */
const double *model_class_numbers(const Model *model);

/* Whether the classes came as JSON's false and true. */
bool model_has_boolean_classes(const Model *model);

/* Writes the list of classes, as numbers, booleans or strings. */
void model_write_classes(const Model *model, Writer *out, const char *key);

/* For each feature column, the categories that training saw, or NULL if it has none. */
bool model_known_levels(const Model *model, Arena *arena, const Dictionary *const **out,
                        Error *err);

/* Estimates the memory that the model occupies. */
size_t model_bytes(const Model *model);

/* Each writes members of the model document into an open object. The summary is what a list shows:
 * algorithm, task, target, dataset, rows, created and any score. The document has every member
 * except name and version. */
void model_write_summary(const Model *model, Writer *out);
bool model_write_document(const Model *model, Writer *out, Error *err);

/* Writes only the members of the document that a form needs to ask for a prediction and show it. */
bool model_write_form(const Model *model, Writer *out, Error *err);

/* The data set that it was trained on, or NULL if the table came with the request. */
const char *model_dataset(const Model *model);

/* Whether another library fitted it. It then knows nothing of its training rows. */
bool model_is_imported(const Model *model);

/* Fails if it is imported, and says that `what` needs the training rows. */
bool model_check_trained(const Model *model, const char *what, Error *err);

/* Writes a page of a list or object in the document's `details`, as excerpt_write_page gives it. */
bool model_write_details(const Model *model, const char *path, size_t offset, size_t limit,
                         Writer *out, Error *err);

/* Loading verifies the checksums, and that the parts agree with one another. */
bool model_save(const Model *model, Sink sink, Error *err);
bool model_load(Source source, Model **out, Error *err);

/* Saves a copy that has another threshold, and the scores that go with it. The threshold must be
 * one of those in the model's plots. */
bool model_save_with_threshold(const Model *model, double threshold, Sink sink, Error *err);

/* Appends an ONNX file that predicts as the model does, or fails if there can be none. */
bool model_write_onnx(const Model *model, Buffer *file, Error *err);
