#include "turns.h"

#include "fitd/base/locked.h"

void turn_take(Turns *turns)
{
    LOCK_SCOPE(&turns->lock);
    uint64_t ticket = turns->asked++;
    while (turns->ended != ticket)
        pthread_cond_wait(&turns->one_ended, &turns->lock);
}

void turn_end(Turns *turns)
{
    LOCK_SCOPE(&turns->lock);
    turns->ended++;
    pthread_cond_broadcast(&turns->one_ended);
}
