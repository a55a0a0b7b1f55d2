! A program written to MAGMA's Fortran module. It needs MAGMA_NUM_GPUS=2 and two devices.
#include "macros.inc"
#define MAGMAF(rest) JOIN(JOIN(magmaf_,X),rest)
#define magma_devptr_t integer(kind=8)

program magma_fortran_test
  use, intrinsic :: iso_c_binding
  use magma
  implicit none
  magma_devptr_t :: queue, memory
  integer :: device
  real(c_double) :: start, finish

  call magmaf_init()
  call magmaf_wtime(start)
  call magmaf_print_environment()
  call magmaf_queue_create(1, queue)
  call magmaf_getdevice(device)
  call expect(magmaf_num_gpus() == 2, "num_gpus")
  call expect(magmaf_queue_get_device(queue) == 1 .and. device == 1, "the queue's device")
  call magmaf_setdevice(1)
  call expect(magmaf_malloc(memory, 8) == 0, "malloc")
  call expect(magmaf_free(memory) == 0, "free")
  call expect(magmaf_malloc_pinned(memory, 8) == 0, "malloc_pinned")
  call expect(magmaf_free_pinned(memory) == 0, "free_pinned")
  call expect(magmaf_malloc_cpu(memory, 8) == 0, "malloc_cpu")
  call expect(magmaf_free_cpu(memory) == 0, "free_cpu")
  call expect(magmaf_dmalloc(memory, -1) < 0, "a negative size")
  call test_s()
  call test_d()
  call test_c()
  call test_z()
  call magmaf_queue_sync(queue)
  call magmaf_queue_destroy(queue)
  call magmaf_wtime(finish)
  call expect(finish > start, "wtime")
  call magmaf_finalize()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

#define CALLS "magma_fortran_precision.inc"
#include "four_precisions.inc"

end program
