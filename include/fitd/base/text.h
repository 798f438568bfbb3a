/* Borrowed runs of UTF-8, lists of names, and pages of lists. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *bytes; /* not always terminated */
    size_t length;
} Text;

typedef struct {
    const char *const *items;
    size_t count;
} Names;

/* The part of a list that a request asks for. */
typedef struct {
    int64_t limit, offset;
} Page;

#define NOT_FOUND ((size_t)-1)

/* Arguments for "%.*s" that quote no more of a user's text than a message has room for. */
#define TEXT_EXCERPT(text) text_excerpt_length(text), (text).bytes
int text_excerpt_length(Text text);

static inline Text text_of(const char *string)
{
    return (Text){string, strlen(string)};
}

static inline bool text_equal(Text a, Text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline bool text_equal_any_case(Text text, const char *word)
{
    return text.length == strlen(word) && strncasecmp(text.bytes, word, text.length) == 0;
}

size_t count_byte(Text text, char byte);

/* Drops ASCII white space from both ends. */
Text text_trim(Text text);

/* Drops the byte order mark that some editors put at the start of a file. */
Text text_without_bom(Text text);

/* NFC composes accents. NFKC also turns forms such as full-width letters into ordinary ones. */
typedef enum { TEXT_NFC, TEXT_NFKC } TextForm;

/* Normalises valid UTF-8, in linear time. Free the result with g_free. */
char *text_normalize(Text text, TextForm form);

/* A key that is the same whatever the letter case, outer spaces or accent composition.
 * The text must be valid UTF-8. Free the result with g_free. */
char *text_fold(Text text);

/* Each gives the position of the name, or NOT_FOUND. */
size_t names_find(Names names, const char *name);
size_t names_find_text(Names names, Text name);

/* Finds a name that starts with `part` and a comma, and so may have been split by mistake in a
 * comma-separated list. Returns NULL if there is none. */
const char *names_find_split(Names names, const char *part);

/* Advice for an unknown name: `did you mean "x"?` if one of the names is close to it, or else "use
 * one of a, b, c". Free the result with g_free. */
char *names_hint(Names names, const char *misspelt);

/* "a, b, c", cut short if the list is long. Free the result with g_free. */
char *names_join(Names names);
