# libpraxo for CMake users, on its own or by add_subdirectory. The Makefile holds the recipe; this file calls it.
cmake_minimum_required(VERSION 3.21)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/praxo.h)
file(STRINGS include/praxo.h version REGEX "^#define PRAXO_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(praxo VERSION ${version} LANGUAGES C)

set(PRAXO_TAGS "" CACHE STRING "Go build tags, separated by spaces, such as praxo_no_sqlite")
set(PRAXO_BUILD_DIR "${PROJECT_BINARY_DIR}/out" CACHE PATH "Where the libraries and commands are built")
option(PRAXO_INSTALL "Install libpraxo with this project" ${PROJECT_IS_TOP_LEVEL})
find_program(PRAXO_GO go REQUIRED)
find_program(PRAXO_MAKE NAMES gmake make REQUIRED)

set(make "${PRAXO_MAKE}" -C "${PROJECT_SOURCE_DIR}"
  "BUILD=${PRAXO_BUILD_DIR}" "CC=${CMAKE_C_COMPILER}" "GO=${PRAXO_GO}" "TAGS=${PRAXO_TAGS}")
if(CMAKE_INSTALL_LIBDIR)
  list(APPEND make "LIBDIR=${CMAKE_INSTALL_LIBDIR}")
endif()
# The outer build's options and job server are not this make's.
list(PREPEND make "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS)

execute_process(COMMAND ${make} -s facts OUTPUT_VARIABLE facts COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" facts "${facts}")
list(POP_FRONT facts shared link_name system_libs)

add_custom_target(praxo_shared COMMAND ${make} shared VERBATIM
  BYPRODUCTS "${PRAXO_BUILD_DIR}/${shared}" "${PRAXO_BUILD_DIR}/${link_name}")
add_custom_target(praxo_static COMMAND ${make} static VERBATIM BYPRODUCTS "${PRAXO_BUILD_DIR}/libpraxo.a")

add_library(praxo::praxo SHARED IMPORTED GLOBAL)
add_dependencies(praxo::praxo praxo_shared)
set_target_properties(praxo::praxo PROPERTIES
  IMPORTED_LOCATION "${PRAXO_BUILD_DIR}/${shared}"
  IMPORTED_IMPLIB "${PRAXO_BUILD_DIR}/${link_name}"
  IMPORTED_SONAME "${shared}"
  INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include")

add_library(praxo::static STATIC IMPORTED GLOBAL)
add_dependencies(praxo::static praxo_static)
set_target_properties(praxo::static PROPERTIES
  IMPORTED_LOCATION "${PRAXO_BUILD_DIR}/libpraxo.a"
  INTERFACE_LINK_LIBRARIES "${system_libs}"
  INTERFACE_INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/include")

if(PRAXO_INSTALL OR PROJECT_IS_TOP_LEVEL)
  add_custom_target(praxo_all ALL COMMAND ${make} commands VERBATIM)
  add_dependencies(praxo_all praxo_shared praxo_static)
endif()

if(PRAXO_INSTALL)
  # The prefix is read at install time, for `cmake --install --prefix`. DESTDIR reaches make by the environment.
  install(CODE "set(make [==[${make}]==])")
  install(CODE [[
    get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
    execute_process(COMMAND ${make} install "PREFIX=${prefix}" COMMAND_ERROR_IS_FATAL ANY)
  ]])
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(uninstall COMMAND ${make} uninstall "PREFIX=${CMAKE_INSTALL_PREFIX}" VERBATIM)
  option(BUILD_TESTING "Let CTest run the C and C++ tests against a staged install" ON)
  if(BUILD_TESTING)
    enable_testing()
    set(stage "${PROJECT_BINARY_DIR}/prefix")
    add_test(NAME install COMMAND ${make} install "PREFIX=${stage}" DESTDIR= LIBDIR=lib)
    add_test(NAME programs COMMAND "${CMAKE_CTEST_COMMAND}"
      --build-and-test "${PROJECT_SOURCE_DIR}/bindings/c/tests" "${PROJECT_BINARY_DIR}/programs"
      --build-generator "${CMAKE_GENERATOR}" --build-noclean --build-options "-DCMAKE_PREFIX_PATH=${stage}"
      --test-command "${CMAKE_CTEST_COMMAND}" --output-on-failure)
    set_tests_properties(install PROPERTIES FIXTURES_SETUP prefix)
    set_tests_properties(programs PROPERTIES FIXTURES_REQUIRED prefix)
  endif()
endif()
