// All that libgetrf_scalapack asks of libgetrf, and all that libgetrf asks of MPI. It is private and may change at any
// time: the name of its one symbol holds a checksum of the declarations, so two libraries that differ do not load.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/error.hpp"
#include "backend/kernels.hpp"
#include "lu/layout.hpp"

namespace getrf::ranks {

/// After this MPI promises nothing, so the rank that meets it communicates no more.
class TransportError : public Error {
 public:
  explicit TransportError(const std::string& detail) : Error(GETRF_ERROR_MPI, detail) {}
};

/// One rank's failure, which every rank throws at the same point.
class SharedFailure : public Error {
 public:
  using Error::Error;
};

/// Nonblocking broadcasts of host memory, two at a time, which every rank makes in the same order.
///
/// A buffer goes round the ring of ranks in messages, each passed on as it arrives. So every link carries it once, and
/// the next owner, who is on the critical path, has it first.
class Ring {
 public:
  /// Is given the end of a message, and must not throw.
  using Hook = std::function<void(const std::byte* end)>;
  virtual ~Ring() = default;

  /// Waits until the slot's last buffer has left, and its memory is free. It comes before each broadcast.
  virtual void reclaim(int slot) = 0;

  /// Starts a broadcast from this rank. `before` may still be filling the buffer as its first messages leave.
  virtual void send(int slot, std::span<std::byte> buffer, const Hook& before) = 0;

  /// Calls `after` as each message arrives. On return the buffer may still be on its way to the next rank.
  virtual void receive(int slot, std::span<std::byte> buffer, int root, const Hook& after) = 0;

  /// Most transports move data only while the sender is inside MPI. This finishes the sends that a rank is already
  /// waiting for, and says whether others remain.
  virtual bool poll() = 0;
};

/// The ranks of a call.
class Transport {
 public:
  virtual ~Transport() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Among all the processes of the program, and not only the call's.
  [[nodiscard]] virtual int world_rank() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Ring> make_ring(int64_t largest_broadcast, int64_t message_bytes) const = 0;

  // These are collective.
  [[nodiscard]] virtual int rank_on_node() const = 0;
  /// Element by element.
  virtual void minima(std::span<int64_t> values) const = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) const = 0;
  /// Sends `out` to the rank that is `distance` further round the ring, and receives `in` from the one as far back.
  virtual void shift(int distance, std::span<const std::byte> out, std::span<std::byte> in,
                     int64_t message_bytes) const = 0;
};

/// Sizes that keep every count within an int. Tests make them small.
struct Limits {
  int64_t message_bytes = int64_t{4} << 20;
  int64_t strip_elements = int64_t{1} << 26;  ///< of one process's memory that a call of pXgemr2d spans
};

/// What a call is to compute: P A = L U, or B = inv(op(A)) B, or both. A is not empty.
struct Task {
  size_t precision = 0;  ///< in the order s, d, c, z
  bool factors = true;
  Op op = Op::none;
  int64_t m = 0;
  int64_t n = 0;
  int64_t nrhs = 0;
  bool on_cpus = false;  ///< whatever the settings say
  Limits limits{};
  std::array<const void*, 2> local_arrays{};  ///< this rank's A and B; null if it has no elements of one
  int a_position = 0;                         ///< the argument to blame if they lie in memory of different kinds
};

/// How the rows or the columns of a submatrix are dealt out. Arguments count from the submatrix's first.
struct GridAxis {
  [[nodiscard]] int process(int64_t i) const { return (layout().owner(indices.begin + i) + first_process) % processes; }
  [[nodiscard]] int64_t end_of_block(int64_t i) const { return i + block - (indices.begin + i) % block; }
  /// The process's share of `range`, among its own.
  [[nodiscard]] Range local(int process, Range range) const {
    const auto count_before = [&](int64_t i) {
      return layout().count_before((process - first_process + processes) % processes, indices.begin + i);
    };
    return {count_before(range.begin) - count_before(0), count_before(range.end) - count_before(0)};
  }
  [[nodiscard]] lu::BlockCyclic layout() const { return {processes, block}; }

  int processes = 1;
  int64_t block = 1;
  int first_process = 0;  ///< which holds the whole matrix's first block
  Range indices;          ///< within the whole matrix
};

/// Of a matrix on a grid whose ranks are numbered row by row.
struct GridLayout {
  GridAxis rows;
  GridAxis columns;
};

/// The task's matrices, each rank with whole columns.
struct Operands {
  View<std::byte> a;
  int64_t nb = 1;
  int first_rank = 0;  ///< which holds A's first block
  bool a_is_copy = false;
  View<std::byte> b{};
  std::vector<int64_t> b_columns{};  ///< how many each rank has
  bool b_is_copy = false;
  bool on_device = false;
  /// A device matrix with one of these is a rank's part of that. The other fields then describe the copy to be made.
  std::optional<GridLayout> a_grid{};
  std::optional<GridLayout> b_grid{};
  int64_t b_nb = 1;
};

/// One attempt at a task, on one rank.
class Attempt {
 public:
  virtual ~Attempt() = default;

  /// Throws a SharedFailure if another rank has failed. It comes before each collective call, with nothing between
  /// them that can throw.
  virtual void checkpoint() const = 0;
  [[nodiscard]] virtual std::shared_ptr<void> allocate(int64_t bytes) const = 0;
  /// Collective. A GPU works on copies of host matrices, and no rank writes those back until all have finished.
  virtual void run(const Operands& operands) = 0;
  /// For the log, if the work is done without `run`.
  virtual void note_cpu_path() const = 0;

  // The same on every rank.
  bool reproducible = false;  ///< A's blocks must be `nb` wide
  int64_t nb = 0;             ///< of A's blocks, if it is redistributed
  bool on_device = false;     ///< the caller's matrices lie there
  bool small = false;         ///< no rank would use its GPU
  int64_t info = 0;
  std::vector<int64_t> pivots;  ///< all of them, as in LAPACK; from a factorization, or for a solve

  bool overwritten = false;  ///< whether this rank may have written to the caller's matrices
};

/// libgetrf's side.
class Library {
 public:
  using LoggedSize = std::pair<std::string_view, int64_t>;

  /// The C boundary: gives what `body` returns, or the code for what it throws, and writes the log's line.
  virtual int64_t call(std::string_view routine, std::span<const LoggedSize> sizes,
                       const std::function<int64_t()>& body) const = 0;
  /// Throws what `call` turns into -position.
  virtual void refuse(int position, std::string_view name, std::string_view fault) const = 0;
  /// Runs `work` on every rank. If it throws on one, all throw a SharedFailure.
  virtual void attempt(const Transport& transport, const Task& task,
                       const std::function<void(Attempt&)>& work) const = 0;
  /// As far as can be known without failing.
  [[nodiscard]] virtual bool is_on_device(const void* memory) const = 0;
  /// Whether a failed attempt may be repeated on the CPUs.
  [[nodiscard]] virtual bool allows_cpus() const = 0;

 protected:
  ~Library() = default;
};

/// The build defines its name. It is data, so that the loader looks for it at once.
extern "C" [[gnu::visibility("default")]] const Library* const GETRF_PRIVATE_RANKS;

}  // namespace getrf::ranks
