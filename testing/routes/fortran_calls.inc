subroutine JOIN(call_in_,X)(routine, m, n, nrhs, A, ipiv, B, info) bind(c)
  use getrf
  implicit none
  character(c_char), intent(in) :: routine(5)
  integer(getrf_int) :: m, n, nrhs, ipiv(*), info, status
  ELEMENT :: A(*), B(*)
  MAGNITUDE :: anorm, rcond

  anorm = 1
  select case (transfer(routine, "12345"))
  case ("getrf")
    status = NAME(getrf)(m, n, A, m, ipiv, info)
  case ("getrs")
    status = NAME(getrs)("N", n, nrhs, A, n, ipiv, B, n, info)
  case ("gesv")
    status = NAME(gesv)(n, nrhs, A, n, ipiv, B, n, info)
  case ("getri")
    status = NAME(getri)(n, A, n, ipiv, info)
  case ("gecon")
    status = NAME(gecon)("1", n, A, n, anorm, rcond, info)
  end select
end subroutine
