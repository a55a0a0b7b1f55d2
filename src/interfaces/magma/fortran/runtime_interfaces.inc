! The C functions that have no precision.

subroutine magmaf_init() IN_C("init")
end subroutine

subroutine magmaf_finalize() IN_C("finalize")
end subroutine

subroutine magmaf_print_environment() IN_C("print_environment")
end subroutine

WHOLE function magmaf_num_gpus() IN_C("num_gpus")
  import
end function

subroutine magmaf_getdevice(dev) IN_C("getdevice")
  import
  WHOLE :: dev
end subroutine

subroutine magmaf_setdevice(dev) IN_C("setdevice")
  import
  WHOLE, value :: dev
end subroutine

subroutine magmaf_queue_create(dev, queue) IN_C("queue_create")
  import
  WHOLE, value :: dev
  ADDRESS :: queue
end subroutine

subroutine magmaf_queue_destroy(queue) IN_C("queue_destroy")
  import
  ADDRESS, value :: queue
end subroutine

subroutine magmaf_queue_sync(queue) IN_C("queue_sync")
  import
  ADDRESS, value :: queue
end subroutine

WHOLE function magmaf_queue_get_device(queue) IN_C("queue_get_device")
  import
  ADDRESS, value :: queue
end function

WHOLE function magma_c_malloc(ptr, bytes) IN_C("malloc")
  import
  ADDRESS :: ptr
  integer(c_size_t), value :: bytes
end function

WHOLE function magmaf_free(ptr) IN_C("free")
  import
  ADDRESS, value :: ptr
end function

WHOLE function magma_c_malloc_cpu(ptr, bytes) IN_C("malloc_cpu")
  import
  ADDRESS :: ptr
  integer(c_size_t), value :: bytes
end function

WHOLE function magmaf_free_cpu(ptr) IN_C("free_cpu")
  import
  ADDRESS, value :: ptr
end function

WHOLE function magma_c_malloc_pinned(ptr, bytes) IN_C("malloc_pinned")
  import
  ADDRESS :: ptr
  integer(c_size_t), value :: bytes
end function

WHOLE function magmaf_free_pinned(ptr) IN_C("free_pinned")
  import
  ADDRESS, value :: ptr
end function

subroutine magma_c_setmatrix(m, n, bytes, A, lda, dA, ldda, queue) IN_C("setmatrix")
  import
  WHOLE, value :: m, n, bytes, lda, ldda
  type(*) :: A(*)
  ADDRESS, value :: dA, queue
end subroutine

subroutine magma_c_getmatrix(m, n, bytes, dA, ldda, A, lda, queue) IN_C("getmatrix")
  import
  WHOLE, value :: m, n, bytes, ldda, lda
  type(*) :: A(*)
  ADDRESS, value :: dA, queue
end subroutine

subroutine magma_c_setvector(n, bytes, v, incv, dv, incdv, queue) IN_C("setvector")
  import
  WHOLE, value :: n, bytes, incv, incdv
  type(*) :: v(*)
  ADDRESS, value :: dv, queue
end subroutine

subroutine magma_c_getvector(n, bytes, dv, incdv, v, incv, queue) IN_C("getvector")
  import
  WHOLE, value :: n, bytes, incdv, incv
  type(*) :: v(*)
  ADDRESS, value :: dv, queue
end subroutine
