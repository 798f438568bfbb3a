/* A bundle as bytes, all little-endian:
 *
 *     Header, CRC    then for each array:    ArrayHeader, name, CRC, items, CRC
 *
 * Each CRC-32 covers all that came before it, other CRCs aside. So a count is verified before
 * memory is allocated for it. */
#include "bundle_private.h"

#include <zlib.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "arrays are stored as they lie in memory");

#define MAGIC "fitdarrs"
enum { FORMAT_VERSION = 1, MAX_NAME = 255, MAX_ARRAYS = 1 << 20, PIECE = 1 << 18 };

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t arrays;
} BundleHeader;

typedef struct {
    uint32_t type;
    uint32_t name_length;
    uint64_t count;
} ArrayHeader;

typedef struct {
    Sink sink;
    Source source;
    uint32_t crc;
} BundleStream;

static bool consume(void *context, void *bytes, size_t count, Error *err)
{
    Text *rest = context;
    if (count > rest->length)
        return fail(err, ERR_DAMAGED, NULL, "the stored bytes are damaged: they end early");
    memcpy(bytes, rest->bytes, count);
    *rest = (Text){rest->bytes + count, rest->length - count};
    return true;
}

Source source_from(Text *rest)
{
    return (Source){.read = consume, .context = rest, .length = rest->length};
}

static bool append(void *buffer, const void *bytes, size_t count, Error *err)
{
    return buffer_append(buffer, bytes, count, err);
}

Sink buffer_sink(Buffer *buffer)
{
    return (Sink){append, buffer};
}

/* Works in pieces, so that the bytes are still in the cache when they are written after the CRC. */
static bool put(BundleStream *stream, const void *bytes, size_t count, Error *err)
{
    for (size_t at = 0; at < count; at += PIECE) {
        const unsigned char *piece = (const unsigned char *)bytes + at;
        size_t size = MIN(PIECE, count - at);
        stream->crc = (uint32_t)crc32_z(stream->crc, piece, size);
        TRY(stream->sink.write(stream->sink.context, piece, size, err));
    }
    return true;
}

static bool put_crc(BundleStream *stream, Error *err)
{
    return stream->sink.write(stream->sink.context, &stream->crc, sizeof stream->crc, err);
}

static bool get(BundleStream *stream, void *bytes, size_t count, Error *err)
{
    for (size_t at = 0; at < count; at += PIECE) {
        unsigned char *piece = (unsigned char *)bytes + at;
        size_t size = MIN(PIECE, count - at);
        TRY(stream->source.read(stream->source.context, piece, size, err));
        stream->crc = (uint32_t)crc32_z(stream->crc, piece, size);
    }
    return true;
}

static bool damaged(Error *err)
{
    return fail(err, ERR_DAMAGED, NULL, "the stored bytes are damaged; restore them from a backup");
}

static bool check_crc(BundleStream *stream, Error *err)
{
    uint32_t stored;
    TRY(stream->source.read(stream->source.context, &stored, sizeof stored, err));
    return stored == stream->crc || damaged(err);
}

bool bundle_save(const Bundle *bundle, Sink sink, Error *err)
{
    BundleStream stream = {.sink = sink};
    BundleHeader header = {MAGIC, FORMAT_VERSION, bundle->arrays->len};
    TRY(put(&stream, &header, sizeof header, err) && put_crc(&stream, err));
    for (size_t i = 0; i < header.arrays; i++) {
        const Array *array = g_ptr_array_index(bundle->arrays, i);
        ArrayHeader entry = {array->type, (uint32_t)strlen(array->name), array->count};
        g_assert(entry.name_length <= MAX_NAME);
        TRY(put(&stream, &entry, sizeof entry, err));
        TRY(put(&stream, array->name, entry.name_length, err) && put_crc(&stream, err));
        TRY(put(&stream, array->items, array->count * array_item_size(array->type), err));
        TRY(put_crc(&stream, err));
    }
    return true;
}

static bool skip(BundleStream *stream, size_t count, Error *err)
{
    char piece[16 << 10];
    for (size_t at = 0; at < count; at += sizeof piece)
        TRY(get(stream, piece, MIN(sizeof piece, count - at), err));
    return true;
}

/* With no bundle, the array is only checked. */
static bool load_array(BundleStream *stream, Bundle *bundle, Error *err)
{
    ArrayHeader entry;
    char name[MAX_NAME + 1] = "";
    TRY(get(stream, &entry, sizeof entry, err));
    if (entry.name_length > MAX_NAME || entry.type < ARRAY_BYTES || entry.type > ARRAY_F64)
        return damaged(err);
    TRY(get(stream, name, entry.name_length, err) && check_crc(stream, err));
    size_t bytes = saturating_mul(entry.count, array_item_size(entry.type));
    if (!bundle && stream->source.skip) {
        stream->source.skip(stream->source.context, bytes);
        return stream->source.read(stream->source.context, &stream->crc, sizeof stream->crc, err);
    }
    if (!bundle)
        return skip(stream, bytes, err) && check_crc(stream, err);
    bool overlong = stream->source.length > 0 && bytes > stream->source.length;
    if (overlong || g_hash_table_contains(bundle->by_name, name))
        return damaged(err);

    void *items = bundle_add(bundle, name, entry.type, entry.count, err);
    TRY(items);
    TRY(get(stream, items, bytes, err));
    return check_crc(stream, err);
}

static bool load_arrays(Source source, Bundle *bundle, Error *err)
{
    BundleStream stream = {.source = source};
    BundleHeader header;
    TRY(get(&stream, &header, sizeof header, err) && check_crc(&stream, err));
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0 || header.arrays > MAX_ARRAYS)
        return damaged(err);
    if (header.version > FORMAT_VERSION)
        return fail(err, ERR_DAMAGED, NULL, "a newer fitd stored this, in format %u; upgrade fitd",
                    header.version);
    for (size_t i = 0; i < header.arrays; i++)
        TRY(load_array(&stream, bundle, err));
    return true;
}

bool bundle_load(Source source, Bundle **out, Error *err)
{
    g_autoptr(Bundle) bundle = bundle_new();
    TRY(load_arrays(source, bundle, err));
    *out = g_steal_pointer(&bundle);
    return true;
}

bool bundle_verify(Source source, Error *err)
{
    return load_arrays(source, NULL, err);
}
