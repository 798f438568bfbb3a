#include "store/folder.h"
#include "support/files.h"

#include "fitd/base/pool.h"

#include <stdatomic.h>
#include <unistd.h>

typedef struct {
    const char *path;
    atomic_bool done;
} Truncator;

static void keep_truncating(void *context)
{
    Truncator *truncator = context;
    while (!truncator->done)
        ck_assert(truncate(truncator->path, 0) == 0 && truncate(truncator->path, 1) == 0);
}

/* Touching a mapping beyond the end of its file raises SIGBUS. */
TEST(a_database_may_be_truncated_at_any_moment)
{
    const char *folder = temporary_folder();
    Truncator truncator = {.path = test_format("%s/models.db", folder)};
    ck_assert(g_file_set_contents(truncator.path, "", 0, NULL));
    g_autoptr(Pool) thread = pool_new("truncator", 1, 0);
    for (int round = 0; round < 2000; round++) {
        Error err;
        OpenFiles *files = open_files_new(folder);
        assert_fails(open_files_check(files, &err), ERR_UNAVAILABLE, "models.db");
        open_files_free(files);
        if (round == 0)
            pool_submit(thread, keep_truncating, &truncator);
    }
    truncator.done = true;
}
