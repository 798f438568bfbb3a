#include "files.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    char *path;
    pid_t cleaner;
    int cleaner_stdin;
} TemporaryFolder;

int wait_for_exit(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0)
        ck_assert_int_eq(errno, EINTR);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void leave_process_group(void *unused G_GNUC_UNUSED)
{
    setsid();
}

/* A failed test exits without cleaning up. So a separate process waits until its standard input
 * closes, which happens however the test ends, and then removes the folder. */
static TemporaryFolder *folder_new(void)
{
    TemporaryFolder *folder = g_new0(TemporaryFolder, 1);
    folder->path = g_dir_make_tmp("fitd-test-XXXXXX", NULL);
    ck_assert_ptr_nonnull(folder->path);
    char *argv[] = {"/bin/sh", "-c", "read -r _; rm -rf \"$0\" || { sleep 1; rm -rf \"$0\"; }",
                    folder->path, NULL};
    ck_assert(g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                       leave_process_group, NULL, &folder->cleaner,
                                       &folder->cleaner_stdin, NULL, NULL, NULL));
    return folder;
}

static void folder_free(void *object)
{
    TemporaryFolder *folder = object;
    close(folder->cleaner_stdin);
    wait_for_exit(folder->cleaner);
    g_free(folder->path);
    g_free(folder);
}

const char *temporary_folder(void)
{
    TemporaryFolder *folder = test_keep(folder_new(), folder_free);
    return folder->path;
}

Text file_text(const char *path)
{
    char *bytes;
    size_t length;
    ck_assert_msg(g_file_get_contents(path, &bytes, &length, NULL), "cannot read %s", path);
    return (Text){test_keep(bytes, g_free), length};
}

const char *temporary_file(const char *text)
{
    const char *path = test_format("%s/file", temporary_folder());
    ck_assert(g_file_set_contents(path, text, -1, NULL));
    return path;
}
