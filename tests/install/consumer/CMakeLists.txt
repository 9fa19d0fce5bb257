# A user's project. It builds PROGRAM as C on the shared library, and as C++ on the static one.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C CXX)

if(PRAXO_SOURCE)
  add_subdirectory("${PRAXO_SOURCE}" praxo)
else()
  find_package(praxo 1 REQUIRED)
endif()

configure_file("${PROGRAM}" program.cpp COPYONLY)
add_executable(shared "${PROGRAM}")
add_executable(static "${PROJECT_BINARY_DIR}/program.cpp")
target_link_libraries(shared PRIVATE praxo::praxo)
target_link_libraries(static PRIVATE praxo::static)

enable_testing()
add_test(NAME shared COMMAND shared)
add_test(NAME static COMMAND static)
