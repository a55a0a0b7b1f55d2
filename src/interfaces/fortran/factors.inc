! The calls of <getrf/factors.h> that take no letter, for one precision. A has no intent, because of GETRF_OVERWRITE.

integer(getrf_int) function NAME(factors_create)(ngpu, layout, n, A, lda, options, factors) &
    bind(c, name=SYMBOL("factors_create"))
  import
  integer(getrf_int), value :: ngpu, layout, n, lda, options
  ELEMENT :: A(*)
  type(c_ptr), intent(out) :: factors
end function

integer(getrf_int) function NAME(factors_restore)(ngpu, layout, n, LU, ldlu, ipiv, R, C, A, lda, options, factors) &
    bind(c, name=SYMBOL("factors_restore"))
  import
  integer(getrf_int), value :: ngpu, layout, n, ldlu, lda, options
  ELEMENT :: LU(*)
  integer(getrf_int), intent(in) :: ipiv(*)
  MAGNITUDE, intent(in), optional :: R(*), C(*)
  ELEMENT, intent(in), optional :: A(*)
  type(c_ptr), intent(out) :: factors
end function

integer(getrf_int) function NAME(factors_refill)(factors, layout, A, lda) bind(c, name=SYMBOL("factors_refill"))
  import
  type(c_ptr), value :: factors
  integer(getrf_int), value :: layout, lda
  ELEMENT :: A(*)
end function

integer(getrf_int) function NAME(factors_slogdet)(factors, sign, log_magnitude) &
    bind(c, name=SYMBOL("factors_slogdet"))
  import
  type(c_ptr), value :: factors
  ELEMENT, intent(out) :: sign
  real(c_double), intent(out) :: log_magnitude
end function

integer(getrf_int) function NAME(factors_inverse)(factors, layout, x, ldx) bind(c, name=SYMBOL("factors_inverse"))
  import
  type(c_ptr), value :: factors
  integer(getrf_int), value :: layout, ldx
  ELEMENT, intent(inout) :: x(*)
end function

integer(getrf_int) function NAME(factors_get)(factors, layout, LU, ldlu, ipiv, R, C) &
    bind(c, name=SYMBOL("factors_get"))
  import
  type(c_ptr), value :: factors
  integer(getrf_int), value :: layout, ldlu
  ELEMENT, intent(inout), optional :: LU(*)
  integer(getrf_int), intent(out), optional :: ipiv(*)
  MAGNITUDE, intent(out), optional :: R(*), C(*)
end function

integer(getrf_int) function NAME(factors_schur)(factors, layout, m, k, B, ldb, C, ldc, D, ldd) &
    bind(c, name=SYMBOL("factors_schur"))
  import
  type(c_ptr), value :: factors
  integer(getrf_int), value :: layout, m, k, ldb, ldc, ldd
  ELEMENT, intent(in) :: B(*), C(*)
  ELEMENT, intent(inout) :: D(*)
end function
