# `runnel view` loads libmicrohttpd at run time, so that the other commands neither require it nor
# spend time loading it and its TLS libraries.

find_path(MICROHTTPD_INCLUDE microhttpd.h)
find_library(MICROHTTPD_LIBRARY NAMES libmicrohttpd.so.12 microhttpd)
file(RELATIVE_PATH installed_lab "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/runnel/web")
target_compile_definitions(runnel_command PRIVATE RN_INSTALLED_LAB="${installed_lab}")
if(MICROHTTPD_INCLUDE AND MICROHTTPD_LIBRARY)
  target_include_directories(runnel_command SYSTEM PRIVATE "${MICROHTTPD_INCLUDE}")
  cmake_path(GET MICROHTTPD_LIBRARY FILENAME microhttpd_name)
  target_compile_definitions(runnel_command PRIVATE RN_MICROHTTPD_NAME="${microhttpd_name}")
else()
  message(STATUS "libmicrohttpd was not found, so this build has no `runnel view`")
endif()
