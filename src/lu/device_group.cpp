#include "lu/device_group.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "backend/error.hpp"

namespace getrf::lu {
namespace {

std::array<std::unique_ptr<Event>, 2> make_event_pair(Device& device) {
  return {device.make_event(Timing::off), device.make_event(Timing::off)};
}

void keep_at_most(int64_t bytes, std::vector<Buffer*> buffers) {
  std::ranges::sort(buffers, {}, &Buffer::size);
  for (Buffer* buffer : buffers) {
    bytes -= buffer->size();
    if (bytes < 0) buffer->release();
  }
}

}  // namespace

HostCopyStream::HostCopyStream(Device& device) : stream(device.make_stream(Priority::normal)) {
  for (auto& event : slot_copied) event = device.make_event(Timing::off);
}

DeviceStreams::DeviceStreams(Device& device)
    : device(device),
      panel(device.make_stream(Priority::high)),
      update(device.make_stream(Priority::normal)),
      transfer(device.make_stream(Priority::high)),
      panel_ready(make_event_pair(device)),
      updated(make_event_pair(device)),
      marker(device.make_event(Timing::off)),
      workspace(Buffer::on(device)),
      matrix(Buffer::on(device)) {}

void DeviceStreams::order(Stream& earlier, Stream& later) const {
  earlier.record(*marker);
  later.wait(*marker);
}

DeviceGroup::DeviceGroup(Backend& backend, std::vector<int> physical_devices)
    : backend_(backend),
      physical_devices_(std::move(physical_devices)),
      results(Buffer::pinned(backend)),
      cpu_panel(Buffer::pinned(backend)),
      relay(Buffer::pinned(backend)),
      ring(Buffer::pinned(backend)),
      trace(backend) {
  workers_.reserve(physical_devices_.size());
  for (const int physical : physical_devices_) workers_.emplace_back(backend.device(physical));
}

void DeviceGroup::start_after(void* callers_stream) {
  for (DeviceStreams& worker : workers_) {
    worker.device.record_on(&worker.device == &workers_.front().device ? callers_stream : nullptr, *worker.marker);
    for (Stream* stream : worker.streams()) stream->wait(*worker.marker);
  }
}

void DeviceGroup::synchronize() {
  std::exception_ptr failure;
  const auto wait_for = [&](Stream& stream) {
    try {
      stream.synchronize();
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  };
  for (DeviceStreams& worker : workers_) {
    for (Stream* stream : worker.streams()) wait_for(*stream);
    if (worker.host_copy) wait_for(*worker.host_copy->stream);
  }
  if (failure) std::rethrow_exception(failure);
}

void DeviceGroup::trim(int64_t device_bytes, int64_t pinned_bytes) {
  for (DeviceStreams& worker : workers_) keep_at_most(device_bytes, {&worker.workspace, &worker.matrix});
  keep_at_most(pinned_bytes, {&results, &cpu_panel, &relay, &ring});
}

}  // namespace getrf::lu
