/* Loads and launches gemmbench's own CUDA kernels. The build embeds each NAME.cu as `const
 * cuda_image NAME_image`, which the file that uses it declares. Kernels are extern "C", so that
 * their names are not mangled. */
#pragma once

#include "device/cuda/gpu.h"

typedef struct cuda_image {
    const unsigned char *fatbin; /* machine code */
    const unsigned char *ptx;    /* for a driver older than the toolkit, which refuses the fatbin */
} cuda_image;

/* Finds a kernel by name, from any thread that is attached to the GPU. The first use of an image
 * loads it, which may wait for the GPU's other work, so find kernels before timing or blocking a
 * stream. If the driver rejects the image, the error names a remedy. The function stays valid until
 * the process ends. */
MUST_CHECK status cuda_kernel_find(device *gpu, const cuda_image *image, const char *name,
                                   CUfunction *function);
/* Gives the number of blocks of `threads` threads that the whole GPU can run at once. */
MUST_CHECK status cuda_kernel_full_grid(const device *gpu, CUfunction function, unsigned threads,
                                        unsigned *blocks);
/* Queues a one-dimensional grid. `arguments` points to each of the kernel's arguments. */
MUST_CHECK status cuda_kernel_launch(stream *queue, CUfunction function, unsigned blocks,
                                     unsigned threads, void **arguments);
/* Finds a kernel that strides over its grid, and queues it with one thread for each item, but with
 * no more threads than the GPU can run at once. */
MUST_CHECK status cuda_kernel_launch_over(stream *queue, const cuda_image *image, const char *name,
                                          uint64_t items, void **arguments);
