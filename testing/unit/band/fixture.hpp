#pragma once

#include "testing/support/fixture.hpp"
#include "testing/testers/band.hpp"

namespace getrf::testing {

/// A band matrix or its factors, in LAPACK's storage.
struct Banded {
  /// All zero, with NaN wherever the caller need not set anything.
  Banded(Int m, Int n, Int kl, Int ku);
  /// The band of a dense matrix.
  Banded(const Matrix& dense, Int kl, Int ku);

  [[nodiscard]] testers::BandMatrix<Scalar> view() const;
  Scalar& operator()(int64_t i, int64_t j) const { return view()(i, j); }

  Int m, n, kl, ku;
  Matrix ab;
};

/// What a call takes, and what it leaves.
struct BandSystem {
  Banded a;
  Matrix b{};
  std::vector<Int> ipiv = std::vector<Int>(std::min(a.m, a.n), -7);
  Int info = 99;
};

enum class BandRoutine { gbtrf, gbtrs, gbsv };

/// A way into the library and through it.
struct BandWay {
  enum class Form { cpu, offload, gpu, gpu_with_device_pivots, strided };

  Form form;
  lu::BatchPath path;
  Int nb = 0;
  bool reproducible = false;  ///< which keeps a short band from the kernels for dense members

  friend std::ostream& operator<<(std::ostream& out, const BandWay& way);
};

/// Equal entries, where NaN equals NaN.
bool are_same(const Matrix& first, const Matrix& second);

class BandFixture : public Fixture {
 protected:
  /// Each form with the kernels for batches, and with panels of this width.
  static std::vector<BandWay> ways(Int nb);
  /// Calls check() after each way has been chosen.
  void for_each_way(Int nb, const std::function<void()>& check);
  void choose(const BandWay& chosen);

  static Banded random_band(Int m, Int n, Int kl, Int ku, uint64_t seed = 1);

  /// Makes the call in the chosen way. Fails the test if it takes another route, or changes what is no part of the
  /// band. Only a strided call takes several systems.
  std::vector<BandSystem> run(BandRoutine routine, std::vector<BandSystem> systems, char trans = 'N');
  BandSystem gbtrf(const Banded& a) { return run(BandRoutine::gbtrf, {{a}}).front(); }
  BandSystem gbsv(const Banded& a, const Matrix& b) { return run(BandRoutine::gbsv, {{a, b}}).front(); }
  BandSystem gbtrs(char trans, const BandSystem& factors, const Matrix& b) {
    return run(BandRoutine::gbtrs, {{factors.a, b, factors.ipiv}}, trans).front();
  }

  BandSystem lapack_gbtrf(const Banded& a);
  Matrix lapack_gbtrs(char trans, const BandSystem& factors, const Matrix& b);

  /// Whether info is as given, the residual small, and each pivot the largest of its column.
  static AssertionResult is_band_lu(const Banded& a, const BandSystem& factors, Int info = 0);
  static AssertionResult solves_band(char trans, const Banded& a, const Matrix& x, const Matrix& b);

  BandWay way{BandWay::Form::gpu, lu::BatchPath::faster};
  Storage storage;
  Trigger* fault = nullptr;  ///< if set, it is armed for the call alone
  int64_t fault_at = 0;
  bool fault_has_fired = false;

 private:
  Int call(BandRoutine routine, char trans, const BandSystem& first, const StoredMatrix& ab, Address ipiv,
           const StoredMatrix& b, Address infos, int64_t count);
};

}  // namespace getrf::testing
