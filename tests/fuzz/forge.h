/* Alters stored bundles without spoiling their framing, so that the change reaches the code that
 * interprets their arrays. It follows the byte layout in docs/architecture.md. */
#pragma once

#include "fuzz.h"

/* Puts right every checksum that can be found. */
void forge_checksums(uint8_t *bytes, size_t count);

/* Mutates the items of one array, and puts right its count. */
size_t forge_array(uint8_t *bytes, size_t count, size_t room, unsigned choice, Mutator mutator);
