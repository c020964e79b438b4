/* A pass takes some tokens through a whole model. It is made of products, one or two for each
 * projection, whose m is a number of tokens, n the projection's outputs and k its inputs. */
#pragma once

#include "base/props.h"
#include "base/units.h"
#include "input/model/model.h"

typedef struct pass_product {
    const char *name; /* the projection's */
    int64_t m, n, k;
    double times; /* how often the pass computes it */
} pass_product;

/* Returns the pass's products, for the caller to free. The tokens are spread over a layer's experts
 * as evenly as they can be, so some experts may have one more than the others, or none. */
pass_product *pass_products(const language_model *model, int64_t tokens, size_t *count);
/* Returns a text that only products of this shape have. */
short_text pass_shape_key(int64_t m, int64_t n, int64_t k);
/* Returns a new list with each shape in the passes of a list of token counts, as shapes_parse gives
 * them. A shape is named after all the projections that have it. The list ends early once it is
 * longer than MAX_CASES. */
json_t *pass_shapes(const language_model *model, const json_t *token_counts);
