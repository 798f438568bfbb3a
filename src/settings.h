/* The daemon's settings. Each is a flag, a FITD_ variable or a key in the --config file, in that
 * order of precedence. */
#pragma once

#include "fitd/base/arena.h"
#include "fitd/base/log.h"
#include "fitd/math/isa.h"

typedef struct {
    const char *listen;
    const char *data_dir;
    size_t threads, http_threads;
    size_t memory_limit, max_body;
    Names cors_origins, allowed_hosts;
    LogLevel log_level;
    Isa simd;
    bool show_version;
} Settings;

/* The strings go into the arena. --help prints the settings and exits. */
bool settings_load(char **arguments, char **environment, Arena *arena, Settings *out, Error *err);
