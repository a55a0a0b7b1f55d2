// Transfers between the devices of several processes, in the order of their streams. The rules are NCCL's.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "backend/backend.hpp"

namespace getrf {

/// One process's end of a communicator. No call waits for another process: each, like the making of this object, has
/// taken effect only once is_ready says so, and nothing else may be called or enqueued on its stream until then.
class Collectives {
 public:
  /// Ends the transfers that are under way, so that their streams go on. It may wait until the others do the same.
  virtual ~Collectives() = default;

  /// Throws if any call or transfer so far has failed.
  [[nodiscard]] virtual bool is_ready() = 0;

  virtual void broadcast(Stream& stream, std::span<std::byte> buffer, int root) = 0;
  /// Sends and receives at once. Either side may be empty.
  virtual void exchange(Stream& stream, std::span<const std::byte> out, int to, std::span<std::byte> in, int from) = 0;
};

class CollectivesLibrary {
 public:
  using Id = std::array<std::byte, 128>;

  virtual ~CollectivesLibrary() = default;
  /// One process makes it, and all join with it.
  [[nodiscard]] virtual Id make_id() = 0;
  [[nodiscard]] virtual std::unique_ptr<Collectives> join(Device& device, const Id& id, int rank, int size) = 0;
};

}  // namespace getrf
