#include "fitd/algo/onnx.h"

static OnnxValue scaled_numbers(OnnxGraph *g, const OnnxFeatures *x, const Affine *scales)
{
    size_t count = x->layout->n_numbers;
    double *fills, *shifts, *factors;
    if (!ONNX_NEW(g, fills, count) || !ONNX_NEW(g, shifts, count) || !ONNX_NEW(g, factors, count))
        return NULL;
    for (size_t j = 0; j < count; j++) {
        fills[j] = scales[j].fill;
        shifts[j] = scales[j].shift;
        factors[j] = scales[j].factor;
    }
    OnnxValue is_missing = ONNX(g, "IsNaN", x->numbers);
    OnnxValue filled = ONNX(g, "Where", is_missing, ONNX_DOUBLES(g, fills, count), x->numbers);
    OnnxValue centred = ONNX(g, "Sub", filled, ONNX_DOUBLES(g, shifts, count));
    return ONNX(g, "Mul", centred, ONNX_DOUBLES(g, factors, count));
}

static OnnxValue one_hot(OnnxGraph *g, OnnxValue codes, size_t levels)
{
    OnnxValue each =
        ONNX(g, "Range", onnx_integer(g, 0), onnx_integer(g, (int64_t)levels), onnx_integer(g, 1));
    return onnx_cast(g, ONNX(g, "Equal", codes, each), ONNX_DOUBLE);
}

OnnxValue onnx_pack_rows(OnnxGraph *g, const OnnxFeatures *x, const Affine *scales)
{
    const Layout *layout = x->layout;
    OnnxValue *blocks;
    size_t count = 0;
    if (!ONNX_NEW(g, blocks, 1 + layout->n_categories))
        return NULL;
    if (layout->n_numbers > 0)
        blocks[count++] = scaled_numbers(g, x, scales);
    for (size_t c = 0; c < layout->n_categories; c++)
        blocks[count++] = one_hot(g, x->codes[c], layout_levels(layout, c));
    return onnx_node(g, "Concat", "axis", 1, blocks, count);
}

/* Not MatMul: ONNX Runtime folds a neighbouring factor into that, and rounds it to a float. */
OnnxValue onnx_dot(OnnxGraph *g, OnnxValue x, const double *weights, size_t count, size_t width)
{
    return ONNX_WITH(g, "Gemm", "transB", 1, x, ONNX_DOUBLES(g, weights, count, width));
}

OnnxValue onnx_linear(OnnxGraph *g, const OnnxFeatures *x, const Affine *scales,
                      const double *weights, const double *intercepts, size_t outputs)
{
    OnnxValue sums = onnx_dot(g, onnx_pack_rows(g, x, scales), weights, outputs, x->layout->width);
    return ONNX(g, "Add", sums, ONNX_DOUBLES(g, intercepts, outputs));
}

OnnxValue onnx_by_level(OnnxGraph *g, const OnnxFeatures *x, size_t category, const double *table,
                        size_t width, double unseen)
{
    size_t levels = layout_levels(x->layout, category);
    double *rows;
    if (!ONNX_NEW(g, rows, (levels + 1) * width))
        return NULL;
    for (size_t i = 0; i < (levels + 1) * width; i++)
        rows[i] = i < levels * width ? table[i] : unseen;
    OnnxValue found =
        ONNX(g, "Gather", ONNX_DOUBLES(g, rows, levels + 1, width), x->codes[category]);
    return ONNX(g, "Flatten", found);
}

OnnxValue onnx_squared_norm(OnnxGraph *g, OnnxValue x)
{
    return onnx_reduce(g, "ReduceSum", ONNX(g, "Mul", x, x), 1);
}

OnnxValue onnx_line(OnnxGraph *g, OnnxValue x, double slope, double offset)
{
    return ONNX(g, "Add", ONNX(g, "Mul", x, onnx_number(g, slope)), onnx_number(g, offset));
}

OnnxValue onnx_clip(OnnxGraph *g, OnnxValue x, double low, double high)
{
    return ONNX(g, "Clip", x, onnx_number(g, low), onnx_number(g, high));
}

OnnxValue onnx_sigmoid(OnnxGraph *g, OnnxValue x)
{
    OnnxValue odds_against = ONNX(g, "Exp", ONNX(g, "Neg", x));
    return ONNX(g, "Reciprocal", ONNX(g, "Add", odds_against, onnx_number(g, 1)));
}

OnnxValue onnx_softmax(OnnxGraph *g, OnnxValue scores, size_t count)
{
    if (count == 1) /* the first class scores 0 */
        scores = ONNX(g, "Pad", scores, ONNX_INTEGERS(g, 0, 1, 0, 0));
    return ONNX(g, "Softmax", scores);
}

OnnxValue onnx_normalise(OnnxGraph *g, OnnxValue odds)
{
    return ONNX(g, "Div", odds, onnx_reduce(g, "ReduceSum", odds, 1));
}
