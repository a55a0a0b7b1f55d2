// A machine with several cards, behind the calls of CUDA's runtime, its driver and cuBLAS that libgetrf makes. It runs
// no kernels. A call that breaks one of CUDA's rules fails as it would on a card, and is kept for the test to see.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace getrf::cards {

/// The limits are those of the table of compute capabilities in CUDA's programming guide.
struct Model {
  const char* name;
  int capability;  ///< 90 for 9.0
  int code;        ///< the architecture that its kernels were compiled for
  int multiprocessors;
  int threads_per_multiprocessor;
  int shared_kib;  ///< the most that one block can have
  int largest_cluster;
  int double_slowdown;
  int memory_gib;
};

/// The cards, by CUDA's numbers.
inline constexpr std::array models{Model{"H100", 90, 90, 132, 2048, 227, 16, 2, 80},
                                   Model{"H100", 90, 90, 132, 2048, 227, 16, 2, 80},
                                   Model{"H100", 90, 90, 132, 2048, 227, 16, 2, 80},
                                   Model{"T4", 75, 75, 40, 1024, 64, 0, 32, 16},
                                   Model{"A100", 80, 80, 108, 2048, 163, 0, 2, 40},
                                   Model{"A100_MIG", 80, 80, 14, 2048, 163, 0, 2, 10},
                                   Model{"RTX_4090", 89, 89, 128, 1536, 99, 0, 64, 24},
                                   Model{"RTX_5090", 120, 120, 170, 1536, 99, 8, 64, 32},
                                   Model{"B200", 100, 100, 148, 2048, 227, 16, 2, 180},
                                   Model{"B200_from_older_PTX", 100, 75, 148, 2048, 227, 16, 2, 180}};
enum Card { h100, second_h100, third_h100, t4, a100, a100_mig, rtx_4090, rtx_5090, b200, b200_from_older_ptx };

/// Longer copies and fills are checked but not made, so that a large matrix takes neither time nor memory.
inline constexpr size_t most_bytes_moved = 2 << 20;

/// What a test arranges.
struct Conditions {
  bool peers_can_connect = true;
  int peer_error = 0;          ///< that enabling peer access gives
  int64_t failing_call = -1;   ///< counted as Record::calls is. One that frees or waits does so all the same
  int failure = 0;             ///< its cudaError_t
  bool failure_lasts = false;  ///< later calls that need a card fail too
};

/// What the calls have done.
struct Record {
  std::vector<std::string> broken_rules;
  int64_t calls = 0;
  std::string failed_call;                       ///< the first that was made to fail
  std::map<std::string, int64_t> successes;      ///< by the call's name
  std::array<int64_t, models.size()> kernels{};  ///< cuBLAS's products too
  int64_t blocks = 0;                            ///< of the library's kernels
  int64_t integer_products = 0;                  ///< by cuBLAS or by the library's kernel
  int64_t lax_products = 0;  ///< of cuBLAS in floating point, whose precision the environment can lower
  int64_t peer_copies = 0;
  int64_t staged_copies = 0;  ///< between cards without peer access, which CUDA takes through the host
};

// These two are for one thread, while no other is in a call.
Conditions& conditions();
Record& record();

/// Destroys all contexts and what they hold, and restores the conditions, the record and the thread's state.
void reset();

/// Makes a context that is not the card's primary one, and makes it current.
void enter_own_context(int card);
[[nodiscard]] bool has_context(int card);
[[nodiscard]] bool has_peer_access(int card, int peer);

/// Whether the host has waited for all work that was enqueued, outside captures.
[[nodiscard]] bool is_idle();

/// The sizes of all allocations, and a 0 for each stream, event, pool and cuBLAS handle.
[[nodiscard]] std::vector<size_t> live_objects();

}  // namespace getrf::cards
