/* Chooses the instruction set for vector code. That code comes in families. Each is a struct of
 * functions that one file of src/math/kernels defines, and is compiled once for each instruction
 * set. */
#pragma once

#include <stdbool.h>

typedef enum { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

const char *isa_name(Isa isa);
bool isa_supported(Isa isa);

/* The best that the processor supports, unless isa_select chose another before work began. */
Isa isa_current(void);
void isa_select(Isa isa);

/* Declares `const Family *name(void)`, which returns the family for the current set. */
#ifdef __x86_64__
#define KERNEL_FAMILY(Family, name)                                                                \
    extern const Family name##_portable, name##_avx2, name##_avx512;                               \
    static inline const Family *name(void)                                                         \
    {                                                                                              \
        Isa isa = isa_current();                                                                   \
        return isa == ISA_AVX512 ? &name##_avx512                                                  \
               : isa == ISA_AVX2 ? &name##_avx2                                                    \
                                 : &name##_portable;                                               \
    }
#else
#define KERNEL_FAMILY(Family, name)                                                                \
    extern const Family name##_portable;                                                           \
    static inline const Family *name(void)                                                         \
    {                                                                                              \
        return &name##_portable;                                                                   \
    }
#endif
