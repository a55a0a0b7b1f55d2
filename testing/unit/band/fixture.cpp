#include "testing/unit/band/fixture.hpp"

#include <cmath>

#include "testing/testers/host_blas.hpp"

namespace getrf::testing {
namespace {

using Form = BandWay::Form;

testers::Matrix<Scalar> view_of(const Matrix& a) {
  return {const_cast<Scalar*>(a.elements.data()), a.m, a.n, std::max<Int>(1, a.m)};
}

/// Runs `work` on a copy of the matrix in the precision T, and returns the result.
template <class T>
Matrix in_precision(const Precision& precision, Matrix a, const auto& work) {
  std::vector<T> values(a.elements.size());
  precision.store(a.elements, values.data());
  work(testers::Matrix<T>{values.data(), a.m, a.n, std::max<Int>(1, a.m)});
  precision.load(values.data(), a.elements);
  return a;
}

/// The drop-in is a part of these programs. With the default threshold it hands a band on to LAPACK.
void in_lapack(runtime::Settings& settings, const std::function<void()>& work) {
  const runtime::OffloadMin before = std::exchange(settings.offload_min, {});
  const bool reproducible = std::exchange(settings.reproducible, false);
  last_path() = {};
  work();
  EXPECT_EQ(last_path().route, Route::none);
  settings.offload_min = before;
  settings.reproducible = reproducible;
}

bool keeps_what_is_no_part_of_it(const Banded& a) {
  const testers::BandMatrix<Scalar> band = a.view();
  for (int64_t j = 0; j < a.n; ++j) {
    for (int64_t i = j - a.kl - a.ku; i <= j + a.kl; ++i) {
      if ((i < 0 || i >= a.m) && !std::isnan(band(i, j).real())) return false;
    }
  }
  return true;
}

}  // namespace

Banded::Banded(Int m, Int n, Int kl, Int ku) : m(m), n(n), kl(kl), ku(ku), ab(filled(2 * kl + ku + 1, n, NAN)) {
  const testers::BandMatrix<Scalar> band = view();
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = band.top(j); i < band.end(j); ++i) band(i, j) = 0;
  }
}

Banded::Banded(const Matrix& dense, Int kl, Int ku) : Banded(dense.m, dense.n, kl, ku) {
  const testers::BandMatrix<Scalar> band = view();
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = band.top(j); i < band.end(j); ++i) band(i, j) = dense(i, j);
  }
}

testers::BandMatrix<Scalar> Banded::view() const { return {view_of(ab), m, kl, ku}; }

std::ostream& operator<<(std::ostream& out, const BandWay& way) {
  constexpr std::array forms{"on the CPU", "offloaded", "_gpu", "_gpu with device pivots", "_strided"};
  constexpr std::array paths{", as planned", ", in one launch", ", in panels of "};
  out << forms.at(static_cast<size_t>(way.form)) << paths.at(static_cast<size_t>(way.path));
  if (way.reproducible) out << ", reproducibly";
  return way.path == lu::BatchPath::one_by_one ? out << way.nb : out;
}

bool are_same(const Matrix& first, const Matrix& second) {
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return std::ranges::equal(first.elements, second.elements,
                            [&](Scalar x, Scalar y) { return same(x.real(), y.real()) && same(x.imag(), y.imag()); });
}

std::vector<BandWay> BandFixture::ways(Int nb) {
  std::vector<BandWay> all;
  for (const Form form : {Form::cpu, Form::offload, Form::gpu, Form::gpu_with_device_pivots, Form::strided}) {
    // Each of these two is the same as another on some machines.
    if (form == (is_on(Machine::Kind::host) ? Form::gpu_with_device_pivots : Form::cpu)) continue;
    all.push_back({form, lu::BatchPath::kernels});
    all.push_back({form, lu::BatchPath::one_by_one, nb});
  }
  all.push_back({Form::gpu, lu::BatchPath::kernels, 0, true});
  return all;
}

void BandFixture::choose(const BandWay& chosen) {
  way = chosen;
  settings().offload_min = way.form == Form::cpu ? tuning::never : 0;
  settings().switches.batch_path = way.path;
  settings().nb = way.nb;
  settings().reproducible = way.reproducible;
}

