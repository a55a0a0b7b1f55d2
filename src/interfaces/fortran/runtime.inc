! <getrf/runtime.h>, but for the calls that return text

integer(getrf_int) function getrf_get_backend() bind(c, name="getrf_get_backend"//SUFFIX)
  import
end function

integer(getrf_int) function getrf_get_device_count() bind(c, name="getrf_get_device_count"//SUFFIX)
  import
end function

integer(getrf_int) function getrf_get_reproducible() bind(c, name="getrf_get_reproducible"//SUFFIX)
  import
end function

integer(getrf_int) function getrf_get_physical_device(device) bind(c, name="getrf_get_physical_device"//SUFFIX)
  import
  integer(getrf_int), value :: device
end function

integer(getrf_int) function getrf_warmup() bind(c, name="getrf_warmup"//SUFFIX)
  import
end function

integer(getrf_int) function getrf_release() bind(c, name="getrf_release"//SUFFIX)
  import
end function

integer(getrf_int) function getrf_create(handle) bind(c, name="getrf_create"//SUFFIX)
  import
  type(c_ptr), intent(out) :: handle
end function

integer(getrf_int) function getrf_destroy(handle) bind(c, name="getrf_destroy"//SUFFIX)
  import
  type(c_ptr), value :: handle
end function

integer(getrf_int) function getrf_use(handle) bind(c, name="getrf_use"//SUFFIX)
  import
  type(c_ptr), value :: handle
end function

integer(getrf_int) function getrf_set_backend(handle, backend) bind(c, name="getrf_set_backend"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: backend
end function

integer(getrf_int) function getrf_set_devices(handle, count, devices) bind(c, name="getrf_set_devices"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: count
  integer(getrf_int), intent(in) :: devices(*)
end function

integer(getrf_int) function getrf_set_panel(handle, panel) bind(c, name="getrf_set_panel"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: panel
end function

integer(getrf_int) function getrf_set_math(handle, math) bind(c, name="getrf_set_math"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: math
end function

integer(getrf_int) function getrf_set_workspace(handle, workspace) bind(c, name="getrf_set_workspace"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: workspace
end function

integer(getrf_int) function getrf_set_nb(handle, nb) bind(c, name="getrf_set_nb"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: nb
end function

integer(getrf_int) function getrf_set_max_device_memory(handle, bytes) &
    bind(c, name="getrf_set_max_device_memory"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(c_size_t), value :: bytes
end function

integer(getrf_int) function getrf_set_offload_min(handle, size) bind(c, name="getrf_set_offload_min"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: size
end function

integer(getrf_int) function getrf_set_peer_copies(handle, enabled) bind(c, name="getrf_set_peer_copies"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: enabled
end function

integer(getrf_int) function getrf_set_reproducible(handle, enabled) bind(c, name="getrf_set_reproducible"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: enabled
end function

integer(getrf_int) function getrf_set_log(handle, enabled) bind(c, name="getrf_set_log"//SUFFIX)
  import
  type(c_ptr), value :: handle
  integer(getrf_int), value :: enabled
end function

integer(getrf_int) function getrf_set_trace(handle, path) bind(c, name="getrf_set_trace"//SUFFIX)
  import
  type(c_ptr), value :: handle
  character(kind=c_char), intent(in), optional :: path(*)
end function

integer(getrf_int) function getrf_set_stream(handle, stream) bind(c, name="getrf_set_stream"//SUFFIX)
  import
  type(c_ptr), value :: handle, stream
end function

integer(getrf_int) function getrf_set_progress(handle, callback, user_data) &
    bind(c, name="getrf_set_progress"//SUFFIX)
  import
  type(c_ptr), value :: handle, user_data
  type(c_funptr), value :: callback
end function

! <getrf/factors.h>: the calls that have no precision and take no letter

integer(getrf_int) function getrf_factors_destroy(factors) bind(c, name="getrf_factors_destroy"//SUFFIX)
  import
  type(c_ptr), value :: factors
end function

integer(getrf_int) function getrf_factors_reciprocal_pivot_growth(factors, reciprocal_growth) &
    bind(c, name="getrf_factors_reciprocal_pivot_growth"//SUFFIX)
  import
  type(c_ptr), value :: factors
  real(c_double), intent(out) :: reciprocal_growth
end function

integer(getrf_int) function getrf_factors_in_lower_precision(factors) &
    bind(c, name="getrf_factors_in_lower_precision"//SUFFIX)
  import
  type(c_ptr), value :: factors
end function
