target_sources(bochner_core PRIVATE checkpoint.cpp communicator.cpp record_file.cpp shard_queue.cpp
                                    transport.cpp)

set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Only the C interface of MPI is used")
find_package(MPI 3.0 QUIET COMPONENTS CXX)
option(BOCHNER_MPI "Build the MPI module" ${MPI_CXX_FOUND})
if(BOCHNER_MPI)
  find_package(MPI 3.0 REQUIRED COMPONENTS CXX)
  add_library(bochner_mpi MODULE mpi.cpp)
  target_include_directories(bochner_mpi PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(bochner_mpi PRIVATE MPI::MPI_CXX)
  target_link_options(bochner_mpi PRIVATE LINKER:--no-undefined)
  add_dependencies(bochner bochner_mpi)
endif()
