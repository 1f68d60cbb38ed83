# Writes the two lists that tie the program together, from the tables that the rooms define:
# `sources` (resolvers/source.h) and `route_tables` (fs/route.h).
if(CMAKE_SCRIPT_MODE_FILE)
    file(GLOB_RECURSE files ${ROOT}/${ROOM}/*.c)
    foreach(file ${files})
        file(STRINGS ${file} lines REGEX "^const struct ${TYPE} [a-z0-9_]+(\\[\\])? =")
        foreach(line ${lines})
            string(REGEX MATCH "${TYPE} ([a-z0-9_]+)(\\[\\])?" found "${line}")
            string(APPEND declarations "extern const struct ${found};\n")
            if(CMAKE_MATCH_2)
                string(APPEND rows "    ${CMAKE_MATCH_1},\n")
            else()
                string(APPEND rows "    &${CMAKE_MATCH_1},\n")
            endif()
        endforeach()
    endforeach()
    file(WRITE ${LIST}.c "#include \"${ROOM}/${TYPE}.h\"\n\n${declarations}\n"
         "const struct ${TYPE} *const ${LIST}[] = {\n${rows}    NULL,\n};\n")
    return()
endif()

function(add_registry room type list)
    get_target_property(files ${room} SOURCES)
    add_custom_command(OUTPUT ${list}.c DEPENDS ${files}
        COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DROOM=${room} -DTYPE=${type}
                -DLIST=${list} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    target_sources(${room} PRIVATE ${PROJECT_BINARY_DIR}/${list}.c)
endfunction()

add_registry(resolvers source sources)
add_registry(fs route route_tables)
