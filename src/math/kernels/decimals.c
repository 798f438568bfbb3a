/* The kernel of fitd/math/decimals.h. It first finds where the items end. Then each lane takes an
 * item's first eight bytes, for the sign and whole part, and its last eight, for the fraction. */
#include "fitd/math/decimals.h"

#include "simd.h"

#include <glib.h>
#include <math.h>

enum { CHUNK_BYTES = 64, WORD_BYTES = 8, MAX_ITEMS = 64, USUAL_ITEMS_IN_CHUNK = 8 };

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Eight bytes of text in each lane, the first in the lowest byte. */
typedef uint64_t Words __attribute__((vector_size(sizeof(Vec))));

static inline uint64_t word_at(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* For each set: find_byte has a bit for each byte of the chunk that equals `byte`; sum_bytes adds a
 * lane's bytes, whose sum is below 256; and join_digits gives the number that they spell. */
#if defined(KERNEL_ISA_avx512)

static inline uint64_t find_byte(const char *chunk, char byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(chunk), _mm512_set1_epi8(byte));
}

static inline Words sum_bytes(Words bytes)
{
    return (Words)_mm512_sad_epu8((__m512i)bytes, _mm512_setzero_si512());
}

static inline Words join_digits(Words digits)
{
    __m512i pairs = _mm512_maddubs_epi16((__m512i)digits, _mm512_set1_epi16(1 << 8 | 10));
    __m512i fours = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 100));
    return (Words)_mm512_mul_epu32(fours, _mm512_set1_epi64(10000)) + ((Words)fours >> 32);
}

#elif defined(KERNEL_ISA_avx2)

static inline uint64_t find_byte(const char *chunk, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte), low, high;
    memcpy(&low, chunk, sizeof low);
    memcpy(&high, chunk + sizeof low, sizeof high);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) << 32;
}

static inline Words sum_bytes(Words bytes)
{
    return (Words)_mm256_sad_epu8((__m256i)bytes, _mm256_setzero_si256());
}

static inline Words join_digits(Words digits)
{
    __m256i pairs = _mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(1 << 8 | 10));
    __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
    return (Words)_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + ((Words)fours >> 32);
}

#else

static inline uint64_t find_byte(const char *chunk, char byte)
{
    uint64_t found = 0;
    for (size_t at = 0; at < CHUNK_BYTES; at += WORD_BYTES) {
        uint64_t word = word_at(chunk + at) ^ EACH_BYTE(byte), low = EACH_BYTE(0x7f);
        uint64_t zeros = ~(((word & low) + low) | word | low);
        found |= ((zeros >> 7) * UINT64_C(0x0102040810204080) >> 56) << at;
    }
    return found;
}

static inline Words sum_bytes(Words bytes)
{
    return bytes * EACH_BYTE(1) >> 56;
}

static inline Words join_digits(Words digits)
{
    Words pairs = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    Words fours = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (fours * 10000 + (fours >> 32)) & UINT32_MAX;
}

#endif

static inline Words words_load(const uint64_t *from)
{
    Words words;
    memcpy(&words, from, sizeof words);
    return words;
}

/* Given bytes in which digits are 0 to 9, sets the top bit of the first that is not one. */
static inline Words non_digits(Words bytes)
{
    return (bytes | (bytes + EACH_BYTE(0x76))) & EACH_BYTE(0x80);
}

/* A whole number below 2^52 is the fraction of a double near 2^52. */
static inline Vec to_doubles(Words numbers)
{
    return (Vec)(numbers | (Words)vec_splat(0x1p52)) - 0x1p52;
}

/* Gives NaN for an item that is not a short number. Lengths within a word are in bits. */
static inline Vec convert(Words head, Words tail, Words bytes)
{
    Words space = (Words)((head & 0xff) == ' ') & 8;
    head >>= space;
    Words minus = (Words)((head & 0xff) == '-');
    head = head >> (minus & 8) ^ EACH_BYTE('0');
    Words length = bytes * 8 - space - (minus & 8);

    Words others = non_digits(head);
    Words whole = sum_bytes((((others & -others) >> 7) - 1) & EACH_BYTE(8));
    Mask valid = (whole - 8 < 56) & (((head & 0xff) != 0) | (whole == 8));
    Words places = length - whole - 8;
    Mask has_point = ((head >> (whole & 63) & 0xff) == ('.' ^ '0')) & (places - 8 < 64);
    Words fraction = (tail ^ EACH_BYTE('0')) >> (-places & 63) & (Words)has_point;
    valid &= (has_point | (whole == length)) & (non_digits(fraction) == 0);

    /* The fraction is padded to eight digits. Both operands of the division are then exact, so it
     * rounds correctly (Clinger, 1990). */
    Vec scaled =
        to_doubles(join_digits(head << (-whole & 63))) * 1e8 + to_doubles(join_digits(fraction));
    return vec_select(valid, (Vec)((Words)(scaled / 1e8) | minus << 63), vec_splat(NAN));
}

/* Lists the offsets of the commas after `text`, up to and with the first closing bracket, from
 * ends[1] on. It may list a chunk's worth too many. */
static size_t find_ends(const char *text, const char *end, size_t most, uint64_t *ends)
{
    size_t count = 0;
    for (size_t at = 1; count < most && at + CHUNK_BYTES + WORD_BYTES <= (size_t)(end - text);
         at += CHUNK_BYTES) {
        uint64_t brackets = find_byte(text + at, ']');
        uint64_t marks = (find_byte(text + at, ',') | brackets) & (brackets ^ (brackets - 1));
        uint64_t *next = ends + 1 + count;
        count += (size_t)__builtin_popcountll(marks);
        do { /* a fixed number of steps, since their true number would be mispredicted */
            UNROLLED
            for (size_t i = 0; i < USUAL_ITEMS_IN_CHUNK; i++, marks &= marks - 1)
                *next++ = at + (size_t)__builtin_ctzll(marks | UINT64_C(1) << 63);
        } while (marks);
        if (brackets)
            break;
    }
    return MIN(count, most);
}

static size_t read_some(const char **text, const char *end, double *const *columns, size_t most,
                        size_t row)
{
    const char *start = *text;
    uint64_t ends[1 + MAX_ITEMS + CHUNK_BYTES], heads[MAX_ITEMS + LANES], tails[MAX_ITEMS + LANES];
    double values[MAX_ITEMS];
    ends[0] = 0;
    size_t count = find_ends(start, end, most, ends), taken = 0;
    memset(ends + count + 1, 0, sizeof(Words));
    memset(heads + count, 0, sizeof(Words));
    memset(tails + count, 0, sizeof(Words));
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        heads[i] = word_at(start + ends[i] + 1);
        tails[i] = word_at(start + ends[i + 1] - WORD_BYTES);
    }
    for (size_t i = 0; i < count; i += LANES)
        vec_store(values + i, convert(words_load(heads + i), words_load(tails + i),
                                      words_load(ends + i + 1) - words_load(ends + i) - 1));
    for (; taken < count && !isnan(values[taken]); taken++)
        columns[taken][row] = values[taken];
    *text = start + ends[taken];
    return taken;
}

static size_t read_all(const char **text, const char *end, double *const *columns, size_t most,
                       size_t row)
{
    size_t count = 0, taken;
    do {
        taken = read_some(text, end, columns + count, MIN(most - count, MAX_ITEMS), row);
        count += taken;
    } while (taken == MAX_ITEMS && **text == ',');
    return count;
}

const DecimalKernels KERNELS(decimal_kernels) = {.read = read_all};
