# What `cmake --install` and CPack deliver. Nothing installed holds the prefix, so it can be chosen
# as late as `cmake --install --prefix`.

set(scripts ${PROJECT_SOURCE_DIR}/mount-scripts)

# The installed programs remember where their libraries are, unless those are all the system's own.
if(CMAKE_PREFIX_PATH OR DEFINED ENV{CMAKE_PREFIX_PATH} OR DEFINED ENV{PKG_CONFIG_PATH})
    set_target_properties(tokiofs tokiofs-demo PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS tokiofs tokiofs-demo)
install(PROGRAMS ${scripts}/tokiofs-collect TYPE BIN)
install(PROGRAMS ${scripts}/demo TYPE BIN RENAME tokiofs-try)
install(PROGRAMS ${scripts}/mount.tokiofs TYPE SBIN)

# A mounted one has the type fuse.tokiofs, and `mount -o remount` goes by that.
file(CREATE_LINK mount.tokiofs ${PROJECT_BINARY_DIR}/mount.fuse.tokiofs SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/mount.fuse.tokiofs TYPE SBIN)

# systemd looks in lib/ also where libraries go to lib64/.
install(FILES ${scripts}/tokiofs.service ${scripts}/tokiofs-collect.service
              ${scripts}/tokiofs-collect.timer DESTINATION lib/systemd/system)
install(FILES ${scripts}/tokiofs-user.service DESTINATION lib/systemd/user RENAME tokiofs.service)
install(FILES ${scripts}/tokiofs.sysusers DESTINATION lib/sysusers.d RENAME tokiofs.conf)
install(FILES ${scripts}/tokiofs.tmpfiles DESTINATION lib/tmpfiles.d RENAME tokiofs.conf)

install(FILES README.md tokiofs.conf TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright) # Debian's name for it
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY ${scripts}/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples FILES_MATCHING
        REGEX "\\.(autofs|cron|fstab|sbatch)$")
install(PROGRAMS ${scripts}/tokiofs-epilog DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

# Man pages and completion are the programs' own output, so that they cannot drift.

set(manual ${PROJECT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${manual})
add_custom_target(manual ALL)

# add_man_page(NAME SECTION PROGRAM COMMAND...)
function(add_man_page name section program)
    set(page ${manual}/${name}.${section})
    add_custom_command(OUTPUT ${page}.gz COMMAND ${ARGN} > ${page} COMMAND gzip -9nf ${page}
                       DEPENDS ${program} cmake/help-to-man VERBATIM)
    target_sources(manual PRIVATE ${page}.gz)
    install(FILES ${page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

function(add_man_page_from_help name section program purpose)
    add_man_page(${name} ${section} ${program} ${PROJECT_SOURCE_DIR}/cmake/help-to-man ${program}
                 ${name} ${section} ${PROJECT_VERSION} ${purpose})
endfunction()

add_man_page(tokiofs 1 tokiofs tokiofs help tokiofs.1)
add_man_page(tokiofs.conf 5 tokiofs tokiofs help tokiofs.conf.5)
add_man_page_from_help(tokiofs-demo 1 $<TARGET_FILE:tokiofs-demo>
                       "write the telemetry of an invented HPC centre")
add_man_page_from_help(tokiofs-try 1 ${scripts}/demo "mount an invented site, and suggest what to read")
add_man_page_from_help(tokiofs-collect 1 ${scripts}/tokiofs-collect "log the state of file systems for tokiofs")
add_man_page_from_help(mount.tokiofs 8 ${scripts}/mount.tokiofs "mount tokiofs from fstab or autofs")

add_custom_command(OUTPUT ${manual}/completion COMMAND tokiofs help completion > ${manual}/completion
                   DEPENDS tokiofs VERBATIM)
target_sources(manual PRIVATE ${manual}/completion)
install(FILES ${manual}/completion DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME tokiofs)

# Packages: cpack -G DEB, cpack -G RPM, and cpack --config CPackSourceConfig.cmake.

# Debian requires an address. The default is one that cannot exist.
set(CPACK_PACKAGE_CONTACT "The tokiofs authors <nobody@tokiofs.invalid>"
    CACHE STRING "Who answers for the packages: Name <address>")
set(CPACK_PACKAGE_VENDOR "The tokiofs authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "I/O telemetry of an HPC centre as ordinary files")
set(CPACK_PACKAGE_DESCRIPTION
    "A FUSE file system that shows Darshan logs, scheduler records and the\n"
    "monitoring of parallel file systems as CSV, JSON, text and pictures.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(hooks ${PROJECT_BINARY_DIR}/hooks)
configure_file(cmake/package/after-install ${hooks}/postinst COPYONLY)
configure_file(cmake/package/before-removal ${hooks}/prerm COPYONLY)

# Debian also requires a changelog, in this form.
string(TIMESTAMP today "%a, %d %b %Y 00:00:00 +0000" UTC)
configure_file(cmake/package/changelog ${manual}/changelog @ONLY)
add_custom_command(OUTPUT ${manual}/changelog.gz COMMAND gzip -9n < ${manual}/changelog > ${manual}/changelog.gz
                   DEPENDS ${manual}/changelog VERBATIM)
target_sources(manual PRIVATE ${manual}/changelog.gz)
install(FILES ${manual}/changelog.gz TYPE DOC)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fuse3, passwd, procps, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, slurm-client")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${hooks}/postinst ${hooks}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE BSD-3-Clause)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_RELOCATABLE OFF)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_PACKAGE_REQUIRES "fuse3, tzdata, util-linux")
set(CPACK_RPM_PACKAGE_REQUIRES_POST "coreutils, /usr/sbin/useradd")
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${hooks}/postinst)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${hooks}/prerm)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/sbin /usr/lib/systemd /usr/lib/systemd/system /usr/lib/systemd/user /usr/lib/sysusers.d
    /usr/lib/tmpfiles.d /usr/share/bash-completion /usr/share/bash-completion/completions
    /usr/share/man /usr/share/man/man1 /usr/share/man/man5 /usr/share/man/man8)

string(REGEX REPLACE "[][+.*()^$?|\\]" "\\\\\\0" top ${PROJECT_SOURCE_DIR})
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME tokiofs-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES "^${top}/(\\.git|build[^/]*|mnt|site|tokiofs-[^/]*\\.tar\\.xz)(/|$)"
    "/(__pycache__|\\.mypy_cache)/")

include(CPack)
