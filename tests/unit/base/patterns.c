#include "fitd/base/patterns.h"

#include "support/test.h"

#include <fnmatch.h>

/* Counting from 0 gives every word of the alphabet, the shorter first. */
static void spell(size_t number, const char *alphabet, char *out)
{
    for (size_t base = strlen(alphabet); number > 0; number = (number - 1) / base)
        *out++ = alphabet[(number - 1) % base];
    *out = '\0';
}

TEST(every_short_glob_matches_as_fnmatch_does)
{
    enum { GLOBS_UP_TO_5 = 1365, NAMES_UP_TO_6 = 127 };
    char glob[8], name[8];
    for (size_t g = 1; g < GLOBS_UP_TO_5; g++) {
        spell(g, "ab*?", glob);
        for (size_t n = 0; n < NAMES_UP_TO_6; n++) {
            spell(n, "ab", name);
            if (patterns_match(glob, text_of(name)) != (fnmatch(glob, name, 0) == 0))
                ck_abort_msg("%s against %s", glob, name);
        }
    }
}

TEST(a_list_matches_if_any_of_its_globs_does)
{
    ck_assert(patterns_match("a*,b", text_of("b")));
    ck_assert(!patterns_match("a*,b", text_of("bb")));
    ck_assert(!patterns_match("a,b", text_of("a,b")));
    ck_assert(!patterns_match("", text_of("")));
    ck_assert(patterns_match(NULL, text_of("a")));
}

TEST(a_log_goes_by_the_patterns_of_models)
{
    ck_assert(patterns_allow_dataset((NamePatterns){"m", ""}, "m@log"));
    ck_assert(!patterns_allow_dataset((NamePatterns){"m", ""}, "m"));
    ck_assert(!patterns_allow_dataset((NamePatterns){"", "*"}, "m@log"));
}
