#include "testing/testers/matrix_market.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <map>
#include <stdexcept>
#include <system_error>

#include "testing/testers/text.hpp"

namespace getrf::testers {
namespace {

enum class Format : uint8_t { coordinate, array };
enum class Field : uint8_t { real, complex, integer, pattern };
enum class Symmetry : uint8_t { general, symmetric, skew, hermitian };

constexpr auto formats = std::to_array<Named<Format>>({{"coordinate", Format::coordinate}, {"array", Format::array}});
constexpr auto fields = std::to_array<Named<Field>>({{"real", Field::real},
                                                     {"double", Field::real},
                                                     {"complex", Field::complex},
                                                     {"integer", Field::integer},
                                                     {"unsigned-integer", Field::integer},
                                                     {"pattern", Field::pattern}});
constexpr auto symmetries = std::to_array<Named<Symmetry>>({{"general", Symmetry::general},
                                                            {"symmetric", Symmetry::symmetric},
                                                            {"skew-symmetric", Symmetry::skew},
                                                            {"hermitian", Symmetry::hermitian}});

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
  throw std::runtime_error(fmt::format(cause, std::forward<Arguments>(arguments)...));
}

std::vector<std::string> words_of(std::string_view line) {
  constexpr std::string_view blanks = " \t\r\f\v\xC2\xA0";  // with the no-break space of text copied from a page
  std::vector<std::string> words;
  for (auto start = line.find_first_not_of(blanks); start != std::string_view::npos;) {
    const auto end = line.find_first_of(blanks, start);
    words.emplace_back(line.substr(start, end - start));
    start = line.find_first_not_of(blanks, end);
  }
  return words;
}

template <class Value, size_t Count>
Value keyword(const std::array<Named<Value>, Count>& table, const std::string& word) {
  const auto value = look_up(table, word);
  if (!value) reject("the banner has '{:.40}' where one of {} belongs", word, names_of(table));
  return *value;
}

int64_t to_count(std::string_view word, const char* what) {
  const auto count = to_integer(word.starts_with('+') ? word.substr(1) : word);
  if (!count || *count < 0) reject("{} '{:.40}' is not a whole number of 0 or more that fits 64 bits", what, word);
  return *count;
}

int64_t to_index(std::string_view word, const char* what, int64_t limit) {
  const int64_t index = to_count(word, what);
  if (index < 1 || index > limit) reject("{} {} is out of range 1 to {}", what, index, limit);
  return index - 1;
}

class Reader {
 public:
  Reader(std::istream& text, const ReadLimits& limits) : text_(text), limits_(limits) {}

  SparseMatrix read() {
    read_banner();
    const int64_t count = read_size();
    Entry next{.i = first_stored_row(0), .j = 0, .value = {}};
    for (int64_t done = 0; done < count; ++done) {
      if (!next_data_line()) reject("the file is truncated: it ends after {} of {} entries", done, count);
      if (format_ == Format::coordinate) {
        add(coordinate_entry());
      } else {
        add({next.i, next.j, value_at(0)});
        if (++next.i == matrix_.size.m) next.i = first_stored_row(++next.j);
      }
    }
    if (next_data_line()) reject("there are more than the {} entries that the size line announces", count);
    std::ranges::stable_sort(matrix_.entries, {}, &Entry::j);
    return std::move(matrix_);
  }

  [[nodiscard]] int64_t line_number() const { return std::max<int64_t>(line_number_, 1); }

 private:
  bool next_line() {
    if (!std::getline(text_, line_)) return false;
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (++line_number_ == 1 && line_.starts_with(byte_order_mark)) line_.erase(0, byte_order_mark.size());
    if (line_.find('\0') != std::string::npos)
      reject("this is not plain text; unpack a tar or zip archive, and save UTF-16 as UTF-8");
    return true;
  }

  bool next_data_line() {
    while (next_line()) {
      words_ = words_of(std::string_view(line_).substr(0, line_.find('%')));
      if (!words_.empty()) return true;
    }
    return false;
  }

  void read_banner() {
    while (words_.empty() && next_line()) {
      for (char& c : line_) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
      words_ = words_of(line_);
    }
    if (words_.empty()) reject("the file is empty");
    if (words_.size() != 5 || words_[0] != "%%matrixmarket" || words_[1] != "matrix") {
      reject("expected the banner '%%MatrixMarket matrix FORMAT FIELD SYMMETRY', alone on a line that ends in LF");
    }
    format_ = keyword(formats, words_[2]);
    field_ = keyword(fields, words_[3]);
    symmetry_ = keyword(symmetries, words_[4]);
    if (format_ == Format::array && field_ == Field::pattern) reject("a pattern must be in coordinate format");
    if (field_ == Field::complex && !limits_.complex) reject("the matrix is complex; use a c or z tester");
  }

