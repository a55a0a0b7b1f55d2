// The library's calls, each with operands to suit it. The matrices are zero, since no kernel runs.
#pragma once

#include <functional>
#include <string_view>

#include "testing/cards/fixture.hpp"

namespace getrf::cards {

struct Problem {
  getrf_handle_t handle = nullptr;
  const testing::Precision* precision = &testing::precision_named('d');
  Int n = 0;
  Int nrhs = 1;
  Int nb = 32;             ///< of a matrix on several cards
  int64_t count = 3;       ///< of a batch
  std::vector<int> cards;  ///< of the operands. One on a single card lies on the first
  Address (*allocate)(int card, size_t bytes) = device_memory;
};

struct LibraryCall {
  enum class Kind { several_cards, host_matrix, one_card, enqueued };

  std::string_view name;
  Kind kind;
  /// Allocates the operands, and returns what makes the call.
  std::function<Int()> (*prepare)(const Problem&);
  /// Whether it computes on all the problem's cards.
  bool spreads = kind == Kind::several_cards;
};

const std::vector<LibraryCall>& library_calls();
const LibraryCall& call_named(std::string_view name);

}  // namespace getrf::cards
