#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "kernels_fixture.hpp"

namespace getrf::testing {
namespace {

class Products : public KernelTest {
 public:
  void check(Op op, int64_t m, int64_t n, int64_t k) {
    in_precision([&]<class T>(T) {
      SCOPED_TRACE(::testing::Message() << "op " << static_cast<int>(op) << ", m " << m << ", n " << n << ", k " << k);
      const bool plain = op == Op::none;
      PaddedMatrix<T> a = random_matrix<T>(random, plain ? m : k, plain ? k : m, any_padding(plain ? m : k));
      PaddedMatrix<T> b = random_matrix<T>(random, k, n, any_padding(k));
      PaddedMatrix<T> c = random_matrix<T>(random, m, n, any_padding(m));
      PaddedMatrix<T> expected = c;
      for (int64_t j = 0; j < n; ++j) {
        for (int64_t p = 0; p < k; ++p) {
          for (int64_t i = 0; i < m; ++i) expected(i, j) -= entry<T>(op, a.view(), i, p) * b(p, j);
        }
      }
      subtract(op, a, b, c);
      const double tolerance = 8 * static_cast<double>(k) * std::numeric_limits<Real<T>>::epsilon();
      EXPECT_TRUE(matches<T>(c.view(), expected.view(), tolerance));
    });
  }

  template <class T>
  void subtract(Op op, PaddedMatrix<T>& a, PaddedMatrix<T>& b, PaddedMatrix<T>& c) {
    const OnDevice device_a(*this, a);
    const OnDevice device_b(*this, b);
    OnDevice device_c(*this, c);
    stream->kernels<T>().gemm(op, device_a.view(), device_b.view(), device_c.view());
    device_c.fetch();
  }

 private:
  template <class T>
  static T entry(Op op, Input<T> a, int64_t i, int64_t j) {
    if (op == Op::none) return a(i, j);
    return op == Op::transpose ? a(j, i) : make_scalar<T>(std::real(a(j, i)), -std::imag(a(j, i)));
  }
};

TEST_P(Products, SmallShapes) {
  for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
    check(op, 1, 1, 1);
    check(op, 33, 7, 18);
    check(op, 5, 0, 3);
    check(op, 5, 3, 0);
  }
}

TEST_P(Products, SmallDepthsOverManyTiles) {
  for (const int64_t k : {1, 17, 67}) check(Op::none, 1153 + k, 450, k);
}

TEST_P(Products, ShapesOfTheFactorization) {
  check(Op::none, 300, 200, 64);
  check(Op::none, 129, 65, 1031);
  check(Op::none, 5000, 16, 16);
  check(Op::none, 70000, 1, 1);
  check(Op::none, 2, 70000, 2);
}

TEST_P(Products, KeepEveryBitOfTheInputs) {
  in_precision([&]<class T>(T) {
    const int64_t n = 512;
    const T last_bit = T(1) + std::numeric_limits<Real<T>>::epsilon();
    PaddedMatrix<T> a = random_matrix<T>(random, n, n, 0, 0);
    PaddedMatrix<T> b = a;
    PaddedMatrix<T> c = a;
    PaddedMatrix<T> expected = a;
    for (int64_t i = 0; i < n; ++i) {
      a(i, i) = last_bit;
      b(i, i) = T(-1);
      expected(i, i) = last_bit;
    }
    subtract(Op::none, a, b, c);
    EXPECT_TRUE(matches<T>(c.view(), expected.view()));
  });
}

GETRF_TEST_ON_EVERY_TARGET(Products);

class ZeroPivot : public KernelTest {
 public:
  /// The info after a search, at offset 100, of a diagonal with the given zeros.
  int64_t info_of(int64_t n, const std::vector<int64_t>& zeros, int64_t info_before = 0) {
    PaddedMatrix<int64_t> found(1, 1, 0);
    found(0, 0) = info_before;
    in_precision([&]<class T>(T) {
      using Limits = std::numeric_limits<Real<T>>;
      const std::array not_zero{T(Limits::denorm_min()), T(Limits::quiet_NaN()),
                                is_complex<T> ? make_scalar<T>(0, 1) : T(1)};
      PaddedMatrix<T> a = random_matrix<T>(random, n, n, 1, 0);
      for (int64_t i = 0; i < n; ++i) a(i, i) = not_zero.at(i % not_zero.size());
      for (const int64_t i : zeros) a(i, i) = i % 2 == 0 ? T(0) : -T(0);
      const OnDevice device_a(*this, a);
      OnDevice device_info(*this, found);
      stream->kernels<T>().find_zero_pivot(device_a.view(), 100, device_info.view().data);
      device_info.fetch();
    });
    return found(0, 0);
  }
};

TEST_P(ZeroPivot, SmallDiagonals) {
  EXPECT_EQ(info_of(1, {0}), 101);
  EXPECT_EQ(info_of(40, {}), 0);
  EXPECT_EQ(info_of(40, {39}), 140);
  EXPECT_EQ(info_of(40, {35, 7, 8}), 108);
  EXPECT_EQ(info_of(40, {3}, 5), 5);
  EXPECT_EQ(info_of(40, {3}, 500), 500);
}

TEST_P(ZeroPivot, LongDiagonals) {
  EXPECT_EQ(info_of(1100, {1099}), 1200);
  EXPECT_EQ(info_of(1100, {1025, 1024, 700}), 801);
}

GETRF_TEST_ON_EVERY_TARGET(ZeroPivot);

class Streams : public KernelTest {
 public:
  template <class Integer>
  void check_export(int64_t count, int64_t largest) {
    PaddedMatrix<int64_t> from(count, 1, 0);
    for (int64_t i = 0; i < count; ++i) from(i, 0) = draw(random, 0, largest);
    PaddedMatrix<int64_t> to(count * sizeof(Integer) / sizeof(int64_t), 1, 0);
    const OnDevice device_from(*this, from);
    OnDevice device_to(*this, to);
    stream->export_integers(device_from.view().data, count, 3, device_to.view().data, sizeof(Integer));
    device_to.fetch();
    std::vector<Integer> exported(count);
    std::memcpy(exported.data(), to.view().data, count * sizeof(Integer));
    for (int64_t i = 0; i < count; ++i) ASSERT_EQ(exported[i], from(i, 0) + 3) << i << " of " << count;
  }

