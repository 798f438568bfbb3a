/* The Hessian of the loss, or a cheaper approximation to it, factored so that it can be solved
 * against. */
#pragma once

#include "loss.h"

typedef enum {
    HESSIAN_DIAGONAL,
    HESSIAN_BLOCK_DIAGONAL, /* one block for each class, without the terms that join two */
    HESSIAN_FULL,
} HessianForm;

/* Initialise it as {.loss = loss}. */
typedef struct {
    const LogisticLoss *loss;
    HessianForm form;
    Arena arena;
    ChunkSums sums;
    double *factors; /* Cholesky factors, or the inverse of the diagonal */
    double *vector;  /* scratch */
} Hessian;

/* Returns the work of one update, which is infinite for a form that is too large to hold. */
double hessian_work(const LogisticLoss *loss, HessianForm form);

/* Returns the most memory that any form takes. */
double hessian_bytes(const LogisticLoss *loss);

bool hessian_update(Hessian *hessian, HessianForm form, const double *theta, Error *err);

/* Multiplies `vector` by the inverse Hessian. The vector is centred over the classes before and
 * after. */
void hessian_solve(const Hessian *hessian, double *vector);

void hessian_clear(Hessian *hessian);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hessian, hessian_clear)
