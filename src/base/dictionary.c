/* Open addressing with linear probing. A slot holds half the hash beside the code, so a probe
 * rarely compares strings in vain and growing never hashes again. */
#include "fitd/base/dictionary.h"

enum { FIRST_SLOTS = 32, BATCH = 64 };

typedef struct {
    uint32_t hash;
    uint32_t code_plus_one; /* 0 in an empty slot */
} HashSlot;

/* A random key for the hash, so that a client cannot choose strings that collide. Codes follow the
 * order of arrival, so results do not depend on the key. */
static uint64_t secret[2];

__attribute__((constructor)) static void choose_secret(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(secret); i++)
        secret[i] = (uint64_t)g_random_int() << 32 | g_random_int();
}

static uint64_t mix(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product = (unsigned __int128)(a ^ secret[0]) * (b ^ secret[1]);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint32_t hash_of(Text text)
{
    uint64_t hash = text.length, word = 0;
    size_t at = 0;
    for (; at + sizeof word <= text.length; at += sizeof word) {
        memcpy(&word, text.bytes + at, sizeof word);
        hash = mix(word, hash);
    }
    for (word = 0; at < text.length; at++)
        word = word << 8 | (unsigned char)text.bytes[at];
    return (uint32_t)(mix(word, hash) * 0x9e3779b97f4a7c15 >> 32);
}

guint string_hash(gconstpointer string)
{
    return hash_of(text_of(string));
}

static size_t slot_count(const Dictionary *dictionary)
{
    return dictionary->slots.length / sizeof(HashSlot);
}

Text dictionary_text(const Dictionary *dictionary, uint32_t code)
{
    const uint64_t *ends = (const uint64_t *)dictionary->ends.bytes;
    uint64_t start = code > 0 ? ends[code - 1] : 0;
    return (Text){dictionary->strings.bytes + start, ends[code] - start - 1};
}

/* The text's slot, or the empty one where it belongs. */
static HashSlot *probe(const Dictionary *dictionary, Text text, uint32_t hash)
{
    HashSlot *slots = (HashSlot *)dictionary->slots.bytes;
    size_t mask = slot_count(dictionary) - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        HashSlot *slot = &slots[i];
        if (slot->code_plus_one == 0 ||
            (slot->hash == hash &&
             text_equal(text, dictionary_text(dictionary, slot->code_plus_one - 1))))
            return slot;
    }
}

static bool double_slots(Dictionary *dictionary, Error *err)
{
    size_t old_count = slot_count(dictionary), count = MAX(FIRST_SLOTS, 2 * old_count);
    Buffer grown = {0};
    TRY(buffer_grow(&grown, count * sizeof(HashSlot), err));
    grown.length = count * sizeof(HashSlot);
    HashSlot *slots = memset(grown.bytes, 0, grown.length);

    const HashSlot *old = (const HashSlot *)dictionary->slots.bytes;
    for (size_t from = 0; from < old_count; from++) {
        if (old[from].code_plus_one == 0)
            continue;
        size_t to = old[from].hash & (count - 1);
        while (slots[to].code_plus_one != 0)
            to = (to + 1) & (count - 1);
        slots[to] = old[from];
    }
    buffer_clear(&dictionary->slots);
    dictionary->slots = grown;
    return true;
}

bool dictionary_add(Dictionary *dictionary, Text text, uint32_t *code, Error *err)
{
    if (dictionary->count >= slot_count(dictionary) / 2)
        TRY(double_slots(dictionary, err));
    uint32_t hash = hash_of(text);
    HashSlot *slot = probe(dictionary, text, hash);
    if (slot->code_plus_one == 0) {
        if (dictionary->count == INT32_MAX)
            return fail(err, ERR_TOO_LARGE, NULL, "there are over %d distinct values", INT32_MAX);
        uint64_t end = dictionary->strings.length + text.length + 1;
        TRY(buffer_reserve(&dictionary->ends, sizeof end, err));
        TRY(buffer_append(&dictionary->strings, text.bytes, text.length, err));
        dictionary->strings.bytes[dictionary->strings.length++] = '\0';
        TRY(buffer_append(&dictionary->ends, &end, sizeof end, err));
        *slot = (HashSlot){hash, ++dictionary->count};
    }
    *code = slot->code_plus_one - 1;
    return true;
}

