# What compiles the manylinux wheel. The sysroot decides the oldest glibc that it runs on.
channels: [conda-forge]
dependencies:
  - sysroot_linux-64=2.28
  - gxx_linux-64=12
  - cuda-version=13.0
  - cuda-nvcc
  - cuda-nvtx-dev
  - libcublas-dev
  - cmake
  - ninja
  - auditwheel
  - patchelf
