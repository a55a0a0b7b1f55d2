#include "host.hpp"

#include <sys/mman.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>

namespace getrf::python::host {
namespace {

constexpr size_t MiB = 1 << 20;

/// For a whole stack, so that all its parts go the same way.
bool is_batch(int64_t m, int64_t n, int64_t count) {
  if (m == 0 || n == 0 || count == 0) return true;
  return count > 1 ? std::max(m, n) <= 256 : std::max(m, n) <= 64 && !is_reproducible();
}

/// The part of a call from fraction `begin` to `end`.
Progress part_of(const Progress& progress, double begin, double end) {
  if (!progress) return nullptr;
  return [&progress, begin, end](double fraction) { progress(std::lerp(begin, end, fraction)); };
}

/// The part that members `first` to `last` of `count` take.
Progress part_of(const Progress& progress, int64_t first, int64_t last, int64_t count) {
  const auto all = static_cast<double>(count);
  return part_of(progress, static_cast<double>(first) / all, static_cast<double>(last) / all);
}

/// Memory with no initial value. A small call takes none from the heap.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count) {
    if (count > std::numeric_limits<int64_t>::max() / int64_t{sizeof(T)}) throw std::bad_alloc();
    const size_t bytes = count * sizeof(T);
    if (bytes <= sizeof local_) return;
    const size_t alignment = bytes >= 32 * MiB ? 2 * MiB : 64;
    heap_.reset(std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment));
    if (!heap_) throw std::bad_alloc();
    if (alignment > 64) madvise(heap_.get(), bytes, MADV_HUGEPAGE);  // only a hint
  }
  T* data() { return static_cast<T*>(heap_ ? heap_.get() : local_.data()); }

 private:
  alignas(64) std::array<std::byte, 1024> local_;
  std::unique_ptr<void, decltype(&std::free)> heap_{nullptr, std::free};
};

/// As many as stay in the cache between their copy and their factorization, but enough for every thread.
int64_t members_at_a_time(const Strided& a, int64_t columns, size_t element_size) {
  if (a.n > 256) return 1;
  const auto bytes = static_cast<int64_t>(element_size) * std::max<int64_t>(1, a.n * (a.n + columns));
  return std::min(a.count(), std::max<int64_t>(1, thread_count() * int64_t{MiB / 2} / bytes + thread_count() - 1));
}

template <class T>
void substitute_one(char trans, Int n, const T* a, const Int* ipiv, T* b, Int nrhs, const Progress& progress) {
  const Int step = columns_at_a_time(n, nrhs);
  for (int64_t done = 0; done < nrhs;) {
    const auto columns = static_cast<Int>(std::min<int64_t>(step, nrhs - done));
    Int info = 0;
    check(Routines<T>::getrs(trans, n, columns, a, n, ipiv, b + done * n, n, &info));
    done += columns;
    if (progress) progress(static_cast<double>(done) / nrhs);
  }
}

/// Calls work(first, count) for steps of a batch, between which it can be interrupted.
void in_steps(const Packed& a, int64_t columns, const Progress& progress, const auto& work) {
  const int64_t step = std::max<int64_t>(1, (int64_t{1} << 30) / std::max<int64_t>(1, a.stride() * columns));
  for (int64_t first = 0; first < a.count; first += step) {
    const int64_t count = std::min(step, a.count - first);
    work(first, count);
    if (progress) progress(static_cast<double>(first + count) / static_cast<double>(a.count));
  }
}

void factor_part(bool batched, const Packed& a, Int* ipiv, Int* info, const Progress& progress) {
  BlockingHandle handle(batched ? GETRF_BACKEND_HOST : GETRF_BACKEND_AUTO);
  const int64_t pivots = std::min(a.m, a.n);
  with_type(a.precision, [&]<class T>(T) {
    if (batched) {
      return in_steps(a, pivots, progress, [&](int64_t first, int64_t count) {
        check(Routines<T>::getrf_strided(handle.get(), a.m, a.n, a.member<T>(first), a.ld(), a.stride(),
                                         ipiv + first * pivots, info + first, count));
      });
    }
    for (int64_t i = 0; i < a.count; ++i) {
      handle.report_to(part_of(progress, i, i + 1, a.count));
      handle.finish(Routines<T>::getrf(a.m, a.n, a.member<T>(i), a.ld(), ipiv + i * pivots, info + i));
    }
  });
}

