/* Finds rows by their values in some columns, which are named exactly. Values are compared by their
 * shortest spelling, so 12 matches "12". A row with a missing value matches nothing. */
#pragma once

#include "fitd/table/table.h"

/* For a category of keys that are kept as they were typed. Letter case tells them apart, and JSON
 * gives one as a number if that has the same spelling. */
extern const Notation key_notation;

/* The column of exactly this name, or NULL. */
const Column *table_find_exact(const Table *table, const char *name);

/* The keys of one table's rows. It borrows the table and the names. */
typedef struct KeySet KeySet;

/* If the keys are to be `unique`, a missing or repeated one is an error. */
bool key_set_new(const Table *table, Names key, bool unique, KeySet **out, Error *err);
void key_set_free(KeySet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeySet, key_set_free)

/* Gives, for each row of another table, the set's last row with the same key, or NO_CODE. `count`
 * is how many rows have one. */
bool key_set_match(const KeySet *set, const Table *table, Arena *arena, const uint32_t **matches,
                   size_t *count, Error *err);

/* The distinct hashes of the rows' keys, in order. They are stored, so they must not change. */
bool key_hashes(const Table *table, Names key, Arena *arena, const uint32_t **out, size_t *count,
                Error *err);

/* A hash of the names alone, which tells whether stored hashes are for this key. */
uint32_t key_names_hash(Names key);
