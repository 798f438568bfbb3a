#include "fitd/model/drift.h"

#include "model/histograms.h"
#include "model/model_private.h"

/* The window is a ring of buckets. When the newest is full, the oldest is emptied for reuse. */
enum { WINDOW_ROWS = 5000, BUCKET_ROWS = 500, BUCKETS = WINDOW_ROWS / BUCKET_ROWS + 1 };
/* The rate limit on counting: one row in this many microseconds. */
enum { ROW_MICROSECONDS = 10 };

#define PSI_THRESHOLD 0.2     /* the customary threshold of the PSI */
#define FALSE_ALARM_RATE 0.01 /* the chance that sampling alone flags any column of a model */
/* The count that an empty bin is given, so that its logarithm is finite. */
#define EMPTY_BIN_ROWS 0.5

typedef _Atomic uint16_t Counter;

struct DriftWindow {
    const FeatureHistogram *histograms;
    size_t width;
    Counter *counts; /* by bucket, column and bin */

    /* Set while a call is counting. Another call that finds it set skips its rows instead of
     * waiting. With one writer at a time, each count costs only a plain load and store. */
    atomic_bool counting;
    atomic_size_t rows; /* all the rows counted since the model was loaded */
    _Atomic int64_t ready_at;
};

bool drift_window_open(const FeatureHistogram *histograms, size_t width, Arena *arena,
                       DriftWindow **out, Error *err)
{
    DriftWindow *window;
    TRY(ARENA_NEW(arena, window, 1, err));
    window->width = width;
    window->histograms = histograms;
    TRY(ARENA_NEW(arena, window->counts, window->width * BUCKETS * BINS, err));
    *out = window;
    return true;
}

static uint16_t count_of(const Counter *counter)
{
    return atomic_load_explicit(counter, memory_order_relaxed);
}

static void set_count(Counter *counter, unsigned count)
{
    atomic_store_explicit(counter, (uint16_t)count, memory_order_relaxed);
}

static void count_rows(const DriftWindow *window, Counter *bucket, const Column *columns,
                       const uint32_t *rows, size_t count)
{
    for (size_t c = 0; c < window->width; c++) {
        for (size_t i = 0; i < count; i++) {
            size_t bin = histogram_bin(&window->histograms[c], &columns[c], rows[i]);
            set_count(&bucket[c * BINS + bin], count_of(&bucket[c * BINS + bin]) + 1U);
        }
    }
}

static void count_table(DriftWindow *window, const Table *table)
{
    size_t counted = atomic_load_explicit(&window->rows, memory_order_relaxed);
    size_t end = counted + MIN(table->rows, WINDOW_ROWS), bucket_size = window->width * BINS;
    StridedOrder order = strided_order_of(table->rows);
    while (counted < end) {
        Counter *bucket = window->counts + counted / BUCKET_ROWS % BUCKETS * bucket_size;
        size_t filled = counted % BUCKET_ROWS, count = MIN(BUCKET_ROWS - filled, end - counted);
        for (size_t i = 0; filled == 0 && i < bucket_size; i++)
            set_count(&bucket[i], 0);
        uint32_t rows[BUCKET_ROWS];
        for (size_t i = 0; i < count; i++)
            rows[i] = strided_order_next(&order);
        count_rows(window, bucket, table->columns, rows, count);
        counted += count;
    }
    atomic_store_explicit(&window->rows, end, memory_order_relaxed);
}

/* A token bucket that limits the rate of counting. Under heavy traffic a sample of the calls keeps
 * the window up to date, and the other calls write to no shared memory. Each counted row costs
 * ROW_MICROSECONDS, and up to a second of unused time can be saved up. */
static bool take_tokens(DriftWindow *window, size_t rows)
{
    int64_t now = g_get_monotonic_time();
    int64_t ready_at = atomic_load_explicit(&window->ready_at, memory_order_relaxed);
    if (now < ready_at)
        return false;
    ready_at = MAX(ready_at, now - G_TIME_SPAN_SECOND) +
               (int64_t)MIN(rows, WINDOW_ROWS) * ROW_MICROSECONDS;
    atomic_store_explicit(&window->ready_at, ready_at, memory_order_relaxed);
    return true;
}

