#include "testing/mpi/tester.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <iostream>

#include "testing/mpi/trial.hpp"
#include "testing/testers/generate.hpp"
#include "testing/testers/machine.hpp"
#include "testing/testers/matrix_market.hpp"

namespace getrf::testers {
namespace {

constexpr int could_not_run = 2;

/// Through the environment, since the testers' handle would take --nb for the panel width too.
void apply(const Options& options, const World& world) {
  if (options.device != 0 || options.ngpu != 1 || options.cusolver || options.pinned || options.breakdown) {
    throw std::invalid_argument("this tester has no --dev, --ngpu, --cusolver, --pinned or --breakdown");
  }
  if (world.size % options.grid_rows != 0) {
    throw std::invalid_argument(fmt::format("-p {} does not divide {} ranks", options.grid_rows, world.size));
  }
  const auto set = [](const char* name, const char* value) {
    if (setenv(name, value, 1) != 0) throw std::bad_alloc();
  };
  if (options.verbose) set("GETRF_LOG", "1");
  if (options.math) set("GETRF_MATH", std::ranges::find(maths, options.math, &Named<getrf_math>::value)->name.data());
  if (options.panel)
    set("GETRF_PANEL", std::ranges::find(panels, options.panel, &Named<getrf_panel>::value)->name.data());
}

void describe_run(char precision, const Options& options, const Machine& machine, const Table& table) {
  const World world;
  const bool solves = options.job == Job::gesv;
  for (const auto& line : machine.describe()) table.comment(line);
  table.comment(fmt::format("grid: {} x {} ranks, of which the lines above describe the first{}", options.grid_rows,
                            world.size / options.grid_rows,
                            machine.has_gpu() ? fmt::format("; GPUs on its node: {}", getrf_get_device_count()) : ""));
  table.comment(fmt::format("routine: {3}p{0}{4}; CPU: ScaLAPACK's p{0}{4}; blocks: {1}{2}", precision,
                            options.nb > 0 ? std::to_string(options.nb) : "as getrf_get_Xgetrf_nb suggests",
                            options.files.empty() ? "; matrix: " + options.matrix_name : "", solves ? "" : "getrf_",
                            solves ? "gesv" : "getrf"));
  table.comment(fmt::format("time: the slowest rank's wall clock for one {} call on {}",
                            options.warm_up ? "warm" : "unwarmed",
                            options.on_device ? "device memory" : "pageable memory, copies included"));
  if (!options.ignored.empty()) table.comment("without effect here:" + options.ignored);
}

/// Everything that can be refused before the first row. It does not communicate.
template <class T>
struct Setup {
  Setup(char precision, Job job, int argc, const char* const* argv, const World& world)
      : options(parse_options(Interface::mpi, argc, argv, job)) {
    if (!options) return;
    apply(*options, world);
    // Each rank's part of a square matrix has another shape.
    Options for_a_part = *options;
    for_a_part.job = Job::getrf;
    // The machine starts its first device, which should be the rank's own.
    const char* const local_rank = std::getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    for_a_part.device = static_cast<int>(to_integer(local_rank != nullptr ? local_rank : "").value_or(world.rank) %
                                         require(getrf_get_device_count(), "getrf_get_device_count"));
    options->device = for_a_part.device;
    const Machine machine(for_a_part);
    const auto check_size = [&](Size size) {
      if (job == Job::gesv && size.m != size.n)
        throw std::runtime_error(fmt::format("a solver needs a square matrix, not {} x {}", size.m, size.n));
      const Size part{size.m, ceil_div(narrow(size.n), world.size)};
      try {
        machine.check_size(part, sizeof(T));
      } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("as its part of {} x {}, {}", size.m, size.n, error.what()));
      }
    };
    std::ranges::for_each(options->sizes, check_size);
    for (const auto& path : options->files) files.emplace_back(path, check_size);
    if (world.rank == 0) describe_run(precision, *options, machine, table.emplace(*options, machine.has_gpu()));
  }

  std::optional<Options> options;  ///< empty after --help
  std::vector<MatrixFile<T>> files;
  std::optional<Table> table;
};

template <class T>
bool run_all(const Options& options, const std::vector<MatrixFile<T>>& files, Table* table) {
  const ProcessGrid grid(options.grid_rows, World().size / options.grid_rows);
  if (table != nullptr) table->start();
  bool all_ok = true;
  for (const Size size : options.sizes) {
    all_ok &= run_grid_trial(options, grid, generate<T>(options.matrix, size), table);
  }
  for (const MatrixFile<T>& file : files) {
    if (table != nullptr) table->comment(file.comment);
    all_ok &= run_grid_trial(options, grid, file.source, table);
  }
  return all_ok;
}

template <class T>
int set_up_and_run(char precision, Job job, int argc, const char* const* argv) {
  const World world;
  if (world.rank != 0) std::cout.setstate(std::ios::failbit);  // one --help is enough
  std::optional<Setup<T>> setup;
  std::string refusal;
  try {
    setup.emplace(precision, job, argc, argv, world);
  } catch (const std::exception& error) {
    refusal = error.what();
  }
  int first_to_refuse = setup ? world.size : world.rank;
  require_mpi(MPI_Allreduce(MPI_IN_PLACE, &first_to_refuse, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD));
  if (first_to_refuse == world.rank) std::cerr << fmt::format("error: rank {}: {}\n", world.rank, refusal);
  if (!setup || first_to_refuse < world.size) return could_not_run;
  if (!setup->options) return 0;
  return run_all(*setup->options, setup->files, setup->table ? &*setup->table : nullptr) ? 0 : 1;
}

}  // namespace

int run_mpi_tester(char precision, Job job, int argc, char** argv) {
  try {
    int provided = 0;
    require_mpi(MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided));
    const int status =
        with_precision(precision, [&]<class T>(T) { return set_up_and_run<T>(precision, job, argc, argv); });
    require_mpi(MPI_Finalize());
    return status;
  } catch (const std::exception& error) {
    // The other ranks may be waiting for this one.
    std::cerr << fmt::format("error: {}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, could_not_run);
    return could_not_run;
  }
}

}  // namespace getrf::testers
