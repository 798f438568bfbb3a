/* Files that scripts/embed.sh compiles in. Each array ends with an entry whose name is NULL. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; /* such as "lib/api.js" */
    const char *etag;
    size_t length;
    const unsigned char *bytes;
} EmbeddedFile;

/* src/console, with its samples and the chart library. */
extern const EmbeddedFile console_files[];

/* src/api/openapi/NAME.json */
extern const EmbeddedFile openapi_files[];
