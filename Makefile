# Shortcuts for CMake. Settings come from the command line or from make.inc; see make.inc-examples/.
-include make.inc

BUILD ?= build
JOBS ?= $(shell nproc)
INSTALL_PACKAGES ?= yes
RUN_FLAGS ?= -n 1024:4096:1024 -c

export CMAKE_GENERATOR ?= $(if $(shell command -v ninja),Ninja,Unix Makefiles)
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)
export CMAKE_CUDA_COMPILER_LAUNCHER ?= $(CMAKE_CXX_COMPILER_LAUNCHER)

settings := GETRF_CUDA GETRF_ALL_GENERATIONS GETRF_FORTRAN GETRF_ILP64 GETRF_STATIC GETRF_UNITY GETRF_WERROR \
  GETRF_SANITIZE GETRF_BLAS GETRF_BLAS_ILP64 GETRF_BLAS_LIBRARIES GETRF_BLAS_INCLUDE_DIR GETRF_LAPACKE_LIBRARIES \
  GETRF_LAPACKE_INCLUDE_DIR CMAKE_BUILD_TYPE CMAKE_CUDA_ARCHITECTURES CMAKE_INSTALL_PREFIX
# -U forgets the settings of earlier runs that are no longer given.
# $(call configure,FOLDER,DEFAULTS) configures a build. The settings win over the defaults.
configure = cmake -S . -B $(1) -U 'GETRF_*' $(2) \
  $(foreach name,$(settings),$(if $($(name)),'-D$(name)=$($(name))')) $(CMAKE_FLAGS)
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
address_and_undefined := address,undefined

package_targets := packages-install packages-build packages-test packages-long
.PHONY: all configure $(package_targets) run for-tests test test-python test-long test-node test-install for-users install package clean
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

clean:
	rm -rf $(BUILD) $(other_width) $(narrow_blas) $(tsan) $(asan)
