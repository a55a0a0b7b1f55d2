// Products of 8-bit integers on Hopper's tensor cores, with each sum cut to a byte before it leaves the registers.
//
// A cluster of two blocks works on one tile of one plane at a time. Each block has half of the tile's columns, and
// fetches half of its rows for both. One thread of a block starts the copies, and two warpgroups multiply. Clusters
// draw their tiles from a counter, so that those which run together share operands in the L2 cache.
#include <algorithm>

#include "kernels/gemm/integer_guard.hpp"
#include "kernels/gemm/integer_layout.cuh"
#include "kernels/integer_kernels.hpp"

namespace getrf::kernels {
namespace integer {
namespace {

constexpr int multiplying_warps = 8;
constexpr int threads = (multiplying_warps + 1) * warp_size;
constexpr int stages = 4;
constexpr int box_bytes = box * slice;
constexpr int most_items = 32;  // of one cluster
constexpr int swizzle_span = 1024;

struct Shared {
  std::int8_t boxes[stages][3][box_bytes];  ///< two of A, one of B
  uint64_t filled[stages];
  uint64_t emptied[stages];
  uint64_t announced[most_items];
  int item[most_items];  ///< negative after the last
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

__device__ unsigned address(const void* shared) { return static_cast<unsigned>(__cvta_generic_to_shared(shared)); }

/// The same place in a block of this cluster.
__device__ unsigned address_in(int block, const void* shared) {
  unsigned mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address(shared)), "r"(block));
  return mapped;
}

__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__device__ void init(uint64_t& barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address(&barrier)), "r"(arrivals) : "memory");
}

__device__ void await(uint64_t& barrier, int parity) {
  for (int done = 0; done == 0;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "r"(address(&barrier)), "r"(parity)
                 : "memory");
  }
}

/// A place in the ring of stages.
struct Stage {
  int index = 0;
  int parity = 0;

  __device__ void advance() {
    index = (index + 1) % stages;
    parity ^= index == 0 ? 1 : 0;
  }
};

struct Item {
  int plane;
  int tile_row;
  int tile_column;
};

class Block {
 public:
  __device__ Block(const PlaneProducts& products, int items, int band)
      : in_(products),
        shared_(*reinterpret_cast<Shared*>(shared_memory<char>() + -address(shared_memory<char>()) % swizzle_span)),
        items_(items),
        band_(band),
        rank_(static_cast<int>(blockIdx.x % 2)),
        tile_rows_(products.sums.rows / tile),
        tile_columns_(products.sums.columns / tile) {}

  __device__ void run() {
    if (threadIdx.x < stages) {
      init(shared_.filled[threadIdx.x], 1);
      init(shared_.emptied[threadIdx.x], 2 * multiplying_warps);
    }
    if (threadIdx.x < most_items) init(shared_.announced[threadIdx.x], 1);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    sync_cluster();
    await_previous_kernel();
    const int warp = __shfl_sync(all_lanes, static_cast<int>(threadIdx.x / warp_size), 0);
    if (warp < multiplying_warps) {
      multiply_items(warp);
    } else if (threadIdx.x % warp_size == 0) {
      fetch_items();
    }
    // The other block may still signal to this one.
    sync_cluster();
  }

 private:
  /// Items sweep a plane in bands of a few tile columns.
  __device__ Item decode(int item) const {
    const int within = item % (tile_rows_ * tile_columns_);
    const int first = within / (band_ * tile_rows_) * band_;
    const int width = min(band_, tile_columns_ - first);
    const int in_band = within - first * tile_rows_;
    return {item / (tile_rows_ * tile_columns_), in_band / width, first + in_band % width};
  }

  __device__ bool is_skipped(int item) const {
    const Item where = decode(item);
    return in_.skipped.tiles != nullptr && in_.skipped.at(where.tile_row, where.tile_column).all_refused;
  }

