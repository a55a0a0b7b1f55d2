! libgetrf's C API for Fortran. The C headers describe each call, and docs/api.md how their types translate.

#include "macros.inc"

#define NAME(rest) JOIN(JOIN(getrf_,X),rest)
#define SYMBOL(rest) "getrf_"//LETTER//rest//SUFFIX

module getrf
  use, intrinsic :: iso_c_binding
  implicit none
  private :: code_of, from_c

  integer, parameter :: getrf_int = INTEGER_KIND

  integer(getrf_int), parameter :: GETRF_MAX_DEVICES = 16
  integer(getrf_int), parameter :: GETRF_BACKEND_AUTO = 0, GETRF_BACKEND_CUDA = 1, GETRF_BACKEND_HOST = 2
  integer(getrf_int), parameter :: GETRF_PANEL_AUTO = 0, GETRF_PANEL_CPU = 1, GETRF_PANEL_GPU = 2, &
    GETRF_PANEL_LAPACK = 3
  integer(getrf_int), parameter :: GETRF_MATH_AUTO = 0, GETRF_MATH_NATIVE = 1, GETRF_MATH_INTEGER = 2
  integer(getrf_int), parameter :: GETRF_WORKSPACE_PREFERRED = 0, GETRF_WORKSPACE_LEAST = 1
  integer(getrf_int), parameter :: GETRF_ROW_MAJOR = 101, GETRF_COLUMN_MAJOR = 102
  integer(getrf_int), parameter :: GETRF_EQUILIBRATE = 1, GETRF_REFINE = 2, GETRF_LOWER_PRECISION = 4, &
    GETRF_OVERWRITE = 8
  integer(getrf_int), parameter :: GETRF_SUCCESS = 0, GETRF_ERROR_SETTING = -100, GETRF_ERROR_NO_DEVICE = -101, &
    GETRF_ERROR_DRIVER = -102, GETRF_ERROR_ARCHITECTURE = -103, GETRF_ERROR_HOST_MEMORY = -104, &
    GETRF_ERROR_DEVICE_MEMORY = -105, GETRF_ERROR_DEVICE = -106, GETRF_ERROR_INTEGER_WIDTH = -107, &
    GETRF_ERROR_FILE = -108, GETRF_ERROR_INTERNAL = -109, GETRF_ERROR_INCOMPLETE = -110, GETRF_ERROR_MPI = -111

  abstract interface
    subroutine getrf_progress_t(fraction, user_data) bind(c)
      import
      real(c_double), value :: fraction
      type(c_ptr), value :: user_data
    end subroutine
  end interface

  interface
#include "memory.inc"
#include "runtime.inc"
#include "mixed.inc"
#define CALLS "precision.inc"
#include "four_precisions.inc"
#define CALLS "batched.inc"
#include "four_precisions.inc"
#define CALLS "band.inc"
#include "four_precisions.inc"
#define CALLS "factors.inc"
#include "four_precisions.inc"
  end interface

contains

#define CALLS "letters.inc"
#include "four_precisions.inc"
#define CALLS "band_letters.inc"
#include "four_precisions.inc"

  function getrf_factors_rcond(factors, norm, rcond) result(status)
    type(c_ptr), intent(in) :: factors
    character(*), intent(in) :: norm
    real(c_double), intent(out) :: rcond
    integer(getrf_int) :: status
    interface
      integer(getrf_int) function in_c(factors, norm, rcond) bind(c, name="getrf_factors_rcond"//SUFFIX)
        import
        type(c_ptr), value :: factors
        integer(c_signed_char), value :: norm
        real(c_double), intent(out) :: rcond
      end function
    end interface
    status = in_c(factors, code_of(norm), rcond)
  end function

  integer(c_signed_char) function code_of(text)
    character(*), intent(in) :: text
    character :: first
    first = text
    code_of = transfer(first, code_of)
  end function

  function getrf_strerror(status) result(text)
    integer(getrf_int), intent(in) :: status
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c(status) bind(c, name="getrf_strerror"//SUFFIX)
        import
        integer(getrf_int), value :: status
      end function
    end interface
    call from_c(in_c(status), text)
  end function

  function getrf_last_error() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c() bind(c, name="getrf_last_error"//SUFFIX)
        import
      end function
    end interface
    call from_c(in_c(), text)
  end function

  function getrf_version() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function in_c() bind(c, name="getrf_version"//SUFFIX)
        import
      end function
    end interface
    call from_c(in_c(), text)
  end function

  subroutine from_c(string, text)
    type(c_ptr), intent(in) :: string
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    call c_f_pointer(string, letters, [strlen(string)])
    text = transfer(letters, repeat(" ", size(letters)))
  end subroutine

end module
