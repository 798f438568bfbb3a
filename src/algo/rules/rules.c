/* Moving an item from a rule's antecedent to its consequent never raises the confidence, so
 * consequents grow only while the rule holds (Agrawal and Srikant, 1994). */
#include "rules.h"

#include "fitd/base/buffer.h"
#include "fitd/base/pool.h"

enum { CHUNK_ITEMSETS = 1024, REPORT_EVERY = 16384 };

/* Lift prunes little, so with a high min_lift the search could run for very long and keep few
 * rules. It may therefore drop only this many rules for their lift, for each one that max_rules
 * allows. */
enum { DROPPED_PER_RULE = 16 };

typedef struct {
    const Itemsets *sets;
    RuleLimits limits;
    Progress progress;

    /* For each length so far: the range of its nodes and, for each item of each node, the node
     * that lacks that item. */
    NodeRange levels[MAX_ITEMSET_LENGTH + 1];
    uint32_t *subsets[MAX_ITEMSET_LENGTH + 1];
    size_t length; /* of the itemsets being split now */

    Buffer *chunks; /* the rules of the current length, for each chunk */
    atomic_size_t kept, dropped;
} RuleJob;

/* The state of one chunk of itemsets while it is split into rules. */
typedef struct {
    RuleJob *shared;
    Buffer rules;
    uint32_t members[MAX_ITEMSET_LENGTH];
    size_t kept, dropped; /* since the last report */
} RuleChunk;

static uint32_t *subsets_of(const RuleJob *job, size_t node, size_t length)
{
    return job->subsets[length] + (node - job->levels[length].first) * length;
}

/* Finds the node's subsets that lack one item. Removing the last item gives the parent. Removing
 * an earlier one gives the parent's subset without that item, plus the last item. */
static void find_subsets(const RuleJob *job, uint32_t node)
{
    size_t last = job->length - 1;
    uint32_t parent = job->sets->parents[node], *subsets = subsets_of(job, node, job->length);
    for (size_t i = 0; i < last; i++)
        subsets[i] =
            itemsets_child(job->sets, subsets_of(job, parent, last)[i], job->sets->ranks[node]);
    subsets[last] = parent;
}

/* Adds the chunk's counts to the shared totals, and checks the limits. Both limits give the same
 * message, because either may be exceeded first. */
static bool add_to_totals(RuleChunk *chunk, Error *err)
{
    RuleJob *job = chunk->shared;
    size_t kept = atomic_fetch_add(&job->kept, chunk->kept) + chunk->kept;
    size_t dropped = atomic_fetch_add(&job->dropped, chunk->dropped) + chunk->dropped;
    chunk->kept = chunk->dropped = 0;
    if (kept > job->limits.max_rules || dropped / DROPPED_PER_RULE > job->limits.max_rules)
        return fail(err, ERR_INVALID, "min_confidence",
                    "more than %zu rules reach min_confidence; raise it or min_support, or cap "
                    "their length with max_consequent or max_len",
                    job->limits.max_rules);
    return progress_check(job->progress, err);
}

/* Given a rule with `moved` items in its consequent, tries moving each member from `first` on
 * there too. */
static bool grow_consequent(RuleChunk *chunk, AssociationRule from, size_t moved, size_t first,
                            Error *err)
{
    const RuleJob *job = chunk->shared;
    const uint32_t *counts = job->sets->counts;
    size_t remaining = job->length - moved;
    const uint32_t *antecedents = subsets_of(job, from.antecedent, remaining);

    for (size_t i = first; i < job->length; i++) {
        AssociationRule rule = {.itemset = from.itemset, .antecedent = antecedents[i - moved]};

        /* No consequent is rarer than the whole itemset, which bounds the lift from here on. */
        RuleCounts n = {counts[EMPTY_SET], counts[rule.itemset], counts[rule.antecedent],
                        counts[rule.itemset]};
        if (rule_confidence(n) < job->limits.min_confidence || rule_lift(n) < job->limits.min_lift)
            continue;

        rule.consequent = itemsets_child(job->sets, from.consequent, chunk->members[i]);
        n.consequent = counts[rule.consequent];
        if (rule_lift(n) >= job->limits.min_lift) {
            TRY(buffer_append(&chunk->rules, &rule, sizeof rule, err));
            chunk->kept++;
        } else {
            chunk->dropped++;
        }
        if (chunk->kept + chunk->dropped >= REPORT_EVERY)
            TRY(add_to_totals(chunk, err));
        if (remaining > 2 && moved + 1 < job->limits.max_consequent)
            TRY(grow_consequent(chunk, rule, moved + 1, i + 1, err));
    }
    return true;
}

