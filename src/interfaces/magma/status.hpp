#pragma once

#include <magma_v2.h>

#include <initializer_list>

namespace getrf::magma {

/// MAGMA's code for the result of a libgetrf call.
magma_int_t translate(magma_int_t result);

/// The same for an allocation. libgetrf refuses a size beyond any memory as a bad argument.
magma_int_t allocation_result(magma_int_t result, magma_int_t no_memory);

/// MAGMA_ERR, with this cause for magma_strerror.
magma_int_t refuse(const char* cause);

/// Gives bad argument i of a routine the i-th of the positions, which are those in the routine that has called it.
/// An argument that this one lacks has a 0, and gives MAGMA_ERR.
magma_int_t renumber(magma_int_t result, std::initializer_list<magma_int_t> positions);

/// Returns the result, which a null info does without.
magma_int_t store(magma_int_t result, magma_int_t* info);

/// Reports the failure of a call that returns nothing, and keeps it for take_failure.
void fail(const char* call, const char* cause);

/// Fails if a libgetrf call has. Returns whether it has not.
bool check(const char* call, magma_int_t result);

/// MAGMA_ERR if this thread has a kept failure, which is then forgotten; else MAGMA_SUCCESS.
magma_int_t take_failure();

}  // namespace getrf::magma
