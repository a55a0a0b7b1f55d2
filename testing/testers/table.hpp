#pragma once

#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "testing/testers/options.hpp"

namespace getrf::testers {

/// In seconds.
struct Times {
  double copy_in = 0;
  double factor = 0;
  double solve = 0;
  double copy_out = 0;
};

/// What gesvx says of its result, and how wrong that is, in the worst column.
struct Accuracy {
  std::optional<double> rcond;
  std::optional<double> reciprocal_growth;
  std::optional<double> ferr;
  std::optional<double> berr;
  std::optional<double> forward_error;
};

/// One factorization. What was not measured is empty.
struct Row {
  Size size;
  double flops = 0;
  std::optional<double> lapack_seconds;
  std::optional<double> seconds;
  std::optional<double> cusolver_seconds;
  std::optional<Times> breakdown;
  std::optional<Times> cusolver_breakdown;
  std::optional<double> log10_determinant;
  std::optional<uint64_t> checksum;
  Accuracy accuracy;
  std::optional<int64_t> iter;
  std::optional<Verdict> verdict;
  bool call_failed = false;
  std::vector<std::string> notes;  ///< comments under the row

  [[nodiscard]] bool failed() const { return call_failed || (verdict && !verdict->ok); }

  /// Runs `trial`. If that throws, the row fails and a note says why.
  template <class Trial>
  void note_failure_of(const Trial& trial) {
    try {
      return trial();
    } catch (const std::bad_alloc&) {
      notes.emplace_back("error: host memory ran out");
    } catch (const std::runtime_error& error) {
      notes.push_back(std::string("error: ") + error.what());
    }
    call_failed = true;
  }
};

/// A tester's output, flushed a line at a time. Throws if it cannot be written.
class Table {
 public:
  Table(const Options& options, bool on_gpu);

  /// A line that starts with %. It goes to standard error when standard output is CSV.
  void comment(const std::string& text) const;
  void start();
  void add(const Row& row);

 private:
  struct Column;
  [[nodiscard]] std::vector<Column> columns(const Row& row) const;
  void add_stages(const std::string& label, const std::string& name, const std::optional<Times>& times,
                  std::vector<Column>& all) const;
  void add_refinement(const Row& row, std::vector<Column>& all) const;
  [[nodiscard]] bool csv_only() const { return options_.csv && options_.csv->empty(); }
  void write_csv(const std::string& line);

  const Options& options_;
  bool on_gpu_;
  std::ofstream csv_file_;
};

}  // namespace getrf::testers
