# bochner_add_layer(NAME [DEPENDS layers...] [LINKS layers...] [EXCLUDE files...] [NO_UNITY])
#
# Compiles the directory NAME as the object library bochner_layer_NAME, and adds it to bochner_core
# and bochner. Its sources can include the public headers, its own, and those of the layers in
# DEPENDS and their dependencies. Each layer's include path is a directory in the build tree that
# holds one symbolic link, so any other #include fails to compile. The layers in LINKS may be called
# through the public headers only. The test Layers checks the same rules for the objects' symbols.
function(bochner_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg NO_UNITY "" "DEPENDS;LINKS;EXCLUDE")
  set(target bochner_layer_${name})
  set(layers_directory ${CMAKE_CURRENT_BINARY_DIR}/layers)
  file(MAKE_DIRECTORY ${layers_directory}/${name})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${layers_directory}/${name}/${name} SYMBOLIC)

  # A dependency must be defined earlier, which rules out cycles.
  set(visible_layers ${name})
  set(linked_layers ${name})
  foreach(dependency IN LISTS arg_DEPENDS arg_LINKS)
    get_target_property(indirect_layers bochner_layer_${dependency} BOCHNER_VISIBLE_LAYERS)
    list(APPEND linked_layers ${indirect_layers})
    if(dependency IN_LIST arg_DEPENDS)
      list(APPEND visible_layers ${indirect_layers})
    endif()
  endforeach()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(TRANSFORM arg_EXCLUDE PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/${name}/)
  list(REMOVE_ITEM sources ${arg_EXCLUDE})
  if(NOT sources)
    add_library(${target} INTERFACE)
    set_target_properties(${target} PROPERTIES BOCHNER_VISIBLE_LAYERS "${visible_layers}")
    return()
  endif()

  # Layers do not depend on each other as targets, so they compile in parallel.
  add_library(${target} OBJECT ${sources})
  set_target_properties(${target} PROPERTIES BOCHNER_VISIBLE_LAYERS "${visible_layers}"
                                             POSITION_INDEPENDENT_CODE ON)
  list(TRANSFORM visible_layers PREPEND ${layers_directory}/ OUTPUT_VARIABLE include_directories)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${include_directories})
  target_link_libraries(${target} PRIVATE fmt::fmt OpenMP::OpenMP_CXX)
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=fast
                                           -fno-semantic-interposition)
  if(NOT arg_NO_UNITY)
    bochner_unite(${target})
  endif()
  target_sources(bochner_core PRIVATE $<TARGET_OBJECTS:${target}>)
  target_sources(bochner PRIVATE $<TARGET_OBJECTS:${target}>)
  file(GENERATE OUTPUT ${layers_directory}/${name}.txt
       CONTENT "${linked_layers}\n$<TARGET_OBJECTS:${target}>\n")
endfunction()
