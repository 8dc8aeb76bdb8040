# These forms also embed PTX, which a driver at least as new as the toolkit compiles for later GPUs.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80 90)
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)
find_package(CUDAToolkit ${least_cuda} REQUIRED)

add_library(bochner_cuda MODULE
  backend.cpp module.cpp optimiser.cu series_batch.cpp slot_pool.cpp solvers.cpp user_parameters.cu
  runtime/context.cpp runtime/current_device.cpp runtime/libraries.cpp runtime/memory.cpp
  runtime/transfers.cpp
  panels/cholesky_panels.cu stationary/lags.cu
  dense/blocked.cpp dense/covariance.cu dense/factor.cu dense/gradient.cu dense/gsm.cu
  dense/prediction.cu dense/small.cu dense/solver.cpp
  streaming/algebra.cpp streaming/solver.cu streaming/state_blocks.cu
  toeplitz/fused.cu toeplitz/schur_leaf.cu toeplitz/shared_memory.cu toeplitz/solver.cu
  toeplitz/transforms.cpp)
target_include_directories(bochner_cuda PRIVATE .)
target_link_libraries(bochner_cuda PRIVATE
  bochner_core CUDA::cudart CUDA::cublas CUDA::cufft CUDA::cusolver ${CMAKE_DL_LIBS})
target_link_options(bochner_cuda PRIVATE LINKER:--no-undefined)

# The newest that nvcc takes, which binds every header that a .cu file includes.
set_target_properties(bochner_cuda PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
target_compile_options(bochner_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--expt-relaxed-constexpr;--extended-lambda>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-warn-spills;-Xcompiler=-Wall,-Wextra>")
