getrf_add_layer(api
  SOURCES
    async_calls.cpp
    batch_arguments.cpp
    batched_calls.cpp
    call.cpp
    copy_calls.cpp
    factor_calls.cpp
    factors_calls.cpp
    for_lapack.cpp
    handle_calls.cpp
    inverse_calls.cpp
    memory_calls.cpp
    mixed_calls.cpp
    runtime_calls.cpp
    solve_calls.cpp
  LIBRARIES getrf_headers
)
