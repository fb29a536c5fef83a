# Adds the PTX's name to `list`.
function(heddle_compile_subject list name)
  add_custom_command(OUTPUT ${name}.ptx
                     COMMAND ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/subject.cu -o ${name}.ptx
                     DEPENDS subject.cu VERBATIM)
  set(${list} ${${list}} ${name}.ptx PARENT_SCOPE)
endfunction()

heddle_compile_subject(debug_files clang_debug ${clang} -O0 -g)
heddle_compile_subject(line_files clang_lines ${clang} -O2 -gline-tables-only)
foreach(compiler CUDAToolkit_NVCC_EXECUTABLE HEDDLE_OTHER_NVCC)
  if(${compiler})
    string(TOLOWER ${compiler} name)
    set(nvcc ${${compiler}} -Wno-deprecated-gpu-targets -ptx)
    heddle_compile_subject(debug_files ${name}_debug ${nvcc} -G)
    heddle_compile_subject(line_files ${name}_lines ${nvcc} -lineinfo)
  endif()
endforeach()

heddle_add_test(debug_data_test
                SOURCES compiled_test.cpp debuggee.cpp expression_test.cpp ${debug_files} ${line_files}
                LIBRARIES heddle_debug_data)
heddle_expose_folder(debug_data_test tests/ptx_frontend/debug)
list(JOIN debug_files "\",\"" debug_names)
list(JOIN line_files "\",\"" line_names)
set_property(SOURCE compiled_test.cpp PROPERTY COMPILE_DEFINITIONS
             "SUBJECT_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/subject.cu\""
             "SUBJECT_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\""
             "DEBUG_FILES=\"${debug_names}\"" "LINE_FILES=\"${line_names}\"")
