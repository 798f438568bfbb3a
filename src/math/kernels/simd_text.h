/* What the kernels that read text share. */
#pragma once

#include "simd.h"

#include <glib.h>

enum { BLOCK = 64, TEXT_AHEAD = STREAM_AHEAD * sizeof(double) };

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The first byte is the lowest. */
static inline uint64_t load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* Bit i says whether byte i of the block is the given one. */
static inline uint64_t block_matches(const char *at, char byte)
{
#if defined(KERNEL_ISA_avx512)
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(at), _mm512_set1_epi8(byte));
#elif defined(KERNEL_ISA_avx2)
    __m256i low = _mm256_loadu_si256((const __m256i *)at), wanted = _mm256_set1_epi8(byte);
    __m256i high = _mm256_loadu_si256((const __m256i *)at + 1);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) |
           (uint64_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) << 32;
#else
    uint64_t matches = 0, low = EACH_BYTE(0x7F);
    for (size_t i = 0; i < BLOCK; i += sizeof matches) {
        uint64_t word = load_word(at + i) ^ EACH_BYTE((unsigned char)byte);
        uint64_t zeros = ~(((word & low) + low) | word | low);
        matches |= zeros * 0x0002040810204081 >> 56 << i;
    }
    return matches;
#endif
}

/* Each lane of a Words holds eight bytes of one cell. */
typedef uint64_t Words __attribute__((vector_size(sizeof(Vec))));
typedef uint32_t U32Vec __attribute__((vector_size(sizeof(Vec))));
typedef uint16_t U16Vec __attribute__((vector_size(sizeof(Vec))));
typedef uint8_t U8Vec __attribute__((vector_size(sizeof(Vec))));

/* Whether every byte of the block is from 1 to 127. */
static inline bool block_is_ascii(const char *at)
{
#if defined(KERNEL_ISA_avx512)
    return _mm512_cmple_epi8_mask(_mm512_loadu_si512(at), _mm512_setzero_si512()) == 0;
#else
    Words high = {0}, words;
    UNROLLED
    for (size_t i = 0; i < BLOCK; i += sizeof words) {
        memcpy(&words, at + i, sizeof words);
        high |= words | (words - EACH_BYTE(1));
    }
    uint64_t any = 0;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        any |= high[lane];
    return (any & EACH_BYTE(0x80)) == 0;
#endif
}

/* The number that has each byte as a digit. Neighbours are joined into 2, 4 and 8 digits. */
SPECIALISED Vec join_digits(Words digits)
{
    U32Vec twos = (U32Vec)((U16Vec)digits * (10 << 8 | 1) >> 8);
    U32Vec fours = twos * (100 << 16 | 1) >> 16;
    Words eights = ((Words)(fours * 10000) & UINT32_MAX) + ((Words)fours >> 32);
    return (Vec)(eights | (Words)vec_splat(0x1p52)) - 0x1p52;
}
