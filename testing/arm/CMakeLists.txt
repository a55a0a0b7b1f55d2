# Emulated arithmetic is slow, so these runs leave out the large matrices and most of the routes.
add_custom_target(getrf_emulated_tests DEPENDS cpu_lu_test numbers_test solve_test getrf-run)
getrf_add_gtest_run(emulated_cpu_lu cpu_lu_test "CpuLu/*:*Region:*Child-*EveryShape:*FirstZeroPivot*" emulated)
getrf_add_gtest_run(emulated_numbers numbers_test "FloatingPoint*:*Numbers.*/Host_?_small:*Numbers.*/Host_?_drop_in*"
                    emulated)
getrf_add_gtest_run(emulated_solve solve_test
                    "*/Gesv.*/Host_?_host*:*/Getrs.*/Host_?:*/Inverse.*/Host_?-*ManyRight*:*InsideAnIdentity*" emulated)
# On several threads, OpenBLAS 0.3.21's iamax for Neoverse does not give the first of equal entries.
set_tests_properties(emulated_numbers PROPERTIES ENVIRONMENT OPENBLAS_NUM_THREADS=1)
