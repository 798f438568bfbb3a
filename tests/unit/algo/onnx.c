/* The graph builder's limits. What its files compute is tested in tests/clients/peers. */
#include "fitd/algo/onnx.h"

#include "support/test.h"

TEST(a_file_that_protobuf_could_not_read_is_refused)
{
    enum { DOUBLES = 1 << 18, COPIES = 1024 }; /* 2 GiB */
    Error err;
    g_auto(OnnxGraph) g = {.err = &err};
    g_auto(Buffer) file = {0};
    const double *zeros = test_doubles(DOUBLES);
    for (size_t i = 0; i < COPIES; i++)
        ONNX_DOUBLES(&g, zeros, DOUBLES);
    assert_fails(onnx_finish(&g, &file), ERR_INVALID, "must be under 2048 MiB");
    ck_assert_uint_eq(file.length, 0);
}

TEST(a_graph_keeps_its_first_failure)
{
    Error err;
    g_auto(OnnxGraph) g = {.err = &err};
    g_auto(Buffer) file = {0};
    OnnxValue x = onnx_input(&g, "x", ONNX_DOUBLE);
    ck_assert_ptr_null(onnx_alloc(&g, SIZE_MAX / 16, sizeof(double)));
    OnnxValue y = onnx_softmax(&g, onnx_line(&g, x, 2, 1), 1);
    ck_assert_ptr_null(y);
    onnx_output(&g, "y", ONNX_DOUBLE, 2, y);
    assert_fails(onnx_finish(&g, &file), ERR_MEMORY, "memory");
}
