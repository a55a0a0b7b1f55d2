// The library's solvers that refine: the factors object, and mixed precision.
#include "testing/testers/library.hpp"
#include "testing/testers/method.hpp"

namespace getrf::testers {
namespace {

/// A host matrix where the call wants it: in place, or as a copy on the first device.
template <class T>
struct Placed {
  Placed(const Options& options, Matrix<T> on_host) : host(on_host), data(host.data), ld(narrow(host.ld)) {
    if (options.interface == Interface::host) return;
    ld = narrow(leading_dimension(ld, options.align));
    memory = device_memory(0, host.n * ld * sizeof(T));
    data = static_cast<T*>(memory.get());
  }

  void copy_in() const {
    if (data != host.data) upload(host, data, ld);
  }
  void copy_out() const {
    if (data != host.data) download(data, ld, host);
  }

  Matrix<T> host;
  Memory memory;
  T* data;
  getrf_int_t ld;
};

template <class T>
class GesvxMethod : public Method {
 public:
  GesvxMethod(const Options& options, Factors<T>& factors)
      : factors_(factors), ngpu_(options.ngpu), a_(options, factors.lu), b_(options, factors.x()) {
    report_.ferr.resize(b_.host.n);
    report_.berr.resize(b_.host.n);
  }

  void copy_in() override {
    object_.reset();
    for (auto* errors : {&report_.ferr, &report_.berr}) std::ranges::fill(*errors, std::nan(""));
    a_.copy_in();
    b_.copy_in();
  }

  void factor() override {
    const auto create =
        pick<T>(getrf_sfactors_create, getrf_dfactors_create, getrf_cfactors_create, getrf_zfactors_create);
    getrf_factors_t created = nullptr;
    factors_.info = require(create(ngpu_, GETRF_COLUMN_MAJOR, narrow(a_.host.n), a_.data, a_.ld,
                                   GETRF_EQUILIBRATE | GETRF_REFINE, &created),
                            "getrf_Xfactors_create");
    object_.reset(created);
    require(getrf_factors_rcond(created, '1', &report_.rcond), "getrf_factors_rcond");
    require(getrf_factors_reciprocal_pivot_growth(created, &report_.reciprocal_growth),
            "getrf_factors_reciprocal_pivot_growth");
  }

  void solve() override {
    const auto call = pick<T>(getrf_sfactors_solve, getrf_dfactors_solve, getrf_cfactors_solve, getrf_zfactors_solve);
    require(call(object_.get(), GETRF_COLUMN_MAJOR, 'N', narrow(b_.host.n), b_.data, b_.ld, report_.ferr.data(),
                 report_.berr.data()),
            "getrf_Xfactors_solve");
  }

  /// The factors replace the host's A.
  void copy_out() override {
    const auto get = pick<T>(getrf_sfactors_get, getrf_dfactors_get, getrf_cfactors_get, getrf_zfactors_get);
    std::vector<getrf_int_t> pivots(a_.host.n);
    report_.row_scales.resize(a_.host.n);
    report_.column_scales.resize(a_.host.n);
    require(get(object_.get(), GETRF_COLUMN_MAJOR, a_.host.data, narrow(a_.host.ld), pivots.data(),
                report_.row_scales.data(), report_.column_scales.data()),
            "getrf_Xfactors_get");
    factors_.pivots.assign(pivots.begin(), pivots.end());
    b_.copy_out();
  }

 private:
  Factors<T>& factors_;
  Report<T>& report_ = factors_.report;
  getrf_int_t ngpu_;
  Placed<T> a_;
  Placed<T> b_;
  std::unique_ptr<getrf_factors, decltype(&getrf_factors_destroy)> object_{nullptr, getrf_factors_destroy};
};

template <class T>
class MixedMethod : public OneCallMethod {
 public:
  MixedMethod(const Options& options, Factors<T>& factors)
      : factors_(factors),
        gesv_(options.interface == Interface::host ? pick<T>(nullptr, getrf_dsgesv, nullptr, getrf_zcgesv)
                                                   : pick<T>(nullptr, getrf_dsgesv_gpu, nullptr, getrf_zcgesv_gpu)),
        right_sides_(factors.x().ld * factors.x().n),
        a_(options, factors.lu),
        x_(options, factors.x()),
        b_(options, {right_sides_.data(), x_.host.m, x_.host.n, x_.host.ld}),
        pivots_(factors.lu.n) {}

  void copy_in() override {
    fill(factors_.solution->b, b_.host);
    std::ranges::fill(pivots_, 0);
    for (const Placed<T>* matrix : {&a_, &x_, &b_}) matrix->copy_in();
  }

  void factor() override {
    getrf_int_t iter = 0;
    getrf_int_t info = 0;
    factors_.info = require(gesv_(narrow(x_.host.m), narrow(x_.host.n), a_.data, a_.ld, pivots_.data(), b_.data, b_.ld,
                                  x_.data, x_.ld, &iter, &info),
                            "the solver");
    factors_.report.iter = iter;
  }

  void copy_out() override {
    factors_.pivots.assign(pivots_.begin(), pivots_.end());
    a_.copy_out();
    x_.copy_out();
  }

 private:
  Factors<T>& factors_;
  decltype(pick<T>(nullptr, getrf_dsgesv, nullptr, getrf_zcgesv)) gesv_;
  std::vector<T> right_sides_;
  Placed<T> a_;
  Placed<T> x_;
  Placed<T> b_;
  std::vector<getrf_int_t> pivots_;
};

}  // namespace

template <class T>
std::unique_ptr<Method> refining_method(const Options& options, Factors<T>& factors) {
  if constexpr (std::is_same_v<T, Wide<T>>) {
    if (options.job == Job::mixed) return std::make_unique<MixedMethod<T>>(options, factors);
  }
  return std::make_unique<GesvxMethod<T>>(options, factors);
}

#define INSTANTIATE(T) template std::unique_ptr<Method> refining_method(const Options&, Factors<T>&);
TESTERS_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::testers
