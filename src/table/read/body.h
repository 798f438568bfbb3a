/* The first stage of reading: turns a body into UTF-8 text, and decides whether it is JSON. */
#pragma once

#include "fitd/base/cancellation.h"
#include "options.h"
#include "table/name_index.h"

typedef struct Sheet Sheet;

typedef struct {
    Text text; /* with no byte order mark; valid UTF-8 with no NUL */
    const ReadOptions *options;
    const Sheet *sheet; /* if the body is a workbook; see workbook/sheet.h */
    bool is_json;
    bool is_tsv;             /* its Content-Type says that tabs separate the cells */
    bool keeps_blank_rows;   /* set for predictions, whose reply has a row for each row sent */
    Text mapping;            /* see Upload */
    RowFaults *faults;       /* see Upload */
    const NameIndex *wanted; /* the columns that a schema asks for, or NULL */
    Arena arena;             /* for whatever lasts as long as the reading */
} UploadBody;

/* `body` starts zeroed, apart from `keeps_blank_rows` and `wanted`. */
bool body_open(UploadBody *body, const Upload *upload, Error *err);

static inline void body_clear(UploadBody *body)
{
    arena_clear(&body->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UploadBody, body_clear)

enum { RELEASE_STEP = 4 << 20 };

/* Releases the pages under a part of a mapped body. They are paged in again if the part is
 * reread. */
void body_release(const UploadBody *body, Text part);

/* For use in a long scan. Once `at` is RELEASE_STEP bytes past `mark`, this releases the text
 * between them, moves the mark, and checks for cancellation. */
static inline bool body_release_behind(const UploadBody *body, const char **mark, const char *at,
                                       Error *err)
{
    if (at - *mark < RELEASE_STEP)
        return true;
    body_release(body, (Text){*mark, (size_t)(at - *mark)});
    *mark = at;
    return cancellation_check(err);
}

/* Like count_byte for the whole text, whose pages are released along the way. */
size_t body_count_byte(const UploadBody *body, char byte);

/* The line of a position in the text, from 1. */
size_t body_line(const UploadBody *body, const char *at);

/* Converts the text from the encoding that the option `charset` or else the Content-Type names. */
bool charset_decode(UploadBody *body, const char *content_type, Error *err);

/* Fails unless the text is valid UTF-8 with no NUL. */
bool charset_check_utf8(UploadBody *body, Error *err);

/* Fails for a file of a known kind that is not a table, judging by its first bytes. */
bool check_signature(Text bytes, Error *err);

/* The same for the formats of text that have no signature. */
bool check_text_format(Text text, Error *err);
