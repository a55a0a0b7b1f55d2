! The calls that take a letter, for one precision. gfortran 12 passes garbage to a `character, value` argument of a C
! function unless it is given a constant or a local variable, so these pass the letter's code.

function NAME(getrs)(trans, n, nrhs, A, lda, ipiv, B, ldb, info) result(status)
  character(*), intent(in) :: trans
  integer(getrf_int), intent(in) :: n, nrhs, lda, ldb
  ELEMENT, intent(in) :: A(*)
  integer(getrf_int), intent(in) :: ipiv(*)
  ELEMENT, intent(inout) :: B(*)
  integer(getrf_int), intent(out) :: info
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(trans, n, nrhs, A, lda, ipiv, B, ldb, info) &
        bind(c, name=SYMBOL("getrs"))
      import
      integer(c_signed_char), value :: trans
      integer(getrf_int), value :: n, nrhs, lda, ldb
      ELEMENT, intent(in) :: A(*)
      integer(getrf_int), intent(in) :: ipiv(*)
      ELEMENT, intent(inout) :: B(*)
      integer(getrf_int), intent(out) :: info
    end function
  end interface
  status = in_c(code_of(trans), n, nrhs, A, lda, ipiv, B, ldb, info)
end function

function NAME(getrs_gpu)(trans, n, nrhs, dA, ldda, ipiv, dB, lddb, info) result(status)
  character(*), intent(in) :: trans
  integer(getrf_int), intent(in) :: n, nrhs, ldda, lddb
  type(c_ptr), intent(in) :: dA, dB
  integer(getrf_int), intent(in) :: ipiv(*)
  integer(getrf_int), intent(out) :: info
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(trans, n, nrhs, dA, ldda, ipiv, dB, lddb, info) &
        bind(c, name=SYMBOL("getrs_gpu"))
      import
      integer(c_signed_char), value :: trans
      integer(getrf_int), value :: n, nrhs, ldda, lddb
      type(c_ptr), value :: dA, dB
      integer(getrf_int), intent(in) :: ipiv(*)
      integer(getrf_int), intent(out) :: info
    end function
  end interface
  status = in_c(code_of(trans), n, nrhs, dA, ldda, ipiv, dB, lddb, info)
end function

function NAME(getrs_mgpu)(ngpu, trans, n, nrhs, nb, d_lA, ldda, ipiv, dB, lddb, info) result(status)
  integer(getrf_int), intent(in) :: ngpu, n, nrhs, nb, ldda, lddb
  character(*), intent(in) :: trans
  type(c_ptr), intent(in) :: d_lA(*)
  integer(getrf_int), intent(in) :: ipiv(*)
  type(c_ptr), intent(in) :: dB
  integer(getrf_int), intent(out) :: info
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(ngpu, trans, n, nrhs, nb, d_lA, ldda, ipiv, dB, lddb, info) &
        bind(c, name=SYMBOL("getrs_mgpu"))
      import
      integer(getrf_int), value :: ngpu, n, nrhs, nb, ldda, lddb
      integer(c_signed_char), value :: trans
      type(c_ptr), intent(in) :: d_lA(*)
      integer(getrf_int), intent(in) :: ipiv(*)
      type(c_ptr), value :: dB
      integer(getrf_int), intent(out) :: info
    end function
  end interface
  status = in_c(ngpu, code_of(trans), n, nrhs, nb, d_lA, ldda, ipiv, dB, lddb, info)
end function

function NAME(gecon)(norm, n, A, lda, anorm, rcond, info) result(status)
  character(*), intent(in) :: norm
  integer(getrf_int), intent(in) :: n, lda
  ELEMENT, intent(in) :: A(*)
  MAGNITUDE, intent(in) :: anorm
  MAGNITUDE, intent(out) :: rcond
  integer(getrf_int), intent(out) :: info
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(norm, n, A, lda, anorm, rcond, info) bind(c, name=SYMBOL("gecon"))
      import
      integer(c_signed_char), value :: norm
      integer(getrf_int), value :: n, lda
      ELEMENT, intent(in) :: A(*)
      MAGNITUDE, value :: anorm
      MAGNITUDE, intent(out) :: rcond
      integer(getrf_int), intent(out) :: info
    end function
  end interface
  status = in_c(code_of(norm), n, A, lda, anorm, rcond, info)
