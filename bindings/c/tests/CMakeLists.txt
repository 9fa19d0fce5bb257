# The C and C++ tests, as a project of their own that knows only an installed libpraxo:
#   cmake -S bindings/c/tests -B DIR -DCMAKE_PREFIX_PATH=PREFIX && cmake --build DIR && ctest --test-dir DIR
cmake_minimum_required(VERSION 3.21)
project(praxo_tests LANGUAGES C CXX)

find_package(praxo 1 REQUIRED)
find_package(Threads REQUIRED)
enable_testing()

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON) # so that our headers' warnings count
add_compile_options(-Wall -Wextra -pedantic -Werror)

file(GLOB sources CONFIGURE_DEPENDS *_test.c *_test.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME)
  string(MAKE_C_IDENTIFIER "${name}" name)
  add_library(${name} OBJECT "${source}")
  target_link_libraries(${name} PRIVATE praxo::praxo Threads::Threads)

  foreach(library IN ITEMS praxo static)
    set(test ${name}_${library})
    add_executable(${test} $<TARGET_OBJECTS:${name}>)
    target_link_libraries(${test} PRIVATE praxo::${library} Threads::Threads m)
    add_test(NAME ${test} COMMAND ${test})
    set_tests_properties(${test} PROPERTIES TIMEOUT 300)
    if("$ENV{PRAXO_NO_SKIP}" STREQUAL "")
      set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
  endforeach()
endforeach()
