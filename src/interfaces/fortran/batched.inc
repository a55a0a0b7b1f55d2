! The calls of <getrf/batched.h> that take no letter, for one precision.

integer(getrf_int) function NAME(getrf_strided)(handle, m, n, dA, ldda, strideA, d_ipiv, d_info, count) &
    bind(c, name=SYMBOL("getrf_strided"))
  import
  type(c_ptr), value :: handle, dA, d_ipiv, d_info
  integer(getrf_int), value :: m, n, ldda
  integer(c_int64_t), value :: strideA, count
end function

integer(getrf_int) function NAME(getrf_nopiv_strided)(handle, m, n, dA, ldda, strideA, d_info, count) &
    bind(c, name=SYMBOL("getrf_nopiv_strided"))
  import
  type(c_ptr), value :: handle, dA, d_info
  integer(getrf_int), value :: m, n, ldda
  integer(c_int64_t), value :: strideA, count
end function

integer(getrf_int) function NAME(gesv_strided)(handle, n, nrhs, dA, ldda, strideA, d_ipiv, dB, lddb, strideB, &
    d_info, count) bind(c, name=SYMBOL("gesv_strided"))
  import
  type(c_ptr), value :: handle, dA, d_ipiv, dB, d_info
  integer(getrf_int), value :: n, nrhs, ldda, lddb
  integer(c_int64_t), value :: strideA, strideB, count
end function

integer(getrf_int) function NAME(getri_strided)(handle, n, dA, ldda, strideA, d_ipiv, dX, lddx, strideX, d_info, &
    count) bind(c, name=SYMBOL("getri_strided"))
  import
  type(c_ptr), value :: handle, dA, d_ipiv, dX, d_info
  integer(getrf_int), value :: n, ldda, lddx
  integer(c_int64_t), value :: strideA, strideX, count
end function

integer(getrf_int) function NAME(getrf_batched)(handle, m, n, dA_array, ldda, d_ipiv_array, d_info, count) &
    bind(c, name=SYMBOL("getrf_batched"))
  import
  type(c_ptr), value :: handle, dA_array, d_ipiv_array, d_info
  integer(getrf_int), value :: m, n, ldda
  integer(c_int64_t), value :: count
end function

integer(getrf_int) function NAME(getrf_nopiv_batched)(handle, m, n, dA_array, ldda, d_info, count) &
    bind(c, name=SYMBOL("getrf_nopiv_batched"))
  import
  type(c_ptr), value :: handle, dA_array, d_info
  integer(getrf_int), value :: m, n, ldda
  integer(c_int64_t), value :: count
end function

integer(getrf_int) function NAME(gesv_batched)(handle, n, nrhs, dA_array, ldda, d_ipiv_array, dB_array, lddb, &
    d_info, count) bind(c, name=SYMBOL("gesv_batched"))
  import
  type(c_ptr), value :: handle, dA_array, d_ipiv_array, dB_array, d_info
  integer(getrf_int), value :: n, nrhs, ldda, lddb
  integer(c_int64_t), value :: count
end function

integer(getrf_int) function NAME(getri_batched)(handle, n, dA_array, ldda, d_ipiv_array, dX_array, lddx, d_info, &
    count) bind(c, name=SYMBOL("getri_batched"))
  import
  type(c_ptr), value :: handle, dA_array, d_ipiv_array, dX_array, d_info
  integer(getrf_int), value :: n, ldda, lddx
  integer(c_int64_t), value :: count
end function

integer(getrf_int) function NAME(getrf_vbatched)(handle, max_m, max_n, d_m, d_n, dA_array, d_ldda, d_ipiv_array, &
    d_info, count) bind(c, name=SYMBOL("getrf_vbatched"))
  import
  type(c_ptr), value :: handle, d_m, d_n, dA_array, d_ldda, d_ipiv_array, d_info
  integer(getrf_int), value :: max_m, max_n
  integer(c_int64_t), value :: count
end function

integer(getrf_int) function NAME(gesv_vbatched)(handle, max_n, max_nrhs, d_n, d_nrhs, dA_array, d_ldda, &
    d_ipiv_array, dB_array, d_lddb, d_info, count) bind(c, name=SYMBOL("gesv_vbatched"))
  import
  type(c_ptr), value :: handle, d_n, d_nrhs, dA_array, d_ldda, d_ipiv_array, dB_array, d_lddb, d_info
  integer(getrf_int), value :: max_n, max_nrhs
  integer(c_int64_t), value :: count
end function

integer(getrf_int) function NAME(getrf_strided_host)(m, n, A, lda, strideA, ipiv, info, count) &
    bind(c, name=SYMBOL("getrf_strided_host"))
  import
  integer(getrf_int), value :: m, n, lda
  integer(c_int64_t), value :: strideA, count
  ELEMENT, intent(inout) :: A(*)
  integer(getrf_int), intent(out) :: ipiv(*), info(*)
end function

integer(getrf_int) function NAME(gesv_strided_host)(n, nrhs, A, lda, strideA, ipiv, B, ldb, strideB, info, count) &
    bind(c, name=SYMBOL("gesv_strided_host"))
  import
  integer(getrf_int), value :: n, nrhs, lda, ldb
  integer(c_int64_t), value :: strideA, strideB, count
  ELEMENT, intent(inout) :: A(*), B(*)
  integer(getrf_int), intent(out) :: ipiv(*), info(*)
end function

integer(getrf_int) function NAME(getri_strided_host)(n, A, lda, strideA, ipiv, Ainv, ldainv, strideAinv, info, &
    count) bind(c, name=SYMBOL("getri_strided_host"))
  import
  integer(getrf_int), value :: n, lda, ldainv
  integer(c_int64_t), value :: strideA, strideAinv, count
  ELEMENT, intent(in) :: A(*)
  integer(getrf_int), intent(in) :: ipiv(*)
  ELEMENT, intent(inout) :: Ainv(*)
  integer(getrf_int), intent(out) :: info(*)
end function
