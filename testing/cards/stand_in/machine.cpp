#include "machine.hpp"

#include <algorithm>

namespace getrf::cards {
namespace {

CUcontext make_context(int card) {
  Machine& all = machine();
  CUctx_st& context = all.contexts.emplace_back(CUctx_st{card, ++all.last_id});
  context.default_stream = &all.streams.emplace_back(CUstream_st{{&context}});
  return &context;
}

}  // namespace

// Kernels are registered before main, and libgetrf may call after it.
Machine& machine() {
  static auto& all = *new Machine;
  return all;
}

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

void require(bool holds, cudaError_t error, const char* rule) {
  if (!holds) throw Refusal{error, rule};
}

cudaError_t run_call(const char* name, const std::function<void()>& body, Fails fails) {
  const std::scoped_lock lock(machine().mutex);
  const int64_t failing = conditions().failing_call;
  const int64_t number = record().calls++;
  const bool lasts = conditions().failure_lasts && fails != Fails::alone;
  const bool must_fail = failing >= 0 && (number == failing || (number > failing && lasts));
  if (number == failing) record().failed_call = name;
  try {
    if (!must_fail || fails == Fails::afterwards) body();
  } catch (const Refusal& refusal) {
    if (!refusal.broken_rule.empty()) record().broken_rules.push_back(name + (": " + refusal.broken_rule));
    return refusal.error;
  }
  if (must_fail) return static_cast<cudaError_t>(conditions().failure);
  ++record().successes[name];
  return cudaSuccess;
}

cudaError_t runtime_call(const char* name, const std::function<void()>& body, Fails fails) {
  const cudaError_t error = run_call(name, body, fails);
  if (error != cudaSuccess) this_thread().last_error = error;
  return error;
}

const Model& model_of(int card) {
  require(card >= 0 && card < std::ssize(models), cudaErrorInvalidDevice, "there is no such card");
  return models[card];
}

CUcontext primary_context(int card) {
  model_of(card);
  CUcontext& context = machine().primary[card];
  if (context == nullptr) context = make_context(card);
  return context;
}

CUcontext current_context() {
  ThreadState& thread = this_thread();
  if (thread.context == nullptr) thread.context = primary_context(thread.card);
  return live(thread.context);
}

Conditions& conditions() { return machine().conditions; }
Record& record() { return machine().record; }

void reset() {
  Machine& all = machine();
  while (!all.allocations.empty()) release(all.allocations.begin()->second);
  for (auto context = all.contexts.rbegin(); context != all.contexts.rend() && !context->destroyed; ++context) {
    *context = {context->card, context->id, true};
  }
  all.primary = {};
  all.streams.clear();
  all.events.clear();
  all.pools.clear();
  all.blas_handles.clear();
  all.captures.clear();
  all.conditions = {};
  all.record = {};
  this_thread() = {};
}

void enter_own_context(int card) { this_thread().context = make_context(card); }

bool has_context(int card) {
  return std::ranges::any_of(machine().contexts, [&](const CUctx_st& c) { return c.card == card && !c.destroyed; });
}

bool has_peer_access(int card, int peer) {
  const auto& primary = machine().primary;
  return primary.at(card) != nullptr && primary.at(card)->peers.contains(primary.at(peer));
}

std::vector<size_t> live_objects() {
  const Machine& all = machine();
  std::vector<size_t> sizes;
  for (const auto& [start, allocation] : all.allocations) sizes.push_back(allocation.bytes);
  const auto count = [](const auto& objects) { return std::ranges::count(objects, false, &Object::destroyed); };
  const auto default_streams = std::ranges::count(all.contexts, false, &CUctx_st::destroyed);
  sizes.insert(sizes.end(),
               count(all.streams) - default_streams + count(all.events) + count(all.pools) + count(all.blas_handles),
               0);
  return sizes;
}

}  // namespace getrf::cards
