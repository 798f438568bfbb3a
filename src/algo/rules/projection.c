#include "projection.h"

#include "fitd/math/sets.h"

/* Masks are used if at least one bit in this many would be set. The empty set's masks must be
 * denser to be worthwhile, because they span the whole table, whereas a pass over lists would
 * shorten the later ones. */
enum { MASK_SPARSITY = 24, FIRST_MASK_SPARSITY = 3 };

/* Points at room for `count` values, whose contents are unspecified. */
#define RESERVE_ARRAY(buffer, pointer, count, err)                                                 \
    (buffer_reserve(buffer, saturating_mul(count, sizeof *(pointer)), err) &&                      \
     ((pointer) = (void *)(buffer)->bytes) != NULL)

void projection_buffers_clear(ProjectionBuffers *buffers)
{
    buffer_clear(&buffers->extensions);
    buffer_clear(&buffers->masks);
    buffer_clear(&buffers->entries);
    buffer_clear(&buffers->occurrences);
}

bool projector_init(Projector *projector, const RankedBaskets *baskets, Arena *arena, Error *err)
{
    projector->min_count = baskets->min_count;
    return ARENA_NEW(arena, projector->item_counts, baskets->items + 1, err) &&
           ARENA_NEW(arena, projector->renumbered, baskets->items + 1, err) &&
           ARENA_NEW(arena, projector->frequent, baskets->items + 1, err) &&
           ARENA_NEW(arena, projector->tails, baskets->length + LIST_PADDING, err);
}

static bool index_by_masks(Projection *projection, ItemExtension *extensions, size_t baskets,
                           ProjectionBuffers *buffers, Error *err)
{
    size_t words = chunks_of(baskets, 64);
    uint64_t *masks; /* the first takes the bits of BASKET_END, which saves a branch */
    TRY(RESERVE_ARRAY(&buffers->masks, masks, (projection->count + 1) * words + 1, err));
    memset(masks, 0, ((projection->count + 1) * words + 1) * sizeof *masks);

    const uint32_t *entries = projection->entries;
    uint32_t previous = BASKET_END;
    for (size_t i = 0, basket = 0, length = projection->length; i < length; i++) {
        masks[entries[i] * words + basket / 64] |= (uint64_t)(entries[i] != BASKET_END)
                                                   << basket % 64;
        basket += (entries[i] == BASKET_END) & (previous != BASKET_END);
        previous = entries[i];
    }
    for (size_t e = 0; e < projection->count; e++)
        extensions[e].mask = masks + (e + 1) * words;
    projection->words = words;
    return true;
}

static bool index_by_occurrences(Projection *projection, ItemExtension *extensions,
                                 ProjectionBuffers *buffers, Error *err)
{
    uint32_t total = 0, *occurrences, count = (uint32_t)projection->count;
    for (size_t e = 0; e < count; e++) {
        extensions[e].first = extensions[e].end = total;
        total += extensions[e].count;
    }
    extensions[count].end = total;
    TRY(RESERVE_ARRAY(&buffers->occurrences, occurrences, (size_t)total + 1, err));

    /* The last item of a basket has nothing after it to count. To save a branch its occurrence is
     * written but not kept; its count leaves room for that. BASKET_END less one wraps round, and so
     * goes to the spare extension. */
    const uint32_t *entries = projection->entries;
    for (size_t i = 1, length = projection->length; i < length; i++) {
        uint32_t *end = &extensions[MIN(entries[i - 1] - 1, count)].end, at = *end;
        *end = at + ((entries[i - 1] != BASKET_END) & (entries[i] != BASKET_END));
        occurrences[at] = (uint32_t)i;
    }
    projection->occurrences = occurrences;
    return true;
}

/* Indexes the entries by masks or by occurrences. `baskets` is an upper bound on the baskets
 * that are not empty. `extensions` has room for a spare one. */
static bool index_entries(Projection *projection, ItemExtension *extensions, size_t baskets,
                          size_t sparsity, ProjectionBuffers *buffers, Error *err)
{
    size_t bits = 0;
    for (size_t e = 0; e < projection->count; e++)
        bits += extensions[e].count;
    if (bits * sparsity >= baskets * projection->count)
        return index_by_masks(projection, extensions, baskets, buffers, err);
    return index_by_occurrences(projection, extensions, buffers, err);
}

bool project_all(const RankedBaskets *baskets, ProjectionBuffers *buffers, Projection *out,
                 Error *err)
{
    ItemExtension *extensions;
    TRY(RESERVE_ARRAY(&buffers->extensions, extensions, baskets->items + 1, err));
    for (uint32_t rank = 1; rank <= baskets->items; rank++)
        extensions[rank - 1] = (ItemExtension){.rank = rank, .count = baskets->counts[rank]};
    Projection all = {.extensions = extensions,
                      .count = baskets->items,
                      .support = baskets->counts[0],
                      .entries = baskets->entries,
                      .length = baskets->length};
    TRY(index_entries(&all, extensions, all.support, FIRST_MASK_SPARSITY, buffers, err));
    *out = all;
    return true;
}

