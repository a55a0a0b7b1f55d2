#pragma once

#include <getrf/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testing/testers/matrix_kind.hpp"
#include "testing/testers/sizes.hpp"
#include "testing/testers/tester.hpp"
#include "testing/testers/text.hpp"
#include "testing/testers/verdict.hpp"

namespace getrf::testers {

/// The library's factorization under test.
enum class Routine : uint8_t { host, host_many, host_nopiv, gpu, gpu_nopiv, native, async, mgpu };

enum class Contender : uint8_t { library, cusolver };

inline constexpr auto panels = std::to_array<Named<getrf_panel>>(
    {{"auto", GETRF_PANEL_AUTO}, {"cpu", GETRF_PANEL_CPU}, {"gpu", GETRF_PANEL_GPU}, {"lapack", GETRF_PANEL_LAPACK}});

inline constexpr auto maths = std::to_array<Named<getrf_math>>(
    {{"auto", GETRF_MATH_AUTO}, {"native", GETRF_MATH_NATIVE}, {"integer", GETRF_MATH_INTEGER}});

/// A tester's command line.
struct Options {
  std::vector<std::string> words;  ///< the command line itself
  Job job = Job::getrf;
  Interface interface = Interface::host;
  Routine routine = Routine::host;

  std::vector<Size> sizes;  ///< empty if there are files
  std::vector<std::string> files;
  std::string matrix_name = "rand";
  MatrixKind matrix;
  int64_t nrhs = 0;
  int64_t batch = 300;  ///< the members, for Interface::batched
  int64_t kl = 32;      ///< the diagonals below and above the main one, for Job::gbsv
  int64_t ku = 32;

  Check check = Check::none;
  double tolerance = default_tolerance;
  bool determinant = false;
  bool checksum = false;

  int device = 0;
  int ngpu = 1;
  int grid_rows = 1;       ///< of MPI processes
  bool on_device = false;  ///< of their matrices
  int64_t nb = 0;          ///< 0 leaves it to the library
  int64_t align = 32;
  int64_t padding = 0;  ///< rows between the columns of every matrix, before alignment; only the soak sets it
  std::optional<getrf_panel> panel;
  std::optional<getrf_math> math;
  bool pinned = false;

  int iterations = 1;
  bool warm_up = true;
  bool lapack = false;
  bool cusolver = false;
  bool breakdown = false;
  bool verbose = false;
  bool diagnose = false;
  std::optional<Contender> first_call;  ///< only time this one's first call, for the process that started this one
  std::optional<std::string> csv;       ///< a path, or empty for standard output
  std::string ignored;                  ///< the flags that were given and have no effect

  [[nodiscard]] bool solves() const { return job != Job::getrf; }
  [[nodiscard]] bool refines() const { return job == Job::gesvx || job == Job::mixed; }
  [[nodiscard]] bool pivoting() const { return routine != Routine::host_nopiv && routine != Routine::gpu_nopiv; }
};

/// The names of the calls under test.
std::string describe_routine(char precision, const Options& options);

/// Nothing after --help, which it prints. Throws for a command line that makes no sense.
std::optional<Options> parse_options(Interface interface, int argc, const char* const* argv, Job job = Job::getrf);

}  // namespace getrf::testers
