// NCCL is found at run time, so the few declarations that we use stand here in place of its header.
#include "backend/cuda/nccl.hpp"

#include <dlfcn.h>

#include <future>
#include <limits>
#include <string>
#include <thread>

#include "backend/cuda/cuda_device.hpp"
#include "backend/cuda/cuda_stream.hpp"
#include "backend/error.hpp"
#include "backend/found_once.hpp"

namespace getrf::cuda {
namespace {

/// The NCCL API of this version, which has nonblocking communicators.
struct Nccl {
  static constexpr int least_version = 21800;
  static constexpr int byte_type = 0;
  enum class Result : int { success = 0, in_progress = 7 };
  struct Communicator;
  struct Id {
    CollectivesLibrary::Id bytes;
  };
  /// The start of ncclConfig_t. NCCL reads `size` bytes, and takes its defaults for the rest.
  struct Config {
    size_t size = sizeof(Config);
    unsigned magic = 0xcafebeef;
    unsigned version = least_version;
    int blocking = 0;
    int cluster_size = std::numeric_limits<int>::min();  ///< which means the default
  };

  Result (*get_version)(int*);
  const char* (*error_string)(Result);
  const char* (*last_error)(Communicator*);
  Result (*get_unique_id)(Id*);
  Result (*init_rank)(Communicator**, int size, Id, int rank, Config*);
  Result (*async_error)(Communicator*, Result*);
  Result (*abort)(Communicator*);
  Result (*broadcast)(const void*, void*, size_t, int type, int root, Communicator*, cudaStream_t);
  Result (*send)(const void*, size_t, int type, int peer, Communicator*, cudaStream_t);
  Result (*receive)(void*, size_t, int type, int peer, Communicator*, cudaStream_t);
  Result (*group_start)();
  Result (*group_end)();

  void check(Result result, const char* doing) const {
    if (result == Result::success || result == Result::in_progress) return;
    throw Error(GETRF_ERROR_DEVICE,
                std::string("NCCL, ") + doing + ": " + error_string(result) + ". " + last_error(nullptr));
  }
};

Nccl load_nccl() {
  void* const library = dlopen("libnccl.so.2", RTLD_LAZY);
  if (library == nullptr) throw Error(GETRF_ERROR_DRIVER, dlerror());
  const auto too_old = [] { return Error(GETRF_ERROR_DRIVER, "libnccl.so.2 is older than 2.18"); };
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr) throw too_old();
  };
  Nccl api{};
  find(api.get_version, "ncclGetVersion");
  find(api.error_string, "ncclGetErrorString");
  find(api.last_error, "ncclGetLastError");
  find(api.get_unique_id, "ncclGetUniqueId");
  find(api.init_rank, "ncclCommInitRankConfig");
  find(api.async_error, "ncclCommGetAsyncError");
  find(api.abort, "ncclCommAbort");
  find(api.broadcast, "ncclBroadcast");
  find(api.send, "ncclSend");
  find(api.receive, "ncclRecv");
  find(api.group_start, "ncclGroupStart");
  find(api.group_end, "ncclGroupEnd");
  int version = 0;
  api.check(api.get_version(&version), "asking for its version");
  if (version < Nccl::least_version) throw too_old();
  return api;
}

class NcclCollectives final : public Collectives {
 public:
  NcclCollectives(const Nccl& api, const Context& context) : api_(api), context_(context) {}
  NcclCollectives(const NcclCollectives&) = delete;
  NcclCollectives& operator=(const NcclCollectives&) = delete;

  /// An abort ends the transfers at once, but may then wait for the other ranks' aborts. A thread of its own does that.
  ~NcclCollectives() override {
    if (communicator_ == nullptr) return;
    const auto abort = [&api = api_, &context = context_, communicator = communicator_] {
      context.destroy(
          [&] { return api.abort(communicator) == Nccl::Result::success ? cudaSuccess : cudaErrorUnknown; });
    };
    try {
      std::packaged_task<void()> task(abort);
      const std::future<void> ended = task.get_future();
      std::thread(std::move(task)).detach();
      ended.wait_for(std::chrono::seconds(longest_wait_seconds));
    } catch (const std::exception&) {  // no thread has started
      abort();
    }
  }

  void join(const CollectivesLibrary::Id& id, int rank, int size) {
    const ContextScope scope(context_.handle());
    Nccl::Config config;
    api_.check(api_.init_rank(&communicator_, size, {id}, rank, &config), "making a communicator");
  }

  [[nodiscard]] bool is_ready() override {
    Nccl::Result state{};
    api_.check(api_.async_error(communicator_, &state), "asking for its state");
    api_.check(state, "in the background");
    return state == Nccl::Result::success;
  }

  void broadcast(Stream& stream, std::span<std::byte> buffer, int root) override {
    const ContextScope scope(context_.handle());
    api_.check(api_.broadcast(buffer.data(), buffer.data(), buffer.size(), Nccl::byte_type, root, communicator_,
                              CudaStream::handle_of(stream)),
               "broadcasting");
  }

  void exchange(Stream& stream, std::span<const std::byte> out, int to, std::span<std::byte> in, int from) override {
    if (out.empty() && in.empty()) return;
    const ContextScope scope(context_.handle());
    auto* const handle = CudaStream::handle_of(stream);
    api_.check(api_.group_start(), "starting a group");
    constexpr Nccl::Result none = Nccl::Result::success;
    // The group is ended whatever fails, or it would take in the thread's later calls.
    const std::array results{
        out.empty() ? none : api_.send(out.data(), out.size(), Nccl::byte_type, to, communicator_, handle),
        in.empty() ? none : api_.receive(in.data(), in.size(), Nccl::byte_type, from, communicator_, handle),
        api_.group_end()};
    for (const Nccl::Result result : results) api_.check(result, "sending and receiving");
  }

 private:
  static constexpr int longest_wait_seconds = 10;

  const Nccl& api_;
  const Context& context_;
  Nccl::Communicator* communicator_ = nullptr;
};

class NcclLibrary final : public CollectivesLibrary {
 public:
  static const Nccl& api() { return found_once<load_nccl>(); }

  [[nodiscard]] Id make_id() override {
    Nccl::Id id{};
    api().check(api().get_unique_id(&id), "making an id");
    return id.bytes;
  }

  [[nodiscard]] std::unique_ptr<Collectives> join(Device& device, const Id& id, int rank, int size) override {
    auto collectives = std::make_unique<NcclCollectives>(api(), static_cast<CudaDevice&>(device).context());
    collectives->join(id, rank, size);
    return collectives;
  }
};

}  // namespace

CollectivesLibrary& nccl_library() {
  static NcclLibrary library;
  static_cast<void>(NcclLibrary::api());
  return library;
}

}  // namespace getrf::cuda
