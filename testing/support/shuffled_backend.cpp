#include "testing/support/shuffled_backend.hpp"
#include "backend/error.hpp"

#include <utility>

#include "backend/host/peer_check.hpp"
#include "kernels/batched/member_copy.hpp"
#include "kernels/common/determinant.hpp"
#include "kernels/common/staging.hpp"
#include "testing/support/shuffled_kernels.hpp"
#include "testing/support/shuffled_machine.hpp"

namespace getrf::testing {
namespace {

/// What is asked of the host back end's streams leaves no state in them, so one serves all.
Stream& host_stream() {
  static const std::unique_ptr<Stream> stream = host_backend().device(0).make_stream(Priority::normal);
  return *stream;
}

bool on_device(const Allocation* allocation) {
  return allocation != nullptr && allocation->device != ShuffledBackend::pinned;
}

struct ShuffledEvent final : Event {
  ShuffledEvent(ShuffledMachine& machine, int device, Timing timing)
      : machine(machine), device(device), timing(timing) {}

  void synchronize() override {
    machine.run_until([&] { return !latest || latest->reached(); });
  }

  /// Time passes between two questions, but not always much.
  [[nodiscard]] bool reached() override {
    const auto is_reached = [&] { return !latest || latest->reached(); };
    int64_t operations = machine.draw_below(16);
    machine.run_until([&] { return is_reached() || operations-- == 0; });
    return is_reached();
  }

  /// Every operation takes a microsecond.
  [[nodiscard]] double seconds_since(const Event& earlier) const override {
    const auto& start = dynamic_cast<const ShuffledEvent&>(earlier);
    if (start.device != device) machine.refuse("the time between events of two devices");
    return 1e-6 * static_cast<double>(time() - start.time());
  }

  [[nodiscard]] int64_t time() const {
    if (timing == Timing::off || !latest || !latest->reached()) machine.refuse("the time of an event that has none");
    return latest->reached_at;
  }

  ShuffledMachine& machine;
  int device;
  Timing timing;
  std::shared_ptr<Mark> latest;
};

class ShuffledStream final : public Stream {
 public:
  ShuffledStream(ShuffledMachine& machine, int device) : lane_{machine, machine.add_queue(), device, host_stream()} {}

  [[nodiscard]] int device() const { return lane_.device; }
  [[nodiscard]] const Lane& lane() const { return lane_; }

  void record(Event& event) override {
    auto& ours = dynamic_cast<ShuffledEvent&>(event);
    if (ours.device != lane_.device) lane_.machine.refuse("recording another device's event");
    ours.latest = std::make_shared<Mark>();
    enqueue({.reaches = ours.latest});
  }

  void wait(const Event& event) override {
    if (!lane_.machine.faults.dropped_wait.fires())
      enqueue({.after = dynamic_cast<const ShuffledEvent&>(event).latest});
  }

  void synchronize() override {
    lane_.machine.run_until([&] { return lane_.queue.operations.empty(); });
  }

  void copy_bytes(Input<std::byte> from, View<std::byte> to) override {
    if (from.empty() && to.empty()) return;
    if (from.m != to.m || from.n != to.n) lane_.machine.refuse("a copy between unequal sizes");
    lane_.machine.copied_bytes += from.m * from.n;
    Operation copy;
    const Allocation* const source = use(from, copy);
    const Allocation* const target = use(to, copy);
    if (!on_device(source) || !on_device(target)) lane_.machine.bytes_to_or_from_host += from.m * from.n;
    // CUDA has read a pageable source, and has written a pageable target, when the call returns.
    std::shared_ptr<std::vector<std::byte>> staged;
    if (source == nullptr) {
      staged = std::make_shared<std::vector<std::byte>>(from.m * from.n);
      const View<std::byte> staging{staged->data(), from.m, from.n, from.m};
      host_stream().copy_bytes(std::exchange(from, staging), staging);
    }
    const bool corrupts = on_device(source) && on_device(target) && source->device != target->device &&
                          lane_.machine.card(target->device).corrupts_peer_copies;
    copy.work = [from, to, staged, corrupts] {
      host_stream().copy_bytes(from, to);
      if (corrupts) to(to.m - 1, to.n - 1) ^= std::byte{0x80};
    };
    enqueue(std::move(copy));
    if (target == nullptr || (!on_device(source) && !on_device(target))) synchronize();
  }

  void set_zero(View<std::byte> memory) override {
    lane_.launch({memory}, [=] { host_stream().set_zero(memory); });
  }

  void export_integers(const int64_t* from, int64_t count, int64_t addend, void* to, int width) override {
    lane_.launch(
        {Input<int64_t>{from, 1, count, 1}.bytes(), unless_pinned({static_cast<std::byte*>(to), width, count, width})},
        [=] { host_stream().export_integers(from, count, addend, to, width); });
  }

  void import_pivots(const void* ipiv, int width, Pivots pivots, int64_t* info, int64_t bad_pivots) override {
    lane_.launch({unless_pinned({static_cast<const std::byte*>(ipiv), width, pivots.count, width}),
                  pivots.view().bytes(), one(info).bytes()},
                 [=] { host_stream().import_pivots(ipiv, width, pivots, info, bad_pivots); });
  }

