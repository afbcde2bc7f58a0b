// Runs the kernel that is named, and prints its result.
#include <cstdio>
#include <cstring>
#include <sycl/detail/core.hpp>
#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
#include <sycl/kernel_bundle.hpp>
#include <sycl/kernel_handler.hpp>
#include <sycl/specialization_id.hpp>
#include <sycl/usm.hpp>

class Plain;
class Constant;
class Denormal;

inline constexpr sycl::specialization_id<int> answer{42};

struct LargeRegisters {
  float *data;
  void operator()() const { data[0] = data[1] * 5; }
  auto get(sycl::ext::oneapi::experimental::properties_tag) const {
    return sycl::ext::oneapi::experimental::properties{sycl::ext::intel::experimental::grf_size<256>};
  }
};

static void submit(const char *name, sycl::handler &handler, float *data) {
  const auto is = [&](const char *other) { return std::strcmp(name, other) == 0; };
  // The compiler removes the argument that a kernel does not use, and has to tell the run time.
  const int unused = 9, factor = std::strlen(name);
  if (is("plain"))
    handler.single_task<Plain>([unused, data, factor] { (void)unused, data[0] = data[1] * factor; });
  if (is("set-constant"))
    handler.set_specialization_constant<answer>(7);
  if (is("constant") || is("set-constant"))
    handler.single_task<Constant>([=](sycl::kernel_handler it) { data[0] = it.get_specialization_constant<answer>(); });
  if (is("denormal"))
    handler.single_task<Denormal>([=] { data[0] = data[2] * data[3]; });
  if (is("registers"))
    handler.single_task(LargeRegisters{data});
}

int launch(const char *name) {
  try {
    sycl::queue queue;
    float *data = sycl::malloc_host<float>(4, queue);
    data[0] = -1, data[1] = 3, data[2] = 1e-30f, data[3] = 1e-10f;
    queue.submit([&](sycl::handler &handler) { submit(name, handler, data); }).wait();
    unsigned bits;
    std::memcpy(&bits, data, sizeof bits);
    std::printf("%s: %g, bits %u\n", name, data[0], bits);
    return 0;
  } catch (const sycl::exception &error) {
    std::printf("%s\n", error.what());
    return 1;
  }
}
