getrf_add_layer(runtime
  SOURCES
    cache.cpp
    devices.cpp
    environment.cpp
    errors.cpp
    frame.cpp
    gesvx_routes.cpp
    handle.cpp
    log.cpp
    process.cpp
    routes.cpp
    settings.cpp
    stored_factors.cpp
    system_routes.cpp
    trace.cpp
  LIBRARIES getrf_headers Threads::Threads
)
