/* The handlers that routes.c lists, and their parameters, by the file that holds them. */
#pragma once

#include "fitd/http/http.h"

/* about.c */
bool get_health(HttpCall *call, Error *err);
bool require_ready(const HttpCall *call, Error *err); /* shared by the readiness checks */
bool get_readiness(HttpCall *call, Error *err);
bool list_algorithms(HttpCall *call, Error *err);

/* console.c */
bool get_console(HttpCall *call, Error *err);

/* openapi/document.c */
bool get_openapi(HttpCall *call, Error *err);

/* metrics.c */
bool get_metrics(HttpCall *call, Error *err);

/* datasets.c */
bool list_datasets(HttpCall *call, Error *err);
bool put_dataset(HttpCall *call, Error *err);
bool patch_dataset(HttpCall *call, Error *err);
bool get_dataset(HttpCall *call, Error *err);
bool get_dataset_rows(HttpCall *call, Error *err);
bool get_dataset_histograms(HttpCall *call, Error *err);
bool post_dataset_rows(HttpCall *call, Error *err);
bool delete_dataset_rows(HttpCall *call, Error *err);
extern const ParamTable upload_params, rows_params, deletion_params;
bool delete_dataset(HttpCall *call, Error *err);

/* train.c */
bool post_train(HttpCall *call, Error *err);

/* jobs.c */
extern const ParamTable job_list_params;
bool list_jobs(HttpCall *call, Error *err);
bool get_job(HttpCall *call, Error *err);
bool cancel_job(HttpCall *call, Error *err);

/* models.c */
extern const ParamTable alias_params;
bool list_models(HttpCall *call, Error *err);
bool get_model(HttpCall *call, Error *err);
extern const ParamTable details_params;
bool get_details(HttpCall *call, Error *err);
bool get_plots(HttpCall *call, Error *err);
extern const ParamTable drift_period_params, drift_counts_params;
bool get_drift(HttpCall *call, Error *err);
bool post_drift(HttpCall *call, Error *err);
bool post_drift_counts(HttpCall *call, Error *err);
bool delete_model(HttpCall *call, Error *err);
bool list_versions(HttpCall *call, Error *err);
bool get_history(HttpCall *call, Error *err);
bool put_tags(HttpCall *call, Error *err);
bool put_alias(HttpCall *call, Error *err);
bool delete_alias(HttpCall *call, Error *err);

/* log.c: the path says whether a POST brings outcomes or rows. */
typedef struct {
    bool erase;
} EraseRequest;
extern const ParamTable erase_params;
bool put_log(HttpCall *call, Error *err);
bool get_log(HttpCall *call, Error *err);
bool delete_log(HttpCall *call, Error *err);
bool post_to_log(HttpCall *call, Error *err);

/* inspection.c */
extern const ParamTable importance_params, dependence_params;
bool get_inspection(HttpCall *call, Error *err);

/* transfer.c */
extern const ParamTable export_params;
extern const ParamTable import_params, copy_params;
bool get_export(HttpCall *call, Error *err);
bool post_import(HttpCall *call, Error *err);
bool post_copy(HttpCall *call, Error *err);

/* inference.c */
extern const ParamTable index_params;
bool post_infer(HttpCall *call, Error *err);
bool get_server_metadata(HttpCall *call, Error *err);
bool get_server_live(HttpCall *call, Error *err);
bool get_server_ready(HttpCall *call, Error *err);
bool get_model_metadata(HttpCall *call, Error *err);
bool get_model_ready(HttpCall *call, Error *err);
bool post_repository_index(HttpCall *call, Error *err);

/* predictions.c: the path's last segment says what to do with the rows. */
bool post_model_rows(HttpCall *call, Error *err);

/* performance.c */
extern const ParamTable performance_params;
bool get_performance(HttpCall *call, Error *err);

/* evaluation.c */
bool post_evaluate(HttpCall *call, Error *err);

/* queries.c: the path's last segment names an algorithm's Query. */
bool answer_model_query(HttpCall *call, Error *err);
