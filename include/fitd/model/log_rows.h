/* Turns what a version serves into rows of its log; log_columns.h lists their columns. */
#pragma once

#include "fitd/model/log_columns.h"
#include "fitd/model/results.h"

/* The columns that one kind of call to one version fills. It is immutable and reference-counted,
 * and outlives the model without keeping it in memory. */
typedef struct LogLayout LogLayout;

typedef struct {
    const Model *model;
    ModelCall call; /* CALL_PREDICT or CALL_TRANSFORM */
    bool has_coverage;
} LoggedCall;

/* The usual call of a model: a prediction, or else a projection. */
LoggedCall logged_call_of(const Model *model);

bool log_layout_new(const LogSetting *setting, LoggedCall call, LogLayout **out, Error *err);
LogLayout *log_layout_ref(LogLayout *layout);
void log_layout_unref(LogLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogLayout, log_layout_unref)

/* Whether the layout was made for such a call to this very model. */
bool log_layout_fits(const LogLayout *layout, LoggedCall call);

/* The columns, as a table of no rows. */
const Table *log_layout_headings(const LogLayout *layout);

/* The columns that are not features. */
Names log_layout_not_features(const LogLayout *layout);

/* The key columns that are not features, as a schema_of_optional; NULL if there are none. */
const Schema *log_layout_extra_keys(const LogLayout *layout);

/* What the rows of one request share. */
typedef struct {
    const Model *model;
    int64_t version;
    double time;
    const char *caller; /* or NULL */
    const char *request_id;
    const Table *extra_keys; /* by position; NULL if they could not be read */
} LogRequest;

/* Packs one served row, as packed.h describes. `is_first` says that no row of this request is just
 * above it. */
bool log_pack_row(const LogLayout *layout, const LogRequest *request, const ServedRows *served,
                  size_t row, bool is_first, Buffer *cells, Error *err);

/* Packs a cell of a key column. A whole number gets one spelling, so that 7, "7" and 7.0 match,
 * while 007 stays as it is. */
bool log_pack_key(Buffer *cells, const Column *column, size_t row, Error *err);

/* Warns of rows that lack a value in a key column. `features` holds the request's good rows, and
 * `faults` its others. */
void log_warn_of_missing_keys(const LogLayout *layout, const LogRequest *request,
                              const Table *features, const RowFaults *faults, Warnings *warnings);
