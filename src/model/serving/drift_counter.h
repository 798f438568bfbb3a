/* The counts of a model's newly served rows, which are the only part of a model that changes. */
#pragma once

#include "fitd/model/drift.h"
#include "model/histograms.h"

#include <pthread.h>

/* A window holds more than WINDOW_ROWS, once it has seen so many, and at most a bucket more. */
enum { WINDOW_ROWS = 5000, BUCKET_ROWS = 500, BUCKETS = WINDOW_ROWS / BUCKET_ROWS + 1 };

/* The histogram of predictions has two sets of counts: of the held-out rows, and then of the
 * training rows. */
enum { PREDICTION_REFERENCES = 2 };

struct DriftCounter {
    atomic_size_t references;
    Arena arena;
    size_t features;
    size_t bins;       /* BINS for each feature, and for the prediction */
    uint32_t *trained; /* the features' counts, and then the prediction's, which may all be 0 */

    void (*notify)(void *context);
    void *context;

    /* Set while a call is counting. Another call that finds it set skips its rows instead of
     * waiting. So a call waits for the lock only while the counts are being copied out. */
    atomic_bool counting;
    _Atomic int64_t ready_at;

    pthread_mutex_t lock; /* for the rest, which is about the rows since the last take */
    size_t rows;
    int64_t day;
    uint32_t *ring;    /* BUCKETS buckets. When the newest is full, the oldest is reused */
    uint64_t *earlier; /* the sum of the buckets that were reused */
};

/* `prediction` is NULL if the model has no histogram of its predictions. */
bool drift_counter_new(const FeatureHistogram *histograms, size_t features,
                       const FeatureHistogram *prediction, DriftCounter **out, Error *err);
