/* A strict pull scanner for JSON (RFC 8259) that builds no tree. It refuses invalid UTF-8, \u0000,
 * lone surrogates and numbers beyond a double. Duplicate keys are for its callers to refuse.
 *
 *     g_auto(JsonScanner) scanner = json_scanner(text);
 *     TRY(json_value(&scanner, &value, err));          // JSON_ARRAY
 *     for (bool more;;) {
 *         TRY(json_next_item(&scanner, &more, err));
 *         if (!more)
 *             break;
 *         TRY(json_value(&scanner, &item, err));
 *     }
 */
#pragma once

#include "fitd/base/buffer.h"

enum { JSON_MAX_DEPTH = 32 };

typedef enum {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
} JsonType;

typedef struct {
    JsonType type;
    Text text;     /* a scalar as typed, or a string unescaped; valid until the next value */
    double number; /* of a JSON_NUMBER */
} JsonValue;

typedef struct {
    const char *start, *at, *end;
    size_t lines_before; /* those that end before `start` */
    unsigned depth;
    bool just_opened;
    Buffer key, string; /* used only where there are escapes */
} JsonScanner;

/* Passes over a byte order mark. */
JsonScanner json_scanner(Text text);

/* Reads a whole scalar, or the opening bracket of an array or object. */
bool json_value(JsonScanner *scanner, JsonValue *out, Error *err);

/* Moves to the next item or member, whose value must then be read; or past the closing bracket,
 * with `more` false. A key is valid until the next key. */
bool json_next_item(JsonScanner *scanner, bool *more, Error *err);
bool json_next_member(JsonScanner *scanner, bool *more, Text *key, Error *err);

/* A fast path for arrays of numbers. Reads the next items into columns[0][row], columns[1][row] and
 * so on, and returns how many. Stops at a NULL column or an item that is not a number, and leaves
 * that item unread. */
size_t json_take_numbers(JsonScanner *scanner, double *const *columns, size_t row);

/* A fast path for objects of numbers. Reads the next member if it is a number under this key, and
 * is written plainly. Otherwise it returns false, and leaves the member unread. */
bool json_take_number_member(JsonScanner *scanner, Text key, double *out);

/* Passes over the rest of a value that json_value has just begun. */
bool json_skip(JsonScanner *scanner, JsonType type, Error *err);

/* Goes on after an error from `at`, the end of a value within `depth` brackets. The lines up to
 * there are counted once, so that many errors do not take quadratic time. */
void json_resume(JsonScanner *scanner, const char *at, unsigned depth);

/* Whether only white space is left; json_finish fails unless so. */
bool json_at_end(JsonScanner *scanner);
bool json_finish(JsonScanner *scanner, Error *err);

/* Fails unless the text is one object in the form that write_raw_members can copy. */
bool json_check_object(Text text, Error *err);

/* The current line, from 1. It is counted afresh, so keep it for errors. */
size_t json_line(const JsonScanner *scanner);

void json_scanner_clear(JsonScanner *scanner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonScanner, json_scanner_clear)
