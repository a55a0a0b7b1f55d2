#include "testing/benchmark/measure.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <numeric>
#include <thread>
#include <vector>

#include "lu/reproducible.hpp"
#include "lu/results.hpp"
#include "lu/solve/getrs.hpp"
#include "runtime/routes.hpp"
#include "testing/benchmark/cublas.hpp"
#include "testing/benchmark/device_matrix.hpp"
#include "testing/benchmark/partitions.hpp"
#include "testing/testers/cuda_support.hpp"
#include "testing/testers/cusolver_lu.hpp"
#include "testing/testers/library.hpp"
#include "testing/testers/measures.hpp"
#include "testing/testers/stopwatch.hpp"

namespace getrf::benchmark {
namespace {

using testers::Matrix;
using testers::narrow;
using testers::require;
using testers::Routines;
using testers::seconds_of;

/// A factorization of more flops than this takes seconds, so a smaller one does the warming up.
constexpr double long_run_flops = 4e13;
constexpr int64_t warm_up_size = 16384;

template <class T>
Vector probe(int64_t size) {
  const auto v = testers::gaussian_columns<testers::Wide<T>>(size, 1, testers::Seed::probe);
  return {v.begin(), v.end()};
}

/// The matrix of a case. One on the host has a twin on the device, where it is made and checked.
template <class T>
class Operands {
 public:
  Operands(const Case& c, int64_t parts, int64_t nb)
      : device_{.count = parts, .nb = nb, .m = c.m, .n = c.n, .ld = c.lda} {
    for (int64_t part = 0; part < parts; ++part) {
      const int64_t columns =
          require(getrf_local_columns(narrow(parts), narrow(c.n), narrow(nb), narrow(part)), "getrf_local_columns");
      owned_.push_back(testers::cuda_array<T>(c.lda * columns));
      device_.parts[part] = static_cast<T*>(owned_.back().get());
    }
    if (!c.on_host()) return;
    owned_.push_back(testers::host_memory(c.lda * c.n * sizeof(T), c.variant == Variant::pinned));
    host_ = {static_cast<T*>(owned_.back().get()), c.m, c.n, c.lda};
  }

  [[nodiscard]] T* const* parts() const { return device_.parts; }
  [[nodiscard]] Matrix<T> on_device() const { return {device_.parts[0], device_.m, device_.n, device_.ld}; }
  [[nodiscard]] Matrix<T> on_host() const { return host_; }
  [[nodiscard]] Vector times(Operand operand, const Vector& x) const { return multiply(operand, device_, x); }

  void refill() const {
    fill_random(device_);
    if (host_.data != nullptr) testers::cuda_copy(on_device(), host_);
  }

  [[nodiscard]] double residual(const std::vector<int64_t>& pivots) const {
    if (host_.data != nullptr) testers::cuda_copy(host_, on_device());
    const auto order = testers::row_order(pivots, device_.m);
    if (!order) return std::numeric_limits<double>::quiet_NaN();
    const Vector v = probe<T>(device_.n);
    const double error =
        testers::probe_error(*order, times(Operand::original, v), times(Operand::lower, times(Operand::upper, v)));
    return error / (static_cast<double>(device_.n) * testers::unit_roundoff<T>);
  }

