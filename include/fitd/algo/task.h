/* What a model can be for, and what follows from that. The layers above ask this table, so that a
 * new task is one more row in it. */
#pragma once

#include <stdbool.h>

typedef enum {
    TASK_CLASSIFICATION,
    TASK_REGRESSION,
    TASK_CLUSTERING,
    TASK_PROJECTION,
    TASK_ASSOCIATION,
    TASK_ANOMALY_DETECTION,
    TASK_COUNT
} Task;

typedef struct {
    bool supervised;  /* it has a target, so it can be validated and evaluated */
    bool has_classes; /* that target is a class */
    bool predicts;    /* it answers /predict */
    bool transforms;  /* it answers /transform */
    bool labels_rows; /* each prediction has a label: a class, a cluster, or 1 for an anomaly */

    /* Its labels are arbitrary numbers, so a new version is numbered to match the live one. */
    bool matches_live_labels;

    /* What a model that ignores the features would predict, in words; NULL without a target. */
    const char *baseline;
} TaskProperties;

extern const TaskProperties task_properties[TASK_COUNT];

/* Ends with NULL. The names are stored. */
extern const char *const task_names[TASK_COUNT + 1];

static inline bool task_is_supervised(Task task)
{
    return task_properties[task].supervised;
}

/* Whether its models are sent rows, as opposed to only answering queries. */
static inline bool task_takes_rows(Task task)
{
    return task_properties[task].predicts || task_properties[task].transforms;
}
