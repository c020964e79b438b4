/* What a result is a measurement of, so that like is compared with like. Texts are the caller's to
 * free. */
#pragma once

#include "record/run.h"

/* The entry of the device that was measured: for a case over several GPUs, the first's. Borrowed,
 * or NULL. */
const json_t *likeness_device(const run *record, const result *measured);

/* Whether it is a copy between GPUs of a model whose pairs differ by design, as with bridges. */
bool likeness_pairs_differ(const run *record, const result *measured);
/* Whether it is a copy between two whole GPUs of a model that links all its pairs alike. */
bool likeness_pair_has_nvlinks(const run *record, const result *measured);
/* Whether it is a copy between GPUs that need not be as fast as those of other pairs. Only the
 * pairs of a whole board that links them all alike must be. */
bool likeness_pair_may_be_slower(const run *record, const result *measured);
/* A new object: the parameters without the shape's name, and with "GPU" or "peer" for a GPU's id.
 * A copy between GPUs keeps their ids where the model's pairs differ. */
json_t *likeness_params(const run *record, const result *measured);
/* Equal for the same case, by the same engine and path, on the same model, whatever the host or the
 * GPU's number. A shape's name does not count; nor do power limits, drivers and library versions,
 * which a caller may hold to be causes or differences. */
char *likeness_key(const run *record, const result *measured);

typedef enum route { ROUTE_NONE, ROUTE_H2D, ROUTE_D2H, ROUTE_PEER, ROUTE_LOCAL } route;
/* Where a copy goes; ROUTE_NONE for any other benchmark. */
route likeness_route(const result *measured);
bool likeness_is_host_link(const result *measured);

/* A few words: "bf16 gemm", "sustained bf16 gemm", "h2d copy", "copy to cuda:1". */
char *likeness_title(const result *measured);