void BandFixture::for_each_way(Int nb, const std::function<void()>& check) {
  for (const BandWay& each : ways(nb)) {
    SCOPED_TRACE(each);
    choose(each);
    check();
    if (HasFailure()) return;
  }
}

Banded BandFixture::random_band(Int m, Int n, Int kl, Int ku, uint64_t seed) {
  Banded a(m, n, kl, ku);
  const Matrix values = random(a.ab.m, n, seed);
  for (size_t i = 0; i < values.elements.size(); ++i) {
    if (a.ab.elements[i] == Scalar(0)) a.ab.elements[i] = values.elements[i];
  }
  // Else the solutions of a band with few diagonals on one side grow beyond any range.
  const Int sides = std::min(kl, ku);
  for (Int i = 0; i < std::min(m, n) && 4 * sides <= std::max(kl, ku); ++i)
    a(i, i) += 1 + std::sqrt(kl + ku) * (i % 5 > 0 || sides == 0);
  return a;
}

Int BandFixture::call(BandRoutine routine, char trans, const BandSystem& first, const StoredMatrix& ab, Address ipiv,
                      const StoredMatrix& b, Address infos, int64_t count) {
  const auto [m, n, kl, ku, nrhs] = std::array{first.a.m, first.a.n, first.a.kl, first.a.ku, first.b.n};
  const int64_t stride = int64_t{ab.ld} * n;
  const int64_t stride_b = int64_t{b.ld} * nrhs;
  const bool on_host = way.form == Form::cpu || way.form == Form::offload;
  const bool strided = way.form == Form::strided;
  if (routine == BandRoutine::gbtrf) {
    if (strided) return CALL(gbtrf_strided, handle(), m, n, kl, ku, ab.data(), ab.ld, stride, ipiv, infos, count);
    return on_host ? CALL(gbtrf, m, n, kl, ku, ab.data(), ab.ld, ipiv, infos)
                   : CALL(gbtrf_gpu, m, n, kl, ku, ab.data(), ab.ld, ipiv, infos);
  }
  if (routine == BandRoutine::gbtrs) {
    if (strided) {
      return CALL(gbtrs_strided, handle(), trans, n, kl, ku, nrhs, ab.data(), ab.ld, stride, ipiv, b.data(), b.ld,
                  stride_b, infos, count);
    }
    return on_host ? CALL(gbtrs, trans, n, kl, ku, nrhs, ab.data(), ab.ld, ipiv, b.data(), b.ld, infos)
                   : CALL(gbtrs_gpu, trans, n, kl, ku, nrhs, ab.data(), ab.ld, ipiv, b.data(), b.ld, infos);
  }
  if (strided) {
    return CALL(gbsv_strided, handle(), n, kl, ku, nrhs, ab.data(), ab.ld, stride, ipiv, b.data(), b.ld, stride_b,
                infos, count);
  }
  return on_host ? CALL(gbsv, n, kl, ku, nrhs, ab.data(), ab.ld, ipiv, b.data(), b.ld, infos)
                 : CALL(gbsv_gpu, n, kl, ku, nrhs, ab.data(), ab.ld, ipiv, b.data(), b.ld, infos);
}

