# The contents of the wheel. pip configures this folder, through scikit-build-core.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
if(NOT Python_Development.Module_FOUND)
  message(FATAL_ERROR "Python's headers are missing. Install python3-dev (Debian, Ubuntu) or "
                      "python3-devel (Fedora, RHEL).")
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(bochner_python NB_SUPPRESS_WARNINGS
  native/data.cpp native/fit.cpp native/likelihood.cpp native/model.cpp native/module.cpp
  native/worker.cpp)
# The sources share heavy headers, which are most of the time that they take to compile.
set_target_properties(bochner_python PROPERTIES OUTPUT_NAME _core UNITY_BUILD ON)
target_compile_definitions(bochner_python PRIVATE BOCHNER_VERSION="${PROJECT_VERSION}")
target_link_libraries(bochner_python PRIVATE bochner_static)
target_link_options(bochner_python PRIVATE LINKER:--exclude-libs,ALL)
target_compile_options(nanobind-static PRIVATE -Wno-shadow)

add_custom_target(bochner_wheel)
function(add_to_wheel target folder)
  if(TARGET ${target})
    # Libraries outside the loader's path, as on a cluster or under conda, must still be found.
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${target} DESTINATION ${folder} COMPONENT python)
    add_dependencies(bochner_wheel ${target})
  endif()
endfunction()
add_to_wheel(bochner_python bochner)
add_to_wheel(bochner_cuda bochner)
add_to_wheel(bochner_mpi bochner)
add_to_wheel(bochner_command ${SKBUILD_SCRIPTS_DIR})
