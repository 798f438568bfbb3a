/* A projected database: the baskets that contain one itemset, reduced to the items that extend
 * it to another frequent itemset.
 *
 * Sparse baskets are kept as lists, with an index of where each item occurs in them. This is the
 * "occurrence deliver" of LCM (Uno, Kiyomi and Arimura, 2004). Dense baskets become a bit mask
 * for each item, and further projections are intersections of masks (Zaki, 2000). */
#pragma once

#include "mining.h"

/* An item that extends the itemset, and the number of baskets that contain both. */
typedef struct {
    uint32_t rank;
    uint32_t count;
    const uint64_t *mask; /* with masks: a bit for each basket */
    uint32_t first, end;  /* with lists: its range in `occurrences` */
} ItemExtension;

typedef struct {
    const ItemExtension *extensions; /* in order of rank */
    size_t count;
    size_t support; /* the itemset's own count */

    size_t words; /* in a mask; 0 with lists */

    /* With lists, `entries` holds the baskets as in RankedBaskets, with extension e numbered e +
     * 1. An occurrence is the offset in `entries` just after an item, where the rest of its
     * basket starts. */
    const uint32_t *entries, *occurrences;
    size_t length;
} Projection;

/* The memory of a projection. The next projection that is made in these buffers overwrites it. */
typedef struct {
    Buffer extensions, masks, entries, occurrences;
} ProjectionBuffers;

void projection_buffers_clear(ProjectionBuffers *buffers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProjectionBuffers, projection_buffers_clear)

/* One thread's scratch space. */
typedef struct {
    size_t min_count;
    uint32_t *item_counts, *renumbered; /* for each item; all zero between projections */
    uint32_t *frequent;
    uint32_t *tails;
} Projector;

bool projector_init(Projector *projector, const RankedBaskets *baskets, Arena *arena, Error *err);

/* Makes the projection of the empty set, which has all the baskets. */
bool project_all(const RankedBaskets *baskets, ProjectionBuffers *buffers, Projection *out,
                 Error *err);

/* Makes the projection of the parent's itemset plus its extension `index`. If `further` is
 * false, it cannot be projected again: only the ranks and counts of its extensions are set. */
bool project(const Projector *projector, const Projection *parent, size_t index, bool further,
             ProjectionBuffers *buffers, Projection *out, Error *err);
