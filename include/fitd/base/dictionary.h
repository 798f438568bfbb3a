/* Gives distinct strings the codes 0, 1, 2... in order of arrival. Its memory is charged to the
 * budget, and {0} is an empty dictionary. Any number of threads may read one that no longer
 * grows. */
#pragma once

#include "fitd/base/buffer.h"
#include "fitd/base/bundle.h"

#define NO_CODE UINT32_MAX

typedef struct {
    uint32_t count;
    Buffer strings; /* each terminated, in code order */
    Buffer ends;    /* uint64_t: just past each terminator */
    Buffer slots;   /* the hash table */
} Dictionary;

/* The text holds no NUL byte. */
bool dictionary_add(Dictionary *dictionary, Text text, uint32_t *code, Error *err);

/* NO_CODE if absent. */
uint32_t dictionary_find(const Dictionary *dictionary, Text text);

/* Looks up many strings at once, which is faster when the dictionary outgrows the cache. */
void dictionary_find_all(const Dictionary *dictionary, const Text *texts, size_t count,
                         uint32_t *codes);

/* Terminated, and valid until the next addition. */
Text dictionary_text(const Dictionary *dictionary, uint32_t code);

/* The bundle borrows the strings. */
void dictionary_store(const Dictionary *dictionary, Bundle *bundle, const char *name);
bool dictionary_load(Dictionary *empty, const Bundle *bundle, const char *name, Error *err);

/* Stores distinct names, in order, in the same form as a dictionary. Loaded names belong to the
 * arena. */
bool names_store(Names names, Bundle *bundle, const char *name, Error *err);
bool names_load(const Bundle *bundle, const char *name, Arena *arena, const Dictionary **dictionary,
                Names *names, Error *err);

/* An empty dictionary that the arena clears; NULL on failure. */
Dictionary *dictionary_new(Arena *arena, Error *err);

/* For a GHashTable whose keys users choose. Strings that collide under g_str_hash are easy to make,
 * and a table of them takes quadratic time. */
guint string_hash(gconstpointer string);

void dictionary_clear(Dictionary *dictionary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dictionary, dictionary_clear)