  /// Pageable to device to pinned to device to device to pageable, with a leading dimension of its own at each stop.
  void check_copies(int64_t m, int64_t n) {
    SCOPED_TRACE(::testing::Message() << m << " x " << n);
    PaddedMatrix<double> original = random_matrix<double>(random, m, n, 1);
    std::array stops{PaddedMatrix<double>(m, n, 0), PaddedMatrix<double>(m, n, 3), PaddedMatrix<double>(m, n, 0)};
    PaddedMatrix<double> result(m, n, 2);
    std::array<OnDevice<double>, 3> on_device{{{*this, stops[0]}, {*this, stops[1]}, {*this, stops[2]}}};
    const int64_t ld = round_up(m, 32);
    const Buffer memory = host_buffer(ld * (n + 1) * sizeof(double), true);
    const View<double> pinned{memory.at(), m, n, ld};
    stream->copy(original.view(), on_device[0].view());
    stream->copy(on_device[0].view(), pinned);
    stream->copy(pinned, on_device[1].view());
    stream->copy(on_device[1].view(), on_device[2].view());
    stream->copy(on_device[2].view(), result.view());
    for (OnDevice<double>& stop : on_device) stop.fetch();
    EXPECT_TRUE(matches<double>(result.view(), original.view()));
    EXPECT_TRUE(result.guards_are_intact());
  }
};

TEST_P(Streams, SmallCopies) {
  check_copies(1, 1);
  check_copies(37, 11);
  check_copies(5, 0);
}

TEST_P(Streams, LongCopies) {
  check_copies(300000, 2);
  check_copies(1, 70000);
}

TEST_P(Streams, SmallSetZero) {
  PaddedMatrix<double> a = random_matrix<double>(random, 13, 5, 3);
  OnDevice device_a(*this, a);
  stream->set_zero(device_a.view().bytes());
  device_a.fetch();
  EXPECT_EQ(max_magnitude<double>(a.view()), 0);
}

TEST_P(Streams, SmallExports) {
  for (const int64_t count : {2, 258, 70002}) {
    check_export<int32_t>(count, 1 << 30);
    check_export<int64_t>(count, int64_t{1} << 40);
  }
}

TEST_P(Streams, EventsOrderTwoStreams) {
  const int64_t n = 1000;
  PaddedMatrix<double> a = random_matrix<double>(random, n, n, 0);
  PaddedMatrix<double> b(n, n, 0);
  const OnDevice device_a(*this, a);
  OnDevice device_b(*this, b);
  const std::unique_ptr<Stream> other = device->make_stream(Priority::high);
  const std::unique_ptr<Event> start = device->make_event(Timing::on);
  const std::unique_ptr<Event> end = device->make_event(Timing::on);
  other->wait(*end);  // never recorded
  other->record(*start);
  for (int repeat = 0; repeat < 20; ++repeat) other->copy(device_a.view(), device_b.view());
  other->set_zero(device_b.view().bytes());
  other->record(*end);
  stream->wait(*end);
  device_b.fetch();
  EXPECT_EQ(max_magnitude<double>(b.view()), 0);
  end->synchronize();
  EXPECT_GT(end->seconds_since(*start), 0);
}

TEST_P(Streams, SmallLocations) {
  const Buffer on_device = context->device_buffer(100);
  const Buffer pinned = host_buffer(100, true);
  const int pageable = 0;
  const auto expected = [&](MemoryKind kind) { return is_on(Machine::Kind::cuda) ? kind : MemoryKind::anywhere; };
  EXPECT_EQ(backend->locate(on_device.at(50)).kind, expected(MemoryKind::device));
  EXPECT_EQ(backend->locate(pinned.at(50)).kind, expected(MemoryKind::pinned));
  EXPECT_EQ(backend->locate(&pageable).kind, expected(MemoryKind::pageable));
}

RUN_ACROSS(machines, Streams, {host_machine, cuda_machine});

}  // namespace
}  // namespace getrf::testing
