#include "testing/benchmark/report.hpp"

#include <fmt/core.h>

#include <iostream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "testing/testers/scalar.hpp"

namespace getrf::benchmark {
namespace {

/// The table and the file have the same columns.
struct Cell {
  std::string_view name;
  size_t width;
  std::string text;
};

std::string fixed(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "";
}

/// Wrong factors get no time.
std::optional<double> milliseconds(const std::optional<Measurement>& run) {
  if (!run || !run->correct()) return std::nullopt;
  return run->seconds * 1e3;
}

std::string residual(const std::optional<Measurement>& run) { return run ? fmt::format("{:.3g}", run->residual) : ""; }

std::vector<Cell> cells_of(const Case& c, const Result& result) {
  const double flops = testers::with_precision(c.precision, [&]<class T>(T) {
    return c.nrhs > 0 ? testers::getrs_flops<T>(c.n, c.nrhs) : testers::getrf_flops<T>(c.m, c.n);
  });
  const auto ours = milliseconds(result.library);
  const auto theirs = milliseconds(result.cusolver);
  return {
      {"type", 4, {c.precision}},
      {"m", 6, std::to_string(c.m)},
      {"n", 6, std::to_string(c.n)},
      {"lda", 6, std::to_string(c.lda)},
      {"variant", 12, std::string(name_of(c.variant))},
      {"devices", 7, std::to_string(c.devices)},
      {"nb", 4, c.nb > 0 ? std::to_string(c.nb) : ""},
      {"nrhs", 5, c.nrhs > 0 ? fmt::format("{}{}", c.nrhs, c.transposed ? "T" : "") : ""},
      {"runs", 4, result.library ? std::to_string(result.library->repetitions) : ""},
      {"ms", 9, fixed(ours, 3)},
      {"cusolver_ms", 11, fixed(theirs, 3)},
      {"ratio", 6, ours && theirs ? fixed(*theirs / *ours, 3) : ""},
      {"tflops", 7, ours ? fixed(flops / *ours / 1e9, 3) : ""},
      {"gemm_tflops", 11, result.gemm_rate ? fixed(*result.gemm_rate / 1e12, 2) : ""},
      {"residual", 8, residual(result.library)},
      {"cusolver_residual", 17, residual(result.cusolver)},
      {"status", 6, result.ok() ? "ok" : "failed"},
  };
}

}  // namespace

Report::Report(std::string device, const std::string& csv_path) : device_(std::move(device)), csv_path_(csv_path) {
  if (!csv_path.empty()) csv_.open(csv_path);
  std::string line;
  for (const Cell& cell : cells_of({}, {})) {
    std::cout << fmt::format("{:>{}} ", cell.name, cell.width);
    line += fmt::format("{},", cell.name);
  }
  std::cout << '\n' << std::flush;
  write_csv(line + "device");
}

void Report::add(const Case& c, const Result& result) {
  std::string line;
  for (const Cell& cell : cells_of(c, result)) {
    std::cout << fmt::format("{:>{}} ", cell.text.empty() ? "-" : cell.text, cell.width);
    line += cell.text + ",";
  }
  std::cout << result.error << '\n' << std::flush;
  write_csv(fmt::format("{}\"{}\"", line, device_));
}

void Report::write_csv(const std::string& line) {
  if (csv_path_.empty()) return;
  if (!(csv_ << line << '\n' << std::flush)) throw std::runtime_error("cannot write " + csv_path_);
}

}  // namespace getrf::benchmark