end function

function NAME(gecon_gpu)(norm, n, dA, ldda, anorm, rcond, info) result(status)
  character(*), intent(in) :: norm
  integer(getrf_int), intent(in) :: n, ldda
  type(c_ptr), intent(in) :: dA
  MAGNITUDE, intent(in) :: anorm
  MAGNITUDE, intent(out) :: rcond
  integer(getrf_int), intent(out) :: info
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(norm, n, dA, ldda, anorm, rcond, info) &
        bind(c, name=SYMBOL("gecon_gpu"))
      import
      integer(c_signed_char), value :: norm
      integer(getrf_int), value :: n, ldda
      type(c_ptr), value :: dA
      MAGNITUDE, value :: anorm
      MAGNITUDE, intent(out) :: rcond
      integer(getrf_int), intent(out) :: info
    end function
  end interface
  status = in_c(code_of(norm), n, dA, ldda, anorm, rcond, info)
end function

function NAME(factors_solve)(factors, layout, trans, nrhs, B, ldb, ferr, berr) result(status)
  type(c_ptr), intent(in) :: factors
  integer(getrf_int), intent(in) :: layout, nrhs, ldb
  character(*), intent(in) :: trans
  ELEMENT, intent(inout) :: B(*)
  real(c_double), intent(out), optional :: ferr(*), berr(*)
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(factors, layout, trans, nrhs, B, ldb, ferr, berr) &
        bind(c, name=SYMBOL("factors_solve"))
      import
      type(c_ptr), value :: factors
      integer(getrf_int), value :: layout, nrhs, ldb
      integer(c_signed_char), value :: trans
      ELEMENT, intent(inout) :: B(*)
      real(c_double), intent(out), optional :: ferr(*), berr(*)
    end function
  end interface
  status = in_c(factors, layout, code_of(trans), nrhs, B, ldb, ferr, berr)
end function

function NAME(getrs_workspace)(handle, trans, n, nrhs, dA, dB, bytes) result(status)
  type(c_ptr), intent(in) :: handle, dA, dB
  character(*), intent(in) :: trans
  integer(getrf_int), intent(in) :: n, nrhs
  integer(c_size_t), intent(out) :: bytes
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(handle, trans, n, nrhs, dA, dB, bytes) &
        bind(c, name=SYMBOL("getrs_workspace"))
      import
      type(c_ptr), value :: handle, dA, dB
      integer(c_signed_char), value :: trans
      integer(getrf_int), value :: n, nrhs
      integer(c_size_t), intent(out) :: bytes
    end function
  end interface
  status = in_c(handle, code_of(trans), n, nrhs, dA, dB, bytes)
end function

function NAME(getrs_async)(handle, trans, n, nrhs, dA, ldda, d_ipiv, dB, lddb, d_work, bytes, d_info) result(status)
  type(c_ptr), intent(in) :: handle, dA, d_ipiv, dB, d_work, d_info
  character(*), intent(in) :: trans
  integer(getrf_int), intent(in) :: n, nrhs, ldda, lddb
  integer(c_size_t), intent(in) :: bytes
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(handle, trans, n, nrhs, dA, ldda, d_ipiv, dB, lddb, d_work, bytes, d_info) &
        bind(c, name=SYMBOL("getrs_async"))
      import
      type(c_ptr), value :: handle, dA, d_ipiv, dB, d_work, d_info
      integer(c_signed_char), value :: trans
      integer(getrf_int), value :: n, nrhs, ldda, lddb
      integer(c_size_t), value :: bytes
    end function
  end interface
  status = in_c(handle, code_of(trans), n, nrhs, dA, ldda, d_ipiv, dB, lddb, d_work, bytes, d_info)
end function

function NAME(getrs_strided)(handle, trans, n, nrhs, dA, ldda, strideA, d_ipiv, dB, lddb, strideB, d_info, count) &
    result(status)
  type(c_ptr), intent(in) :: handle, dA, d_ipiv, dB, d_info
  integer(getrf_int), intent(in) :: n, nrhs, ldda, lddb
  integer(c_int64_t), intent(in) :: strideA, strideB, count
  character(*), intent(in) :: trans
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(handle, trans, n, nrhs, dA, ldda, strideA, d_ipiv, dB, lddb, strideB, d_info, &
        count) bind(c, name=SYMBOL("getrs_strided"))
      import
      type(c_ptr), value :: handle, dA, d_ipiv, dB, d_info
      integer(getrf_int), value :: n, nrhs, ldda, lddb
      integer(c_int64_t), value :: strideA, strideB, count
      integer(c_signed_char), value :: trans
    end function
  end interface
  status = in_c(handle, code_of(trans), n, nrhs, dA, ldda, strideA, d_ipiv, dB, lddb, strideB, d_info, count)
