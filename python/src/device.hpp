// Work on stacks in device memory. It is only enqueued, unless its progress is to be reported.
#pragma once

#include "handles.hpp"
#include "stack.hpp"

namespace getrf::python::device {

struct Queue {
  void* stream = nullptr;
  /// Device memory that lasts for the work enqueued by this call. If it is `optional`, the answer may be null.
  std::function<void*(size_t bytes, bool optional)> allocate;
};

void factor(const Queue& queue, const Packed& a, Int* ipiv, Int* info, const Progress& progress);

/// X overwrites B. There is one matrix of factors for each member of B, or one for all.
void substitute(const Queue& queue, char trans, const Packed& factors, const Int* ipiv, const Packed& b);

/// Both of them, which reads a batch only once. The X of a singular member is of no use.
void solve(const Queue& queue, const Packed& a, Int* ipiv, Int* info, const Packed& b, const Progress& progress);

}  // namespace getrf::python::device
