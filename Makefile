# Shortcuts for CMake. Settings come from the command line or from make.inc; see make.inc-examples/.
-include make.inc

BUILD ?= build
JOBS ?= $(shell nproc)
INSTALL_PACKAGES ?= yes
RUN_FLAGS ?= -n 1024:4096:1024 -c
PYTHONS ?= 3.10 3.11 3.12

export CMAKE_GENERATOR ?= $(if $(shell command -v ninja),Ninja,Unix Makefiles)
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)
export CMAKE_CUDA_COMPILER_LAUNCHER ?= $(CMAKE_CXX_COMPILER_LAUNCHER)

settings := GETRF_CUDA GETRF_ALL_GENERATIONS GETRF_FORTRAN GETRF_ILP64 GETRF_STATIC GETRF_UNITY GETRF_WERROR \
  GETRF_SANITIZE GETRF_BLAS GETRF_BLAS_ILP64 GETRF_BLAS_LIBRARIES GETRF_BLAS_INCLUDE_DIR GETRF_LAPACKE_LIBRARIES \
  GETRF_LAPACKE_INCLUDE_DIR GETRF_CUBLAS_DIR CMAKE_BUILD_TYPE CMAKE_CUDA_ARCHITECTURES CMAKE_INSTALL_PREFIX
# -U forgets the settings of earlier runs that are no longer given.
# $(call configure,FOLDER,DEFAULTS) configures a build. The settings win over the defaults.
configure = cmake -S . -B $(1) -U 'GETRF_*' $(2) $(call given,$(settings)) $(CMAKE_FLAGS)
given = $(foreach name,$(1),$(if $($(name)),'-D$(name)=$($(name))'))
other_ilp64 := $(if $(filter ON on 1 TRUE true YES yes,$(GETRF_ILP64)),OFF,ON)
build := cmake --build
ctest := ctest --output-on-failure --no-tests=error --test-dir
# Tests that run side by side must not spend each other's time on idle threads that spin.
no_spinning := OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4
short_tests = $(no_spinning) $(ctest) $(1) -LE long --parallel $(JOBS)
python_tests := $(no_spinning) INSTALL_PACKAGES=$(INSTALL_PACKAGES) scripts/test-python $(BUILD)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

# $(call variant,FOLDER,FLAGS) configures one more build, of the host back end alone.
variant = $(call configure,$(1)) -DGETRF_CUDA=OFF $(2)
other_width := $(BUILD)-other-width
narrow_blas := $(BUILD)-narrow-blas
tsan := $(BUILD)-tsan
asan := $(BUILD)-asan
arm := $(BUILD)-arm
languages := $(BUILD)-languages
wheel := $(BUILD)-wheel
conda := $(BUILD)-conda
from_conda_forge := micromamba create --quiet --yes --channel conda-forge --prefix
address_and_undefined := address,undefined

package_targets := packages-install packages-build packages-test packages-long packages-arm
.PHONY: all configure $(package_targets) run for-tests test test-python test-long test-arm test-languages test-node \
  test-install for-users install package wheel conda clean
.NOTPARALLEL:

all:
	$(call configure,$(BUILD))
	$(build) $(BUILD)

# What only runs here needs no code for other machines' cards.
configure:
	$(call configure,$(BUILD),-DGETRF_ALL_GENERATIONS=OFF)

packages-install: groups := library fortran
packages-build: groups := build
packages-test: groups := build test
packages-long: groups := build test fuzz
packages-arm: groups := build arm
$(package_targets):
ifeq ($(INSTALL_PACKAGES),yes)
	@scripts/install-packages $(groups)
endif

run: packages-build configure
	$(build) $(BUILD) --target testing_dgetrf_gpu testing_dgetrf
	$(BUILD)/bin/testing_dgetrf_gpu $(RUN_FLAGS)
	$(BUILD)/bin/testing_dgetrf_gpu $(RUN_FLAGS) --panel lapack
	$(BUILD)/bin/testing_dgetrf $(RUN_FLAGS)

for-tests: configure
	$(build) $(BUILD)

test: packages-test for-tests test-python
	$(call short_tests,$(BUILD))
	$(call variant,$(other_width),-DGETRF_ILP64=$(other_ilp64) $(OTHER_WIDTH_FLAGS))
	$(build) $(other_width)
	$(call short_tests,$(other_width))

test-python: packages-test configure
	$(python_tests) short

test-long: packages-long for-tests
	$(python_tests) long
	$(ctest) $(BUILD) -L long
	$(call variant,$(tsan),-DGETRF_SANITIZE=thread)
	$(build) $(tsan) --target api_test
	$(ctest) $(tsan) -R api_threads
	$(call variant,$(asan),-DGETRF_ILP64=OFF -DGETRF_SANITIZE=$(address_and_undefined))
	$(build) $(asan) --target getrf_mpi_tests
	$(ctest) $(asan) -R '^mpi_' -LE long
	$(call variant,$(narrow_blas),-DGETRF_ILP64=$(other_ilp64) -DGETRF_BLAS_ILP64=OFF)
	$(build) $(narrow_blas)
	$(call short_tests,$(narrow_blas))
	$(MAKE) test-arm test-languages

test-arm: packages-arm | $(arm)/debian
	cmake -S . -B $(arm)/objects --toolchain $(abspath testing/arm/toolchain.cmake) -DARM_ROOT=$(abspath $(arm)/debian) \
	  -DGETRF_CUDA=OFF -DGETRF_FORTRAN=OFF -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON $(call given,GETRF_WERROR)
	$(build) $(arm)/objects --target getrf_emulated_tests
	$(no_spinning) $(ctest) $(arm)/objects -L emulated --parallel $(JOBS)

$(arm)/debian:
	testing/arm/fetch-libraries $@

test-languages: packages-build for-tests | $(if $(filter yes,$(INSTALL_PACKAGES)),$(languages))
	$(if $(filter yes,$(INSTALL_PACKAGES)),micromamba run --prefix $(abspath $(languages))) \
	  testing/consumers/check-languages $(BUILD)

$(languages):
	$(from_conda_forge) $(abspath $@) julia r-base octave

test-node: packages-build for-tests
	testing/check-node $(BUILD)

test-install: packages-test for-tests
	testing/consumers/check-configuring
	testing/consumers/check $(BUILD)

for-users: packages-install
	$(call configure,$(BUILD),-DGETRF_BUILD_TESTS=OFF)
	$(build) $(BUILD)

install: for-users
	cmake --install $(BUILD)

package: for-users
	$(build) $(BUILD) --target package

wheel:
	packaging/build-wheels $(wheel) '$(PYTHONS)' $(call given,GETRF_CUDA CMAKE_CUDA_ARCHITECTURES)
	testing/consumers/check-wheels $(wheel) $(PYTHONS)

conda: | $(conda)/tools
	mkdir -p $(conda)/channel
	CPU_COUNT=$(JOBS) micromamba run --prefix $(abspath $(conda)/tools) rattler-build build --recipe packaging/conda \
	  --channel conda-forge --output-dir $(conda)/channel $(CONDA_FLAGS)

$(conda)/tools:
	$(from_conda_forge) $(abspath $@) rattler-build

clean:
	rm -rf $(BUILD) $(other_width) $(narrow_blas) $(tsan) $(asan) $(arm) $(languages) $(wheel) $(conda)
