#include "forge.h"

#include <zlib.h>

typedef struct {
    char magic[8];
    uint32_t version, arrays;
} Header;

typedef struct {
    uint32_t type, name_length;
    uint64_t count;
} ArrayHeader;

typedef struct {
    uint8_t *header, *items;
    size_t count, item_size;
} ArrayLocation;

typedef struct {
    uint8_t *at, *end;
    uint32_t crc;
    GArray *locations;
} ChecksumCursor;

static bool peek(const ChecksumCursor *cursor, void *out, size_t size)
{
    if ((size_t)(cursor->end - cursor->at) < size)
        return false;
    memcpy(out, cursor->at, size);
    return true;
}

/* Passes over `count` bytes, and writes the checksum that follows them. */
static bool repair_checksum(ChecksumCursor *cursor, size_t count)
{
    size_t left = (size_t)(cursor->end - cursor->at);
    if (count > left || left - count < sizeof cursor->crc)
        return false;
    cursor->crc = (uint32_t)crc32_z(cursor->crc, cursor->at, count);
    memcpy(cursor->at + count, &cursor->crc, sizeof cursor->crc);
    cursor->at += count + sizeof cursor->crc;
    return true;
}

static bool repair_array(ChecksumCursor *cursor)
{
    ArrayHeader array;
    uint8_t *header = cursor->at;
    if (!peek(cursor, &array, sizeof array) ||
        !repair_checksum(cursor, sizeof array + array.name_length))
        return false;
    size_t item_size = array.type == ARRAY_BYTES ? 1 : array.type == ARRAY_U32 ? 4 : 8;
    ArrayLocation location = {header, cursor->at, array.count, item_size};
    if (!repair_checksum(cursor, saturating_mul(array.count, item_size)))
        return false;
    g_array_append_val(cursor->locations, location);
    return true;
}

static bool repair_bundle(ChecksumCursor *cursor)
{
    Header header;
    cursor->crc = 0;
    if (!peek(cursor, &header, sizeof header) || !repair_checksum(cursor, sizeof header))
        return false;
    for (uint32_t i = 0; i < header.arrays; i++)
        if (!repair_array(cursor))
            return false;
    return true;
}

/* Repairs every checksum, and returns the ArrayLocation of each complete array. */
static GArray *repair_all(uint8_t *bytes, size_t count)
{
    ChecksumCursor cursor = {bytes, bytes + count, 0,
                             g_array_new(false, false, sizeof(ArrayLocation))};
    while (repair_bundle(&cursor))
        continue;
    return cursor.locations;
}

void forge_checksums(uint8_t *bytes, size_t count)
{
    g_array_unref(repair_all(bytes, count));
}

size_t forge_array(uint8_t *bytes, size_t count, size_t room, unsigned choice, Mutator mutator)
{
    g_autoptr(GArray) locations = repair_all(bytes, count);
    if (locations->len == 0 || count >= room)
        return mutator(bytes, count, room);
    ArrayLocation location = g_array_index(locations, ArrayLocation, choice % locations->len);
    size_t old_size = location.count * location.item_size, spare = room - count;
    g_autofree uint8_t *items = g_malloc0(old_size + spare);
    memcpy(items, location.items, old_size);
    size_t mutated_size = mutator(items, old_size, old_size + spare);

    /* Most counts are checked against one another, so most changes keep the count. */
    bool resized = choice / locations->len % 4 == 0;
    uint64_t new_count = resized ? mutated_size / location.item_size : location.count;
    size_t new_size = new_count * location.item_size;
    uint8_t *tail = location.items + old_size;
    memmove(location.items + new_size, tail, (size_t)(bytes + count - tail));
    memcpy(location.items, items, new_size);
    memcpy(location.header + offsetof(ArrayHeader, count), &new_count, sizeof new_count);
    return count - old_size + new_size;
}
