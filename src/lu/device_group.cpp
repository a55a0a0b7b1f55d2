#include "lu/device_group.hpp"

#include <algorithm>
#include <exception>

#include "backend/error.hpp"

namespace getrf::lu {

HostCopyStream::HostCopyStream(Device& device) : stream(device.make_stream(Priority::normal)) {
  for (auto& event : slot_copied) event = device.make_event(Timing::off);
}

DeviceStreams::DeviceStreams(Device& device)
    : device(device),
      panel(device.make_stream(Priority::high)),
      update(device.make_stream(Priority::normal)),
      transfer(device.make_stream(Priority::high)),
      panel_ready{device.make_event(Timing::off), device.make_event(Timing::off)},
      updated{device.make_event(Timing::off), device.make_event(Timing::off)},
      marker(device.make_event(Timing::off)) {}

void DeviceStreams::order(Stream& earlier, Stream& later) const {
  earlier.record(*marker);
  later.wait(*marker);
}

DeviceGroup::DeviceGroup(Backend& backend, std::span<Device* const> devices) : backend_(backend) {
  members_.reserve(devices.size());
  for (Device* device : devices) members_.emplace_back(*device);
}

bool DeviceGroup::consists_of(std::span<Device* const> devices) const {
  return std::ranges::equal(members_, devices, {}, [](const DeviceStreams& member) { return &member.device; });
}

bool DeviceGroup::has_peer_access() {
  for (DeviceStreams& to : members_) {
    for (DeviceStreams& from : members_) {
      if (&to != &from && !to.device.reaches(from.device)) return false;
    }
  }
  return true;
}

void DeviceGroup::start_after(void* callers_stream) {
  for (DeviceStreams& member : members_) {
    member.device.record_on(&member.device == &members_.front().device ? callers_stream : nullptr, *member.marker);
    for (Stream* stream : member.streams()) stream->wait(*member.marker);
  }
}

void DeviceGroup::finish_before(void* callers_stream) {
  DeviceStreams& first = members_.front();
  for (Stream* stream : first.streams()) {
    stream->record(*first.marker);
    first.device.wait_on(callers_stream, *first.marker);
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
  for (DeviceStreams& member : members_) {
    for (Stream* stream : member.streams()) wait_for(*stream);
    if (member.host_copy) wait_for(*member.host_copy->stream);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace getrf::lu
