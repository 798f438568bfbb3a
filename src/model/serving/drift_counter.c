/* Counts served rows, cheaply enough to be done in every prediction. */
#include "drift_counter.h"

#include "fitd/base/locked.h"
#include "model/model_private.h"
#include "model/prediction_histogram.h"

enum {
    MAX_COUNTED_ROWS = 10000, /* of one call */
    ROW_MICROSECONDS = 10,    /* the rate limit on counting: one row in this long */
};

/* A call that does not keep all its predictions has one row in so many predicted again. */
enum { ROWS_PER_REPEATED_PREDICTION = 16 };

bool drift_counter_new(const FeatureHistogram *histograms, size_t features,
                       const FeatureHistogram *prediction, DriftCounter **out, Error *err)
{
    g_autoptr(DriftCounter) counter = g_new0(DriftCounter, 1);
    counter->references = 1;
    counter->features = features;
    counter->bins = (features + 1) * BINS;
    TRY(ARENA_NEW(&counter->arena, counter->trained, (features + PREDICTION_REFERENCES) * BINS,
                  err));
    TRY(ARENA_NEW(&counter->arena, counter->ring, counter->bins * BUCKETS, err));
    TRY(ARENA_NEW(&counter->arena, counter->earlier, counter->bins, err));
    for (size_t c = 0; c < features; c++)
        memcpy(counter->trained + c * BINS, histograms[c].counts, BINS * sizeof(uint32_t));
    if (prediction)
        memcpy(counter->trained + features * BINS, prediction->counts,
               sizeof(uint32_t[PREDICTION_REFERENCES][BINS]));
    *out = g_steal_pointer(&counter);
    return true;
}

DriftCounter *drift_counter_ref(DriftCounter *counter)
{
    counter->references++;
    return counter;
}

void drift_counter_unref(DriftCounter *counter)
{
    if (!counter || --counter->references > 0)
        return;
    arena_clear(&counter->arena);
    g_free(counter->context);
    g_free(counter);
}

DriftCounter *model_drift_counter(const Model *model)
{
    return model->drift;
}

void drift_counter_watch(DriftCounter *counter, void (*notify)(void *context), void *context)
{
    counter->notify = notify;
    counter->context = context;
}

/* The predictions of the rows that a call counts. */
typedef struct {
    const Prediction *prediction; /* NULL if they are not counted */
    size_t step; /* 0 if it has every row of the table; else it has every step-th counted row */
} CountedPredictions;

/* Counts some rows of the table, which follow `done` others of the same call. */
static void count_rows(const Model *model, const Table *table, CountedPredictions predicted,
                       const uint32_t *rows, size_t count, size_t done, uint32_t *bucket)
{
    for (size_t c = 0; c < model->drift->features; c++, bucket += BINS)
        for (size_t i = 0; i < count; i++)
            bucket[histogram_bin(&model->histograms[c], &table->columns[c], rows[i])]++;
    for (size_t i = 0; predicted.prediction && i < count; i++) {
        if (predicted.step > 0 && (done + i) % predicted.step != 0)
            continue;
        size_t row = predicted.step > 0 ? (done + i) / predicted.step : rows[i];
        bucket[prediction_bin(model, predicted.prediction->outputs, row)]++;
    }
}

/* Returns whether these are the first rows since the last take. */
static bool count_sample(const Model *model, const Table *table, size_t sample,
                         CountedPredictions predicted)
{
    DriftCounter *counter = model->drift;
    StridedOrder order = strided_order_of(table->rows);
    LOCK_SCOPE(&counter->lock);
    bool first = counter->rows == 0;
    if (first)
        counter->day = g_get_real_time() / G_TIME_SPAN_DAY;
    for (size_t done = 0; done < sample;) {
        uint32_t *bucket = counter->ring + counter->rows / BUCKET_ROWS % BUCKETS * counter->bins;
        size_t filled = counter->rows % BUCKET_ROWS;
        size_t count = MIN(BUCKET_ROWS - filled, sample - done);
        for (size_t bin = 0; filled == 0 && bin < counter->bins; bin++) {
            counter->earlier[bin] += bucket[bin];
            bucket[bin] = 0;
        }
        uint32_t rows[BUCKET_ROWS];
        for (size_t i = 0; i < count; i++)
            rows[i] = strided_order_next(&order);
        count_rows(model, table, predicted, rows, count, done, bucket);
        counter->rows += count;
        done += count;
    }
    return first;
}

