find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)

pkg_check_modules(fuse3 REQUIRED IMPORTED_TARGET fuse3>=3.3)
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(sqlite3 REQUIRED IMPORTED_TARGET sqlite3>=3.26)

# Older releases of libdeflate have no pkg-config file. The library is taken from beside its header.
find_path(deflate_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(deflate_LIBRARY deflate HINTS ${deflate_INCLUDE_DIR}/..
             PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib NO_DEFAULT_PATH)
find_library(deflate_LIBRARY deflate REQUIRED)
add_library(deflate UNKNOWN IMPORTED)
set_target_properties(deflate PROPERTIES
    IMPORTED_LOCATION ${deflate_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${deflate_INCLUDE_DIR})

# find_optional(NAME TARGET COMMAND ARGUMENT...) declares the option TOKIOFS_WITH_NAME and, unless it
# is OFF, searches with the command. If the library is to be used, NAME_TARGET is set to TARGET.
macro(find_optional name target command)
    set(TOKIOFS_WITH_${name} AUTO CACHE STRING "AUTO uses ${name} if found, and ON requires it")
    set_property(CACHE TOKIOFS_WITH_${name} PROPERTY STRINGS AUTO ON OFF)
    string(TOUPPER "${TOKIOFS_WITH_${name}}" choice)
    if(choice STREQUAL "AUTO")
        cmake_language(CALL ${command} ${ARGN})
    elseif(choice)
        cmake_language(CALL ${command} ${ARGN} REQUIRED)
    endif()
    if(choice AND ${name}_FOUND)
        set(${name}_TARGET ${target})
    else()
        message(STATUS "This build will have no ${name} (TOKIOFS_WITH_${name} is ${choice})")
    endif()
endmacro()

find_optional(HDF5 HDF5::HDF5 find_package HDF5 1.10.5 COMPONENTS C)
find_optional(MYSQL PkgConfig::MYSQL pkg_search_module MYSQL IMPORTED_TARGET libmariadb mysqlclient)
find_optional(CURL PkgConfig::CURL pkg_check_modules CURL IMPORTED_TARGET libcurl)
find_optional(YAML PkgConfig::YAML pkg_check_modules YAML IMPORTED_TARGET yaml-0.1)

# libfuse 3.14 and 3.15 can only be made to ask for parallel lookups through custom I/O.
include(CheckLibraryExists)
check_library_exists(fuse3 fuse_session_custom_io "${fuse3_LIBDIR}" HAVE_FUSE_CUSTOM_IO)
if(HAVE_FUSE_CUSTOM_IO AND fuse3_VERSION VERSION_LESS 3.17)
    add_compile_definitions(TOKIOFS_PATCH_FUSE_INIT)
endif()
