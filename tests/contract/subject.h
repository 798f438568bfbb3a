/* The contract tests run over subjects. A subject is one algorithm of the registry with one of its
 * tasks, so a new algorithm is tested as soon as it is registered. */
#pragma once

#include "support/fitting.h"

typedef struct {
    const Algorithm *algorithm;
    Task task;
} Subject;

/* Chooses the subjects that a test applies to. NULL chooses them all. */
typedef bool (*SubjectFilter)(Subject subject);

size_t subject_count(SubjectFilter filter);
Subject subject_at(SubjectFilter filter, size_t index);

bool subject_predicts(Subject subject);

/* A test that runs once for each `subject` that the filter chooses, and fails if there is none. */
#define TEST_EACH_SUBJECT(name, filter)                                                            \
    static void name##_body(Subject subject);                                                      \
    TEST_EACH(name, MAX(1, subject_count(filter)))                                                 \
    {                                                                                              \
        name##_body(subject_at(filter, _i));                                                       \
    }                                                                                              \
    static void name##_body(Subject subject)

/* Generated rows with every type of column and some gaps: width, height, noise, colour, sold and
 * note, then the targets `kind` and `price`, which follow from them. */
const char *sample_csv(size_t rows, uint64_t seed);
const Table *sample_table(size_t rows, uint64_t seed);

/* A request for the subject on such a table. `more` holds further members, each after a comma. */
const char *subject_request(Subject subject, const char *more);

/* The subject fitted, without validation, on a sample of this many rows. */
Model *subject_fit(Subject subject, size_t rows);

/* The model's details, metrics, plots, predictions for the table and answers to queries, as one
 * JSON text. Two models behave alike if these texts are equal. */
const char *behaviour_of(const Model *model, const Table *table);
