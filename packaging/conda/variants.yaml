c_compiler_version: ["14"]
cxx_compiler_version: ["14"]
fortran_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
cuda_compiler: [cuda-nvcc]
cuda_compiler_version: ["13.0"] # or None, for the CPU alone
cuda_architectures: [every] # generation, or a list such as 80;90
python: ["3.10", "3.11", "3.12", "3.13"]
