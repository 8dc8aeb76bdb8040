find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bochner_command ${sources})
if(BOCHNER_MPI)
  add_dependencies(bochner_command bochner_mpi)
endif()
set_target_properties(bochner_command PROPERTIES OUTPUT_NAME bochner)
target_compile_definitions(bochner_command PRIVATE BOCHNER_VERSION="${PROJECT_VERSION}")
target_link_libraries(bochner_command PRIVATE bochner_static CLI11::CLI11)
# Parsing options gains nothing from more optimisation, and takes much longer to compile with it.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
bochner_unite(bochner_command)
