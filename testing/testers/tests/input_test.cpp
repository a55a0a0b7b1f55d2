// The parsers of sizes and of Matrix Market files.
#include <gtest/gtest.h>

#include <sstream>

#include "testing/testers/matrix_market.hpp"

namespace getrf::testers {
namespace {

struct Example {
  const char* text;
  const char* expected;
};

/// What was read, as text, or the error.
std::string read_sizes(const std::vector<std::string>& texts) try {
  std::ostringstream out;
  for (const Size size : parse_sizes(texts)) out << size.m << 'x' << size.n << ' ';
  return out.str();
} catch (const std::invalid_argument& error) {
  return error.what();
}

/// The matrix by rows, or the error.
std::string read_matrix(const std::string& text, const ReadLimits& limits = {}) try {
  std::istringstream stream(text);
  const auto source = source_of<std::complex<double>>(read_matrix_market(stream, "a.mtx", limits));
  std::vector<std::complex<double>> column(source.m);
  std::ostringstream out;
  for (int64_t i = 0; i < source.m; ++i) {
    for (int64_t j = 0; j < source.n; ++j) {
      source.write_column(j, column);
      out << column[i].real();
      if (column[i].imag() != 0) out << std::showpos << column[i].imag() << std::noshowpos << 'i';
      out << (j + 1 < source.n ? " " : ";");
    }
  }
  return out.str();
} catch (const std::runtime_error& error) {
  return error.what();
}

const std::string banner = "%%MatrixMarket matrix ";

#define EXPECT_CONTAINS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)

TEST(Sizes, AreRead) {
  const Example examples[] = {{"5", "5x5 "},
                              {"0,3", "0x3 "},
                              {"5,6,7", "5x6 "},
                              {"10:30:10", "10x10 20x20 30x30 "},
                              {"10:29:10", "10x10 20x20 "},
                              {"30:10:-10,4", "30x4 20x4 10x4 "},
                              {"1:3:1,10:90:10", "1x10 2x20 3x30 "},
                              {"7,8,1:2:1", "7x8 7x8 "},
                              {"4:9:0", "4x4 "},
                              {"5, 6", "5x6 "},
                              {"1:9223372036854775807:9223372036854775807", "1x1 "},
                              {"5:0:-9223372036854775808", "5x5 "}};
  for (const auto [text, expected] : examples) EXPECT_EQ(read_sizes({text}), expected);
  EXPECT_EQ(read_sizes({"2", "1,3"}), "2x2 1x3 ");
}

TEST(Sizes, NonsenseIsRefused) {
  const Example examples[] = {{"", "not a 64-bit"},
                              {"1e3", "'1e3' is not"},
                              {"5,", "not a 64-bit"},
                              {"-5", "negative"},
                              {"1:5", "start:end:step"},
                              {"1,2,3,4", "m[,n[,k]]"},
                              {"9:1:1", "away from the end"},
                              {"1:9:-1", "away from the end"},
                              {"99999999999999999999", "not a 64-bit"},
                              {"0:9223372036854775807:1", "at most 10000"}};
  for (const auto [text, expected] : examples) EXPECT_CONTAINS(read_sizes({text}), expected);
  EXPECT_CONTAINS(read_sizes({"1:10000:1", "5"}), "at most 10000");
}

TEST(MatrixMarket, EveryFormIsRead) {
  const Example examples[] = {
      {"coordinate real general\n2 3 2\n2 3 1.5\n1 1 -2\n", "-2 0 0;0 0 1.5;"},
      {"coordinate integer general\n1 1 3\n1 1 4\n1 1 5\n1 1 -2\n", "7;"},
      {"array unsigned-integer general\n1 2\n7\n18446744073709551615\n", "7 1.84467e+19;"},
      {"coordinate pattern general\n2 2 2\n1 2\n2 1\n", "0 1;1 0;"},
      {"coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", "1 1;1 0;"},
      {"coordinate real symmetric\n2 2 3\n1 1 5\n1 2 3\n1 2 1\n", "5 4;4 0;"},
      {"coordinate real skew-symmetric\n2 2 1\n2 1 3\n", "0 -3;3 0;"},
      {"coordinate complex symmetric\n2 2 1\n2 1 1 2\n", "0 1+2i;1+2i 0;"},
      {"coordinate complex hermitian\n2 2 2\n2 1 1 2\n2 2 7 0\n", "0 1-2i;1+2i 7;"},
      {"coordinate real general\n2 1 0\n", "0;0;"},
      {"array real general\n2 3\n1\n2\n3\n4\n5\n6\n", "1 3 5;2 4 6;"},
      {"array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", "1 2 3;2 4 5;3 5 6;"},
      {"array real skew-symmetric\n3 3\n1\n2\n3\n", "0 -1 -2;1 0 -3;2 3 0;"},
      {"array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", "1 2-3i;2+3i 4;"},
      {"array real general\n0 4\n", ""},
      {"array real general\n5 1\n1.5D+02\n-2d-1\n+.5E1\n7.\n1e-400", "150;-0.2;5;7;0;"},
      {"array real general\n2 1\nNaN\n-Inf\n", "nan;-inf;"},
  };
  for (const auto [text, expected] : examples) EXPECT_EQ(read_matrix(banner + text), expected) << text;
}

TEST(MatrixMarket, UntidyTextIsRead) {
  EXPECT_EQ(read_matrix("\xEF\xBB\xBF%%MATRIXMARKET\tMatrix  COORDINATE Real General \r\n% a comment\r\n\r\n"
                        " 2\t2 2\r\n\r\n%\r\n\t1 1\t3 % another\r\n+2\u00A002 4\r\n\r\n"),
            "3 0;0 4;");
}

TEST(MatrixMarket, ErrorsNameTheLineAndTheCause) {
  const Example examples[] = {
      {"sparse real general\n", "line 1: the banner has 'sparse'"},
      {"array real\n", "line 1: expected the banner"},
      {"array pattern general\n", "line 1: a pattern must be in coordinate format"},
      {"array real general\n% nothing\n", "line 2: the file is truncated"},
      {"array real general\n2 2 4\n", "line 2: expected the size line"},
      {"array real general\n-2 2\n", "line 2: the row count '-2'"},
      {"array real symmetric\n2 3\n", "line 2: a matrix with symmetry must be square"},
      {"array real general\n4000000000 4000000000\n", "line 2: no memory holds"},
      {"array real general\n2 1\n1\n", "line 3: the file is truncated: it ends after 1 of 2"},
      {"array real general\n1 1\n1\n2\n", "line 4: there are more than the 1 entries"},
      {"array real general\n1 1\n1,5\n", "line 3: '1,5' is not a decimal number"},
      {"array real general\n1 1\n0x1d\n", "line 3: '0x1d' is not a decimal number"},
      {"array real general\n1 1\n1e999\n", "line 3: 1e999 is too large"},
      {"coordinate real general\n2 2 9000000000000000000\n1 1 1\n", "line 3: the file is truncated"},
      {"coordinate real general\n2 2 1\n1 1", "line 3: the entry has 2 fields where 3 belong; the file is truncated"},
      {"coordinate real general\n2 2 1\n1 1 2 3\n", "line 3: the entry has 4 fields"},
      {"coordinate real general\n2 2 1\n0 1 1\n", "line 3: row index 0 is out of range 1 to 2"},
      {"coordinate real general\n2 2 1\n\n1 3 1\n", "line 4: column index 3 is out of range 1 to 2"},
      {"coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "line 4: both (1, 2) and (2, 1) are given"},
      {"coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "line 3: the diagonal of a skew-symmetric"},
      {"coordinate complex hermitian\n2 2 1\n1 1 1 1\n", "line 3: the diagonal of a Hermitian"},
  };
  for (const auto [text, expected] : examples)
    EXPECT_CONTAINS(read_matrix(banner + text), std::string("a.mtx: ") + expected);
  EXPECT_CONTAINS(read_matrix({"\x1f\x8b\x08\0", 4}), "line 1: this is not plain text");
  EXPECT_CONTAINS(read_matrix(""), "line 1: the file is empty");
}

TEST(MatrixMarket, UnderflowsAreCounted) {
  for (const bool single : {false, true}) {
    std::istringstream text(banner + "array real general\n6 1\n0\n-0e-50\n1e-40\n1e-50\n-1e-310\n1e-400\n");
    EXPECT_EQ(read_matrix_market(text, "a.mtx", {.single = single}).underflows, single ? 3 : 1);
  }
}

TEST(MatrixMarket, TheCallersLimitsHold) {
  EXPECT_CONTAINS(read_matrix(banner + "array complex general\n1 1\n1 0\n", {.complex = false}),
                  "line 1: the matrix is complex");
  EXPECT_CONTAINS(read_matrix(banner + "array real general\n1 1\n1e39\n", {.single = true}),
                  "line 3: 1e39 is too large");
  EXPECT_EQ(read_matrix(banner + "array real general\n1 1\n-3.4028235e+38\n", {.single = true}), "-3.40282e+38;");
  const auto refuse = [](Size size) { throw std::runtime_error(std::to_string(size.m * size.n) + " is too many"); };
  EXPECT_CONTAINS(read_matrix(banner + "array real general\n2 3\nbad\n", {.check_size = refuse}),
                  "line 2: 6 is too many");
}

}  // namespace
}  // namespace getrf::testers
