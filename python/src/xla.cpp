// JAX's custom calls. XLA's buffers are row-major, so each matrix comes transposed. A result has its input's buffer.
#include "device.hpp"
#include "host.hpp"
#include "xla_abi.hpp"

namespace getrf::python::xla {
namespace {

Packed packed(const Buffer& buffer) {
  const Precision precision = buffer.type == f32   ? Precision::s
                              : buffer.type == f64 ? Precision::d
                              : buffer.type == c64 ? Precision::c
                                                   : Precision::z;
  const size_t axes = buffer.rank - 2;
  return {buffer.data, precision, product({buffer.shape, axes}), narrow(buffer.shape[axes + 1]),
          narrow(buffer.shape[axes])};
}

Int* integers(const Buffer* buffer) { return static_cast<Int*>(buffer->data); }

/// The call's stream, and memory from XLA's allocator, which reuses it in that stream's order.
class DeviceCall {
 public:
  explicit DeviceCall(const CallFrame& frame) : frame_(frame) { taken_.reserve(2); }
  DeviceCall(const DeviceCall&) = delete;
  DeviceCall& operator=(const DeviceCall&) = delete;
  ~DeviceCall() {
    for (Deallocation& memory : taken_) succeeded(frame_.api->deallocate(&memory));
  }

  device::Queue queue() {
    StreamQuery query{.context = frame_.context};
    if (!succeeded(frame_.api->get_stream(&query))) throw std::runtime_error("XLA gives no stream");
    return {query.stream, [this](size_t bytes, bool optional) { return allocate(bytes, optional); }};
  }

 private:
  bool succeeded(Error* error) const {
    ErrorDisposal disposal{.error = error};
    if (error != nullptr) frame_.api->destroy_error(&disposal);
    return error == nullptr;
  }

  void* allocate(size_t bytes, bool optional) {
    Allocation allocation{.context = frame_.context, .bytes = bytes};
    if (!succeeded(frame_.api->allocate(&allocation))) {
      if (optional) return nullptr;
      throw std::runtime_error("XLA has no room for a workspace of " + std::to_string(bytes) + " bytes");
    }
    taken_.push_back({.context = frame_.context, .bytes = bytes, .data = allocation.data});
    return allocation.data;
  }

  const CallFrame& frame_;
  std::vector<Deallocation> taken_;
};

/// (A) -> (factors, pivots, info)
template <bool on_device>
void factor(const CallFrame& frame) {
  const auto* const out = frame.results.items;
  if (!on_device) return host::factor(packed(*out[0]), integers(out[1]), integers(out[2]), nullptr);
  device::factor(DeviceCall(frame).queue(), packed(*out[0]), integers(out[1]), integers(out[2]), nullptr);
}

/// (factors, pivots, B) -> (X)
template <bool on_device, char trans>
void substitute(const CallFrame& frame) {
  const auto* const in = frame.arguments.items;
  const Packed x = packed(*frame.results.items[0]);
  if (!on_device) return host::substitute(trans, packed(*in[0]), integers(in[1]), x, nullptr);
  device::substitute(DeviceCall(frame).queue(), trans, packed(*in[0]), integers(in[1]), x);
}

template <void (*work)(const CallFrame&)>
Error* handle(CallFrame* frame) {
  if (const Extension* question = frame->header.extension; question && question->type == metadata_extension) {
    question->metadata->version = {{sizeof(Version)}, major_version, minor_version};
    question->metadata->traits = 0;
    return nullptr;
  }
  try {
    work(*frame);
    return nullptr;
  } catch (const std::exception& failure) {
    NewError error{.message = failure.what()};
    return frame->api->create_error(&error);
  }
}

}  // namespace

const Target targets[6] = {
    {"getrf_factor", "cpu", handle<factor<false>>},
    {"getrf_factor", "CUDA", handle<factor<true>>},
    {"getrf_substitute_N", "cpu", handle<substitute<false, 'N'>>},
    {"getrf_substitute_N", "CUDA", handle<substitute<true, 'N'>>},
    {"getrf_substitute_T", "cpu", handle<substitute<false, 'T'>>},
    {"getrf_substitute_T", "CUDA", handle<substitute<true, 'T'>>},
};

}  // namespace getrf::python::xla
