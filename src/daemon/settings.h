/* The daemon's settings. Each is a flag, a FITD_ variable or a key in the --config file, in that
 * order of precedence. */
#pragma once

#include "fitd/base/arena.h"
#include "fitd/base/log.h"
#include "fitd/base/patterns.h"
#include "fitd/math/isa.h"

typedef enum {
    COMMAND_SERVE,
    COMMAND_VERSION,
    COMMAND_TOKEN,
    COMMAND_BACKUP,
    COMMAND_CHECK
} Command;

typedef struct {
    Command command;
    const char *operand;    /* the command's SCOPE or DIR */
    const char *token_name; /* with the patterns, for COMMAND_TOKEN; each may be NULL */
    NamePatterns token_patterns;

    const char *listen;
    const char *data_dir;
    size_t threads, http_threads;
    size_t memory_limit, max_body;
    size_t max_connections, client_timeout;
    size_t max_queued_jobs, keep_versions, keep_jobs;
    const char *token_file, *tls_cert, *tls_key;  /* NULL for none */
    const char *primary_url, *primary_token_file; /* NULL for none */
    size_t spool_limit;
    Names cors_origins, allowed_hosts;
    LogLevel log_level;
    Isa simd;
    bool access_log, replica;
} DaemonSettings;

/* The strings go into the arena. --help prints the settings and exits. For a command that needs no
 * settings, only the command and its arguments are set. */
bool settings_load(char **arguments, char **environment, Arena *arena, DaemonSettings *out,
                   Error *err);
