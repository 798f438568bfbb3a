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
} Place;

typedef struct {
    uint8_t *at, *end;
    uint32_t crc;
    GArray *places;
} Walk;

static bool peek(const Walk *walk, void *out, size_t size)
{
    if ((size_t)(walk->end - walk->at) < size)
        return false;
    memcpy(out, walk->at, size);
    return true;
}

/* Passes over some bytes, and writes the checksum that follows them. */
static bool seal(Walk *walk, size_t count)
{
    size_t left = (size_t)(walk->end - walk->at);
    if (count > left || left - count < sizeof walk->crc)
        return false;
    walk->crc = (uint32_t)crc32_z(walk->crc, walk->at, count);
    memcpy(walk->at + count, &walk->crc, sizeof walk->crc);
    walk->at += count + sizeof walk->crc;
    return true;
}

static bool seal_array(Walk *walk)
{
    ArrayHeader array;
    uint8_t *header = walk->at;
    TRY(peek(walk, &array, sizeof array) && seal(walk, sizeof array + array.name_length));
    size_t item_size = array.type == ARRAY_BYTES ? 1 : array.type == ARRAY_U32 ? 4 : 8;
    Place place = {header, walk->at, array.count, item_size};
    TRY(seal(walk, size_times(array.count, item_size)));
    g_array_append_val(walk->places, place);
    return true;
}

static bool seal_bundle(Walk *walk)
{
    Header header;
    walk->crc = 0;
    TRY(peek(walk, &header, sizeof header) && seal(walk, sizeof header));
    for (uint32_t i = 0; i < header.arrays; i++)
        TRY(seal_array(walk));
    return true;
}

/* Returns the Place of each whole array. */
static GArray *seal_all(uint8_t *bytes, size_t count)
{
    Walk walk = {bytes, bytes + count, 0, g_array_new(false, false, sizeof(Place))};
    while (seal_bundle(&walk))
        continue;
    return walk.places;
}

void forge_checksums(uint8_t *bytes, size_t count)
{
    g_array_unref(seal_all(bytes, count));
}

size_t forge_array(uint8_t *bytes, size_t count, size_t room, unsigned choice, Mutator mutator)
{
    g_autoptr(GArray) places = seal_all(bytes, count);
    if (places->len == 0 || count >= room)
        return mutator(bytes, count, room);
    Place place = g_array_index(places, Place, choice % places->len);
    size_t old_size = place.count * place.item_size, spare = room - count;
    g_autofree uint8_t *items = g_malloc0(old_size + spare);
    memcpy(items, place.items, old_size);
    size_t mutated_size = mutator(items, old_size, old_size + spare);

    /* Most counts are checked against one another, so most changes keep the count. */
    bool resized = choice / places->len % 4 == 0;
    uint64_t new_count = resized ? mutated_size / place.item_size : place.count;
    size_t new_size = new_count * place.item_size;
    uint8_t *tail = place.items + old_size;
    memmove(place.items + new_size, tail, (size_t)(bytes + count - tail));
    memcpy(place.items, items, new_size);
    memcpy(place.header + offsetof(ArrayHeader, count), &new_count, sizeof new_count);
    return count - old_size + new_size;
}
