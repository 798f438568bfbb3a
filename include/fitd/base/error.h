/* A function that can fail returns false and fills an Error; it sets its outputs only on success.
 * The message is a sentence for the user that names the cause and the remedy. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum {
    ERR_MALFORMED, /* not the syntax that it claims to be */
    ERR_UNAUTHORIZED,
    ERR_FORBIDDEN,
    ERR_NOT_FOUND,
    ERR_METHOD,
    ERR_CONFLICT,
    ERR_READ_ONLY,    /* asks of a replica what only the primary does */
    ERR_PRECONDITION, /* fails the request's If-Match or If-None-Match */
    ERR_TOO_LARGE,    /* past a stated limit */
    ERR_MEMORY,       /* past the memory budget */
    ERR_MEDIA_TYPE,
    ERR_INVALID,   /* well formed, but unusable */
    ERR_AMBIGUOUS, /* has two readings; the message names the option that settles it */
    ERR_UNKNOWN_PARAMETER,
    ERR_UNKNOWN_COLUMN,
    ERR_QUEUE_FULL,
    ERR_UNAVAILABLE,
    ERR_DISK_FULL,
    ERR_CANCELLED,
    ERR_DAMAGED, /* stored bytes fail their checks */
    ERR_INTERNAL,
    ERR_KINDS
} ErrorKind;

enum { REMEDIES_SIZE = 2048 };

typedef struct {
    ErrorKind kind;
    size_t line;      /* of the input, from 1; 0 where none applies */
    char field[128];  /* the parameter at fault, or "" */
    char column[128]; /* the name of the table column at fault, or "" */
    char message[640];
    char remedies[REMEDIES_SIZE]; /* a JSON list, or ""; see remedy.h */
} Error;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (!(call))                                                                               \
            return false;                                                                          \
    } while (0)

/* `field` and `column` may be NULL. Being cold moves the paths that fail out of the others' way. */
__attribute__((cold)) void error_set(Error *err, ErrorKind kind, const char *field, size_t line,
                                     const char *column, const char *format, ...)
    G_GNUC_PRINTF(6, 7);

/* Replaces the message alone, which may be among the arguments. */
__attribute__((cold)) void error_reword(Error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Macros, so that compilers and analysers can see that the result is false. */
#define fail(err, kind, field, ...) (error_set(err, kind, field, 0, NULL, __VA_ARGS__), false)
#define fail_at(err, kind, line, column, ...)                                                      \
    (error_set(err, kind, NULL, line, column, __VA_ARGS__), false)

/* The kind as replies and stored jobs spell it, and back; an unknown code is ERR_INTERNAL. */
const char *error_code(ErrorKind kind);
ErrorKind error_kind(const char *code);
unsigned error_status(ErrorKind kind);
