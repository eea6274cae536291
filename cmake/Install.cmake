# What `cmake --install` and CPack deliver. An installation holds no absolute path, so it can be moved.

include(CMakePackageConfigHelpers)

set(origin "$ORIGIN")
if(APPLE)
  set(origin "@loader_path")
endif()

# On a system without Vulkan's loader, scripts/setup.sh installs conda-forge's. conda writes its
# prefix into the binary, as a search path for drivers. The bundled copy has as many slashes instead.
function(runnel_bundle_vulkan_loader destination)
  set(loader "${PROJECT_SOURCE_DIR}/.deps/wgpu/lib/libvulkan.so.1")
  if(NOT EXISTS "${loader}")
    return()
  endif()
  file(STRINGS "${loader}" prefix ENCODING UTF-8 REGEX "^/.*/\\.deps/wgpu/share$" LIMIT_COUNT 1)
  if(prefix)
    string(REGEX REPLACE "/share$" "" prefix "${prefix}")
    string(LENGTH "${prefix}" byte_count)
    string(REPEAT "/" ${byte_count} slashes)
    string(REGEX REPLACE "[][\\.*^$|]" "\\\\\\0" pattern "${prefix}")
    set(copy "${PROJECT_BINARY_DIR}/generated/libvulkan.so.1")
    execute_process(COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C sed "s|${pattern}|${slashes}|g" "${loader}"
                    OUTPUT_FILE "${copy}" COMMAND_ERROR_IS_FATAL ANY)
    set(loader "${copy}")
  endif()
  file(REAL_PATH "${loader}" loader)
  install(FILES "${loader}" DESTINATION "${destination}" RENAME libvulkan.so.1)
endfunction()

# Installs into `directory` the libraries that exist only in the checkout:
# wgpu-native, and those that scripts/setup.sh had to put under .deps.
function(runnel_bundle_libraries directory licence_directory)
  if(RUNNEL_TOOLS)
    install(RUNTIME_DEPENDENCY_SET linked PRE_EXCLUDE_REGEXES "^librunnel"
            POST_INCLUDE_REGEXES "/\\.deps/" POST_EXCLUDE_REGEXES "." LIBRARY DESTINATION "${directory}")
  endif()
  if(has_wgpu)
    install(FILES "${WGPU_LIBRARY}" DESTINATION "${directory}")
    install(DIRECTORY "${wgpu_directory}/../share/licenses/wgpu-native" DESTINATION "${licence_directory}" OPTIONAL)
    runnel_bundle_vulkan_loader("${directory}")
  endif()
endfunction()

if(SKBUILD) # the wheel, to which scikit-build-core adds the Python modules
  set_target_properties(runnel_python PROPERTIES INSTALL_RPATH "${origin}")
  install(TARGETS runnel_python RUNTIME_DEPENDENCY_SET linked LIBRARY DESTINATION runnel)
  runnel_bundle_libraries(runnel runnel/licences)
  return()
endif()

# ---- Libraries, headers and the command ----

set(libraries runnel runnel_shared)
set(modules runnel)
if(RUNNEL_TOOLS)
  list(APPEND libraries runnel_files runnel_files_shared)
  list(APPEND modules runnel-files)
  target_link_libraries(runnel_files INTERFACE $<INSTALL_INTERFACE:png> $<INSTALL_INTERFACE:z> $<INSTALL_INTERFACE:yaml>)
endif()
if(has_wgpu)
  target_link_options(runnel INTERFACE
                      "$<INSTALL_INTERFACE:-Wl,-rpath,$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/runnel>")
  set(wgpu_rpath "-Wl,-rpath,\${libdir}/runnel")
endif()
set_target_properties(${libraries} PROPERTIES INSTALL_RPATH "${origin};${origin}/runnel")
install(TARGETS ${libraries} EXPORT runnel-targets FILE_SET HEADERS
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}") # for projects with CMake before 3.23
runnel_bundle_libraries("${CMAKE_INSTALL_LIBDIR}/runnel" "${CMAKE_INSTALL_DOCDIR}")
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)

if(RUNNEL_TOOLS)
  file(RELATIVE_PATH relative_library_directory "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(runnel_command runnel_bench PROPERTIES INSTALL_RPATH "${origin}/${relative_library_directory}/runnel")
  install(TARGETS runnel_command runnel_bench RUNTIME_DEPENDENCY_SET linked)
  install(FILES docs/runnel.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(DIRECTORY docs examples TYPE DOC PATTERN runnel.1 EXCLUDE PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/web" DESTINATION "${CMAKE_INSTALL_DATADIR}/runnel" OPTIONAL)
endif()

# ---- find_package and pkg-config ----

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/runnel")
install(EXPORT runnel-targets NAMESPACE runnel:: DESTINATION "${package_directory}")
# The same compatibility rule as the soname.
write_basic_package_version_file(runnel-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/runnel-config.cmake "${PROJECT_BINARY_DIR}/runnel-config-version.cmake"
        DESTINATION "${package_directory}")

file(RELATIVE_PATH relative_include_directory "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE loader_library)
foreach(module ${modules})
  configure_file(cmake/${module}.pc.in ${module}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${module}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()

# ---- A tarball and, on Debian and its derivatives, a .deb ----

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The Runnel authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_PACKAGE_DESCRIPTION "Two-dimensional flow, shallow water and three-dimensional liquid, on CPUs and GPUs.")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME "runnel-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ffmpeg, libvulkan1, libmicrohttpd12, libgdal32, libassimp5, libnetcdf19, libudunits2-0, libdeflate0")
include(CPack)
