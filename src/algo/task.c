#include "fitd/algo/task.h"

const char *const task_names[TASK_COUNT + 1] = {
    [TASK_CLASSIFICATION] = "classification", [TASK_REGRESSION] = "regression",
    [TASK_CLUSTERING] = "clustering",         [TASK_PROJECTION] = "projection",
    [TASK_ASSOCIATION] = "association",       [TASK_ANOMALY_DETECTION] = "anomaly_detection",
};

const TaskProperties task_properties[TASK_COUNT] = {
    [TASK_CLASSIFICATION] = {.supervised = true,
                             .has_classes = true,
                             .predicts = true,
                             .labels_rows = true,
                             .baseline = "commonest class"},
    [TASK_REGRESSION] = {.supervised = true, .predicts = true, .baseline = "mean"},
    [TASK_CLUSTERING] = {.predicts = true,
                         .transforms = true,
                         .labels_rows = true,
                         .matches_live_labels = true},
    [TASK_PROJECTION] = {.transforms = true},
    [TASK_ASSOCIATION] = {0},
    [TASK_ANOMALY_DETECTION] = {.predicts = true, .labels_rows = true},
};