static bool split_itemsets(RuleChunk *chunk, size_t first, size_t end, Error *err)
{
    const RuleJob *job = chunk->shared;
    for (uint32_t node = (uint32_t)first; node < end; node++) {
        find_subsets(job, node);
        itemsets_members(job->sets, node, chunk->members);
        if (job->length > 1)
            TRY(grow_consequent(chunk, (AssociationRule){node, node, EMPTY_SET}, 0, 0, err));
    }
    TRY(add_to_totals(chunk, err));
    return progress_step(job->progress, end, job->sets->nodes, err);
}

static bool split_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    RuleJob *job = context;
    NodeRange level = job->levels[job->length];
    size_t first = level.first + index * CHUNK_ITEMSETS;
    RuleChunk chunk = {.shared = job};
    bool done = split_itemsets(&chunk, first, MIN(first + CHUNK_ITEMSETS, level.end), err);
    job->chunks[index] = chunk.rules;
    return done;
}

static bool join_chunks(Buffer *chunks, size_t count, size_t total, Arena *arena, Rules *out,
                        Error *err)
{
    AssociationRule *rules;
    TRY(ARENA_NEW(arena, rules, total, err));
    for (size_t c = 0, joined = 0; c < count; c++) {
        if (chunks[c].length > 0)
            memcpy(rules + joined, chunks[c].bytes, chunks[c].length);
        joined += chunks[c].length / sizeof *rules;
        buffer_clear(&chunks[c]);
    }
    *out = (Rules){rules, total};
    return true;
}

bool rules_derive(const Itemsets *sets, RuleLimits limits, Progress progress, Arena *arena,
                  Rules *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    Buffer *chunks;
    size_t n_chunks = sets->nodes / CHUNK_ITEMSETS + MAX_ITEMSET_LENGTH;
    TRY(ARENA_NEW(&scratch, chunks, n_chunks, err));
    for (size_t c = 0; c < n_chunks; c++)
        arena_adopt(&scratch, &chunks[c], (GDestroyNotify)buffer_clear);

    RuleJob job = {.sets = sets, .limits = limits, .progress = progress, .chunks = chunks};
    NodeRange level = {1, itemsets_items(sets) + 1};
    for (; level.first < level.end; level = itemsets_next_level(sets, level)) {
        size_t length = ++job.length, nodes = level.end - level.first;
        job.levels[length] = level;
        TRY(ARENA_NEW(&scratch, job.subsets[length], nodes * length, err));
        TRY(parallel_for(chunks_of(nodes, CHUNK_ITEMSETS), split_chunk, &job, err));
        job.chunks += chunks_of(nodes, CHUNK_ITEMSETS);
    }
    return join_chunks(chunks, n_chunks, job.kept, arena, out, err);
}

enum { RULE_NUMBERS = sizeof(AssociationRule) / sizeof(uint32_t) };

void rules_store(Rules rules, Bundle *bundle)
{
    bundle_borrow(bundle, "rules", ARRAY_U32, rules.items, rules.count * RULE_NUMBERS);
}

static bool rule_is_valid(const Itemsets *sets, AssociationRule rule)
{
    if (rule.itemset >= sets->nodes || rule.antecedent == EMPTY_SET ||
        rule.antecedent >= rule.itemset || rule.consequent == EMPTY_SET ||
        rule.consequent >= rule.itemset)
        return false;
    RuleCounts n = rule_counts(sets, rule);
    return n.both <= n.antecedent && n.both <= n.consequent;
}

bool rules_load(const Bundle *bundle, const Itemsets *sets, Rules *out, Error *err)
{
    size_t count = bundle_count(bundle, "rules") / RULE_NUMBERS;
    const AssociationRule *rules =
        bundle_get(bundle, "rules", ARRAY_U32, count * RULE_NUMBERS, err);
    TRY(rules && bundle_require(count <= MAX_RULES, "rules", err));
    for (size_t r = 0; r < count; r++)
        TRY(bundle_require(rule_is_valid(sets, rules[r]), "rules", err));
    *out = (Rules){rules, count};
    return true;
}
