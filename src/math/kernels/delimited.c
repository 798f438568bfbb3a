/* The kernels of fitd/math/delimited.h. */
#include "fitd/math/delimited.h"

#include "simd_text.h"

#include <math.h>

static size_t ascii_length(Text text)
{
    size_t done = 0;
    for (; text.length - done >= BLOCK; done += BLOCK) {
        __builtin_prefetch(text.bytes + done + TEXT_AHEAD);
        if (!block_is_ascii(text.bytes + done))
            break;
    }
    return done;
}

static size_t count_line_ends(Text text)
{
    const char *at = text.bytes, *end = at + text.length;
    size_t count = 0;
    for (; end - at >= BLOCK + 2; at += BLOCK) {
        __builtin_prefetch(at + TEXT_AHEAD);
        uint64_t returns = block_matches(at, '\r');
        if (returns)
            returns &= ~(block_matches(at + 1, '\n') |
                         (block_matches(at + 1, '\r') & block_matches(at + 2, '\n')));
        count += (size_t)__builtin_popcountll(block_matches(at, '\n') | returns);
    }
    for (; at < end; at++) {
        bool runs_on =
            (end - at > 1 && at[1] == '\n') || (end - at > 2 && at[1] == '\r' && at[2] == '\n');
        count += *at == '\n' || (*at == '\r' && !runs_on);
    }
    return count;
}

/* Cells vary in length, so a loop over a block's delimiters would be mispredicted at its end.
 * Instead cells are written several at a time, and any surplus is overwritten (Langdale and Lemire,
 * 2019). */
static size_t split(Text slice, const char *limit, char delimiter, const char **start, Text *cells)
{
    const char *cell = *start;
    size_t count = 0;
    for (size_t done = 0; done < slice.length; done += BLOCK) {
        const char *block = slice.bytes + done;
        size_t length = MIN(slice.length - done, BLOCK);
        uint64_t cuts = 0;
        __builtin_prefetch(block + TEXT_AHEAD);
        if (limit - block >= BLOCK)
            cuts = block_matches(block, delimiter) & UINT64_MAX >> (BLOCK - length);
        else
            for (size_t i = 0; i < length; i++)
                cuts |= (uint64_t)(block[i] == delimiter) << i;
        if (cuts == 0)
            continue;
        const char *next = block + (BLOCK - __builtin_clzll(cuts));
        Text *out = cells + count;
        count += (size_t)__builtin_popcountll(cuts);
        for (uint64_t last = UINT64_C(1) << (length - 1); cuts != 0;) {
            UNROLLED
            for (size_t i = 0; i < SPLIT_SPARE_CELLS; i++, cuts &= cuts - 1) {
                const char *cut = block + __builtin_ctzll(cuts | last);
                *out++ = (Text){cell, (size_t)(cut - cell)};
                cell = cut + 1;
            }
        }
        cell = next;
    }
    *start = cell;
    return count;
}

/* `head` and `tail` are the cells' first 16 bytes. The point is removed and the digits are filled
 * out with zeros to 15, which gives the number times a power of ten. Both are exact, so their
 * quotient rounds correctly (Clinger, 1990). */
SPECIALISED Vec convert(Words head, Words tail, Words length, Words *count, Words *traits)
{
    const Words all = ~(Words){0};
    Words valid = (Words)(length < DECIMAL_PADDING), negative = (Words)((head & 0xFF) == '-');
    head = head >> (negative & 8) | (negative & tail << 56);
    tail >>= negative & 8;
    Words bits = (length + negative) * 8, is_long = (Words)(bits >= 64);
    Words last = ~(all << (bits & 63)), in_head = is_long | last;
    head = (head ^ EACH_BYTE('0')) & in_head;
    tail = (tail ^ EACH_BYTE('0')) & is_long & last;

    /* These are masks of bytes. A whole number has its point just after it. */
    Words points = (Words)((U8Vec)head == ('.' ^ '0')), ends = points | ~in_head;
    Words whole = (ends - 1) & ~ends, to_point = whole << 8 | 0xFF, fraction = in_head & ~to_point;
    Words has_point = (Words)(points != 0), leading_zero = (Words)((head & 0xFF) == 0);
    head = (head & whole) << 8 | (head & fraction);

    Words non_digits = (head | (head + EACH_BYTE(0x76)) | tail | (tail + EACH_BYTE(0x76)));
    valid &= (Words)(((non_digits & EACH_BYTE(0x80)) == 0) & (ends != 0) & (whole != 0));
    valid &= ~has_point | (Words)(fraction != 0);
    Words ambiguous = (Words)((whole >> 24 == 0) & (in_head == (whole << 32 | UINT32_MAX)));
    ambiguous &= has_point & ~leading_zero;
    Words zero_padded = ~has_point & leading_zero & (Words)(whole != 0xFF);
    *count -= valid;
    *traits |=
        valid & ((negative & DECIMALS_NEGATIVE) | (zero_padded & DECIMALS_ZERO_PADDED) |
                 ((Words)((head | tail) != 0) & DECIMALS_NONZERO) |
                 (ambiguous & DECIMALS_AMBIGUOUS) | (has_point & ~ambiguous & DECIMALS_FRACTION));

    Vec power = join_digits(whole + 1) * 1e8;
    Vec size = (join_digits(head) * 1e8 + join_digits(tail)) / power;
    return vec_select((Mask)valid, (Vec)((Words)size | negative << 63), vec_splat(NAN));
}

static DecimalsRead read_decimals(const Text *cells, size_t stride, double *values)
{
    Words counts = {0}, traits = {0};
    for (size_t first = 0; first < DECIMALS_AT_ONCE; first += LANES) {
        __builtin_prefetch(values + DECIMALS_AT_ONCE + first, 1);
        Words head = {0}, tail = {0}, length = {0};
        UNROLLED
        for (size_t lane = 0; lane < LANES; lane++) {
            Text cell = cells[(first + lane) * stride];
            head[lane] = load_word(cell.bytes);
            tail[lane] = load_word(cell.bytes + sizeof(uint64_t));
            length[lane] = cell.length;
        }
        vec_store(values + first, convert(head, tail, length, &counts, &traits));
    }
    DecimalsRead read = {0};
    for (int lane = 0; lane < LANES; lane++) {
        read.count += counts[lane];
        read.traits |= (unsigned)traits[lane];
    }
    return read;
}

const DelimitedKernels KERNELS(delimited_kernels) = {.ascii_length = ascii_length,
                                                     .count_line_ends = count_line_ends,
                                                     .split = split,
                                                     .read_decimals = read_decimals,
                                                     .beats_plain_loop = LANES > 2};
