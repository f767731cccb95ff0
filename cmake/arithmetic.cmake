# The compiler may fuse a product with a sum, and may change the arithmetic in no other way.

set(arithmetic_options -ffp-contract=fast -fno-math-errno)

# Intel's compiler is fast-math unless it is told otherwise, and no macro shows that. Its precise model fuses too.
if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "fp-model[= ]fast")
    message(FATAL_ERROR "miniapp cannot be built with -fp-model=fast, which changes the arithmetic")
  endif()
  set(arithmetic_options -fp-model=precise -fno-math-errno)
endif()
