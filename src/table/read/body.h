/* The first stage of reading: what form a body has, and its text as UTF-8. */
#pragma once

#include "fitd/base/cancellation.h"
#include "options.h"

typedef struct {
    Text text; /* with no byte order mark; valid UTF-8 with no NUL */
    const ReadOptions *options;
    bool is_json;
    bool is_tabbed;        /* by its Content-Type */
    bool keeps_blank_rows; /* but for the last ones, since a reply has a row for each row sent */
    Text mapping;          /* the upload's */
    Arena arena;           /* for whatever lasts as long as the reading */
} Body;

/* `body` starts as {0}. */
bool body_open(Body *body, const Upload *upload, Error *err);

static inline void body_clear(Body *body)
{
    arena_clear(&body->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Body, body_clear)

enum { RELEASE_STEP = 4 << 20 };

/* Lets go of the memory under a part of the text. It comes back if the part is read again. */
void body_release(const Body *body, Text part);

/* For a long pass: now and then releases the text from `mark` up to `at`, and moves the mark.
 * Only then does it check for cancellation. */
static inline bool body_release_behind(const Body *body, const char **mark, const char *at,
                                       Error *err)
{
    if (at - *mark < RELEASE_STEP)
        return true;
    body_release(body, (Text){*mark, (size_t)(at - *mark)});
    *mark = at;
    return cancellation_check(err);
}

/* LF, CR, CR LF and CR CR LF each end one line. */
size_t count_line_ends(Text text);
size_t count_byte(Text text, char byte);

/* count_byte for the whole text, which is released on the way. */
size_t body_count_byte(const Body *body, char byte);

/* The line of a position in the text, from 1. */
size_t body_line(const Body *body, const char *at);
