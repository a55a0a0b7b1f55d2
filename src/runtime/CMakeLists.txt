getrf_add_layer(runtime
  SOURCES
    cache.cpp
    devices.cpp
    enqueue.cpp
    environment.cpp
    errors.cpp
    frame.cpp
    handle.cpp
    log.cpp
    plan.cpp
    process.cpp
    routes.cpp
    stored_factors.cpp
    trace.cpp
  LIBRARIES getrf_headers Threads::Threads
)
