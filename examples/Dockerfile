# From the root of the source tree: docker build -f examples/Dockerfile -t gemmbench:0.2.0 .
# Blackwell needs CUDA 12.8 or later, and CUDA 13 no longer runs on Volta.
ARG CUDA=12.9.1
ARG SYSTEM=ubuntu22.04

FROM nvidia/cuda:${CUDA}-devel-${SYSTEM} AS build
COPY . /source
RUN GEMMBENCH_BUILD=/build /source/scripts/package.sh

# The runtime images have cuBLAS and NCCL; the base images do not.
FROM nvidia/cuda:${CUDA}-runtime-${SYSTEM}
COPY --from=build /build/gemmbench_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/gemmbench_*.deb && \
    rm -rf /tmp/gemmbench_*.deb /var/lib/apt/lists/*
ENTRYPOINT ["gemmbench"]
