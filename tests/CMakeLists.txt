find_package(GTest REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
include(GoogleTest)

set(BOCHNER_TEST_SOURCES *.cpp CACHE STRING "Patterns of the test files to build, such as io/*.cpp")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${BOCHNER_TEST_SOURCES} support/*.cpp)
add_executable(bochner_tests ${sources})
target_include_directories(bochner_tests PRIVATE .)
target_link_libraries(bochner_tests PRIVATE bochner_core nlohmann_json::nlohmann_json
                                            GTest::gmock_main hwy::hwy)
# Test bodies gain nothing from optimisation, and take much longer to compile with it. The naive
# references do gain.
target_compile_options(bochner_tests PRIVATE -O0)
file(GLOB references support/*.cpp)
set_source_files_properties(${references} PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(capi/guest_test.cpp PROPERTIES COMPILE_OPTIONS -fopenmp)
if(BOCHNER_CUDA)
  find_package(CUDAToolkit REQUIRED)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE cuda_headers)
  set_source_files_properties(capi/device_test.cpp PROPERTIES COMPILE_DEFINITIONS BOCHNER_CUDA
                                                              COMPILE_OPTIONS "${cuda_headers}")
  target_link_libraries(bochner_tests PRIVATE ${CUDA_cudart_LIBRARY})
endif()
bochner_unite(bochner_tests)
configure_file(solver/gpytorch_values.json . COPYONLY)
file(COPY released DESTINATION . PATTERN *.cpp EXCLUDE)
gtest_discover_tests(bochner_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)

find_package(Python3 3.11 COMPONENTS Interpreter)
if(BOCHNER_BENCH AND Python3_FOUND)
  add_test(NAME BenchmarkDriver COMMAND Python3::Interpreter -B
                                        ${CMAKE_CURRENT_SOURCE_DIR}/bench/driver_test.py)
  set_tests_properties(BenchmarkDriver PROPERTIES ENVIRONMENT
                       "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench;BOCHNER_BUILD=${PROJECT_BINARY_DIR}")
  add_test(NAME Manual COMMAND Python3::Interpreter -B
                               ${CMAKE_CURRENT_SOURCE_DIR}/manual/manual_test.py)
  set_tests_properties(Manual PROPERTIES ENVIRONMENT BOCHNER_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
endif()
if(Python3_FOUND)
  add_test(NAME Layers COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py
                               ${CMAKE_NM} ${PROJECT_BINARY_DIR}/host/layers)
endif()
add_dependencies(bochner_tests bochner_command bochner_example)

if(BOCHNER_FORTRAN)
  add_executable(bochner_fortran_test fortran/binding_test.f90)
  target_link_libraries(bochner_fortran_test PRIVATE bochner::fortran)
  add_test(NAME FortranBinding COMMAND bochner_fortran_test)
endif()
