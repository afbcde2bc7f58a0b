// A kernel that needs fp64, and one that does not.
#include <cstdio>
#include <sycl/detail/core.hpp>
#include <sycl/usm.hpp>

class Double;
class Float;

int main() {
  sycl::queue queue;
  float *data = sycl::malloc_host<float>(2, queue);
  data[0] = 2, data[1] = 3;
  queue.single_task<Float>([=] { data[0] *= data[1]; }).wait();
  if (queue.get_device().has(sycl::aspect::fp64))
    queue.single_task<Double>([=] { data[1] = data[1] * 0.1 + 1e-300; }).wait();
  std::printf("float: %g\n", data[0]);
}
