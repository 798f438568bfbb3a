/* A lock that threads get in order of arrival. Under a plain mutex, a long upload would retake the
 * connection after each of its transactions, and starve the other writers. */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* {0} is a free lock. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t one_ended;
    uint64_t asked, ended;
} Turns;

void turn_take(Turns *turns);
void turn_end(Turns *turns);
