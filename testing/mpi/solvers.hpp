#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include "testing/mpi/grid_matrix.hpp"

// The routines that libgetrf_scalapack replaces, called as a program does. Each returns info.
namespace getrf::testers {

using Pgetrf = void(const Int* m, const Int* n, void* a, const Int* ia, const Int* ja, const Int* desca, Int* ipiv,
                    Int* info);
using Pgetrs = void(const char* trans, const Int* n, const Int* nrhs, const void* a, const Int* ia, const Int* ja,
                    const Int* desca, const Int* ipiv, void* b, const Int* ib, const Int* jb, const Int* descb,
                    Int* info, size_t trans_length);
using Pgesv = void(const Int* n, const Int* nrhs, void* a, const Int* ia, const Int* ja, const Int* desca, Int* ipiv,
                   void* b, const Int* ib, const Int* jb, const Int* descb, Int* info);
extern "C" {
Pgetrf pdgetrf_;
Pgetrs psgetrs_, pdgetrs_, pcgetrs_, pzgetrs_;
Pgesv psgesv_, pdgesv_, pcgesv_, pzgesv_;
}

template <class T>
Int grid_getrs(char trans, const GridMatrix<T>& lu, GridMatrix<T>& b,
               Pgetrs* routine = pick<T>(psgetrs_, pdgetrs_, pcgetrs_, pzgetrs_)) {
  const Int n = lu.n();
  const Int nrhs = b.n();
  Int info = 0;
  routine(&trans, &n, &nrhs, lu.data(), &lu.ia, &lu.ja, lu.desca(), lu.ipiv.data(), b.data(), &b.ia, &b.ja, b.desca(),
          &info, 1);
  return info;
}

template <class T>
Int grid_gesv(GridMatrix<T>& a, GridMatrix<T>& b) {
  const Int n = a.n();
  const Int nrhs = b.n();
  Int info = 0;
  pick<T>(psgesv_, pdgesv_, pcgesv_, pzgesv_)(&n, &nrhs, a.data(), &a.ia, &a.ja, a.desca(), a.ipiv.data(), b.data(),
                                              &b.ia, &b.ja, b.desca(), &info);
  return info;
}

/// ScaLAPACK's own. libgetrf has taken the name, so it is looked up in the library that has pdgetri_.
template <class T, class Signature>
Signature* scalapack_routine(const char* name) {
  Dl_info home{};
  void* const library =
      dladdr(dlsym(RTLD_DEFAULT, "pdgetri_"), &home) != 0 ? dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  const std::string symbol = fmt::format("p{}{}_", pick<T>('s', 'd', 'c', 'z'), name);
  void* const routine = library != nullptr ? dlsym(library, symbol.c_str()) : nullptr;
  if (routine == nullptr) throw std::runtime_error("-l needs ScaLAPACK as a shared library");
  return reinterpret_cast<Signature*>(routine);
}

template <class T>
Int scalapack_getrf(GridMatrix<T>& a) {
  const Int m = a.m();
  const Int n = a.n();
  Int info = 0;
  scalapack_routine<T, Pgetrf>("getrf")(&m, &n, a.data(), &a.ia, &a.ja, a.desca(), a.ipiv.data(), &info);
  if (info < 0) throw std::runtime_error(fmt::format("ScaLAPACK's pXgetrf returned {}", info));
  return info;
}

template <class T>
Int scalapack_getrs(char trans, const GridMatrix<T>& lu, GridMatrix<T>& b) {
  return grid_getrs(trans, lu, b, scalapack_routine<T, Pgetrs>("getrs"));
}

}  // namespace getrf::testers
