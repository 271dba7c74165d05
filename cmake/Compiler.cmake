# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  message(FATAL_ERROR "verbsim runs on x86-64 only; this is ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# A project that takes verbsim in with FetchContent may name no build type, and searches need speed.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2)
endif()

# Reports show stacks through verbsim's own code, so every build keeps frames and line tables.
add_compile_options(-g1 -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-strict-aliasing)
# Those name each file from the top of the source tree, wherever the build is. Of two maps that fit, GCC takes the later.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options("-ffile-prefix-map=${CMAKE_BINARY_DIR}=.")
else()
  add_compile_options(-fdebug-compilation-dir=.)
endif()
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# GCC 12 warns falsely inside std::string's own code (its bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-restrict)
  # It takes a source file that a unity build includes for a header.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(VERBSIM_WERROR)
  add_compile_options(-Werror)
endif()
