#include "support/daemon.h"

#include <stdlib.h>

TEST(version_is_printed)
{
    const char *output;
    ck_assert_int_eq(daemon_run("--version", &output), 0);
    ck_assert_str_eq(output, "fitd " FITD_VERSION "\n");
}

TEST(help_shows_a_folder_as_it_is_spelt)
{
    const char *help;
    setenv("STATE_DIRECTORY", "/srv/modèles", true);
    ck_assert_int_eq(daemon_run("--help", &help), 0);
    assert_contains(help, "(/srv/modèles)");
}

TEST(the_sample_file_documents_every_setting_and_is_valid)
{
    g_autoptr(GString) enabled = g_string_new(file_text("conf/fitd.conf").bytes);
    const char *help;
    ck_assert_int_eq(daemon_run("--help", &help), 0);
    size_t count = 0;
    for (const char *flag = help; (flag = strstr(flag + 1, "\n  --")) != NULL;) {
        const char *name = flag + strlen("\n  --");
        name = test_format("%.*s", (int)strcspn(name, "= "), name);
        /* These flags are not settings. The last three belong to `fitd token`. */
        const char *const others[] = {"config", "version", "name", "models", "datasets", NULL};
        if (g_strv_contains(others, name))
            continue;
        const char *line = test_format("#%s = ", name);
        bool names_a_file = g_str_has_prefix(flag, test_format("\n  --%s=FILE", name));
        ck_assert_msg(g_string_replace(enabled, line, names_a_file ? line : line + 1, 0) == 1,
                      "%s is missing", name);
        count++;
    }
    ck_assert_uint_ge(count, 10);

    Daemon *daemon = daemon_start(test_format("--config %s", temporary_file(enabled->str)));
    assert_contains(daemon_log(daemon), "8 threads, 512 MiB");
    expect_status(api_send(daemon, "GET", "/healthz", .headers = {"Host: ml.example.com"}), 200);
}

TEST(variables_reach_the_daemon)
{
    setenv("FITD_SIMD", "portable", true);
    assert_contains(daemon_log(daemon_start(NULL)), "portable kernels");
}

static const struct {
    const char *flags, *words;
} refused[] = {
    {"--lisen 127.0.0.1:0", "--lisen"},
    {"--listen 8642", "an address and a port"},
    {"--listen 127.0.0.1:70000", "an address and a port"},
    {"--listen 0.0.0.0:0", "loopback"},
    {"--listen [::]:0", "loopback"},
    {"--cors-origins '*'", "not an origin"},
    {"--cors-origins localhost:3000", "not an origin"},
    {"--cors-origins https://example.com/app", "not an origin"},
    {"--allowed-hosts https://example.com", "not a host name"},
};

TEST_EACH(a_bad_setting_stops_start_up_and_is_named, G_N_ELEMENTS(refused))
{
    const char *output;
    const char *flags =
        test_format("--listen 127.0.0.1:0 --data-dir %s %s", temporary_folder(), refused[_i].flags);
    ck_assert_int_ne(daemon_run(flags, &output), 0);
    assert_contains(output, refused[_i].words);
}
