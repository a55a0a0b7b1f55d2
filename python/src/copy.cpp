// Copies that transpose, in tiles and on several threads. NumPy's own would take longer than a GPU's factorization.
#include <cstdlib>
#include <system_error>
#include <thread>
#include <vector>

#include "stack.hpp"

namespace getrf::python {
namespace {

constexpr int64_t tile = 64;
constexpr int64_t elements_per_thread = 1 << 18;

/// Calls work(begin, end) for parts of 0..count.
template <class Work>
void share(int64_t count, int64_t threads, const Work& work) {
  std::vector<std::jthread> helpers;
  int64_t begin = 0;
  try {
    for (int64_t part = 1; part < threads; begin = count * part++ / threads) {
      helpers.emplace_back(work, begin, count * part / threads);
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): this thread does the rest
  }
  work(begin, count);
}

template <bool packing, class T>
void copy_columns(T* outside, int64_t row_stride, int64_t column_stride, T* inside, int64_t m, int64_t n) {
  const int64_t rows = row_stride == 1 ? m : tile;
  for (int64_t top = 0; top < m; top += rows) {
    const int64_t bottom = std::min(m, top + rows);
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = top; i < bottom; ++i) {
        T& element = outside[i * row_stride + j * column_stride];
        packing ? inside[i + j * m] = element : element = inside[i + j * m];
      }
    }
  }
}

template <bool packing, class T>
void copy(const Strided& strided, int64_t first, const Packed& packed) {
  const int64_t tiles = (packed.n + tile - 1) / tile;
  const int64_t threads = std::min<int64_t>(thread_count(), packed.count * packed.stride() / elements_per_thread);
  share(packed.count * tiles, threads, [&](int64_t begin, int64_t end) {
    int64_t member = begin / tiles;
    int64_t left = begin % tiles * tile;
    for (int64_t piece = begin; piece < end; ++piece) {
      T* const outside = static_cast<T*>(strided.data) + strided.offset(first + member) + left * strided.column_stride;
      copy_columns<packing>(outside, strided.row_stride, strided.column_stride,
                            packed.member<T>(member) + left * packed.m, packed.m, std::min(tile, packed.n - left));
      left += tile;
      if (left >= packed.n) left = 0, ++member;
    }
  });
}

}  // namespace

int thread_count() {
  static const int count = [] {
    const char* const setting = std::getenv("OMP_NUM_THREADS");
    const int asked = setting != nullptr ? std::atoi(setting) : 0;
    return std::clamp<int>(asked > 0 ? asked : std::thread::hardware_concurrency(), 1, 64);
  }();
  return count;
}

void pack(const Strided& strided, int64_t first, const Packed& packed) {
  if (!packed.empty()) with_type(packed.precision, [&]<class T>(T) { copy<true, T>(strided, first, packed); });
}

void unpack(const Packed& packed, const Strided& strided, int64_t first) {
  if (!packed.empty()) with_type(packed.precision, [&]<class T>(T) { copy<false, T>(strided, first, packed); });
}

}  // namespace getrf::python
