/* The kernel of fitd/math/decimals.h. It first finds where the items end. Then each lane takes an
 * item's first eight bytes, for the sign and whole part, and its last eight, for the fraction.
 * JSON's grammar is stricter than that of a CSV's cells, so this does less than delimited.c. */
#include "fitd/math/decimals.h"

#include "simd_text.h"

#include <math.h>

enum { WORD_BYTES = 8, MAX_ITEMS = 64, USUAL_ITEMS_IN_BLOCK = 8 };

/* Adds each lane's bytes, whose sum must be below 256. */
static inline Words sum_bytes(Words bytes)
{
    bytes += bytes >> 32;
    bytes += bytes >> 16;
    return (bytes + (bytes >> 8)) & 0xff;
}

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
    Vec scaled = join_digits(head << (-whole & 63)) * 1e8 + join_digits(fraction);
    return vec_select(valid, (Vec)((Words)(scaled / 1e8) | minus << 63), vec_splat(NAN));
}

/* Lists the offsets of the commas after `text`, up to and with the first closing bracket, from
 * ends[1] on. It may list a block's worth too many. */
static size_t find_ends(const char *text, const char *end, size_t most, uint64_t *ends)
{
    size_t count = 0;
    for (size_t at = 1; count < most && at + BLOCK + WORD_BYTES <= (size_t)(end - text);
         at += BLOCK) {
        uint64_t brackets = block_matches(text + at, ']');
        uint64_t marks = (block_matches(text + at, ',') | brackets) & (brackets ^ (brackets - 1));
        uint64_t *next = ends + 1 + count;
        count += (size_t)__builtin_popcountll(marks);
        do { /* a fixed number of steps, since their true number would be mispredicted */
            UNROLLED
            for (size_t i = 0; i < USUAL_ITEMS_IN_BLOCK; i++, marks &= marks - 1)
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
    uint64_t ends[1 + MAX_ITEMS + BLOCK], heads[MAX_ITEMS + LANES], tails[MAX_ITEMS + LANES];
    double values[MAX_ITEMS];
    ends[0] = 0;
    size_t count = find_ends(start, end, most, ends), taken = 0;
    memset(ends + count + 1, 0, sizeof(Words));
    memset(heads + count, 0, sizeof(Words));
    memset(tails + count, 0, sizeof(Words));
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        heads[i] = load_word(start + ends[i] + 1);
        tails[i] = load_word(start + ends[i + 1] - WORD_BYTES);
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
