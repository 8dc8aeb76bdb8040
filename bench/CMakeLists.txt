find_package(LAPACK REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_executable(bochner_bench lapack.cpp library.cpp main.cpp protocol.cpp quadratic.cpp)
target_link_libraries(bochner_bench PRIVATE bochner_core LAPACK::LAPACK
                                            nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

target_sources(bochner_bench PRIVATE bindings.cpp features.cpp reading.cpp reports.cpp)
if(BOCHNER_FORTRAN)
  target_sources(bochner_bench PRIVATE bindings.f90)
  target_link_libraries(bochner_bench PRIVATE bochner::fortran)
  set_source_files_properties(bindings.cpp PROPERTIES COMPILE_DEFINITIONS BOCHNER_FORTRAN)
endif()
bochner_unite(bochner_bench)

add_executable(bochner_host_share host_share.cpp)
target_link_libraries(bochner_host_share PRIVATE bochner_core)

# A program of its own, so that bochner_bench starts without the CUDA libraries.
if(BOCHNER_CUDA)
  find_package(CUDAToolkit REQUIRED)
  add_executable(bochner_gpu_floor gpu_floor.cpp protocol.cpp)
  target_link_libraries(bochner_gpu_floor PRIVATE CUDA::cudart CUDA::cublas CUDA::cusolver
                                                  nlohmann_json::nlohmann_json)
endif()

if(BOCHNER_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
  add_library(bochner_count_messages MODULE mpi_counter.cpp)
  target_link_libraries(bochner_count_messages PRIVATE MPI::MPI_CXX)
endif()
