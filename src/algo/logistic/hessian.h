/* The Hessian of the loss, or as much of it as is worth its cost, factored for solving. */
#pragma once

#include "loss.h"

typedef enum {
    HESSIAN_DIAGONAL,
    HESSIAN_BY_CLASS, /* without the terms that join two classes */
    HESSIAN_WHOLE,
} HessianForm;

/* Starts as {.loss = loss}. */
typedef struct {
    const Loss *loss;
    HessianForm form;
    Arena arena;
    Sums sums;
    double *factors; /* Cholesky factors, or the inverse of the diagonal */
    double *vector;  /* scratch */
} Hessian;

/* The work of one update; infinite for a form too large to hold. */
double hessian_work(const Loss *loss, HessianForm form);

/* The most that any form takes. */
double hessian_bytes(const Loss *loss);

bool hessian_update(Hessian *hessian, HessianForm form, const double *point, Error *err);

/* Multiplies by the inverse, among the vectors that are centred over the classes. */
void hessian_solve(const Hessian *hessian, double *vector);

void hessian_clear(Hessian *hessian);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hessian, hessian_clear)