std::vector<BandSystem> BandFixture::run(BandRoutine routine, std::vector<BandSystem> systems, char trans) {
  const auto count = static_cast<Int>(systems.size());
  const BandSystem& first = systems.front();
  Matrix all_ab{first.a.ab.m, first.a.n * count, {}};
  Matrix all_b{first.a.n, first.b.n * count, {}};
  std::vector<Int> all_pivots;
  const auto append = [](auto& all, const auto& one) { all.insert(all.end(), one.begin(), one.end()); };
  for (const BandSystem& system : systems) {
    append(all_ab.elements, system.a.ab.elements);
    append(all_b.elements, system.b.elements);
    append(all_pivots, system.ipiv);
  }
  all_pivots.push_back(-7);
  const bool on_host = way.form == Form::cpu || way.form == Form::offload;
  const StoredMatrix ab = store(all_ab, on_host ? Place::host : Place::device, storage);
  const StoredMatrix b = store(all_b, on_host ? Place::host : Place::device, storage);
  const auto integers = [&](const std::vector<Int>& values, bool on_device) {
    if (on_device) return context->device_integers(values);
    Buffer buffer = host_buffer(values.size() * sizeof(Int));
    buffer.write(values.data());
    return buffer;
  };
  const Buffer ipiv = integers(all_pivots, way.form >= Form::gpu_with_device_pivots);
  const Buffer infos = integers(std::vector<Int>(count, 99), way.form == Form::strided);

  if (fault != nullptr) fault->arm(fault_at);
  const Int result = call(routine, trans, first, ab, ipiv.at(), b, infos.at(), count);
  const runtime::Path path = last_path();
  fault_has_fired = fault != nullptr && fault->has_fired();
  if (fault != nullptr) fault->disarm();
  if (!fault_has_fired && !first.ipiv.empty() && (routine != BandRoutine::gbtrs || first.b.n > 0)) {
    EXPECT_EQ(path.route, way.form == Form::cpu ? Route::cpu : on_host ? Route::offload : Route::device);
  }

  all_ab = ab.fetch();
  all_b = b.fetch();
  all_pivots = ipiv.integers();
  const std::vector<Int> all_infos = infos.integers();
  EXPECT_EQ(all_pivots.back(), -7);
  if (!fault_has_fired) {
    EXPECT_EQ(result, way.form == Form::strided ? 0 : all_infos.front()) << getrf_last_error();
  }
  for (Int i = 0; i < count; ++i) {
    const auto take = [&](const auto& all, auto& one) {
      std::copy_n(all.begin() + i * one.size(), one.size(), one.begin());
    };
    take(all_ab.elements, systems[i].a.ab.elements);
    take(all_b.elements, systems[i].b.elements);
    take(all_pivots, systems[i].ipiv);
    systems[i].info = result < 0 ? result : all_infos[i];
    EXPECT_TRUE(keeps_what_is_no_part_of_it(systems[i].a));
  }
  return systems;
}

BandSystem BandFixture::lapack_gbtrf(const Banded& a) {
  BandSystem factors{a};
  std::vector<int64_t> pivots(factors.ipiv.size());
  precision().visit([&]<class T>(T) {
    factors.a.ab = in_precision<T>(precision(), a.ab, [&](testers::Matrix<T> ab) {
      in_lapack(settings(), [&] { factors.info = Int(testers::HostBlas<T>::gbtrf({ab, a.m, a.kl, a.ku}, pivots)); });
    });
  });
  std::ranges::copy(pivots, factors.ipiv.begin());
  return factors;
}

Matrix BandFixture::lapack_gbtrs(char trans, const BandSystem& factors, const Matrix& b) {
  const Banded& a = factors.a;
  const std::vector<int64_t> pivots(factors.ipiv.begin(), factors.ipiv.end());
  Matrix x;
  precision().visit([&]<class T>(T) {
    in_precision<T>(precision(), a.ab, [&](testers::Matrix<T> ab) {
      x = in_precision<T>(precision(), b, [&](testers::Matrix<T> columns) {
        in_lapack(settings(), [&] { testers::HostBlas<T>::gbtrs(trans, {ab, a.m, a.kl, a.ku}, pivots, columns); });
      });
    });
  });
  return x;
}

AssertionResult BandFixture::is_band_lu(const Banded& a, const BandSystem& factors, Int info) {
  if (factors.info != info) return ::testing::AssertionFailure() << "info is " << factors.info << ", not " << info;
  const double error =
      testers::error_of_band_factors(a.view(), factors.a.view(), factors.ipiv.data(),
                                     testers::largest_multiplier(precision().complex, precision().roundoff));
  const double ratio = error / (4 * std::min(a.kl + a.ku + 2, std::max(a.m, a.n) + 1) * precision().roundoff);
  return AssertionResult(ratio <= 1) << "the residual of the factors is " << ratio << " times the bound";
}

AssertionResult BandFixture::solves_band(char trans, const Banded& a, const Matrix& x, const Matrix& b) {
  const double error = testers::error_of_band_solution(trans, a.view(), view_of(x), view_of(b));
  const double ratio = error / (8 * std::sqrt(std::min(a.kl + a.ku + 1, a.n + 1)) * precision().roundoff);
  return AssertionResult(ratio <= 1) << trans << ": the residual of the solution is " << ratio << " times the bound";
}

}  // namespace getrf::testing
