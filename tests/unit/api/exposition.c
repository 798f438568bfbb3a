#include "api/exposition.h"

#include "support/test.h"

TEST(labels_are_escaped_and_unknown_values_left_out)
{
    g_auto(Buffer) text = {0};
    Error err;
    Exposition out = {.text = &text, .err = &err};
    expose_family(&out, "f", "gauge", "Help.");
    expose_sample(&out, "_sum", LABELS("a", "\"x\\y\"\nz", "b", ""), 0.5);
    expose_sample(&out, "", NULL, NAN);
    expose_sample(&out, "", NULL, 3);
    ck_assert(!out.failed);
    ck_assert_str_eq(text.bytes, "# HELP f Help.\n# TYPE f gauge\n"
                                 "f_sum{a=\"\\\"x\\\\y\\\"\\nz\",b=\"\"} 0.5\nf 3\n");
}
