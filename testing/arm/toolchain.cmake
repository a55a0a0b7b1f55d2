# Debian's cross compiler for AArch64, and the libraries that fetch-libraries has unpacked in ARM_ROOT.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARM_ROOT)

set(CMAKE_FIND_ROOT_PATH ${ARM_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(arm_libraries ${ARM_ROOT}/usr/lib/aarch64-linux-gnu/openblas-pthread ${ARM_ROOT}/usr/lib/aarch64-linux-gnu
                  ${ARM_ROOT}/lib/aarch64-linux-gnu)
set(CMAKE_LIBRARY_PATH ${arm_libraries})
list(JOIN arm_libraries : arm_path)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${arm_path})

# A core without SVE, which is slow to emulate.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu
                                  -E LD_LIBRARY_PATH=${arm_path})
