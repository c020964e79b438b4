/* Marks for code that is compiled more than one way. */
#pragma once

/* A function that the host and a kernel share. */
#ifdef __CUDACC__
#define PORTABLE static inline __host__ __device__
#else
#define PORTABLE static inline __attribute__((always_inline))
#endif

/* A function whose plain loops are worth vectorising for the CPU that runs them. A ThreadSanitizer
 * build gets no clones, because the resolver that picks one runs before the sanitizer is ready. */
#if defined(__clang__)
#define VECTORISED
#elif defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default"), optimize("O3")))
#else
#define VECTORISED __attribute__((optimize("O3")))
#endif
