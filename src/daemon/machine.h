/* What this process may use of the machine: the least that the hardware, its processor affinity
 * and its control groups allow. */
#pragma once

#include <stddef.h>

size_t machine_cores(void);
size_t machine_memory(void);
