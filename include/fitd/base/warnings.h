/* What was dropped, guessed or left unconverged, for the user to read. {0} is an empty list.
 * A list belongs to one thread at a time. */
#pragma once

#include "fitd/base/writer.h"

typedef struct {
    char *code;
    char *message;
    char *remedies; /* a JSON list, or NULL; see remedy.h */
} Warning;

typedef struct {
    Warning *items;
    size_t count;
} Warnings;

/* Adds a warning, unless the list is NULL. Exact repeats are dropped, and so are all but the first
 * few with one code. Returns the warning, valid until the next is added, or NULL if it was
 * dropped. */
Warning *warn(Warnings *warnings, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void warnings_extend(Warnings *warnings, const Warnings *more);

/* Writes the member "warnings": [{code, message, remedies}]. Empty remedies are left out. */
void write_warnings(Writer *out, const Warnings *warnings);

/* A JSON object with that member alone, in the arena; NULL on failure. */
const char *warnings_json(const Warnings *warnings, Arena *arena, Error *err);

/* Adds the warnings of a JSON object that write_warnings wrote into. */
bool warnings_read(Warnings *warnings, Text object, Error *err);

void warnings_clear(Warnings *warnings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Warnings, warnings_clear)
