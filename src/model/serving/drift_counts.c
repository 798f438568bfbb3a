/* Adds up, saves and loads the counts that drift is judged from. */
#include "drift_counter.h"

void drift_counts_clear(DriftCounts *counts)
{
    buffer_clear(&counts->total);
    buffer_clear(&counts->window);
    counts->bins = 0;
}

bool drift_counts_fit(const DriftCounts *counts, const DriftCounter *counter)
{
    return counts->bins == 0 || counts->bins == counter->bins;
}

bool drift_add_total(DriftCounts *to, const DriftCounts *from, Error *err)
{
    if (from->total.length == 0)
        return true;
    to->bins = from->bins;
    if (to->total.length == 0)
        return buffer_append(&to->total, from->total.bytes, from->total.length, err);
    uint64_t *sums = (void *)to->total.bytes;
    const uint64_t *added = (const void *)from->total.bytes;
    for (size_t bin = 0; bin < from->bins; bin++)
        sums[bin] += added[bin];
    return true;
}

static size_t bucket_count(const DriftCounts *counts)
{
    return counts->bins ? counts->window.length / sizeof(uint32_t) / counts->bins : 0;
}

static uint32_t *bucket_at(const DriftCounts *counts, size_t index)
{
    return (uint32_t *)(void *)counts->window.bytes + index * counts->bins;
}

/* Every row is in one bin of the first feature. */
static uint64_t bucket_rows(const DriftCounts *counts, size_t index)
{
    uint64_t rows = 0;
    for (size_t bin = 0; bin < BINS; bin++)
        rows += bucket_at(counts, index)[bin];
    return rows;
}

static void drop_oldest_buckets(DriftCounts *counts)
{
    size_t count = bucket_count(counts), first = count;
    for (uint64_t rows = 0; first > 0; first--) {
        rows += bucket_rows(counts, first - 1);
        if (rows > WINDOW_ROWS + BUCKET_ROWS)
            break;
    }
    if (first == 0)
        return;
    counts->window.length = (count - first) * counts->bins * sizeof(uint32_t);
    memmove(counts->window.bytes, bucket_at(counts, first), counts->window.length);
}

/* A bucket joins the one before it if the two fit in one. So any two neighbours hold more than
 * BUCKET_ROWS, which bounds the number of buckets. */
bool drift_add_window(DriftCounts *to, const DriftCounts *from, Error *err)
{
    for (size_t i = 0; i < bucket_count(from); i++) {
        const uint32_t *added = bucket_at(from, i);
        to->bins = from->bins;
        size_t count = bucket_count(to);
        if (count > 0 && bucket_rows(to, count - 1) + bucket_rows(from, i) <= BUCKET_ROWS)
            for (size_t bin = 0; bin < to->bins; bin++)
                bucket_at(to, count - 1)[bin] += added[bin];
        else
            TRY(buffer_append(&to->window, added, to->bins * sizeof *added, err));
    }
    drop_oldest_buckets(to);
    return true;
}

static bool append_to(void *buffer, const void *bytes, size_t count, Error *err)
{
    return buffer_append(buffer, bytes, count, err);
}

bool drift_counts_save(const DriftCounts *counts, Buffer *out, Error *err)
{
    g_autoptr(Bundle) bundle = bundle_new();
    TRY(bundle_put_size(bundle, "drift.bins", counts->bins, err));
    if (counts->total.length > 0)
        bundle_borrow(bundle, "drift.total", ARRAY_U64, counts->total.bytes, counts->bins);
    if (counts->window.length > 0)
        bundle_borrow(bundle, "drift.window", ARRAY_U32, counts->window.bytes,
                      counts->window.length / sizeof(uint32_t));
    return bundle_save(bundle, (Sink){append_to, out}, err);
}

static bool load_total(const Bundle *bundle, DriftCounts *out, Error *err)
{
    const uint64_t *total;
    TRY(BUNDLE_GET(bundle, "drift.total", total, out->bins, err));
    for (size_t bin = 0; bin < out->bins; bin++) /* so that no sum can overflow */
        TRY(bundle_require(total[bin] < (uint64_t)1 << 44, "drift.total", err));
    return buffer_append(&out->total, total, out->bins * sizeof *total, err);
}

static bool load_window(const Bundle *bundle, size_t count, DriftCounts *out, Error *err)
{
    const uint32_t *window;
    TRY(bundle_require(count % out->bins == 0, "drift.window", err));
    TRY(BUNDLE_GET(bundle, "drift.window", window, count, err));
    TRY(buffer_append(&out->window, window, count * sizeof *window, err));
    for (size_t i = 0; i < bucket_count(out); i++)
        TRY(bundle_require(bucket_rows(out, i) <= BUCKET_ROWS, "drift.window", err));
    return true;
}

bool drift_counts_load(Source source, DriftCounts *out, Error *err)
{
    g_autoptr(Bundle) bundle = NULL;
    TRY(bundle_load(source, &bundle, err));
    TRY(bundle_size(bundle, "drift.bins", UINT32_MAX, &out->bins, err));
    TRY(bundle_require(out->bins > 0 && out->bins % BINS == 0, "drift.bins", err));
    size_t window = bundle_count(bundle, "drift.window");
    return (bundle_count(bundle, "drift.total") == 0 || load_total(bundle, out, err)) &&
           (window == 0 || load_window(bundle, window, out, err));
}
