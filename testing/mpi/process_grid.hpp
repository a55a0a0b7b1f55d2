#pragma once

#include <mpi.h>

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "interfaces/scalapack/mpi/blacs.hpp"
#include "testing/testers/residuals.hpp"

extern "C" void Cblacs_gridmap(getrf_int_t* context, const getrf_int_t* ranks, getrf_int_t ld, getrf_int_t rows,
                               getrf_int_t columns);

namespace getrf::testers {

using mpi::Int;

inline void require_mpi(int code) {
  if (code != MPI_SUCCESS) throw std::runtime_error("an MPI call returned " + std::to_string(code));
}

/// The size of MPI_COMM_WORLD, and this process's rank in it.
struct World {
  World() {
    require_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    require_mpi(MPI_Comm_size(MPI_COMM_WORLD, &size));
  }
  int rank = 0;
  int size = 0;
};

/// A BLACS grid of the world's first processes. All processes make it; the other calls are for its members.
class ProcessGrid {
 public:
  ProcessGrid(int rows, int columns, const char* order = "R") {
    mpi::Cblacs_get(-1, 0, &context_);
    mpi::Cblacs_gridinit(&context_, order, rows, columns);
    require_mpi(MPI_Comm_split(MPI_COMM_WORLD, has_this_process() ? 0 : MPI_UNDEFINED, 0, &members_));
  }
  /// A grid of one for each process.
  explicit ProcessGrid(const World& world) {
    const Int rank = world.rank;
    mpi::Cblacs_get(-1, 0, &context_);
    Cblacs_gridmap(&context_, &rank, 1, 1, 1);
    require_mpi(MPI_Comm_dup(MPI_COMM_SELF, &members_));
  }
  ProcessGrid(const ProcessGrid&) = delete;
  ProcessGrid& operator=(const ProcessGrid&) = delete;
  ~ProcessGrid() {
    if (!has_this_process()) return;
    mpi::Cblacs_gridexit(context_);
    MPI_Comm_free(&members_);
  }

  [[nodiscard]] Int context() const { return context_; }
  [[nodiscard]] bool has_this_process() const { return context_ >= 0; }
  [[nodiscard]] mpi::Grid place() const { return mpi::Grid(context_); }

  void barrier() const { require_mpi(MPI_Barrier(members_)); }

  [[nodiscard]] Processes processes() const {
    Processes all{.add_up = [this](std::span<long double> values) {
      const auto count = static_cast<int>(values.size());
      require_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_LONG_DOUBLE, MPI_SUM, members_));
    }};
    require_mpi(MPI_Comm_rank(members_, &all.rank));
    require_mpi(MPI_Comm_size(members_, &all.count));
    return all;
  }

  /// Element by element.
  void combine(std::span<double> values, MPI_Op operation) const {
    const auto count = static_cast<int>(values.size());
    require_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_DOUBLE, operation, members_));
  }
  [[nodiscard]] double combined(double value, MPI_Op operation) const {
    combine(std::span(&value, 1), operation);
    return value;
  }
  [[nodiscard]] bool all(bool holds) const { return combined(holds ? 1 : 0, MPI_MIN) == 1; }
  [[nodiscard]] bool agree_on(double value) const { return all(combined(value, MPI_MAX) == value); }

 private:
  Int context_ = -1;
  MPI_Comm members_ = MPI_COMM_NULL;
};

}  // namespace getrf::testers