void model_observe(const Model *model, const Table *table)
{
    DriftWindow *window = model->window;
    if (!window || !take_tokens(window, table->rows) ||
        atomic_exchange_explicit(&window->counting, true, memory_order_acquire))
        return;
    count_table(window, table);
    atomic_store_explicit(&window->counting, false, memory_order_release);
}

bool model_tracks_drift(const Model *model)
{
    return model->window != NULL;
}

size_t model_recent_rows(const Model *model)
{
    size_t rows = atomic_load_explicit(&model->window->rows, memory_order_relaxed);
    return rows <= WINDOW_ROWS ? rows : WINDOW_ROWS + (rows - 1) % BUCKET_ROWS + 1;
}

/* Between samples of n and m rows from one population, the index is about (1/n + 1/m) times a
 * chi-square with bins - 1 degrees of freedom (Yurdakul and Naranjo, 2020). To count as drift, the
 * index must exceed the customary threshold plus the mean of that distribution, and also a bound on
 * its upper tail (Laurent and Massart, 2000). */
static double threshold_of(double bins, double n, double m, size_t columns)
{
    double unit = 1 / n + 1 / m, freedom = bins - 1;
    double log_term = log((double)columns / FALSE_ALARM_RATE);
    double tail = freedom + 2 * sqrt(freedom * log_term) + 2 * log_term;
    return fmax(PSI_THRESHOLD + unit * freedom, unit * tail);
}

/* The population stability index: the sum over bins of (p - q) ln(p / q). */
Drift model_drift(const Model *model, size_t column)
{
    const DriftWindow *window = model->window;
    const uint32_t *trained = window->histograms[column].counts;
    double served[BINS] = {0}, n = 0, m = 0, psi = 0, bins = 0;
    for (size_t bin = 0; bin < BINS; bin++) {
        for (size_t bucket = 0; bucket < BUCKETS; bucket++)
            served[bin] +=
                count_of(&window->counts[(bucket * window->width + column) * BINS + bin]);
        n += trained[bin];
        m += served[bin];
    }
    if (m < DRIFT_MIN_ROWS)
        return (Drift){NAN, NAN, false};

    for (size_t bin = 0; bin < BINS; bin++) {
        if (trained[bin] == 0 && served[bin] == 0)
            continue;
        double p = fmax(trained[bin], EMPTY_BIN_ROWS) / n;
        double q = fmax(served[bin], EMPTY_BIN_ROWS) / m;
        psi += (p - q) * log(p / q);
        bins++;
    }
    double threshold = threshold_of(bins, n, m, window->width);
    return (Drift){psi, threshold, psi > threshold};
}

bool model_write_drift(const Model *model, Writer *out, Error *err)
{
    if (!model_tracks_drift(model))
        return fail(err, ERR_INVALID, NULL,
                    "a model of %s is sent no rows to predict or transform, so it has no /drift",
                    model_algorithm(model)->name);
    size_t rows = model_recent_rows(model);
    Names names = schema_names(model_schema(model));
    write_count(out, "rows", rows);
    write_count(out, "minimum_rows", DRIFT_MIN_ROWS);
    write_array(out, "features");
    for (size_t c = 0; c < names.count; c++) {
        Drift drift = model_drift(model, c);
        write_object(out, NULL);
        write_string(out, "name", names.items[c]);
        write_number(out, "psi", drift.psi);
        write_number(out, "threshold", drift.threshold);
        write_bool(out, "drifted", drift.drifted);
        write_end(out);
    }
    write_end(out);

    g_auto(Warnings) warnings = {0};
    if (rows < DRIFT_MIN_ROWS)
        warn(&warnings, "too_few_rows",
             "drift is judged from %d rows on, and this version has served %zu since it was loaded",
             DRIFT_MIN_ROWS, rows);
    write_warnings(out, &warnings);
    return true;
}
