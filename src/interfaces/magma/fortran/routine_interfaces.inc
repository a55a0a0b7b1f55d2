! The C routines of one precision.

subroutine NAME(getrf)(m, n, A, lda, ipiv, info) IN_C(LETTER//"getrf")
  import
  WHOLE, value :: m, n, lda
  ELEMENT :: A(*)
  WHOLE :: ipiv(*), info
end subroutine

subroutine NAME(getrf_m)(ngpu, m, n, A, lda, ipiv, info) IN_C(LETTER//"getrf_m")
  import
  WHOLE, value :: ngpu, m, n, lda
  ELEMENT :: A(*)
  WHOLE :: ipiv(*), info
end subroutine

subroutine NAME(getrf_nopiv)(m, n, A, lda, info) IN_C(LETTER//"getrf_nopiv")
  import
  WHOLE, value :: m, n, lda
  ELEMENT :: A(*)
  WHOLE :: info
end subroutine

subroutine NAME(getrf_gpu)(m, n, dA, ldda, ipiv, info) IN_C(LETTER//"getrf_gpu")
  import
  WHOLE, value :: m, n, ldda
  ADDRESS, value :: dA
  WHOLE :: ipiv(*), info
end subroutine

subroutine NAME(getrf_native)(m, n, dA, ldda, ipiv, info) IN_C(LETTER//"getrf_native")
  import
  WHOLE, value :: m, n, ldda
  ADDRESS, value :: dA
  WHOLE :: ipiv(*), info
end subroutine

subroutine NAME(getrf_nopiv_gpu)(m, n, dA, ldda, info) IN_C(LETTER//"getrf_nopiv_gpu")
  import
  WHOLE, value :: m, n, ldda
  ADDRESS, value :: dA
  WHOLE :: info
end subroutine

subroutine NAME(gesv)(n, nrhs, A, lda, ipiv, B, ldb, info) IN_C(LETTER//"gesv")
  import
  WHOLE, value :: n, nrhs, lda, ldb
  ELEMENT :: A(*), B(*)
  WHOLE :: ipiv(*), info
end subroutine

subroutine NAME(gesv_gpu)(n, nrhs, dA, ldda, ipiv, dB, lddb, info) IN_C(LETTER//"gesv_gpu")
  import
  WHOLE, value :: n, nrhs, ldda, lddb
  ADDRESS, value :: dA, dB
  WHOLE :: ipiv(*), info
end subroutine

subroutine NAME(gesv_nopiv_gpu)(n, nrhs, dA, ldda, dB, lddb, info) IN_C(LETTER//"gesv_nopiv_gpu")
  import
  WHOLE, value :: n, nrhs, ldda, lddb
  ADDRESS, value :: dA, dB
  WHOLE :: info
end subroutine

subroutine NAME(getri_gpu)(n, dA, ldda, ipiv, dwork, lwork, info) IN_C(LETTER//"getri_gpu")
  import
  WHOLE, value :: n, ldda, lwork
  ADDRESS, value :: dA, dwork
  WHOLE :: ipiv(*), info
end subroutine

WHOLE function JOIN(JOIN(magmaf_get_,X),getrf_nb)(m, n) &
    IN_C("get_"//LETTER//"getrf_nb")
  import
  WHOLE, value :: m, n
end function

WHOLE function JOIN(JOIN(magmaf_get_,X),getrf_native_nb)(m, n) &
    IN_C("get_"//LETTER//"getrf_native_nb")
  import
  WHOLE, value :: m, n
end function

WHOLE function JOIN(JOIN(magmaf_get_,X),getri_nb)(n) &
    IN_C("get_"//LETTER//"getri_nb")
  import
  WHOLE, value :: n
end function
