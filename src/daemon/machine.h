/* The cores and memory that this process may use: the minimum of what the hardware, its
 * processor affinity and its control groups allow. */
#pragma once

#include <stddef.h>

size_t machine_cores(void);
size_t machine_memory(void);
