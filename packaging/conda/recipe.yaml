# `make conda` builds and tests both packages. The Python one links the library's, so an environment has one copy.
context:
  version: 0.3.0
  has_cuda: ${{ cuda_compiler_version != "None" }}

recipe:
  name: getrf
  version: ${{ version }}

source:
  path: ../..

outputs:
  - package:
      name: libgetrf
    build:
      string: ${{ "cuda" if has_cuda else "cpu" }}_h${{ hash }}_0
      script:
        # The compiler's package names architectures of its own.
        - ${{ "unset CUDAARCHS" if cuda_architectures == "every" else "export CUDAARCHS='" ~ cuda_architectures ~ "'" }}
        - >
          cmake -B build -G Ninja $CMAKE_ARGS -DGETRF_CUDA=${{ "ON" if has_cuda else "OFF" }}
          -DGETRF_ALL_GENERATIONS=ALWAYS -DGETRF_CUBLAS_DIR=$PREFIX/lib -DGETRF_BUILD_TESTS=OFF -DGETRF_BUILD_TESTERS=OFF
          "-DGETRF_BLAS_LIBRARIES=$PREFIX/lib/liblapack.so;$PREFIX/lib/libblas.so" -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
        - cmake --build build --parallel $CPU_COUNT
        - cmake --install build
    requirements:
      build:
        - ${{ compiler("c") }}
        - ${{ compiler("cxx") }}
        - ${{ compiler("fortran") }}
        - ${{ stdlib("c") }}
        - if: has_cuda
          then: ${{ compiler("cuda") }}
        - cmake
        - ninja
      host:
        # Linked to these, it runs with whichever BLAS an environment has.
        - libblas * *netlib
        - liblapack * *netlib
        - if: has_cuda
          then:
            - cuda-version ${{ cuda_compiler_version }}.*
            - cuda-cudart-static
            - cuda-nvtx-dev
            - libcublas-dev
      run_exports:
        - ${{ pin_subpackage("libgetrf", upper_bound="x") }}
    tests:
      - files:
          source: [examples/determinant.c, examples/multi_gpu.f90, examples/require.h]
        requirements:
          run:
            - ${{ compiler("c") }}
            - ${{ compiler("fortran") }}
            - pkg-config
        script:
          - test "$(pkg-config --modversion getrf)" = ${{ version }}
          - $CC $LDFLAGS examples/determinant.c $(pkg-config --cflags --libs getrf) -lm -o from_c
          - ./from_c
          - $FC $LDFLAGS examples/multi_gpu.f90 $(pkg-config --cflags --libs getrf-fortran) -o from_fortran
          - ./from_fortran
    about:
      summary: Dense LU factorization and solves on GPUs, for C, C++, Fortran and unchanged programs

  - package:
      name: getrf
    build:
      script: >
        $PYTHON -m pip install --verbose --no-deps --no-build-isolation .
        --config-settings=cmake.define.GETRF_USE_INSTALLED=ON --config-settings=wheel.py-api=
    requirements:
      build:
        - ${{ compiler("c") }}
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - cmake
        - ninja
      host:
        - ${{ pin_subpackage("libgetrf", exact=True) }}
        - python
        - pip
        - nanobind >=2.9
        - scikit-build-core >=0.11
      run:
        # The calls between the two change with the version.
        - ${{ pin_subpackage("libgetrf", exact=True) }}
        - python
        - numpy >=1.24
    tests:
      - files:
          source: [testing/consumers/installed_package.py]
        script: python testing/consumers/installed_package.py
    about:
      summary: Dense LU factorization and solves on GPUs, for NumPy, PyTorch, CuPy and JAX

about:
  license: BSD-3-Clause
  license_file: LICENSE
