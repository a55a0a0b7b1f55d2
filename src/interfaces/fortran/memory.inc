! <getrf/memory.h>

integer(getrf_int) function getrf_malloc_device(device, bytes, pointer) bind(c, name="getrf_malloc_device"//SUFFIX)
  import
  integer(getrf_int), value :: device
  integer(c_size_t), value :: bytes
  type(c_ptr), intent(out) :: pointer
end function

integer(getrf_int) function getrf_free_device(pointer) bind(c, name="getrf_free_device"//SUFFIX)
  import
  type(c_ptr), value :: pointer
end function

integer(getrf_int) function getrf_malloc_pinned(bytes, pointer) bind(c, name="getrf_malloc_pinned"//SUFFIX)
  import
  integer(c_size_t), value :: bytes
  type(c_ptr), intent(out) :: pointer
end function

integer(getrf_int) function getrf_free_pinned(pointer) bind(c, name="getrf_free_pinned"//SUFFIX)
  import
  type(c_ptr), value :: pointer
end function

integer(getrf_int) function getrf_set_matrix(m, n, element_size, A, lda, dA, ldda) &
    bind(c, name="getrf_set_matrix"//SUFFIX)
  import
  integer(getrf_int), value :: m, n, lda, ldda
  integer(c_size_t), value :: element_size
  type(*), intent(in) :: A(*)
  type(c_ptr), value :: dA
end function

integer(getrf_int) function getrf_get_matrix(m, n, element_size, dA, ldda, A, lda) &
    bind(c, name="getrf_get_matrix"//SUFFIX)
  import
  integer(getrf_int), value :: m, n, ldda, lda
  integer(c_size_t), value :: element_size
  type(c_ptr), value :: dA
  type(*), intent(inout) :: A(*)
end function

integer(getrf_int) function getrf_scatter_matrix(ngpu, m, n, nb, element_size, A, lda, d_lA, ldda) &
    bind(c, name="getrf_scatter_matrix"//SUFFIX)
  import
  integer(getrf_int), value :: ngpu, m, n, nb, lda, ldda
  integer(c_size_t), value :: element_size
  type(*), intent(in) :: A(*)
  type(c_ptr), intent(in) :: d_lA(*)
end function

integer(getrf_int) function getrf_gather_matrix(ngpu, m, n, nb, element_size, d_lA, ldda, A, lda) &
    bind(c, name="getrf_gather_matrix"//SUFFIX)
  import
  integer(getrf_int), value :: ngpu, m, n, nb, ldda, lda
  integer(c_size_t), value :: element_size
  type(c_ptr), intent(in) :: d_lA(*)
  type(*), intent(inout) :: A(*)
end function

integer(getrf_int) function getrf_local_columns(ngpu, n, nb, device) bind(c, name="getrf_local_columns"//SUFFIX)
  import
  integer(getrf_int), value :: ngpu, n, nb, device
end function