/* Copies what follows the item in each of its baskets into `tails`, and returns the total
 * length. It counts the items there, lists those that reach min_count in `frequent`, and sets
 * `found` to their number. */
static size_t gather_tails(const Projector *projector, const Projection *parent,
                           const ItemExtension *item, size_t *found)
{
    uint32_t *item_counts = projector->item_counts, *tails = projector->tails,
             *frequent = projector->frequent, min_count = (uint32_t)projector->min_count;
    size_t length = set_kernels()->concatenate(parent->entries, parent->occurrences + item->first,
                                               item->end - item->first, tails);
    item_counts[BASKET_END] = min_count; /* so that it is never listed */
    for (size_t i = 0; i < length; i++) {
        uint32_t number = *frequent = tails[i];
        frequent += ++item_counts[number] == min_count;
    }
    *found = (size_t)(frequent - projector->frequent);
    return length;
}

static void clear_item_counts(const Projector *projector, size_t items, size_t length)
{
    if (items / 16 < length)
        memset(projector->item_counts, 0, (items + 1) * sizeof *projector->item_counts);
    else
        for (size_t i = 0; i < length; i++)
            projector->item_counts[projector->tails[i]] = 0;
}

/* Removes the infrequent items from the tails, renumbers the others, and returns the new length. */
static size_t filter_tails(const Projector *projector, size_t found, size_t length)
{
    uint32_t *renumbered = projector->renumbered, *tails = projector->tails;
    for (uint32_t e = 0; e < found; e++)
        renumbered[projector->frequent[e]] = e + 1;
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t before = tails[i], after = renumbered[before];
        tails[kept] = after;
        kept += (after != 0) | (before == BASKET_END);
    }
    for (size_t e = 0; e < found; e++)
        renumbered[projector->frequent[e]] = 0;
    return kept;
}

static bool project_lists(const Projector *projector, const Projection *parent, size_t index,
                          bool further, ProjectionBuffers *buffers, Projection *out, Error *err)
{
    const ItemExtension *item = &parent->extensions[index];
    size_t found, length = gather_tails(projector, parent, item, &found);
    set_kernels()->sort(projector->frequent, found);

    ItemExtension *extensions;
    TRY(RESERVE_ARRAY(&buffers->extensions, extensions, found + 1, err));
    for (size_t e = 0; e < found; e++) {
        uint32_t number = projector->frequent[e];
        extensions[e] = (ItemExtension){.rank = parent->extensions[number - 1].rank,
                                        .count = projector->item_counts[number]};
    }
    clear_item_counts(projector, parent->count, length);

    Projection child = {.extensions = extensions, .count = found, .support = item->count};
    if (further && found > 1) {
        uint32_t *entries;
        child.length = filter_tails(projector, found, length);
        TRY(RESERVE_ARRAY(&buffers->entries, entries, child.length + LIST_PADDING, err));
        child.entries = memcpy(entries, projector->tails, child.length * sizeof *entries);
        TRY(index_entries(&child, extensions, item->end - item->first, MASK_SPARSITY, buffers,
                          err));
    }
    *out = child;
    return true;
}

static bool project_masks(size_t min_count, const Projection *parent, size_t index,
                          ProjectionBuffers *buffers, Projection *out, Error *err)
{
    const SetKernels *sets = set_kernels();
    const ItemExtension *item = &parent->extensions[index],
                        *end = parent->extensions + parent->count;
    size_t words = parent->words, later = parent->count - index - 1, found = 0;
    ItemExtension *extensions;
    uint64_t *mask;
    TRY(RESERVE_ARRAY(&buffers->extensions, extensions, later, err));
    TRY(RESERVE_ARRAY(&buffers->masks, mask, later * words, err));

    for (const ItemExtension *other = item + 1; other < end; other++) {
        if (other->count == parent->support) { /* it is in every basket */
            extensions[found] = *item;
            extensions[found++].rank = other->rank;
            continue;
        }
        uint32_t count = (uint32_t)sets->intersect(item->mask, other->mask, words, mask);
        if (count >= min_count) {
            extensions[found++] =
                (ItemExtension){.rank = other->rank, .count = count, .mask = mask};
            mask += words;
        }
    }
    *out = (Projection){
        .extensions = extensions, .count = found, .support = item->count, .words = words};
    return true;
}

bool project(const Projector *projector, const Projection *parent, size_t index, bool further,
             ProjectionBuffers *buffers, Projection *out, Error *err)
{
    if (parent->words == 0)
        return project_lists(projector, parent, index, further, buffers, out, err);
    if (parent->extensions[index].count < parent->support)
        return project_masks(projector->min_count, parent, index, buffers, out, err);

    /* An item that is in every basket leaves the later extensions as they are. */
    *out = *parent;
    out->extensions += index + 1;
    out->count -= index + 1;
    return true;
}
