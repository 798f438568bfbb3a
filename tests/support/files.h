/* Files and child processes. What these return lasts until the test ends. */
#pragma once

#include "test.h"

#include <sys/types.h>

/* Each is removed when the test ends, however it ends. */
const char *temporary_folder(void);
const char *temporary_file(const char *text);

/* The bytes are followed by a zero. Fails the test if the file cannot be read. */
Text file_text(const char *path);

/* The child's exit status, or 128 plus the signal that ended it. */
int wait_for_exit(pid_t pid);
