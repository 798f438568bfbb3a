#include "fixture.h"

#include <time.h>

/* What the command prints, whether or not it succeeds. */
static const char *run(const char *command)
{
    char *output;
    g_autofree char *complaints = NULL;
    ck_assert_msg(g_spawn_command_line_sync(command, &output, &complaints, NULL, NULL),
                  "cannot run %s", command);
    return test_keep(output, g_free);
}

static HttpConfig with_new_certificate(void)
{
    const char *folder = temporary_folder();
    HttpConfig config = {.tls_cert = test_format("%s/cert.pem", folder),
                         .tls_key = test_format("%s/key.pem", folder)};
    run(test_format("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                    "-subj /CN=fitd -addext subjectAltName=IP:127.0.0.1 -out '%s' -keyout '%s'",
                    config.tls_cert, config.tls_key));
    ck_assert(g_file_test(config.tls_cert, G_FILE_TEST_EXISTS));
    return config;
}

/* The body and then the status, which is 000 if no reply came. */
static const char *curl(const Fixture *fixture, const HttpConfig *config, const char *flags)
{
    return run(test_format("curl -q --noproxy * -w ' %%{http_code}' --cacert '%s' %s "
                           "https://127.0.0.1:%u/echo",
                           config->tls_cert, flags, fixture->port));
}

TEST(only_tls_1_2_and_later_are_spoken)
{
    HttpConfig config = with_new_certificate();
    Fixture *fixture = fixture_start(config);
    assert_contains(curl(fixture, &config, "--tlsv1.3"), "} 200");
    assert_contains(curl(fixture, &config, "--tls-max 1.2"), "} 200");
    /* At its usual security level the client would itself refuse. */
    ck_assert_str_eq(curl(fixture, &config, "--tlsv1.0 --tls-max 1.1 --ciphers DEFAULT@SECLEVEL=0"),
                     " 000");
    expect_status(exchange(fixture, "GET /echo", ""), 0);
}

TEST(a_large_body_arrives_whole_or_is_refused)
{
    HttpConfig config = with_new_certificate();
    const char *path = test_format("%s/body", temporary_folder());
    ck_assert(g_file_set_contents(path, test_format("%03000000d", 0), -1, NULL));
    const char *flags = test_format("-H Expect: --data-binary '@%s'", path);
    assert_contains(curl(fixture_start(config), &config, flags), "\"length\":3000000,");
    config.max_body = 1000;
    assert_contains(curl(fixture_start(config), &config, flags), "} 413");
}

TEST(the_own_origin_is_https)
{
    HttpConfig config = with_new_certificate();
    Fixture *fixture = fixture_start(config);
    const char *secure = test_format("-H 'Origin: https://127.0.0.1:%u'", fixture->port);
    const char *plain = test_format("-H 'Origin: http://127.0.0.1:%u'", fixture->port);
    assert_contains(curl(fixture, &config, secure), "} 200");
    assert_contains(curl(fixture, &config, plain), "} 403");
}

TEST(a_stalled_handshake_is_closed_and_costs_little)
{
    HttpConfig config = with_new_certificate();
    config.client_timeout = 2;
    int socket = wire_connect(fixture_start(config)->port);
    clock_t before = clock();
    wire_send(socket, "\x16\x03\x01");
    expect_status(wire_receive(socket), 0);
    ck_assert_int_lt(clock() - before, CLOCKS_PER_SEC / 2);
}

TEST(a_bad_certificate_or_key_stops_start_up)
{
    HttpConfig one = with_new_certificate(), other = with_new_certificate();
    const struct {
        const char *cert, *key, *words;
    } pairs[] = {
        {one.tls_cert, NULL, "set tls-key"},
        {NULL, one.tls_key, "set tls-cert"},
        {one.tls_cert, test_format("%s.absent", one.tls_key), "cannot read tls-key"},
        {one.tls_key, one.tls_cert, "PEM certificate"},
        {one.tls_cert, other.tls_key, "its own key"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        HttpConfig config = {.tls_cert = pairs[i].cert, .tls_key = pairs[i].key};
        const char *reason = fixture_refusal(config);
        assert_contains(reason, pairs[i].words);
    }
}