uint32_t dictionary_find(const Dictionary *dictionary, Text text)
{
    if (dictionary->count == 0)
        return NO_CODE;
    return probe(dictionary, text, hash_of(text))->code_plus_one - 1; /* 0 wraps to NO_CODE */
}

/* A look-up reads a slot, then an entry of `ends`, then a string. Each loop prefetches for the
 * next. */
static void find_batch(const Dictionary *dictionary, const Text *texts, size_t count,
                       uint32_t *codes)
{
    const HashSlot *slots = (const HashSlot *)dictionary->slots.bytes;
    size_t mask = slot_count(dictionary) - 1;
    uint32_t hashes[BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_of(texts[i]);
        __builtin_prefetch(&slots[hashes[i] & mask]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i] & mask;
        while (slots[at].code_plus_one != 0 && slots[at].hash != hashes[i])
            at = (at + 1) & mask;
        codes[i] = slots[at].code_plus_one - 1;
        if (codes[i] != NO_CODE)
            __builtin_prefetch((const uint64_t *)dictionary->ends.bytes + codes[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (codes[i] != NO_CODE)
            __builtin_prefetch(dictionary_text(dictionary, codes[i]).bytes);
    for (size_t i = 0; i < count; i++)
        if (codes[i] != NO_CODE && !text_equal(texts[i], dictionary_text(dictionary, codes[i])))
            codes[i] = probe(dictionary, texts[i], hashes[i])->code_plus_one - 1;
}

void dictionary_find_all(const Dictionary *dictionary, const Text *texts, size_t count,
                         uint32_t *codes)
{
    for (size_t i = 0; i < count; i++)
        codes[i] = NO_CODE;
    for (size_t first = 0; dictionary->count > 0 && first < count; first += BATCH)
        find_batch(dictionary, texts + first, MIN(BATCH, count - first), codes + first);
}

void dictionary_store(const Dictionary *dictionary, Bundle *bundle, const char *name)
{
    Text strings = buffer_text(&dictionary->strings);
    BUNDLE_BORROW(bundle, name, strings.bytes, strings.length);
}

bool dictionary_load(Dictionary *empty, const Bundle *bundle, const char *name, Error *err)
{
    size_t length = bundle_count(bundle, name);
    const char *strings;
    TRY(BUNDLE_GET(bundle, name, strings, length, err));
    TRY(bundle_require(length == 0 || strings[length - 1] == '\0', name, err));
    for (size_t at = 0; at < length;) {
        Text text = text_of(strings + at);
        uint32_t expected = empty->count, code;
        TRY(bundle_require(g_utf8_validate(text.bytes, -1, NULL), name, err));
        TRY(dictionary_add(empty, text, &code, err));
        TRY(bundle_require(code == expected, name, err));
        at += text.length + 1;
    }
    return true;
}

bool names_store(Names names, Bundle *bundle, const char *name, Error *err)
{
    size_t length = 0;
    for (size_t i = 0; i < names.count; i++)
        length += strlen(names.items[i]) + 1;
    char *strings;
    TRY(BUNDLE_ADD(bundle, name, strings, length, err));
    for (size_t i = 0; i < names.count; i++)
        strings = stpcpy(strings, names.items[i]) + 1;
    return true;
}

bool names_load(const Bundle *bundle, const char *name, Arena *arena, const Dictionary **dictionary,
                Names *names, Error *err)
{
    Dictionary *loaded = dictionary_new(arena, err);
    const char **items;
    TRY(loaded && dictionary_load(loaded, bundle, name, err));
    TRY(ARENA_NEW(arena, items, loaded->count, err));
    for (uint32_t code = 0; code < loaded->count; code++)
        items[code] = dictionary_text(loaded, code).bytes;
    *dictionary = loaded;
    *names = (Names){items, loaded->count};
    return true;
}

Dictionary *dictionary_new(Arena *arena, Error *err)
{
    Dictionary *dictionary;
    if (ARENA_NEW(arena, dictionary, 1, err))
        arena_adopt(arena, dictionary, (GDestroyNotify)dictionary_clear);
    return dictionary;
}

void dictionary_clear(Dictionary *dictionary)
{
    buffer_clear(&dictionary->strings);
    buffer_clear(&dictionary->ends);
    buffer_clear(&dictionary->slots);
    dictionary->count = 0;
}