  void order_rows(Pivots pivots, const int64_t* info, int64_t* order) override {
    lane_.launch({pivots.view().bytes(), one(info).bytes(), Input<int64_t>{order, 1, pivots.count, 1}.bytes()},
                 [=] { host_stream().order_rows(pivots, info, order); });
  }

  void copy_member(const Batch& batch, const MemberCopy& copy) override {
    lane_.launch({one(static_cast<std::byte*>(copy.a))}, [=] { host_stream().copy_member(batch, copy); });
  }

  int64_t take_integer_multiplies() override { return std::exchange(*lane_.integer_multiplies, 0); }

  void run_batch(const Batch& batch) override {
    if (batch.is_band) return run_bands(batch);
    const Input<std::byte> infos{static_cast<std::byte*>(batch.info.data), batch.info.width, batch.count,
                                 batch.info.width};
    // The info of a batch of one may be pinned, and then A must be on the device.
    const Allocation* const allocation = infos.empty() ? nullptr : lane_.machine.find(infos);
    const bool is_pinned = allocation != nullptr && allocation->device == ShuffledBackend::pinned;
    lane_.launch({is_pinned ? one(static_cast<std::byte*>(batch.a.data)) : infos},
                 [=] { host_backend().device(0).run_batch_on(nullptr, batch); });
  }

  void run_bands(const Batch& batch) {
    const kernels::BandShape shape(batch);
    // From the first member's first element to the last one's last.
    const auto extent = [&](const Batch::Operand& a, int64_t rows, int64_t columns, int64_t size) {
      const int64_t bytes =
          shape.n > 0 && columns > 0 ? ((batch.count - 1) * a.stride + (columns - 1) * a.ld.value + rows) * size : 0;
      return Input<std::byte>{static_cast<std::byte*>(a.data), bytes, 1, bytes};
    };
    const int64_t element = batch.element_bytes();
    lane_.launch({extent(batch.a, std::min(shape.m, shape.n + shape.kl), shape.n, element),
                  extent(batch.b, shape.n, batch.nrhs.value, element),
                  unless_pinned(extent(batch.ipiv, shape.pivots(), 1, batch.info.width))},
                 [=] { host_stream().run_batch(batch); });
  }

  /// Kernels reach pinned memory too.
  [[nodiscard]] Input<std::byte> unless_pinned(Input<std::byte> memory) const {
    const Allocation* const allocation = memory.empty() ? nullptr : lane_.machine.find(memory);
    return allocation != nullptr && allocation->device == ShuffledBackend::pinned ? Input<std::byte>{} : memory;
  }

  void find_determinants(const Determinants& call) {
    lane_.launch({one(static_cast<std::byte*>(call.values))},
                 [=] { host_backend().device(0).find_determinants_on(nullptr, call); });
  }

  void stage(const Staging& staging) {
    const auto bytes = [](const void* data, int64_t count) {
      return Input<std::byte>{static_cast<const std::byte*>(data), count, 1, count};
    };
    const int64_t element = std::array{4, 8, 8, 16}[staging.precision];
    const auto [from, to, count, addend] = staging.pivots;
    lane_.launch(
        {bytes(staging.a.to, staging.a.elements() * element), bytes(staging.b.to, staging.b.elements() * element),
         bytes(staging.gradient.to, staging.gradient.elements() * element), bytes(from.data, count * from.width),
         bytes(to.data, count * to.width),
         bytes(staging.infos.each.data, staging.infos.count * staging.infos.each.width)},
        [=] { host_backend().device(0).stage_on(nullptr, staging); });
  }

 private:
  AllKernels all_kernels() override { return {s_, d_, c_, z_}; }

  void enqueue(Operation operation) { lane_.machine.enqueue(lane_.queue, std::move(operation)); }

  /// Adds one side of a copy to it, and returns that side's allocation.
  const Allocation* use(Input<std::byte> side, Operation& copy) {
    Allocation* const allocation = lane_.machine.find(side);
    if (on_device(allocation) && allocation->device != lane_.device && !lane_.machine.settings.peer_access) {
      lane_.machine.refuse("a copy with a device that is out of reach");
    }
    if (allocation != nullptr) copy.uses.push_back(allocation);
    return allocation;
  }

  Lane lane_;
  ShuffledKernels<float> s_{lane_};
  ShuffledKernels<double> d_{lane_};
  ShuffledKernels<std::complex<float>> c_{lane_};
  ShuffledKernels<std::complex<double>> z_{lane_};
};

}  // namespace

class ShuffledDevice final : public Device {
 public:
  ShuffledDevice(ShuffledMachine& machine, int index)
      : machine_(machine),
        index_(index),
        settings_(machine.card(index)),
        default_stream_(std::make_unique<ShuffledStream>(machine, index)) {}

  [[nodiscard]] const DeviceProperties& properties() const override { return settings_.properties; }
  [[nodiscard]] int64_t free_memory() const override { return settings_.device_memory - machine_.used_bytes(index_); }

