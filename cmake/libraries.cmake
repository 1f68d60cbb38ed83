find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)

pkg_check_modules(fuse3 REQUIRED IMPORTED_TARGET fuse3>=3.10)
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(libcurl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(sqlite3 REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_search_module(mysql REQUIRED IMPORTED_TARGET libmariadb mysqlclient)

# Not every distribution gives these two a pkg-config file.
function(import_library name header)
    find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name}/serial REQUIRED)
    find_library(${name}_LIBRARY NAMES ${ARGN} REQUIRED)
    add_library(${name} UNKNOWN IMPORTED)
    set_target_properties(${name} PROPERTIES
        IMPORTED_LOCATION ${${name}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

import_library(deflate libdeflate.h deflate)
import_library(hdf5 hdf5.h hdf5_serial hdf5)

# libfuse 3.14 and 3.15 can only be made to ask for parallel lookups through custom I/O.
include(CheckLibraryExists)
check_library_exists(fuse3 fuse_session_custom_io "${fuse3_LIBDIR}" HAVE_FUSE_CUSTOM_IO)
if(HAVE_FUSE_CUSTOM_IO AND fuse3_VERSION VERSION_LESS 3.17)
    add_compile_definitions(TOKIOFS_PATCH_FUSE_INIT)
endif()
