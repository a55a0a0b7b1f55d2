#pragma once

#include <memory>

#include "testing/testers/check.hpp"
#include "testing/testers/options.hpp"

namespace getrf::testers {

/// One way to factor one host matrix and to solve with it, as often as wanted. Making it allocates all that it needs;
/// errors are thrown. It works on factors.lu and factors.solution, and `factors` must outlive it.
class Method {
 public:
  virtual ~Method() = default;
  /// Takes the host's operands to where the work is done.
  virtual void copy_in() {}
  virtual void factor() = 0;
  /// Does nothing where there is no system.
  virtual void solve() = 0;
  /// Both, in one call if there is one.
  virtual void run() {
    factor();
    solve();
  }
  /// Brings the results back to the host.
  virtual void copy_out() {}
};

/// One whose `factor` solves too.
class OneCallMethod : public Method {
 public:
  void solve() final {}
};

/// Only the library's methods store the pivots and info. `handle` is the one that the thread uses.
template <class T>
std::unique_ptr<Method> library_method(const Options& options, Routine routine, getrf_handle_t handle,
                                       Factors<T>& factors);

/// For the jobs that refine. It fills in factors.report.
template <class T>
std::unique_ptr<Method> refining_method(const Options& options, Factors<T>& factors);

template <class T>
struct Peers {
  /// For a job that refines, it stores info and the report.
  static std::unique_ptr<Method> lapack(Job job, Factors<T>& factors);
  static std::unique_ptr<Method> cusolver(const Options& options, Factors<T>& factors);
};

}  // namespace getrf::testers
