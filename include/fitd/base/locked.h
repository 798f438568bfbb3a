/* LOCK_SCOPE(&mutex) holds a mutex until the enclosing block ends.
 *
 * On Linux a zeroed mutex or condition variable is ready for use, and holds no resource. So those
 * inside a zeroed struct are neither initialised nor destroyed. */
#pragma once

#include <glib.h>
#include <pthread.h>

typedef pthread_mutex_t LockedMutex;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockedMutex, pthread_mutex_unlock)

static inline LockedMutex *lock_scope(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

#define LOCK_SCOPE(mutex) g_autoptr(LockedMutex) scope_lock G_GNUC_UNUSED = lock_scope(mutex)

/* Releases the mutex of the enclosing LOCK_SCOPE before its block ends. */
#define UNLOCK_EARLY() pthread_mutex_unlock(g_steal_pointer(&scope_lock))
