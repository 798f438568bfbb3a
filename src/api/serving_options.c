/* The query options of the calls that take rows. */
#include "fitd/table/where.h"
#include "serving.h"

static const char *const dialects[] = {"standard", "input", NULL};
static const char *const error_policies[] = {"fail", "skip", NULL};

#define DATASET_OPTIONS                                                                            \
    PARAM_STRING(ServingOptions, dataset, .help = "A stored data set to use in place of a body."), \
        PARAM_WHERE(ServingOptions)
#define KEEP_OPTION                                                                                \
    PARAM_NAMES(ServingOptions, keep,                                                              \
                .help = "Columns to carry through to the reply as typed, or * for all.")
#define DIALECT_OPTION                                                                             \
    PARAM_CHOICE(ServingOptions, dialect, .initial = "standard", .words = dialects,                \
                 .help =                                                                           \
                     "How a CSV reply is written: with commas and decimal points (standard), or "  \
                     "with the delimiter and decimal mark of the CSV that was sent (input).")
#define ON_ERROR_OPTION                                                                            \
    PARAM_CHOICE(                                                                                  \
        ServingOptions, on_error, .initial = "fail", .words = error_policies,                      \
        .help = "Whether a bad row fails the call, or is skipped and gets a null and its cause.")
#define THRESHOLD_OPTION                                                                           \
    PARAM_REAL(ServingOptions, threshold, .min = -INFINITY,                                        \
               .help = "Predicts the positive class where its probability or score is at "         \
                       "least this.")
#define RECORD_OPTION                                                                              \
    PARAM_BOOL(ServingOptions, record, .initial = "true",                                          \
               .help = "Whether the rows count towards drift and go in the prediction log.")

static const Param inverse_rows[] = {DATASET_OPTIONS, KEEP_OPTION, DIALECT_OPTION, ON_ERROR_OPTION};
static const Param transform_rows[] = {DATASET_OPTIONS, KEEP_OPTION, DIALECT_OPTION,
                                       ON_ERROR_OPTION, RECORD_OPTION};
static const Param evaluate_rows[] = {
    DATASET_OPTIONS,
    THRESHOLD_OPTION,
    PARAM_STRING(ServingOptions, weight,
                 .help =
                     "A column of row weights; by default the model's own, if the rows have it. "
                     "Leave it empty to count every row once."),
    PARAM_STRING(ServingOptions, target,
                 .help = "The column of true answers; by default the model's target."),
    PARAM_STRING(ServingOptions, by,
                 .help = "A column by whose values the rows are also scored in groups."),
};
static const Param predict_rows[] = {
    DATASET_OPTIONS,
    KEEP_OPTION,
    DIALECT_OPTION,
    THRESHOLD_OPTION,
    PARAM_REAL(ServingOptions, coverage, .min = -INFINITY,
               .help = "Adds intervals or label sets that hold the truth in this share of rows, "
                       "such as 0.9."),
    PARAM_INT(ServingOptions, top, .min = 1,
              .help =
                  "Answers only this many rows, the highest scored first, with their positions."),
    PARAM_INT(ServingOptions, reasons, .min = 1,
              .help = "Adds this many of each row's largest contributions, with the row's values."),
    PARAM_STRING(ServingOptions, class,
                 .help = "The class for top and reasons; by default the positive of two, or the "
                         "predicted one of more."),
    ON_ERROR_OPTION,
    RECORD_OPTION,
};
static const Param explain_rows[] = {
    DATASET_OPTIONS,
    KEEP_OPTION,
    DIALECT_OPTION,
    PARAM_STRING(ServingOptions, class,
                 .help = "The class to explain; by default the positive of two, or the predicted "
                         "one of more."),
    ON_ERROR_OPTION,
};
static const Param drift_rows[] = {DATASET_OPTIONS};
static const Param infer_rows[] = {THRESHOLD_OPTION, RECORD_OPTION};

const ParamTable predict_params = PARAM_TABLE(ServingOptions, predict_rows);
const ParamTable transform_params = PARAM_TABLE(ServingOptions, transform_rows);
const ParamTable inverse_params = PARAM_TABLE(ServingOptions, inverse_rows);
const ParamTable explain_params = PARAM_TABLE(ServingOptions, explain_rows);
const ParamTable evaluate_params = PARAM_TABLE(ServingOptions, evaluate_rows);
const ParamTable infer_params = PARAM_TABLE(ServingOptions, infer_rows);
const ParamTable drift_params = PARAM_TABLE(ServingOptions, drift_rows);
