/* The kinds of value that a setting may have, and how each is spelt. */
#pragma once

#include "fitd/base/arena.h"

/* Each compute thread may be inside OpenBLAS, which crashes once its buffers run out. Debian's has
 * 640, of which its own idle threads hold up to 63. */
enum { MAX_THREADS = 512 };

/* A reader stores a value, or returns false if the text does not spell one. */
typedef struct {
    const char *placeholder;
    const char *expected;
    bool (*read)(const char *text, Arena *arena, void *value);
} Kind;

extern const Kind KIND_ADDRESS, KIND_FOLDER; /* const char * */
extern const Kind KIND_FILE;                 /* const char *, NULL for "none" */
extern const Kind KIND_THREADS, KIND_COUNT, KIND_SECONDS, KIND_SIZE; /* size_t */
extern const Kind KIND_QUOTA;                                        /* size_t, 0 for "all" */
extern const Kind KIND_SWITCH;                                       /* bool */
extern const Kind KIND_LIST;                                         /* Names */
extern const Kind KIND_LEVEL;                                        /* LogLevel */
extern const Kind KIND_SIMD;                                         /* Isa */

/* Gives a string of GLib's to the arena. */
const char *keep_string(Arena *arena, char *string);
