/* The kernels of fitd/math/sets.h. */
#include "fitd/math/sets.h"

#include "fitd/math/sort.h"
#include "simd.h"

#include <glib.h>
#include <stdlib.h>

typedef uint32_t MemberVec __attribute__((vector_size(sizeof(Vec))));
enum { MEMBER_LANES = sizeof(MemberVec) / sizeof(uint32_t), SHORT_LIST = 128 };

/* A member's sorted position is the number of smaller members, which can be counted without
 * branching. */
static void sort(uint32_t *members, size_t count)
{
    if (count > SHORT_LIST) {
        qsort(members, count, sizeof *members, compare_u32);
        return;
    }
    uint32_t given[SHORT_LIST + MEMBER_LANES];
    memset(given + count, 0, sizeof(MemberVec));
    memcpy(given, members, count * sizeof *members);
    for (size_t first = 0; first < count; first += MEMBER_LANES) {
        MemberVec block, places = {0};
        memcpy(&block, given + first, sizeof block);
        for (size_t i = 0; i < count; i++)
            places -= (MemberVec)(block > given[i]);
        for (size_t lane = 0; lane < MEMBER_LANES && first + lane < count; lane++)
            members[places[lane]] = given[first + lane];
    }
}

/* Copies LIST_PADDING members, and returns a bit for each that is 0. */
static inline unsigned copy_run(const uint32_t *from, uint32_t *to)
{
    memcpy(to, from, LIST_PADDING * sizeof *to);
#if defined(KERNEL_ISA_avx512)
    return _mm512_cmpeq_epi32_mask(_mm512_loadu_si512(from), _mm512_setzero_si512());
#elif defined(KERNEL_ISA_avx2)
    MemberVec halves[2];
    memcpy(halves, from, sizeof halves);
    return (unsigned)(_mm256_movemask_ps((__m256)(halves[0] == 0)) |
                      _mm256_movemask_ps((__m256)(halves[1] == 0)) << MEMBER_LANES);
#else
    for (unsigned i = 0; i < LIST_PADDING; i++)
        if (from[i] == 0)
            return 1U << i;
    return 0;
#endif
}

/* Most lists are short, so a loop over their members would be mispredicted at each end. */
static size_t concatenate(const uint32_t *lists, const uint32_t *starts, size_t count,
                          uint32_t *out)
{
    enum { LISTS_AHEAD = 16 };
    uint32_t *to = out;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *ahead = lists + starts[MIN(i + LISTS_AHEAD, count - 1)];
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + LIST_PADDING - 1);
        unsigned zeros;
        for (const uint32_t *from = lists + starts[i]; !(zeros = copy_run(from, to));
             from += LIST_PADDING)
            to += LIST_PADDING;
        to += __builtin_ctz(zeros) + 1;
    }
    return (size_t)(to - out);
}

#if defined(KERNEL_ISA_avx512)

/* Looks up the bits of each half byte (Mula, Kurz and Lemire, 2018). */
static size_t intersect(const uint64_t *a, const uint64_t *b, size_t words, uint64_t *both)
{
    const __m512i bits_in = _mm512_set4_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100);
    const __m512i low = _mm512_set1_epi8(0x0f);
    __m512i sums = {0};
    for (size_t w = 0; w < words; w += LANES) {
        __mmask8 live = words - w < LANES ? (__mmask8)((1u << (words - w)) - 1) : 0xff;
        __m512i v = _mm512_maskz_loadu_epi64(live, a + w) & _mm512_maskz_loadu_epi64(live, b + w);
        _mm512_mask_storeu_epi64(both + w, live, v);
        __m512i bytes = _mm512_shuffle_epi8(bits_in, v & low) +
                        _mm512_shuffle_epi8(bits_in, _mm512_srli_epi64(v, 4) & low);
        sums += _mm512_sad_epu8(bytes, _mm512_setzero_si512());
    }
    return (size_t)_mm512_reduce_add_epi64(sums);
}

#else

static size_t intersect(const uint64_t *a, const uint64_t *b, size_t words, uint64_t *both)
{
    size_t count = 0;
    for (size_t w = 0; w < words; w++) {
        both[w] = a[w] & b[w];
        count += (size_t)__builtin_popcountll(both[w]);
    }
    return count;
}

#endif

const SetKernels KERNELS(set_kernels) = {
    .sort = sort, .concatenate = concatenate, .intersect = intersect};
