#include "samples.h"

#define ZLIB_CONST
#include <zlib.h>

const char *generated_csv(const char *header, size_t rows, uint64_t seed,
                          void (*write_row)(GString *csv, size_t row, Rng *rng))
{
    GString *csv = g_string_new(header);
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        g_string_append_c(csv, '\n');
        write_row(csv, row, &rng);
    }
    return test_keep(g_string_free(csv, FALSE), g_free);
}

const char *repeated_text(const char *header, const char *piece, size_t count)
{
    char *text = g_malloc(strlen(header) + count * strlen(piece) + 1), *end = stpcpy(text, header);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, piece);
    return test_keep(text, g_free);
}

void circle_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    double a = rng_normal(rng), b = rng_normal(rng);
    g_string_append_printf(csv, "%.5f,%.5f,%s", a, b, a * a + b * b < 1.4 ? "in" : "out");
}

void noise_row(GString *csv, size_t row, Rng *rng)
{
    double a = rng_normal(rng), b = rng_normal(rng);
    g_string_append_printf(csv, "%.5f,%.5f,%zu", a, b, row % 2);
}

Text gzipped(Text plain)
{
    z_stream stream = {.next_in = (const Bytef *)plain.bytes, .avail_in = (uInt)plain.length};
    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    stream.avail_out = (uInt)deflateBound(&stream, plain.length);
    char *compressed = test_keep(g_malloc(stream.avail_out), g_free);
    stream.next_out = (Bytef *)compressed;
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return (Text){compressed, stream.total_out};
}
