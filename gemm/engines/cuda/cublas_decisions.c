#include "gemm/engines/cuda/cublas_decisions.h"

#include "thread/lock.h"

#include <string.h>

typedef struct dropped_algorithm {
    const device *gpu;
    cublasLtMatmulAlgo_t algorithm;
} dropped_algorithm;

static pthread_mutex_t decisions_lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *agreed_places;
static dropped_algorithm *dropped;
static size_t dropped_count;

int cublas_decisions_agree(const char *key, int proposed) {
    lock_take(&decisions_lock);
    if (!agreed_places)
        agreed_places = json_object();
    int64_t place = props_int(agreed_places, key, proposed);
    props_set_int(agreed_places, key, place);
    lock_drop(&decisions_lock);
    return (int)place;
}

void cublas_decisions_drop(const device *gpu, const cublasLtMatmulAlgo_t *algorithm) {
    lock_take(&decisions_lock);
    dropped = xgrow(dropped, dropped_count, sizeof *dropped);
    dropped[dropped_count++] = (dropped_algorithm){gpu, *algorithm};
    lock_drop(&decisions_lock);
}

bool cublas_decisions_is_dropped(const device *gpu, const cublasLtMatmulAlgo_t *algorithm) {
    bool found = false;
    lock_take(&decisions_lock);
    for (size_t i = 0; i < dropped_count && !found; i++)
        found = dropped[i].gpu == gpu &&
                memcmp(&dropped[i].algorithm, algorithm, sizeof *algorithm) == 0;
    lock_drop(&decisions_lock);
    return found;
}
