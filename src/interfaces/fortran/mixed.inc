! dsgesv and zcgesv, from <getrf/solve.h>

integer(getrf_int) function getrf_dsgesv(n, nrhs, A, lda, ipiv, B, ldb, X, ldx, iter, info) &
    bind(c, name="getrf_dsgesv"//SUFFIX)
  import
  integer(getrf_int), value :: n, nrhs, lda, ldb, ldx
  real(c_double), intent(inout) :: A(*), X(*)
  real(c_double), intent(in) :: B(*)
  integer(getrf_int), intent(out) :: ipiv(*), iter, info
end function

integer(getrf_int) function getrf_dsgesv_gpu(n, nrhs, dA, ldda, ipiv, dB, lddb, dX, lddx, iter, info) &
    bind(c, name="getrf_dsgesv_gpu"//SUFFIX)
  import
  integer(getrf_int), value :: n, nrhs, ldda, lddb, lddx
  type(c_ptr), value :: dA, dB, dX
  integer(getrf_int), intent(out) :: ipiv(*), iter, info
end function

integer(getrf_int) function getrf_zcgesv(n, nrhs, A, lda, ipiv, B, ldb, X, ldx, iter, info) &
    bind(c, name="getrf_zcgesv"//SUFFIX)
  import
  integer(getrf_int), value :: n, nrhs, lda, ldb, ldx
  complex(c_double_complex), intent(inout) :: A(*), X(*)
  complex(c_double_complex), intent(in) :: B(*)
  integer(getrf_int), intent(out) :: ipiv(*), iter, info
end function

integer(getrf_int) function getrf_zcgesv_gpu(n, nrhs, dA, ldda, ipiv, dB, lddb, dX, lddx, iter, info) &
    bind(c, name="getrf_zcgesv_gpu"//SUFFIX)
  import
  integer(getrf_int), value :: n, nrhs, ldda, lddb, lddx
  type(c_ptr), value :: dA, dB, dX
  integer(getrf_int), intent(out) :: ipiv(*), iter, info
end function
