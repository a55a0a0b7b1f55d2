#include "testing/cards/fixture.hpp"

#include <cuda.h>

#include <stdexcept>
#include <utility>

namespace getrf::cards {
namespace {

template <class Call>
void on_card(int card, Call call) {
  if (card == current_card()) return must_succeed(call());
  const int before = current_card();
  CUcontext context = nullptr;
  must_succeed(static_cast<cudaError_t>(cuCtxGetCurrent(&context)));
  must_succeed(cudaSetDevice(card));
  must_succeed(call());
  must_succeed(cudaSetDevice(before));
  if (context != nullptr) must_succeed(static_cast<cudaError_t>(cuCtxSetCurrent(context)));
}

}  // namespace

void Cards::start() {
  handle = new getrf_handle{};
  settings().backend = GETRF_BACKEND_CUDA;
  getrf_use(handle);
  EXPECT_EQ(getrf_get_device_count(), std::ssize(models)) << getrf_last_error();
  reset();
}

void Cards::finish() {
  conditions() = {};
  EXPECT_EQ(getrf_destroy(handle), 0);
  EXPECT_EQ(getrf_release(), 0);
  EXPECT_THAT(record().broken_rules, ElementsAre());
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  reset();
}

void must_succeed(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

int current_card() {
  int card = -1;
  must_succeed(cudaGetDevice(&card));
  return card;
}

Address device_memory(int card, size_t bytes) {
  void* memory = nullptr;
  on_card(card, [&] { return cudaMalloc(&memory, bytes); });
  return {memory};
}

Address managed_memory(int card, size_t bytes) {
  void* memory = nullptr;
  on_card(card, [&] { return cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal); });
  return {memory};
}

Address pinned_memory(size_t bytes) {
  void* memory = nullptr;
  must_succeed(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable));
  return {memory};
}

cudaStream_t stream_on(int card) {
  cudaStream_t stream = nullptr;
  on_card(card, [&] { return cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, 0); });
  return stream;
}

std::vector<int> working_cards() {
  std::vector<int> cards;
  for (int card = 0; card < std::ssize(models); ++card) {
    if (std::exchange(record().kernels[card], 0) > 0) cards.push_back(card);
  }
  return cards;
}

}  // namespace getrf::cards
