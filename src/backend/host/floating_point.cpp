#include "backend/host/floating_point.hpp"

#include <optional>
#include <utility>

#include "backend/host/blas_table.hpp"
#include "backend/host/threads.hpp"

namespace getrf::host {
namespace {

/// Null while the thread runs in its caller's environment.
constinit thread_local HeldEnvironment* callers_environment = nullptr;

/// What a thread of the BLAS's team had before the call. The calling thread has one too, to mark the team as held.
constinit thread_local std::optional<HeldEnvironment> before_the_call;

}  // namespace

InLibraryEnvironment::InLibraryEnvironment() {
  if (callers_environment != nullptr) return;
  callers_.hold();
  callers_environment = &callers_;
}

InLibraryEnvironment::~InLibraryEnvironment() {
  if (callers_environment != &callers_) return;
  callers_environment = nullptr;
  callers_.restore();
}

InCallersEnvironment::InCallersEnvironment() : callers_(std::exchange(callers_environment, nullptr)) {
  if (callers_ != nullptr) callers_->restore();
}

InCallersEnvironment::~InCallersEnvironment() {
  if (callers_ != nullptr) callers_->hold();
  callers_environment = callers_;
}

BlasThreadsWithoutTraps::BlasThreadsWithoutTraps(int64_t largest_size) {
  constexpr int64_t least_size_for_threads = 16;
  if (largest_size < least_size_for_threads || callers_environment == nullptr || !callers_environment->may_trap())
    return;
  if (before_the_call || thread_count(2) == 1) return;
  parallel_ = blas::table().openmp.parallel;
  if (parallel_ == nullptr) return;
  const InCallersEnvironment for_new_threads;
  parallel_([](void* /*data*/) { before_the_call.emplace().hold(); }, nullptr, 0, 0);
  if (before_the_call) before_the_call->restore();  // this thread was one of the team
}

BlasThreadsWithoutTraps::~BlasThreadsWithoutTraps() {
  if (parallel_ == nullptr) return;
  HeldEnvironment callers = *callers_environment;
  const InCallersEnvironment for_new_threads;
  before_the_call.reset();
  // A thread that the BLAS has started in the meantime gets what it would have inherited from the program.
  const auto restore = [](void* inherited) {
    std::exchange(before_the_call, std::nullopt).value_or(*static_cast<HeldEnvironment*>(inherited)).restore();
  };
  parallel_(restore, &callers, 0, 0);
}

}  // namespace getrf::host