end function

function NAME(getrs_strided_host)(trans, n, nrhs, A, lda, strideA, ipiv, B, ldb, strideB, info, count) result(status)
  character(*), intent(in) :: trans
  integer(getrf_int), intent(in) :: n, nrhs, lda, ldb
  integer(c_int64_t), intent(in) :: strideA, strideB, count
  ELEMENT, intent(in) :: A(*)
  integer(getrf_int), intent(in) :: ipiv(*)
  ELEMENT, intent(inout) :: B(*)
  integer(getrf_int), intent(out) :: info(*)
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(trans, n, nrhs, A, lda, strideA, ipiv, B, ldb, strideB, info, count) &
        bind(c, name=SYMBOL("getrs_strided_host"))
      import
      integer(c_signed_char), value :: trans
      integer(getrf_int), value :: n, nrhs, lda, ldb
      integer(c_int64_t), value :: strideA, strideB, count
      ELEMENT, intent(in) :: A(*)
      integer(getrf_int), intent(in) :: ipiv(*)
      ELEMENT, intent(inout) :: B(*)
      integer(getrf_int), intent(out) :: info(*)
    end function
  end interface
  status = in_c(code_of(trans), n, nrhs, A, lda, strideA, ipiv, B, ldb, strideB, info, count)
end function

function NAME(getrs_batched)(handle, trans, n, nrhs, dA_array, ldda, d_ipiv_array, dB_array, lddb, d_info, count) &
    result(status)
  type(c_ptr), intent(in) :: handle, dA_array, d_ipiv_array, dB_array, d_info
  integer(getrf_int), intent(in) :: n, nrhs, ldda, lddb
  integer(c_int64_t), intent(in) :: count
  character(*), intent(in) :: trans
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(handle, trans, n, nrhs, dA_array, ldda, d_ipiv_array, dB_array, lddb, d_info, &
        count) bind(c, name=SYMBOL("getrs_batched"))
      import
      type(c_ptr), value :: handle, dA_array, d_ipiv_array, dB_array, d_info
      integer(getrf_int), value :: n, nrhs, ldda, lddb
      integer(c_int64_t), value :: count
      integer(c_signed_char), value :: trans
    end function
  end interface
  status = in_c(handle, code_of(trans), n, nrhs, dA_array, ldda, d_ipiv_array, dB_array, lddb, d_info, count)
end function

function NAME(getrs_vbatched)(handle, trans, max_n, max_nrhs, d_n, d_nrhs, dA_array, d_ldda, d_ipiv_array, dB_array, &
    d_lddb, d_info, count) result(status)
  type(c_ptr), intent(in) :: handle, d_n, d_nrhs, dA_array, d_ldda, d_ipiv_array, dB_array, d_lddb, d_info
  integer(getrf_int), intent(in) :: max_n, max_nrhs
  integer(c_int64_t), intent(in) :: count
  character(*), intent(in) :: trans
  integer(getrf_int) :: status
  interface
    integer(getrf_int) function in_c(handle, trans, max_n, max_nrhs, d_n, d_nrhs, dA_array, d_ldda, d_ipiv_array, &
        dB_array, d_lddb, d_info, count) bind(c, name=SYMBOL("getrs_vbatched"))
      import
      type(c_ptr), value :: handle, d_n, d_nrhs, dA_array, d_ldda, d_ipiv_array, dB_array, d_lddb, d_info
      integer(getrf_int), value :: max_n, max_nrhs
      integer(c_int64_t), value :: count
      integer(c_signed_char), value :: trans
    end function
  end interface
  status = in_c(handle, code_of(trans), max_n, max_nrhs, d_n, d_nrhs, dA_array, d_ldda, d_ipiv_array, dB_array, &
      d_lddb, d_info, count)
end function
