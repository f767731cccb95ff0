# A folder may use only those before it. tests/python/test_source_layout.py holds every #include to that.

# The library that is installed.
add_subdirectory(core)
add_subdirectory(comm)
add_subdirectory(backends)
add_subdirectory(math)
add_subdirectory(kernels)

add_subdirectory(dft)

# The run rules freeze these, which do all the timing, counting and checking.
add_subdirectory(io)
add_subdirectory(platform)
add_subdirectory(harness)
add_subdirectory(workloads)
add_subdirectory(app)
