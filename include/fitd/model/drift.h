/* Compares the rows that a model is sent, and what it predicts for them, with its training.
 *
 * Rows are counted in the bins of the training histograms: those of each feature, and then those of
 * the prediction. A model holds only the counts that nobody has taken yet. Keeping them is the
 * service's work. */
#pragma once

#include "fitd/model/predict.h"

enum { DRIFT_MIN_ROWS = 100 };

/* {0} holds no rows. Either part may be empty. */
typedef struct {
    size_t bins;   /* of all the columns together */
    Buffer total;  /* a uint64_t for each bin */
    Buffer window; /* the latest rows in buckets, oldest first: a uint32_t for each bin of each */
} DriftCounts;

void drift_counts_clear(DriftCounts *counts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DriftCounts, drift_counts_clear)

/* Each adds one part of `from`. The window drops its oldest buckets to keep its size. */
bool drift_add_total(DriftCounts *to, const DriftCounts *from, Error *err);
bool drift_add_window(DriftCounts *to, const DriftCounts *from, Error *err);

/* The stored form, which is a bundle. `out` must be {0}. */
bool drift_counts_save(const DriftCounts *counts, Buffer *out, Error *err);
bool drift_counts_load(Source source, DriftCounts *out, Error *err);

/* What a model counts its rows into. It is reference-counted, so that the counts can outlive the
 * model. Any thread may use it. */
typedef struct DriftCounter DriftCounter;

/* NULL unless the model predicts or transforms rows. The reference is the model's. */
DriftCounter *model_drift_counter(const Model *model);

/* Fails for a model that has no counter. */
bool model_check_drift(const Model *model, Error *err);

DriftCounter *drift_counter_ref(DriftCounter *counter);
void drift_counter_unref(DriftCounter *counter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DriftCounter, drift_counter_unref)

/* Has `notify` called by the first prediction that is counted after each take. Call this before the
 * model serves. The counter frees `context` with g_free. */
void drift_counter_watch(DriftCounter *counter, void (*notify)(void *context), void *context);

/* Moves the counts to `out`, which must be {0}. `day` receives the day on which they began, from
 * 1970 in UTC. After a failure the counter still has them. */
bool drift_counter_take(DriftCounter *counter, DriftCounts *out, int64_t *day, Error *err);

/* Whether the counts are empty, or have this counter's bins. */
bool drift_counts_fit(const DriftCounts *counts, const DriftCounter *counter);

/* Counts the rows of a table that begins with the columns of model_schema. If `prediction` is NULL
 * or lacks some of those rows, a small sample of them is predicted here. */
void model_observe(const Model *model, const Table *table, const Prediction *prediction);

/* Sets the total of `out` to the counts of all of a table's rows, and records nothing. */
bool model_count_table(const Model *model, const Table *table, DriftCounts *out, Warnings *warnings,
                       Error *err);

/* The next two judge the total, or the window if there is no total. The counts must fit. */
typedef struct {
    int64_t rows, drifted_features;
    double max_psi;        /* of a feature; NaN on too few rows */
    double prediction_psi; /* NaN on too few rows, or with nothing to compare with */
    bool prediction_drifted;
} DriftSummary;

DriftSummary drift_summarise(const DriftCounter *counter, const DriftCounts *counts);

/* Writes the members `rows`, `features` and `prediction`, and returns the first. */
uint64_t model_write_drift(const Model *model, const DriftCounts *counts, Writer *out);