/* A token bucket that limits the rate of counting. Under heavy traffic a sample of the calls is
 * counted, and the other calls write to no shared memory. Each counted row costs ROW_MICROSECONDS,
 * and up to a second of unused time can be saved up. */
static bool take_tokens(DriftCounter *counter, size_t rows)
{
    int64_t now = g_get_monotonic_time();
    int64_t ready_at = atomic_load_explicit(&counter->ready_at, memory_order_relaxed);
    if (now < ready_at)
        return false;
    ready_at = MAX(ready_at, now - G_TIME_SPAN_SECOND) + (int64_t)rows * ROW_MICROSECONDS;
    atomic_store_explicit(&counter->ready_at, ready_at, memory_order_relaxed);
    return true;
}

void model_observe(const Model *model, const Table *table, const Prediction *prediction)
{
    DriftCounter *counter = model->drift;
    size_t sample = MIN(table->rows, MAX_COUNTED_ROWS);
    if (!counter || sample == 0 || !take_tokens(counter, sample))
        return;

    g_auto(Prediction) repeated = {0};
    CountedPredictions predicted = {model->predictions.counts ? prediction : NULL, 0};
    if (model->predictions.counts && (!prediction || prediction->rows != table->rows)) {
        Error ignored; /* the features are counted all the same */
        size_t most = MAX(table->rows / ROWS_PER_REPEATED_PREDICTION, PREDICT_BLOCK_ROWS);
        predicted.step = chunks_of(sample, most);
        predicted.prediction =
            predict_sample(model, table, sample, predicted.step, &repeated, &ignored) ? &repeated
                                                                                      : NULL;
    }
    if (atomic_exchange_explicit(&counter->counting, true, memory_order_acquire))
        return;
    bool first = count_sample(model, table, sample, predicted);
    atomic_store_explicit(&counter->counting, false, memory_order_release);
    if (first && counter->notify)
        counter->notify(counter->context);
}

bool drift_counter_take(DriftCounter *counter, DriftCounts *out, int64_t *day, Error *err)
{
    size_t bins = counter->bins, bucket_bytes = bins * sizeof *counter->ring;
    out->bins = bins;
    TRY(buffer_reserve(&out->total, bins * sizeof(uint64_t), err) &&
        buffer_reserve(&out->window, BUCKETS * bucket_bytes, err));

    LOCK_SCOPE(&counter->lock);
    size_t end = chunks_of(counter->rows, BUCKET_ROWS);
    for (size_t i = end - MIN(end, BUCKETS); i < end; i++) {
        uint32_t *bucket = counter->ring + i % BUCKETS * bins;
        memcpy(out->window.bytes + out->window.length, bucket, bucket_bytes);
        out->window.length += bucket_bytes;
        for (size_t bin = 0; bin < bins; bin++)
            counter->earlier[bin] += bucket[bin];
        memset(bucket, 0, bucket_bytes);
    }
    out->total.length = bins * sizeof(uint64_t);
    memcpy(out->total.bytes, counter->earlier, out->total.length);
    memset(counter->earlier, 0, out->total.length);
    counter->rows = 0;
    *day = counter->day;
    return true;
}

bool model_count_table(const Model *model, const Table *table, DriftCounts *out, Warnings *warnings,
                       Error *err)
{
    g_auto(Prediction) prediction = {0};
    const DriftCounter *counter = model->drift;
    size_t bytes = counter->bins * sizeof(uint64_t);
    TRY(model_predict(model, table, &prediction, warnings, err));
    TRY(buffer_reserve(&out->total, bytes, err));
    uint64_t *total = memset(out->total.bytes, 0, bytes);
    out->total.length = bytes;
    out->bins = counter->bins;
    for (size_t c = 0; c < counter->features; c++, total += BINS)
        for (size_t row = 0; row < table->rows; row++)
            total[histogram_bin(&model->histograms[c], &table->columns[c], row)]++;
    for (size_t row = 0; model->predictions.counts && row < table->rows; row++)
        total[prediction_bin(model, prediction.outputs, row)]++;
    return true;
}
