! The calls of one precision that convert an argument before they call C.

#define BYTES JOIN(X,_bytes)

WHOLE function NAME(malloc)(ptr, n) result(status)
  ADDRESS :: ptr
  WHOLE :: n
  status = magma_c_malloc(ptr, int(n, c_size_t) * BYTES)
end function

WHOLE function NAME(malloc_cpu)(ptr, n) result(status)
  ADDRESS :: ptr
  WHOLE :: n
  status = magma_c_malloc_cpu(ptr, int(n, c_size_t) * BYTES)
end function

WHOLE function NAME(malloc_pinned)(ptr, n) result(status)
  ADDRESS :: ptr
  WHOLE :: n
  status = magma_c_malloc_pinned(ptr, int(n, c_size_t) * BYTES)
end function

subroutine NAME(setmatrix)(m, n, A, lda, dA, ldda, queue)
  WHOLE :: m, n, lda, ldda
  ELEMENT :: A(*)
  ADDRESS :: dA, queue
  call magma_c_setmatrix(m, n, BYTES, A, lda, dA, ldda, queue)
end subroutine

subroutine NAME(getmatrix)(m, n, dA, ldda, A, lda, queue)
  WHOLE :: m, n, lda, ldda
  ELEMENT :: A(*)
  ADDRESS :: dA, queue
  call magma_c_getmatrix(m, n, BYTES, dA, ldda, A, lda, queue)
end subroutine

subroutine NAME(setvector)(n, v, incv, dv, incdv, queue)
  WHOLE :: n, incv, incdv
  ELEMENT :: v(*)
  ADDRESS :: dv, queue
  call magma_c_setvector(n, BYTES, v, incv, dv, incdv, queue)
end subroutine

subroutine NAME(getvector)(n, dv, incdv, v, incv, queue)
  WHOLE :: n, incv, incdv
  ELEMENT :: v(*)
  ADDRESS :: dv, queue
  call magma_c_getvector(n, BYTES, dv, incdv, v, incv, queue)
end subroutine

! ptrNew is the address of element i of the vector at ptrOld.
subroutine NAME(off1d)(ptrNew, ptrOld, inc, i)
  ADDRESS :: ptrNew, ptrOld
  WHOLE :: inc, i
  ptrNew = ptrOld + (i - 1_c_intptr_t) * inc * BYTES
end subroutine

! ptrNew is the address of element (i, j) of the matrix at ptrOld.
subroutine NAME(off2d)(ptrNew, ptrOld, lda, i, j)
  ADDRESS :: ptrNew, ptrOld
  WHOLE :: lda, i, j
  ptrNew = ptrOld + (i - 1 + (j - 1_c_intptr_t) * lda) * BYTES
end subroutine

subroutine NAME(getrs_gpu)(trans, n, nrhs, dA, ldda, ipiv, dB, lddb, info)
  character :: trans
  WHOLE :: n, nrhs, ldda, ipiv(*), lddb, info
  ADDRESS :: dA, dB
  interface
    subroutine c_routine(trans, n, nrhs, dA, ldda, ipiv, dB, lddb, info) &
        IN_C(LETTER//"getrs_gpu")
      import
      integer(c_int), value :: trans
      WHOLE, value :: n, nrhs, ldda, lddb
      ADDRESS, value :: dA, dB
      WHOLE :: ipiv(*), info
    end subroutine
  end interface
  call c_routine(trans_code(trans), n, nrhs, dA, ldda, ipiv, dB, lddb, info)
end subroutine

subroutine NAME(getrs_nopiv_gpu)(trans, n, nrhs, dA, ldda, dB, lddb, info)
  character :: trans
  WHOLE :: n, nrhs, ldda, lddb, info
  ADDRESS :: dA, dB
  interface
    subroutine c_routine(trans, n, nrhs, dA, ldda, dB, lddb, info) &
        IN_C(LETTER//"getrs_nopiv_gpu")
      import
      integer(c_int), value :: trans
      WHOLE, value :: n, nrhs, ldda, lddb
      ADDRESS, value :: dA, dB
      WHOLE :: info
    end subroutine
  end interface
  call c_routine(trans_code(trans), n, nrhs, dA, ldda, dB, lddb, info)
end subroutine