  [[nodiscard]] void* allocate(int64_t bytes) override { return machine_.allocate(index_, bytes); }
  void deallocate(void* memory) override { machine_.deallocate(index_, memory); }
  [[nodiscard]] void* allocate_pinned(int64_t bytes) override {
    return machine_.allocate(ShuffledBackend::pinned, bytes);
  }
  void deallocate_pinned(void* memory) override { machine_.deallocate(ShuffledBackend::pinned, memory); }

  [[nodiscard]] std::unique_ptr<Stream> make_stream(Priority /*priority*/) override {
    return std::make_unique<ShuffledStream>(machine_, index_);
  }
  [[nodiscard]] std::unique_ptr<Event> make_event(Timing timing) override {
    return std::make_unique<ShuffledEvent>(machine_, index_, timing);
  }

  void record_on(void* callers_stream, Event& event) override { stream(callers_stream).record(event); }
  void wait_on(void* callers_stream, const Event& event) override { stream(callers_stream).wait(event); }
  void run_batch_on(void* callers_stream, const Batch& batch) override { stream(callers_stream).run_batch(batch); }
  void find_determinants_on(void* callers_stream, const Determinants& call) override {
    static_cast<ShuffledStream&>(stream(callers_stream)).find_determinants(call);
  }
  void stage_on(void* callers_stream, const Staging& staging) override {
    static_cast<ShuffledStream&>(stream(callers_stream)).stage(staging);
  }
  void run_blas_on(void* callers_stream, const BlasCall& call) override {
    stream(callers_stream).synchronize();
    host_backend().device(0).run_blas_on(nullptr, call);
  }
  /// To free waits for the stream, which shows work that has not joined it.
  [[nodiscard]] StreamAllocator make_allocator(int64_t /*idle_bytes*/) override {
    return [this](void* callers_stream, int64_t bytes) -> std::shared_ptr<std::byte> {
      if (bytes > free_memory()) return nullptr;
      return {static_cast<std::byte*>(allocate(bytes)), [this, &user = stream(callers_stream)](std::byte* memory) {
                user.synchronize();
                deallocate(memory);
              }};
    };
  }

  [[nodiscard]] bool reaches(Device& other) override {
    if (&other == this) return true;
    if (!settings_.peer_access || !settings_.checks_peer_copies) return settings_.peer_access;
    if (!peers_.contains(&other)) peers_.emplace(&other, peer_copies_arrive(other, *this));
    return peers_.at(&other);
  }

  Stream& stream(void* callers_stream) {
    if (callers_stream == nullptr) return *default_stream_;
    auto& stream = dynamic_cast<ShuffledStream&>(*static_cast<Stream*>(callers_stream));
    if (stream.device() != index_) throw ForeignStream("the handle's stream belongs to another device");
    return stream;
  }

 private:
  ShuffledMachine& machine_;
  int index_;
  ShuffledSettings settings_;
  std::map<const Device*, bool> peers_;
  std::unique_ptr<Stream> default_stream_;
};

ShuffledBackend::ShuffledBackend(int device_count, std::uint64_t seed, const ShuffledSettings& settings)
    : machine_(std::make_unique<ShuffledMachine>(seed, settings)) {
  for (int i = 0; i < device_count; ++i) devices_.push_back(std::make_unique<ShuffledDevice>(*machine_, i));
}

ShuffledBackend::~ShuffledBackend() = default;

int ShuffledBackend::device_count() const { return static_cast<int>(devices_.size()); }
Device& ShuffledBackend::device(int physical) {
  started_.insert(physical);
  return *devices_.at(physical);
}
Stream& ShuffledBackend::default_stream(int physical) { return devices_.at(physical)->stream(nullptr); }

Location ShuffledBackend::locate(const void* memory) const {
  const Allocation* const allocation = machine_->find(memory);
  if (on_device(allocation)) return {MemoryKind::device, allocation->device};
  return {allocation == nullptr ? MemoryKind::pageable : MemoryKind::pinned};
}

void ShuffledBackend::launch(Stream& stream, std::span<const std::byte> memory, std::function<void()> work,
                             std::function<bool()> can_start) {
  const Input<std::byte> view{memory.data(), std::ssize(memory), 1, std::ssize(memory)};
  dynamic_cast<ShuffledStream&>(stream).lane().launch({view}, std::move(work), std::move(can_start));
}

Faults& ShuffledBackend::faults() { return machine_->faults; }
const std::vector<std::string>& ShuffledBackend::violations() const { return machine_->violations; }
bool ShuffledBackend::idle() const { return machine_->idle(); }
int64_t ShuffledBackend::live_allocations(int physical) const { return machine_->live_allocations(physical); }
int64_t ShuffledBackend::peak_bytes(int physical) const { return machine_->peak_bytes(physical); }
int64_t ShuffledBackend::copied_bytes() const { return machine_->copied_bytes; }
int64_t ShuffledBackend::bytes_to_or_from_host() const { return machine_->bytes_to_or_from_host; }

}  // namespace getrf::testing
