#pragma once

#include "ranks/communicator.hpp"
#include "runtime/handle.hpp"

namespace getrf::ranks {

/// An attempt, with what only libgetrf sees of it.
struct Job : Attempt {
  Job(const Transport& transport, const Task& task) : communicator(transport), task(task) {}

  /// For the rest of this rank's work.
  void turn_to_cpu() {
    offloads = false;
    handle.settings.backend = GETRF_BACKEND_HOST;
    handle.settings.backend_override = nullptr;
    handle.settings.devices = {};
  }

  Communicator communicator;
  Task task;
  getrf_handle handle{};  ///< with this rank's device, and a panel width that all ranks share
  bool offloads = false;
};

/// Attempt::run: factors, solves or both, and sets the job's pivots and info. Part of a run_together.
template <class T>
void work_on_columns(Job& job, const Operands& operands);

}  // namespace getrf::ranks