  /// Returns the number of entries that follow.
  int64_t read_size() {
    if (!next_data_line()) reject("the file is truncated: it ends before the size line");
    if (words_.size() != (format_ == Format::array ? 2 : 3)) {
      reject("expected the size line 'ROWS COLUMNS{}', not '{:.40}'", format_ == Format::array ? "" : " ENTRIES",
             line_);
    }
    const int64_t m = to_count(words_[0], "the row count");
    const int64_t n = to_count(words_[1], "the column count");
    if (symmetry_ != Symmetry::general && m != n) reject("a matrix with symmetry must be square, not {} x {}", m, n);
    matrix_.size = {m, n};
    limits_.check_size(matrix_.size);
    if (n > 0 && m > std::numeric_limits<int64_t>::max() / 2 / n) reject("no memory holds {} x {} entries", m, n);
    if (format_ == Format::coordinate) return to_count(words_[2], "the entry count");
    if (symmetry_ == Symmetry::general) return m * n;
    return symmetry_ == Symmetry::skew ? n * (n - 1) / 2 : n * (n + 1) / 2;
  }

  /// An array with symmetry holds the lower triangle, and a skew one no diagonal.
  [[nodiscard]] int64_t first_stored_row(int64_t j) const {
    if (symmetry_ == Symmetry::general) return 0;
    return symmetry_ == Symmetry::skew ? j + 1 : j;
  }

  /// The value that ends the line, from word `first` on.
  [[nodiscard]] std::complex<double> value_at(size_t first) {
    const size_t parts = field_ == Field::complex ? 2 : static_cast<size_t>(field_ != Field::pattern);
    if (words_.size() != first + parts) {
      reject("the entry has {} fields where {} belong{}", words_.size(), first + parts,
             text_.eof() && words_.size() < first + parts ? "; the file is truncated" : "");
    }
    if (parts == 0) return 1;
    return {to_number(words_[first]), parts == 2 ? to_number(words_[first + 1]) : 0};
  }

  double to_number(const std::string& word) {
    std::string digits = word;
    std::ranges::replace_if(
        digits, [](char c) { return c == 'D' || c == 'd'; }, 'e');
    char* end = nullptr;
    errno = 0;
    const double value = std::strtod(digits.c_str(), &end);
    if (end != digits.data() + digits.size() || word.find_first_of("xX") != std::string::npos)
      reject("'{:.40}' is not a decimal number", word);
    const double rounded = limits_.single ? static_cast<float>(value) : value;
    // Infinity and NaN are let through when they are spelled out.
    const bool out_of_range = errno == ERANGE || rounded != value;
    if (out_of_range && std::isinf(rounded)) reject("{:.40} is too large for this precision", word);
    if (out_of_range && rounded == 0) ++matrix_.underflows;
    return value;
  }

  Entry coordinate_entry() {
    const auto value = value_at(2);
    const int64_t i = to_index(words_[0], "row index", matrix_.size.m);
    const int64_t j = to_index(words_[1], "column index", matrix_.size.n);
    // Either triangle will do, but the sum of an entry and its mirror image would silently double the matrix.
    if (symmetry_ != Symmetry::general && given_below_.try_emplace(std::minmax(i, j), i > j).first->second != (i > j)) {
      reject("both ({0}, {1}) and ({1}, {0}) are given; keep one triangle, or call the matrix general", i + 1, j + 1);
    }
    return {i, j, value};
  }

  void add(const Entry& entry) {
    if (entry.value == 0.0) return;
    matrix_.entries.push_back(entry);
    if (symmetry_ == Symmetry::general) return;
    if (entry.i != entry.j) {
      const auto mirrored = symmetry_ == Symmetry::hermitian ? std::conj(entry.value) : entry.value;
      matrix_.entries.push_back({entry.j, entry.i, symmetry_ == Symmetry::skew ? -mirrored : mirrored});
    } else if (symmetry_ == Symmetry::skew) {
      reject("the diagonal of a skew-symmetric matrix must be zero");
    } else if (symmetry_ == Symmetry::hermitian && entry.value.imag() != 0) {
      reject("the diagonal of a Hermitian matrix must be real");
    }
  }

  std::istream& text_;
  const ReadLimits& limits_;
  std::string line_;
  int64_t line_number_ = 0;
  std::vector<std::string> words_;
  Format format_ = Format::coordinate;
  Field field_ = Field::real;
  Symmetry symmetry_ = Symmetry::general;
  std::map<std::pair<int64_t, int64_t>, bool> given_below_;
  SparseMatrix matrix_;
};

/// The text of a file, which may be compressed by gzip.
class FileText : public std::streambuf {
 public:
  explicit FileText(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) reject("{}: cannot open: {}", path, std::generic_category().message(errno));
  }

 private:
  int_type underflow() override {
    const int count = gzread(file_.get(), buffer_.data(), buffer_.size());
    int status = Z_OK;
    const char* const cause = gzerror(file_.get(), &status);
    if (status != Z_OK) reject("cannot read {}", cause);
    setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
    return count > 0 ? traits_type::to_int_type(buffer_[0]) : traits_type::eof();
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::array<char, 1 << 14> buffer_{};
};

}  // namespace

SparseMatrix read_matrix_market(std::istream& text, const std::string& name, const ReadLimits& limits) {
  Reader reader(text, limits);
  try {
    return reader.read();
  } catch (const std::runtime_error& error) {
    reject("{}: line {}: {}", name, reader.line_number(), error.what());
  }
}

SparseMatrix read_matrix_market(const std::string& path, const ReadLimits& limits) {
  FileText file(path);
  std::istream text(&file);
  text.exceptions(std::ios::badbit);  // passes on what FileText throws
  return read_matrix_market(text, path, limits);
}

}  // namespace getrf::testers
