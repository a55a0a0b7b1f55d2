#pragma once

#include <exception>

#include "ranks/interface.hpp"

namespace getrf::ranks {

/// How the ranks agree, and fail together. Every call but rank and size is collective.
class Communicator {
 public:
  explicit Communicator(const Transport& transport) : transport(transport) {}

  [[nodiscard]] int rank() const { return transport.rank(); }
  [[nodiscard]] int size() const { return transport.size(); }
  [[nodiscard]] int64_t minimum(int64_t value) const;
  [[nodiscard]] bool all(bool holds) const { return minimum(holds ? 1 : 0) == 1; }
  [[nodiscard]] bool all_have(int64_t value) const { return all(minimum(value) == value); }

  /// Runs `work` on every rank, once for a communicator. If it throws on one, that rank meets the others at their next
  /// checkpoint, or at the end of their work, and all throw a SharedFailure. So inside `work` a checkpoint comes before
  /// each collective call, with nothing between them that can throw.
  void run_together(const std::function<void()>& work) const;
  void checkpoint() const { agree(nullptr); }

  const Transport& transport;

 private:
  void agree(const std::exception* failure) const;

  /// Code between a checkpoint and run_together may catch the SharedFailure and throw something else.
  mutable std::exception_ptr agreed_;
};

}  // namespace getrf::ranks
