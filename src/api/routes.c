/* The route table: each call's method, path, handler, scope and query parameters. */
#include "fitd/api/api.h"

#include "estimates.h"
#include "fitd/model/basket_evaluation.h"
#include "handlers.h"
#include "serving.h"

/* A call that sends rows to a model. With ?dataset= the reply reveals stored rows, so that
 * parameter needs the read scope. */
#define SERVING .runs_inline = true, .scope = HTTP_PREDICT, .read_parameter = "dataset"

/* A route's operationId and summary in /openapi.json. The JSON files in openapi/ describe its body
 * and its replies, under the same id. */
#define OPERATION(id, text) .operation = (id), .summary = (text)

const HttpRoute api_routes[] = {
    {"POST", "/v1/models/{ref}/predict", post_model_rows, SERVING,
     .params = {&predict_params, &read_params},
     OPERATION("predict", "Predict for each row of a table.")},
    {"POST", "/v1/models/{ref}/transform", post_model_rows, SERVING,
     .params = {&transform_params, &read_params},
     OPERATION("transform", "Project each row of a table.")},
    {"POST", "/v1/models/{ref}/inverse_transform", post_model_rows, SERVING,
     .params = {&transform_params, &read_params},
     OPERATION("inverseTransform", "Map projections back to rows.")},
    {"POST", "/v1/models/{ref}/explain", post_model_rows, SERVING,
     .params = {&explain_params, &read_params},
     OPERATION("explain", "Say how much each column contributes to each row's prediction.")},
    {"POST", "/v1/models/{ref}/evaluate", post_evaluate, SERVING,
     .params = {&evaluate_params, &read_params, &basket_evaluation_params},
     OPERATION("evaluate", "Score a model on a labelled table, or on held-out baskets.")},
    {"GET", "/v1/models/{ref}/drift", get_drift, .estimate = estimate_model, .scope = HTTP_READ,
     OPERATION("getDrift", "Compare recently served rows with the training rows.")},
    {"GET", "/v1/models/{ref}/plots", get_plots, .estimate = estimate_model, .scope = HTTP_READ,
     OPERATION("getPlots", "Get the numbers behind a model's pictures.")},
    {"GET", "/v1/models/{ref}/importance", get_inspection, .estimate = estimate_model,
     .scope = HTTP_READ, .params = {&importance_params},
     OPERATION("getImportance", "Rank the columns that drive a model.")},
    {"GET", "/v1/models/{ref}/dependence", get_inspection, .estimate = estimate_model,
     .scope = HTTP_READ, .params = {&dependence_params},
     OPERATION("getDependence", "Follow the average prediction along a column.")},

    {"GET", "/healthz", get_health, .runs_inline = true, .scope = HTTP_PUBLIC,
     OPERATION("getHealth", "Check that the daemon is up.")},
    {"GET", "/readyz", get_readiness, .runs_inline = true, .scope = HTTP_PUBLIC,
     OPERATION("getReadiness", "Check that the daemon is ready, and see a replica's lag.")},
    {"GET", "/metrics", get_metrics, .scope = HTTP_READ,
     OPERATION("getMetrics", "Read metrics for Prometheus.")},
    {"GET", "/v1/algorithms", list_algorithms, .scope = HTTP_READ, .params = {&page_params},
     OPERATION("listAlgorithms", "List the algorithms and the options of training and reading.")},

    {"GET", "/v1/datasets", list_datasets, .scope = HTTP_READ, .params = {&page_params},
     OPERATION("listDatasets", "List the data sets.")},
    {"PUT", "/v1/datasets/{name}", put_dataset, .estimate = estimate_dataset,
     .params = {&read_params}, OPERATION("putDataset", "Upload or replace a data set.")},
    {"GET", "/v1/datasets/{name}", get_dataset, .scope = HTTP_READ,
     OPERATION("getDataset", "Describe a data set's columns.")},
    {"DELETE", "/v1/datasets/{name}", delete_dataset, .estimate = estimate_dataset,
     OPERATION("deleteDataset", "Delete a data set.")},
    {"GET", "/v1/datasets/{name}/rows", get_dataset_rows, .estimate = estimate_dataset,
     .scope = HTTP_READ, .params = {&page_params}, OPERATION("getRows", "Read a data set's rows.")},
    {"GET", "/v1/datasets/{name}/histograms", get_dataset_histograms, .estimate = estimate_dataset,
     .scope = HTTP_READ, .params = {&page_params},
     OPERATION("getHistograms", "See how each column's values are spread.")},
    {"POST", "/v1/datasets/{name}/rows", post_dataset_rows, .estimate = estimate_dataset,
     .params = {&read_params}, OPERATION("appendRows", "Append rows to a data set.")},

    {"POST", "/v1/models/{name}/train", post_train, .estimate = estimate_training,
     .params = {&wait_params, &recipe_params, &read_params},
     OPERATION("train", "Train a new version of a model.")},
    {"GET", "/v1/jobs", list_jobs, .scope = HTTP_READ, .params = {&job_list_params},
     OPERATION("listJobs", "List the training jobs, newest first.")},
    {"GET", "/v1/jobs/{id}", get_job, .scope = HTTP_READ, .params = {&wait_params},
     OPERATION("getJob", "Look at a job, or wait for it to end.")},
    {"POST", "/v1/jobs/{id}/cancel", cancel_job, OPERATION("cancelJob", "Cancel a job.")},

    {"GET", "/v1/models", list_models, .scope = HTTP_READ, .params = {&page_params},
     OPERATION("listModels", "List the models.")},
    {"GET", "/v1/models/{ref}", get_model, .estimate = estimate_model, .scope = HTTP_READ,
     OPERATION("getModel", "Describe a version of a model.")},
    {"GET", "/v1/models/{ref}/details", get_details, .estimate = estimate_model, .scope = HTTP_READ,
     .params = {&details_params},
     OPERATION("getDetails", "Read a large member of a model's details, a page at a time.")},
    {"DELETE", "/v1/models/{ref}", delete_model, .estimate = estimate_whole_model,
     OPERATION("deleteModel", "Delete a model, or one version.")},
    {"GET", "/v1/models/{name}/versions", list_versions, .scope = HTTP_READ,
     .params = {&page_params}, OPERATION("listVersions", "List a model's versions and aliases.")},
    {"PUT", "/v1/models/{name}/aliases/{alias}", put_alias,
     OPERATION("putAlias", "Point an alias at a version.")},
    {"DELETE", "/v1/models/{name}/aliases/{alias}", delete_alias,
     OPERATION("deleteAlias", "Remove an alias, or let live follow new versions again.")},
    {"GET", "/v1/models/{ref}/export", get_export, .estimate = estimate_whole_model,
     .scope = HTTP_READ, OPERATION("exportModel", "Download a version as one file.")},
    {"POST", "/v1/models/{name}/import", post_import, .estimate = estimate_body,
     .params = {&import_params},
     OPERATION("importModel", "Add an exported file as a new version.")},

    {"GET", "/v1/models/{ref}/tree", answer_model_query, .estimate = estimate_whole_model,
     .scope = HTTP_READ, OPERATION("getTree", "Read a decision tree, or one tree of a forest.")},
    {"GET", "/v1/models/{ref}/rules", answer_model_query, .estimate = estimate_whole_model,
     .scope = HTTP_PREDICT, OPERATION("listRules", "List a model's association rules.")},
    {"GET", "/v1/models/{ref}/itemsets", answer_model_query, .estimate = estimate_whole_model,
     .scope = HTTP_PREDICT, OPERATION("listItemsets", "List a model's frequent itemsets.")},
    {"POST", "/v1/models/{ref}/recommend", answer_model_query, .estimate = estimate_carts,
     .scope = HTTP_PREDICT, OPERATION("recommend", "Recommend items for a cart, or for many.")},

    {"GET", "/openapi.json", get_openapi, .scope = HTTP_PUBLIC,
     OPERATION("getOpenApi", "Get this API's description, in OpenAPI 3.1.")},
    {"GET", "/", get_console, .runs_inline = true, .scope = HTTP_PUBLIC,
     OPERATION("getConsole", "Open the web console.")},
    {"GET", "/console/{file}", get_console, .runs_inline = true, .scope = HTTP_PUBLIC},
    {"GET", "/console/{folder}/{file}", get_console, .runs_inline = true, .scope = HTTP_PUBLIC},

    {"POST", "/v2/models/{name}/infer", post_infer, .runs_inline = true, .scope = HTTP_PREDICT,
     .params = {&infer_params, &read_params},
     OPERATION("infer", "Predict for tensors with the live version.")},
    {"POST", "/v2/models/{name}/versions/{version}/infer", post_infer, .runs_inline = true,
     .scope = HTTP_PREDICT, .params = {&infer_params, &read_params},
     OPERATION("inferWithVersion", "Predict for tensors with a version or an alias.")},
    {"GET", "/v2/models/{name}", get_model_metadata, .estimate = estimate_model, .scope = HTTP_READ,
     OPERATION("getModelMetadata", "Describe the live version's tensors.")},
    {"GET", "/v2/models/{name}/versions/{version}", get_model_metadata, .estimate = estimate_model,
     .scope = HTTP_READ,
     OPERATION("getVersionMetadata", "Describe the tensors of a version or an alias.")},
    {"GET", "/v2/models/{name}/ready", get_model_ready, .estimate = estimate_model,
     .scope = HTTP_PREDICT, OPERATION("getModelReady", "Check that the live version can infer.")},
    {"GET", "/v2/models/{name}/versions/{version}/ready", get_model_ready,
     .estimate = estimate_model, .scope = HTTP_PREDICT,
     OPERATION("getVersionReady", "Check that a version or an alias can infer.")},
    {"POST", "/v2/repository/index", post_repository_index, .scope = HTTP_READ,
     OPERATION("getRepositoryIndex", "List the models and their states.")},
    {"GET", "/v2", get_server_metadata, .scope = HTTP_READ,
     OPERATION("getServerMetadata", "Get the server's name, version and extensions.")},
    {"GET", "/v2/health/live", get_server_live, .runs_inline = true, .scope = HTTP_PUBLIC,
     OPERATION("getServerLive", "Check that the daemon is up.")},
    {"GET", "/v2/health/ready", get_server_ready, .runs_inline = true, .scope = HTTP_PUBLIC,
     OPERATION("getServerReady", "Check that the daemon is ready for requests.")},
    {0},
};

bool route_needs_primary(const HttpRoute *route)
{
    if (route->scope != HTTP_READ)
        return route->scope == HTTP_ADMIN;
    return g_str_has_prefix(route->path, "/v1/datasets") ||
           g_str_has_prefix(route->path, "/v1/jobs");
}

bool api_admit(void *service, const HttpRoute *route, Error *err)
{
    return !route_needs_primary(route) || service_require_primary(service, err);
}
