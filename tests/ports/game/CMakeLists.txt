# A C++ host with its own Lua. It vendors kerf from KERF_FOLDER, or else finds an installed one.
cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES C CXX)
enable_testing()

find_package(PkgConfig REQUIRED)
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.4)

if(KERF_FOLDER)
  add_compile_options(-ffast-math) # as many games do
  set(flags_before "${CMAKE_C_FLAGS} ${CMAKE_BUILD_TYPE} ${CMAKE_C_STANDARD} ${BUILD_SHARED_LIBS}")
  set(KERF_LUA_TARGET PkgConfig::lua)
  include(FetchContent)
  FetchContent_Declare(kerf SOURCE_DIR ${KERF_FOLDER})
  FetchContent_MakeAvailable(kerf)
  if(NOT flags_before STREQUAL "${CMAKE_C_FLAGS} ${CMAKE_BUILD_TYPE} ${CMAKE_C_STANDARD} ${BUILD_SHARED_LIBS}")
    message(FATAL_ERROR "kerf changed a global setting")
  endif()
else()
  find_package(kerf 0.2 REQUIRED)
endif()

add_executable(game game.cpp)
target_link_libraries(game PRIVATE kerf::lua PkgConfig::lua)
add_executable(tool tool.cpp)
target_link_libraries(tool PRIVATE kerf::kerf)
