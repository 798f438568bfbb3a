/* Turns a body's bytes into UTF-8 text. */
#pragma once

#include "body.h"

/* Converts the text from the encoding that the option `charset` or else the Content-Type names. */
bool charset_decode(UploadBody *body, const char *content_type, Error *err);

/* Fails unless the text is valid UTF-8 with no NUL. */
bool charset_check_utf8(UploadBody *body, Error *err);
