/* Small JSON documents, such as requests, as cJSON trees. cJSON's own parser is lax and its printer
 * rounds, so trees are read by the strict scanner and printed by the Writer.
 *
 * A double cannot tell 1 from 1.0, or hold 9007199254740993. So a number that number_format would
 * spell differently is kept as a raw node, cJSON's type for literal JSON text. Read numbers with
 * the functions below, which accept both kinds of node. */
#pragma once

#include "fitd/base/number.h"
#include "fitd/base/writer.h"

#include <cJSON.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* Refuses duplicate keys, trailing bytes, and more values than any request needs. */
bool document_parse(Text text, cJSON **out, Error *err);

/* The same, but the top-level member `key` stays out of the tree, for it may be a large table.
 * `member` receives its JSON text, or NULL bytes if there is none. */
bool document_parse_except(Text text, const char *key, Text *member, cJSON **out, Error *err);

bool document_is_number(const cJSON *node);

/* NaN unless the node is a number. */
double document_number(const cJSON *node);

/* A string, number or boolean as it was typed, or else NULL. It may point into `storage`. */
const char *document_spelling(const cJSON *node, char storage[NUMBER_TEXT_SIZE]);

/* null for NULL. */
void write_document(Writer *out, const char *key, const cJSON *document);
