// The library finds out what is in range by letting results overflow or become NaN. So it runs with no trap enabled,
// and the flags that it raises mean nothing to its caller.
#pragma once

#include <cfenv>
#include <cstdint>

namespace getrf::host {

/// A thread's floating-point environment, put aside. On x86-64 and AArch64 that takes a few cycles unless a trap is
/// enabled.
class HeldEnvironment {
 public:
  /// Disables the traps. The rounding mode and flush-to-zero stay as they are.
  void hold() {
#ifdef __x86_64__
    constexpr unsigned sse_masks = 0x1f80, x87_masks = 0x3f;
    uint16_t x87_control = 0;
    asm volatile("stmxcsr %0; fnstcw %1; fnstsw %2" : "=m"(sse_), "=m"(x87_control), "=m"(x87_status_) : : "memory");
    may_trap_ = (sse_ & sse_masks) != sse_masks || (x87_control & x87_masks) != x87_masks;
#elif defined(__aarch64__)
    constexpr uint64_t trap_bits = 0x9f00;
    asm volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control_), "=r"(status_) : : "memory");
    may_trap_ = (control_ & trap_bits) != 0;
#endif
    if (may_trap_) std::feholdexcept(&whole_);
  }

  /// Puts back the traps and the flags, on any thread.
  void restore() const {
    if (may_trap_) {
      std::fesetenv(&whole_);
      return;
    }
#ifdef __x86_64__
    uint32_t sse = 0;
    uint16_t x87_status = 0;
    asm volatile("stmxcsr %0; fnstsw %1" : "=m"(sse), "=m"(x87_status) : : "memory");
    const auto raised = static_cast<int>(x87_status & ~unsigned{x87_status_} & unsigned{FE_ALL_EXCEPT});
    if (raised != 0) std::feclearexcept(raised);
    if (raised != 0 || sse != sse_) asm volatile("ldmxcsr %0" : : "m"(sse_) : "memory");
#elif defined(__aarch64__)
    uint64_t control = 0;
    uint64_t status = 0;
    asm volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(status) : : "memory");
    if (control != control_) asm volatile("msr fpcr, %0" : : "r"(control_) : "memory");
    if (status != status_) asm volatile("msr fpsr, %0" : : "r"(status_) : "memory");
#endif
  }

  [[nodiscard]] bool may_trap() const { return may_trap_; }

 private:
  bool may_trap_ = true;
  std::fenv_t whole_{};
#ifdef __x86_64__
  uint32_t sse_ = 0;
  uint16_t x87_status_ = 0;
#elif defined(__aarch64__)
  uint64_t control_ = 0;
  uint64_t status_ = 0;
#endif
};

/// While it lives, this thread does not trap. It keeps the caller's environment for the two classes below, and then
/// puts it back.
class InLibraryEnvironment {
 public:
  InLibraryEnvironment();
  InLibraryEnvironment(const InLibraryEnvironment&) = delete;
  InLibraryEnvironment& operator=(const InLibraryEnvironment&) = delete;
  ~InLibraryEnvironment();

 private:
  HeldEnvironment callers_;
};

/// Goes back to the caller's environment for a while: for a callback, or to start threads, which inherit it.
class InCallersEnvironment {
 public:
  InCallersEnvironment();
  InCallersEnvironment(const InCallersEnvironment&) = delete;
  InCallersEnvironment& operator=(const InCallersEnvironment&) = delete;
  ~InCallersEnvironment();

 private:
  HeldEnvironment* callers_;
};

/// A BLAS that is built on OpenMP works on the program's threads, which have the program's traps. If the caller has
/// any, this disables theirs too while it lives.
class BlasThreadsWithoutTraps {
 public:
  /// For a call in which no matrix has more than `largest_size` rows or columns.
  explicit BlasThreadsWithoutTraps(int64_t largest_size);
  BlasThreadsWithoutTraps(const BlasThreadsWithoutTraps&) = delete;
  BlasThreadsWithoutTraps& operator=(const BlasThreadsWithoutTraps&) = delete;
  ~BlasThreadsWithoutTraps();

 private:
  using Parallel = void(void (*work)(void*), void* data, unsigned threads, unsigned flags);
  Parallel* parallel_ = nullptr;
};

}  // namespace getrf::host
