/* Small JSON documents, such as requests, as cJSON trees. cJSON's own parser is lax and its printer
 * rounds, so trees are read by the strict scanner and printed by the Writer. A number keeps its
 * spelling in `valuestring`, which tells 1 from 1.0. */
#pragma once

#include "fitd/base/writer.h"

#include <cJSON.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* Refuses duplicate keys, trailing bytes, and more values than any request needs. */
bool document_parse(Text text, cJSON **out, Error *err);

/* The same, but the top-level member `key` stays out of the tree, for it may be a large table.
 * `member` receives its JSON text, or NULL bytes if there is none. */
bool document_parse_except(Text text, const char *key, Text *member, cJSON **out, Error *err);

/* null for NULL. */
void write_document(Writer *out, const char *key, const cJSON *document);
