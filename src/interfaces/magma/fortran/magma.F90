! MAGMA's Fortran module, for the routines of libgetrf_magma. Device pointers and queues are integers, as in MAGMA.
! Where the arguments allow it, a routine is the C function itself, whose result repeats info.

#include "macros.inc"

#define NAME(rest) JOIN(JOIN(magmaf_,X),rest)
#define IN_C(text) bind(c, name="magma_"//text//SUFFIX)
#define WHOLE integer(INTEGER_KIND)
#define ADDRESS integer(c_intptr_t)

module magma
  use, intrinsic :: iso_c_binding, only: INTEGER_KIND, c_int, c_intptr_t, c_size_t, c_float, c_double, &
    c_float_complex, c_double_complex
  implicit none
  private :: INTEGER_KIND, c_int, c_intptr_t, c_size_t, c_float, c_double, c_float_complex, c_double_complex
  private :: trans_code

  character, parameter :: MagmaNoTrans = "n", MagmaTrans = "t", MagmaConjTrans = "c"
  character, parameter :: MagmaUpper = "u", MagmaLower = "l", MagmaFull = "f"
  WHOLE, parameter :: sizeof_real = 4, sizeof_double = 8, sizeof_complex = 8, sizeof_complex_16 = 16
  WHOLE, parameter, private :: s_bytes = 4, d_bytes = 8, c_bytes = 8, z_bytes = 16

  interface
#include "runtime_interfaces.inc"
#define CALLS "routine_interfaces.inc"
#include "four_precisions.inc"
  end interface

contains

#define CALLS "typed_calls.inc"
#include "four_precisions.inc"

  WHOLE function magmaf_malloc(ptr, bytes)
    ADDRESS :: ptr
    WHOLE :: bytes
    magmaf_malloc = magma_c_malloc(ptr, int(bytes, c_size_t))
  end function

  WHOLE function magmaf_malloc_cpu(ptr, bytes)
    ADDRESS :: ptr
    WHOLE :: bytes
    magmaf_malloc_cpu = magma_c_malloc_cpu(ptr, int(bytes, c_size_t))
  end function

  WHOLE function magmaf_malloc_pinned(ptr, bytes)
    ADDRESS :: ptr
    WHOLE :: bytes
    magmaf_malloc_pinned = magma_c_malloc_pinned(ptr, int(bytes, c_size_t))
  end function

  subroutine magmaf_wtime(time)
    real(c_double) :: time
    interface
      real(c_double) function wtime() IN_C("wtime")
        import
      end function
    end interface
    time = wtime()
  end subroutine

  ! C's magma_trans_t. Any other letter gives 110, which the routine refuses.
  integer(c_int) function trans_code(trans)
    character :: trans
    trans_code = 110 + max(index("ntc", trans), index("NTC", trans))
  end function

end module
