// One source of a program that submits the kernel which its arguments name.
// SOURCE is its number, and each WITH_KIND asks for a kernel.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define JOINED_AS_IS(a, b) a##b
#define JOINED(a, b) JOINED_AS_IS(a, b)
#define NAME(kind) JOINED(kind, SOURCE)

#ifdef WITH_Plain
#if __has_include(<sycl/detail/core.hpp>)
#include <sycl/detail/core.hpp>
#include <sycl/usm.hpp>
#else
#include <sycl/sycl.hpp>
#endif

class NAME(Plain);
class NAME(Fp64);
class NAME(SubGroups8);
class NAME(Matrix);
class NAME(Esimd);

#ifdef WITH_LargeRegisters
#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
struct NAME(LargeRegisters) {
  float *data;
  void operator()() const { data[0] = data[1] * 5; }
  auto get(sycl::ext::oneapi::experimental::properties_tag) const {
    return sycl::ext::oneapi::experimental::properties{sycl::ext::intel::experimental::grf_size<256>};
  }
};
#endif

extern "C" void NAME(fwdcheck_launch_)(const char *kind) {
  const auto is = [&](const char *name) { return std::strcmp(kind, name) == 0; };
  try {
    sycl::queue queue;
    float *data = sycl::malloc_host<float>(64, queue);
    if (is("Plain"))
      queue.single_task<NAME(Plain)>([=] { data[0] = data[1] * 3; });
#ifdef WITH_Fp64
    if (is("Fp64"))
      queue.single_task<NAME(Fp64)>([=] { reinterpret_cast<double *>(data)[0] *= 1.1; });
#endif
#ifdef WITH_SubGroups8
    if (is("SubGroups8"))
      queue.parallel_for<NAME(SubGroups8)>(sycl::nd_range<1>{8, 8}, [=](sycl::nd_item<1> at) [[sycl::reqd_sub_group_size(8)]] {
        data[at.get_global_id(0)] = 1;
      });
#endif
#ifdef WITH_Matrix
    if (is("Matrix"))
      queue.single_task<NAME(Matrix)>([=]() [[sycl::device_has(sycl::aspect::ext_intel_matrix)]] { data[0] = 2; });
#endif
#ifdef WITH_Esimd
    if (is("Esimd"))
      queue.single_task<NAME(Esimd)>([=]() [[intel::sycl_explicit_simd]] { data[0] = 4; });
#endif
#ifdef WITH_LargeRegisters
    if (is("LargeRegisters"))
      queue.single_task(NAME(LargeRegisters){data});
#endif
    // Nothing executes, so the queue's destructor would wait for ever.
    std::_Exit(0);
  } catch (const sycl::exception &error) {
    std::printf("error: %s\n", error.what());
    std::fflush(stdout);
    std::_Exit(1);
  }
}
#endif

#define DECLARE(number) extern "C" __attribute__((weak)) void fwdcheck_launch_##number(const char *);
EACH_SOURCE(DECLARE)

__attribute__((weak)) int main(int, char **argv) {
#define DISPATCH(number) if (std::atoi(argv[1]) == number) fwdcheck_launch_##number(argv[2]);
  EACH_SOURCE(DISPATCH)
  return 2;
}
