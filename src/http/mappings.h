/* Maps spooled bodies into memory, and keeps their pages from taking the process over its limit.
 *
 * A page of a mapping stays resident once it has been read. Charging whole bodies to the budget
 * would halve the largest table that fits. So instead, whenever the mappings and the memory in use
 * come to over half the limit, a thread drops the mapped pages every millisecond. That is safe
 * whoever is reading, since a page that is needed again comes back from the file. */
#pragma once

#include "fitd/base/text.h"

typedef struct Mappings Mappings;

/* Starts the thread, which sleeps while nothing is mapped. */
Mappings *mappings_new(void);
void mappings_free(Mappings *mappings);

/* Maps the start of a file for reading. Returns NULL and sets errno on failure. */
const char *mappings_add(Mappings *mappings, int file, size_t length);
void mappings_remove(Mappings *mappings, Text mapping);
