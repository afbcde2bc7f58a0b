// Each backend option reaches the target that it is meant for, whole, and no other.
//
// UNSUPPORTED: system-windows
//
// Stand-ins for the backends log each call, with the device that it builds.
// RUN: rm -rf %t && mkdir -p %t && cd %t && touch calls
// RUN: printf '%%s\n' \
// RUN:   '#!/bin/sh' \
// RUN:   'for arg; do' \
// RUN:   '  case $last in -device) device=$arg ;; -output | -o) echo "${0##*/}($device):" > "$arg" ;; esac' \
// RUN:   '  case $arg in -o=*) echo > "${arg#-o=}" ;; esac' \
// RUN:   '  last=$arg line="$line \"$arg\""' \
// RUN:   done \
// RUN:   'printf %%s "${0##*/}($device):$line" | tr "\n" " " >> "${0%%/*}/calls"' \
// RUN:   'echo >> "${0%%/*}/calls"' > ocloc
// RUN: chmod +x ocloc && cp ocloc opencl-aot
// RUN: echo '/* The runtime is not needed. */' > libLLVMSYCL.so
// DEFINE: %{stand-ins} = sh -c 'PATH="$0:$PATH" exec "$@"' %t
//
// RUN: sed s/NUMBER/0/ %s > a.cpp
// RUN: %{stand-ins} %clangxx --no-offloadlib -fsycl --offload-targets=spirv64-unknown-unknown \
// RUN:   --offload-arch=bmg_g21 -Xoffload-linker-spirv64 --ocloc-options=-exclude_ir a.cpp
// RUN: grep -q -F -e 'ocloc(bmg_g21):' a.out
//
// There are these calls and no others.
// RUN: FileCheck %s --check-prefix=CALLS --allow-empty --implicit-check-not='):' < calls
// CALLS-DAG: ocloc(bmg_g21):{{.*}}
//
// RUN: grep -F -e 'ocloc(bmg_g21):' calls | FileCheck %s --check-prefix=CALL1-HAS
// CALL1-HAS-DAG: "-exclude_ir"
//
// RUN: grep -F -e 'ocloc(bmg_g21):' calls | FileCheck %s --check-prefix=CALL1-LACKS
// CALL1-LACKS-NOT: "-device_options" "{{[^"]*}}" "-ze-intel-enable-auto-large-GRF-mode"

extern "C" __attribute__((weak)) void __sycl_register_lib() {}
extern "C" __attribute__((weak)) void __sycl_unregister_lib() {}
__attribute__((weak)) int main() {}
