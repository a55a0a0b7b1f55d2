! The routines of one precision, on A = [1 3; 2 4]. With x = (3, 2), A x = (9, 14) and A^T x = (7, 17).
subroutine JOIN(test_,X)()
  ELEMENT, parameter :: A(2, 2) = reshape([1., 2., 3., 4.], [2, 2])
  ELEMENT, parameter :: b(2) = [9., 14.], bt(2) = [7., 17.], solution(2) = [3., 2.]
  ELEMENT :: F(2, 2), y(2)
  integer :: ipiv(2), info, routine
  magma_devptr_t :: dA, dB, entry

  F = A
  y = b
  call MAGMAF(gesv)(2, 1, F, 2, ipiv, y, 2, info)
  call expect(info == 0 .and. all(abs(y - solution) < 1e-5), "gesv")
  do routine = 1, 3
    F = A
    if (routine == 1) call MAGMAF(getrf)(2, 2, F, 2, ipiv, info)
    if (routine == 2) call MAGMAF(getrf_m)(2, 2, 2, F, 2, ipiv, info)
    if (routine == 3) call MAGMAF(getrf_nopiv)(2, 2, F, 2, info)
    call expect(info == 0 .and. abs(F(2, 2) - merge(-2., 1., routine == 3)) < 1e-5, "getrf")
  end do

  call expect(MAGMAF(malloc)(dA, 6) == 0, "malloc")
  call expect(MAGMAF(malloc)(dB, 2) == 0, "malloc")
  do routine = 1, 5
    call MAGMAF(setmatrix)(2, 2, A, 2, dA, 3, queue)
    call MAGMAF(setvector)(2, merge(bt, b, routine <= 3), 1, dB, 1, queue)
    if (routine == 1) call MAGMAF(getrf_gpu)(2, 2, dA, 3, ipiv, info)
    if (routine == 2) call MAGMAF(getrf_native)(2, 2, dA, 3, ipiv, info)
    if (routine <= 2) call MAGMAF(getrs_gpu)(MagmaTrans, 2, 1, dA, 3, ipiv, dB, 2, info)
    if (routine == 3) call MAGMAF(getrf_nopiv_gpu)(2, 2, dA, 3, info)
    if (routine == 3) call MAGMAF(getrs_nopiv_gpu)("C", 2, 1, dA, 3, dB, 2, info)
    if (routine == 4) call MAGMAF(gesv_nopiv_gpu)(2, 1, dA, 3, dB, 2, info)
    if (routine == 5) call MAGMAF(gesv_gpu)(2, 1, dA, 3, ipiv, dB, 2, info)
    call MAGMAF(getvector)(2, dB, 1, y, 1, queue)
    call expect(info == 0 .and. all(abs(y - solution) < 1e-5), "a solve on the device")
  end do
  call MAGMAF(getrs_gpu)("?", 2, 1, dA, 3, ipiv, dB, 2, info)
  call expect(info == -1, "a bad letter")

  call MAGMAF(getri_gpu)(2, dA, 3, ipiv, dB, 2 * JOIN(JOIN(magmaf_get_,X),getri_nb)(2), info)
  call MAGMAF(getmatrix)(2, 2, dA, 3, F, 2, queue)
  call expect(info == 0 .and. all(abs(matmul(F, b) - solution) < 1e-4), "getri_gpu")
  call MAGMAF(off2d)(entry, dA, 3, 2, 2)
  call MAGMAF(getvector)(1, entry, 1, y(1), 1, queue)
  call MAGMAF(off1d)(entry, dA, 3, 2)
  call MAGMAF(getvector)(1, entry, 1, y(2), 1, queue)
  call expect(all(abs(y - [-0.5, 1.5]) < 1e-5), "offsets")
  call expect(JOIN(JOIN(magmaf_get_,X),getrf_nb)(1000, 1000) > 0, "getrf_nb")
  call expect(magmaf_free(dA) == 0, "free")
  call expect(magmaf_free(dB) == 0, "free")
end subroutine
