! The calls that come in four precisions and take no letter, for one precision.

! <getrf/factor.h>

integer(getrf_int) function NAME(getrf)(m, n, A, lda, ipiv, info) bind(c, name=SYMBOL("getrf"))
  import
  integer(getrf_int), value :: m, n, lda
  ELEMENT, intent(inout) :: A(*)
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(getrf_m)(ngpu, m, n, A, lda, ipiv, info) bind(c, name=SYMBOL("getrf_m"))
  import
  integer(getrf_int), value :: ngpu, m, n, lda
  ELEMENT, intent(inout) :: A(*)
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(getrf_gpu)(m, n, dA, ldda, ipiv, info) bind(c, name=SYMBOL("getrf_gpu"))
  import
  integer(getrf_int), value :: m, n, ldda
  type(c_ptr), value :: dA
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(getrf_native)(m, n, dA, ldda, ipiv, info) bind(c, name=SYMBOL("getrf_native"))
  import
  integer(getrf_int), value :: m, n, ldda
  type(c_ptr), value :: dA
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(getrf_mgpu)(ngpu, m, n, nb, d_lA, ldda, ipiv, info) &
    bind(c, name=SYMBOL("getrf_mgpu"))
  import
  integer(getrf_int), value :: ngpu, m, n, nb, ldda
  type(c_ptr), intent(in) :: d_lA(*)
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(getrf_nopiv)(m, n, A, lda, info) bind(c, name=SYMBOL("getrf_nopiv"))
  import
  integer(getrf_int), value :: m, n, lda
  ELEMENT, intent(inout) :: A(*)
  integer(getrf_int), intent(out) :: info
end function

integer(getrf_int) function NAME(getrf_nopiv_gpu)(m, n, dA, ldda, info) bind(c, name=SYMBOL("getrf_nopiv_gpu"))
  import
  integer(getrf_int), value :: m, n, ldda
  type(c_ptr), value :: dA
  integer(getrf_int), intent(out) :: info
end function

integer(getrf_int) function JOIN(JOIN(getrf_get_,X),getrf_nb)(m, n) &
    bind(c, name="getrf_get_"//LETTER//"getrf_nb"//SUFFIX)
  import
  integer(getrf_int), value :: m, n
end function

! <getrf/solve.h>

integer(getrf_int) function NAME(gesv)(n, nrhs, A, lda, ipiv, B, ldb, info) bind(c, name=SYMBOL("gesv"))
  import
  integer(getrf_int), value :: n, nrhs, lda, ldb
  ELEMENT, intent(inout) :: A(*), B(*)
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(gesv_gpu)(n, nrhs, dA, ldda, ipiv, dB, lddb, info) bind(c, name=SYMBOL("gesv_gpu"))
  import
  integer(getrf_int), value :: n, nrhs, ldda, lddb
  type(c_ptr), value :: dA, dB
  integer(getrf_int), intent(out) :: ipiv(*), info
end function

integer(getrf_int) function NAME(getri)(n, A, lda, ipiv, info) bind(c, name=SYMBOL("getri"))
  import
  integer(getrf_int), value :: n, lda
  ELEMENT, intent(inout) :: A(*)
  integer(getrf_int), intent(in) :: ipiv(*)
  integer(getrf_int), intent(out) :: info
end function

integer(getrf_int) function NAME(getri_gpu)(n, dA, ldda, ipiv, info) bind(c, name=SYMBOL("getri_gpu"))
  import
  integer(getrf_int), value :: n, ldda
  type(c_ptr), value :: dA
  integer(getrf_int), intent(in) :: ipiv(*)
  integer(getrf_int), intent(out) :: info
end function

! <getrf/async.h>

integer(getrf_int) function NAME(getrf_workspace)(handle, m, n, dA, bytes) bind(c, name=SYMBOL("getrf_workspace"))
  import
  type(c_ptr), value :: handle, dA
  integer(getrf_int), value :: m, n
  integer(c_size_t), intent(out) :: bytes
end function

integer(getrf_int) function NAME(getrf_async)(handle, m, n, dA, ldda, d_ipiv, d_work, bytes, d_info) &
    bind(c, name=SYMBOL("getrf_async"))
  import
  type(c_ptr), value :: handle, dA, d_ipiv, d_work, d_info
  integer(getrf_int), value :: m, n, ldda
  integer(c_size_t), value :: bytes
end function
