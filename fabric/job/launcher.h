/* What mpirun or srun told this process through its environment. Reading it loads no library. */
#pragma once

#include <stdbool.h>

typedef struct launcher {
    const char *variable; /* the one that gave the rank; NULL if there is no launcher */
    int rank;
    int size; /* 0 if it does not say */
} launcher;

launcher launcher_detect(void);
