/* The kinds of value that a setting may have, and how each is spelt. */
#pragma once

#include "fitd/base/arena.h"

/* Each compute thread may be inside OpenBLAS, which crashes once its buffers run out. Debian's has
 * 640, of which its own idle threads hold up to 63. */
enum { MAX_THREADS = 512 };

typedef struct {
    const char *placeholder;
    const char *expected;
    bool (*read)(const char *text, Arena *arena, void *value); /* may be NULL */
    size_t max; /* if not 0, the kind also takes the whole numbers from 1 to this */
} SettingKind;

/* Parses the text into `value`, or returns false if the text is not valid. */
bool setting_read(const SettingKind *kind, const char *text, Arena *arena, void *value);

extern const SettingKind KIND_ADDRESS, KIND_FOLDER; /* const char * */
extern const SettingKind KIND_FILE, KIND_URL;       /* const char *, NULL for "none" */
extern const SettingKind KIND_THREADS, KIND_COUNT, KIND_SECONDS, KIND_SIZE; /* size_t */
extern const SettingKind KIND_COUNT_OR_ALL; /* size_t, 0 for "all" */
extern const SettingKind KIND_SWITCH;       /* bool */
extern const SettingKind KIND_LIST;         /* Names */
extern const SettingKind KIND_LEVEL;        /* LogLevel */
extern const SettingKind KIND_SIMD;         /* Isa */

/* Makes the arena the owner of a string that GLib allocated. */
const char *keep_string(Arena *arena, char *string);
