/* Disk space that is held back for deleting, which must write to the WAL before it frees anything.
 * It is a file with no name, so it goes with the process. Every function is thread-safe. */
#pragma once

typedef struct Ballast Ballast;

/* NULL if the folder cannot hold one. The other functions then do nothing. */
Ballast *ballast_new(const char *folder);
void ballast_free(Ballast *ballast);

/* Gives the space up if the disk has little else. */
void ballast_drop(const Ballast *ballast);

/* Takes it again, but no more than half of what there is. */
void ballast_refill(const Ballast *ballast);