template <class T>
void factor_and_solve(bool batched, const Packed& a, Int* ipiv, const Packed& b, Int* info, const Progress& progress) {
  BlockingHandle handle(batched ? GETRF_BACKEND_HOST : GETRF_BACKEND_AUTO);
  if (batched) {
    check(Routines<T>::gesv_strided(handle.get(), a.n, b.n, a.member<T>(0), a.ld(), a.stride(), ipiv, b.member<T>(0),
                                    b.ld(), b.stride(), info, a.count));
    if (progress) progress(1);
    return;
  }
  const Int first = columns_at_a_time(a.n, b.n);
  const double first_share = (a.n + 3.0 * first) / (a.n + 3.0 * b.n);
  handle.report_to(part_of(progress, 0, first_share));
  // A large matrix comes alone.
  if (handle.finish(Routines<T>::gesv(a.n, first, a.member<T>(0), a.n, ipiv, b.member<T>(0), a.n, info)) > 0) return;
  substitute_one('N', a.n, a.member<T>(0), ipiv, b.member<T>(0) + int64_t{first} * a.n, b.n - first,
                 part_of(progress, first_share, 1));
}

template <class T>
void set_identity(const Packed& x) {
  std::fill_n(x.member<T>(0), x.count * x.stride(), T(0));
  for (int64_t i = 0; i < x.count; ++i) {
    for (int64_t j = 0; j < x.n; ++j) x.member<T>(i)[j + j * x.m] = T(1);
  }
}

template <class T>
std::optional<ZeroPivot> solve(const Strided& a, const Strided* b, const Strided& x, const Progress& progress) {
  const int64_t count = a.count();
  const int64_t group = x.count() / count;  // members of X for each of A
  const int64_t step = members_at_a_time(a, group * x.n, sizeof(T));
  Scratch<T> factors(step * a.n * a.n), solutions(step * group * x.m * x.n);
  Scratch<Int> ipiv(step * a.n), info(step);
  std::optional<ZeroPivot> singular;
  for (int64_t first = 0; first < count; first += step) {
    const Packed some_a{factors.data(), a.precision, std::min(step, count - first), a.n, a.n};
    const Packed some_x{solutions.data(), a.precision, some_a.count * group, x.m, x.n};
    const Packed joined = some_x.joined_into(some_a.count);
    pack(a, first, some_a);
    b != nullptr ? pack(*b, first * group, some_x) : set_identity<T>(some_x);
    factor_and_solve<T>(is_batch(a.m, a.n, count), some_a, ipiv.data(), joined, info.data(),
                        part_of(progress, first, first + some_a.count, count));
    for (int64_t i = 0; i < some_a.count; ++i) {
      if (info.data()[i] == 0) continue;
      if (!singular) singular = {first + i, info.data()[i]};
      std::fill_n(joined.member<T>(i), joined.stride(), T(std::numeric_limits<Real<T>>::quiet_NaN()));
    }
    unpack(some_x, x, first * group);
  }
  return singular;
}

/// value 2^exponent, so that a long product neither overflows nor underflows on its way.
template <class Wide>
struct ScaledProduct {
  Wide value = 1;
  int64_t exponent = 0;

  static Wide times_power_of_two(Wide x, int64_t power) {
    const auto bounded = static_cast<int>(std::clamp<int64_t>(power, -5000, 5000));
    if constexpr (std::is_same_v<Wide, double>) {
      return std::ldexp(x, bounded);
    } else {
      return {std::ldexp(x.real(), bounded), std::ldexp(x.imag(), bounded)};
    }
  }

  Wide moderate(Wide x) {
    const double size = std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
    if ((size > 0x1p-500 && size < 0x1p500) || !std::isfinite(size) || size == 0) return x;
    exponent += std::ilogb(size);
    return times_power_of_two(x, -std::ilogb(size));
  }

  void multiply(Wide x) { value = moderate(value * moderate(x)); }
};

