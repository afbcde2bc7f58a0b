# Gives a build of DPC++ a target that holds the compiler against a baseline.
#
#   add_fwdcheck_target(<name> BASELINE <file>
#                       [COMPILER <path>] [DEPENDS <target>...] [ARGS <argument>...])
#
# <name> builds the compiler and runs the gate. Its reports go to <name>-reports/ in the build folder.
# <name>-update writes the baseline again. docs/gate.md has the defaults.

include_guard(GLOBAL)

find_program(FWDCHECK_EXECUTABLE fwdcheck DOC "The fwdcheck program")

function(add_fwdcheck_target name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "BASELINE;COMPILER" "DEPENDS;ARGS")
  if(NOT ARG_BASELINE OR DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "usage: add_fwdcheck_target(<name> BASELINE <file> [COMPILER <path>] [DEPENDS <target>...] [ARGS <argument>...])")
  endif()
  get_filename_component(baseline "${ARG_BASELINE}" ABSOLUTE)

  if(NOT ARG_COMPILER)
    if(NOT LLVM_RUNTIME_OUTPUT_INTDIR)
      message(FATAL_ERROR "add_fwdcheck_target(${name}): outside an LLVM build, give COMPILER")
    endif()
    set(ARG_COMPILER "${LLVM_RUNTIME_OUTPUT_INTDIR}/clang++")
    # Named, not looked up: the target may be defined later, and a stale compiler must not be judged.
    if(NOT ARG_DEPENDS)
      set(ARG_DEPENDS sycl-toolchain)
    endif()
  endif()

  # A folder of its own, so that no `cases` folder of the build takes the built-in suite's place.
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}-reports")
  file(MAKE_DIRECTORY "${folder}")

  if(FWDCHECK_EXECUTABLE)
    set(run COMMAND "${FWDCHECK_EXECUTABLE}" run ${ARG_ARGS} --toolchain "${ARG_COMPILER}")
  else()
    # The rest of the build has no need of it, but a gate that cannot run has to fail.
    set(run
      COMMAND "${CMAKE_COMMAND}" -E echo "fwdcheck was not found: set FWDCHECK_EXECUTABLE"
      COMMAND "${CMAKE_COMMAND}" -E false)
  endif()

  add_custom_target(${name}
    ${run} --baseline "${baseline}" --junit junit.xml --html report.html
    COMMENT "Checking how the compiler forwards SYCL options"
    WORKING_DIRECTORY "${folder}" USES_TERMINAL VERBATIM)
  add_custom_target(${name}-update
    ${run} --write-baseline "${baseline}"
    COMMENT "Writing ${baseline}"
    WORKING_DIRECTORY "${folder}" USES_TERMINAL VERBATIM)
  if(ARG_DEPENDS)
    add_dependencies(${name} ${ARG_DEPENDS})
    add_dependencies(${name}-update ${ARG_DEPENDS})
  endif()
endfunction()
