#include "fitd/api/api.h"

#include "handlers.h"

const HttpRoute api_routes[] = {
    {"POST", "/v1/models/{ref}/predict", post_predict, .in_place = true,
     .summary = "Predict for each row of a table."},
    {"POST", "/v1/models/{ref}/transform", post_transform, .in_place = true,
     .summary = "Project each row of a table."},
    {"POST", "/v1/models/{ref}/inverse_transform", post_inverse_transform, .in_place = true,
     .summary = "Map projections back to rows."},
    {"POST", "/v1/models/{ref}/explain", post_explain, .in_place = true,
     .summary = "Say how much each column contributes to each row's prediction."},
    {"POST", "/v1/models/{ref}/evaluate", post_evaluate, .in_place = true,
     .summary = "Score a model on a labelled table."},
    {"GET", "/v1/models/{ref}/drift", get_drift,
     .summary = "Compare recently served rows with the training rows."},

    {"GET", "/healthz", get_health, .in_place = true, .summary = "Check that the daemon is up."},
    {"GET", "/v1/algorithms", list_algorithms,
     .summary = "List the algorithms and their parameters."},

    {"GET", "/v1/datasets", list_datasets, .summary = "List the data sets."},
    {"PUT", "/v1/datasets/{name}", put_dataset, .summary = "Upload or replace a data set."},
    {"GET", "/v1/datasets/{name}", get_dataset, .summary = "Describe a data set's columns."},
    {"DELETE", "/v1/datasets/{name}", delete_dataset, .summary = "Delete a data set."},
    {"GET", "/v1/datasets/{name}/rows", get_dataset_rows, .summary = "Read a data set's rows."},
    {"POST", "/v1/datasets/{name}/rows", post_dataset_rows,
     .summary = "Append rows to a data set."},

    {"POST", "/v1/models/{name}/train", post_train, .summary = "Train a new version of a model."},
    {"GET", "/v1/jobs", list_jobs, .summary = "List the training jobs, newest first."},
    {"GET", "/v1/jobs/{id}", get_job, .summary = "Look at a job, or wait for it to end."},
    {"POST", "/v1/jobs/{id}/cancel", cancel_job, .summary = "Cancel a job."},

    {"GET", "/v1/models", list_models, .summary = "List the models."},
    {"GET", "/v1/models/{ref}", get_model, .summary = "Describe a version of a model."},
    {"DELETE", "/v1/models/{ref}", delete_model, .summary = "Delete a model, or one version."},
    {"GET", "/v1/models/{name}/versions", list_versions,
     .summary = "List a model's versions and aliases."},
    {"PUT", "/v1/models/{name}/aliases/{alias}", put_alias,
     .summary = "Point an alias at a version."},
    {"DELETE", "/v1/models/{name}/aliases/{alias}", delete_alias,
     .summary = "Remove an alias, or let live follow new versions again."},

    /* Last, as they match any call on a model. */
    {"GET", "/v1/models/{ref}/{query}", get_query,
     .summary = "Ask a question that the model's algorithm answers, such as rules."},
    {"POST", "/v1/models/{ref}/{query}", post_query,
     .summary = "Ask a question that takes a body, such as recommend."},
    {0},
};
