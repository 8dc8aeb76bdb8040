add_executable(bochner_example forecast.cpp)
target_link_libraries(bochner_example PRIVATE bochner::bochner)

# The tests look for these beside their own program, so that a moved build still finds them.
foreach(data co2.csv sines.csv)
  configure_file(${data} ${PROJECT_BINARY_DIR}/examples/${data} COPYONLY)
endforeach()
