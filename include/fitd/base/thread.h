/* Starts the threads that the daemon cannot run without. */
#pragma once

#include <pthread.h>

/* If the system refuses the thread, this logs why and ends the process. */
pthread_t thread_start(void *(*run)(void *context), void *context);
