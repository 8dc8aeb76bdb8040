target_sources(bochner_core PRIVATE cgroup.cpp cpu_limits.cpp fft.cpp memory.cpp module.cpp
                                    parallel.cpp thread.cpp)

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(module.cpp TARGET_DIRECTORY bochner_core
                            PROPERTIES COMPILE_DEFINITIONS BOCHNER_LIBRARIES_FROM_PROGRAMS="${libraries}")

find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
target_include_directories(bochner_core SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})

# FFTW's planner, wisdom and thread count are global, so a hidden copy of it is the only one that a
# host program cannot disturb. That takes a static library which can go into a shared one.
find_library(FFTW_ARCHIVE libfftw3.a)
if(FFTW_ARCHIVE)
  include(CheckCXXSourceCompiles)
  block()
    set(CMAKE_REQUIRED_FLAGS -fPIC)
    set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--exclude-libs,ALL
                                    LINKER:--undefined=fftw_plan_dft_r2c_1d)
    set(CMAKE_REQUIRED_LIBRARIES ${FFTW_ARCHIVE})
    check_cxx_source_compiles("int main() {}" FFTW_ARCHIVE_IS_RELOCATABLE)
  endblock()
endif()
option(BOCHNER_PRIVATE_FFTW "Link a hidden copy of FFTW" ${FFTW_ARCHIVE_IS_RELOCATABLE})
if(BOCHNER_PRIVATE_FFTW)
  target_link_libraries(bochner_core PRIVATE ${FFTW_ARCHIVE})
  target_link_options(bochner_core INTERFACE LINKER:--exclude-libs,libfftw3.a)
else()
  find_library(FFTW_LIBRARY fftw3 REQUIRED)
  find_library(FFTW_THREADS_LIBRARY fftw3_threads REQUIRED)
  target_link_libraries(bochner_core PRIVATE ${FFTW_THREADS_LIBRARY} ${FFTW_LIBRARY})
  set_source_files_properties(fft.cpp TARGET_DIRECTORY bochner_core
                              PROPERTIES COMPILE_DEFINITIONS BOCHNER_SHARED_FFTW)
endif()
