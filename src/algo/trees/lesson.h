/* What all the trees of one fit learn from, and the rows of one node. */
#pragma once

#include "ranks.h"
#include "settings.h"

typedef struct {
    uint32_t row;
    uint32_t times; /* that the bootstrap drew it */
    union {
        uint32_t label;
        double target; /* times 2^Lesson.target_shift */
    };
} Sample;

typedef struct {
    const Problem *problem;
    Settings settings;
    size_t n_classes; /* 0 for regression */
    size_t n_attributes, most_levels;
    const Ranks *ranks;
    const uint32_t *by_name; /* the attributes, in an order that ignores the table's */

    Sample *samples; /* the rows that have any weight, once each */
    size_t n_samples;
    uint32_t *origins; /* by Sample.row: the row of the table */
    int target_shift;  /* keeps sums of squares within the range of a double */

    /* Whether one sum tells a side's impurity: that of the targets or, for the Gini index of two
     * classes, the weight of the second. Otherwise a sum is kept for each class. */
    bool one_sum;
    bool whole_weights;       /* every class weighs 1 */
    const double *whole_bits; /* w log2(w) by w, if entropy is wanted and all weights are whole */
} Lesson;

bool lesson_new(const Problem *problem, const Settings *settings, Progress progress, Arena *arena,
                Lesson *out, Error *err);
double lesson_bytes(const Problem *problem, const Settings *settings);

/* Numbers the rows afresh in the present order of the samples, and moves their ranks to match. The
 * ranks of a node then lie together, where they were strewn over a cache line each. */
bool lesson_renumber(Lesson *lesson, Error *err);

/* A side of weight W, whose classes weigh w, has the risk (W times the impurity)
 *     W - sum(w^2) / W  by Gini's index,  and  W log2(W) - sum(w log2(w))  by entropy. */
static inline double class_term(const Lesson *lesson, double weight)
{
    if (lesson->settings.criterion == CRITERION_GINI)
        return weight * weight;
    if (lesson->whole_bits)
        return lesson->whole_bits[(uint32_t)weight];
    return weight > 0 ? weight * log2(weight) : 0;
}

static inline double class_risk(const Lesson *lesson, double weight, double terms)
{
    if (lesson->settings.criterion == CRITERION_GINI)
        return weight - terms / weight;
    return class_term(lesson, weight) - terms;
}

/* The rows of a node, summed up. */
typedef struct {
    Sample *samples;
    size_t count;
    uint32_t times;
    double weight, risk;
    bool pure;

    double mean; /* of the targets */
    double sum;  /* with Lesson.one_sum; targets are taken less their mean */

    uint32_t *present; /* the classes that it has, in rising order */
    size_t n_present;
    uint32_t *class_times; /* by class, and 0 for the others */
} Group;

/* Room for the classes of any group. */
bool group_init(Group *group, const Lesson *lesson, Arena *arena, Error *err);
void group_summarise(Group *group, const Lesson *lesson, Sample *samples, size_t count);

static inline double group_class_weight(const Group *group, const Lesson *lesson, size_t label)
{
    return group->class_times[label] * lesson->settings.class_weights[label];
}
