#pragma once

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <functional>

#include "backend/error.hpp"

namespace getrf::mpi {

/// After this MPI promises nothing, so the rank that meets it communicates no more.
class MpiError : public Error {
 public:
  MpiError(int code, const char* call);
};

inline void check(int code, const char* call) {
  if (code != MPI_SUCCESS) throw MpiError(code, call);
}

/// One rank's failure, which every rank throws at the same point.
class SharedFailure : public Error {
 public:
  using Error::Error;
};

/// A private copy of a communicator, with the error handler that the program gave the original. Every call but rank
/// and size is collective.
class Communicator {
 public:
  explicit Communicator(MPI_Comm original);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  /// Not a destructor, which could not report a failure and must not communicate after an MpiError.
  void close();

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rank_on_node() const;
  [[nodiscard]] int64_t minimum(int64_t value) const;
  [[nodiscard]] bool all(bool holds) const { return minimum(holds ? 1 : 0) == 1; }

  /// Runs `work` on every rank, once for a communicator. If it throws on one, that rank meets the others at their next
  /// checkpoint, or at the end of their work, and all throw a SharedFailure. So inside `work` a checkpoint comes before
  /// each collective call, with nothing between them that can throw.
  void run_together(const std::function<void()>& work) const;
  void checkpoint() const { agree(nullptr); }

 private:
  void agree(const std::exception* failure) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  /// Code between a checkpoint and run_together may catch the SharedFailure and throw something else.
  mutable std::exception_ptr agreed_;
};

}  // namespace getrf::mpi
