! Each way of passing an argument, run for real. compare_interfaces.py checks that the other interfaces are alike.
module progress_reports
  use, intrinsic :: iso_c_binding
  implicit none
contains
  subroutine keep_fraction(fraction, user_data) bind(c)
    real(c_double), value :: fraction
    type(c_ptr), value :: user_data
    real(c_double), pointer :: latest
    call c_f_pointer(user_data, latest)
    latest = fraction
  end subroutine
end module

program fortran_test
  use getrf
  use progress_reports, only: keep_fraction
  implicit none
  integer(getrf_int), parameter :: n = 60, one = 1, first_device = 0
  integer(c_size_t), parameter :: element = 16, matrix_bytes = element * n * n
  complex(c_double_complex) :: original(n, n), x(n)
  integer(getrf_int) :: ipiv(n), info
  integer :: i, j

  do concurrent (i = 1:n, j = 1:n)
    original(i, j) = cmplx(sin(real(i * j + i)), cos(real(i * i - j)), c_double) + merge(n, 0_getrf_int, i + j == n + 1)
  end do
  x = [(cmplx(i, -1, c_double), i = 1, n)]

  call host_arrays
  call single_precision
  call device_memory
  call host_inverse
  call mixed_precision
  call factors_object
  call factors_of_device_matrix
  call badly_scaled_factors
  call asynchronous_calls
  call batches
  call batches_on_the_host
  call bands
  call handle_settings
  call errors

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    print "(4a)", "failed: ", what, "; latest error: ", getrf_last_error()
    error stop 1
  end subroutine

  subroutine succeed(status)
    integer(getrf_int), intent(in) :: status
    call expect(status == GETRF_SUCCESS, getrf_strerror(status))
  end subroutine

  logical function is_solution(b)
    complex(c_double_complex), intent(in) :: b(n)
    is_solution = all(abs(b - x) < 1d-10)
  end function

  function times_x(trans) result(b)
    character, intent(in) :: trans
    complex(c_double_complex) :: b(n)
    b = matmul(original, x)
    if (trans == "T") b = matmul(x, original)
    if (trans == "C") b = matmul(x, conjg(original))
  end function

  type(c_ptr) function on_device(a, columns) result(dA)
    type(*), intent(in) :: a(*)
    integer(getrf_int), intent(in) :: columns
    call succeed(getrf_malloc_device(first_device, element * n * columns, dA))
    call succeed(getrf_set_matrix(n, columns, element, a, n, dA, n))
  end function

  subroutine host_arrays
    complex(c_double_complex) :: padded(n + 3, n), b(n)
    character(:), allocatable :: word
    padded(:n, :) = original
    call succeed(getrf_zgetrf(n, n, padded(1, 1), size(padded, 1, getrf_int), ipiv, info))
    call expect(ipiv(1) == n, "the first pivot is in the last row")
    call solve_with("N", padded)
    call solve_with("T", padded)
    word = "Conjugate"
    b = times_x("C")
    call succeed(getrf_zgetrs(word, n, one, padded, n + 3, ipiv, b, n, info))
    call expect(is_solution(b), "getrs with an allocatable word")
    b = times_x("N")
    call succeed(getrf_zgetrs(word(3:3), n, one, padded, n + 3, ipiv, b, n, info))
    call expect(is_solution(b), "getrs with a substring")
    call expect(getrf_zgetrs(word(:0), n, one, padded, n + 3, ipiv, b, n, info) == -1, "no letter gives -1")
  end subroutine

  subroutine solve_with(trans, factors)
    character, intent(in) :: trans
    complex(c_double_complex), intent(in) :: factors(n + 3, n)
    complex(c_double_complex) :: b(n)
    b = times_x(trans)
    call succeed(getrf_zgetrs(trans, n, one, factors, n + 3, ipiv, b, n, info))
    call expect(is_solution(b), "getrs with the dummy argument "//trans)
  end subroutine

  subroutine single_precision
    real(c_float) :: a(2, 2), b(2)
    integer(getrf_int), parameter :: two = 2
    a = reshape([0, 2, 4, 0], [2, 2])
    b = [8, 6]
    call succeed(getrf_sgesv(two, one, a, two, ipiv, b, two, info))
    call expect(all(abs(b - [3, 2]) < 1e-6), "sgesv")
  end subroutine

  subroutine device_memory
    complex(c_double_complex) :: inverse(n, n)
    real(c_double) :: norm, rcond, exact
    type(c_ptr) :: dA
    dA = on_device(original, n)
    norm = maxval(sum(abs(original), 1))
    call succeed(getrf_zgetrf_gpu(n, n, dA, n, ipiv, info))
    call succeed(getrf_zgecon_gpu("1", n, dA, n, norm, rcond, info))
    call succeed(getrf_zgetri_gpu(n, dA, n, ipiv, info))
    call succeed(getrf_get_matrix(n, n, element, dA, n, inverse, n))
    call succeed(getrf_free_device(dA))
    call expect(is_solution(matmul(inverse, times_x("N"))), "getri")
    exact = 1 / (norm * maxval(sum(abs(inverse), 1)))
    call expect(rcond > 0.99 * exact .and. rcond < 10 * exact, "gecon")
  end subroutine

  subroutine host_inverse
    complex(c_double_complex) :: a(n, n)
    real(c_double) :: norm, rcond, exact
    a = original
    norm = maxval(sum(abs(a), 2))
    call succeed(getrf_zgetrf(n, n, a, n, ipiv, info))
    call succeed(getrf_zgecon("Infinity", n, a, n, norm, rcond, info))
    call succeed(getrf_zgetri(n, a, n, ipiv, info))
    call expect(is_solution(matmul(a, times_x("N"))), "getri on the host")
    exact = 1 / (norm * maxval(sum(abs(a), 2)))
    call expect(rcond > 0.99 * exact .and. rcond < 10 * exact, "gecon on the host")
  end subroutine

  subroutine mixed_precision
    complex(c_double_complex) :: solution(n)
    real(c_double) :: huge_entry(1, 1), quotient(1)
    type(c_ptr) :: dA, dB, dX
    integer(getrf_int) :: iter
    dA = on_device(original, n)
    dB = on_device(times_x("N"), one)
    dX = on_device(0 * x, one)
    call succeed(getrf_zcgesv_gpu(n, one, dA, n, ipiv, dB, n, dX, n, iter, info))
    call succeed(getrf_get_matrix(n, one, element, dX, n, solution, n))
    call expect(is_solution(solution) .and. iter > 0, "zcgesv refines")
    call free([dA, dB, dX])
    huge_entry = 1d39
    call succeed(getrf_dsgesv(one, one, huge_entry, one, ipiv, [3d39], one, quotient, one, iter, info))
    call expect(abs(quotient(1) - 3) < 1d-14 .and. iter == -2, "dsgesv falls back")
  end subroutine

  subroutine factors_object
    complex(c_double_complex) :: b(n), inverse(n, n), complement(1)
    real(c_double) :: ferr(1), berr(1), rcond, exact
    type(c_ptr) :: factors
    call succeed(getrf_zfactors_create(one, GETRF_COLUMN_MAJOR, n, original, n, GETRF_REFINE, factors))
    b = times_x("C")
    call succeed(getrf_zfactors_solve(factors, GETRF_COLUMN_MAJOR, "C", one, b, n, ferr, berr))
    call expect(is_solution(b) .and. ferr(1) > berr(1) .and. ferr(1) < 1d-12, "a solve with both bounds")
    b = times_x("T")
    berr = 1
    call succeed(getrf_zfactors_solve(factors, GETRF_COLUMN_MAJOR, "T", one, b, n, berr=berr))
    call expect(is_solution(b) .and. berr(1) < 1d-15, "a solve with berr alone")
    call succeed(getrf_zfactors_inverse(factors, GETRF_COLUMN_MAJOR, inverse, n))
    call succeed(getrf_factors_rcond(factors, "1", rcond))
    exact = 1 / (maxval(sum(abs(original), 1)) * maxval(sum(abs(inverse), 1)))
    call expect(is_solution(matmul(inverse, times_x("N"))), "the object's inverse")
    call expect(rcond > 0.99 * exact .and. rcond < 10 * exact, "the object's rcond")
    complement = 1
    call succeed(getrf_zfactors_schur(factors, GETRF_COLUMN_MAJOR, one, one, times_x("N"), n, x, one, complement, one))
    call expect(abs(complement(1) - (1 - sum(x * x))) < 1d-8, "the Schur complement")
    call succeed(getrf_zfactors_refill(factors, GETRF_ROW_MAJOR, original, n))
    b = times_x("T")
    call succeed(getrf_zfactors_solve(factors, GETRF_COLUMN_MAJOR, "N", one, b, n))
    call expect(is_solution(b), "a refill by rows gives the transpose")
    call succeed(getrf_factors_destroy(factors))
  end subroutine

  subroutine factors_of_device_matrix
    complex(c_double_complex), pointer, contiguous :: device_a(:, :), device_b(:)
    complex(c_double_complex) :: b(n)
    type(c_ptr) :: dA, dB, factors
    dA = on_device(original, n)
    dB = on_device(times_x("N"), one)
    call c_f_pointer(dA, device_a, [n, n])
    call c_f_pointer(dB, device_b, [n])
    call succeed(getrf_zfactors_create(one, GETRF_COLUMN_MAJOR, n, device_a, n, &
                                       GETRF_LOWER_PRECISION + GETRF_OVERWRITE, factors))
    call succeed(getrf_zfactors_solve(factors, GETRF_COLUMN_MAJOR, "N", one, device_b, n))
    call succeed(getrf_get_matrix(n, one, element, dB, n, b, n))
    call expect(is_solution(b), "the object's solve in device memory")
    call expect(getrf_factors_in_lower_precision(factors) == 1, "single precision was enough")
    call succeed(getrf_factors_destroy(factors))
    call free([dA, dB])
  end subroutine

  ! Every step is exact, but for the logarithm.
  subroutine badly_scaled_factors
    integer(getrf_int), parameter :: two = 2
    real(c_float), parameter :: a(2, 2) = reshape([0., 2.**(-70), 1., 0.], [2, 2])
    real(c_float) :: lu(2, 2), rows(2), columns(2), sign
    real(c_double) :: log_magnitude, growth
    type(c_ptr) :: factors
    call succeed(getrf_sfactors_create(one, GETRF_COLUMN_MAJOR, two, a, two, GETRF_EQUILIBRATE, factors))
    call succeed(getrf_sfactors_get(factors, GETRF_COLUMN_MAJOR, lu, two, ipiv))
    call succeed(getrf_sfactors_get(factors, GETRF_COLUMN_MAJOR, ldlu=one, R=rows, C=columns))
    call expect(ipiv(1) == 2 .and. rows(2) > 1e20, "the pivots and the scale factors")
    call expect(abs(lu(1, 1) - rows(2) * a(2, 1) * columns(1)) < 1e-9, "the factors of the scaled matrix")
    call succeed(getrf_sfactors_slogdet(factors, sign, log_magnitude))
    call expect(sign < 0 .and. abs(log_magnitude + 70 * log(2d0)) < 1d-5, "the determinant")
    call succeed(getrf_factors_reciprocal_pivot_growth(factors, growth))
    call expect(abs(growth - 1) < 1d-9, "the pivot growth")
    call succeed(getrf_factors_destroy(factors))
    call succeed(getrf_sfactors_restore(one, GETRF_COLUMN_MAJOR, two, lu, two, ipiv, rows, columns, lda=one, &
                                        options=0_getrf_int, factors=factors))
    call succeed(getrf_sfactors_slogdet(factors, sign, log_magnitude))
    call expect(sign < 0 .and. abs(log_magnitude + 70 * log(2d0)) < 1d-5, "the determinant of restored factors")
    call succeed(getrf_factors_destroy(factors))
  end subroutine

  subroutine asynchronous_calls
    complex(c_double_complex) :: b(n)
    type(c_ptr) :: handle, dA, dB, d_ipiv, d_info, d_work
    integer(c_size_t) :: factor_bytes, solve_bytes, bytes
    integer(getrf_int) :: result(1)
    dA = on_device(original, n)
    dB = on_device(times_x("T"), one)
    call succeed(getrf_create(handle))
    call succeed(getrf_zgetrf_workspace(handle, n, n, dA, factor_bytes))
    call succeed(getrf_zgetrs_workspace(handle, "T", n, one, dA, dB, solve_bytes))
    bytes = max(factor_bytes, solve_bytes)
    call succeed(getrf_malloc_device(first_device, bytes, d_work))
    call succeed(getrf_malloc_device(first_device, c_sizeof(ipiv), d_ipiv))
    call succeed(getrf_malloc_device(first_device, c_sizeof(info), d_info))
    call succeed(getrf_zgetrf_async(handle, n, n, dA, n, d_ipiv, d_work, bytes, d_info))
    call succeed(getrf_zgetrs_async(handle, "T", n, one, dA, n, d_ipiv, dB, n, d_work, bytes, d_info))
    call succeed(getrf_get_matrix(one, one, c_sizeof(info), d_info, one, result, one))
    call succeed(getrf_get_matrix(n, one, element, dB, n, b, n))
    call expect(result(1) == 0 .and. is_solution(b), "the asynchronous solve")
    call succeed(getrf_destroy(handle))
    call free([dA, dB, d_ipiv, d_info, d_work])
  end subroutine

  subroutine free(pointers)
    type(c_ptr), intent(in) :: pointers(:)
    integer :: k
    do k = 1, size(pointers)
      call succeed(getrf_free_device(pointers(k)))
    end do
  end subroutine

  ! One matrix, whose factors two right-hand sides share.
  subroutine batches
    integer(c_int64_t), parameter :: shared = 0, single = 1, count = 2, stride = n
    complex(c_double_complex) :: b(n, count)
    type(c_ptr) :: dA, dB, d_ipiv, d_info
    b = spread(times_x("C"), 2, int(count))
    dA = on_device(original, n)
    dB = on_device(b, 2 * one)
    call succeed(getrf_malloc_device(first_device, c_sizeof(ipiv), d_ipiv))
    call succeed(getrf_malloc_device(first_device, count * c_sizeof(info), d_info))
    call succeed(getrf_zgetrf_strided(c_null_ptr, n, n, dA, n, stride * n, d_ipiv, d_info, single))
    call succeed(getrf_zgetrs_strided(c_null_ptr, "C", n, one, dA, n, shared, d_ipiv, dB, n, stride, d_info, count))
    call succeed(getrf_get_matrix(n, 2 * one, element, dB, n, b, n))
    call expect(is_solution(b(:, 1)) .and. is_solution(b(:, 2)), "the batch of solves")
    call free([dA, dB, d_ipiv, d_info])
  end subroutine

  subroutine batches_on_the_host
    integer(c_int64_t), parameter :: count = 2, stride = n
    complex(c_double_complex), allocatable :: a(:, :, :), inverses(:, :, :)
    complex(c_double_complex) :: b(n, count)
    integer(getrf_int) :: pivots(n, count), infos(count)
    allocate(a(n, n, count), inverses(n, n, count))
    a = spread(original, 3, int(count))
    b = spread(times_x("N"), 2, int(count))
    call succeed(getrf_zgesv_strided_host(n, one, a, n, stride * n, pivots, b, n, stride, infos, count))
    call expect(all(infos == 0) .and. is_solution(b(:, 2)), "gesv of a host batch")
    a = spread(original, 3, int(count))
    b = spread(times_x("C"), 2, int(count))
    call succeed(getrf_zgetrf_strided_host(n, n, a, n, stride * n, pivots, infos, count))
    call succeed(getrf_zgetrs_strided_host("C", n, one, a, n, stride * n, pivots, b, n, stride, infos, count))
    call expect(is_solution(b(:, 2)), "getrs of a host batch")
    call succeed(getrf_zgetri_strided_host(n, a, n, stride * n, pivots, inverses, n, stride * n, infos, count))
    call expect(is_solution(matmul(inverses(:, :, 2), times_x("N"))), "getri of a host batch")
  end subroutine

  ! The matrix as a band with all of its diagonals.
  subroutine bands
    integer(getrf_int), parameter :: k = n - 1, ldab = 3 * n
    integer(c_int64_t), parameter :: shared = 0, single = 1
    complex(c_double_complex), allocatable :: AB(:, :)
    complex(c_double_complex) :: b(n)
    type(c_ptr) :: dAB, dB, d_ipiv, d_info
    allocate(AB(ldab, n))
    AB = 0
    do concurrent (i = 1:n, j = 1:n)
      AB(2 * k + 1 + i - j, j) = original(i, j)
    end do
    dAB = on_device(AB, ldab)
    b = times_x("N")
    call succeed(getrf_zgbsv(n, k, k, one, AB, ldab, ipiv, b, n, info))
    call expect(is_solution(b), "gbsv")
    b = times_x("T")
    call succeed(getrf_zgbtrs("T", n, k, k, one, AB, ldab, ipiv, b, n, info))
    call expect(is_solution(b), "gbtrs")

    call succeed(getrf_zgbtrf_gpu(n, n, k, k, dAB, ldab, ipiv, info))
    dB = on_device(times_x("C"), one)
    call succeed(getrf_zgbtrs_gpu("C", n, k, k, one, dAB, ldab, ipiv, dB, n, info))
    call succeed(getrf_get_matrix(n, one, element, dB, n, b, n))
    call expect(is_solution(b), "gbtrs_gpu")

    call succeed(getrf_malloc_device(first_device, c_sizeof(ipiv), d_ipiv))
    call succeed(getrf_malloc_device(first_device, c_sizeof(info), d_info))
    call succeed(getrf_set_matrix(n, one, c_sizeof(info), ipiv, n, d_ipiv, n))
    call succeed(getrf_set_matrix(n, one, element, times_x("T"), n, dB, n))
    call succeed(getrf_zgbtrs_strided(c_null_ptr, "T", n, k, k, one, dAB, ldab, shared, d_ipiv, dB, n, shared, d_info, &
      single))
    call succeed(getrf_get_matrix(n, one, element, dB, n, b, n))
    call expect(is_solution(b), "gbtrs_strided")
    call free([dAB, dB, d_ipiv, d_info])
  end subroutine

  subroutine handle_settings
    complex(c_double_complex), pointer, contiguous :: pinned(:, :)
    real(c_double), target :: fraction
    type(c_ptr) :: handle, memory
    integer(getrf_int), parameter :: devices(3) = 0, ngpu = size(devices)
    fraction = 0
    call succeed(getrf_create(handle))
    call succeed(getrf_set_devices(handle, ngpu, devices))
    call succeed(getrf_set_offload_min(handle, 0_getrf_int))
    call succeed(getrf_set_trace(handle, "unwritten.json"//c_null_char))
    call succeed(getrf_set_trace(handle))
    call succeed(getrf_set_progress(handle, c_funloc(keep_fraction), c_loc(fraction)))
    call succeed(getrf_use(handle))
    call expect(getrf_get_device_count() == ngpu, "the handle's devices")
    call succeed(getrf_malloc_pinned(matrix_bytes, memory))
    call c_f_pointer(memory, pinned, [n, n])
    pinned = original
    call succeed(getrf_zgetrf_m(ngpu, n, n, pinned, n, ipiv, info))
    call expect(ipiv(1) == n .and. fraction >= 1, "the progress reports end at 1")
    call succeed(getrf_free_pinned(memory))
    call succeed(getrf_destroy(handle))
  end subroutine

  subroutine errors
    complex(c_double_complex) :: a(n, n)
    integer(getrf_int) :: status
    a = 0
    status = getrf_zgetrf(n, n, a, n, ipiv, info)
    call expect(status == 1 .and. info == 1, "a zero matrix gives 1")
    status = getrf_zgetrf(n, n, a, n - 1, ipiv, info)
    call expect(status == -4 .and. info == -4, "a short lda gives -4")
    call expect(index(getrf_last_error(), "argument 4") > 0, "the detail names the argument")
    call expect(index(getrf_strerror(GETRF_ERROR_DEVICE_MEMORY), "memory") > 0, "the text of a status")
    call expect(verify(getrf_version(), "0123456789.") == 0, "the version has only digits and dots")
  end subroutine

end program
