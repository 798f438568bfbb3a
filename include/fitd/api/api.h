/* The REST API: routes whose `app` is a Service. They are wired in this order:
 *
 *     service_open(&service_config, &service, err);
 *     http_server_start(&(HttpConfig){.routes = api_routes, .app = service, ...}, &server, err);
 *     service_start(service, wake, server);    // wake calls http_server_wake
 *     ...
 *     http_server_stop(server);
 *     service_stop(service);
 *     http_server_free(server);
 *     service_free(service);
 */
#pragma once

#include "fitd/http/http.h"

extern const HttpRoute api_routes[];

/* A replica takes only the calls that read models. */
bool route_needs_primary(const HttpRoute *route);

/* For HttpConfig.admit. */
bool api_admit(const HttpCall *call, Error *err);
