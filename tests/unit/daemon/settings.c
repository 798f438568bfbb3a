#include "daemon/settings.h"
#include "support/files.h"

/* Both are split at spaces. */
static bool load(const char *flags, const char *variables, Arena *arena, DaemonSettings *out,
                 Error *err)
{
    g_auto(GStrv) arguments = g_strsplit(test_format("fitd%s%s", *flags ? " " : "", flags), " ", 0);
    g_auto(GStrv) environment = g_strsplit(variables, " ", 0);
    return settings_load(arguments, environment, arena, out, err);
}

TEST(defaults_are_as_documented)
{
    g_auto(Arena) arena = {0};
    DaemonSettings settings;
    Error err;
    g_setenv("STATE_DIRECTORY", "/var/lib/fitd:/var/lib/other", true);
    assert_ok(load("", "FITD=build/fitd", &arena, &settings, &err));
    ck_assert_str_eq(settings.listen, "127.0.0.1:8642");
    ck_assert_str_eq(settings.data_dir, "/var/lib/fitd");
    ck_assert_uint_eq(settings.max_body, (size_t)2 << 30);
    ck_assert_uint_eq(settings.http_threads, MIN(settings.threads, 4));
    ck_assert_uint_eq(settings.cors_origins.count, 0);
    ck_assert_int_eq(settings.simd, isa_current());
    ck_assert_int_eq(settings.command, COMMAND_SERVE);
    ck_assert(!settings.token_file && !settings.tls_cert && !settings.tls_key);
    ck_assert(!settings.replica && !settings.access_log);
    ck_assert_uint_eq(settings.keep_versions, 0);

    g_unsetenv("STATE_DIRECTORY");
    assert_ok(load("", "", &arena, &settings, &err));
    ck_assert_str_eq(settings.data_dir, test_format("%s/fitd", g_get_user_data_dir()));
}

TEST(a_flag_overrides_a_variable_which_overrides_the_file)
{
    g_auto(Arena) arena = {0};
    DaemonSettings settings;
    Error err;
    const char *file = temporary_file("[fitd]\nthreads = 11\nhttp-threads = 12\nmax-body = 13\n");
    const char *variables =
        test_format("FITD_THREADS=21 FITD_HTTP_THREADS=22 FITD_CONFIG=%s", file);
    assert_ok(load("--threads 31", variables, &arena, &settings, &err));
    ck_assert_uint_eq(settings.threads, 31);
    ck_assert_uint_eq(settings.http_threads, 22);
    ck_assert_uint_eq(settings.max_body, 13);
}

TEST(the_variables_that_kubernetes_sets_are_not_settings)
{
    static const char *const services[] = {"FITD", "FITD_REPLICA", "FITD_2_TOKEN_FILE"};
    static const char *const links[] = {
        "SERVICE_HOST=10.0.0.11",       "SERVICE_PORT=8642",
        "SERVICE_PORT_HTTP_API=8642",   "PORT=tcp://10.0.0.11:8642",
        "PORT=udp://[fd00::1]:53",      "PORT_8642_TCP=tcp://10.0.0.11:8642",
        "PORT_8642_TCP_PROTO=tcp",      "PORT_8642_TCP_PORT=8642",
        "PORT_8642_TCP_ADDR=10.0.0.11", "PORT_9_SCTP_ADDR=10.0.0.11",
    };
    const char *variables = "FITD_THREADS=21";
    for (size_t s = 0; s < G_N_ELEMENTS(services); s++)
        for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
            variables = test_format("%s_%s %s", services[s], links[i], variables);
    g_auto(Arena) arena = {0};
    DaemonSettings settings;
    Error err;
    assert_ok(load("", variables, &arena, &settings, &err));
    ck_assert_uint_eq(settings.threads, 21);
    ck_assert_str_eq(settings.listen, "127.0.0.1:8642");
    ck_assert(!settings.replica);
}

TEST(a_file_may_be_written_as_people_write_them)
{
    g_auto(Arena) arena = {0};
    DaemonSettings settings;
    Error err;
    const char *file = temporary_file("\xEF\xBB\xBF# No heading\r\n  data-dir = ~/modèles \r\n\r\n"
                                      "allowed-hosts=a.example , b.example,\r\n"
                                      "memory-limit = 1.5 GiB\r\nmax-body = 64kb");
    assert_ok(load(test_format("--config %s", file), "", &arena, &settings, &err));
    g_autofree char *folder = g_build_filename(g_get_home_dir(), "modèles", NULL);
    ck_assert_str_eq(settings.data_dir, folder);
    ck_assert_uint_eq(settings.allowed_hosts.count, 2);
    ck_assert_str_eq(settings.allowed_hosts.items[0], "a.example");
    ck_assert_str_eq(settings.allowed_hosts.items[1], "b.example");
    ck_assert_uint_eq(settings.memory_limit, (size_t)3 << 29);
    ck_assert_uint_eq(settings.max_body, 64 << 10);
}

