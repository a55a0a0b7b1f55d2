// In tiles and on several threads: a plain copy that transposes takes longer than a GPU's factorization.
#include "backend/host/stack.hpp"

#include "backend/host/threads.hpp"
#include "backend/tuning.hpp"

namespace getrf::host {

template <class T>
void copy_members(const Stack& from, int64_t from_first, const Stack& to, int64_t to_first, int64_t count) {
  if (from.empty()) return;
  constexpr int64_t tile = tuning::cpu_transpose_tile;
  const int64_t rows = from.row_stride == 1 && to.row_stride == 1 ? from.m : tile;
  const int64_t tiles = ceil_div(from.n, tile);
  const int64_t per_thread = count > 1 ? tuning::cpu_stack_transposed_per_thread : tuning::cpu_transposed_per_thread;
  const int64_t useful = count * from.m * from.n / per_thread;
  run_on_threads(thread_count(useful), [=](int thread, int threads) {
    const Range pieces{count * tiles * thread / threads, count * tiles * (thread + 1) / threads};
    int64_t member = pieces.begin / tiles;
    int64_t left = pieces.begin % tiles * tile;
    for (int64_t piece = pieces.begin; piece < pieces.end; ++piece) {
      const T* const source = from.member<T>(from_first + member);
      T* const target = to.member<T>(to_first + member);
      const int64_t right = std::min(from.n, left + tile);
      for (int64_t top = 0; top < from.m; top += rows) {
        for (int64_t j = left; j < right; ++j) {
          for (int64_t i = top; i < std::min(from.m, top + rows); ++i) {
            target[i * to.row_stride + j * to.column_stride] = source[i * from.row_stride + j * from.column_stride];
          }
        }
      }
      left = right < from.n ? right : 0;
      if (left == 0) ++member;
    }
  });
}

#define INSTANTIATE(T) template void copy_members<T>(const Stack&, int64_t, const Stack&, int64_t, int64_t);
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::host
