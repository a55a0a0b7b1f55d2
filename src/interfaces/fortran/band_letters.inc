! The calls of <getrf/band.h> that take a letter, for one precision, in the manner of letters.inc.

function NAME(gbtrs)(trans, n, kl, ku, nrhs, AB, ldab, ipiv, B, ldb, info) result(status)
  character(*), intent(in) :: trans
  integer(getrf_int), intent(in) :: n, kl, ku, nrhs, ldab, ldb, ipiv(*)
  ELEMENT, intent(in) :: AB(*)
  ELEMENT, intent(inout) :: B(*)
  integer(getrf_int), intent(out) :: info
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(trans, n, kl, ku, nrhs, AB, ldab, ipiv, B, ldb, info) &
        bind(c, name=SYMBOL("gbtrs"))
      import
      integer(c_signed_char), value :: trans
      integer(getrf_int), value :: n, kl, ku, nrhs, ldab, ldb
      ELEMENT, intent(in) :: AB(*)
      integer(getrf_int), intent(in) :: ipiv(*)
      ELEMENT, intent(inout) :: B(*)
      integer(getrf_int), intent(out) :: info
    end function
  end interface
  status = in_c(code_of(trans), n, kl, ku, nrhs, AB, ldab, ipiv, B, ldb, info)
end function

function NAME(gbtrs_gpu)(trans, n, kl, ku, nrhs, dAB, lddab, ipiv, dB, lddb, info) result(status)
  character(*), intent(in) :: trans
  integer(getrf_int), intent(in) :: n, kl, ku, nrhs, lddab, lddb, ipiv(*)
  type(c_ptr), intent(in) :: dAB, dB
  integer(getrf_int), intent(out) :: info
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(trans, n, kl, ku, nrhs, dAB, lddab, ipiv, dB, lddb, info) &
        bind(c, name=SYMBOL("gbtrs_gpu"))
      import
      integer(c_signed_char), value :: trans
      integer(getrf_int), value :: n, kl, ku, nrhs, lddab, lddb
      type(c_ptr), value :: dAB, dB
      integer(getrf_int), intent(in) :: ipiv(*)
      integer(getrf_int), intent(out) :: info
    end function
  end interface
  status = in_c(code_of(trans), n, kl, ku, nrhs, dAB, lddab, ipiv, dB, lddb, info)
end function

function NAME(gbtrs_strided)(handle, trans, n, kl, ku, nrhs, dAB, lddab, strideAB, d_ipiv, dB, lddb, strideB, &
    d_info, count) result(status)
  type(c_ptr), intent(in) :: handle, dAB, d_ipiv, dB, d_info
  character(*), intent(in) :: trans
  integer(getrf_int), intent(in) :: n, kl, ku, nrhs, lddab, lddb
  integer(c_int64_t), intent(in) :: strideAB, strideB, count
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(handle, trans, n, kl, ku, nrhs, dAB, lddab, strideAB, d_ipiv, dB, lddb, &
        strideB, d_info, count) bind(c, name=SYMBOL("gbtrs_strided"))
      import
      type(c_ptr), value :: handle, dAB, d_ipiv, dB, d_info
      integer(c_signed_char), value :: trans
      integer(getrf_int), value :: n, kl, ku, nrhs, lddab, lddb
      integer(c_int64_t), value :: strideAB, strideB, count
    end function
  end interface
  status = in_c(handle, code_of(trans), n, kl, ku, nrhs, dAB, lddab, strideAB, d_ipiv, dB, lddb, strideB, d_info, count)
end function
