/* A libmicrohttpd server that does no work. Its request rate is an upper bound on fitd's.
 * Usage: null_server PORT */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <unistd.h>

static enum MHD_Result discard_and_reply(void *response, struct MHD_Connection *connection,
                                         const char *url, const char *method, const char *version,
                                         const char *piece, size_t *piece_size, void **state)
{
    (void)url, (void)method, (void)version, (void)piece;
    if (*state && *piece_size == 0)
        return MHD_queue_response(connection, MHD_HTTP_OK, response);
    *state = connection; /* a reply to the headers alone would close the connection */
    *piece_size = 0;
    return MHD_YES;
}

int main(int argc, char **argv)
{
    static char reply[] = "{\"model\":\"floor\",\"version\":1,\"predictions\":[0.123456789012]}";
    struct MHD_Response *response =
        MHD_create_response_from_buffer(sizeof reply - 1, reply, MHD_RESPMEM_PERSISTENT);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");

    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(argc == 2 ? strtol(argv[1], NULL, 10) : 0),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    if (!MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, discard_and_reply, response,
                          MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END))
        return EXIT_FAILURE;
    return pause();
}
