/* What is known of each GPU model and architecture, and the peaks that follow from it. The facts
 * are in model_table.c. To add a model, add a row there. */
#pragma once

#include "base/dtype.h"

#include <stddef.h>

typedef struct architecture {
    int capability; /* 90 for compute capability 9.0 */
    /* Operations of one SM in one clock, where a multiply-add counts two; 0 for a type that it
     * lacks. f64 is the tensor cores' where they have it. */
    int operations[DTYPE_INPUT_COUNT];
    int oldest_cublas;     /* as cublasLtGetVersion gives it; 0 if any that loads will do */
    bool is_low_power;     /* its cards mostly run at their power cap, and clouds wire them x8 */
    bool shares_f32_lanes; /* half of its f32 lanes also do the integer work */
    bool may_lack_tensors; /* some of its products have no tensor cores */
} architecture;

/* What a healthy GPU reaches. A value of 0 means that there is no figure. A weak figure rests on
 * few measurements, or on a similar model's, so a GPU must fall further below it to fail. */
typedef struct model_figure {
    double value;
    bool is_weak;
} model_figure;

typedef enum nvlink_wiring {
    NVLINK_NONE,
    NVLINK_OPTIONAL, /* bridges or neighbours that a healthy machine may lack */
    NVLINK_MESH,     /* each link leads to one other GPU of the board, so pairs differ */
    NVLINK_UNIFORM,  /* every link is in use, and all the pairs of a board are alike */
} nvlink_wiring;

typedef struct gpu_model {
    const char *title;
    /* The names that the driver gives, without the vendor's word in front, as shell patterns with
     * commas between them. */
    const char *names;
    /* Of the usual card, for the manual. A GPU is judged by the values that it reports itself. */
    int capability, sms, clock_mhz;

    int tensor_mhz;                /* where the tensor cores are rated below the highest clock */
    int slower[DTYPE_INPUT_COUNT]; /* how many times slower than its architecture it is built */
    const char *unconfirmed;       /* types whose peak sets an expectation but is not reported */
    double memory_gbs;             /* the datasheet's */

    /* Percentages of the peak, for sustained 8192-cubed products of signed random inputs at the
     * default power limit. `tensor` is for f16 and bf16, and for tf32 and fp8 unless they have
     * their own. */
    model_figure tensor, tf32, fp8, memory;
    double f32_percent; /* only where a healthy card has been measured under the rule for f32 */

    nvlink_wiring wiring;
    int nvlinks;    /* 0 if the count that the GPU reports is all that is known */
    int board_gpus; /* on a whole board */
    /* In GB/s on a whole board. The all-reduce is its bus bandwidth at MODEL_ALL_REDUCE_BYTES. */
    model_figure peer, all_reduce;
    double host_link_gbs; /* from the host over NVLink-C2C */

    bool has_ecc;             /* it leaves the factory with ECC on */
    bool has_own_host_link;   /* it reaches the host's memory by NVLink-C2C, not by PCIe */
    bool is_consumer;         /* it boosts past its rated clock, and one name may cover variants */
    bool reports_memory_rate; /* the driver gives transfers a second as its memory's clock */
    const char *sources;      /* keys of model_sources, with commas between them */
} gpu_model;

typedef struct model_source {
    const char *key, *address, *method;
} model_source;

enum { MODEL_PRODUCT_SIZE = 8192, MODEL_ALL_REDUCE_BYTES = 512 << 20 };

/* Each ends with a zeroed row. */
extern const architecture architectures[];
extern const gpu_model models[];
extern const model_source model_sources[];

/* NULL if it is not in the table. */
const architecture *architecture_of(int capability);
/* Whether a cuBLASLt is older than the architecture, so that it has no kernels tuned for it and may
 * have none that run. False for a NULL `family`, or a `version` of NaN. */
bool architecture_needs_newer_cublas(const architecture *family, double version);
/* The row for a device's name, or NULL. `name` may be NULL. A MIG slice has its card's row, and a
 * virtual GPU has none. */
const gpu_model *model_of(const char *name);
/* Whether the name is of a share of a GPU: a MIG slice, or a virtual GPU that takes turns. */
bool model_is_slice(const char *name);
bool model_is_virtual(const char *name);
/* Whether the table says how fast it should be. Some rows give only a peak. `self` may be NULL. */
bool model_has_figures(const gpu_model *self);
/* The share of the peak, in percent, that a healthy GPU of the model reaches in a type. */
model_figure model_expected_share(const gpu_model *self, dtype type);

/* Whether each word that a person typed is a whole word of the name or of its model's title, in any
 * letter case: "L40" does not name an L40S. A slice is named only by words that include MIG. */
bool model_is_named(const char *name, const char *typed);
/* Whether they name some model in the table. */
bool model_exists(const char *typed);

/* One GPU as it describes itself. A MIG slice has its own count of SMs, and so gets its share. */
typedef struct gpu_spec {
    const gpu_model *model; /* or NULL */
    int capability;
    double sms, clock_mhz;
} gpu_spec;

/* The clock at which the tensor formats below f64 are rated; NaN for an unlisted model. */
double gpu_spec_tensor_mhz(const gpu_spec *self);
/* Dense GFLOP/s: SMs x clock x operations a clock. NaN for a type that it lacks. Products of one
 * architecture differ in every type but f32, so an unlisted model has a rate in f32 alone. */
double gpu_spec_gflops(const gpu_spec *self, dtype type);
/* The same where it is sure enough to be reported as the peak; otherwise NaN. */
double gpu_spec_peak(const gpu_spec *self, dtype type);
