// The part of the binary interface of XLA's FFI that our handlers use. With it the package builds without jaxlib, and
// is not tied to the version that was installed at build time. XLA refuses a handler whose version it does not support.
#pragma once

#include <cstddef>
#include <cstdint>

namespace getrf::python::xla {

inline constexpr int major_version = 0, minor_version = 1;
inline constexpr int metadata_extension = 1;
inline constexpr int internal_error = 13;
enum DataType : int { f32 = 11, f64 = 12, c64 = 15, c128 = 18 };

struct Context;
struct Error;
struct Extension;

/// The start of every structure.
struct Header {
  size_t size;
  Extension* extension = nullptr;
};

struct Version {
  Header header;
  int major, minor;
};

struct Metadata {
  size_t size;
  Version version;
  uint32_t traits;
};

struct Extension {
  size_t size;
  int type;
  Extension* next;
  Metadata* metadata;  ///< if the type says so
};

struct Buffer {
  Header header;
  DataType type;
  void* data;
  int64_t rank;
  const int64_t* shape;
};

struct Buffers {
  Header header;
  int64_t count;
  const int* kinds;
  const Buffer* const* items;
};

struct Scalar {
  DataType type;
  const void* value;
};

/// Ours are all scalars.
struct Attributes {
  Header header;
  int64_t count;
  const int* kinds;
  const void* names;
  const Scalar* const* items;
};

struct NewError {
  Header header{offsetof(NewError, code) + sizeof code};
  const char* message;
  int code = internal_error;
};

struct StreamQuery {
  Header header{sizeof(StreamQuery)};
  Context* context;
  void* stream = nullptr;
};

struct ErrorDisposal {
  Header header{sizeof(ErrorDisposal)};
  Error* error;
};

struct Allocation {
  Header header{sizeof(Allocation)};
  Context* context;
  size_t bytes;
  size_t alignment = 16;  ///< the most that XLA accepts
  void* data = nullptr;
};

struct Deallocation {
  Header header{sizeof(Deallocation)};
  Context* context;
  size_t bytes;
  void* data;
};

struct Api {
  Header header;
  Version version;
  const void* internal;
  Error* (*create_error)(NewError*);
  const void* unused_error_message;
  void (*destroy_error)(ErrorDisposal*);
  const void* unused_register_handler;
  Error* (*get_stream)(StreamQuery*);
  const void* unused_types_and_state[4];
  Error* (*allocate)(Allocation*);
  Error* (*deallocate)(Deallocation*);
};

struct CallFrame {
  Header header;
  const Api* api;
  Context* context;
  int stage;
  Buffers arguments;
  Buffers results;
  Attributes attributes;
};

}  // namespace getrf::python::xla
