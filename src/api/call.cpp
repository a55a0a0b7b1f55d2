#include "api/call.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>

namespace getrf::api {

int Call::ngpu(int64_t value, Memory memory) {
  check(value >= 1 && value <= GETRF_MAX_DEVICES, "ngpu", "is not between 1 and 16");
  const int limit = value == 1 ? 1 : runtime::Devices(settings(), memory).limit();
  if (value > limit) throw BadArgument(position_, "ngpu", "is above the number of devices, " + std::to_string(limit));
  return static_cast<int>(value);
}

Op Call::trans(char letter) {
  const size_t index = std::string_view("NnTtCc").find(letter);
  check(index != std::string_view::npos, "trans", "is not N, T or C");
  return std::array{Op::none, Op::transpose, Op::conjugate_transpose}[index / 2];
}

lu::Norm Call::norm(char letter) {
  const bool by_rows = letter == 'I' || letter == 'i';
  check(by_rows || letter == '1' || letter == 'O' || letter == 'o', "norm", "is not 1, O or I");
  return by_rows ? lu::Norm::infinity : lu::Norm::one;
}

void Call::host_matrix(const MatrixArgument& matrix, const void* data) {
  ++position_;
  if (!matrix.empty()) check_on_host(matrix.name, data, matrix.element.alignment);
  leading_dimension(matrix);
}

void Call::device_matrix(const MatrixArgument& matrix, const void* data) {
  ++position_;
  has_device_output = has_device_output || matrix.is_output;
  if (!matrix.empty()) check_and_place(matrix.name, data, matrix.element.alignment);
  leading_dimension(matrix);
}

std::vector<View<std::byte>> Call::distributed_matrix(const MatrixArgument& matrix, const lu::BlockCyclic& layout,
                                                      const void* parts) {
  ++position_;
  has_device_output = has_device_output || matrix.is_output;
  std::vector<std::byte*> pointers(matrix.empty() ? 0 : layout.owners);
  if (!matrix.empty()) {
    placement = runtime::Devices(settings(), Memory::device).first(layout.owners);
    check_on_host(matrix.name, parts, alignof(void*));
    // The array's own type is not known here, so its pointers are copied rather than read through another.
    std::memcpy(pointers.data(), parts, pointers.size() * sizeof(void*));
    for (int i = 0; i < layout.owners && layout.count_before(i, matrix.n) > 0; ++i) {
      const std::string name = std::string(matrix.name) + '[' + std::to_string(i) + ']';
      check_pointer(name, pointers[i], matrix.element.alignment);
      check_on_device(name, placement.backend->locate(pointers[i]), placement.devices[i]);
    }
  }
  leading_dimension(matrix);

  std::vector<View<std::byte>> views;
  for (int i = 0; i < std::ssize(pointers); ++i)
    views.push_back(matrix.bytes(pointers[i]).columns({0, layout.count_before(i, matrix.n)}));
  return views;
}

lu::Ipiv Call::pivots(const getrf_int_t* ipiv, int64_t count) {
  ++position_;
  lu::Ipiv pivots{const_cast<getrf_int_t*>(ipiv), sizeof(getrf_int_t)};
  if (count == 0) return pivots;
  check_pointer("ipiv", ipiv, alignof(getrf_int_t));
  const Location location = placement.backend->locate(ipiv);
  if (location.kind != MemoryKind::device) return pivots;
  place_by(ipiv);
  const auto holder = std::ranges::find(placement.devices, location.device);
  require(holder != placement.devices.end(), position_, "ipiv", "lies on a device that takes no part in the call");
  pivots.device = static_cast<int>(holder - placement.devices.begin());
  return pivots;
}

lu::Ipiv Call::pivots(Memory memory, const getrf_int_t* ipiv, int64_t count) {
  if (memory == Memory::device) return pivots(ipiv, count);
  host_array("ipiv", ipiv, count);
  return {const_cast<getrf_int_t*>(ipiv), sizeof(getrf_int_t)};
}

void Call::check_pointer(std::string_view name, const void* data, int64_t alignment) const {
  require(data != nullptr, position_, name, "is null");
  require(reinterpret_cast<uintptr_t>(data) % alignment == 0, position_, name, "is not aligned for its type");
}

void Call::check_on_host(std::string_view name, const void* data, int64_t alignment) {
  check_pointer(name, data, alignment);
  const MemoryKind kind = runtime::known_kind(settings(), data);
  require(kind != MemoryKind::device, position_, name, "is device memory, but must be host memory");
  if (kind == MemoryKind::pinned || kind == MemoryKind::managed) streams_reach_operands = true;
}

void Call::check_on_device(std::string_view name, Location location, int physical, bool may_be_pinned) {
  if (location.kind == MemoryKind::pageable || (location.kind == MemoryKind::pinned && !may_be_pinned)) {
    require(placement.backend->device(physical).properties().reads_pageable, position_, name,
            "is host memory, but must be device memory");
    placement_is_open_ = false;  // another device may not read it
  } else if (location.kind == MemoryKind::device && location.device != physical) {
    throw BadArgument(position_, name,
                      "lies on device " + std::to_string(location.device) + ", not " + std::to_string(physical));
  }
}

void Call::check_and_place(std::string_view name, const void* data, int64_t alignment, bool may_be_pinned) {
  check_pointer(name, data, alignment);
  const Location location = place_by(data);
  check_on_device(name, location, placement.devices.front(), may_be_pinned);
}

Location Call::place_by(const void* data) {
  const bool is_placed = placement.backend != nullptr;
  Backend& backend = is_placed ? *placement.backend : runtime::Devices(settings(), Memory::device).backend();
  const Location location = backend.locate(data);
  if (is_placed && !placement_is_open_) return location;
  const bool owner_decides = location.kind == MemoryKind::device && !handle().stream_fixes_device;
  if (owner_decides || !is_placed)
    placement = {&backend, {owner_decides ? location.device : backend.device_of_stream(handle().stream)}};
  placement_is_open_ = !owner_decides && !handle().stream_fixes_device;
  return location;
}

void Call::leading_dimension(const MatrixArgument& matrix) {
  ++position_;
  const char* fault = nullptr;
  if (matrix.ld < std::max<int64_t>(1, matrix.m)) {
    fault =
        matrix.by_rows ? "is less than 1 or than the number of columns" : "is less than 1 or than the number of rows";
  } else if (!matrix.empty() && matrix.ld > most_bytes / matrix.element.size / matrix.n) {
    fault = "makes the matrix larger than any memory";
  }
  if (fault != nullptr) throw BadArgument(position_, "the leading dimension of " + std::string(matrix.name), fault);
}

bool is_device_memory(const void* memory) {
  try {
    return runtime::known_kind(runtime::active_handle().settings, memory) == MemoryKind::device;
  } catch (const std::exception&) {
    return false;  // the call has met this failure already, and reports it
  }
}

}  // namespace getrf::api
