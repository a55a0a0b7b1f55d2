// How the blocks of a leaf agree on a pivot: each offers its best row to all the others, once a column.
//
// An exchange has two sets of slots and uses them in turn. That is enough, because a block offers column j + 1 only
// when all its threads have finished with column j, and nobody reaches column j + 2 without that offer.
#pragma once

#include <cooperative_groups.h>

#include "kernels/panel/elimination.cuh"

namespace getrf::kernels {

inline constexpr int leaf_threads = 256;
inline constexpr int leaf_warps = leaf_threads / warp_size;
inline constexpr int fewest_in_cluster = 2;  ///< st.async is not allowed in a cluster of one block
inline constexpr int most_in_cluster = 16;
inline constexpr int most_packs = 16;  ///< in the row of an offer

/// Offers that nobody makes stay zero, and so lose to any row.
template <class CandidateRow>
struct ExchangeBuffers {
  static_assert(CandidateRow::packs <= most_packs);
  CandidateRow received[2][most_in_cluster];
  uint64_t arrived[2];
};

/// Within one cluster: stores into the others' shared memory, which count on a barrier there as they land.
template <class CandidateRow>
class ClusterExchange {
 public:
  static constexpr Launch kind = Launch::one_cluster;

  __device__ ClusterExchange(ExchangeBuffers<CandidateRow>& buffers, std::byte* /*scratch*/) : buffers_(buffers) {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x != 0) return;
      // An instruction for each, which is how compute-sanitizer counts the barriers that it must track.
#pragma unroll
    for (int turn = 0; turn < 2; ++turn) {
      asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(address(&buffers.arrived[turn])) : "memory");
    }
#endif
  }

  /// All blocks meet, and see each other's writes. One is needed before the first trade.
  __device__ static void barrier() {
#if __CUDA_ARCH__ >= 900
    cooperative_groups::this_cluster().sync();
#endif
  }

  /// Offers the first `Packs` of a row in shared memory.
  template <int Packs>
  __device__ void post([[maybe_unused]] int column, [[maybe_unused]] const CandidateRow& mine) {
#if __CUDA_ARCH__ >= 900
    static_assert(most_in_cluster * most_packs == leaf_threads);
    const unsigned arrived = address(&buffers_.arrived[column & 1]);
    const unsigned to = threadIdx.x / most_packs;
    const int pack = threadIdx.x % most_packs;
    const CandidateRow& slot = buffers_.received[column & 1][blockIdx.x];
    // The candidate is the first word of an offer, so only a whole row needs a second store.
    const uint4* const words = reinterpret_cast<const uint4*>(&mine);
    const uint4 word = words[min(pack, Packs)];
    const uint4 last = words[Packs];
    send(to < gridDim.x && pack <= Packs, word, address(&slot) + 16 * pack, arrived, to);
    if (Packs == most_packs) send(to < gridDim.x && pack == 0, last, address(&slot) + 16 * Packs, arrived, to);
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(arrived), "r"(gridDim.x * (Packs + 1) * 16)
                   : "memory");
    }
#endif
  }

  /// Waits for the offers of all.
  template <int Packs>
  __device__ const CandidateRow* collect(int column) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "{.reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra.uni again;}" ::"r"(
            address(&buffers_.arrived[column & 1])),
        "r"(column >> 1 & 1)
        : "memory");
    __syncwarp();
#endif
    return buffers_.received[column & 1];
  }

 private:
  __device__ static unsigned address(const void* shared) {
    return static_cast<unsigned>(__cvta_generic_to_shared(shared));
  }

  __device__ static void send(bool wanted, uint4 word, unsigned slot, unsigned arrived, unsigned block) {
    asm volatile(
        "{.reg .pred wanted; .reg .u32 slot, arrived;"
        "setp.ne.u32 wanted, %7, 0;"
        "mapa.shared::cluster.u32 slot, %0, %6;"
        "mapa.shared::cluster.u32 arrived, %5, %6;"
        "@wanted st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [slot], {%1,%2,%3,%4}, "
        "[arrived];}" ::"r"(slot),
        "r"(word.x), "r"(word.y), "r"(word.z), "r"(word.w), "r"(arrived), "r"(wanted ? block : 0), "r"(+wanted)
        : "memory");
  }

  ExchangeBuffers<CandidateRow>& buffers_;
};

