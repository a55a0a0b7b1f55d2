#include "testing/testers/table.hpp"

#include <fmt/core.h>

#include <iostream>
#include <stdexcept>

namespace getrf::testers {
namespace {

void write_line(std::ostream& stream, const std::string& line, const std::string& name) {
  if (!(stream << line << '\n' << std::flush)) throw std::runtime_error("cannot write to " + name);
}

std::string status_of(const Row& row) {
  if (row.failed()) return "failed";
  return row.verdict ? "ok" : "";
}

const char* formula_of_error(const Options& options) {
  if (options.job == Job::gesvx) return "max|Ax-b|/(|A||x|+|b|)";
  if (options.job == Job::mixed) return "|Ax-b|/(|A|*|x|)";
  if (options.job == Job::gbsv) return "|Ax-b|/(sqrt(W)*|A|*|x|)";
  if (options.job == Job::gesv || options.check == Check::solve) return "|Ax-b|/(N*|A|*|x|)";
  return options.check == Check::componentwise ? "max|PA-LU|/(|L||U|)" : "|PA-LU|/(N*|A|)";
}

}  // namespace

/// A column's heading and its text in one row, for people and as CSV.
struct Table::Column {
  std::string heading;
  size_t width;
  std::string text;
  std::string csv_heading;
  std::string csv_text;

  static Column number(const std::string& heading, size_t width, const std::string& csv_heading,
                       fmt::format_string<double&> format, std::optional<double> value) {
    const std::string text = value ? fmt::format(format, *value) : "";
    return {heading, width, value ? text : "---", csv_heading, text};
  }

  static Column rate(const std::string& label, const std::string& name, double flops, std::optional<double> seconds) {
    Column column{label + " Gflop/s (sec)", 22, "---   (   ---   )", name + "_gflops," + name + "_seconds", ","};
    if (!seconds) return column;
    const double gflops = flops > 0 ? flops / *seconds / 1e9 : 0;
    column.text = *seconds < 1e-4 ? fmt::format("{:.2f} ({:9.3e})", gflops, *seconds)
                                  : fmt::format("{:.2f} ({:9.6f})", gflops, *seconds);
    column.csv_text = fmt::format("{:.6g},{:.6g}", gflops, *seconds);
    return column;
  }
};

Table::Table(const Options& options, bool on_gpu) : options_(options), on_gpu_(on_gpu) {
  if (!options.csv || options.csv->empty()) return;
  csv_file_.open(*options.csv);
  if (!csv_file_) throw std::runtime_error("cannot write to " + *options.csv);
}

std::vector<Table::Column> Table::columns(const Row& row) const {
  const std::string m = std::to_string(row.size.m);
  const std::string n = std::to_string(row.size.n);
  std::vector<Column> all = {{"M", 6, m, "m", m},
                             {"N", 6, n, "n", n},
                             Column::rate("CPU", "cpu", row.flops, row.lapack_seconds),
                             Column::rate(on_gpu_ ? "GPU" : "Host", on_gpu_ ? "gpu" : "host", row.flops, row.seconds)};
  if (options_.cusolver) {
    all.push_back(Column::rate("cuSOLVER", "cusolver", row.flops, row.cusolver_seconds));
    const auto ratio =
        row.cusolver_seconds && row.seconds ? std::optional(*row.cusolver_seconds / *row.seconds) : std::nullopt;
    all.push_back(Column::number("ratio", 6, "ratio", "{:.2f}", ratio));
  }
  if (options_.breakdown) add_stages("", "", row.breakdown, all);
  if (options_.breakdown && options_.cusolver) add_stages("cuSOLVER ", "cusolver_", row.cusolver_breakdown, all);
  if (options_.determinant)
    all.push_back(Column::number("log10|det|", 14, "log10_det", "{:.6f}", row.log10_determinant));
  if (options_.checksum) {
    const std::string digits = row.checksum ? fmt::format("{:016x}", *row.checksum) : "";
    all.push_back({"checksum", 16, row.checksum ? digits : "---", "checksum", digits});
  }
  add_refinement(row, all);
  const std::string formula = formula_of_error(options_);
  all.push_back(Column::number(formula, formula.size(), "error", "{:.2e}",
                               row.verdict ? std::optional(row.verdict->error) : std::nullopt));
  all.push_back({"", 0, status_of(row), "status", status_of(row)});
  return all;
}

void Table::add_stages(const std::string& label, const std::string& name, const std::optional<Times>& times,
                       std::vector<Column>& all) const {
  const auto add = [&](const std::string& stage, double Times::*member) {
    const auto seconds = times ? std::optional((*times).*member) : std::nullopt;
    all.push_back(Column::number(label + stage, std::max<size_t>(9, label.size() + stage.size()),
                                 name + stage + "_seconds", "{:.6f}", seconds));
  };
  add("copy_in", &Times::copy_in);
  add("factor", &Times::factor);
  if (options_.job == Job::gesv) add("solve", &Times::solve);
  add("copy_out", &Times::copy_out);
}

void Table::add_refinement(const Row& row, std::vector<Column>& all) const {
  if (options_.job == Job::mixed) all.push_back(Column::number("iter", 4, "iter", "{:.0f}", row.iter));
  if (options_.job != Job::gesvx) return;
  all.push_back(Column::number("rcond", 9, "rcond", "{:.2e}", row.accuracy.rcond));
  all.push_back(Column::number("1/growth", 9, "reciprocal_growth", "{:.2e}", row.accuracy.reciprocal_growth));
  all.push_back(Column::number("ferr", 9, "ferr", "{:.2e}", row.accuracy.ferr));
  all.push_back(Column::number("berr", 9, "berr", "{:.2e}", row.accuracy.berr));
  all.push_back(Column::number("|x-x0|/|x|", 10, "forward_error", "{:.2e}", row.accuracy.forward_error));
}

void Table::comment(const std::string& text) const {
  write_line(csv_only() ? std::cerr : std::cout, "% " + text, "the output");
}

void Table::start() {
  std::string headings;
  std::string csv;
  for (const Column& column : columns({})) {
    if (!column.heading.empty())
      headings += fmt::format("{}{:>{}}", headings.empty() ? "" : "  ", column.heading, column.width);
    csv += (csv.empty() ? "" : ",") + column.csv_heading;
  }
  if (!csv_only())
    write_line(std::cout, "%" + headings.substr(1) + "\n%" + std::string(headings.size() + 7, '='), "the output");
  write_csv(csv);
}

void Table::add(const Row& row) {
  std::string line;
  std::string csv;
  for (const Column& column : columns(row)) {
    if (!column.text.empty()) line += fmt::format("{}{:>{}}", line.empty() ? "" : "  ", column.text, column.width);
    csv += (csv.empty() ? "" : ",") + column.csv_text;
  }
  if (!csv_only()) write_line(std::cout, line, "the output");
  write_csv(csv);
  for (const auto& note : row.notes) comment(note);
}

void Table::write_csv(const std::string& line) {
  if (options_.csv) write_line(csv_only() ? std::cout : csv_file_, line, csv_only() ? "the output" : *options_.csv);
}

}  // namespace getrf::testers
