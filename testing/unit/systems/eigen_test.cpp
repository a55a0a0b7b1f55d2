// The C++ class with Eigen's matrices.
#include <gtest/gtest.h>

#include <getrf/getrf.hpp>

#if __has_include(<Eigen/Core>)
#include <Eigen/Core>

namespace {

using Eigen::MatrixXd;
using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Matrix>
void expect_solves(const Matrix& a) {
  const getrf::LU lu(a);
  const MatrixXd x = MatrixXd::Random(5, 3);
  const MatrixXd b = a.lazyProduct(x);
  ByRows by_rows = b;
  MatrixXd padded = MatrixXd::Zero(9, 9);
  padded.block(1, 1, 5, 3) = b;
  padded.row(8).head(5) = b.col(0).transpose();
  lu.solve(by_rows);
  lu.solve(padded.block(1, 1, 5, 3));
  lu.solve(padded.row(8).head(5).transpose());
  EXPECT_TRUE(by_rows.isApprox(x, 1e-11));
  EXPECT_TRUE(padded.block(1, 1, 5, 3).isApprox(x, 1e-11));
  EXPECT_TRUE(padded.row(8).head(5).transpose().isApprox(x.col(0), 1e-11));
}

TEST(Eigen, OrderAndStrideAreHonoured) {
  const MatrixXd a = MatrixXd::Random(8, 7);
  expect_solves(a.block(1, 2, 5, 5));
  expect_solves(a.block(1, 2, 5, 5).transpose());
  expect_solves(ByRows(a.block(1, 2, 5, 5)));
}

TEST(Eigen, AVectorGoesWithMatricesByRows) {
  const ByRows a = 2 * MatrixXd::Identity(2, 2);
  const ByRows c = (ByRows(2, 2) << 1, 2, 3, 4).finished();
  Eigen::Vector2d d(10, 10);
  getrf::LU(a).schur(Eigen::Vector2d(2, 4), c, d);
  EXPECT_EQ(d, Eigen::Vector2d(5, -1));
}

TEST(Eigen, GapsInBothDirectionsAreRefused) {
  const MatrixXd a = MatrixXd::Random(4, 4);
  const Eigen::Map<const MatrixXd, 0, Eigen::Stride<8, 2>> every_other(a.data(), 2, 2);
  EXPECT_THROW(getrf::LU<double>{every_other}, getrf::Exception);
}

}  // namespace
#else
TEST(Eigen, OrderAndStrideAreHonoured) { GTEST_SKIP() << "Eigen is not installed"; }
#endif
