/* Estimates of the seconds that a call's work will take, which choose its tier of workers. They
 * need only be right to within a small factor. A data set or model that cannot be found counts
 * as no work, and is left for the handler to refuse. */
#pragma once

#include "fitd/http/http.h"
#include "fitd/service/models.h"

/* For HttpRoute.estimate. Each is for a call that works on: */
double estimate_body(HttpCall *call);     /* its body alone */
double estimate_dataset(HttpCall *call);  /* the data set in its path */
double estimate_page(HttpCall *call);     /* a page of that data set's rows */
double estimate_append(HttpCall *call);   /* adding its body to that data set */
double estimate_training(HttpCall *call); /* any data set that it names */
double estimate_model(HttpCall *call);    /* a little of the model in its path */
double estimate_whole_model(HttpCall *call);
double estimate_log(HttpCall *call);   /* that model, and all of its prediction log */
double estimate_carts(HttpCall *call); /* the carts in its body, with the model in its path */

/* `name` may be NULL. */
double seconds_to_read_dataset(Service *service, const char *name);
double seconds_to_load_model(Service *service, const ModelRef *ref);
double seconds_to_compute(size_t multiply_adds);
