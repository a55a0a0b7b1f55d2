#include "system.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backend/host/blas.hpp"

namespace getrf::testing {
namespace {

constexpr std::byte mark{0x7e};

std::shared_ptr<std::byte> allocate(size_t bytes, bool on_device) {
  if (!on_device) return {new std::byte[bytes], std::default_delete<std::byte[]>()};
  void* memory = nullptr;
  must_succeed(getrf_malloc_device(0, bytes, &memory));
  return {static_cast<std::byte*>(memory), [](std::byte* owned) { EXPECT_EQ(getrf_free_device(owned), 0); }};
}

Input<Scalar> view_of(const Matrix& a) { return {a.elements.data(), a.m, a.n, std::max<Int>(1, a.m)}; }

double column_norm(const Matrix& a, Int j) {
  double sum = 0;
  for (Int i = 0; i < a.m; ++i) sum += std::abs(a(i, j));
  return sum;
}

}  // namespace

Block::Block(size_t bytes, bool on_device) : size_(bytes), on_device_(on_device), memory_(allocate(bytes, on_device)) {}

void Block::write(const void* from) const {
  if (on_device_) return must_succeed(getrf_set_matrix(Int(size_), 1, 1, from, Int(size_), at(), Int(size_)));
  std::memcpy(at(), from, size_);
}

void Block::read(void* to) const {
  if (on_device_) return must_succeed(getrf_get_matrix(Int(size_), 1, 1, at(), Int(size_), to, Int(size_)));
  std::memcpy(to, at(), size_);
}

Block device_integers(const std::vector<Int>& values) {
  Block block(values.size() * sizeof(Int), true);
  block.write(values.data());
  return block;
}

std::vector<Int> read_integers(const Block& block) {
  std::vector<Int> values(block.size() / sizeof(Int));
  block.read(values.data());
  return values;
}

Held::Held(const Precision& precision, const Matrix& a, bool on_device, const Storage& storage)
    : precision_(precision),
      m_(a.m),
      n_(a.n),
      ld_(std::max<Int>(1, a.m + storage.padding)),
      offset_(storage.offset),
      block_(offset_ + precision.size * ld_ * (n_ + 1), on_device) {
  block_.write(image_of(a).data());
}

std::vector<std::byte> Held::image_of(const Matrix& a) const {
  std::vector<std::byte> image(block_.size(), mark);
  for (int64_t j = 0; j < n_; ++j) {
    precision_.store(std::span(a.elements).subspan(j * m_, m_), &image[offset_ + precision_.size * ld_ * j]);
  }
  return image;
}

Matrix Held::fetch() const {
  std::vector<std::byte> image(block_.size());
  block_.read(image.data());
  Matrix a{m_, n_};
  for (int64_t j = 0; j < n_; ++j) {
    std::byte* const column = &image[offset_ + precision_.size * ld_ * j];
    precision_.load(column, std::span(a.elements).subspan(j * m_, m_));
    std::fill_n(column, precision_.size * m_, mark);
  }
  EXPECT_EQ(std::ranges::count(image, mark), std::ssize(image)) << "the padding has changed";
  return a;
}

Matrix product(char trans, const Matrix& a, const Matrix& x) {
  const Op op = trans == 'N' ? Op::none : trans == 'T' ? Op::transpose : Op::conjugate_transpose;
  Matrix y{x.m, x.n};
  host::blas::gemm<Scalar>(op, view_of(a), view_of(x), {y.elements.data(), y.m, y.n, y.m});
  for (Scalar& entry : y.elements) entry = -entry;
  return y;
}

double norm_of(char norm, const Matrix& a) {
  std::vector<double> sums(a.n);
  for (Int j = 0; j < a.n; ++j) {
    for (Int i = 0; i < a.m; ++i) sums[norm == 'I' ? i : j] += std::abs(a(i, j));
  }
  return std::ranges::max(sums);
}

::testing::AssertionResult solves(const Precision& precision, char trans, const Matrix& a, const Matrix& x,
                                  const Matrix& b) {
  Matrix residual = product(trans, a, x);
  std::ranges::transform(residual.elements, b.elements, residual.elements.begin(), std::minus{});
  const double bound = 8 * std::sqrt(a.n) * precision.roundoff * norm_of(trans == 'N' ? '1' : 'I', a);
  for (Int j = 0; j < x.n; ++j) {
    const double ratio = column_norm(residual, j) / (bound * column_norm(x, j));
    if (ratio <= 1) continue;
    return ::testing::AssertionFailure() << trans << ", " << x.m << " x " << x.n << ": the residual of column " << j
                                         << " is " << ratio << " times the bound";
  }
  return ::testing::AssertionSuccess();
}

std::string system_name(const ::testing::TestParamInfo<SystemTest::ParamType>& test) {
  return std::get<Machine>(test.param).name + std::string{'_', std::get<char>(test.param)};
}

void SystemTest::SetUp() {
  const Machine& machine = std::get<Machine>(GetParam());
  if (!machine.is_present()) GTEST_SKIP() << "no GPU";
  rig = std::make_unique<Rig>(
      machine, std::hash<std::string>{}(::testing::UnitTest::GetInstance()->current_test_info()->name()));
}

Factors SystemTest::factor(const Matrix& a) {
  Operand operand(*rig, door_named("small"), precision(), a);
  EXPECT_GE(operand.factor(), 0) << getrf_last_error();
  must_succeed(getrf_set_offload_min(rig->handle(), 0));
  return operand.fetch();
}

}  // namespace getrf::testing
