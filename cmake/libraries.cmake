# A folder that the compiler or the loader will search for one library may hold others too, and its
# headers would then hide the system's. So each such installation is searched first for everything.
# Environment modules set LIBRARY_PATH and CPATH, and not always CMAKE_PREFIX_PATH.
list(APPEND CMAKE_PREFIX_PATH ${HDF5_ROOT} $ENV{HDF5_ROOT})
string(REPLACE ":" ";" folders "$ENV{CPATH}:$ENV{C_INCLUDE_PATH}:$ENV{LIBRARY_PATH}")
list(FILTER folders INCLUDE REGEX "./(include|lib|lib64)/?$")
list(TRANSFORM folders REPLACE "/[^/]+/?$" "")
list(APPEND CMAKE_PREFIX_PATH ${folders})
set(ENV{PKG_CONFIG_ALLOW_SYSTEM_LIBS} 1) # or it would not name the folders of LIBRARY_PATH

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)

pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(sqlite3 REQUIRED IMPORTED_TARGET sqlite3>=3.26)

# find_by_header(NAME HEADER file LIBRARIES name... MODULES name... [FOLDERS name...] [REQUIRED]) is
# for a library that does not always have a pkg-config file. It makes the target NAME, from the first
# installation that has the header. FOLDERS are those that it may have inside include/ and lib/.
function(find_by_header name)
    cmake_parse_arguments(PARSE_ARGV 1 its REQUIRED HEADER "LIBRARIES;MODULES;FOLDERS")
    pkg_search_module(${name}_PC QUIET ${its_MODULES})
    find_path(${name}_INCLUDE_DIR ${its_HEADER} HINTS ${${name}_PC_INCLUDE_DIRS}
              PATH_SUFFIXES ${its_FOLDERS})
    if(${name}_INCLUDE_DIR)
        string(REGEX REPLACE "(.*)/include(/.*)?$" "\\1" prefix ${${name}_INCLUDE_DIR})
        find_library(${name}_LIBRARY NAMES ${its_LIBRARIES} PATH_SUFFIXES ${its_FOLDERS} NO_DEFAULT_PATH
                     PATHS ${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE} ${prefix}/lib64 ${prefix}/lib)
    endif()
    if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
        message(STATUS "Found ${name}: ${${name}_LIBRARY}")
        add_library(${name} UNKNOWN IMPORTED)
        set_target_properties(${name} PROPERTIES
            IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
        set(${name}_FOUND TRUE PARENT_SCOPE)
    elseif(its_REQUIRED)
        message(FATAL_ERROR "Could not find ${name}: ${its_HEADER}, with its library beside it")
    endif()
endfunction()

find_by_header(deflate HEADER libdeflate.h LIBRARIES deflate MODULES libdeflate REQUIRED)

# find_optional(TITLE TARGET COMMAND ARGUMENT...) declares the option TOKIOFS_WITH_NAME, where NAME is
# TITLE in capitals, and searches with the command unless the option is OFF. If the library is to be
# used, NAME_TARGET is set to TARGET. TITLE joins the list `with` or `without`.
macro(find_optional title target command)
    string(TOUPPER ${title} name)
    set(TOKIOFS_WITH_${name} AUTO CACHE STRING "AUTO uses ${title} if found, and ON requires it")
    set_property(CACHE TOKIOFS_WITH_${name} PROPERTY STRINGS AUTO ON OFF)
    string(TOUPPER "${TOKIOFS_WITH_${name}}" choice)
    if(choice STREQUAL "AUTO")
        cmake_language(CALL ${command} ${ARGN})
    elseif(choice)
        cmake_language(CALL ${command} ${ARGN} REQUIRED)
    endif()
    string(TOUPPER ${title} name) # the search may have used the variable
    if(TOKIOFS_WITH_${name} AND ${name}_FOUND)
        set(${name}_TARGET ${target})
        list(APPEND with ${title})
    else()
        message(STATUS "This build will have no ${title} (TOKIOFS_WITH_${name} is ${choice})")
        list(APPEND without ${title})
    endif()
endmacro()

find_optional(FUSE PkgConfig::FUSE pkg_check_modules FUSE IMPORTED_TARGET fuse3>=3.3)
find_optional(HDF5 HDF5::HDF5 find_package HDF5 1.10.5 COMPONENTS C)
find_optional(MySQL MYSQL find_by_header MYSQL HEADER mysql.h LIBRARIES mariadb mysqlclient
              MODULES libmariadb mysqlclient FOLDERS mariadb mysql)
find_optional(curl PkgConfig::CURL pkg_check_modules CURL IMPORTED_TARGET libcurl)
find_optional(YAML PkgConfig::YAML pkg_check_modules YAML IMPORTED_TARGET yaml-0.1)

foreach(titles with without) # as `tokiofs --version` prints them
    list(JOIN ${titles} " " ${titles})
    if(NOT ${titles})
        set(${titles} none)
    endif()
endforeach()

# libfuse 3.14 and 3.15 can only be made to ask for parallel lookups through custom I/O.
if(FUSE_TARGET AND FUSE_VERSION VERSION_LESS 3.17)
    include(CheckLibraryExists)
    check_library_exists(fuse3 fuse_session_custom_io "${FUSE_LIBDIR}" HAVE_FUSE_CUSTOM_IO)
    if(HAVE_FUSE_CUSTOM_IO)
        add_compile_definitions(TOKIOFS_PATCH_FUSE_INIT)
    endif()
endif()
