find_package(fmt 9 REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# The tests' own code is left as in any other build, so that a compiler cache can supply it.
if(BOCHNER_SANITIZE)
  add_compile_options(${sanitizers} -Og -g1)
endif()

# All layers together. The CUDA module, the tests and the benchmark may include any of its headers.
add_library(bochner_core STATIC)
set_target_properties(bochner_core PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(bochner_core INTERFACE ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(bochner_core PUBLIC fmt::fmt
                                   PRIVATE hwy::hwy OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

# The same code, for targets that may include only the public headers.
add_library(bochner_static INTERFACE)
target_include_directories(bochner_static INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bochner_static INTERFACE fmt::fmt $<LINK_ONLY:bochner_core>)

add_library(bochner SHARED)
add_library(bochner::bochner ALIAS bochner)
# The public headers keep to C++20, the newest that nvcc takes.
target_compile_features(bochner PUBLIC cxx_std_20)
target_include_directories(bochner PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(bochner PRIVATE bochner_core)
target_link_options(bochner PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(bochner PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Before 1.0, a minor version may change the C++ interface.
set_target_properties(bochner PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# Its threads outlive any call, so dlclose must leave it loaded.
target_link_options(bochner PRIVATE LINKER:-z,nodelete)

# Highway includes its sources again for each instruction set, and the modules that are loaded on
# demand should link only the few objects that they need. Those layers are therefore NO_UNITY.
include(${PROJECT_SOURCE_DIR}/cmake/Layers.cmake)
bochner_add_layer(core NO_UNITY)
bochner_add_layer(data DEPENDS core)
bochner_add_layer(kernel DEPENDS data)
bochner_add_layer(spectral DEPENDS kernel)
bochner_add_layer(solver DEPENDS kernel NO_UNITY)
bochner_add_layer(optimiser DEPENDS solver)
bochner_add_layer(cpu DEPENDS optimiser NO_UNITY)
bochner_add_layer(runtime DEPENDS cpu)
bochner_add_layer(forecast DEPENDS runtime)
bochner_add_layer(inference DEPENDS optimiser spectral)
bochner_add_layer(distributed DEPENDS core EXCLUDE mpi.cpp)
bochner_add_layer(io DEPENDS forecast)
bochner_add_layer(report DEPENDS forecast spectral)
bochner_add_layer(api DEPENDS distributed inference io)
bochner_add_layer(capi LINKS api report)

set(unused_simd HWY_SSSE3 HWY_SSE4 HWY_SVE HWY_SVE2 HWY_SVE_256 HWY_SVE2_128 HWY_RVV)
list(JOIN unused_simd "|" unused_simd)
target_compile_definitions(bochner_layer_cpu PRIVATE "HWY_DISABLED_TARGETS=(${unused_simd})")
target_link_libraries(bochner_layer_cpu PRIVATE hwy::hwy)
target_link_libraries(bochner_layer_io PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(bochner_layer_capi PRIVATE BOCHNER_VERSION="${PROJECT_VERSION}")

add_subdirectory(core)
add_subdirectory(distributed)
add_subdirectory(cli)
