# Makes the package, unpacks it away from the checkout, and uses it: the program on an input that came with it,
# and the library from the examples that came with it and from a program written against the first release.
# Run with BUILD, COMPILER, FLAGS and CPACK set, and for a build with MPI its MPIEXEC and MPI_SUFFIX.

execute_process(COMMAND mktemp -d OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

function(expect pattern)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} RESULT_VARIABLE status OUTPUT_VARIABLE out ERROR_VARIABLE out)
  if(NOT status EQUAL 0 OR NOT out MATCHES "${pattern}")
    file(REMOVE_RECURSE ${work})
    message(FATAL_ERROR "${ARGN} gave status ${status}, and should print \"${pattern}\":\n${out}")
  endif()
endfunction()

# Builds a project against the package, in a folder of this name.
function(build_project source folder)
  expect("Build files have been written" ${CMAKE_COMMAND} -S ${source} -B ${folder}
         -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS}
         -DMPI_EXECUTABLE_SUFFIX=${MPI_SUFFIX} --no-warn-unused-cli)
  expect("Linking" ${CMAKE_COMMAND} --build ${folder} --parallel 2)
endfunction()

expect("generated" ${CPACK} --config ${BUILD}/CPackConfig.cmake -B ${work})
file(GLOB package ${work}/*.tar.gz)
file(ARCHIVE_EXTRACT INPUT ${package} DESTINATION ${work}/unpacked)
file(GLOB prefix ${work}/unpacked/*)

expect("PASS: every workload" ${prefix}/bin/miniapp ${prefix}/share/miniapp/inputs/forms.h5 --repeat 1 --no-tune)

build_project(${prefix}/share/doc/miniapp/examples examples)
# The bond is 0.1 long again, and the centre of mass has stayed at 0.117 / 17.
expect("O at 0.001000 nm, H at 0.101000 nm" ${work}/examples/constrain_a_bond)
# The first lines of each of these derive its answer.
expect("The energy is 0.750000 Ha" ${work}/examples/apply_a_hamiltonian)
expect("The eigenvalue is -4.000000" ${work}/examples/apply_a_laplacian)
expect("The overlap is 0.606531" ${work}/examples/integrate_an_overlap)
expect("The sum of 1 to 100000 is 5000050000" ${work}/examples/sum_a_series)
if(MPIEXEC)
  expect("On 3 ranks the energy is 0.750000 Ha" ${MPIEXEC} -n 3 ${work}/examples/share_a_hamiltonian)
endif()

build_project(${CMAKE_CURRENT_LIST_DIR}/released_api released_api)
expect("0 of [1-9][0-9]* checks failed" ${work}/released_api/released_api)
file(REMOVE_RECURSE ${work})
