#include "lu/solve/small_parts.hpp"

#include <limits>

#include "lu/host_vector.hpp"
#include "lu/solve/residual.hpp"

namespace getrf::lu {
namespace {

using Complex = std::complex<double>;
using Entries = std::span<const Complex>;

struct Column {
  int64_t index;
  Entries b;
  Entries x;
  Entries r;
};

double larger_part(Complex z) { return std::max(std::abs(z.real()), std::abs(z.imag())); }
double smaller_part(Complex z) { return std::min(std::abs(z.real()), std::abs(z.imag())); }

/// The largest real part and the largest imaginary part, without their signs.
Complex largest_parts(Entries entries) {
  Complex largest;
  for (const Complex z : entries)
    largest = {std::max(largest.real(), std::abs(z.real())), std::max(largest.imag(), std::abs(z.imag()))};
  return largest;
}

/// Whether all entries have a small part, or one has a smaller one than chance would give it.
bool has_small_parts(Entries entries) {
  const double small = larger_part(largest_parts(entries)) / 16;
  return std::ranges::all_of(entries, [&](Complex z) { return smaller_part(z) <= small; }) ||
         std::ranges::any_of(entries, [](Complex z) { return smaller_part(z) <= 0x1p-26 * larger_part(z); });
}

/// As in a real system that is stored as a complex one.
bool lacks_a_part(const Column& column) {
  const Complex sum = largest_parts(column.b) + largest_parts(column.x) + largest_parts(column.r);
  return smaller_part(sum) == 0;
}

std::vector<Column> with_small_parts(std::vector<Column> columns, Entries Column::*member,
                                     const std::vector<Complex>& all, size_t n) {
  for (Column& column : columns) column.*member = Entries(all).subspan(column.index * n, n);
  std::erase_if(columns, [&](const Column& column) { return !has_small_parts(column.*member); });
  return columns;
}

/// A real matrix of twice the rows, which are in turn real and imaginary parts.
DistributedMatrix<double> as_real(const DistributedMatrix<Complex>& a) {
  DistributedMatrix<double> real{2 * a.m, a.n, a.layout, {}};
  for (const View<Complex>& part : a.parts)
    real.parts.push_back({reinterpret_cast<double*>(part.data), 2 * part.m, part.n, 2 * part.ld});
  return real;
}

/// The factors of the real matrix, two for each column: Re x and Im x, or with a transpose x and x with its parts
/// exchanged. A solution may decay beyond single precision, so a negligible entry counts as in the combined error.
std::vector<double> real_factors(std::span<const Column> columns, Op op, double norm) {
  std::vector<double> factors;
  for (const Column& column : columns) {
    const Complex largest = largest_parts(column.x);
    const double negligible = std::numeric_limits<double>::epsilon() / 2 * larger_part(largest_parts(column.b)) / norm;
    const Complex least = largest == 0.0 ? 0 : largest / larger_part(largest) * negligible;
    for (const bool second : {false, true}) {
      for (const Complex entry : column.x) {
        const Complex z = larger_part(entry) < negligible ? least : entry;
        factors.push_back(second ? z.imag() : z.real());
        if (op != Op::none) factors.push_back(second ? z.real() : z.imag());
      }
    }
  }
  return factors;
}

/// `sums` has |op(A)| times the column's two real factors.
double error_of_parts(const Column& column, Op op, std::span<const double> sums) {
  const size_t n = column.r.size();
  const double underflow = static_cast<double>(n + 1) * std::numeric_limits<double>::min();
  const auto second = sums.last(sums.size() / 2);
  double error = 0;
  for (size_t i = 0; i < n; ++i) {
    const double real = op == Op::none ? sums[2 * i] + second[2 * i + 1] : sums[i];
    const double imaginary = op == Op::none ? sums[2 * i + 1] + second[2 * i] : second[i];
    error = std::max({error, std::abs(column.r[i].real()) / (real + std::abs(column.b[i].real()) + underflow),
                      std::abs(column.r[i].imag()) / (imaginary + std::abs(column.b[i].imag()) + underflow)});
  }
  return error;
}

}  // namespace

std::vector<double> errors_of_parts(DeviceGroup& group, Workspace& workspace, const System<Complex>& system,
                                    const Refinement<Complex>& problem, const Options& options) {
  const int64_t n = problem.b.m;
  const Op op = problem.op == Op::none ? Op::none : Op::transpose;
  // A column takes five times its own room here.
  const int64_t width = ceil_div(problem.b.n, 5);
  const Scratch scratch(workspace);
  const View<double> factors = workspace.device[0].take_matrix<double>(op == Op::none ? n : 2 * n, 2 * width);
  const View<double> sums = workspace.device[0].take_matrix<double>(op == Op::none ? 2 * n : n, 2 * width);
  const View<double> unused = workspace.device[0].take_matrix<double>(sums.m, sums.n);
  const auto multiply = [&](Range used) {
    subtract_product(group, workspace, op, as_real(system.a), factors.columns(used), unused.columns(used),
                     sums.columns(used), options);
  };
  if (workspace.counting) {
    multiply({0, sums.n});
    return {};
  }

  Stream& stream = *group[0].update;
  std::vector<double> errors(problem.b.n);
  std::vector<Column> columns;
  for (int64_t j = 0; j < problem.b.n; ++j) columns.push_back({j, {}, {}, {}});
  const std::vector<Complex> b = download(stream, problem.b);
  columns = with_small_parts(columns, &Column::b, b, n);
  if (columns.empty()) return errors;
  const std::vector<Complex> x = download(stream, problem.x);
  columns = with_small_parts(columns, &Column::x, x, n);
  if (columns.empty()) return errors;
  const std::vector<Complex> r = download(stream, problem.r);
  for (Column& column : columns) column.r = Entries(r).subspan(column.index * n, n);
  std::erase_if(columns, lacks_a_part);

  const double norm = system.norms.of(op == Op::none ? Norm::infinity : Norm::one);
  for (int64_t first = 0; first < std::ssize(columns); first += width) {
    const auto some = std::span(columns).subspan(first, std::min(width, std::ssize(columns) - first));
    const Range used{0, 2 * std::ssize(some)};
    upload(stream, real_factors(some, op, norm), factors.columns(used));
    for (const View<double> result : {sums, unused}) stream.set_zero(result.bytes());
    multiply(used);
    const std::vector<double> found = download(stream, sums.columns(used));
    for (int64_t k = 0; k < std::ssize(some); ++k)
      errors[some[k].index] = error_of_parts(some[k], op, std::span(found).subspan(2 * k * sums.m, 2 * sums.m));
  }
  return errors;
}

}  // namespace getrf::lu
