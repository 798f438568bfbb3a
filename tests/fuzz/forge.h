/* Alters stored bundles without spoiling their framing, so that the change reaches the code that
 * interprets their arrays. It follows the byte layout in docs/storage.md. */
#pragma once

#include "fuzz.h"

/* Repairs every checksum that can be found. */
void forge_checksums(uint8_t *bytes, size_t count);

/* Mutates the items of one array, and updates its count. */
size_t forge_array(uint8_t *bytes, size_t count, size_t room, unsigned choice, Mutator mutator);