/// Within a cooperative grid, through global memory. Every 8 bytes carry 4 of data and the column's tag, so a reader
/// that sees the tag has the data, and neither side needs a fence.
template <class CandidateRow>
class GridExchange {
 public:
  static constexpr Launch kind = Launch::cooperative;
  static constexpr int most_blocks = leaf_threads;

  struct GlobalSlots {
    ulonglong2 candidates[2][most_blocks][2];
    ulonglong2 rows[2][most_blocks][2 * most_packs];
  };

  __device__ GridExchange(ExchangeBuffers<CandidateRow>& buffers, std::byte* scratch)
      : buffers_(buffers), slots_(*reinterpret_cast<GlobalSlots*>(scratch)) {
    const int turn = threadIdx.x / warp_size;
    const int lane = threadIdx.x % warp_size;
    if (turn >= 2) return;
    slots_.rows[turn][blockIdx.x][lane] = {};
    if (lane < 2) slots_.candidates[turn][blockIdx.x][lane] = {};
  }

  __device__ static void barrier() { cooperative_groups::this_grid().sync(); }

  template <int Packs>
  __device__ void post(int column, const CandidateRow& mine) {
    const int lane = static_cast<int>(threadIdx.x) - (leaf_threads - warp_size);
    if (lane < 0) return;
    if (lane < 2) put(slots_.candidates[column & 1][blockIdx.x][lane], halves(&mine.candidate)[lane], column + 1);
    if (lane < 2 * Packs) put(slots_.rows[column & 1][blockIdx.x][lane], halves(mine.row)[lane], column + 1);
  }

  /// A warp reads the candidates of 32 blocks, and fetches only the best one's row.
  template <int Packs>
  __device__ const CandidateRow* collect(int column) {
    const int turn = column & 1;
    const unsigned tag = column + 1;
    const int warp = this_warp();
    const int lane = threadIdx.x % warp_size;
    if (warp * warp_size < gridDim.x) {
      Candidate theirs{};
      if (threadIdx.x < gridDim.x) {
        const ulonglong2* posted = slots_.candidates[turn][threadIdx.x];
        ulonglong2 key;
        ulonglong2 place;
        do {
          key = peek(posted[0]);
          place = peek(posted[1]);
        } while (!has_tag(key, tag) || !has_tag(place, tag));
        theirs = {{data(key).x, data(key).y}, static_cast<int>(data(place).x), static_cast<int>(data(place).y)};
      }
      // Lanes beyond the grid have key 0, and "win" only if every block here has too.
      const int best = min(WarpArgmax(theirs.key.high, lane).winner(theirs, lane), gridDim.x - 1 - warp * warp_size);
      CandidateRow& slot = buffers_.received[turn][warp];
      if (lane == best) slot.candidate = theirs;
      if (lane < 2 * Packs) {
        ulonglong2 word;
        do word = peek(slots_.rows[turn][warp * warp_size + best][lane]);
        while (!has_tag(word, tag));
        reinterpret_cast<uint2*>(slot.row)[lane] = data(word);
      }
    }
    __syncthreads();
    return buffers_.received[turn];
  }

 private:
  __device__ static const uint2* halves(const void* packs) { return static_cast<const uint2*>(packs); }
  __device__ static uint2 data(ulonglong2 word) {
    return {static_cast<unsigned>(word.x), static_cast<unsigned>(word.y)};
  }
  __device__ static bool has_tag(ulonglong2 word, unsigned tag) { return word.x >> 32 == tag && word.y >> 32 == tag; }

  __device__ static void put(ulonglong2& slot, uint2 value, uint64_t tag) {
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1,%2};" ::"l"(&slot), "l"(tag << 32 | value.x),
                 "l"(tag << 32 | value.y)
                 : "memory");
  }
  __device__ static ulonglong2 peek(const ulonglong2& slot) {
    ulonglong2 word;
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0,%1}, [%2];" : "=l"(word.x), "=l"(word.y) : "l"(&slot) : "memory");
    return word;
  }

  ExchangeBuffers<CandidateRow>& buffers_;
  GlobalSlots& slots_;
};

}  // namespace getrf::kernels