template <class T>
void store_determinant(Int n, const T* factors, const Int* ipiv, Int info, T& value, Real<T>* logarithm) {
  using Wide = std::conditional_t<std::is_same_v<T, Real<T>>, double, std::complex<double>>;
  ScaledProduct<Wide> product;
  for (int64_t j = 0; j < n; ++j) product.multiply(Wide(ipiv[j] == j + 1 ? factors[j + j * n] : -factors[j + j * n]));
  if (info > 0) product = {0, 0};
  if (logarithm == nullptr) {
    value = T(product.exponent == 0 ? product.value : product.times_power_of_two(product.value, product.exponent));
    return;
  }
  const double size = std::abs(product.value);
  *logarithm = static_cast<Real<T>>(std::log(size) + static_cast<double>(product.exponent) * std::numbers::ln2);
  if constexpr (std::is_same_v<Wide, double>) {
    value = T(size > 0 ? std::copysign(1.0, product.value) : size);
  } else {
    value = T(size > 0 ? product.value / size : size);
  }
}

template <class T>
void determinants(const Strided& a, T* values, Real<T>* logarithms, const Progress& progress) {
  const int64_t count = a.count();
  const int64_t step = members_at_a_time(a, 0, sizeof(T));
  Scratch<T> factors(step * a.n * a.n);
  Scratch<Int> ipiv(step * a.n), info(step);
  for (int64_t first = 0; first < count; first += step) {
    const Packed some{factors.data(), a.precision, std::min(step, count - first), a.n, a.n};
    pack(a, first, some);
    factor_part(is_batch(a.m, a.n, count), some, ipiv.data(), info.data(),
                part_of(progress, first, first + some.count, count));
    for (int64_t i = 0; i < some.count; ++i) {
      store_determinant(a.n, some.member<T>(i), ipiv.data() + i * a.n, info.data()[i], values[first + i],
                        logarithms != nullptr ? logarithms + first + i : nullptr);
    }
  }
}

}  // namespace

Int columns_at_a_time(Int n, Int nrhs) {
  const int64_t step = std::max<int64_t>(512, (int64_t{1} << 33) / std::max<int64_t>(1, int64_t{n} * n));
  return nrhs > step && getrf_get_backend() == GETRF_BACKEND_HOST ? static_cast<Int>(step) : nrhs;
}

void factor(const Packed& a, Int* ipiv, Int* info, const Progress& progress) {
  factor_part(is_batch(a.m, a.n, a.count), a, ipiv, info, progress);
}

void substitute(char trans, const Packed& factors, const Int* ipiv, const Packed& b, const Progress& progress) {
  if (b.empty()) return;
  const Packed& a = factors;
  const Packed x = b.joined_into(a.count);
  const bool batched = is_batch(a.m, a.n, a.count);
  const BlockingHandle handle(batched ? GETRF_BACKEND_HOST : GETRF_BACKEND_AUTO);
  with_type(a.precision, [&]<class T>(T) {
    if (batched) {
      return in_steps(a, x.n, progress, [&](int64_t first, int64_t count) {
        Scratch<Int> info(count);
        check(Routines<T>::getrs_strided(handle.get(), trans, a.n, x.n, a.member<T>(first), a.ld(), a.stride(),
                                         ipiv + first * a.n, x.member<T>(first), x.ld(), x.stride(), info.data(),
                                         count));
      });
    }
    for (int64_t i = 0; i < a.count; ++i) {
      substitute_one(trans, a.n, a.member<T>(i), ipiv + i * a.n, x.member<T>(i), x.n,
                     part_of(progress, i, i + 1, a.count));
    }
  });
}

std::optional<ZeroPivot> solve(const Strided& a, const Strided* b, const Strided& x, const Progress& progress) {
  if (x.count() == 0 || x.m == 0) return std::nullopt;
  return with_type(a.precision, [&]<class T>(T) { return solve<T>(a, b, x, progress); });
}

void determinants(const Strided& a, void* values, void* logarithms, const Progress& progress) {
  with_type(a.precision, [&]<class T>(T) {
    determinants<T>(a, static_cast<T*>(values), static_cast<Real<T>*>(logarithms), progress);
  });
}

}  // namespace getrf::python::host
