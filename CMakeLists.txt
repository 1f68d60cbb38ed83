cmake_minimum_required(VERSION 3.20)
project(tokiofs VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "An HPC centre's I/O telemetry as ordinary files")

option(TOKIOFS_WERROR "Treat warnings as errors" OFF)
option(TOKIOFS_TESTS "Build the tests (needs cmocka)" OFF)
option(TOKIOFS_SANITIZE "Build with ASan and UBSan and, under clang, the fuzz targets" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/libraries.cmake)

# Each room is a library, and links only to the rooms that it may include.
function(add_room name)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${name}/*.c)
    list(FILTER files EXCLUDE REGEX "/main\\.c$")
    add_library(${name} STATIC ${files})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_room(common PkgConfig::libarchive ZLIB::ZLIB deflate Threads::Threads m)
add_room(cache common PkgConfig::sqlite3)
add_room(connectors common hdf5 BZip2::BZip2 PkgConfig::sqlite3 PkgConfig::mysql
         PkgConfig::libcurl)
add_room(resolvers connectors cache PkgConfig::yaml PkgConfig::pcre2)
add_room(fs resolvers PkgConfig::fuse3)
add_room(demo common hdf5 BZip2::BZip2 PkgConfig::sqlite3)

add_executable(tokiofs fs/main.c)
target_link_libraries(tokiofs fs)
add_executable(tokiofs-demo demo/main.c)
target_link_libraries(tokiofs-demo demo)

include(cmake/install.cmake)

if(TOKIOFS_TESTS)
    add_subdirectory(tests)
endif()
