! The calls of <getrf/band.h> that take no letter, for one precision.

integer(getrf_int) function NAME(gbtrf)(m, n, kl, ku, AB, ldab, ipiv, info) bind(c, name=SYMBOL("gbtrf"))
  import
  integer(getrf_int), value :: m, n, kl, ku, ldab
  ELEMENT, intent(inout) :: AB(*)
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(gbtrf_gpu)(m, n, kl, ku, dAB, lddab, ipiv, info) bind(c, name=SYMBOL("gbtrf_gpu"))
  import
  integer(getrf_int), value :: m, n, kl, ku, lddab
  type(c_ptr), value :: dAB
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(gbtrf_strided)(handle, m, n, kl, ku, dAB, lddab, strideAB, d_ipiv, d_info, count) &
    bind(c, name=SYMBOL("gbtrf_strided"))
  import
  type(c_ptr), value :: handle, dAB, d_ipiv, d_info
  integer(getrf_int), value :: m, n, kl, ku, lddab
  integer(c_int64_t), value :: strideAB, count
end function

integer(getrf_int) function NAME(gbsv)(n, kl, ku, nrhs, AB, ldab, ipiv, B, ldb, info) bind(c, name=SYMBOL("gbsv"))
  import
  integer(getrf_int), value :: n, kl, ku, nrhs, ldab, ldb
  ELEMENT, intent(inout) :: AB(*), B(*)
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(gbsv_gpu)(n, kl, ku, nrhs, dAB, lddab, ipiv, dB, lddb, info) &
    bind(c, name=SYMBOL("gbsv_gpu"))
  import
  integer(getrf_int), value :: n, kl, ku, nrhs, lddab, lddb
  type(c_ptr), value :: dAB, dB
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(gbsv_strided)(handle, n, kl, ku, nrhs, dAB, lddab, strideAB, d_ipiv, dB, lddb, &
    strideB, d_info, count) bind(c, name=SYMBOL("gbsv_strided"))
  import
  type(c_ptr), value :: handle, dAB, d_ipiv, dB, d_info
  integer(getrf_int), value :: n, kl, ku, nrhs, lddab, lddb
  integer(c_int64_t), value :: strideAB, strideB, count
end function
