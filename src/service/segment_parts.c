#include "segment_parts.h"

#include "fitd/table/keys.h"

enum { MOMENTS = sizeof(ColumnMoments) / sizeof(double) };

/* Hashes are spread evenly, so one lies near the place that its value suggests. Among SEGMENT_ROWS
 * of them this margin is eight standard deviations. */
enum { HASH_MARGIN = 1024 };

/* It is not a bundle, since a bundle's checksum would have every hash read. */
typedef struct {
    uint32_t names; /* key_names_hash of the index, which may have changed since */
    uint32_t sum;   /* of the hashes */
} HashesHeader;

/* A very wide table has larger segments, or each would hold more headings than cells. */
size_t segment_max_bytes(size_t width)
{
    return MAX((size_t)2 << 20, width * 4096);
}

static uint32_t sum_of(const uint32_t *hashes, size_t count)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += hashes[i];
    return sum;
}

bool segment_encode(const Table *rows, Names index, Buffer *moments_part, Buffer *hashes_part,
                    Buffer *cells_part, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Bundle) bundle = bundle_new();
    const ColumnMoments *moments;
    TRY(table_moments(rows, &arena, &moments, err));
    BUNDLE_BORROW(bundle, "moments", (const double *)moments, rows->width * MOMENTS);
    TRY(bundle_save(bundle, buffer_sink(moments_part), err));

    const uint32_t *hashes = NULL;
    size_t count = 0;
    TRY(index.count == 0 || key_hashes(rows, index, &arena, &hashes, &count, err));
    HashesHeader header = {key_names_hash(index), sum_of(hashes, count)};
    TRY(buffer_append(hashes_part, &header, sizeof header, err));
    TRY(buffer_append(hashes_part, hashes, count * sizeof *hashes, err));

    TRY(buffer_reserve(cells_part, table_stored_bytes(rows) + 256 * rows->width, err));
    return table_save(rows, buffer_sink(cells_part), err);
}

static bool load_bundle(Source source, void *out, Error *err)
{
    return bundle_load(source, out, err);
}

bool segment_moments(Store *store, int64_t id, Arena *arena, const ColumnMoments **out,
                     size_t *width, Error *err)
{
    Bundle *bundle;
    const double *values;
    TRY(store_load_segment(store, id, SEGMENT_MOMENTS, (Loader){load_bundle, &bundle}, err));
    arena_adopt(arena, bundle, (GDestroyNotify)bundle_free);
    *width = bundle_count(bundle, "moments") / MOMENTS;
    TRY(BUNDLE_GET(bundle, "moments", values, *width * MOMENTS, err));
    *out = (const ColumnMoments *)values;
    return true;
}

static bool read_header(Source source, HashesHeader *header, size_t *count, Error *err)
{
    TRY(source.read(source.context, header, sizeof *header, err));
    *count = (source.length - sizeof *header) / sizeof(uint32_t);
    return true;
}

static bool read_hashes(Source source, size_t count, Arena *arena, uint32_t **out, Error *err)
{
    return ARENA_NEW(arena, *out, count, err) &&
           source.read(source.context, *out, count * sizeof **out, err);
}

static bool share_a_hash(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count)
{
    size_t i = 0, j = 0;
    while (i < a_count && j < b_count && a[i] != b[j]) {
        if (a[i] < b[j])
            i++;
        else
            j++;
    }
    return i < a_count && j < b_count;
}

typedef struct {
    WantedKeys wanted;
    bool may_hold;
} HashSearch;

static bool search_hashes(Source source, void *context, Error *err)
{
    HashSearch *search = context;
    WantedKeys wanted = search->wanted;
    HashesHeader header;
    size_t count;
    TRY(read_header(source, &header, &count, err));
    search->may_hold = header.names != key_names_hash(wanted.index);
    if (search->may_hold || count == 0)
        return true;

    g_auto(Arena) arena = {0};
    uint32_t *stored, lowest = wanted.hashes[0], highest = wanted.hashes[wanted.count - 1];
    size_t first = MAX(lowest * count >> 32, HASH_MARGIN) - HASH_MARGIN;
    size_t end = MIN((highest * count >> 32) + HASH_MARGIN, count);
    source.skip(source.context, first * sizeof *stored);
    TRY(read_hashes(source, end - first, &arena, &stored, err));
    search->may_hold = (first > 0 && stored[0] > lowest) ||
                       (end < count && stored[end - first - 1] < highest) ||
                       share_a_hash(stored, end - first, wanted.hashes, wanted.count);
    return true;
}

bool segment_may_hold(Store *store, int64_t id, WantedKeys wanted, bool *out, Error *err)
{
    HashSearch search = {wanted, false};
    TRY(wanted.count == 0 ||
        store_load_segment(store, id, SEGMENT_HASHES, (Loader){search_hashes, &search}, err));
    *out = search.may_hold;
    return true;
}

bool segment_check(Source bytes, SegmentPart part, size_t rows, Error *err)
{
    bytes.skip = NULL;
    if (part == SEGMENT_MOMENTS)
        return bundle_verify(bytes, err);
    if (part == SEGMENT_CELLS) {
        g_autoptr(Table) table = NULL;
        return table_load(bytes, &table, err) && bundle_require(table->rows == rows, "rows", err);
    }
    g_auto(Arena) arena = {0};
    HashesHeader header;
    uint32_t *hashes;
    size_t count;
    TRY(read_header(bytes, &header, &count, err) &&
        read_hashes(bytes, count, &arena, &hashes, err));
    return bundle_require(sum_of(hashes, count) == header.sum, "hashes", err);
}
