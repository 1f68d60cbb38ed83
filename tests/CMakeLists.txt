if(NOT FUSE_TARGET)
    message(FATAL_ERROR "The tests need FUSE")
endif()
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Each C file in these folders is a program: unit/foo.c becomes build/tests/unit/foo.
function(add_programs folder)
    file(GLOB files CONFIGURE_DEPENDS ${folder}/*.c)
    foreach(file ${files})
        get_filename_component(name ${file} NAME_WE)
        add_executable(${folder}-${name} ${file})
        target_link_libraries(${folder}-${name} fs demo ${ARGN})
        set_target_properties(${folder}-${name} PROPERTIES
            OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
    endforeach()
endfunction()

add_programs(unit PkgConfig::cmocka)
add_programs(tools)
if(TOKIOFS_SANITIZE AND CMAKE_C_COMPILER_ID MATCHES "Clang")
    add_programs(fuzz -fsanitize=fuzzer)
endif()
