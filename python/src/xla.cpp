// JAX's custom calls. XLA's buffers are row-major, so each matrix comes transposed.
#include "arrays.hpp"
#include "xla_abi.hpp"

namespace getrf::python::xla {
namespace {

Stack stack(const Buffer& buffer) {
  const int64_t* const sides = buffer.shape + buffer.rank - 2;
  return {buffer.data, std::accumulate(buffer.shape, sides, int64_t{1}, std::multiplies()), narrow(sides[1]),
          narrow(sides[0])};
}

/// The call's stream, and memory from XLA's allocator, which reuses it in that stream's order.
class DeviceCall {
 public:
  explicit DeviceCall(const CallFrame& frame) : frame_(frame) {}
  DeviceCall(const DeviceCall&) = delete;
  DeviceCall& operator=(const DeviceCall&) = delete;
  ~DeviceCall() {
    for (Deallocation& memory : taken_) succeeded(frame_.api->deallocate(&memory));
  }

  void* stream() {
    StreamQuery query{.context = frame_.context};
    if (!succeeded(frame_.api->get_stream(&query))) throw std::runtime_error("XLA gives no stream");
    return query.stream;
  }

  void* allocate(size_t bytes) {
    Allocation allocation{.context = frame_.context, .bytes = bytes};
    taken_.reserve(taken_.size() + 1);
    if (!succeeded(frame_.api->allocate(&allocation))) return nullptr;
    taken_.push_back({.context = frame_.context, .bytes = bytes, .data = allocation.data});
    return allocation.data;
  }

 private:
  bool succeeded(Error* error) const {
    ErrorDisposal disposal{.error = error};
    if (error != nullptr) frame_.api->destroy_error(&disposal);
    return error == nullptr;
  }

  const CallFrame& frame_;
  std::vector<Deallocation> taken_;
};

/// factor: (A) -> (factors in A's buffer, pivots, info). The others take (factors, pivots), and solve a B whose buffer
/// its result has. A band comes with the attribute kl.
void run(const CallFrame& frame, bool on_device, Task task, char trans, Form form) {
  const auto* const out = frame.results.items;
  const auto* const factors = task == Task::factor ? out : frame.arguments.items;
  constexpr std::array types{f32, f64, c64, c128};
  const auto precision = static_cast<int>(std::ranges::find(types, factors[0]->type) - types.begin());
  StackCall call{task, precision, stack(*factors[0]), task != Task::factor, trans, static_cast<Int*>(factors[1]->data)};
  if (task == Task::factor) call.info = static_cast<Int*>(out[2]->data);
  if (task == Task::solve || task == Task::invert) call.x = stack(*out[0]);
  if (task == Task::determinants) call.values = out[0]->data;
  if (frame.attributes.count > 0) call.kl = *static_cast<const int64_t*>(frame.attributes.items[0]->value);
  call.form = form;
  if (form != Form::value) call.scales = out[1]->data;
  DeviceCall device(frame);
  if (on_device) {
    call.stream = device.stream();
    call.allocate = [&](size_t bytes) { return device.allocate(bytes); };
    call.allocator_waits = true;  // XLA tries again for 10 s
  }
  int64_t member = 0;
  check(getrf_private_run_stack(&call, &member));
}

template <bool on_device, Task task, char trans, Form form>
Error* handle(CallFrame* frame) {
  if (const Extension* question = frame->header.extension; question && question->type == metadata_extension) {
    question->metadata->version = {{sizeof(Version)}, major_version, minor_version};
    question->metadata->traits = 0;
    return nullptr;
  }
  try {
    run(*frame, on_device, task, trans, form);
    return nullptr;
  } catch (const std::exception& failure) {
    NewError error{.message = failure.what()};
    return frame->api->create_error(&error);
  }
}

template <Task task, char trans = 'N', Form form = Form::value>
nb::tuple target(const char* name) {
  return nb::make_tuple(name, nb::capsule(reinterpret_cast<void*>(handle<false, task, trans, form>)),
                        nb::capsule(reinterpret_cast<void*>(handle<true, task, trans, form>)));
}

}  // namespace
}  // namespace getrf::python::xla

nanobind::tuple getrf::python::xla_targets() {
  using xla::target;
  return nb::make_tuple(target<Task::factor>("getrf_factor"), target<Task::solve>("getrf_substitute_N"),
                        target<Task::solve, 'T'>("getrf_substitute_T"), target<Task::invert>("getrf_invert"),
                        target<Task::determinants>("getrf_det"),
                        target<Task::determinants, 'N', Form::logarithm>("getrf_slogdet"),
                        target<Task::determinants, 'N', Form::split>("getrf_split_det"));
}
