/* What generated kernels need to be both OpenCL C and plain C. In C, reference.c supplies ids and group functions. */
#pragma once

#ifdef __OPENCL_C_VERSION__

#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define LOCAL_VARIABLE local
#define VECTOR_MIN(type, a, b) ((a) < (b) ? (a) : (b))
#define VECTOR_CONVERT(type, vector) convert_##type(vector)
#define VECTOR_LOAD(type, lanes, index, pointer) vload##lanes(index, pointer)
#define VECTOR_STORE(type, lanes, vector, pointer) vstore##lanes(vector, 0, pointer)
#define SUB_GROUPS_OF(width) __attribute__((intel_reqd_sub_group_size(width)))
#define SUB_GROUP_FOLD(width, reach, operation, x) sub_group_##reach##_##operation((uint)(x))
#define WORK_GROUP_FOLD(reach, operation, x) work_group_##reach##_##operation((uint)(x))
#define SUB_GROUP_SHUFFLE(width, x, lane) sub_group_shuffle((uint)(x), (uint)(lane) % get_sub_group_size())

#else

#include "reference.h"

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define kernel static
#define global
#define local
#define constant
#define private
#define LOCAL_VARIABLE static
#define barrier(flags) reference_barrier(__LINE__)
#define SUB_GROUPS_OF(width)
#define SUB_GROUP_FOLD(width, reach, operation, x) reference_fold(__LINE__, width, #reach, #operation, x)
#define WORK_GROUP_FOLD(reach, operation, x) reference_fold(__LINE__, ~0U, #reach, #operation, x)
#define SUB_GROUP_SHUFFLE(width, x, lane) reference_shuffle(__LINE__, width, x, lane)

#define VECTOR_TYPE(type, lanes, stored) typedef type type##lanes __attribute__((vector_size((stored) * sizeof(type))));
#define VECTOR_TYPES(type)                                                                                             \
    VECTOR_TYPE(type, 2, 2)                                                                                            \
    VECTOR_TYPE(type, 3, 4) VECTOR_TYPE(type, 4, 4) VECTOR_TYPE(type, 8, 8) VECTOR_TYPE(type, 16, 16)
VECTOR_TYPES(uchar)
VECTOR_TYPES(ushort)
VECTOR_TYPES(uint)
VECTOR_TYPES(ulong)
VECTOR_TYPES(float)
VECTOR_TYPES(double)

#define VECTOR_MIN(type, a, b)                                                                                         \
    ({                                                                                                                 \
        type pair_[2] = {a, b};                                                                                        \
        for (uint i_ = 0; i_ < sizeof(type) / sizeof(pair_[0][0]); i_++)                                               \
            if (pair_[0][i_] < pair_[1][i_])                                                                           \
                pair_[1][i_] = pair_[0][i_];                                                                           \
        pair_[1];                                                                                                      \
    })
#define VECTOR_CONVERT(type, vector) __builtin_convertvector(vector, type)
#define VECTOR_LOAD(type, lanes, index, pointer)                                                                       \
    (*(type##lanes *)__builtin_memcpy(&(type##lanes){0}, (pointer) + (index) * (lanes), (lanes) * sizeof(type)))
#define VECTOR_STORE(type, lanes, vector, pointer)                                                                     \
    __builtin_memcpy(pointer, (type##lanes[]){vector}, (lanes) * sizeof(type))

#define as_uint(real)                                                                                                  \
    (((union {                                                                                                         \
         float from;                                                                                                   \
         uint to;                                                                                                      \
     }){real})                                                                                                         \
         .to)
#define as_ulong(real)                                                                                                 \
    (((union {                                                                                                         \
         double from;                                                                                                  \
         ulong to;                                                                                                     \
     }){real})                                                                                                         \
         .to)

#define BY_TYPE(name, x) _Generic(x, int: name##_int, uint: name##_uint, long: name##_long, ulong: name##_ulong)
#define EXTREMES(type)                                                                                                 \
    static inline type min_##type(type a, type b) {                                                                    \
        return a < b ? a : b;                                                                                          \
    }                                                                                                                  \
    static inline type max_##type(type a, type b) {                                                                    \
        return a > b ? a : b;                                                                                          \
    }
EXTREMES(int)
EXTREMES(uint)
EXTREMES(long)
EXTREMES(ulong)
#define min(a, b) BY_TYPE(min, b)(a, b)
#define max(a, b) BY_TYPE(max, b)(a, b)

#define REAL(name, x, ...)                                                                                             \
    _Generic(x, float: __builtin_##name##f(x, ##__VA_ARGS__), double: __builtin_##name(x, ##__VA_ARGS__))
#define fma(a, b, c) REAL(fma, a, b, c)
#define fabs(x) REAL(fabs, x)
#define sqrt(x) REAL(sqrt, x)
#define floor(x) REAL(floor, x)
#define trunc(x) REAL(trunc, x)

#define popcount(x) ((uint)__builtin_popcount(x))
#define mul_hi(a, b) ((uint)((ulong)(a) * (b) >> 32))

static inline uint clz(uint x) {
    return x ? (uint)__builtin_clz(x) : 32;
}

static inline uint rotate(uint x, uint count) {
    return x << (count & 31) | x >> (-count & 31);
}

/* Items take turns, so plain updates would do. These have the wrapping that OpenCL's have. */
#define atomic_add(pointer, x) __atomic_fetch_add(pointer, x, __ATOMIC_RELAXED)
#define atomic_sub(pointer, x) __atomic_fetch_sub(pointer, x, __ATOMIC_RELAXED)
#define atomic_and(pointer, x) __atomic_fetch_and(pointer, x, __ATOMIC_RELAXED)
#define atomic_or(pointer, x) __atomic_fetch_or(pointer, x, __ATOMIC_RELAXED)
#define atomic_xor(pointer, x) __atomic_fetch_xor(pointer, x, __ATOMIC_RELAXED)
#define atomic_xchg(pointer, x) __atomic_exchange_n(pointer, x, __ATOMIC_RELAXED)
#define atomic_cmpxchg __sync_val_compare_and_swap
#define atomic_inc(pointer) atomic_add(pointer, 1)
#define atomic_min(pointer, x) atomic_xchg(pointer, min(*(pointer), x))
#define atomic_max(pointer, x) atomic_xchg(pointer, max(*(pointer), x))
#define atom_add atomic_add
#define atom_sub atomic_sub
#define atom_and atomic_and
#define atom_or atomic_or
#define atom_xor atomic_xor
#define atom_inc atomic_inc
#define atom_min atomic_min
#define atom_max atomic_max

#endif

/* Conversions that are defined for every input. */
static inline int float_to_int(float x) {
    return x > -1e6F && x < 1e6F ? (int)x : 7;
}

static inline int double_to_int(double x) {
    return x > -1e6 && x < 1e6 ? (int)x : 7;
}

/* The bits of a NaN are the processor's choice. */
static inline uint float_bits(float x) {
    return x == x ? as_uint(x) : 1;
}

static inline ulong double_bits(double x) {
    return x == x ? as_ulong(x) : 1;
}

static inline uint fold(ulong x) {
    return (uint)x + (uint)(x >> 32) * 5;
}

static inline uint scramble(uint x) {
    return x * x ^ x >> 3;
}
