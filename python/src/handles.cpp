#include "handles.hpp"

#include <dlfcn.h>
#ifdef GETRF_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>

namespace getrf::python {
namespace {

using Entry = StreamHandle::Entry;

constinit std::atomic<bool> lacks_cublas = false;

/// Each holds about 10 MiB of a device. Further streams share these, which only orders their calls.
constexpr int most_stream_handles = 16;

/// Never destroyed, since graphs and enqueued work may outlast the module. The entry used last is at the end.
struct Pool {
  std::mutex mutex;
  std::list<Entry> entries;
};
Pool& pool = *new Pool;

OwnedHandle new_handle() {
  getrf_handle_t handle = nullptr;
  check(getrf_create(&handle));
  return {handle, getrf_destroy};
}

/// Lends an entry. Sets `is_new` unless it has served this stream or capture before.
Entry& lend(void* stream, std::optional<unsigned long long> capture, bool& is_new) {
  const std::lock_guard lock(pool.mutex);
  std::list<Entry>& entries = pool.entries;
  const auto is_free = [](const Entry& entry) { return !entry.lent && !entry.capture; };
  auto found = std::ranges::find_if(
      entries, [&](const Entry& entry) { return !entry.lent && entry.capture == capture && entry.stream == stream; });
  is_new = found == entries.end();
  if (is_new && std::ranges::count_if(entries, is_free) >= most_stream_handles) {
    found = std::ranges::find_if(entries, is_free);
  } else if (is_new) {
    OwnedHandle handle = new_handle();
    check(getrf_set_backend(handle.get(), GETRF_BACKEND_CUDA));
    found = entries.emplace(entries.end());
    found->handle = handle.release();
  }
  check(getrf_set_stream(found->handle, stream));
  *found = {found->handle, stream, capture, true};
  entries.splice(entries.end(), entries, found);
  return *found;
}

void take_back(Entry& entry) {
  const std::lock_guard lock(pool.mutex);
  entry.lent = false;
}

#ifdef GETRF_WITH_CUDA

void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

/// The entry becomes free when the graph and its instances are gone.
void give_to_graph(Entry& entry, cudaGraph_t graph) {
  const auto release = [](void* held) {
    const std::lock_guard lock(pool.mutex);
    static_cast<Entry*>(held)->capture.reset();
  };
  cudaUserObject_t object = nullptr;
  check_cuda(cudaUserObjectCreate(&object, &entry, release, 1, cudaUserObjectNoDestructorSync));
  check_cuda(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
}

#endif

}  // namespace

#ifdef GETRF_WITH_CUDA

std::optional<std::string> load_cublas(const std::vector<std::string>& folders) {
  const std::string major = std::to_string(CUDART_VERSION / 1000);
  const std::string name = "libcublas.so." + major;
  const auto load = [](const std::string& file, int mode = 0) { return dlopen(file.c_str(), RTLD_LAZY | mode); };
  if (!load("libcuda.so.1") || load(name, RTLD_NOLOAD)) return std::nullopt;
  for (const std::string& folder : folders) {
    if (load(folder + "/nvidia/cu" + major + "/lib/" + name) || load(folder + "/nvidia/cublas/lib/" + name)) {
      return std::nullopt;
    }
  }
  if (load(name) || getrf_get_backend() != GETRF_BACKEND_CUDA) return std::nullopt;
  lacks_cublas = true;
  return name;
}

StreamHandle::StreamHandle(void* stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  if (stream != nullptr) check_cuda(cudaStreamGetCaptureInfo(static_cast<cudaStream_t>(stream), &status, &id, &graph));
  capturing_ = status == cudaStreamCaptureStatusActive;
  bool is_new = false;
  entry_ = &lend(stream, capturing_ ? std::optional(id) : std::nullopt, is_new);
  if (!capturing_) return;
  try {
    if (is_new) give_to_graph(*entry_, graph);
    // A handle's first call allocates, which only this mode allows during a capture.
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    check_cuda(cudaThreadExchangeStreamCaptureMode(&mode));
    capture_mode_ = mode;
  } catch (...) {
    take_back(*entry_);
    throw;
  }
}

StreamHandle::~StreamHandle() {
  auto mode = static_cast<cudaStreamCaptureMode>(capture_mode_);
  if (capturing_) static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));  // fails only for a bad mode
  take_back(*entry_);
}

#else

std::optional<std::string> load_cublas(const std::vector<std::string>& /*folders*/) { return std::nullopt; }

StreamHandle::StreamHandle(void* stream) {
  bool is_new = false;
  entry_ = &lend(stream, std::nullopt, is_new);
}

StreamHandle::~StreamHandle() { take_back(*entry_); }

#endif

BlockingHandle::BlockingHandle(getrf_backend backend, void* stream) : handle_(new_handle()) {
  if (backend == GETRF_BACKEND_AUTO && lacks_cublas) backend = GETRF_BACKEND_HOST;
  if (backend != GETRF_BACKEND_AUTO) check(getrf_set_backend(get(), backend));
  if (stream != nullptr) check(getrf_set_stream(get(), stream));
  check(getrf_use(get()));
}

void BlockingHandle::report_to(Progress progress) {
  progress_ = std::move(progress);
  const getrf_progress_t report = [](double fraction, void* data) {
    auto& self = *static_cast<BlockingHandle*>(data);
    try {
      self.progress_(fraction);
    } catch (const std::exception&) {
      self.interruption_ = std::current_exception();
      throw std::runtime_error("interrupted");
    }
  };
  check(getrf_set_progress(get(), progress_ ? report : nullptr, this));
}

Int BlockingHandle::finish(Int result) {
  if (interruption_) std::rethrow_exception(std::exchange(interruption_, nullptr));
  return check(result);
}

}  // namespace getrf::python