static const struct {
    const char *flags, *variables;
    bool on;
} switches[] = {
    {"--replica", "", true},
    {"--replica --threads 2", "FITD_REPLICA=off", true},
    {"--replica=off", "FITD_REPLICA=on", false},
    {"--replica no", "", false},
    {"", "FITD_REPLICA=True", true},
    {"", "FITD_REPLICA=0", false},
};

TEST_EACH(a_switch_needs_no_value_but_heeds_one, G_N_ELEMENTS(switches))
{
    g_auto(Arena) arena = {0};
    DaemonSettings settings;
    Error err;
    assert_ok(load(switches[_i].flags, switches[_i].variables, &arena, &settings, &err));
    ck_assert_int_eq(settings.replica, switches[_i].on);
}

TEST(a_command_takes_the_settings_that_it_needs)
{
    g_auto(Arena) arena = {0};
    DaemonSettings settings;
    Error err;
    assert_ok(load("backup copy --data-dir data", "", &arena, &settings, &err));
    ck_assert_int_eq(settings.command, COMMAND_BACKUP);
    ck_assert_str_eq(settings.operand, "copy");
    ck_assert_str_eq(settings.data_dir, "data");

    assert_ok(load("token read", "FITD_CONFIG=/nonexistent.conf", &arena, &settings, &err));
    ck_assert_int_eq(settings.command, COMMAND_TOKEN);
    ck_assert_str_eq(settings.operand, "read");
}

static const struct {
    const char *flags, *variables, *file, *words;
} mistakes[] = {
    {"--thread 2", "", "", "--thread"},
    {"serve", "", "", "\"serve\" is not a flag"},
    {"token", "", "", "fitd token SCOPE"},
    {"backup here there", "", "", "fitd backup DIR"},
    {"--replica=maybe", "", "", "--replica must be on or off"},
    {"--keep-versions 0", "", "", "--keep-versions must be all, or"},
    {"--client-timeout 1m", "", "", "--client-timeout must be a whole number of seconds"},
    {"", "FITD_TOKEN_FILE=", "", "FITD_TOKEN_FILE must be a file"},
    {"--threads", "", "", "--threads"},
    {"--threads 0", "", "", "--threads must be a whole number from 1"},
    {"--threads 513", "", "", "from 1 to 512"},
    {"--threads 2.5", "", "", "not \"2.5\""},
    {"--max-body -1", "", "", "--max-body must be a size"},
    {"--max-body 5X", "", "", "--max-body must be a size"},
    {"--max-body 99999999999T", "", "", "--max-body must be a size"},
    {"--simd neon", "", "", "--simd must be auto"},
    {"--log-level loud", "", "", "--log-level must be error"},
    {"", "FITD_DATA_DIR=", "", "FITD_DATA_DIR must be a folder"},
    {"", "FITD_DATADIR=x", "",
     "FITD_DATADIR is not a setting that --help lists; did you mean \"data-dir"},
    {"", "FITD_SERVICE_HOST=10.0.0.11 FITD_TOKEN_FIEL=x", "", "did you mean \"token-file"},
    {"", "FITD_PORT=9000", "", "FITD_PORT is not a setting"},
    {"", "FITD_LISTN=FITD_SERVICE_HOST=\xFF", "", "FITD_LISTN is not a setting"},
    {"", "", "max_body = 1M", "did you mean \"max-body"},
    {"", "", "[server]\nthreads = 1", "[server]"},
    {"", "", "token-file[prod] = tokens", "did you mean \"token-file"},
    {"", "", "threads 2", "threads 2"},
    {"", "", "data-dir = \"/srv/fitd\"", "quotes"},
    {"", "", "data-dir = /srv/fitd # here", "comment"},
    {"", "", "data-dir = /srv/fitd\t# here", "comment"},
    {"", "", "data-dir = /srv/fitd ; here", "comment"},
    {"", "", "data-dir = # the default", "comment"},
    {"--config /nonexistent.conf", "", "", "/nonexistent.conf"},
};

TEST_EACH(a_mistake_is_named, G_N_ELEMENTS(mistakes))
{
    g_auto(Arena) arena = {0};
    DaemonSettings settings;
    Error err;
    const char *variables =
        test_format("%s FITD_CONFIG=%s", mistakes[_i].variables, temporary_file(mistakes[_i].file));
    ck_assert(!load(mistakes[_i].flags, variables, &arena, &settings, &err));
    assert_contains(err.message, mistakes[_i].words);
}

TEST(a_file_in_utf16_is_refused)
{
    g_auto(Arena) arena = {0};
    DaemonSettings settings;
    Error err;
    const char *file = temporary_file("");
    ck_assert(g_file_set_contents(file, "\0r\0=\0x", 6, NULL));
    assert_fails(load(test_format("--config %s", file), "", &arena, &settings, &err), ERR_MALFORMED,
                 "save it as UTF-8");
}
