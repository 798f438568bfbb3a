/* An SQLite VFS over the real one, which fails chosen operations and knows what a power cut would
 * leave. An operation is a write, a truncation or a sync, and they are counted from 1. */
#pragma once

#include "support/test.h"

typedef struct {
    size_t fail_at;     /* the operation that fails; 0 for none */
    bool keeps_failing; /* so do all after it, until disk_stop_failing */
    bool is_full;       /* writes fail for lack of room, and not with an I/O error */
    size_t cut_at;      /* the operation that a power cut interrupts; 0 for none */
    bool ignores_syncs; /* as if with synchronous=OFF */
    uint64_t seed;      /* chooses what a cut spares */
} Faults;

/* Watches the files of `folder`, which is empty. A cut writes what is left of them to `after_cut`,
 * and the files themselves work on. No connection may be open. */
void disk_begin(const char *folder, const char *after_cut, Faults faults);
void disk_end(void);

size_t disk_operations(void);
void disk_stop_failing(void);

/* Each write since its file's last sync is kept, lost, or torn between sectors. Only the first cut
 * after disk_begin counts. */
void disk_cut_power(void);
bool disk_has_lost_power(void);
