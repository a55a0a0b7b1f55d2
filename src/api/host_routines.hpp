#pragma once

#include "api/call.hpp"

// The routines that more than one door leads to. Each logs under `name`, and takes the public call's arguments.
namespace getrf::api {

template <class T>
Int getri(const char* name, Memory memory, Int n, T* A, Int lda, const Int* ipiv, Int* info);

template <class T>
Int gecon(const char* name, Memory memory, char norm, Int n, const T* A, Int lda, Real<T> anorm, Real<T>* rcond,
          Int* info);

template <class T>
Int gesv_mixed(const char* name, Memory memory, Int n, Int nrhs, T* A, Int lda, Int* ipiv, const T* B, Int ldb, T* X,
               Int ldx, Int* iter, Int* info);

}  // namespace getrf::api