 private:
  DeviceMatrix<T> device_;
  Matrix<T> host_;
  std::vector<testers::Memory> owned_;
};

/// Gives the median time of factor(), each time on a fresh matrix. The first run only warms up, unless all is warm.
template <class T, class Factor>
Measurement repeat(const Operands<T>& operands, const Budget& budget, bool warm, const Factor& factor) {
  if (!warm) {
    operands.refill();
    factor();
  }
  std::vector<double> times;
  double spent = 0;
  while (times.empty() || (spent < budget.seconds && std::ssize(times) < budget.repetitions)) {
    spent += seconds_of([&] { operands.refill(); });
    times.push_back(seconds_of(factor));
    spent += times.back();
  }
  std::ranges::sort(times);
  return {.seconds = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2, .repetitions = std::ssize(times)};
}

/// The card lowers its clock for a while after a heavy load, which must not be charged to the next measurement.
void let_the_card_rest() { std::this_thread::sleep_for(std::chrono::milliseconds(200)); }

Budget factoring_budget(const Case& c, const Budget& budget) { return c.nrhs > 0 ? Budget{.repetitions = 1} : budget; }

/// Times solve(B), for the factors in `a`.
template <class T, class Solve>
Measurement repeat_solve(const Case& c, const Operands<T>& a, const Budget& budget, const Solve& solve) {
  // B starts further down in the columns of the random matrix, or X would be a part of the identity.
  constexpr int64_t skipped = 32;
  const Operands<T> b({.m = skipped + c.n, .n = c.nrhs, .lda = skipped + c.lda}, 1, c.nrhs);
  let_the_card_rest();
  Measurement result = repeat(b, budget, false, [&] {
    solve(View<T>{&b.on_device()(skipped, 0), c.n, c.nrhs, b.on_device().ld});
  });
  const auto combined = [&](Operand operand) {
    const Vector sum = b.times(operand, probe<T>(c.nrhs));
    return Vector(sum.begin() + skipped, sum.end());
  };
  const Vector x = combined(Operand::held);
  Vector ax = a.times(c.transposed ? Operand::transposed : Operand::original, x);
  const auto n = static_cast<double>(c.n);
  const double norm_of_a = n / std::sqrt(3);  // of real parts that are uniform in (0, 1)
  const double error = normwise_error(testers::Norm::two, norm_of_a, x, ax, combined(Operand::original)) / n;
  result.residual = error / testers::limit_of_solution(testers::unit_roundoff<T>, c.n);
  return result;
}

testers::Handle configure(const Case& c) {
  auto handle = testers::use_new_handle();
  const std::vector<getrf_int_t> card(c.devices, 0);
  require(getrf_set_backend(handle.get(), GETRF_BACKEND_CUDA), "getrf_set_backend");
  require(getrf_set_devices(handle.get(), narrow(c.devices), card.data()), "getrf_set_devices");
  const bool has_block_columns = c.variant == Variant::mgpu || c.variant == Variant::partitions;
  if (c.nb > 0 && !has_block_columns) require(getrf_set_nb(handle.get(), narrow(c.nb)), "getrf_set_nb");
  require(getrf_set_math(handle.get(), c.math), "getrf_set_math");
  require(getrf_set_reproducible(handle.get(), c.variant == Variant::reproducible ? 1 : 0), "getrf_set_reproducible");
  if (c.variant == Variant::cpu_panels) require(getrf_set_panel(handle.get(), GETRF_PANEL_CPU), "getrf_set_panel");
  if (c.variant == Variant::lapack_panels)
    require(getrf_set_panel(handle.get(), GETRF_PANEL_LAPACK), "getrf_set_panel");
  if (c.variant == Variant::gpu_panels || c.variant == Variant::portable_leaf) {
    require(getrf_set_panel(handle.get(), GETRF_PANEL_GPU), "getrf_set_panel");
  }
  if (c.variant == Variant::portable_leaf) handle->settings.switches.leaf = LeafKind::portable;
  return handle;
}

template <class T>
Measurement run_library(const Case& c, const Budget& budget, bool warm) {
  const getrf_int_t m = narrow(c.m);
  const getrf_int_t n = narrow(c.n);
  const getrf_int_t lda = narrow(c.lda);
  const getrf_int_t nb = c.nb > 0 ? narrow(c.nb) : Routines<T>::suggested_nb(m, n);
  const Operands<T> operands(c, c.on_host() ? 1 : c.devices, nb);
  std::vector<getrf_int_t> pivots(std::min(m, n));
  Measurement result = repeat(operands, factoring_budget(c, budget), warm, [&] {
    getrf_int_t info = 0;
    if (c.on_host()) {
      Routines<T>::host_many(narrow(c.devices), m, n, operands.on_host().data, lda, pivots.data(), &info);
    } else if (c.variant == Variant::mgpu) {
      Routines<T>::mgpu(narrow(c.devices), m, n, nb, operands.parts(), lda, pivots.data(), &info);
    } else {
      Routines<T>::gpu(m, n, operands.on_device().data, lda, pivots.data(), &info);
    }
    require(info, "the factorization");
  });
  result.residual = operands.residual({pivots.begin(), pivots.end()});
  if (c.nrhs == 0 || !result.correct()) return result;
  const auto getrs = testers::pick<T>(getrf_sgetrs_mgpu, getrf_dgetrs_mgpu, getrf_cgetrs_mgpu, getrf_zgetrs_mgpu);
  return repeat_solve(c, operands, budget, [&](View<T> b) {
    getrf_int_t info = 0;
    require(getrs(narrow(c.devices), c.transposed ? 'T' : 'N', n, narrow(b.n), nb, operands.parts(), lda, pivots.data(),
                  b.data, narrow(b.ld), &info),
            "the solve");
  });
}

template <class T>
Measurement run_async(const Case& c, const Budget& budget, bool warm) {
  const auto handle = configure(c);
  const Operands<T> operands(c, 1, c.n);
  T* const a = operands.on_device().data;
  size_t bytes = 0;
  require(Routines<T>::async_workspace(handle.get(), narrow(c.m), narrow(c.n), a, &bytes), "the workspace query");
  const auto work = testers::cuda_array<std::byte>(static_cast<int64_t>(bytes));
  const int64_t count = std::min(c.m, c.n);
  const auto integers = testers::cuda_array<getrf_int_t>(count + 1);
  auto* const d_ipiv = static_cast<getrf_int_t*>(integers.get());
  Measurement result = repeat(operands, budget, warm, [&] {
    require(Routines<T>::async(handle.get(), narrow(c.m), narrow(c.n), a, narrow(c.lda), d_ipiv, work.get(), bytes,
                               d_ipiv + count),
            "the factorization");
    testers::wait_for_device();
  });
  std::vector<getrf_int_t> pivots(count);
  testers::cuda_copy<getrf_int_t>({d_ipiv, count, 1, count}, {pivots.data(), count, 1, count});
  result.residual = operands.residual({pivots.begin(), pivots.end()});
  return result;
}

/// Enters below the C API, which would find all the parts on one device.
template <class T>
Measurement run_on_partitions(const Case& c, const Budget& budget, bool warm) {
  const int64_t nb = c.nb > 0 ? c.nb : Routines<T>::suggested_nb(narrow(c.m), narrow(c.n));
  const Operands<T> operands(c, c.devices, nb);
  std::vector<int> partitions(c.devices);
  std::iota(partitions.begin(), partitions.end(), 0);
  lu::DistributedMatrix<T> a{c.m, c.n, {static_cast<int>(c.devices), nb}, {}};
  for (const int i : partitions)
    a.parts.push_back({operands.parts()[i], c.m, a.layout.local(i, {0, c.n}).size(), c.lda});
  std::vector<int64_t> pivots(std::min(c.m, c.n));
  Measurement result = repeat(operands, factoring_budget(c, budget), warm, [&] {
    runtime::Frame frame(runtime::active_handle());
    frame.placement = {&partitioned_card(), partitions};
    runtime::factor_on_devices(frame, a, {pivots.data(), sizeof(int64_t)});
  });
  result.residual = operands.residual(pivots);
  if (c.nrhs == 0 || !result.correct()) return result;
  return repeat_solve(c, operands, budget, [&](View<T> b) {
    runtime::Frame frame(runtime::active_handle());
    frame.placement = {&partitioned_card(), partitions};
    frame.use_callers_nb(nb);
    frame.run(runtime::Route::device, [&](lu::DeviceGroup& group, lu::Workspace& workspace) {
      const auto factors = lu::import_factors(group, workspace, a, {pivots.data(), sizeof(int64_t)}, -1);
      lu::solve(group, workspace, c.transposed ? Op::transpose : Op::none, factors, b, frame.options());
      return lu::fetch_results(group, workspace, factors.on_device);
    });
  });
}

template <class T>
Measurement run_cusolver(const Case& c, const Budget& budget, bool warm) {
  const Operands<T> operands(c, 1, c.n);
  testers::CusolverLu<T> lu(operands.on_device());
  Measurement result =
      repeat(operands, budget, warm, [&] { c.on_host() ? lu.factor_from_host(operands.on_host()) : lu.factor(); });
  result.residual = operands.residual(lu.pivots());
  return result;
}

template <class T>
Measurement measure(Measurement (*run)(const Case&, const Budget&, bool), const Case& c, const Budget& budget) {
  const auto handle = configure(c);
  let_the_card_rest();
  const bool long_run = testers::getrf_flops<T>(c.m, c.n) > long_run_flops;
  if (long_run) {
    Case smaller = c;
    smaller.m = smaller.lda = std::min(c.m, warm_up_size);
    smaller.n = std::min(c.n, warm_up_size);
    run(smaller, {.repetitions = 1}, true);
  }
  return run(c, budget, long_run);
}

/// The best of a few trailing updates C -= A B.
template <class T>
double gemm_rate() {
  constexpr int n = 16384;
  constexpr int k = 2048;
  const Operands<T> operands({.m = n + k, .n = n + k, .lda = n + k}, 1, n + k);
  operands.refill();
  const Matrix<T> all = operands.on_device();
  const Cublas cublas;
  const auto update = [&] {
    cublas.gemm<T>(false, -1, {&all(k, 0), n, k, all.ld}, {&all(0, k), k, n, all.ld}, 1, {&all(k, k), n, n, all.ld});
  };
  const double seconds = std::min({seconds_of(update), seconds_of(update), seconds_of(update)});
  return (testers::is_complex<T> ? 8.0 : 2.0) * n * n * k / seconds;
}

}  // namespace

Measurement measure_library(const Case& c, const Budget& budget) {
  return testers::with_precision(c.precision, [&]<class T>(T) {
    if (c.variant == Variant::async) return measure<T>(run_async<T>, c, budget);
    return measure<T>(c.variant == Variant::partitions ? run_on_partitions<T> : run_library<T>, c, budget);
  });
}

Measurement measure_cusolver(const Case& c, const Budget& budget) {
  return testers::with_precision(c.precision, [&]<class T>(T) { return measure<T>(run_cusolver<T>, c, budget); });
}

double measure_gemm_rate(char precision) {
  return testers::with_precision(precision, []<class T>(T) { return gemm_rate<T>(); });
}

}  // namespace getrf::benchmark
