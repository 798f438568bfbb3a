/* A trained model: an encoder, an estimator and the report of its training. It is immutable but for
 * drift.h's counts, is reference-counted, and knows neither its name nor its version. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/table/schema.h"

typedef struct Model Model;

Model *model_ref(Model *model);
void model_unref(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_unref)

const Algorithm *model_algorithm(const Model *model);
Task model_task(const Model *model);

/* For its classes, row cost and queries. */
const Estimator *model_estimator(const Model *model);

/* NULL if the task has none. */
const char *model_target(const Model *model);

/* The feature columns, as rows must be read for it. */
const Schema *model_schema(const Model *model);

/* The classes as numbers, if they came from a number column; else NULL. */
const double *model_class_numbers(const Model *model);

/* Whether the classes came as JSON's false and true. */
bool model_has_boolean_classes(const Model *model);

/* The list of them, as numbers, booleans or strings. */
void model_write_classes(const Model *model, Writer *out, const char *key);

/* For each feature column, the categories that training saw, or NULL if it has none. */
bool model_known_levels(const Model *model, Arena *arena, const Dictionary *const **out,
                        Error *err);

/* About the memory that it occupies. */
size_t model_bytes(const Model *model);

/* Members of the model document, into an open object. The summary is the few that a list shows:
 * algorithm, task, target, dataset, rows, created and any score. The document is all but name and
 * version. */
void model_write_summary(const Model *model, Writer *out);
bool model_write_document(const Model *model, Writer *out, Error *err);

/* A page of a list or object in the document's `details`, as excerpt_write_page gives it. */
bool model_write_details(const Model *model, const char *path, size_t offset, size_t limit,
                         Writer *out, Error *err);

/* Loading verifies the checksums, and that the parts agree with one another. */
bool model_save(const Model *model, Sink sink, Error *err);
bool model_load(Source source, Model **out, Error *err);
