#pragma once

#include <algorithm>
#include <complex>
#include <functional>
#include <istream>
#include <memory>
#include <string>
#include <vector>

#include "testing/testers/sizes.hpp"
#include "testing/testers/source.hpp"

namespace getrf::testers {

struct Entry {
  int64_t i = 0;
  int64_t j = 0;
  std::complex<double> value;
};

/// The entries are sorted by column, count from 0 and include those that symmetry implies. Repeated ones add up.
struct SparseMatrix {
  Size size;
  std::vector<Entry> entries;
  int64_t underflows = 0;  ///< numbers that are 0 in the caller's precision, but not in the file
};

/// What the reader's caller can take.
struct ReadLimits {
  bool complex = true;
  bool single = false;
  /// Called before any entry is read; throws to refuse the size.
  std::function<void(Size)> check_size = [](Size) {};
};

/// Reads a Matrix Market file; one given by its path may be compressed by gzip. Errors are thrown as "name: line N:
/// cause".
SparseMatrix read_matrix_market(std::istream& text, const std::string& name, const ReadLimits& limits);
SparseMatrix read_matrix_market(const std::string& path, const ReadLimits& limits);

template <class T>
Source<T> source_of(SparseMatrix matrix) {
  const auto entries = std::make_shared<const std::vector<Entry>>(std::move(matrix.entries));
  return {matrix.size.m, matrix.size.n, [entries](int64_t j, std::span<Wide<T>> column) {
            std::ranges::fill(column, Wide<T>(0));
            auto entry = std::ranges::lower_bound(*entries, j, {}, &Entry::j);
            for (; entry != entries->end() && entry->j == j; ++entry) {
              if constexpr (is_complex<T>) {
                column[entry->i] += entry->value;
              } else {
                column[entry->i] += entry->value.real();
              }
            }
          }};
}

template <class T>
struct MatrixFile {
  MatrixFile(const std::string& path, const std::function<void(Size)>& check_size) : comment("file: " + path) {
    SparseMatrix matrix = read_matrix_market(path, {is_complex<T>, std::is_same_v<Real<T>, float>, check_size});
    if (matrix.underflows > 0) {
      comment +=
          "; warning: " + std::to_string(matrix.underflows) + " of its entries underflowed to 0 in this precision";
    }
    source = source_of<T>(std::move(matrix));
  }

  std::string comment;  ///< for the table
  Source<T> source;
};

}  // namespace getrf::testers
