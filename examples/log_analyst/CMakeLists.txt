# With an installed libpraxo:  cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
# With its source:             cmake -S . -B build -DPRAXO_SOURCE=FOLDER
cmake_minimum_required(VERSION 3.21)
project(log_analyst LANGUAGES CXX)

if(PRAXO_SOURCE)
  add_subdirectory("${PRAXO_SOURCE}" praxo)
else()
  find_package(praxo 1 REQUIRED)
endif()

add_executable(log_analyst log_analyst.cpp)
target_compile_features(log_analyst PRIVATE cxx_std_17)
target_link_libraries(log_analyst PRIVATE praxo::praxo)
