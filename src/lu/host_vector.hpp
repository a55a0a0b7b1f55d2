#pragma once

#include <vector>

#include "backend/backend.hpp"

// Short vectors that the host works on between kernels. Both copies wait, since the memory is ordinary.
namespace getrf::lu {

template <class T>
View<T> as_column(T* data, int64_t count) {
  return {data, count, 1, count};
}

/// `from` holds the matrix by columns, with no padding.
template <class T>
void upload(Stream& stream, const std::vector<T>& from, View<T> to) {
  stream.copy(Input<T>{from.data(), to.m, to.n, to.m}, to);
  stream.synchronize();
}

template <class T>
std::vector<T> download(Stream& stream, View<T> from) {
  std::vector<T> to(from.m * from.n);
  stream.copy(from, View<T>{to.data(), from.m, from.n, from.m});
  stream.synchronize();
  return to;
}

}  // namespace getrf::lu
