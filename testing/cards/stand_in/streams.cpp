// Streams, events and captures. All work is done at once, but the host is known to have waited only for some.
#include <algorithm>
#include <utility>

#include "machine.hpp"

namespace getrf::cards {
namespace {

int64_t count_of(const Progress& progress, cudaStream_t stream) {
  const auto entry = progress.find(stream);
  return entry != progress.end() ? entry->second : 0;
}

void join(Capture& capture, cudaStream_t stream) {
  require(stream != stream->context->default_stream, cudaErrorStreamCaptureUnsupported,
          "the legacy stream cannot be captured");
  stream->capture = &capture;
  stream->before_capture = stream->after;
  capture.streams.push_back(stream);
}

void wait_for(cudaStream_t stream) {
  require(stream->capture == nullptr, cudaErrorStreamCaptureUnsupported, "the host waits for a captured stream");
  wait_on_host(stream->after);
}

void wait_for(cudaEvent_t event) {
  require(live(event)->capture == nullptr, cudaErrorCapturedEvent, "the host waits for a captured event");
  wait_on_host(event->after);
}

}  // namespace

cudaStream_t resolve(cudaStream_t stream) {
  const bool is_default = stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
  return is_default ? current_context()->default_stream : live(stream);
}

void enqueue(cudaStream_t stream) { ++stream->after[stream]; }

void wait_on_host(const Progress& progress) {
  for (const auto& [stream, count] : progress) stream->awaited = std::max(stream->awaited, count);
}

void require_no_capture() {
  const auto forbids = [](const Capture& capture) { return capture.restricts_calls && !capture.ended; };
  require(
      this_thread().capture_mode == cudaStreamCaptureModeRelaxed || std::ranges::none_of(machine().captures, forbids),
      cudaErrorStreamCaptureUnsupported, "the call is not allowed during a capture");
}

bool is_idle() {
  return std::ranges::all_of(machine().streams, [](CUstream_st& stream) {
    return stream.awaited >= count_of(stream.capture != nullptr ? stream.before_capture : stream.after, &stream);
  });
}

}  // namespace getrf::cards

using namespace getrf::cards;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  return runtime_call(__func__, [&] {
    *lowest = 0;
    *highest = -5;
  });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return runtime_call(__func__, [&] {
    require(flags == cudaStreamNonBlocking, cudaErrorInvalidValue, "the stand-in lacks blocking streams");
    *stream = &machine().streams.emplace_back(CUstream_st{{current_context()}});
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto destroy = [&] { live(stream)->destroyed = true; };
  return runtime_call(__func__, destroy, Fails::afterwards);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto wait = [&] { wait_for(resolve(stream)); };
  return runtime_call(__func__, wait, Fails::afterwards);
}

cudaError_t cudaDeviceSynchronize() {
  const auto wait = [&] {
    const CUcontext context = current_context();
    for (CUstream_st& stream : machine().streams) {
      if (stream.context == context) wait_for(&stream);
    }
  };
  return runtime_call(__func__, wait, Fails::afterwards);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned /*flags*/) {
  return runtime_call(__func__, [&] {
    const cudaStream_t stream = resolve(handle);
    if (!live(event)->recorded) return;
    if (event->capture != nullptr) {
      require(!event->capture->ended, cudaErrorInvalidValue, "the event belongs to a capture that has ended");
      if (stream->capture == nullptr) join(*event->capture, stream);
    }
    require(stream->capture == event->capture, cudaErrorStreamCaptureIsolation,
            "a captured stream waits for an event outside its capture");
    for (const auto& [other, count] : event->after) stream->after[other] = std::max(stream->after[other], count);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtime_call(__func__, [&] {
    *event = &machine().events.emplace_back(CUevent_st{{current_context()}, (flags & cudaEventDisableTiming) == 0});
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const auto destroy = [&] { live(event)->destroyed = true; };
  return runtime_call(__func__, destroy, Fails::afterwards);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return runtime_call(__func__, [&] {
    const cudaStream_t stream = resolve(handle);
    require(live(event)->context == stream->context, cudaErrorInvalidResourceHandle,
            "the event and the stream belong to different contexts");
    event->recorded = true;
    event->after = stream->after;
    event->capture = stream->capture;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const auto wait = [&] { wait_for(event); };
  return runtime_call(__func__, wait, Fails::afterwards);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return runtime_call(__func__, [&] { wait_for(event); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return runtime_call(__func__, [&] {
    require(live(start)->context == live(end)->context, cudaErrorInvalidResourceHandle,
            "the events belong to different contexts");
    require(start->timed && start->recorded && end->timed && end->recorded, cudaErrorInvalidResourceHandle,
            "an event has no time");
    *milliseconds = 1;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  const auto exchange = [&] { std::swap(*mode, this_thread().capture_mode); };
  return runtime_call(__func__, exchange, Fails::alone);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return runtime_call(__func__, [&] {
    *status = resolve(stream)->capture != nullptr ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return runtime_call(__func__, [&] {
    const cudaStream_t stream = resolve(handle);
    require(stream->capture == nullptr, cudaErrorIllegalState, "the stream is being captured already");
    join(machine().captures.emplace_back(Capture{stream, mode != cudaStreamCaptureModeRelaxed}), stream);
  });
}

/// Makes no graph.
cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return runtime_call(__func__, [&] {
    const cudaStream_t origin = resolve(handle);
    Capture* const capture = origin->capture;
    require(capture != nullptr && capture->origin == origin, cudaErrorStreamCaptureUnmatched,
            "no capture began on this stream");
    const Progress end = origin->after;
    bool joined = true;
    for (const cudaStream_t stream : capture->streams) {
      const int64_t count = count_of(stream->after, stream);
      joined = joined && (count == count_of(stream->before_capture, stream) || count == count_of(end, stream));
      stream->after = stream->before_capture;
      stream->capture = nullptr;
    }
    capture->ended = true;
    *graph = nullptr;
    require(joined, cudaErrorStreamCaptureUnjoined, "a stream has not rejoined the one that began the capture");
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
