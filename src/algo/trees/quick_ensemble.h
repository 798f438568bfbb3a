/* An ensemble of small regression trees, laid out for fitd/math/quickscorer.h. For a batch, that is
 * several times faster than walking the trees. */
#pragma once

#include "ensemble.h"
#include "fitd/math/quickscorer.h"

typedef struct {
    const QuickTree *trees; /* NULL if the ensemble does not suit the method */
    const uint32_t *slots;  /* those that some split reads, which are the kernel's columns */
    size_t n_slots;
} QuickEnsemble;

bool quick_ensemble_open(const Ensemble *ensemble, Arena *arena, QuickEnsemble *out, Error *err);

/* Adds the leaves of the first `rounds` times `outputs` trees to scores[row * stride + output], in
 * order. The trees take the outputs in turn. */
bool quick_ensemble_add(const QuickEnsemble *quick, size_t rounds, size_t outputs,
                        const Features *x, Rows rows, double *scores, size_t stride, Error *err);
