#pragma once

#include <cmath>
#include <limits>
#include <optional>

#include "testing/benchmark/cublas.hpp"
#include "testing/benchmark/device_matrix.hpp"
#include "testing/benchmark/race.hpp"
#include "testing/benchmark/sweep_cases.hpp"
#include "testing/testers/band_trial.hpp"
#include "testing/testers/cusolver_lu.hpp"
#include "testing/testers/library.hpp"
#include "testing/testers/measures.hpp"

namespace getrf::benchmark::sweep {

/// What lasts from case to case.
struct Bench {
  testers::Handle handle = testers::use_new_handle();
  testers::CusolverHandle cusolver = testers::new_cusolver_handle();
  Cublas cublas;
  ReusedArray original, a, b, ipiv, info, a_array, b_array, ipiv_array, sizes;
};

/// gecon has no peer, and LAPACK's estimator takes about so many solves.
inline constexpr int solves_of_gecon = 5;

// Calls the routine in T's precision.
#define CALL(name, ...) \
  testers::require(testers::pick<T>(getrf_s##name, getrf_d##name, getrf_c##name, getrf_z##name)(__VA_ARGS__), #name)

/// One case. Each routine times libgetrf, checks the last member, and then times the peer in the same memory.
template <class T>
class Trial {
  using Int = getrf_int_t;
  using Call = std::function<void()>;

 public:
  Trial(const Case& c, Bench& bench) : c_(c), bench_(bench) {
    testers::require(getrf_set_reproducible(bench.handle.get(), static_cast<Int>(c.reproducible)),
                     "getrf_set_reproducible");
    fill_random(DeviceMatrix<T>{.parts = {original_a_}, .m = run, .n = runs_, .ld = run});
    fill_random(last_a(original_a_));  // so that Operand::original is this member
    if (c.routine->form == Form::single) {
      cusolver_.emplace(testers::Matrix<T>{a_, m_, n_, ld_}, true, bench.cusolver);
      return;
    }
    a_array_ = bench.a_array.upload(pointers(a_, stride_a_));
    b_array_ = bench.b_array.upload(pointers(b_, stride_b_));
    ipiv_array_ = bench.ipiv_array.upload(pointers(ipiv_, n_));
    if (c.routine->form != Form::varying) return;
    std::vector<Int> sizes(c.count, n_);
    for (int64_t i = 0; i + 1 < c.count; ++i) sizes[i] -= static_cast<Int>(testers::mix(0, i) % (c.n - c.least + 1));
    sizes.insert(sizes.end(), c.count, columns_);
    sizes.insert(sizes.end(), c.count, ld_);
    each_n_ = bench.sizes.upload(sizes);
    each_nrhs_ = each_n_ + c.count;
    each_ld_ = each_nrhs_ + c.count;
  }

  Outcome getrf() {
    const Call restore = [&] { restore_a(); };
    return {.ms = time(restore, [&] { factor(); }), .error = factor_error(), .peer_ms = time(restore, [&] {
                                                                               peer_factor();
                                                                             })};
  }

  Outcome getrs() {
    const Call restore = [&] { restore_b(); };
    restore_a();
    factor();
    Outcome outcome{.ms = time(restore, [&] { solve(); }), .error = solution_error()};
    restore_a();
    peer_factor();
    outcome.peer_ms = time(restore, [&] { peer_solve(c_.trans, columns_); });
    return outcome;
  }

  Outcome gesv() {
    const Call restore = [&] { restore_system(); };
    const Call peer = [&] {
      peer_factor();
      peer_solve('N', columns_);
    };
    return {
        .ms = time(restore, [&] { factor_and_solve(); }), .error = solution_error(), .peer_ms = time(restore, peer)};
  }

  /// NVIDIA has no solver for bands, so the peer is libgetrf's own gesv on a dense matrix of the same order.
  Outcome gbsv() {
    const auto interface = c_.routine->form == Form::single ? testers::Interface::gpu : testers::Interface::batched;
    testers::BandTrial<T> band({interface, c_.n, c_.kl, c_.ku, c_.nrhs, c_.count, c_.pad});
    band.prepare();
    // The dense system too is restored from the device. After an upload, the call would meet a colder card.
    const std::span<T> systems = band.on_device();
    const testers::Memory original = testers::cuda_array<T>(std::ssize(systems));
    copy(systems.data(), std::ssize(systems), static_cast<T*>(original.get()));
    const auto restore = [&] { copy(static_cast<T*>(original.get()), std::ssize(systems), systems.data()); };
    const double ms = time(restore, [&] { band.call(); });
    const testers::Verdict verdict = band.check(testers::default_tolerance);
    if (!verdict.ok) throw std::runtime_error(verdict.note);
    return {.ms = ms,
            .error = verdict.error / testers::unit_roundoff<T>,
            .peer_ms = time([&] { restore_system(); }, [&] { factor_and_solve(); })};
  }

  /// cuSOLVER solves for the identity, which is ready beforehand.
  Outcome getri() {
    restore_a();
    factor();
    Outcome outcome{.ms = time([&] { copy_factors_to_invert(); }, [&] { invert(); }), .error = inverse_error()};
    restore_a();
    peer_factor();
    outcome.peer_ms =
        cusolver_ ? time([&] { store_identity(); }, [&] { peer_solve('N', n_); })
                  : time([] {},
                         [&] { bench_.cublas.getri(n_, a_array_, ld_, peer_ipiv(), b_array_, peer_info(), c_.count); });
    return outcome;
  }

  /// With a transpose, in the infinity norm. The error is the factor between the estimate and the inverse's infinity
  /// norm, to which the 1-norm is close for a random matrix.
  Outcome gecon() {
    restore_a();
    factor();
    testers::Real<T> rcond = 0;
    Outcome outcome{
        .ms = time([] {}, [&] { CALL(gecon_gpu, c_.trans == 'N' ? '1' : 'I', n_, a_, ld_, 1, &rcond, &host_info_); })};
    copy_factors_to_invert();
    invert();
    const double ratio = rcond * testers::largest(multiply(Operand::magnitudes, last_b(b_), Vector(n_, 1)));
    outcome.error = testers::worse(ratio, 1 / ratio);
    restore_a();
    peer_factor();
    outcome.peer_ms = time([&] { testers::cuda_copy(original_b_, n_, b_); },
                           [&] {
                             for (int i = 0; i < solves_of_gecon; ++i) peer_solve(i % 2 == 0 ? 'N' : 'C', 1);
                           });
    return outcome;
  }

 private:
  static double time(const Call& restore, const Call& call) { return median_ms(restore, call, 7, 5); }

  void factor() {
    switch (c_.routine->form) {
      case Form::single:
        CALL(getrf_gpu, m_, n_, a_, ld_, ipiv_, &host_info_);
        break;
      case Form::strided:
        CALL(getrf_strided, nullptr, m_, n_, a_, ld_, stride_a_, ipiv_, info_, c_.count);
        break;
      case Form::pointers:
        CALL(getrf_batched, nullptr, m_, n_, a_array_, ld_, ipiv_array_, info_, c_.count);
        break;
      case Form::varying:
        CALL(getrf_vbatched, nullptr, bound_, bound_, each_n_, each_n_, a_array_, each_ld_, ipiv_array_, info_,
             c_.count);
    }
  }

  void solve() {
    switch (c_.routine->form) {
      case Form::single:
        CALL(getrs_gpu, c_.trans, n_, columns_, a_, ld_, ipiv_, b_, ld_, &host_info_);
        break;
      case Form::strided:
        CALL(getrs_strided, nullptr, c_.trans, n_, columns_, a_, ld_, stride_a_, ipiv_, b_, ld_, stride_b_, info_,
             c_.count);
        break;
      case Form::pointers:
        CALL(getrs_batched, nullptr, c_.trans, n_, columns_, a_array_, ld_, ipiv_array_, b_array_, ld_, info_,
             c_.count);
        break;
      case Form::varying:
        CALL(getrs_vbatched, nullptr, c_.trans, bound_, columns_, each_n_, each_nrhs_, a_array_, each_ld_, ipiv_array_,
             b_array_, each_ld_, info_, c_.count);
    }
  }

  void factor_and_solve() {
    switch (c_.routine->form) {
      case Form::single:
        CALL(gesv_gpu, n_, columns_, a_, ld_, ipiv_, b_, ld_, &host_info_);
        break;
      case Form::strided:
        CALL(gesv_strided, nullptr, n_, columns_, a_, ld_, stride_a_, ipiv_, b_, ld_, stride_b_, info_, c_.count);
        break;
      case Form::pointers:
        CALL(gesv_batched, nullptr, n_, columns_, a_array_, ld_, ipiv_array_, b_array_, ld_, info_, c_.count);
        break;
      case Form::varying:
        CALL(gesv_vbatched, nullptr, bound_, columns_, each_n_, each_nrhs_, a_array_, each_ld_, ipiv_array_, b_array_,
             each_ld_, info_, c_.count);
    }
  }

  /// Into B. The single call works in place there.
  void invert() {
    if (c_.routine->form == Form::single) {
      CALL(getri_gpu, n_, b_, ld_, ipiv_, &host_info_);
    } else if (c_.routine->form == Form::strided) {
      CALL(getri_strided, nullptr, n_, a_, ld_, stride_a_, ipiv_, b_, ld_, stride_b_, info_, c_.count);
    } else {
      CALL(getri_batched, nullptr, n_, a_array_, ld_, ipiv_array_, b_array_, ld_, info_, c_.count);
    }
  }

  // cuBLAS's members cannot vary, so all of them have the largest order.
  void peer_factor() {
    if (cusolver_) return cusolver_->enqueue_factor();
    bench_.cublas.getrf(n_, a_array_, ld_, peer_ipiv(), peer_info(), c_.count);
  }

  void peer_solve(char trans, Int columns) {
    if (cusolver_) return cusolver_->enqueue_solve({b_, n_, columns, ld_}, trans);
    bench_.cublas.getrs(trans, n_, columns, a_array_, ld_, peer_ipiv(), b_array_, c_.count);
  }

  [[nodiscard]] int* peer_ipiv() const { return reinterpret_cast<int*>(ipiv_); }
  [[nodiscard]] int* peer_info() const { return reinterpret_cast<int*>(info_); }

  static void copy(const T* from, int64_t count, T* to) {
    testers::cuda_copy(from, count, to);
    testers::wait_for_device();
  }
  void restore_a() const { copy(original_a_, stride_a_ * c_.count, a_); }
  void restore_b() const { copy(original_b_, stride_b_ * c_.count, b_); }
  void restore_system() const {
    restore_a();
    restore_b();
  }
  void copy_factors_to_invert() const { copy(a_, stride_a_ * c_.count, b_); }

  void store_identity() const {
    testers::require_cuda(cudaMemset(b_, 0, stride_b_ * sizeof(T)), "cudaMemset");
    std::vector<T> ones(n_, T(1));
    testers::cuda_copy<T>({ones.data(), 1, n_, 1}, {b_, 1, n_, ld_ + 1});
  }

  template <class U>
  std::vector<U*> pointers(U* first, int64_t stride) const {
    std::vector<U*> all(c_.count);
    for (int64_t i = 0; i < c_.count; ++i) all[i] = first + i * stride;
    return all;
  }

  [[nodiscard]] DeviceMatrix<T> last_a(T* a) const {
    return {.parts = {a + (c_.count - 1) * stride_a_}, .m = m_, .n = n_, .ld = ld_};
  }
  [[nodiscard]] DeviceMatrix<T> last_b(T* b) const {
    return {.parts = {b + (c_.count - 1) * stride_b_}, .m = n_, .n = columns_, .ld = ld_};
  }

  static Vector probe(int64_t size, testers::Seed seed = testers::Seed::probe) {
    const auto v = testers::gaussian_columns<testers::Wide<T>>(size, 1, seed);
    return {v.begin(), v.end()};
  }

  /// op(A) x.
  [[nodiscard]] Vector times_a(Vector x) const {
    const auto conjugate = [&](Vector v) {
      for (auto& entry : v) entry = c_.trans == 'C' ? std::conj(entry) : entry;
      return v;
    };
    return conjugate(
        multiply(c_.trans == 'N' ? Operand::original : Operand::transposed, last_a(a_), conjugate(std::move(x))));
  }

  [[nodiscard]] double factor_error() const {
    std::vector<Int> pivots(std::min(m_, n_));
    testers::cuda_copy(ipiv_ + (c_.count - 1) * std::ssize(pivots), pivots.size(), pivots.data());
    const auto order = testers::row_order(std::vector<int64_t>(pivots.begin(), pivots.end()), m_);
    if (!order) return std::numeric_limits<double>::quiet_NaN();
    const Vector v = probe(n_);
    const Vector luv = multiply(Operand::lower, last_a(a_), multiply(Operand::upper, last_a(a_), v));
    return testers::probe_error(*order, times_a(v), luv) / (static_cast<double>(n_) * testers::unit_roundoff<T>);
  }

  /// Of `product`, which should be b. The size of X comes from two probes, since X v may cancel by chance.
  [[nodiscard]] double error_of(Vector product, const Vector& b, Vector xv) const {
    const Vector other = multiply(Operand::held, last_b(b_), probe(columns_, testers::Seed::right_side));
    xv.insert(xv.end(), other.begin(), other.end());
    const auto n = static_cast<double>(n_);
    const double norm_of_a = n / std::sqrt(3);  // of real parts that are uniform in (0, 1)
    return normwise_error(testers::Norm::two, norm_of_a, xv, product, b) / n /
           testers::limit_of_solution(testers::unit_roundoff<T>, n_);
  }

  [[nodiscard]] double solution_error() const {
    const Vector v = probe(columns_);
    const Vector xv = multiply(Operand::held, last_b(b_), v);
    return error_of(times_a(xv), multiply(Operand::held, last_b(original_b_), v), xv);
  }

  /// An inverse has a small residual on one side, and which depends on the method.
  [[nodiscard]] double inverse_error() const {
    const Vector v = probe(n_);
    const Vector xv = multiply(Operand::held, last_b(b_), v);
    return std::min(error_of(times_a(xv), v, xv), error_of(multiply(Operand::held, last_b(b_), times_a(v)), v, xv));
  }

  /// The originals are one array of random runs of this length. B starts inside a run, or it would repeat A's columns.
  static constexpr int64_t run = 4096;

  const Case& c_;
  Bench& bench_;
  Int m_ = testers::narrow(c_.m);
  Int n_ = testers::narrow(c_.n);
  Int ld_ = testers::narrow<int>(c_.m + c_.pad);
  Int bound_ = testers::narrow(c_.bound);
  Int columns_ = testers::narrow(c_.nrhs > 0 ? c_.nrhs : c_.m == c_.n ? c_.n : 0);  ///< of B, or of an inverse
  int64_t stride_a_ = int64_t{ld_} * n_;
  int64_t stride_b_ = int64_t{ld_} * columns_;
  int64_t b_start_ = (stride_a_ * c_.count / run + 1) * run + run / 2;
  int64_t runs_ = (b_start_ + stride_b_ * c_.count) / run + 1;
  T* original_a_ = bench_.original.reserve<T>(runs_ * run);
  T* original_b_ = original_a_ + b_start_;
  T* a_ = bench_.a.reserve<T>(stride_a_ * c_.count);
  T* b_ = bench_.b.reserve<T>(stride_b_ * c_.count);
  Int* ipiv_ = bench_.ipiv.reserve<Int>(n_ * c_.count);
  Int* info_ = bench_.info.reserve<Int>(c_.count);
  Int host_info_ = 0;
  T** a_array_ = nullptr;
  T** b_array_ = nullptr;
  Int** ipiv_array_ = nullptr;
  Int* each_n_ = nullptr;
  Int* each_nrhs_ = nullptr;
  Int* each_ld_ = nullptr;
  std::optional<testers::CusolverLu<T>> cusolver_;
};

#undef CALL

}  // namespace getrf::benchmark::sweep
