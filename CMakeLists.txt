cmake_minimum_required(VERSION 3.20)
project(tokiofs VERSION 0.2.0 LANGUAGES C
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
set_property(GLOBAL PROPERTY RULE_MESSAGES OFF) # each would start CMake once more

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/libraries.cmake)

# Each layer is a library, and links only to the layers that it may include.
function(add_layer name)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${name}/*.c)
    list(FILTER files EXCLUDE REGEX "/(main|no_[a-z0-9]+)\\.c$") # programs, and stubs
    add_library(${name} STATIC ${files})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# use_optional(LAYER NAME STUB FILE...) compiles the FILEs, which may be patterns, if the optional
# library NAME is in use, and otherwise compiles STUB in their place.
function(use_optional layer name stub)
    if(${name}_TARGET)
        target_link_libraries(${layer} PUBLIC ${${name}_TARGET})
        # Nothing links this target. It gives the stub a compile command, which clang-tidy needs.
        add_library(stub-${layer}-${name} OBJECT EXCLUDE_FROM_ALL ${stub})
    else()
        file(GLOB unused RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
        list(REMOVE_ITEM unused ${stub})
        set_source_files_properties(${unused} PROPERTIES HEADER_FILE_ONLY ON)
        target_sources(${layer} PRIVATE ${stub})
    endif()
endfunction()

add_layer(common PkgConfig::libarchive ZLIB::ZLIB deflate Threads::Threads m)
add_layer(cache common PkgConfig::sqlite3)
add_layer(connectors common BZip2::BZip2 PkgConfig::sqlite3)
add_layer(resolvers connectors cache PkgConfig::pcre2)
add_layer(fs resolvers)
add_layer(demo common BZip2::BZip2 PkgConfig::sqlite3)

use_optional(connectors HDF5 connectors/hdf5/no_hdf5.c connectors/hdf5/*.c)
use_optional(connectors MYSQL connectors/sql/no_mysql.c connectors/sql/mysql.c)
use_optional(connectors CURL connectors/http/no_curl.c connectors/http/curl.c)
use_optional(resolvers YAML resolvers/config/no_yaml.c resolvers/config/value_yaml.c)
use_optional(fs FUSE fs/mount/no_fuse.c fs/mount/daemon.c fs/mount/operations.c fs/mount/pending.c
             fs/mount/preflight.c fs/mount/session.c)
use_optional(demo HDF5 demo/no_hdf5.c demo/hdf5_*.c)

add_executable(tokiofs fs/main.c)
target_link_libraries(tokiofs fs)
target_compile_definitions(tokiofs PRIVATE TOKIOFS_WITH="${with}" TOKIOFS_WITHOUT="${without}")
add_executable(tokiofs-demo demo/main.c)
target_link_libraries(tokiofs-demo demo)

include(cmake/install.cmake)

if(TOKIOFS_TESTS)
    add_subdirectory(tests)
endif()