  /// The next item that is not skipped, or -1.
  __device__ int draw() const {
    const int tiles = tile_rows_ * tile_columns_;
    const int total = tiles * in_.planes;
    for (;;) {
      const int drawn = atomicAdd(in_.next_item, 1);
      if (drawn >= total) return -1;
      int wanted = drawn;
      while (wanted < drawn + tiles && is_skipped(wanted)) ++wanted;
      if (wanted == drawn) return drawn;
      atomicMax(in_.next_item, wanted == drawn + tiles ? total : wanted);
    }
  }

  __device__ void announce(int turn, int item) const {
    for (int block = 0; block < 2; ++block) {
      const unsigned barrier = address_in(block, &shared_.announced[turn]);
      asm volatile("mbarrier.arrive.expect_tx.shared::cluster.b64 _, [%0], 4;" ::"r"(barrier) : "memory");
      asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(
                       address_in(block, &shared_.item[turn])),
                   "r"(item), "r"(barrier)
                   : "memory");
    }
  }

  __device__ int announced(int turn) const {
    await(shared_.announced[turn], 0);
    return shared_.item[turn];
  }

  __device__ const std::int8_t* first_box(const Planes& planes, int plane, int tile_index) const {
    return planes.data + plane * planes.plane_bytes() + int64_t{tile_index * tile + rank_ * box} * planes.depth;
  }

  __device__ void fetch_items() const {
    Stage stage;
    for (int turn = 0; turn < items_; ++turn) {
      if (rank_ == 0) announce(turn, draw());
      const int item = announced(turn);
      if (item < 0) return;
      const Item where = decode(item);
      const std::int8_t* a = first_box(in_.a, where.plane, where.tile_row);
      const std::int8_t* b = first_box(in_.b, where.plane, where.tile_column);
      for (int h = 0; h < in_.a.depth; h += slice, a += box_bytes, b += box_bytes, stage.advance()) {
        await(shared_.emptied[stage.index], stage.parity ^ 1);
        const unsigned filled = address(&shared_.filled[stage.index]);
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(filled), "n"(3 * box_bytes)
                     : "memory");
        asm volatile(
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
            " [%0], [%1], %2, [%3], %4;" ::"r"(address(shared_.boxes[stage.index][rank_])),
            "l"(a), "n"(box_bytes), "r"(filled), "h"(uint16_t{3})
            : "memory");
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                         address(shared_.boxes[stage.index][2])),
                     "l"(b), "n"(box_bytes), "r"(filled)
                     : "memory");
      }
    }
  }

  /// Vectors of 128 bytes, swizzled in groups of 8.
  __device__ static uint64_t descriptor(const std::int8_t* first) {
    return (address(first) & 0x3FFFF) >> 4 | uint64_t{1} << 16 | uint64_t{swizzle_span >> 4} << 32 | uint64_t{1} << 62;
  }

  /// Starts sums = (keep ? sums : 0) + 64 vectors times 256 vectors, over 32 bytes of each.
  __device__ static void add_product(int (&s)[128], uint64_t few, uint64_t many, bool keep) {
#define GETRF_4(i) "+r"(s[i]), "+r"(s[i + 1]), "+r"(s[i + 2]), "+r"(s[i + 3])
#define GETRF_16(i) GETRF_4(i), GETRF_4(i + 4), GETRF_4(i + 8), GETRF_4(i + 12)
#define GETRF_64(i) GETRF_16(i), GETRF_16(i + 16), GETRF_16(i + 32), GETRF_16(i + 48)
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %130, 0; wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 { "
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, "
        "%23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, "
        "%44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, "
        "%65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, "
        "%86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, "
        "%106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, "
        "%124, %125, %126, %127 "
        "}, %128, %129, p; }"
        : GETRF_64(0), GETRF_64(64)
        : "l"(few), "l"(many), "r"(static_cast<int>(keep)));
  }

  /// Tells both blocks that this warp has read the stage.
  __device__ void release(int stage) const {
    const int lane = static_cast<int>(threadIdx.x % warp_size);
    if (lane >= 2) return;
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(address_in(lane, &shared_.emptied[stage]))
                 : "memory");
  }

  __device__ void multiply_items(int warp) const {
    constexpr int step = 32;
    Stage stage;
    int sums[128] = {};
    for (int turn = 0; turn < items_; ++turn) {
      const int item = __shfl_sync(all_lanes, announced(turn), 0);
      if (item < 0) return;
      int previous = 0;
      for (int h = 0; h < in_.a.depth; h += slice, stage.advance()) {
        await(shared_.filled[stage.index], stage.parity);
        const uint64_t a = descriptor(shared_.boxes[stage.index][0]);
        const uint64_t b = descriptor(shared_.boxes[stage.index][2] + warp / 4 * (box_bytes / 2));
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int i = 0; i < slice; i += step) add_product(sums, b + i / 16, a + i / 16, h + i > 0);
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (h > 0) release(previous);
        previous = stage.index;
      }
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
      for (int& sum : sums) asm volatile("" : "+r"(sum)::"memory");
      release(previous);
      const Item where = decode(item);
      const Modulus modulus = in_.modulus[where.plane];
      if (modulus.p != 0) {
        store(sums, where, warp, [modulus](int sum) { return reduce(sum, modulus); });
      } else {
        store(sums, where, warp, [this](int sum) { return lower_bound(sum, in_.shift); });
      }
    }
  }

  /// A thread has two columns, 8 apart, and in each of them 16 adjacent positions out of every 64.
  template <class Cut>
  __device__ void store(const int (&sums)[128], Item where, int warp, Cut cut) const {
    const int lane = static_cast<int>(threadIdx.x % warp_size);
    const int64_t column = where.tile_column * tile + rank_ * box + warp * 16 + lane / 4;
    std::int8_t* const first = in_.sums.data + where.plane * in_.sums.plane_bytes() + column * in_.sums.rows +
                               where.tile_row * tile + lane % 4 * 16;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const auto word = [&](int w) {
        const int at = i % 4 * 32 + w * 8 + i / 4 * 2;
        return pack(cut(sums[at]), cut(sums[at + 1]), cut(sums[at + 4]), cut(sums[at + 5]));
      };
      __stcs(reinterpret_cast<uint4*>(first + i / 4 * 8 * in_.sums.rows + i % 4 * 64),
             uint4{word(0), word(1), word(2), word(3)});
    }
  }

  const PlaneProducts& in_;
  Shared& shared_;
  int items_;
  int band_;
  int rank_;
  int tile_rows_;
  int tile_columns_;
};

