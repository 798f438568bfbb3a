#include "fitd/base/error.h"

#include <string.h>

static const struct {
    const char *code;
    unsigned status;
} kinds[ERR_KINDS] = {
    [ERR_MALFORMED] = {"malformed", 400},
    [ERR_UNAUTHORIZED] = {"unauthorized", 401},
    [ERR_FORBIDDEN] = {"forbidden", 403},
    [ERR_NOT_FOUND] = {"not_found", 404},
    [ERR_METHOD] = {"method_not_allowed", 405},
    [ERR_CONFLICT] = {"conflict", 409},
    [ERR_READ_ONLY] = {"read_only", 409},
    [ERR_PRECONDITION] = {"precondition_failed", 412},
    [ERR_TOO_LARGE] = {"too_large", 413},
    [ERR_MEMORY] = {"memory_limit", 413},
    [ERR_MEDIA_TYPE] = {"unsupported_media_type", 415},
    [ERR_INVALID] = {"invalid", 422},
    [ERR_AMBIGUOUS] = {"ambiguous", 422},
    [ERR_UNKNOWN_PARAMETER] = {"unknown_parameter", 422},
    [ERR_UNKNOWN_COLUMN] = {"unknown_column", 422},
    [ERR_QUEUE_FULL] = {"queue_full", 429},
    [ERR_UNAVAILABLE] = {"unavailable", 503},
    [ERR_DISK_FULL] = {"disk_full", 507},
    [ERR_CANCELLED] = {"cancelled", 409},
    [ERR_DAMAGED] = {"damaged", 500},
    [ERR_INTERNAL] = {"internal", 500},
};

void error_set(Error *err, ErrorKind kind, const char *field, size_t line, const char *column,
               const char *format, ...)
{
    /* Built aside, since the arguments may point into the error that is being replaced. */
    Error error;
    error.kind = kind;
    error.line = line;
    g_strlcpy(error.field, field ? field : "", sizeof error.field);
    g_strlcpy(error.column, column ? column : "", sizeof error.column);
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    memcpy(err, &error, offsetof(Error, remedies));
    err->remedies[0] = '\0';
}

void error_reword(Error *err, const char *format, ...)
{
    char message[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    g_strlcpy(err->message, message, sizeof err->message);
}

const char *error_code(ErrorKind kind)
{
    return kinds[kind].code;
}

ErrorKind error_kind(const char *code)
{
    for (ErrorKind kind = 0; kind < ERR_KINDS; kind++)
        if (strcmp(code, kinds[kind].code) == 0)
            return kind;
    return ERR_INTERNAL;
}

unsigned error_status(ErrorKind kind)
{
    return kinds[kind].status;
}
