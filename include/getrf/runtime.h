/* Errors, devices and settings. Include <getrf/getrf.h>, which includes this file. */
#ifndef GETRF_RUNTIME_H
#define GETRF_RUNTIME_H

#include <getrf/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A sentence for any result of a call. The text is static. */
const char* getrf_strerror(getrf_int_t status) GETRF_SYMBOL(getrf_strerror);

/* The detail behind this thread's latest negative result, such as the variable at fault or CUDA's own message; empty
 * if there was none. The text lasts until the thread's next failing call. */
const char* getrf_last_error(void) GETRF_SYMBOL(getrf_last_error);

/* The library's version, as "major.minor.patch". */
const char* getrf_version(void) GETRF_SYMBOL(getrf_version);

/* The back end that calls run on, GETRF_BACKEND_CUDA or GETRF_BACKEND_HOST, or a getrf_status. */
getrf_int_t getrf_get_backend(void) GETRF_SYMBOL(getrf_get_backend);

/* The number of logical devices, or a getrf_status. */
getrf_int_t getrf_get_device_count(void) GETRF_SYMBOL(getrf_get_device_count);

/* 1 if calls keep the promise of GETRF_REPRODUCIBLE, 0 if not, or a getrf_status. */
getrf_int_t getrf_get_reproducible(void) GETRF_SYMBOL(getrf_get_reproducible);

/* The back end's own number for a logical device (with CUDA, the ordinal), or a negative result. */
getrf_int_t getrf_get_physical_device(getrf_int_t device) GETRF_SYMBOL(getrf_get_physical_device);

/* Optional: starts the device and loads the common kernels now, so that the first call is faster. */
getrf_int_t getrf_warmup(void) GETRF_SYMBOL(getrf_warmup);

/* Optional: frees the streams and buffers that are cached between calls. Calls in progress keep theirs. MPI ranks
 * that have worked together over NCCL should all call it, since it may wait some seconds for the others. */
getrf_int_t getrf_release(void) GETRF_SYMBOL(getrf_release);

/* Creates a handle with the settings of the environment variables. */
getrf_int_t getrf_create(getrf_handle_t* handle) GETRF_SYMBOL(getrf_create);

/* Destroys a handle; null is allowed. If this thread was using it, it goes back to the environment's settings. */
getrf_int_t getrf_destroy(getrf_handle_t handle) GETRF_SYMBOL(getrf_destroy);

/* Makes all of this thread's later calls follow the handle; null goes back to the environment's settings. */
getrf_int_t getrf_use(getrf_handle_t handle) GETRF_SYMBOL(getrf_use);

/* Each of these sets what the variable of the same name sets. A bad value changes nothing. */
getrf_int_t getrf_set_backend(getrf_handle_t handle, getrf_int_t backend)
    GETRF_SYMBOL(getrf_set_backend); /* a getrf_backend */
getrf_int_t getrf_set_devices(getrf_handle_t handle, getrf_int_t count, const getrf_int_t* devices)
    GETRF_SYMBOL(getrf_set_devices);                                                                 /* count 0: all */
getrf_int_t getrf_set_panel(getrf_handle_t handle, getrf_int_t panel) GETRF_SYMBOL(getrf_set_panel); /* a getrf_panel */
getrf_int_t getrf_set_math(getrf_handle_t handle, getrf_int_t math) GETRF_SYMBOL(getrf_set_math);    /* a getrf_math */
getrf_int_t getrf_set_nb(getrf_handle_t handle, getrf_int_t nb) GETRF_SYMBOL(getrf_set_nb); /* 0: the library chooses */
getrf_int_t getrf_set_max_device_memory(getrf_handle_t handle, size_t bytes)
    GETRF_SYMBOL(getrf_set_max_device_memory); /* 0: no cap */
getrf_int_t getrf_set_offload_min(getrf_handle_t handle, getrf_int_t size) GETRF_SYMBOL(getrf_set_offload_min);
getrf_int_t getrf_set_peer_copies(getrf_handle_t handle, getrf_int_t enabled) GETRF_SYMBOL(getrf_set_peer_copies);
getrf_int_t getrf_set_reproducible(getrf_handle_t handle, getrf_int_t enabled) GETRF_SYMBOL(getrf_set_reproducible);
getrf_int_t getrf_set_log(getrf_handle_t handle, getrf_int_t enabled) GETRF_SYMBOL(getrf_set_log);
getrf_int_t getrf_set_trace(getrf_handle_t handle, const char* path) GETRF_SYMBOL(getrf_set_trace); /* null: no trace */

/* Chooses the getrf_workspace that the handle's _workspace queries give. At first it is the preferred one. */
getrf_int_t getrf_set_workspace(getrf_handle_t handle, getrf_int_t workspace) GETRF_SYMBOL(getrf_set_workspace);

/* Blocking calls wait for earlier work on this cudaStream_t, and asynchronous calls run on it; null is the default
 * stream. It must belong to the call's first device and its context. Otherwise a blocking call returns
 * GETRF_ERROR_SETTING, and an asynchronous one -1. */
getrf_int_t getrf_set_stream(getrf_handle_t handle, void* stream) GETRF_SYMBOL(getrf_set_stream);

/* The handle's blocking factorizations call this callback on the calling thread. The fractions never fall, and end at
 * 1. The callback must not call libgetrf. In C++ it may throw a std::exception to end the call, which then fails. Null
 * turns the reports off. */
getrf_int_t getrf_set_progress(getrf_handle_t handle, getrf_progress_t callback, void* user_data)
    GETRF_SYMBOL(getrf_set_progress);

#ifdef __cplusplus
}
#endif

#endif
