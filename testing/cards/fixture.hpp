#pragma once

#include <cuda_runtime_api.h>
#include <getrf/getrf.h>
#include <gmock/gmock.h>

#include <vector>

#include "runtime/handle.hpp"
#include "runtime/log.hpp"
#include "testing/cards/stand_in/stand_in.hpp"
#include "testing/support/precision.hpp"

namespace getrf::cards {

using runtime::last_path;
using runtime::Route;
using testing::Address;
using ::testing::ElementsAre;
using testing::Int;

/// A test starts with no contexts, and with a handle in use that has the default settings but never falls back to the
/// CPU. It fails if any of its calls broke a rule, or left an error for the program to find.
class Cards : public ::testing::Test {
 protected:
  Cards() { start(); }
  ~Cards() override { finish(); }

  /// As if another test began.
  void restart() {
    finish();
    start();
  }

  [[nodiscard]] runtime::Settings& settings() const { return handle->settings; }

  getrf_handle_t handle = nullptr;

 private:
  void start();
  void finish();
};

/// Throws unless a call of the test's own has succeeded.
void must_succeed(cudaError_t status);

int current_card();

// What these make lasts until the test ends. A card other than the current one is used through its primary context.
Address device_memory(int card, size_t bytes);
Address managed_memory(int card, size_t bytes);
Address pinned_memory(size_t bytes);
cudaStream_t stream_on(int card);

/// The cards that have run kernels since the last time that this was asked.
std::vector<int> working_cards();

}  // namespace getrf::cards