__global__ __launch_bounds__(threads, 1) void int8_gemm_kernel(const __grid_constant__ PlaneProducts products,
                                                               int items, int band) {
  Block(products, items, band).run();
}

#else

// Code for other architectures admits too few threads, which is how has_int8_gemm tells it apart.
__global__ __launch_bounds__(warp_size) void int8_gemm_kernel(const __grid_constant__ PlaneProducts, int, int) {}

#endif

}  // namespace

cudaError_t int8_gemm(const Queue& queue, const PlaneProducts& products, int64_t block_depth) {
  const int64_t total = products.sums.plane_bytes() / (tile * tile) * products.planes;
  const int64_t items = std::clamp<int64_t>(block_depth / products.a.depth, 1, most_items);
  // The clusters that run at once work on a square of tiles, which takes the least of the L2 cache.
  const auto band = static_cast<int>(std::sqrt(ceil_div(queue.multiprocessors, 2)));
  // The spare clusters share out the last items.
  const int64_t clusters = std::min(total, total / items + ceil_div(queue.multiprocessors, 2));
  return launch(queue, {2 * clusters, threads, sizeof(Shared) + swizzle_span, Launch::pairs, Start::early},
                int8_gemm_kernel, products, static_cast<int>(items), band);
}

}  // namespace integer

cudaError_t has_int8_gemm(bool& answer) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, integer::int8_gemm_kernel);
  answer = attributes.maxThreadsPerBlock >= integer::threads;
  return status;
}

}  // namespace getrf::kernels
